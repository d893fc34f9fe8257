//! Spill files: unnamed, readable by this process alone, and accessed only on blocking threads.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use bytes::{Buf, Bytes};
use tokio::{
    runtime::Handle,
    sync::{Semaphore, watch},
    task::{JoinHandle, spawn_blocking},
    time::timeout,
};
use toolbay_wire::Frame;

use super::{Budget, Owner, Pool, Reservation};

/// The least that a file counts against `limits.spillBytes`, which thereby bounds the number of descriptors too.
pub const MIN_FILE_BYTES: usize = 1 << 20;
pub const CHUNK_BYTES: usize = 128 << 10;
/// After this, readers proceed although the disk has not caught up.
const PENDING_WRITES_TIMEOUT: Duration = Duration::from_secs(30);

/// Keeps hundreds of spill files from taking a thread each.
static IO_PERMITS: Semaphore = Semaphore::const_new(8);

pub struct SpillDirectory {
    path: PathBuf,
    pending_write_count: watch::Sender<usize>,
}

pub struct SpillFile {
    /// `None` only during `drop`.
    file: Option<Arc<File>>,
    /// Excludes the bytes of a failed write.
    length: usize,
    read_offset: usize,
    reservations: Vec<Reservation>,
}

impl SpillDirectory {
    pub fn new(path: PathBuf) -> Self {
        Self { path, pending_write_count: watch::Sender::new(0) }
    }

    /// Starts to write `frame` to a new file, whether or not the result is awaited.
    pub fn create_file(&self, frame: Frame, reservation: Reservation) -> JoinHandle<io::Result<SpillFile>> {
        let (path, pending_write_count) = (self.path.clone(), self.pending_write_count.clone());
        pending_write_count.send_modify(|count| *count += 1);
        tokio::spawn(run_blocking(move || {
            let length = frame.len();
            let written = tempfile::tempfile_in(path).and_then(|file| write_frame(&file, frame).map(|()| file));
            pending_write_count.send_modify(|count| *count -= 1);
            Ok(SpillFile { file: Some(Arc::new(written?)), length, read_offset: 0, reservations: vec![reservation] })
        }))
    }

    /// A frame is in memory until it is written, so no further large message may be received meanwhile.
    pub async fn wait_for_pending_writes(&self) {
        if *self.pending_write_count.borrow() > 0 {
            let mut count = self.pending_write_count.subscribe();
            let _timed_out = timeout(PENDING_WRITES_TIMEOUT, count.wait_for(|count| *count == 0)).await.is_err();
        }
    }
}

impl Budget {
    /// For a request body that has not been admitted yet.
    pub async fn spill_upload(&self, file: &mut Option<SpillFile>, chunk: Bytes, user: &str) -> io::Result<()> {
        self.spill_chunk(file, chunk, &self.get_pools().upload_files, Owner { user: Some(user), client: None }).await
    }

    /// Creates the file at the first chunk. After an error it holds the earlier chunks.
    pub(super) async fn spill_chunk(
        &self,
        file: &mut Option<SpillFile>,
        chunk: Bytes,
        pool: &Pool,
        owner: Owner<'_>,
    ) -> io::Result<()> {
        let reserve = || pool.try_reserve(MIN_FILE_BYTES, owner).ok_or(io::ErrorKind::QuotaExceeded);
        let file = match file {
            Some(file) => file,
            absent => absent.insert(self.spill_directory.create_file(Frame::default(), reserve()?).await??),
        };
        while file.reservations.len() * MIN_FILE_BYTES < file.length + chunk.len() {
            file.reservations.push(reserve()?);
        }
        file.append(chunk).await
    }
}

impl SpillFile {
    pub fn len(&self) -> usize {
        self.length
    }

    async fn append(&mut self, chunk: Bytes) -> io::Result<()> {
        let chunk_length = chunk.len();
        self.access_file(|file| write_frame(file, chunk.into())).await?;
        self.length += chunk_length;
        Ok(())
    }

    /// Returns `None` at the end of the file.
    pub async fn read_chunk(&mut self) -> io::Result<Option<Bytes>> {
        let offset = self.read_offset;
        // Allocated here, so that the thread which frees it owns it.
        let mut chunk = vec![0; CHUNK_BYTES.min(self.length - offset)];
        if chunk.is_empty() {
            return Ok(None);
        }
        let read = move |mut file: &File| {
            file.seek(SeekFrom::Start(offset as u64))?;
            file.read_exact(&mut chunk)?;
            Ok(Bytes::from(chunk))
        };
        let chunk = self.access_file(read).await?;
        self.read_offset += chunk.len();
        Ok(Some(chunk))
    }

    async fn access_file<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&File) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let file = self.file.clone().ok_or(io::ErrorKind::NotFound)?;
        run_blocking(move || operation(&file)).await
    }
}

impl Drop for SpillFile {
    /// Closing the file frees its blocks, which takes milliseconds.
    fn drop(&mut self) {
        if let (Some(file), Ok(runtime)) = (self.file.take(), Handle::try_current()) {
            runtime.spawn_blocking(|| drop(file));
        }
    }
}

async fn run_blocking<T: Send + 'static>(operation: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    let _permit = IO_PERMITS.acquire().await;
    spawn_blocking(operation).await?
}

fn write_frame(mut file: &File, mut frame: Frame) -> io::Result<()> {
    while frame.has_remaining() {
        let length = frame.chunk().len();
        io::Write::write_all(&mut file, frame.chunk())?;
        frame.advance(length);
    }
    Ok(())
}
