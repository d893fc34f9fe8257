//! Accounts for the partially received message of one stream.
//!
//! A message must be contiguous in memory to be parsed. When there is no buffer space for it, its remainder is received
//! into a spill file, and it is loaded once it is complete. A reader therefore waits only for the disk, never for a
//! client or another server.

use std::{io, sync::Arc, time::Duration};

use bytes::Bytes;
use tokio::{
    sync::{Mutex, OwnedMutexGuard},
    time::timeout,
};

use super::{
    Budget, Owner, Reservation, UNRESERVED_STREAM_BYTES,
    spill::{CHUNK_BYTES, SpillFile},
};

/// If no spill file can be written, the holder of the load lock reads from its peer, which may stall.
const LOAD_LOCK_TIMEOUT: Duration = Duration::from_secs(10);

pub trait ChunkSource: Send {
    /// Returns `None` at the end of the stream, and again on every later call.
    fn read_chunk(&mut self, size_hint: usize) -> impl Future<Output = io::Result<Option<Bytes>>> + Send;
}

/// The default has no budget, and never diverts anything.
#[derive(Default)]
pub struct Intake {
    budget: Option<Arc<Budget>>,
    /// The bytes that can end a message. With none, the end of the stream does.
    delimiters: &'static [u8],
    max_message_bytes: usize,
    reservations: Vec<Reservation>,
    reserved_bytes: usize,
    /// Set while the message is loaded without a reservation. The guard is absent after [`LOAD_LOCK_TIMEOUT`].
    loading: Option<Option<OwnedMutexGuard<()>>>,
    spill_file: Option<SpillFile>,
    /// The chunk that follows the content of `spill_file`.
    last_chunk: Option<Bytes>,
}

/// Lets one message at a time into memory without a reservation.
#[derive(Default)]
pub struct LoadLock {
    /// Only the first waiter's timeout runs, so that a long queue cannot time out all at once.
    queue: Mutex<()>,
    lock: Arc<Mutex<()>>,
}

impl LoadLock {
    async fn acquire(&self) -> Option<OwnedMutexGuard<()>> {
        let _first_in_queue = self.queue.lock().await;
        timeout(LOAD_LOCK_TIMEOUT, self.lock.clone().lock_owned()).await.ok()
    }
}

impl Intake {
    pub fn new(budget: &Arc<Budget>, delimiters: &'static [u8], max_message_bytes: usize) -> Self {
        Self { budget: Some(budget.clone()), delimiters, max_message_bytes, ..Self::default() }
    }

    /// Must precede each read of `source`, with the size of the partial message. A returned chunk replaces that read.
    pub async fn prepare_read(
        &mut self,
        buffered_bytes: usize,
        source: &mut impl ChunkSource,
    ) -> io::Result<Option<Bytes>> {
        if buffered_bytes <= UNRESERVED_STREAM_BYTES && !self.has_diverted_bytes() {
            self.finish_message();
            return Ok(None);
        }
        Box::pin(self.reserve_or_divert(buffered_bytes, source)).await
    }

    pub async fn read_chunk(
        &mut self,
        buffered_bytes: usize,
        source: &mut impl ChunkSource,
    ) -> io::Result<Option<Bytes>> {
        match self.prepare_read(buffered_bytes, source).await? {
            Some(chunk) => Ok(Some(chunk)),
            None => source.read_chunk(CHUNK_BYTES).await,
        }
    }

    /// Whether other streams wait for [`Self::finish_message`], which therefore must not be delayed.
    pub fn is_blocking_others(&self) -> bool {
        self.loading.is_some()
    }

    /// Releases the buffer space of a complete message, which the next stage accounts for.
    pub fn finish_message(&mut self) {
        self.reservations.clear();
        self.reserved_bytes = 0;
        self.loading = None;
    }

    fn has_diverted_bytes(&self) -> bool {
        self.spill_file.is_some() || self.last_chunk.is_some()
    }

    async fn reserve_or_divert(
        &mut self,
        buffered_bytes: usize,
        source: &mut impl ChunkSource,
    ) -> io::Result<Option<Bytes>> {
        let Some(budget) = self.budget.clone() else { return Ok(None) };
        if self.loading.is_none() && !self.has_diverted_bytes() && !self.try_reserve(&budget, buffered_bytes) {
            self.divert_to_file(&budget, source).await?;
            self.loading = Some(budget.load_lock.acquire().await);
        }
        budget.spill_directory.wait_for_pending_writes().await;
        if let Some(file) = &mut self.spill_file
            && let Some(chunk) = file.read_chunk().await?
        {
            return Ok(Some(chunk));
        }
        self.spill_file = None;
        Ok(self.last_chunk.take())
    }

    fn try_reserve(&mut self, budget: &Budget, buffered_bytes: usize) -> bool {
        if buffered_bytes <= self.reserved_bytes {
            return true;
        }
        // The margin covers the reads that follow.
        let increment = buffered_bytes - self.reserved_bytes + (buffered_bytes / 8).max(CHUNK_BYTES);
        let Some(reservation) = budget.get_pools().partial_messages.try_reserve(increment, Owner::default()) else {
            return false;
        };
        self.reservations.push(reservation);
        self.reserved_bytes += increment;
        true
    }

    /// Reads up to the end of the message, or as far as the spill file can take it.
    async fn divert_to_file(&mut self, budget: &Budget, source: &mut impl ChunkSource) -> io::Result<()> {
        let pools = budget.get_pools();
        while let Some(chunk) = source.read_chunk(CHUNK_BYTES).await? {
            let spilled_bytes = self.spill_file.as_ref().map_or(0, SpillFile::len);
            let is_last = self.delimiters.iter().any(|delimiter| memchr::memchr(*delimiter, &chunk).is_some())
                || spilled_bytes > self.max_message_bytes;
            if is_last
                || budget
                    .spill_chunk(&mut self.spill_file, chunk.clone(), &pools.spill_files, Owner::default())
                    .await
                    .is_err()
            {
                self.last_chunk = Some(chunk);
                break;
            }
        }
        Ok(())
    }
}
