//! Stores the queued calls, and removes old ones. It sleeps for as long as no call is made.

use std::{fmt::Display, pin::pin, sync::Arc, time::Duration};

use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use toolbay_config::Limits;
use toolbay_store::{
    Store,
    calls::{CallBatch, Retention},
    now,
};

use super::CallQueue;

const GATHER_TIME: Duration = Duration::from_millis(200);
/// A write that takes longer counts as failing, so this is also the longest that a dead database holds up a call.
const STALL_TIME: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// How often, while calls are made, the log is checked for calls that have grown too old.
const AGE_CHECK_INTERVAL: Duration = Duration::from_secs(60);
const LAST_WRITE_TIME: Duration = Duration::from_secs(4);

pub struct CallWriter {
    pub queue: Arc<CallQueue>,
    retention: watch::Sender<Retention>,
    finishing: CancellationToken,
    task: TaskTracker,
}

struct Writing {
    store: Store,
    queue: Arc<CallQueue>,
    retention: watch::Receiver<Retention>,
    finishing: CancellationToken,
    /// Kept here until it is stored.
    batch: Option<CallBatch>,
    must_prune: bool,
    pruned_at: Option<Instant>,
}

impl CallWriter {
    pub fn start(store: Store, limits: &Limits) -> Arc<Self> {
        let (queue, finishing, task) = (Arc::<CallQueue>::default(), CancellationToken::new(), TaskTracker::new());
        let retention = watch::Sender::new(retention_of(limits));
        let writing = Writing {
            store,
            queue: queue.clone(),
            retention: retention.subscribe(),
            finishing: finishing.clone(),
            batch: None,
            must_prune: false,
            pruned_at: None,
        };
        task.spawn(writing.run());
        task.close();
        Arc::new(Self { queue, retention, finishing, task })
    }

    /// A change applies at once.
    pub fn retain(&self, limits: &Limits) {
        let retention = retention_of(limits);
        self.retention.send_if_modified(|own| std::mem::replace(own, retention) != retention);
    }

    /// Stores what is left, or soon gives up.
    pub async fn finish(&self) {
        self.finishing.cancel();
        self.task.wait().await;
    }
}

fn retention_of(limits: &Limits) -> Retention {
    Retention { age: limits.log_age, bytes: limits.log_bytes }
}

impl Writing {
    async fn run(mut self) {
        let finishing = self.finishing.clone();
        let out_of_time = async {
            finishing.cancelled().await;
            sleep(LAST_WRITE_TIME).await;
        };
        tokio::select! {
            () = self.write_until_finished() => {}
            () = out_of_time => {}
        }
        // From here on nothing makes room.
        self.queue.set_failing(true);
        let lost = self.queue.calls() + self.batch.map_or(0, |batch| batch.calls());
        if lost > 0 {
            tracing::warn!("{lost} call(s) could not be written to the call log");
        }
    }

    async fn write_until_finished(&mut self) {
        loop {
            self.gather().await;
            self.batch = self.queue.take();
            if self.batch.is_none() && self.finishing.is_cancelled() {
                return;
            }
            while !self.try_to_write().await {
                if self.finishing.is_cancelled() {
                    return;
                }
                self.finishing.run_until_cancelled(sleep(RETRY_PAUSE)).await;
            }
            if self.must_prune {
                self.prune().await;
            }
        }
    }

    /// Waits until there is something to do, and then for more calls to join it.
    async fn gather(&mut self) {
        let gathered = async {
            self.queue.until_any().await;
            let _not_full = timeout(GATHER_TIME, self.queue.until_a_full_batch()).await;
        };
        // A long clean-up rests between its steps, to let other processes write.
        let rested = sleep(GATHER_TIME);
        tokio::select! {
            () = gathered => {}
            () = rested, if self.must_prune => {}
            Ok(()) = self.retention.changed() => self.must_prune = true,
            () = self.finishing.cancelled() => {}
        }
    }

    async fn try_to_write(&mut self) -> bool {
        let Some(batch) = &self.batch else { return true };
        match self.watched(self.store.add_calls(batch)).await {
            Ok(size) => {
                self.batch = None;
                self.must_prune |= size > self.retention.borrow().bytes
                    || self.pruned_at.is_none_or(|time| time.elapsed() >= AGE_CHECK_INTERVAL);
                true
            }
            Err(error) => {
                self.fail(error);
                false
            }
        }
    }

    async fn prune(&mut self) {
        let retention = *self.retention.borrow_and_update();
        let outcome = self.watched(self.store.prune_calls(retention, now())).await;
        self.must_prune =
            outcome.inspect_err(|error| tracing::debug!("cannot prune the call log: {error}")).unwrap_or(false);
        self.pruned_at = Some(Instant::now());
    }

    /// Never gives a slow write up, since it may yet succeed, and a second try would then store its calls twice.
    async fn watched<T>(&self, write: impl Future<Output = toolbay_store::Result<T>>) -> toolbay_store::Result<T> {
        let mut write = pin!(write);
        let outcome = match timeout(STALL_TIME, &mut write).await {
            Ok(outcome) => outcome,
            Err(_) => {
                self.fail("the database is locked, or very slow");
                write.await
            }
        };
        if outcome.is_ok() && self.queue.set_failing(false) {
            tracing::info!("the call log is being written again");
        }
        outcome
    }

    fn fail(&self, cause: impl Display) {
        if self.queue.set_failing(true) {
            tracing::warn!("cannot write the call log: {cause}. Calls go on, and those that are lost will be counted");
        }
    }
}
