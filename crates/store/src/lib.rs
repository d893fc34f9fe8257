//! toolbay's state in a database. Queries are written once, in SQL that SQLite and PostgreSQL both understand.

mod approvals;
pub mod calls;
mod catalogs;
mod changes;
mod config;
mod conversations;
mod error;
mod feed;
mod keys;
mod logins;
mod lookout;
mod migrations;
mod moving;
mod passes;
mod pool;
mod postgres;
mod profiles;
mod rows;
mod secrets;
pub mod shared_file;
mod sqlite;
mod text;
mod tool_vectors;
mod tool_versions;
mod variables;
mod vault;

use std::{sync::Arc, time::SystemTime};

pub use approvals::{Approval, LEASE_MILLIS};
pub use catalogs::Catalog;
pub use changes::{FEED_INTERVAL, Stamp, Topic};
pub use config::StoredConfig;
pub use conversations::Conversation;
pub use error::Error;
pub use keys::{Key, KeyDigest, KeyLimits, NewKey};
pub use logins::{REFRESH_MILLIS, StoredLogin, login_purpose};
pub use lookout::Lookout;
pub use moving::{MovedTable, ensure_not_moved};
pub use passes::{MAX_PASSES, Pass};
pub use postgres::ServerFacts;
pub use profiles::ProfileNames;
pub use secrets::random_hex;
pub use sqlite::{FileChange, Repair, RepairedTable, repair_file};
use sqlx::{Any, any::AnyArguments, query::Query};
use tokio::sync::{Mutex, MutexGuard};
pub use tool_versions::{ToolVersion, UnacceptedTool};
pub use vault::{KEY_VARIABLE, Vault};

use crate::{feed::Feed, pool::Pool};

/// A handle to the database. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    pool: Pool,
    /// For writes that must survive a kill, but whose last few seconds a power cut may take from SQLite.
    unsynced: Pool,
    writing: Turns,
    feed: Arc<Feed>,
    /// Seals toolbay's own secrets and what servers say of themselves, in PostgreSQL.
    vault: Option<Vault>,
}

/// SQLite has one writer at a time, and those who find it busy sleep. Frequent writers queue here instead.
#[derive(Clone)]
struct Turns(Option<Arc<Mutex<()>>>);

pub type Result<T> = std::result::Result<T, Error>;

impl Store {
    /// Asks the database itself, and gives up after a few seconds.
    pub async fn is_reachable(&self) -> Result<()> {
        let mut connection = self.pool.acquire().await?;
        sqlx::query("SELECT 1").execute(&mut connection).await?;
        connection.verify_file().await
    }

    /// Returns the detected change to the SQLite file, while that makes every query fail. It does no I/O.
    pub fn get_file_change(&self) -> Option<FileChange> {
        self.pool.get_file_change()
    }

    /// Waits for the queries under way, and leaves the database in one file.
    pub async fn close(&self) {
        self.feed.stop();
        self.unsynced.close().await;
        self.pool.close().await;
    }

    /// Returns the number of rows changed.
    async fn write(&self, query: Query<'_, Any, AnyArguments>) -> Result<u64> {
        let _turn = self.writing.lock().await;
        self.pool.execute_write(query).await
    }

    /// The time by which leases are given and judged, and the time since which they could be renewed.
    async fn lease_times(&self) -> Result<(i64, i64)> {
        if self.pool.is_postgres() { self.server_times().await } else { Ok((now(), 0)) }
    }
}

impl Turns {
    async fn lock(&self) -> Option<MutexGuard<'_, ()>> {
        Some(self.0.as_ref()?.lock().await)
    }
}

/// Milliseconds since 1970, as all times are stored.
pub fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}
