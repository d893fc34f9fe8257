//! Brings a database to the current format. A released migration is never edited: a change is a new one.

use sqlx::{AssertSqlSafe, Executor};

use crate::{Error, Result, Store, pool::Connection, postgres::without_locale};

const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/0001_gateway.sql"),
    include_str!("../migrations/0002_builtins.sql"),
    include_str!("../migrations/0003_agent.sql"),
    include_str!("../migrations/0004_calls.sql"),
    include_str!("../migrations/0005_read_config.sql"),
    include_str!("../migrations/0006_logins.sql"),
    include_str!("../migrations/0007_tool_versions.sql"),
    include_str!("../migrations/0008_team_config.sql"),
    include_str!("../migrations/0009_moved_homes.sql"),
    include_str!("../migrations/0010_key_limits.sql"),
    include_str!("../migrations/0011_call_causes.sql"),
    include_str!("../migrations/0012_config_sources.sql"),
];
const CURRENT: i64 = MIGRATIONS.len() as i64;
const VERSION_QUERY: &str = "SELECT COALESCE(MAX(version), 0) FROM migrations";

impl Store {
    /// Writes nothing, so that a database from a newer version is refused untouched.
    pub(crate) async fn is_current(&self) -> Result<bool> {
        let version = match sqlx::query_scalar(VERSION_QUERY).fetch_one(&self.pool).await.map_err(Error::from) {
            // A new database has no such table. Any other refusal comes up again in `migrate`.
            Err(Error::Database(_)) => 0,
            version => version?,
        };
        Ok(missing_since(version)?.is_empty())
    }
}

/// Of processes that start together, the transaction lets in one at a time, and the others find nothing to do.
pub async fn migrate(transaction: &mut Connection) -> Result<()> {
    transaction.execute("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)").await?;
    let version: i64 = sqlx::query_scalar(VERSION_QUERY).fetch_one(&mut *transaction).await?;
    for (migration, version) in missing_since(version)?.iter().zip(version + 1..) {
        let sql = if transaction.is_postgres() { without_locale(migration) } else { (*migration).into() };
        transaction.execute(AssertSqlSafe(sql)).await?;
        sqlx::query("INSERT INTO migrations VALUES ($1)").bind(version).execute(&mut *transaction).await?;
    }
    Ok(())
}

/// Fails for a database from a newer version. One whose `migrations` table is damaged passes.
pub async fn ensure_known_format(connection: &mut Connection) -> Result<()> {
    match sqlx::query_scalar(VERSION_QUERY).fetch_one(connection).await.map_err(Error::from) {
        Err(Error::Corrupt(_)) => Ok(()),
        version => missing_since(version?).map(drop),
    }
}

fn missing_since(version: i64) -> Result<&'static [&'static str]> {
    let missing = usize::try_from(version).ok().and_then(|done| MIGRATIONS.get(done..));
    missing.ok_or(Error::TooNew { found: version, known: CURRENT })
}
