//! The index on the disk, and the writes to it. Each is a transaction that another process may make as well.

use std::{
    collections::HashMap,
    path::Path,
    time::{Duration, Instant},
};

use rusqlite::{Connection, ErrorCode, Result, TransactionBehavior::Immediate, params};

use super::Digest;
use crate::docs::walk::Listed;

const BUSY_TIME: Duration = Duration::from_secs(30);
/// A segment that is read again gets a new id, so a process has seen all that is new once it has seen the highest.
const SCHEMA: &str = "
    PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 8388608;
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS files (
        id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE, source TEXT NOT NULL, stamp TEXT NOT NULL,
        name TEXT NOT NULL, title TEXT NOT NULL, unread TEXT, identity TEXT NOT NULL, is_unverified INTEGER NOT NULL
    );
    CREATE TABLE IF NOT EXISTS segments (
        id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
        block_index INTEGER NOT NULL, start_offset INTEGER NOT NULL, end_offset INTEGER NOT NULL,
        content_digest BLOB NOT NULL, next_line INTEGER, next_passage INTEGER NOT NULL, UNIQUE (file, block_index)
    );
    CREATE TABLE IF NOT EXISTS chunks (
        segment INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE, number INTEGER NOT NULL, digest BLOB NOT NULL,
        heading TEXT, first_line INTEGER, last_line INTEGER, page INTEGER, text TEXT NOT NULL, UNIQUE (segment, number)
    );
    CREATE TABLE IF NOT EXISTS vectors (digest BLOB NOT NULL, model TEXT NOT NULL, vector BLOB NOT NULL, UNIQUE (digest, model));
";

pub struct Database {
    pub(super) connection: Connection,
    /// Whether the journal may hold text that has been deleted.
    pub(super) has_deleted: bool,
}

impl Database {
    /// A file that is no database is replaced.
    pub fn open(file: &Path) -> Result<Self> {
        let (began, mut has_replaced) = (Instant::now(), false);
        loop {
            let connection = Connection::open(file)?;
            connection.busy_timeout(BUSY_TIME)?;
            match connection.execute_batch(SCHEMA).map_err(|error| (error.sqlite_error_code(), error)) {
                Ok(()) => return Ok(Self { connection, has_deleted: false }),
                // SQLite does not queue those who switch to WAL.
                Err((Some(ErrorCode::DatabaseBusy), _)) if began.elapsed() < BUSY_TIME => {
                    std::thread::sleep(Duration::from_millis(5))
                }
                Err((Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt), _))
                    if !std::mem::replace(&mut has_replaced, true) =>
                {
                    drop(connection);
                    remove(file);
                }
                Err((_, error)) => return Err(error),
            }
        }
    }

    pub fn is_sound(&self) -> bool {
        match self.connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0)) {
            Ok(verdict) => verdict == "ok",
            Err(error) => {
                !matches!(error.sqlite_error_code(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
            }
        }
    }

    pub fn keep_only(&mut self, mut listed: Vec<Listed>, is_thorough: bool) -> Result<Vec<Listed>> {
        let mut query =
            self.connection.prepare_cached("SELECT path, id, stamp, unread IS NOT NULL OR is_unverified FROM files")?;
        let rows = query.query_map([], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?, row.get(3)?))))?;
        let mut stored: HashMap<Vec<u8>, (i64, String, bool)> = rows.collect::<Result<_>>()?;
        drop(query);
        listed.retain(|file| {
            let known = stored.remove(file.path.as_os_str().as_encoded_bytes());
            known.is_none_or(|(_, stamp, is_in_doubt)| stamp != file.stamp || (is_in_doubt && is_thorough))
        });
        if !stored.is_empty() {
            self.has_deleted = true;
            let transaction = self.connection.transaction_with_behavior(Immediate)?;
            for (id, ..) in stored.into_values() {
                transaction.prepare_cached("DELETE FROM files WHERE id = ?")?.execute([id])?;
            }
            transaction.commit()?;
        }
        Ok(listed)
    }

    pub fn store_vectors(&mut self, model: &str, vectors: &[(Digest, Vec<u8>)]) -> Result<()> {
        let transaction = self.connection.transaction_with_behavior(Immediate)?;
        for (digest, vector) in vectors {
            transaction
                .prepare_cached("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)")?
                .execute(params![digest, model, vector])?;
        }
        transaction.commit()
    }

    pub fn copy_vectors_from(&self, other: &Path) -> Result<()> {
        self.connection.execute("ATTACH ? AS other", [other.to_string_lossy()])?;
        let copied = self.connection.execute_batch("INSERT OR IGNORE INTO vectors SELECT * FROM other.vectors");
        self.connection.execute_batch("DETACH other").and(copied)
    }

    /// Sets the mark if told to, and says whether it is set.
    pub fn keep_mark(&self, name: &str, sets: bool) -> Result<bool> {
        let is_set = self.connection.prepare_cached("SELECT 1 FROM marks WHERE name = ?")?.exists([name])?;
        if sets && !is_set {
            self.connection.execute("INSERT OR IGNORE INTO marks VALUES (?)", [name])?;
        }
        Ok(sets || is_set)
    }

    /// A password that is taken out of a document must not live on here. Returns whether any text had been deleted.
    pub fn erase_deleted(&mut self) -> Result<bool> {
        let has_deleted = std::mem::take(&mut self.has_deleted);
        if has_deleted {
            self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        }
        Ok(has_deleted)
    }

    pub fn drop_unused_vectors(&self, model: &str) -> Result<()> {
        self.connection
            .execute("DELETE FROM vectors WHERE model <> ? OR digest NOT IN (SELECT digest FROM chunks)", [model])
            .map(drop)
    }
}

pub fn remove(file: &Path) {
    for ending in ["db", "db-wal", "db-shm"] {
        let _not_there = std::fs::remove_file(file.with_extension(ending));
    }
}
