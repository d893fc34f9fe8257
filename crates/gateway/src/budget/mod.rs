//! One budget (`limits.bufferBytes`) for all payload bytes in memory, divided into pools so that no stage can starve
//! another:
//!
//! | Pool | Share | When it is exhausted |
//! |---|---|---|
//! | Requests, from the first byte until nothing can resend them | 3/8 | The request waits, and is then refused unsent |
//! | Partially received messages ([`Intake`]) | 1/4 | The rest is received into a spill file |
//! | The one message that is being loaded from such a file | 1/8 | The next one waits |
//! | Output that a client has not read ([`Account`]) | 1/4 | It is written to a spill file |

mod intake;
mod output;
mod pool;
mod spill;

use std::{path::PathBuf, sync::Arc, time::Duration};

pub use intake::{ChunkSource, Intake};
pub use output::{Account, Output, discard_results};
use parking_lot::Mutex;
pub use pool::{Owner, Reservation};
pub use spill::SpillFile;
use tokio::{sync::Notify, time::timeout};
use toolbay_wire::Fault;

use self::{intake::LoadLock, output::SharedPayloads, pool::Pool, spill::SpillDirectory};
use crate::Limits;

/// A request up to this size needs no reservation, so it is never delayed. `limits.calls` bounds their number.
pub const UNRESERVED_REQUEST_BYTES: usize = 8 << 10;
/// Requests up to this size have a pool of their own, so they never queue behind large ones.
pub const SMALL_REQUEST_BYTES: usize = 256 << 10;
/// What one stream may buffer without a reservation, as its socket or pipe does.
pub const UNRESERVED_STREAM_BYTES: usize = 64 << 10;

pub struct Budget {
    pools: Mutex<Arc<Pools>>,
    spill_directory: SpillDirectory,
    load_lock: LoadLock,
    shared_payloads: SharedPayloads,
    released: Arc<Notify>,
}

pub struct Sender<'a> {
    pub owner: Owner<'a>,
    /// Whether the message may be the answer to a server's question.
    pub has_open_question: bool,
}

struct Pools {
    buffer_bytes: usize,
    spill_bytes: usize,
    small_requests: Pool,
    large_requests: Pool,
    partial_messages: Pool,
    unread_output: Pool,
    spill_files: Pool,
    /// Separate, so that requests which have not been sent cannot displace the result of a call that ran.
    upload_files: Pool,
}

impl Pools {
    fn new(&Limits { buffer_bytes, spill_bytes, .. }: &Limits, released: &Arc<Notify>) -> Self {
        let create_pool = |sixteenths: usize| Pool::new(buffer_bytes / 16 * sixteenths, released);
        Self {
            buffer_bytes,
            spill_bytes,
            small_requests: create_pool(1),
            large_requests: create_pool(5),
            partial_messages: create_pool(4),
            unread_output: create_pool(4),
            spill_files: Pool::new(spill_bytes / 4 * 3, released),
            upload_files: Pool::new(spill_bytes / 4, released),
        }
    }
}

impl Budget {
    pub fn new(limits: &Limits, spill_directory: PathBuf) -> Self {
        let released = Arc::new(Notify::new());
        Self {
            pools: Mutex::new(Arc::new(Pools::new(limits, &released))),
            spill_directory: SpillDirectory::new(spill_directory),
            load_lock: LoadLock::default(),
            shared_payloads: SharedPayloads::default(),
            released,
        }
    }

    /// After a change, existing reservations drain from the old pools and do not count against the new ones.
    pub fn set_limits(&self, limits: &Limits) {
        let mut pools = self.pools.lock();
        if (pools.buffer_bytes, pools.spill_bytes) != (limits.buffer_bytes, limits.spill_bytes) {
            *pools = Arc::new(Pools::new(limits, &self.released));
        }
    }

    /// Waits up to `max_wait` for buffer space for a client's message of `size` bytes.
    pub async fn admit_request(
        &self,
        size: usize,
        sender: Sender<'_>,
        max_wait: Duration,
    ) -> Result<Reservation, Fault> {
        let pools = self.get_pools();
        let owner = sender.owner;
        let pool = if size <= SMALL_REQUEST_BYTES { &pools.small_requests } else { &pools.large_requests };
        // The requests that fill the pool may be waiting for this very message.
        if sender.has_open_question
            && let Some(reservation) =
                pool.reserve_now(size, owner).or_else(|| pools.partial_messages.reserve_now(size, owner))
        {
            return Ok(reservation);
        }
        timeout(max_wait, pool.reserve(size, owner)).await.map_err(|_| {
            Fault::internal(format!(
                "the request was not sent: unfinished requests fill this client's share of {} bytes of buffer space \
                 (limits.bufferBytes); retry when they have finished",
                pools.buffer_bytes
            ))
        })
    }

    /// For memory outside the budget, such as the catalog of a replaced server.
    pub fn report_release(&self) {
        self.released.notify_one();
    }

    /// Returns once memory has been released since the previous call returned.
    pub async fn wait_for_release(&self) {
        self.released.notified().await;
    }

    fn get_pools(&self) -> Arc<Pools> {
        self.pools.lock().clone()
    }
}
