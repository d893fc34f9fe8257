//! Removes servers with what belongs to them alone, so that a later server of the same name or URL inherits nothing.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use toolbay_config::{Config, Draft, SERVERS, Server};
use toolbay_gateway::Gateway;

use super::{Entry, Result};
use crate::{Home, logins::OrphanedLogins};

/// Clones share their state, since the edit runs on another thread and may be retried.
#[derive(Clone)]
pub struct ServerRemoval {
    home: Home,
    names: Vec<String>,
    logins: Arc<Mutex<OrphanedLogins>>,
}

impl ServerRemoval {
    pub fn new(home: &Home, names: Vec<String>) -> Self {
        Self { home: home.clone(), names, logins: Arc::default() }
    }

    pub fn apply(&self, draft: &Draft) -> Result<()> {
        let (removed, kept): (Vec<_>, Vec<_>) =
            parse_servers(draft).into_iter().partition(|server| self.names.contains(&server.name));
        for name in &self.names {
            Entry::Server(name.clone()).find(draft)?;
            draft.remove_server(name);
        }
        draft.remove_rules(|rule| {
            removed.iter().any(|server| is_rule_for(rule, server)) && !kept.iter().any(|server| may_match(rule, server))
        });
        *self.logins.lock() = OrphanedLogins::find(&removed, &kept, &self.home);
        Ok(())
    }

    /// To be called once the edit is saved.
    pub fn take_logins(&self) -> OrphanedLogins {
        std::mem::take(&mut self.logins.lock())
    }
}

/// Parses each entry separately, so that an invalid one can still be removed.
fn parse_servers(draft: &Draft) -> Vec<Server> {
    let entries = draft.value(&[SERVERS]);
    let configs = entries.as_object().into_iter().flatten().map(|(name, entry)| json!({ SERVERS: { name: entry } }));
    configs.filter_map(|document| Config::of_document(&document).ok()).flat_map(|config| config.servers).collect()
}

/// Returns `true` if `rule` starts with the server's name or prefix, or with the shortened form of that prefix.
fn is_rule_for(rule: &str, server: &Server) -> bool {
    let starts_with = |prefix: &str| rule.strip_prefix(prefix).is_some_and(|rest| rest.starts_with("__"));
    let is_shortened = || is_hashed_name(rule) && Gateway::may_expose_name(&server.name, &server.prefix, rule);
    starts_with(&server.name) || (!server.prefix.is_empty() && (starts_with(&server.prefix) || is_shortened()))
}

/// A server without a prefix, such as another gateway, may list a tool of any name.
fn may_match(rule: &str, server: &Server) -> bool {
    let is_builtin = matches!(server.launch, toolbay_config::Launch::Builtin(_));
    let is_longer_prefix = |prefix: &str| rule.split_once('*').is_some_and(|(literal, _)| prefix.starts_with(literal));
    is_rule_for(rule, server) || is_longer_prefix(&server.prefix) || (server.prefix.is_empty() && !is_builtin)
}

fn is_hashed_name(name: &str) -> bool {
    name.rsplit_once('_').is_some_and(|(_, hash)| hash.len() == 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
