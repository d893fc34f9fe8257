//! Lets in the holders of the company's access tokens, beside those of keys.

mod claims;
mod discovery;
mod holders;
mod roll;
mod signing_keys;
mod token;

use std::sync::Arc;

pub use claims::USER_MARK;
pub use discovery::{discover, fetch_keys};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use toolbay_config::Config;
use toolbay_gateway::{Caller, Callers, Denial, Provider};

use self::holders::TokenHolders;
use crate::callers::KeyHolders;

pub struct Everyone {
    pub keys: Arc<KeyHolders>,
    tokens: Mutex<Option<Arc<TokenHolders>>>,
}

impl Everyone {
    pub fn new(keys: Arc<KeyHolders>, config: &Config) -> Arc<Self> {
        let everyone = Arc::new(Self { keys, tokens: Mutex::default() });
        everyone.configure(config);
        everyone
    }

    pub fn configure(&self, config: &Config) {
        let mut tokens = self.tokens.lock();
        let session_idle = config.limits.session_idle;
        match (&*tokens, &config.oidc) {
            (Some(holders), Some(oidc)) if holders.is_of(&oidc.issuer) => holders.configure(oidc, session_idle),
            (_, oidc) => *tokens = oidc.as_ref().map(|oidc| TokenHolders::start(oidc, session_idle)),
        }
    }

    /// A token has dots, and a key has none.
    fn holders_of(&self, credential: &str) -> Option<Arc<TokenHolders>> {
        credential.contains('.').then(|| self.tokens.lock().clone()).flatten()
    }
}

impl Callers for Everyone {
    fn known(&self, key: &str) -> Option<Arc<Caller>> {
        let Some(holders) = self.holders_of(key) else { return self.keys.known(key) };
        holders.known(key).filter(|_| self.keys.is_in_touch())
    }

    fn look_up<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<Arc<Caller>>, Denial>> {
        let Some(holders) = self.holders_of(key) else { return self.keys.look_up(key) };
        Box::pin(async move {
            let caller = holders.look_up(key).await?;
            // A replica that is cut off would miss a withdrawn grant, as it would a revoked key.
            self.keys.ensure_in_touch().await.map(|()| Some(caller))
        })
    }

    fn provider(&self) -> Option<Provider> {
        self.tokens.lock().as_ref().map(|holders| holders.provider())
    }
}
