//! The threads that run an encoder: one for queries, and one a core, at low priority, for passages.

use std::{
    num::NonZero,
    sync::{Arc, OnceLock},
    thread,
};

use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{mpsc, oneshot};

use super::encoder::{Encoder, Role, Scratch};

const STOPPED: &str = "the embedding model stopped unexpectedly";

pub struct Workers {
    encoder: Arc<Encoder>,
    core_count: usize,
    for_queries: OnceLock<Result<ThreadPool, String>>,
    for_passages: OnceLock<Result<Vec<ThreadPool>, String>>,
}

impl Workers {
    /// Blocks: on Linux the core count is read from cgroup files.
    pub fn new(encoder: Encoder) -> Self {
        let core_count = thread::available_parallelism().map_or(1, NonZero::get);
        Self { encoder: Arc::new(encoder), core_count, for_queries: OnceLock::new(), for_passages: OnceLock::new() }
    }

    pub async fn query(&self, text: String) -> Result<Vec<f32>, String> {
        let thread = self.for_queries.get_or_init(|| start("embed-query", || {})).as_ref()?;
        let (encoder, (sender, receiver)) = (self.encoder.clone(), oneshot::channel());
        thread.spawn(move || {
            if !sender.is_closed() {
                let _ = sender.send(encoder.embed(&text, Role::Query, &mut Scratch::default()));
            }
        });
        receiver.await.map_err(|_| STOPPED)?
    }

    pub async fn passages(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>, String> {
        let start_all = || (0..self.core_count).map(|_| start("embed-passages", lower_priority)).collect();
        let threads = self.for_passages.get_or_init(start_all).as_ref()?;
        let mut vectors = vec![Vec::new(); texts.len()];
        let queue = Arc::new(Mutex::new(texts.into_iter().enumerate()));
        let (sender, mut receiver) = mpsc::unbounded_channel();
        for thread in threads.iter().take(vectors.len()) {
            let (encoder, queue, sender) = (self.encoder.clone(), queue.clone(), sender.clone());
            thread.spawn(move || {
                let mut scratch = Scratch::default();
                let next = || queue.lock().next().filter(|_| !sender.is_closed());
                while let Some((index, text)) = next() {
                    let _ = sender.send((index, encoder.embed(&text, Role::Passage, &mut scratch)));
                }
            });
        }
        drop(sender);
        for _ in 0..vectors.len() {
            let (index, vector) = receiver.recv().await.ok_or(STOPPED)?;
            vectors[index] = vector?;
        }
        Ok(vectors)
    }
}

/// Each thread is a pool of its own, because `rten-gemm` spreads a product over whichever pool calls it, or else
/// starts a global one, and a text a thread is faster than that.
fn start(name: &'static str, prepare: fn()) -> Result<ThreadPool, String> {
    ThreadPoolBuilder::new()
        .num_threads(1)
        .thread_name(|_| name.to_owned())
        .start_handler(move |_| prepare())
        // Without a handler, a panic would abort the process.
        .panic_handler(drop)
        .build()
        .map_err(|error| format!("could not start a thread for the embedding model: {error}"))
}

fn lower_priority() {
    // Only on Linux is niceness a thread's own.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
    #[cfg(any(windows, target_os = "macos"))]
    let _ = thread_priority::set_current_thread_priority(thread_priority::ThreadPriority::Min);
}
