//! One set of folders with its index. Two tasks keep that up to date, and calls wait for them only briefly.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use futures_util::future::join;
use parking_lot::Mutex;
use tokio::{sync::watch, time::timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use toolbay_gateway::Progress;
use toolbay_search::embedding::Embedder;

use super::{
    DocsSettings, embedding,
    index::{Excerpt, Index, OTHER_WIDTH, Passage, Place},
    scanning,
    status::Status,
    watcher,
};
use crate::blocking::blocking;

/// How long a search waits: for the first scan, for a later one, and for a model that is on the disk.
const FIRST_SCAN_WAIT: Duration = Duration::from_secs(8);
const SCAN_WAIT: Duration = Duration::from_secs(2);
const VECTORS_WAIT: Duration = Duration::from_secs(4);
/// How long an endpoint has to embed a query, after which keywords answer.
const QUERY_TIME: Duration = Duration::from_secs(10);
/// How long one that gave no answer is then not asked.
const SILENCE_PAUSE: Duration = Duration::from_secs(60);
/// So few are embedded sooner than another search could be made. The first waits for more, as it may be the only one.
const FEW_PASSAGES: usize = 64;
const FEW_PASSAGES_AT_FIRST: usize = 1000;
const REPORT_PAUSE: Duration = Duration::from_millis(100);

pub struct Collection {
    pub settings: DocsSettings,
    pub index: Index,
    pub status: watch::Sender<Status>,
    /// The one whose vectors the index holds.
    pub embedder: Mutex<Option<Arc<Embedder>>>,
}

pub struct Running {
    collection: Arc<Collection>,
    has_searched: AtomicBool,
    timed_out_at: Mutex<Option<Instant>>,
    _stops_tasks: DropGuard,
}

pub struct Found {
    pub hits: Vec<(Passage, f32)>,
    pub is_hybrid: bool,
    /// Whether there is nothing to search.
    pub is_empty: bool,
    /// Why the search may have missed something.
    pub notes: Vec<String>,
}

pub struct Refreshed {
    pub status: Status,
    /// Each source with the reason.
    pub unread: Vec<(String, String)>,
}

impl Collection {
    async fn maintain_until(self: Arc<Self>, stopped: CancellationToken) {
        let watcher = watcher::start(&self).await;
        let tasks = join(scanning::keep_scanned(self.clone()), embedding::keep_embedded(self.clone()));
        stopped.run_until_cancelled(tasks).await;
        // Closing the index writes to the disk, and frees all of its memory.
        tokio::task::spawn_blocking(move || drop((watcher, self)));
    }

    /// Runs work on the index, off the gateway's thread, and publishes the counts that it leaves.
    pub async fn on_index<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Index) -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        let collection = self.clone();
        let outcome =
            tokio::task::spawn_blocking(move || work(&collection.index)).await.map_err(|error| error.to_string())?;
        let counts = self.index.counts();
        self.status.send_if_modified(|status| std::mem::replace(&mut status.counts, counts) != counts);
        outcome
    }

    pub async fn until(&self, condition: impl FnMut(&Status) -> bool) {
        let _sender_is_ours = self.status.subscribe().wait_for(condition).await.is_ok();
    }

    /// Returns the scan's number.
    pub fn ask_for_scan(&self, is_thorough: bool) -> u64 {
        let mut number = 0;
        self.status.send_modify(|status| {
            (status.asked, number) = (status.asked + 1, status.asked + 1);
            if is_thorough {
                status.thorough = number;
            }
        });
        number
    }
}

impl Running {
    pub async fn start(settings: DocsSettings) -> Result<Self, String> {
        let (index, settings) = blocking(move |_| Ok((Index::open(&settings)?, settings))).await?;
        let status = watch::Sender::new(Status { asked: 1, ..Status::default() });
        let collection = Arc::new(Collection { settings, index, status, embedder: Mutex::default() });
        let stopped = CancellationToken::new();
        tokio::spawn(collection.clone().maintain_until(stopped.clone()));
        let (has_searched, timed_out_at) = Default::default();
        Ok(Self { collection, has_searched, timed_out_at, _stops_tasks: stopped.drop_guard() })
    }

    pub async fn search(&self, query: &str, limit: usize) -> Result<Found, String> {
        self.catch_up().await;
        let few = if self.has_searched.swap(true, Relaxed) { FEW_PASSAGES } else { FEW_PASSAGES_AT_FIRST };
        let _keywords_answer =
            timeout(VECTORS_WAIT, self.collection.until(|status| status.is_worth_searching(few))).await;
        let vector = self.vector_of(query).await;
        let failure = vector
            .as_ref()
            .err()
            .map(|cause| format!("Keyword search only, since the embedding model failed: {cause}"));
        let (vector, query) = (vector.ok().flatten(), query.to_owned());
        let is_hybrid = vector.is_some();
        let hits = self.collection.on_index(move |index| index.search(&query, vector.as_deref(), limit)).await?;
        let status = self.collection.status.borrow();
        Ok(Found {
            hits,
            is_hybrid,
            is_empty: !status.is_indexing() && status.counts.chunks == 0,
            notes: status.list_omissions().into_iter().chain(failure.or_else(|| status.caveat())).collect(),
        })
    }

    pub async fn read(&self, source: String, place: Place, context: u64) -> Result<Excerpt, String> {
        self.catch_up().await;
        self.collection.on_index(move |index| index.excerpt(&source, place, context)).await
    }

    pub async fn refresh(&self, progress: &Progress) -> Result<Refreshed, String> {
        let (scan, mut status) = (self.collection.ask_for_scan(true), self.collection.status.subscribe());
        while timeout(REPORT_PAUSE, status.wait_for(|status| status.embedded >= scan)).await.is_err() {
            let (percent, message) = status.borrow().progress(scan);
            progress.report(percent, message);
        }
        progress.report(100.0, "Done".into());
        let (unread, status) = (self.collection.on_index(Index::unread).await?, status.borrow().clone());
        match status.fault {
            Some(fault) => Err(format!("The index could not be brought up to date: {fault}")),
            None => Ok(Refreshed { unread: [status.unlisted.clone(), unread].concat(), status }),
        }
    }

    /// Nothing while there is none to compare it with.
    async fn vector_of(&self, query: &str) -> Result<Option<Vec<f32>>, String> {
        let (embedder, counts) = (self.collection.embedder.lock().clone(), self.collection.index.counts());
        let Some(embedder) = embedder.filter(|_| counts.embedded > 0) else { return Ok(None) };
        if self.timed_out_at.lock().is_none_or(|time| time.elapsed() > SILENCE_PAUSE) {
            if let Ok(vector) = timeout(QUERY_TIME, embedder.query(query)).await {
                return Some(vector?).filter(|vector| vector.len() == counts.width).map(Some).ok_or(OTHER_WIDTH.into());
            }
            *self.timed_out_at.lock() = Some(Instant::now());
        }
        Err("it gave no answer in time".into())
    }

    async fn catch_up(&self) {
        let (is_first, is_due, asked) = {
            let status = self.collection.status.borrow();
            (status.scanned == 0, status.asked == status.scanned && scanning::is_due(&status), status.asked)
        };
        let scan = if is_due { self.collection.ask_for_scan(false) } else { asked };
        let wait = if is_first { FIRST_SCAN_WAIT } else { SCAN_WAIT };
        let _partial = timeout(wait, self.collection.until(|status| status.scanned >= scan)).await;
    }
}
