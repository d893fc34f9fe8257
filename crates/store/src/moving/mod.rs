//! Copies a SQLite database into PostgreSQL, all or nothing, and merges it with what is there.

mod copying;
mod tables;

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};

use self::tables::{Circumstances, LEFT_BEHIND, TABLES};
use crate::{
    Error, ProfileNames, Result, Store, Topic, Vault,
    calls::raise_counters,
    now,
    pool::Connection,
    random_hex,
    sqlite::{Snapshot, list_tables, run_blocking},
};

const UNIQUE_VIOLATION: &str = "23505";
const MARKER_TEXT: &str = "`toolbay db move` has moved this home to PostgreSQL. While this file exists, toolbay refuses \
                           to run without TOOLBAY_DATABASE_URL.\n";

pub struct MovedTable {
    pub name: &'static str,
    pub rows: u64,
    /// Of those, how many gave way to a row that the database had already.
    pub superseded: u64,
}

impl Store {
    /// Leaves the file as it is, and writes a marker beside it. `key_file` has the key of its logins, unless that is this database's.
    /// `profiles` are those of the home's own config file, if that is valid.
    pub async fn take_in(
        &self,
        file: &Path,
        key_file: &Path,
        profiles: Option<&ProfileNames>,
    ) -> Result<Vec<MovedTable>> {
        let snapshot = Snapshot::take(file).await?;
        let outcome = self.take_in_from(&snapshot.store, Vault::new(None, key_file.into()), profiles).await;
        // Before the lock is released. Also after an earlier move, which may have been killed before this step.
        let is_moved = matches!(outcome, Ok(_) | Err(Error::AlreadyMoved));
        let marking = if is_moved { run_blocking(file, write_marker).await } else { Ok(()) };
        snapshot.close().await;
        marking.map_err(|error| {
            let marker_file = get_marker_path(file);
            Error::Refused(format!(
                "its rows are in PostgreSQL, but {} cannot be written: {error}",
                marker_file.display()
            ))
        })?;
        outcome.map_err(explain_clash)
    }

    async fn take_in_from(
        &self,
        source: &Store,
        old_vault: Vault,
        profiles: Option<&ProfileNames>,
    ) -> Result<Vec<MovedTable>> {
        let vault = self.vault.as_ref().ok_or_else(|| Error::Refused("only PostgreSQL can take a home in".into()))?;
        check_for_unknown_tables(source).await?;
        // The move may be the first command since a profile was deleted from the file.
        if let Some(current) = profiles {
            let recorded = source.get_recorded_profiles("").await?;
            source.record_profiles("", &recorded, current, &(&recorded - current)).await?;
        }
        let mut transaction = self.pool.begin_long().await?;
        mark_as_moved(source, &mut transaction).await?;
        release_first_seen_tools(source, &mut transaction).await?;
        let (calls, bytes) = sqlx::query_as("SELECT last_id, bytes FROM call_counters").fetch_one(&source.pool).await?;
        let (last_id, _) = raise_counters(&mut transaction, calls, bytes).await?;
        let circumstances = Circumstances { vault, old_vault, calls_before: last_id - calls };
        let mut moved = Vec::new();
        for table in &TABLES {
            moved.push(copying::copy(source, &mut transaction, table, &circumstances).await?);
        }
        for topic in [Topic::Logins, Topic::Tools] {
            topic.announce(&mut transaction).await?;
        }
        transaction.commit().await?;
        Ok(moved)
    }
}

/// Fails if the SQLite database at `file` has been moved to PostgreSQL.
pub async fn ensure_not_moved(file: &Path) -> Result<()> {
    let marker_file = get_marker_path(file);
    let is_moved = run_blocking(&marker_file, |marker_file| Ok(marker_file.exists())).await?;
    if is_moved { Err(Error::MovedToPostgres { marker_file }) } else { Ok(()) }
}

fn get_marker_path(file: &Path) -> PathBuf {
    file.with_extension("moved")
}

fn write_marker(file: &Path) -> io::Result<()> {
    let mut marker = File::create(get_marker_path(file))?;
    marker.write_all(MARKER_TEXT.as_bytes())?;
    marker.sync_all()
}

async fn check_for_unknown_tables(source: &Store) -> Result<()> {
    let names = list_tables(&mut source.pool.acquire().await?).await?;
    let is_known = |name: &str| LEFT_BEHIND.contains(&name) || TABLES.iter().any(|table| table.name == name);
    match names.iter().find(|name| !is_known(name)) {
        Some(name) => Err(Error::Refused(format!("it has a table {name:?}, which toolbay does not know how to move"))),
        None => Ok(()),
    }
}

/// A home is known by its oldest secret. One without has served no call, and its keys would clash the second time.
async fn mark_as_moved(source: &Store, transaction: &mut Connection) -> Result<()> {
    let secret = sqlx::query_scalar("SELECT value FROM secrets ORDER BY rowid").fetch_optional(&source.pool).await?;
    let id = hex::encode(Sha256::digest(secret.map_or_else(random_hex::<32>, Ok)?));
    let mark = sqlx::query("INSERT INTO moved_homes VALUES ($1, $2) ON CONFLICT DO NOTHING").bind(id).bind(now());
    match mark.execute(transaction).await?.rows_affected() {
        0 => Err(Error::AlreadyMoved),
        _ => Ok(()),
    }
}

/// A command on the new database accepts whatever tools a server has by then. The home's pins know better.
async fn release_first_seen_tools(source: &Store, transaction: &mut Connection) -> Result<()> {
    let known = sqlx::query_scalar::<_, String>("SELECT DISTINCT identity FROM tool_versions");
    for identity in known.fetch_all(&source.pool).await? {
        let release = sqlx::query("DELETE FROM tool_versions WHERE identity = $1 AND accepted_by IS NULL");
        release.bind(identity).execute(&mut *transaction).await?;
    }
    Ok(())
}

fn explain_clash(error: Error) -> Error {
    let Some(answer) = error.answer().filter(|answer| answer.code() == UNIQUE_VIOLATION) else { return error };
    let (table, detail) = (answer.table().unwrap_or_default(), answer.detail().unwrap_or_default());
    Error::Refused(format!(
        "both databases have this in `{table}`: {}\nhint: delete one of the two, or move into an empty database",
        detail.escape_debug()
    ))
}
