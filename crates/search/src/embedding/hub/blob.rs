//! Writes a download to the cache, where it gets its name only once it is whole and checked.

use std::{
    fs::{self, File},
    hash::{BuildHasher, RandomState},
    io::{self, Write},
    path::{Path, PathBuf},
};

use bytes::Bytes;
use sha2::{Digest, Sha256};
use tokio::{sync::mpsc, task::JoinHandle};

use super::{
    cache::{Cache, with_parent},
    remote::Listing,
};

/// Works on another thread. Dropped unfinished, it leaves nothing behind.
pub struct Writer {
    /// `None` marks the end.
    chunks: mpsc::Sender<Option<Bytes>>,
    outcome: JoinHandle<Result<(), String>>,
}

impl Writer {
    pub fn start(cache: Cache, commit: String, listing: Listing, lock: Option<File>) -> Self {
        let (chunks, receiver) = mpsc::channel(64);
        let outcome = tokio::task::spawn_blocking(move || {
            let _lock = lock;
            store(&cache, &commit, &listing, receiver)
        });
        Self { chunks, outcome }
    }

    /// Returns false once writing has failed; `finish` then says why.
    pub async fn write(&self, chunk: Bytes) -> bool {
        self.chunks.send(Some(chunk)).await.is_ok()
    }

    pub async fn finish(self) -> Result<(), String> {
        let _ = self.chunks.send(None).await;
        self.outcome.await.map_err(|error| error.to_string())?
    }
}

fn store(
    cache: &Cache,
    commit: &str,
    listing: &Listing,
    mut chunks: mpsc::Receiver<Option<Bytes>>,
) -> Result<(), String> {
    let unwritable = |error| cache.unwritable(&error);
    let blob = cache.blob(listing);
    let mut partial = Partial::create(&blob).map_err(unwritable)?;
    let (mut hash, mut size) = (Sha256::new(), 0);
    while let Some(chunk) = chunks.blocking_recv().ok_or("the download was given up")? {
        size += chunk.len() as u64;
        if listing.size.is_some_and(|listed| size > listed) {
            break;
        }
        hash.update(&chunk);
        partial.write(&chunk).map_err(unwritable)?;
    }
    if listing.size.is_some_and(|listed| size != listed) {
        return Err("what arrived is not of the size that the hub lists".into());
    }
    if listing.sha256().is_some_and(|listed| !listed.eq_ignore_ascii_case(&hex::encode(hash.finalize()))) {
        return Err("what arrived does not have the SHA-256 that the hub lists".into());
    }
    partial.rename(&blob).and_then(|()| cache.link(commit, listing)).map_err(unwritable)
}

/// A file under a name of its own, removed unless it is renamed.
pub struct Partial {
    file: File,
    path: PathBuf,
}

impl Partial {
    pub fn create(beside: &Path) -> io::Result<Self> {
        let path = beside.with_added_extension(format!("{:016x}.incomplete", RandomState::new().hash_one(())));
        Ok(Self { file: File::create_new(with_parent(&path)?)?, path })
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)
    }

    pub fn rename(self, to: &Path) -> io::Result<()> {
        // Or a power cut could leave the name without the contents.
        self.file.sync_all()?;
        fs::rename(&self.path, to)
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
