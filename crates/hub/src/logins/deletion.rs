//! Deletes logins: on signing out, and when the last server that uses one is removed.

use anyhow::{Context, Result};
use toolbay_config::{Launch, OAuth, Server};
use toolbay_store::{Store, StoredLogin, Vault};

use super::{Grant, Target};
use crate::Home;

/// The logins of removed servers that no remaining server uses.
#[derive(Default)]
pub struct OrphanedLogins(Vec<Target>);

impl OrphanedLogins {
    pub fn find(removed: &[Server], kept: &[Server], home: &Home) -> Self {
        // A disabled server counts, and so does one whose `oauth` names a variable that is not set here.
        let users = kept.iter().filter(|server| !matches!(Target::of(server, home), Ok(None)));
        let in_use: Vec<_> = users.filter_map(|server| find_target(server, home)).collect();
        let targets = removed.iter().filter_map(|server| find_target(server, home));
        Self(targets.filter(|target| in_use.iter().all(|used| used.key() != target.key())).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub async fn delete(self, store: &Store, home: &Home) -> Result<()> {
        for target in self.0 {
            let stored = delete_login(&target, store).await;
            let stored = stored.with_context(|| format!("run `{}`", target.format_url_logout_command(home)))?;
            revoke_login(&target, &stored, &home.vault()).await;
        }
        Ok(())
    }
}

/// Returns what was stored, with an empty `id` if there was no login.
pub(super) async fn delete_login(target: &Target, store: &Store) -> Result<StoredLogin> {
    let stored = store.login(target.key()).await?;
    if stored.is_some() {
        store.forget_login(target.key()).await?;
    }
    Ok(stored.unwrap_or_default())
}

pub(super) async fn revoke_login(target: &Target, stored: &StoredLogin, vault: &Vault) {
    if let Ok(grant) = Grant::open(target, stored, vault).await
        && let Err(cause) = grant.revoke(target).await
    {
        tracing::warn!("the login is deleted here, but could not be revoked: {cause}");
    }
}

/// Falls back to the URL alone: the login may date from before the entry got its current `headers` or `oauth`.
fn find_target(server: &Server, home: &Home) -> Option<Target> {
    let Launch::Remote { url, .. } = &server.launch else { return None };
    let launch = Launch::Remote { url: url.clone(), headers: Vec::new(), transport: None };
    let plain = Server { launch, oauth: Some(OAuth::default()), ..server.clone() };
    [server, &plain].into_iter().find_map(|server| Target::of(server, home).ok()?)
}
