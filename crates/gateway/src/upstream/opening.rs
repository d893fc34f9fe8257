//! Opens a link: starts the process, or finds out which transport a URL speaks, and has the server greeted.

use std::{ops::Deref, sync::Arc, time::Duration};

use tokio::time::Instant;

use super::{
    Failure, Instance, Link,
    greeting::{Greeting, UNPROBED_SECONDS},
    instance::BUILT_IN,
    remote::{self, Remote},
    status::is_about_login,
    stdio,
};
use crate::{Launch, ProcessLaunch, RemoteLaunch, RemoteTransport, catalog::About, deadline::timeout};

/// How long a start may take. A package runner may have to download the server first.
const START_TIME: Duration = Duration::from_secs(120);
/// The same, for a process that was probed, since the probe may be what has wedged it.
const PROBED_START_TIME: Duration = Duration::from_secs(30);
/// A process that ran into that limit may only have been slow, so it is spared the probe for less long.
const UNPROBED_SECONDS_IF_SLOW: u64 = 3600;

pub struct Opened {
    pub link: OwnedLink,
    pub about: About,
}

/// Closes its link when dropped, which stops the process or ends the remote session.
pub struct OwnedLink(Arc<Link>);

pub async fn open(instance: &Arc<Instance>, launch: &Launch) -> Result<Opened, String> {
    let greeting = Greeting::for_instance(instance);
    match launch {
        Launch::Process(launch) => open_process(instance, launch, greeting).await,
        Launch::Remote(launch) => open_remote(instance, launch, greeting).await,
        Launch::Builtin(_) => Err(BUILT_IN.into()),
    }
}

async fn open_process(
    instance: &Arc<Instance>,
    launch: &ProcessLaunch,
    mut greeting: Greeting,
) -> Result<Opened, String> {
    if greeting == Greeting::Probe {
        let began = Instant::now();
        if let Ok(opened) = greet(stdio::connect(instance, launch), greeting, PROBED_START_TIME).await {
            return Ok(opened);
        }
        // Some servers exit or hang on a method that they do not know.
        let was_slow = began.elapsed() >= PROBED_START_TIME;
        greeting = Greeting::handshake_for(if was_slow { UNPROBED_SECONDS_IF_SLOW } else { UNPROBED_SECONDS });
    }
    greet(stdio::connect(instance, launch), greeting, START_TIME).await
}

async fn open_remote(instance: &Arc<Instance>, launch: &RemoteLaunch, greeting: Greeting) -> Result<Opened, String> {
    let remote = Remote::new(launch).await?;
    instance.log.mark_start();
    let over_sse = async || {
        // That transport is older than the probe.
        let greeting = if greeting == Greeting::Probe { Greeting::handshake_for(0) } else { greeting };
        greet(remote::sse::connect(instance, &remote).await?, greeting, START_TIME).await
    };
    if launch.transport == Some(RemoteTransport::Sse) {
        return over_sse().await;
    }
    match greet(remote::streamable::connect(instance, &remote), greeting, START_TIME).await {
        Err(cause) if launch.transport.is_none() && !is_about_login(&cause) => {
            let first_lines = instance.log.last_words(1);
            over_sse().await.map_err(|fallback_cause| {
                if rank_cause(&fallback_cause) > rank_cause(&cause) {
                    return fallback_cause;
                }
                instance.log.repeat_after_fallback(&first_lines);
                cause
            })
        }
        outcome => outcome,
    }
}

/// A server rejects the transport that it does not speak, so a rejection of the credentials is the decisive cause.
fn rank_cause(cause: &str) -> u8 {
    match cause {
        _ if is_about_login(cause) => 3,
        _ if cause.starts_with("answered HTTP 401") => 2,
        _ if cause.starts_with("answered HTTP 403") => 1,
        _ => 0,
    }
}

async fn greet(link: Arc<Link>, greeting: Greeting, limit: Duration) -> Result<Opened, String> {
    let link = OwnedLink(link);
    match timeout(limit, greeting.make(&link)).await {
        Ok(Ok(about)) => Ok(Opened { link, about }),
        Ok(Err(failure)) => Err(match (greeting, &failure) {
            (Greeting::Pinned(revision), Failure::Refused(_)) => {
                format!("{failure}, when greeted in {revision} (its `protocol`)")
            }
            (_, Failure::Refused(_)) => format!("{failure}, to `initialize`"),
            _ => failure.to_string(),
        }),
        Err(_) => Err(format!("did not answer within {} s of its start", limit.as_secs())),
    }
}

impl Deref for OwnedLink {
    type Target = Arc<Link>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Drop for OwnedLink {
    fn drop(&mut self) {
        self.0.close("was stopped");
    }
}
