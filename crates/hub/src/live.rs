//! Keeps a running gateway in line with its config. Only the servers whose entries changed are replaced.

use std::{
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use toolbay_config::{self as config, Config};
use toolbay_gateway::{Layout, Slot};
use toolbay_store::{Lookout, Topic};

use crate::{
    Hub,
    backing::{Backing, Reading, Stamp},
    catalogs,
    metatool::Follower,
    resolve::{self, Resolver},
};

const LOOK_PAUSE: Duration = Duration::from_millis(400);
const CATCH_UP_TIME: Duration = Duration::from_secs(2);

/// What a command makes of the config, such as one built-in alone.
pub type Narrow = Box<dyn Fn(Config) -> Config + Send + Sync>;

pub struct Live {
    pub program: std::path::PathBuf,
    pub backing: Backing,
    pub closing: CancellationToken,
    pub metatool: OnceLock<Box<Follower>>,
    /// Whether the config has ever come from a file. One that then goes must not be replaced by the initial one.
    pub has_had_file: AtomicBool,
    narrow: Narrow,
    state: Mutex<ConfigState>,
    /// Held from reading the document until it is applied. It has the stamp of the document as last read.
    turn: tokio::sync::Mutex<Stamp>,
}

#[derive(Clone)]
pub struct ConfigState {
    /// The one in effect.
    pub config: Arc<Config>,
    /// Rises with each change.
    pub version: u64,
    /// Why the document, as it now stands, is not in effect.
    pub problem: Option<String>,
    /// Says that the local file has been edited, where that has no effect.
    pub idle_edit: Option<String>,
}

impl Live {
    pub async fn load(home: &crate::Home, narrow: Narrow, program: &Path) -> Result<Self> {
        let backing = Backing::open(home).await?;
        let (config, Reading { stamp, idle_edit, .. }) = backing.load().await?;
        let state = Mutex::new(ConfigState { config: Arc::new(narrow(config)), version: 0, problem: None, idle_edit });
        Ok(Self {
            backing,
            program: program.into(),
            closing: CancellationToken::new(),
            metatool: OnceLock::new(),
            has_had_file: stamp.exists().into(),
            narrow,
            state,
            turn: stamp.into(),
        })
    }

    pub fn config(&self) -> Arc<Config> {
        self.state.lock().config.clone()
    }
}

impl Hub {
    /// The one in effect.
    pub fn config(&self) -> Arc<Config> {
        self.live.config()
    }

    pub fn config_state(&self) -> ConfigState {
        self.live.state.lock().clone()
    }

    /// Calls in flight finish on the old process.
    pub async fn restart(&self, name: &str) -> Result<()> {
        let (_turn, config) = (self.live.turn.lock().await, self.config());
        ensure!(running(&config).any(|server| server.name == name), "no server named {name:?} is switched on");
        self.apply(config, |server| server.name != name).await;
        Ok(())
    }

    /// Nobody else changes the servers from the choice until they are replaced.
    pub(crate) async fn restart_chosen(&self, choose: impl FnOnce(&Config) -> Vec<String>) {
        let (_turn, config) = (self.live.turn.lock().await, self.config());
        let chosen = choose(&config);
        if !chosen.is_empty() {
            self.apply(config, |server| !chosen.contains(&server.name)).await;
        }
    }

    /// Replaces the servers that have been signed in or out.
    pub(crate) async fn apply_logins(&self) -> toolbay_store::Result<()> {
        let (_turn, config) = (self.live.turn.lock().await, self.config());
        let names = running(&config).map(|server| server.name.as_str()).collect();
        let outdated = self.logins.outdated(names).await?;
        if !outdated.is_empty() {
            self.apply(config.clone(), |server| !outdated.contains(&server.name.as_str())).await;
            outdated.iter().for_each(|name| self.gateway.wake(name));
        }
        Ok(())
    }

    /// While a database is down, the config stays as it is.
    pub(crate) async fn follow_config(self) {
        let heard = Mutex::new(None);
        let of_the_file = async {
            let mut lookout = Lookout::new(self.home.config_file().into(), LOOK_PAUSE);
            loop {
                lookout.until_next_look().await;
                let _tried_again_soon = self.reload_if_new(&heard).await;
            }
        };
        let of_the_database = self.store.follow(Topic::Config, None, || self.reload_if_new(&heard));
        tokio::select! {
            () = self.live.closing.cancelled() => {}
            () = of_the_file => {}
            never = of_the_database, if self.home.is_config_in_database() => never,
        }
    }

    async fn reload_if_new(&self, heard: &Mutex<Option<Stamp>>) -> Result<()> {
        let news = Some(self.live.backing.news().await?);
        if *heard.lock() != news {
            self.reload().await?;
            *heard.lock() = news;
        }
        Ok(())
    }

    /// For one who may have just changed the config, and whom a database that is down must not hold up.
    pub(crate) async fn catch_up_with_config(&self) {
        let hub = self.clone();
        let reloading = tokio::spawn(async move { hub.reload().await });
        let _followed_later_then = tokio::time::timeout(CATCH_UP_TIME, reloading).await;
    }

    pub(crate) async fn reload(&self) -> Result<()> {
        let mut turn = self.live.turn.lock().await;
        let Reading { stamp, config, idle_edit } = self.live.backing.read(&turn).await?;
        if std::mem::replace(&mut self.live.state.lock().idle_edit, idle_edit.clone()).is_none() {
            idle_edit.inspect(|warning| tracing::warn!("{warning}"));
        }
        let Some(loaded) = config else { return Ok(()) };
        let problem = loaded.as_ref().err().map(ToString::to_string);
        match loaded {
            Ok(config) => self.replace_config((self.live.narrow)(config)).await,
            Err(problem) => tracing::warn!("{problem}\nThis edit is not applied: toolbay goes on as it was."),
        }
        self.live.has_had_file.fetch_or(stamp.exists(), Ordering::Relaxed);
        *turn = stamp;
        let mut state = self.live.state.lock();
        (state.version, state.problem) = (state.version + 1, problem);
        Ok(())
    }

    /// For when MetaTool has said something new.
    pub(crate) async fn rejoin(&self, follower: &Follower) {
        let _turn = self.live.turn.lock().await;
        self.replace_config(follower.local_config()).await;
        self.live.state.lock().version += 1;
    }

    async fn replace_config(&self, mut config: Config) {
        self.live.metatool.get().inspect(|follower| follower.join(&mut config));
        let before = self.config();
        let is_new = |warning: &&config::Problem| !before.warnings.iter().any(|old| old.cause == warning.cause);
        config.warnings.iter().filter(is_new).for_each(|warning| tracing::warn!("{warning}"));
        // `devops` keeps the model's key from its commands.
        let has_same_key = before.model.api_key == config.model.api_key;
        let is_kept = |server: &config::Server| {
            let is_devops = matches!(server.launch, config::Launch::Builtin(config::Builtin::Devops(_)));
            before.servers.contains(server) && (has_same_key || !is_devops)
        };
        self.apply(Arc::new(config), is_kept).await;
    }

    async fn apply(&self, config: Arc<Config>, is_kept: impl Fn(&config::Server) -> bool) {
        let resolver = Resolver::new(&self.home, &self.store, &self.logins, &self.live.program, &config);
        self.tool_search.configure(&resolver, &config).await;
        if let Some(callers) = self.callers.get() {
            let before = self.config();
            let names = config.profiles.iter().map(|profile| &profile.name);
            callers.keys.revalidate_keys_of(&Vec::from_iter(names.filter(|name| before.profile(name).is_none()))).await;
        }
        self.gateway.arrange(layout(&resolver, &config, is_kept).await);
        self.broker.set_patience(config.limits.approval);
        self.callers.get().inspect(|callers| callers.configure(&config));
        self.live.state.lock().config = config;
        self.configure_call_log();
    }
}

pub async fn layout(resolver: &Resolver<'_>, config: &Config, is_kept: impl Fn(&config::Server) -> bool) -> Layout {
    let mut servers = Vec::new();
    for server in running(config) {
        servers.push(match is_kept(server) {
            true => Slot::Kept(server.name.clone()),
            false => Slot::New(Box::new(resolver.server(server.clone()).await)),
        });
    }
    catalogs::recall(&resolver.launches.store, &mut servers).await;
    let profiles = config.profiles.iter().cloned().map(resolve::profile).collect();
    Layout { servers, profiles, limits: resolve::limits(config.limits) }
}

fn running(config: &Config) -> impl Iterator<Item = &config::Server> {
    config.servers.iter().filter(|server| !server.disabled)
}
