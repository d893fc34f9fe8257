//! OAuth logins to remote servers. `attempt` makes one, `login` serves its tokens to the gateway, and `refresh` renews them.

mod attempt;
mod authorizer;
mod callback;
mod deletion;
mod grant;
mod login;
mod refresh;
mod target;
mod transport;

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;
use toolbay_config as config;
use toolbay_store::{FEED_INTERVAL, Store, Topic, Vault};

pub use self::{
    attempt::LoginAttempt,
    deletion::OrphanedLogins,
    login::{Login, LoginStatus},
};
use self::{grant::Grant, target::Target};
use crate::{Home, Hub};

/// Within this, every running gateway has heard of a sign-in or sign-out.
pub const LOGIN_NEWS_TIME: Duration = FEED_INTERVAL.saturating_mul(2);

pub struct Logins {
    keeping: Keeping,
    home: Home,
    /// These two are by the server's name.
    resolved: Mutex<HashMap<String, Arc<Login>>>,
    attempts: Mutex<HashMap<String, Arc<LoginAttempt>>>,
}

#[derive(Clone)]
struct Keeping {
    store: Store,
    vault: Vault,
    /// The requests for tokens that are under way. What they bring can be had only once.
    requests: TaskTracker,
}

impl Logins {
    pub fn new(home: &Home, store: &Store) -> Self {
        let keeping = Keeping { store: store.clone(), vault: home.vault(), requests: TaskTracker::new() };
        Self { keeping, home: home.clone(), resolved: Mutex::default(), attempts: Mutex::default() }
    }

    /// The login as it now stands, for a server that is about to be put in place. Nothing if it can have none.
    pub async fn resolve(&self, server: &config::Server) -> Result<Option<Arc<Login>>, String> {
        self.resolved.lock().remove(&server.name);
        let Some(target) = Target::of(server, &self.home)? else { return Ok(None) };
        let login = Arc::new(Login::load(target, self.keeping.clone()).await);
        self.resolved.lock().insert(server.name.clone(), login.clone());
        Ok(Some(login))
    }

    pub fn status(&self, server: &str) -> Option<LoginStatus> {
        self.resolved.lock().get(server).map(|login| login.status())
    }

    /// The servers that have been signed in or out since they were resolved.
    pub async fn outdated<'a>(&self, running: Vec<&'a str>) -> toolbay_store::Result<Vec<&'a str>> {
        self.resolved.lock().retain(|name, _| running.contains(&name.as_str()));
        let mut outdated = Vec::new();
        for name in running {
            let Some(login) = self.resolved.lock().get(name).cloned() else { continue };
            if !login.catch_up().await? {
                outdated.push(name);
            }
        }
        Ok(outdated)
    }

    /// Waits until the tokens that have been asked for are saved.
    pub async fn close(&self) {
        self.keeping.requests.close();
        let _hanging = timeout(transport::REQUEST_TIME, self.keeping.requests.wait()).await;
    }
}

impl Hub {
    /// Nothing for a server that is switched off, or that can have no login.
    pub fn login_status(&self, server: &str) -> Option<LoginStatus> {
        self.logins.status(server)
    }

    /// Says whether there was a login. Its authorization server is asked to revoke it too.
    pub async fn log_out(&self, server: &str) -> Result<bool> {
        let (target, Keeping { store, vault, .. }) = (self.login_target(server)?, &self.logins.keeping);
        let stored = deletion::delete_login(&target, store).await?;
        self.apply_logins().await?;
        deletion::revoke_login(&target, &stored, vault).await;
        Ok(!stored.id.is_empty())
    }

    pub(crate) async fn follow_logins(self) {
        self.live.closing.run_until_cancelled(self.store.follow(Topic::Logins, None, || self.apply_logins())).await;
    }

    fn login_target(&self, name: &str) -> Result<Target> {
        let config = self.config();
        let server = config.server(name).with_context(|| format!("there is no server named {name:?}"))?;
        let target = Target::of(server, &self.home);
        target.map_err(|cause| anyhow::anyhow!("server `{name}` {cause}"))?.with_context(|| {
            format!(
                "server `{name}` takes no login: that needs a `url`, no `Authorization` of its own, and `oauth` left on"
            )
        })
    }
}
