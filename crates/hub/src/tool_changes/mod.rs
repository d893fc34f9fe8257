//! The tools that servers have added or changed, for a person to see and accept.

mod difference;
mod ledger;

use std::{collections::HashMap, time::Duration};

use anyhow::{Context, Result, ensure};
pub use ledger::Ledger;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;
use toolbay_gateway::approval::shown;
use toolbay_store::{Topic, UnacceptedTool};

use crate::Hub;

const VERSION_TIME: Duration = Duration::from_millis(500);

pub struct ToolChange {
    pub server: String,
    /// The server's own name for it, with nothing hidden.
    pub tool: String,
    /// Stands for exactly the version that is shown.
    pub fingerprint: String,
    pub seen_at: jiff::Timestamp,
    pub is_new: bool,
    pub is_pinned: bool,
    /// Whether the server lists this version to this process. It may have shown it only to another, or for a while.
    pub is_listed: bool,
    /// Each starts with `+`, `-` or a space.
    pub difference: Vec<String>,
}

impl Hub {
    /// Of the servers that are switched on, in their order.
    pub async fn tool_changes(&self) -> Result<Vec<ToolChange>> {
        self.ledger.catch_up().await;
        let tools = self.store.unaccepted_tools().await?;
        let unaccepted = spawn_blocking(move || diff_by_identity(tools)).await?;
        let mut changes = Vec::new();
        for server in self.gateway.server_settings() {
            let Some(tools) = unaccepted.get(&server.identity) else { continue };
            let listed = self.gateway.fingerprints_of(&server.name);
            changes.extend(tools.iter().map(|(unaccepted, difference)| ToolChange {
                server: server.name.clone(),
                tool: shown(&unaccepted.version.tool).replace('\n', ""),
                fingerprint: unaccepted.version.fingerprint.clone(),
                seen_at: jiff::Timestamp::from_millisecond(unaccepted.seen_at).unwrap_or_default(),
                is_new: unaccepted.before.is_none(),
                is_pinned: server.pin.is_some(),
                is_listed: listed.contains(&unaccepted.version.fingerprint),
                difference: difference.clone(),
            }));
        }
        Ok(changes)
    }

    /// Rises when any process notes or accepts a change. Nothing if the database is slow to say.
    pub async fn tool_changes_version(&self) -> Option<i64> {
        tokio::time::timeout(VERSION_TIME, self.store.version(Topic::Tools)).await.ok()?.ok()
    }

    /// It is in effect here when this returns, and in other processes within a second.
    pub async fn accept_tools(&self, server: &str, fingerprints: &[String], by: &str) -> Result<()> {
        let settings = self.gateway.server_settings().into_iter().find(|settings| settings.name == server);
        let identity = &settings.with_context(|| format!("no server named {server:?} is switched on"))?.identity;
        self.store.accept_tools(identity, fingerprints, by).await?;
        let accepted = self.store.accepted_tools(identity).await?;
        self.gateway.release(identity, &accepted);
        let are_accepted = fingerprints.iter().all(|fingerprint| accepted.contains(fingerprint));
        ensure!(are_accepted, "server {server:?} has changed a tool again meanwhile, and that version is not accepted");
        Ok(())
    }

    pub(crate) async fn follow_acceptances(self) {
        let following = self.store.follow(Topic::Tools, None, || self.take_up_acceptances());
        self.live.closing.run_until_cancelled(following).await;
    }

    async fn take_up_acceptances(&self) -> toolbay_store::Result<()> {
        for server in self.gateway.server_settings().into_iter().filter(|server| server.pin.is_some()) {
            self.gateway.release(&server.identity, &self.store.accepted_tools(&server.identity).await?);
        }
        Ok(())
    }
}

/// Pairs each tool with its diff, which can take tens of milliseconds to compute.
fn diff_by_identity(tools: Vec<UnacceptedTool>) -> HashMap<String, Vec<(UnacceptedTool, Vec<String>)>> {
    let mut by_identity: HashMap<_, Vec<_>> = HashMap::new();
    for tool in tools {
        let difference = difference::between(tool.before.as_deref(), &tool.version.definition);
        by_identity.entry(tool.identity.clone()).or_default().push((tool, difference));
    }
    by_identity
}

impl ToolChange {
    pub fn to_json(&self) -> Value {
        json!({
            "server": self.server,
            "tool": self.tool,
            "fingerprint": self.fingerprint,
            "seenAt": self.seen_at.to_string(),
            "kind": if self.is_new { "new" } else { "changed" },
            "pinned": self.is_pinned,
            "listed": self.is_listed,
            "difference": self.difference,
        })
    }
}
