//! Ranks tools for `search_tools`, with the engine of document search. Until the first search it loads nothing.

mod attempt;
mod index;
mod model;
mod wording;

use std::sync::Arc;

use parking_lot::Mutex;
use toolbay_config::{self as config, Config};
use toolbay_gateway::{Route, ToolIndex, ToolRanker};

use self::{index::Index, model::Models};
use crate::resolve::Resolver;

pub struct ToolSearch {
    current: Mutex<(config::Embedding, Arc<Models>)>,
}

impl ToolSearch {
    pub async fn new(resolver: &Resolver<'_>, config: &Config) -> Self {
        Self { current: Mutex::new(set_up(resolver, config.tool_search_embedding()).await) }
    }

    /// The models stay loaded unless their settings have changed.
    pub async fn configure(&self, resolver: &Resolver<'_>, config: &Config) {
        let settings = config.tool_search_embedding();
        if self.current.lock().0 != settings {
            let replacement = set_up(resolver, settings).await;
            *self.current.lock() = replacement;
        }
    }
}

impl ToolRanker for ToolSearch {
    fn index(&self, tools: Vec<Arc<Route>>) -> Box<dyn ToolIndex> {
        Box::new(Index::new(tools, self.current.lock().1.clone()))
    }
}

/// Runs `work` off the runtime thread. Its cost grows with the number of tools.
async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, String> {
    tokio::task::spawn_blocking(work).await.map_err(|error| error.to_string())
}

async fn set_up(resolver: &Resolver<'_>, settings: config::Embedding) -> (config::Embedding, Arc<Models>) {
    let written = settings.clone();
    let choice = resolver
        .run_blocking(move |launches| launches.embedding(&written))
        .await
        .map_err(|cause| format!("the config {cause}"));
    (settings, Arc::new(Models::new(choice, resolver.launches.store.clone())))
}
