//! Brings the index in line with the folders, whenever they have changed or a call asks for it.

use std::{
    num::NonZero,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream};

use super::{
    collection::Collection,
    index::Index,
    reading,
    status::Status,
    update::StoredFile,
    walk::{self, Listed},
};

/// A folder that keeps changing is scanned for a tenth of the time at most.
const REST_FACTOR: u32 = 10;
/// Lets the several writes of one save, or of a checkout, pass.
const SETTLING: Duration = Duration::from_millis(300);
/// A scan this quick is made before every search, which then never misses a change that the watcher has yet to tell of.
const QUICK_SCAN: Duration = Duration::from_micros(500);
/// One this quick is made whenever a search finds that something has changed.
const BRIEF_SCAN: Duration = Duration::from_millis(100);
/// A watcher hears nothing of what other machines do on a network share.
const TRUSTED_TIME: Duration = Duration::from_secs(300);
/// The most that goes into one transaction.
const BATCH_FILES: usize = 256;
const BATCH_BYTES: u64 = 8 << 20;

pub async fn keep_scanned(collection: Arc<Collection>) {
    loop {
        let (began, mut number, mut is_thorough) = (Instant::now(), 0, false);
        collection.status.send_modify(|status| {
            status.asked = status.asked.max(status.scanned + 1);
            (number, is_thorough, status.has_changed) = (status.asked, status.thorough > status.scanned, false);
        });
        let mut outcome = scan(&collection, is_thorough).await;
        // The second try begins by mending what the first has run into.
        if outcome.is_err() {
            outcome = scan(&collection, is_thorough).await;
        }
        // The first has everything to read, and says nothing of what the next will cost.
        let took =
            if collection.status.borrow().scanned == 0 { began.elapsed().min(BRIEF_SCAN) } else { began.elapsed() };
        collection.status.send_modify(|status| {
            (status.scanned, status.fault, status.reading) = (number, outcome.err(), (0, 0));
            status.last_scan = Some((Instant::now(), took));
        });
        let changed = async {
            collection.until(|status| status.has_changed).await;
            tokio::time::sleep(SETTLING.max((took * REST_FACTOR).min(TRUSTED_TIME / 10))).await;
        };
        tokio::select! {
            () = collection.until(|status| status.asked > status.scanned) => {}
            () = changed => {}
        }
    }
}

/// Whether a search should have the folders scanned first.
pub fn is_due(status: &Status) -> bool {
    status.last_scan.is_some_and(|(ended, took)| {
        let is_unwatched = !status.is_watched || ended.elapsed() > TRUSTED_TIME;
        let has_rested = ended.elapsed() > (took * REST_FACTOR).min(SETTLING * 10);
        took < QUICK_SCAN || (status.has_changed && (took <= BRIEF_SCAN || has_rested)) || (is_unwatched && has_rested)
    })
}

async fn scan(collection: &Arc<Collection>, is_thorough: bool) -> Result<(), String> {
    collection.on_index(Index::mend).await?;
    // What is stored can be searched while the folders are still being listed.
    while collection.on_index(|index| index.load_more()).await? {}
    let settings = collection.settings.clone();
    let (mut changed, unlisted, oversized) = collection
        .on_index(move |index| {
            let (listed, unlisted) = walk::list(&settings);
            let oversized = reading::count_oversized(&listed);
            let mut changed = index.keep_only(listed, is_thorough)?;
            // Small files first, so that a huge one holds up nothing.
            changed.sort_by_key(|file| std::cmp::Reverse(file.size));
            Ok((changed, unlisted, oversized))
        })
        .await?;
    collection.status.send_modify(|status| {
        (status.reading, status.unlisted, status.oversized) = ((0, changed.len()), unlisted, oversized)
    });
    loop {
        while collection.on_index(|index| index.load_more()).await? {}
        let batch = next_batch(&mut changed);
        if batch.is_empty() {
            return collection.on_index(Index::erase_deleted).await;
        }
        // On Linux the core count is read from cgroup files.
        let count_cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let (batch, cores) = collection.on_index(move |index| Ok((index.attach_stored(batch)?, count_cores()))).await?;
        let read_file = |(file, stored): (Listed, StoredFile)| async move {
            let update = reading::read(&file, stored, is_thorough, &collection.settings.reader).await;
            (file, update)
        };
        let read: Vec<_> = stream::iter(batch).map(read_file).buffered(cores * 2).collect().await;
        let count = read.len();
        let has_conflict = collection.on_index(move |index| index.store(&read)).await?;
        collection.status.send_modify(|status| {
            status.has_changed |= has_conflict;
            (status.reading.0, status.newly_read) = (status.reading.0 + count, status.newly_read + count)
        });
    }
}

fn next_batch(files: &mut Vec<Listed>) -> Vec<Listed> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while let Some(file) =
        files.pop_if(|file| batch.is_empty() || (batch.len() < BATCH_FILES && bytes + file.size <= BATCH_BYTES))
    {
        bytes += file.size;
        batch.push(file);
    }
    batch
}
