//! The first words on a new link, which settle the era that it speaks.

use std::{sync::Arc, time::Duration};

use serde_json::json;

use toolbay_wire::{Code, Era, Json, Message, Method, Object, Revision};

use super::{Exchange, Failure, Instance, Link};
use crate::{
    catalog::About,
    context::{introduction, unix_seconds},
    deadline::timeout,
};

/// How long the probe has to itself before `initialize` is sent as well.
const PROBE_TIME: Duration = Duration::from_secs(2);
/// How far behind the answer to `initialize` that to the probe may come.
const STRAGGLER_TIME: Duration = Duration::from_millis(100);
/// For how many seconds a server that does not take the probe is spared it. It may be upgraded, so not for ever.
pub const UNPROBED_SECONDS: u64 = 7 * 24 * 3600;

#[derive(Clone, Copy, PartialEq)]
pub enum Greeting {
    Probe,
    /// `initialize` first, and the probe only if that is refused. The time is for [`About::probe_after`].
    Handshake {
        probe_after: u64,
    },
    Pinned(Revision),
}

impl Greeting {
    pub fn for_instance(instance: &Instance) -> Self {
        // Tasks and roots pass only within one era.
        if instance.settings.is_bridged && instance.sole_client().is_some_and(|client| client.backchannel.is_some()) {
            return Self::handshake_for(0);
        }
        match (instance.settings.protocol, &instance.offer().about) {
            (Some(revision), _) => Self::Pinned(revision),
            (None, Some(About { probe_after, .. })) if *probe_after > unix_seconds() => {
                Self::Handshake { probe_after: *probe_after }
            }
            (None, _) => Self::Probe,
        }
    }

    pub fn handshake_for(seconds: u64) -> Self {
        Self::Handshake { probe_after: unix_seconds() + seconds }
    }

    pub async fn make(self, link: &Arc<Link>) -> Result<About, Failure> {
        match self {
            Self::Probe => probe(link).await,
            Self::Pinned(revision) if revision.era() == Era::Stateless => {
                understand(link, discover(link).outcome().await).await
            }
            Self::Pinned(revision) => initialize(link, revision).await,
            Self::Handshake { probe_after } => match initialize(link, Revision::LATEST_HANDSHAKE).await {
                Ok(about) => Ok(About { probe_after, ..about }),
                Err(failure) => or_stateless(link, discover(link), failure).await,
            },
        }
    }
}

async fn probe(link: &Arc<Link>) -> Result<About, Failure> {
    let mut probe = discover(link);
    let (about, may_be_stateless) = match timeout(PROBE_TIME, probe.outcome()).await {
        Ok(outcome) => match understand(link, outcome).await {
            Ok(about) => return Ok(about),
            // A handshake server may let anyone in, and guard only the methods that it does not know to be harmless.
            Err(failure) if failure.needs_login() => {
                (initialize(link, Revision::LATEST_HANDSHAKE).await.map_err(|_| failure)?, true)
            }
            Err(failure) => {
                (initialize(link, Revision::LATEST_HANDSHAKE).await?, matches!(failure, Failure::Interrupted(_)))
            }
        },
        // It ignores what it does not know, or is slow to start. Ask both ways, and see which it answers.
        Err(_) => match initialize(link, Revision::LATEST_HANDSHAKE).await {
            Ok(about) => {
                let late = timeout(STRAGGLER_TIME, probe.outcome()).await;
                (about, late.is_ok_and(|outcome| outcome.is_ok_and(|result| offers_latest(&result))))
            }
            Err(failure) => return or_stateless(link, probe, failure).await,
        },
    };
    Ok(About { probe_after: if may_be_stateless { 0 } else { unix_seconds() + UNPROBED_SECONDS }, ..about })
}

/// After `initialize` has failed: the stateless era if the probe finds it, otherwise that failure.
async fn or_stateless(link: &Arc<Link>, mut probe: Exchange, failure: Failure) -> Result<About, Failure> {
    let discovered = async { understand(link, probe.outcome().await).await };
    timeout(PROBE_TIME, discovered).await.ok().and_then(Result::ok).ok_or(failure)
}

fn discover(link: &Arc<Link>) -> Exchange {
    link.set_revision(Some(Revision::LATEST));
    link.ask(Method::Discover, Object::new())
}

async fn understand(link: &Arc<Link>, mut outcome: Result<Object, Failure>) -> Result<About, Failure> {
    if let Err(Failure::Refused(fault)) = &outcome
        && fault.code() == Code::UNSUPPORTED_VERSION
        && fault.data().is_some_and(|data| names_latest(&data.items("supported")))
    {
        outcome = discover(link).outcome().await;
    }
    let result = outcome?;
    if !offers_latest(&result) {
        return Err(Failure::Broken(format!("does not offer revision {}", Revision::LATEST)));
    }
    link.set_revision(Some(Revision::LATEST));
    Ok(About::new(Revision::LATEST, &result))
}

fn offers_latest(discovery: &Object) -> bool {
    names_latest(&discovery.items("supportedVersions"))
}

fn names_latest(versions: &[Json]) -> bool {
    versions.iter().any(|version| version.is_str(Revision::LATEST.as_str()))
}

async fn initialize(link: &Arc<Link>, wanted: Revision) -> Result<About, Failure> {
    link.set_revision(None);
    let hello = Object::new()
        .with("protocolVersion", wanted.as_str())
        .with("capabilities", capabilities(link.instance()))
        .with("clientInfo", introduction());
    let result = link.ask(Method::Initialize, hello).outcome().await?;
    let named = result.text("protocolVersion").unwrap_or_default();
    // The draft before the first revision, which the TypeScript SDK still accepts.
    let known = if named == "2024-10-07" { Some(Revision::V2024_11_05) } else { Revision::parse(&named) };
    let Some(revision) = known.filter(|revision| revision.era() == Era::Handshake) else {
        return Err(Failure::Broken(format!("answered initialize with the unknown revision {named:?}")));
    };
    link.set_revision(Some(revision));
    link.send_and_wait(Message::notification(Method::Initialized, Object::new())).await;
    link.open_standing_stream().await;
    Ok(About::new(revision, &result))
}

/// What a handshake server may ask for. Only one that has a single client is offered roots: the official filesystem
/// server replaces its allowed folders with them, for everyone.
fn capabilities(instance: &Instance) -> Json {
    let mut common = json!({ "elicitation": { "form": {}, "url": {} }, "sampling": {} });
    match instance.sole_client() {
        Some(client) if client.backchannel.is_some() => return client.capabilities.clone(),
        Some(client) if client.has_roots() => common["roots"] = json!({}),
        _ => {}
    }
    common.into()
}
