//! Writes down the lists of tools that the gateway sees.

use std::{collections::HashSet, sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use tokio::{sync::watch, task::spawn_blocking, time::timeout};
use toolbay_gateway::{ServerSettings, ToolHistory};
use toolbay_store::{Store, ToolVersion};
use toolbay_wire::Json;

use crate::Home;

const WRITE_TIME: Duration = Duration::from_secs(10);

pub struct Ledger {
    store: Store,
    home: Home,
    /// Has a receiver for each write that is under way.
    writes: watch::Sender<()>,
}

impl Ledger {
    pub fn new(store: Store, home: &Home) -> Self {
        Self { store, home: home.clone(), writes: watch::Sender::new(()) }
    }

    /// Waits for the writes that are under way.
    pub async fn catch_up(&self) {
        let _still_writing = timeout(WRITE_TIME, self.writes.closed()).await;
    }
}

impl ToolHistory for Ledger {
    fn note(&self, server: &Arc<ServerSettings>, tools: Vec<Json>) -> BoxFuture<'static, Option<Vec<String>>> {
        let (store, server, under_way) = (self.store.clone(), server.clone(), self.writes.subscribe());
        let config_entry = self.home.get_config_entry(&server.name);
        let writing = tokio::spawn(async move {
            let (_under_way, pinned_as) = (under_way, server.pin.as_ref().map(|_| &*server.name));
            let versions = spawn_blocking(move || versions_of(&tools)).await.ok()?;
            let noted = store.note_tools(&server.identity, &config_entry, pinned_as, &versions).await;
            noted
                .inspect_err(|error| tracing::warn!("cannot check the tools of server `{}`: {error}", server.name))
                .ok()
        });
        Box::pin(async { timeout(WRITE_TIME, writing).await.ok()?.ok()? })
    }
}

/// Of two with one name, the first counts, as it does in the catalog.
fn versions_of(tools: &[Json]) -> Vec<ToolVersion> {
    let mut names = HashSet::new();
    let versions = tools.iter().filter_map(toolbay_gateway::ToolVersion::of);
    versions
        .filter(|version| names.insert(version.name.clone()))
        .map(|version| ToolVersion {
            tool: version.name.replace('\0', "\u{fffd}"),
            fingerprint: version.fingerprint,
            definition: version.definition.to_string(),
        })
        .collect()
}
