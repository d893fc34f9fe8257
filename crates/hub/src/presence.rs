//! How other commands find the gateway that serves a config. A lock, which the system frees, shows that it still runs.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::task::spawn_blocking;
use tokio_util::task::AbortOnDropHandle;

use crate::{Home, home::resolve_directory, sharing::remove_socket};

const REQUEST_TIME: Duration = Duration::from_secs(10);
const TAKEOVER_PAUSE: Duration = Duration::from_secs(1);
/// Whoever looks for a gateway holds the lock for a moment.
const LOCK_PAUSES: [Duration; 5] = [Duration::from_millis(10); 5];

/// Lasts while the gateway does.
pub struct Presence {
    file: PathBuf,
    _lock: File,
}

#[derive(Deserialize, Serialize)]
pub struct RunningGateway {
    /// Without a path.
    pub url: String,
    /// What links begin with, if not `url`.
    pub public_url: Option<String>,
    /// Opens the API.
    pub token: String,
    /// Where `toolbay stdio --shared` attaches.
    pub socket: Option<String>,
}

impl Presence {
    /// Lasts for as long as the result does. While another gateway serves this config, it waits to take over from that.
    pub async fn keep(home: &Home, gateway: RunningGateway) -> io::Result<AbortOnDropHandle<()>> {
        let announcement = Arc::new((home.clone(), gateway));
        let announce = move || {
            let announcement = announcement.clone();
            spawn_blocking(move || Self::announce(&announcement.0, &announcement.1))
        };
        let mut presence = announce().await??;
        Ok(AbortOnDropHandle::new(tokio::spawn(async move {
            while presence.is_none() {
                tokio::time::sleep(TAKEOVER_PAUSE).await;
                presence = announce().await.ok().and_then(Result::ok).flatten();
            }
            std::future::pending().await
        })))
    }

    /// Nothing if another gateway has done so for this config. It blocks.
    fn announce(home: &Home, gateway: &RunningGateway) -> io::Result<Option<Self>> {
        let (file, lock) = (home.presence_file("json"), open_lock(home, "lock")?);
        for pause in LOCK_PAUSES {
            if !is_held(lock.try_lock())? {
                RunningGateway::set_aside(home);
                let _no_longer_the_last = fs::remove_file(home.presence_file("killed"));
                let mut options = File::options();
                #[cfg(unix)]
                std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
                let text = serde_json::to_string(gateway)?;
                options.write(true).create_new(true).open(&file)?.write_all(text.as_bytes())?;
                return Ok(Some(Self { file, _lock: lock }));
            }
            std::thread::sleep(pause);
        }
        Ok(None)
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        let _harmless_without_the_lock = fs::remove_file(&self.file);
    }
}

impl RunningGateway {
    pub fn find(home: &Home) -> io::Result<Option<Self>> {
        if !home.presence_file("json").exists() {
            return Ok(None);
        }
        let lock = open_lock(home, "lock")?;
        if !is_held(lock.try_lock_shared())? {
            Self::set_aside(home);
            return Ok(None);
        }
        Ok(Self::last(home))
    }

    /// For when none is found: whether the last one had no chance to tidy up.
    pub fn was_killed(home: &Home) -> bool {
        home.presence_file("killed").exists()
    }

    /// Clears what a killed gateway has left, which would pass for that of the next to take the lock. It needs the lock.
    fn set_aside(home: &Home) {
        Self::last(home).and_then(|killed| killed.socket).inspect(|socket| remove_socket(socket));
        let _nothing_was_left = fs::rename(home.presence_file("json"), home.presence_file("killed"));
    }

    fn last(home: &Home) -> Option<Self> {
        serde_json::from_slice(&fs::read(home.presence_file("json")).ok()?).ok()
    }

    pub async fn post(&self, path: &str) -> Result<Value> {
        self.ask(Method::POST, path).await
    }

    pub async fn version(&self) -> Result<String> {
        Ok(self.ask(Method::GET, "/api/about").await?["version"].as_str().context("it gave no version")?.into())
    }

    async fn ask(&self, method: Method, path: &str) -> Result<Value> {
        // It is on this machine, whatever its address, and no proxy may see the token.
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(REQUEST_TIME).build()?;
        let asking = async {
            let request = client.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token);
            request.send().await?.error_for_status()?.bytes().await
        };
        let body = asking.await.with_context(|| format!("the gateway at {} does not answer", self.url))?;
        Ok(serde_json::from_slice(&body).unwrap_or_default())
    }
}

impl Home {
    /// Where a gateway that has no terminal writes its log.
    pub fn background_log(&self) -> PathBuf {
        self.presence_file("log")
    }

    /// The right to start a gateway for this config, until it is dropped. Nothing while another process has it.
    pub fn turn_to_start(&self) -> io::Result<Option<File>> {
        let lock = open_lock(self, "start")?;
        Ok((!is_held(lock.try_lock())?).then_some(lock))
    }

    fn presence_file(&self, ending: &str) -> PathBuf {
        let file = resolve_directory(self.config_file());
        let config = Sha256::new().chain_update(file.as_os_str().as_encoded_bytes());
        let config = config.chain_update(Self::database_url().unwrap_or_default()).finalize();
        self.folder().join(format!("serve-{}.{ending}", hex::encode(&config[..4])))
    }
}

fn open_lock(home: &Home, ending: &str) -> io::Result<File> {
    File::options().append(true).read(true).create(true).open(home.presence_file(ending))
}

fn is_held(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(false),
        Err(TryLockError::WouldBlock) => Ok(true),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
