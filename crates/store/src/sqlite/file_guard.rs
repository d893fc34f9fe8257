//! Detects that the database file was moved, deleted or replaced while it is open. In WAL mode SQLite does not: it
//! goes on committing to a file that no other process can open.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use file_id::{FileId, get_file_id};
use parking_lot::Mutex;
use tokio::task::spawn_blocking;

use super::get_sidecar_path;

/// The messages contain no directory, since `/readyz` returns them without authentication.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FileChange {
    #[error("state.db was moved or deleted while toolbay had it open: move it back, or restart toolbay")]
    Missing,
    #[error("state.db was replaced by another file while toolbay had it open: restart toolbay")]
    Replaced,
    #[error("state.db-wal was deleted or replaced while toolbay had it open: restart toolbay")]
    WalDeleted,
}

impl From<FileChange> for sqlx::Error {
    fn from(change: FileChange) -> Self {
        Self::Configuration(change.into())
    }
}

pub struct FileGuard {
    file: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The ids of the open files. SQLite deletes the WAL as its last connection closes, so each close resets that id.
    database: Option<DatabaseId>,
    wal_id: Option<FileId>,
    change: Option<FileChange>,
    needs_checkpoint: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct DatabaseId {
    file_id: FileId,
    /// Once the connections to a deleted file are closed, a new file can get its inode number.
    created_at: Option<SystemTime>,
}

impl FileGuard {
    pub fn new(file: &Path) -> Self {
        Self { file: file.into(), state: Mutex::default() }
    }

    pub fn get_change(&self) -> Option<FileChange> {
        self.state.lock().change
    }

    /// Compares the files at the path with those that are open. It succeeds again once the original is back.
    /// `has_connection` must be `true` only if the caller holds an open connection throughout.
    pub async fn verify(&self, has_connection: bool) -> Result<(), FileChange> {
        let file = self.file.clone();
        // Any other failure of `stat` is no evidence of a change.
        let Ok(Ok((database, wal_id))) = spawn_blocking(move || read_ids(&file)).await else {
            return self.get_change().map_or(Ok(()), Err);
        };
        let mut state = self.state.lock();
        let change = state.detect_change(database, wal_id, has_connection);
        match (state.change, change) {
            (None, Some(change)) => {
                state.needs_checkpoint = true;
                tracing::error!("{change}. Until then keys are rejected, and every query fails");
            }
            (Some(_), None) => tracing::info!("state.db is back"),
            _ => {}
        }
        state.change = change;
        if has_connection && change.is_none() {
            (state.database, state.wal_id) = (database, wal_id);
        }
        change.map_or(Ok(()), Err)
    }

    pub fn reset_wal_id(&self) {
        self.state.lock().wal_id = None;
    }

    /// Returns `true` once after each change.
    pub fn take_checkpoint_request(&self) -> bool {
        std::mem::take(&mut self.state.lock().needs_checkpoint)
    }
}

impl State {
    fn detect_change(
        &self,
        database: Option<DatabaseId>,
        wal_id: Option<FileId>,
        has_connection: bool,
    ) -> Option<FileChange> {
        let original = self.database?;
        let Some(current) = database else { return Some(FileChange::Missing) };
        let is_original = if self.change.is_some() { current == original } else { current.file_id == original.file_id };
        let is_wal_deleted = has_connection && self.wal_id.is_some() && self.wal_id != wal_id;
        if !is_original {
            Some(FileChange::Replaced)
        } else if is_wal_deleted || self.change == Some(FileChange::WalDeleted) {
            Some(FileChange::WalDeleted)
        } else {
            None
        }
    }
}

/// Does not open the files: closing a descriptor would release SQLite's POSIX locks.
fn read_ids(file: &Path) -> io::Result<(Option<DatabaseId>, Option<FileId>)> {
    let read_database_id = || {
        let real_path = fs::canonicalize(file)?;
        let id = DatabaseId { file_id: get_file_id(&real_path)?, created_at: fs::metadata(&real_path)?.created().ok() };
        Ok((id, real_path))
    };
    let Some((id, real_path)) = ignore_not_found(read_database_id())? else { return Ok((None, None)) };
    Ok((Some(id), ignore_not_found(get_file_id(get_sidecar_path(&real_path, "-wal")))?))
}

pub fn ignore_not_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
