//! Opens the embedded database. All that is particular to SQLite is here.

mod file_guard;
mod integrity;
mod repair;

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::Executor;
use tempfile::TempDir;
use tokio::task::spawn_blocking;

use self::file_guard::ignore_not_found;
pub use self::{
    file_guard::{FileChange, FileGuard},
    integrity::{list_columns, list_tables},
    repair::{Repair, RepairedTable, repair_file},
};
use crate::{
    Error, Result, Store, Turns,
    changes::Board,
    ensure_not_moved,
    feed::{Feed, Source},
    migrations::migrate,
    pool::{Connection, Pool, Settings, Target},
};

/// A writer waits its turn among other processes, and its commit is on the disk when it returns.
const DURABLE: Settings = Settings {
    size: 4,
    setup: "PRAGMA busy_timeout = 30000; PRAGMA synchronous = FULL",
    begin: "BEGIN IMMEDIATE",
    wait: Duration::from_secs(30),
    patience: None,
};
/// This one only appends, and a cache of the usual 2 MB would fill with pages that it never reads again.
const UNSYNCED: Settings = Settings {
    size: 1,
    setup: "PRAGMA busy_timeout = 30000; PRAGMA synchronous = NORMAL; PRAGMA cache_size = 20",
    ..DURABLE
};
/// It fails while any other process has the file open, even an idle one, and keeps them out until it is closed.
const ALONE: Settings = Settings {
    size: 1,
    setup: "PRAGMA busy_timeout = 1000; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT",
    ..DURABLE
};
const BUSY: &str = "5";
const SIDECAR_SUFFIXES: [&str; 2] = ["-wal", "-shm"];

impl Store {
    /// Creates the file if need be, readable by its owner alone, and brings it up to date.
    pub async fn open_file(file: &Path) -> Result<Self> {
        ensure_not_moved(file).await?;
        run_blocking(file, create_if_missing).await?;
        let (target, feed) = (get_target(file)?, Arc::new(Feed::new(Source::File(file.into()))));
        let [pool, unsynced] = [DURABLE, UNSYNCED].map(|settings| Pool::new(&target, settings, &feed.board));
        let store = Self { pool, unsynced, writing: Turns(Some(Arc::default())), feed, vault: None };
        let is_current = store.is_current().await;
        if matches!(is_current, Err(Error::TooNew { .. })) {
            // Closing the connection would write into the file whatever a newer toolbay has left in its journal.
            std::mem::forget(store.pool.clone());
        }
        if !is_current? {
            // Clients often start several of us at once, and SQLite does not queue those who switch to WAL.
            let _lock = run_blocking(file, lock_for_setup).await?;
            store.pool.execute("PRAGMA journal_mode = WAL").await?;
            let mut transaction = store.pool.begin().await?;
            migrate(&mut transaction).await?;
            transaction.commit().await?;
        }
        store.pool.acquire().await?.verify_file().await?;
        // The first query may have waited for the lock of a move.
        ensure_not_moved(file).await?;
        Ok(store)
    }
}

/// A copy of a database in the current format. No other process can use the original while this lasts.
pub struct Snapshot {
    pub store: Store,
    original: Pool,
    _folder: TempDir,
}

impl Snapshot {
    pub async fn take(file: &Path) -> Result<Self> {
        let (original, mut connection) = open_exclusively(file).await?;
        let folder = TempDir::with_prefix_in("moving-", file.parent().unwrap_or(file))?;
        let copy = folder.path().join("copy.db");
        let name = copy.as_os_str().as_encoded_bytes();
        sqlx::query("VACUUM INTO CAST($1 AS TEXT)").bind(name).execute(&mut connection).await?;
        Ok(Self { store: Store::open_file(&copy).await?, original, _folder: folder })
    }

    pub async fn close(self) {
        self.store.close().await;
        self.original.close().await;
    }
}

/// Fails if another process has the file open, and keeps others out until the pool is closed.
async fn open_exclusively(file: &Path) -> Result<(Pool, Connection)> {
    let pool = Pool::new(&get_target(file)?, ALONE, &Board::new(None));
    let connection = pool.acquire().await.map_err(|error| match error.as_database_error() {
        Some(answer) if answer.code().as_deref() == Some(BUSY) => Error::Refused(
            "a toolbay is using it, and what that writes next would be lost\n\
             hint: run `toolbay stop`, and close the clients that start toolbay"
                .into(),
        ),
        _ => error.into(),
    })?;
    Ok((pool, connection))
}

fn get_target(file: &Path) -> Result<Target> {
    let url = format!("sqlite:{}", percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
    Ok(Target::Sqlite { options: Box::new(url.parse()?), guard: Arc::new(FileGuard::new(file)) })
}

/// Opens only a new file: closing one that is in use would release SQLite's locks on it.
fn create_if_missing(file: &Path) -> io::Result<()> {
    let exists = || Ok::<_, io::Error>(ignore_not_found(fs::symlink_metadata(file))?.is_some());
    if exists()? {
        return Ok(());
    }
    let _lock = lock_for_setup(file)?;
    if !exists()? {
        // They belong to a database that was moved or deleted, and another process may still have them open.
        for suffix in SIDECAR_SUFFIXES {
            ignore_not_found(fs::remove_file(get_sidecar_path(file, suffix)))?;
        }
        open_private(file)?;
    }
    Ok(())
}

/// Blocks until no other process is creating or migrating the database.
fn lock_for_setup(file: &Path) -> io::Result<File> {
    let lock = open_private(&file.with_extension("lock"))?;
    lock.lock().map(|()| lock)
}

fn open_private(file: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(file)
}

fn get_sidecar_path(file: &Path, suffix: &str) -> PathBuf {
    let mut path = file.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// Runs a filesystem operation on `file` off the runtime thread.
pub async fn run_blocking<T: Send + 'static>(
    file: &Path,
    operation: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let file = file.to_owned();
    spawn_blocking(move || operation(&file)).await?
}
