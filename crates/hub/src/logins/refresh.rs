//! Renews a login once, however many calls and processes want it: a refresh token that is used twice may end the login.
//!
//! Calls queue at a lock, and processes at a lease in the database. Whoever comes second takes what the first has got.

use std::{sync::Arc, time::Duration};

use http::HeaderValue;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use toolbay_gateway::Token;
use toolbay_store::{FEED_INTERVAL, REFRESH_MILLIS, StoredLogin};

use super::{Grant, Keeping, Target};

const LOOK_PAUSE: Duration = Duration::from_millis(50);
/// Long enough for the lease of a process that was killed to run out.
const TURN_WAIT: Duration = Duration::from_millis(REFRESH_MILLIS as u64 + 5000);
/// For this long, the outcome of a refresh that failed is that of any other.
const FAILED_PAUSE: Duration = Duration::from_secs(2);

/// As for [`toolbay_gateway::Tokens::renew`].
type Renewal = Result<Option<HeaderValue>, String>;

pub struct Refresher {
    target: Target,
    keeping: Keeping,
    id: String,
    /// It is ahead of the database if saving it has failed.
    grant: Mutex<Grant>,
    /// The revision that `grant` comes from. Held for a whole renewal.
    revision: tokio::sync::Mutex<i64>,
    paused: Mutex<Option<(Instant, Renewal)>>,
}

impl Refresher {
    pub(super) fn new(target: Target, keeping: Keeping, stored: &StoredLogin, grant: Grant) -> Arc<Self> {
        let (id, revision) = (stored.id.clone(), stored.revision.into());
        Arc::new(Self { target, keeping, id, grant: Mutex::new(grant), revision, paused: Mutex::default() })
    }

    pub fn token(&self) -> Option<Token> {
        let grant = self.grant.lock();
        Some(Token { header: grant.header()?, is_due: grant.is_due() })
    }

    /// Gives renewals this outcome for a while, unless they have one already.
    pub fn pause(&self, time: Duration, outcome: Renewal) {
        let (mut paused, now) = (self.paused.lock(), Instant::now());
        if paused.as_ref().is_none_or(|(until, _)| *until <= now) {
            *paused = Some((now + time, outcome));
        }
    }

    /// It must run to its end.
    pub async fn renew(self: Arc<Self>, old: HeaderValue) -> Renewal {
        let mut revision = self.revision.lock().await;
        if let Some(header) = self.successor_of(&old) {
            return Ok(Some(header));
        }
        if let Some((_, outcome)) = self.paused.lock().clone().filter(|(until, _)| *until > Instant::now()) {
            return outcome;
        }
        let outcome = self.renew_in_turn(&old, &mut revision).await;
        if !matches!(outcome, Ok(Some(_))) {
            self.pause(FAILED_PAUSE, outcome.clone());
        }
        outcome
    }

    fn successor_of(&self, old: &HeaderValue) -> Option<HeaderValue> {
        self.token().filter(|token| token.header != old && !token.is_due).map(|token| token.header)
    }

    async fn renew_in_turn(&self, old: &HeaderValue, revision: &mut i64) -> Renewal {
        let (Keeping { store, vault, requests }, url) = (&self.keeping, self.target.key());
        let deadline = Instant::now() + TURN_WAIT;
        loop {
            let stored = store.login(url).await.map_err(|error| error.to_string())?;
            let Some(stored) = stored.filter(|stored| stored.id == self.id) else { return Ok(None) };
            if stored.revision != *revision {
                let grant = Grant::open(&self.target, &stored, vault).await?;
                *self.grant.lock() = grant;
                *revision = stored.revision;
            }
            if let Some(header) = self.successor_of(old) {
                return Ok(Some(header));
            }
            if self.grant.lock().refresh_token.is_none() {
                return Ok(None);
            }
            if requests.is_closed() {
                return Err("toolbay is stopping".into());
            }
            // New tokens would be lost if the key that seals them had gone meanwhile.
            Grant::open(&self.target, &stored, vault).await?;
            if store.begin_refresh(url, &stored).await.map_err(|error| error.to_string())? {
                return self.refresh(&stored, revision).await;
            }
            if Instant::now() > deadline {
                return Err("another toolbay is still renewing it".into());
            }
            sleep(LOOK_PAUSE).await;
        }
    }

    async fn refresh(&self, stored: &StoredLogin, revision: &mut i64) -> Renewal {
        let (Keeping { store, vault, .. }, mut grant) = (&self.keeping, self.grant.lock().clone());
        let outcome = grant.refresh(&self.target).await;
        let has_changed = std::mem::replace(&mut *self.grant.lock(), grant.clone()) != grant;
        let saving = async {
            let sealed = if has_changed { Some(grant.seal(&self.target, vault).await?) } else { None };
            let outcome = store.end_refresh(self.target.key(), stored, sealed.as_deref()).await;
            if outcome.as_ref().is_err_and(toolbay_store::Error::is_outage) {
                self.save_after_outage(stored.clone(), sealed);
            }
            outcome
        };
        match saving.await {
            Ok(()) => *revision += i64::from(has_changed),
            Err(error) => tracing::warn!("could not save a renewed login, which only this process has: {error}"),
        }
        outcome.map(|is_renewed| grant.header().filter(|_| is_renewed))
    }

    /// Other replicas would otherwise go on to use the refresh token that is spent.
    fn save_after_outage(&self, stored: StoredLogin, sealed: Option<String>) {
        let (Keeping { store, requests, .. }, target) = (self.keeping.clone(), self.target.clone());
        self.keeping.requests.spawn(async move {
            let save = || store.end_refresh(target.key(), &stored, sealed.as_deref());
            while save().await.is_err_and(|error| error.is_outage()) && !requests.is_closed() {
                sleep(FEED_INTERVAL).await;
            }
        });
    }
}
