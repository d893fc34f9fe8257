//! Hears of changes in the folders. Where that cannot be done, searches have them scanned instead.

use std::{path::Path, sync::Arc};

use notify::{Config, Event, RecommendedWatcher, RecursiveMode, Watcher};

use super::collection::Collection;
use crate::blocking::blocking;

/// Watches for as long as the result lives.
pub async fn start(collection: &Arc<Collection>) -> Option<RecommendedWatcher> {
    let (status, paths) = (collection.status.clone(), collection.settings.paths.clone());
    let watching = blocking(move |_| {
        let real: Vec<_> = paths.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect();
        // An editor replaces a single file, which ends the watch on it.
        if real.len() < paths.len() || !real.iter().all(|path| path.is_dir()) {
            return Err("not all are folders".into());
        }
        let roots = real.clone();
        let hear = move |event: notify::Result<Event>| {
            let is_lost = event
                .as_ref()
                .is_ok_and(|event| event.paths.iter().any(|path| roots.contains(path)) && !event.kind.is_access());
            if event.is_err() || is_lost || event.as_ref().is_ok_and(|event| matters(event, &roots)) {
                status.send_modify(|status| {
                    (status.has_changed, status.is_watched) = (true, status.is_watched && event.is_ok() && !is_lost)
                });
            }
        };
        let mut watcher = RecommendedWatcher::new(hear, Config::default().with_follow_symlinks(false))
            .map_err(|error| error.to_string())?;
        real.iter()
            .try_for_each(|root| watcher.watch(root, RecursiveMode::Recursive))
            .map_err(|error| error.to_string())?;
        Ok(watcher)
    });
    let watcher = watching.await.ok();
    collection.status.send_modify(|status| status.is_watched = watcher.is_some());
    watcher
}

/// Our own reading is an event too, and so is all that Git does in its folder.
fn matters(event: &Event, roots: &[std::path::PathBuf]) -> bool {
    let is_hidden = |path: &Path| {
        path.parent().is_some_and(|folder| folder.iter().any(|name| name.as_encoded_bytes().starts_with(b".")))
    };
    let is_shown =
        |path: &Path| roots.iter().any(|root| path.strip_prefix(root).is_ok_and(|inside| !is_hidden(inside)));
    event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(|path| is_shown(path)))
}
