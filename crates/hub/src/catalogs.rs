//! Recalls servers' catalogs, and saves them in the background, so that the gateway never waits for the database.

use std::{collections::HashMap, sync::Arc, time::Duration};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use toolbay_gateway::{CatalogMemory, ServerSettings, Slot};
use toolbay_store::{Catalog, Store};

use crate::Home;

/// Lets the several lists of a starting server, and servers that start together, go in one write.
const GATHER_TIME: Duration = Duration::from_millis(100);

/// Gives the new servers what they last offered. Without that, a server is only listed later.
pub async fn recall(store: &Store, slots: &mut [Slot]) {
    let new = slots.iter_mut().filter_map(|slot| if let Slot::New(server) = slot { Some(server) } else { None });
    let servers: Vec<_> = new.filter(|server| server.is_recalled).collect();
    let identities: Vec<_> = servers.iter().map(|server| &*server.identity).collect();
    let found = store.catalogs(&identities).await.unwrap_or_default();
    let found: HashMap<_, _> = found.into_iter().map(|(identity, text)| (identity, Bytes::from(text))).collect();
    servers.into_iter().for_each(|server| server.remembered = found.get(&server.identity).cloned());
}

#[derive(Default)]
pub struct CatalogWriter {
    /// The latest for each identity, oldest first.
    unsaved: Mutex<Vec<UnsavedCatalog>>,
    changed: Notify,
    finishing: CancellationToken,
    task: TaskTracker,
}

struct UnsavedCatalog {
    identity: String,
    server_name: String,
    document: Bytes,
}

impl CatalogWriter {
    pub fn start(store: Store, home: &Home) -> Arc<Self> {
        let writer = Arc::new(Self::default());
        writer.task.spawn(writer.clone().run(store, home.clone()));
        writer.task.close();
        writer
    }

    /// Saves what is left.
    pub async fn finish(&self) {
        self.finishing.cancel();
        self.task.wait().await;
    }

    async fn run(self: Arc<Self>, store: Store, home: Home) {
        let mut goes_on = true;
        while goes_on {
            let gathered = async {
                self.changed.notified().await;
                tokio::time::sleep(GATHER_TIME).await;
            };
            goes_on = self.finishing.run_until_cancelled(gathered).await.is_some();
            let unsaved = std::mem::take(&mut *self.unsaved.lock());
            if unsaved.is_empty() {
                continue;
            }
            let catalogs = unsaved.into_iter().map(|UnsavedCatalog { identity, server_name, document }| Catalog {
                identity,
                config_entry: home.get_config_entry(&server_name),
                document: String::from_utf8_lossy(&document).into_owned(),
            });
            if let Err(error) = store.save_catalogs(catalogs).await {
                tracing::warn!("could not remember the servers' catalogs: {error}");
            }
        }
    }
}

impl CatalogMemory for CatalogWriter {
    fn remember(&self, server: &ServerSettings, catalog: Bytes) {
        let mut unsaved = self.unsaved.lock();
        unsaved.retain(|earlier| earlier.identity != server.identity);
        unsaved.push(UnsavedCatalog {
            identity: server.identity.clone(),
            server_name: server.name.clone(),
            document: catalog,
        });
        self.changed.notify_one();
    }
}
