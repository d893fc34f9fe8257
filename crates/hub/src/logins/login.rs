//! One server's login, or its lack of one, as the gateway uses it. A token that is good comes from memory.

use std::{sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use http::{HeaderValue, StatusCode};
use parking_lot::Mutex;
use rmcp::transport::auth::WWWAuthenticateParams;
use serde_json::{Value, json};
use toolbay_gateway::{NEEDS_LOGIN, Token, Tokens};
use toolbay_store::StoredLogin;

use super::{Grant, Keeping, Target, refresh::Refresher};

/// A server that refuses even a new token is offered no other for this long.
const REFUSED_PAUSE: Duration = Duration::from_secs(60);
const MAX_CHALLENGE_BYTES: usize = 8 << 10;

pub struct Login {
    target: Target,
    keeping: Keeping,
    /// Only its challenge is kept up to date. Absent if the server had never asked for a login.
    stored: Mutex<Option<StoredLogin>>,
    /// Whether the database answered when this was made.
    was_read: bool,
    /// Absent while signed out.
    refresher: Result<Option<Arc<Refresher>>, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoginStatus {
    /// Where it is signed in, if it is.
    pub issuer: Option<String>,
    /// Why it has turned a request away since the last sign-in or sign-out, if it has. Other requests may be served.
    pub lack: Option<String>,
}

impl Login {
    pub(super) async fn load(target: Target, keeping: Keeping) -> Self {
        let stored = keeping.store.login(target.key()).await;
        let refresher = match &stored {
            Ok(Some(stored)) if !stored.id.is_empty() => Grant::open(&target, stored, &keeping.vault)
                .await
                .map(|grant| Some(Refresher::new(target.clone(), keeping.clone(), stored, grant))),
            Ok(_) => Ok(None),
            Err(error) => Err(format!("may have a login, which could not be looked up: {error}")),
        };
        Self { target, keeping, was_read: stored.is_ok(), stored: Mutex::new(stored.ok().flatten()), refresher }
    }

    /// Why its server cannot be used at all.
    pub fn problem(&self) -> Option<String> {
        self.refresher.as_ref().err().cloned()
    }

    /// Whether the server takes a login and has none. What it listed under an earlier one is not for everyone.
    pub fn is_signed_out(&self) -> bool {
        matches!(self.refresher, Ok(None)) && self.stored.lock().is_some()
    }

    pub(super) fn status(&self) -> LoginStatus {
        let stored = self.stored.lock().clone().unwrap_or_default();
        let is_signed_in = !stored.id.is_empty();
        // A login that has ended shows in the server's health, which also mends when the server does.
        let lack = self.lack_of_scope(&stored.challenge).or_else(|| (!is_signed_in).then(|| self.lack("")));
        LoginStatus { issuer: is_signed_in.then_some(stored.issuer), lack: lack.filter(|_| stored.is_unmet) }
    }

    /// Takes in what other processes have been asked for. Says whether this is still the stored login.
    pub(super) async fn catch_up(&self) -> toolbay_store::Result<bool> {
        let latest = self.keeping.store.login(self.target.key()).await?;
        let id_of = |stored: &Option<StoredLogin>| stored.as_ref().map(|stored| stored.id.clone()).unwrap_or_default();
        let mut stored = self.stored.lock();
        let is_same = self.was_read && id_of(&stored) == id_of(&latest);
        if is_same {
            *stored = latest;
        }
        Ok(is_same)
    }

    fn refresher(&self) -> Option<&Arc<Refresher>> {
        self.refresher.as_ref().ok()?.as_ref()
    }

    fn lack(&self, detail: &str) -> String {
        format!("{NEEDS_LOGIN}{detail}: run `{}`", self.target.login_command)
    }

    fn lack_of_scope(&self, challenge: &str) -> Option<String> {
        let scope = missing_scope(challenge, &self.target)?.replace(|one: char| !one.is_ascii_graphic(), " ");
        Some(self.lack(&format!(
            " with more permissions{}",
            if scope.is_empty() { scope } else { format!(" ({scope:.200})") }
        )))
    }

    fn lack_of_token(&self, challenge: &str) -> Option<String> {
        if let Some(refresher) = self.refresher() {
            refresher.pause(REFUSED_PAUSE, Ok(None));
            return Some(self.lack(", since the last one has ended"));
        }
        let challenge = challenge.to_ascii_lowercase();
        // Revision 2025-03-26 asks with a bare 401.
        let is_oauth = challenge.contains("resource_metadata")
            || !self.target.may_use_a_key && (challenge.is_empty() || challenge.contains("bearer"));
        is_oauth.then(|| self.lack(""))
    }

    async fn remember(&self, challenge: &str) {
        let id = {
            let mut stored = self.stored.lock();
            let stored = stored.get_or_insert_default();
            if stored.is_unmet && stored.challenge == challenge {
                return;
            }
            (stored.challenge, stored.is_unmet) = (challenge.into(), true);
            stored.id.clone()
        };
        if let Err(error) = self.keeping.store.save_challenge(self.target.key(), &id, challenge).await {
            tracing::warn!("could not note that a server needs a login: {error}");
        }
    }
}

impl Tokens for Login {
    fn current(&self) -> Option<Token> {
        self.refresher()?.token()
    }

    fn renew(&self, old: &HeaderValue) -> BoxFuture<'static, Result<Option<HeaderValue>, String>> {
        let renewal =
            self.refresher().map(|refresher| self.keeping.requests.spawn(refresher.clone().renew(old.clone())));
        Box::pin(async move {
            let Some(renewal) = renewal else { return Ok(None) };
            renewal.await.map_err(|error| error.to_string())?
        })
    }

    fn refused<'a>(&'a self, status: StatusCode, challenge: &'a str) -> BoxFuture<'a, Option<String>> {
        Box::pin(async move {
            let challenge = &challenge[..challenge.floor_char_boundary(MAX_CHALLENGE_BYTES)];
            let lack_of_token = || (status == StatusCode::UNAUTHORIZED).then(|| self.lack_of_token(challenge))?;
            let lack = self.lack_of_scope(challenge).or_else(lack_of_token)?;
            self.remember(challenge).await;
            Some(lack)
        })
    }
}

impl LoginStatus {
    pub fn to_json(&self) -> Value {
        json!({ "signedIn": self.issuer.is_some(), "issuer": self.issuer, "lack": self.lack })
    }
}

/// What a challenge asks for, if it is about a token that allows too little.
pub fn missing_scope(challenge: &str, target: &Target) -> Option<String> {
    let challenge = WWWAuthenticateParams::parse(challenge, &target.url);
    challenge.is_insufficient_scope().then(|| challenge.scope.unwrap_or_default())
}
