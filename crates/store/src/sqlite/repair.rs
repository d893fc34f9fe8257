//! Rebuilds a damaged SQLite database from the rows that can still be read.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Executor};
use tempfile::TempDir;

use super::{
    SIDECAR_SUFFIXES, get_sidecar_path, ignore_not_found,
    integrity::{build_zeroed_condition, list_columns, list_tables, quote_name},
    open_exclusively,
};
use crate::{Error, Result, Store, migrations::ensure_known_format, now, pool::Connection};

const ROWS_PER_STATEMENT: usize = 256;
/// The one row of `call_counters` may be lost, and new ids must not collide with those of the copied calls.
const RECOUNT_CALLS: &str = "DELETE FROM repaired.call_counters
                                 WHERE rowid <> (SELECT rowid FROM repaired.call_counters ORDER BY last_id DESC LIMIT 1);
                             UPDATE repaired.call_counters
                                 SET last_id = MAX(last_id, (SELECT COALESCE(MAX(last_id), 0) FROM repaired.calls),
                                                   (SELECT COALESCE(MAX(after_id), 0) FROM repaired.call_gaps)),
                                     bytes = (SELECT COALESCE(SUM(bytes), 0) FROM repaired.calls)";

pub struct Repair {
    pub tables: Vec<RepairedTable>,
    /// The new path of the damaged file.
    pub damaged_file: PathBuf,
}

pub struct RepairedTable {
    pub name: String,
    pub row_count: u64,
    /// `false` if some of its rows were unreadable.
    pub is_complete: bool,
}

/// Replaces `file` with a new database, and keeps the damaged one beside it. It blocks, so no gateway may call it.
pub async fn repair_file(file: &Path) -> Result<Repair> {
    let file = &fs::canonicalize(file)?;
    let directory = TempDir::with_prefix_in("repair-", file.parent().unwrap_or(file))?;
    let new_file = directory.path().join("repaired.db");
    let new_store = Store::open_file(&new_file).await?;
    let known_tables = list_tables(&mut new_store.pool.acquire().await?).await?;
    new_store.close().await;

    let copying = async {
        let (pool, mut connection) = open_exclusively(file).await?;
        let tables = copy_tables(&mut connection, &new_file, &known_tables).await;
        drop(connection);
        pool.close().await;
        tables
    };
    let tables = copying.await.map_err(|error| match error {
        Error::Corrupt(cause) => Error::Refused(format!(
            "its header or schema is damaged ({cause}), so no row can be read\n\
             hint: restore it from a backup, or move it away to start without its keys, logins and memory"
        )),
        error => error,
    })?;
    Ok(Repair { tables, damaged_file: replace_file(file, &new_file)? })
}

async fn copy_tables(source: &mut Connection, new_file: &Path, known_tables: &[String]) -> Result<Vec<RepairedTable>> {
    ensure_known_format(source).await?;
    let attach = sqlx::query("ATTACH CAST($1 AS TEXT) AS repaired").bind(new_file.as_os_str().as_encoded_bytes());
    attach.execute(&mut *source).await?;
    source.execute("PRAGMA repaired.synchronous = OFF").await?;
    let mut tables = Vec::new();
    for name in list_tables(source).await? {
        if known_tables.contains(&name) && name != "migrations" {
            tables.push(copy_table(source, name).await?);
        }
    }
    source.execute(RECOUNT_CALLS).await?;
    source.execute("DETACH repaired").await?;
    Ok(tables)
}

async fn copy_table(source: &mut Connection, name: String) -> Result<RepairedTable> {
    let (table, columns) = (quote_name(&name), list_columns(source, &name).await?);
    let (rowids, mut is_complete) = list_readable_rowids(source, &table).await?;
    let column_list = columns.iter().map(|(name, _)| quote_name(name)).collect::<Vec<_>>().join(", ");
    let sql = format!(
        "INSERT OR IGNORE INTO repaired.{table} ({column_list}) SELECT {column_list} FROM main.{table} NOT INDEXED
         WHERE rowid IN (SELECT value FROM json_each($1)) AND NOT {}",
        build_zeroed_condition(&columns)
    );
    let mut row_count = 0;
    let mut batches: Vec<_> = rowids.chunks(ROWS_PER_STATEMENT).rev().collect();
    while let Some(batch) = batches.pop() {
        let insert = sqlx::query(AssertSqlSafe(&*sql)).bind(serde_json::json!(batch).to_string());
        match insert.execute(&mut *source).await.map_err(Error::from) {
            Ok(result) => row_count += result.rows_affected(),
            // A long value has overflow pages, which the scan of rowids did not read.
            Err(Error::Corrupt(_)) if batch.len() > 1 => batches.extend(batch.chunks(1).rev()),
            Err(Error::Corrupt(_)) => {}
            Err(error) => return Err(error),
        }
    }
    is_complete &= row_count == rowids.len() as u64;
    Ok(RepairedTable { name, row_count, is_complete })
}

/// Scans forward until a damaged page, skips it with doubling steps, and scans backward for the rows that were skipped.
/// Also returns whether no page was damaged.
async fn list_readable_rowids(source: &mut Connection, table: &str) -> Result<(Vec<i64>, bool)> {
    let forward = format!("SELECT rowid FROM main.{table} NOT INDEXED WHERE rowid > $1 AND rowid <= $2 ORDER BY rowid");
    let backward = format!("{forward} DESC");
    let (mut rowids, mut step) = (Vec::new(), 0_i64);
    let mut is_complete = true;
    loop {
        let last_rowid = rowids.last().copied().unwrap_or(0_i64);
        let Some(start) = last_rowid.checked_add(step).filter(|start| *start < i64::MAX) else { break };
        let (following, has_reached_end) = scan_rowids(source, &forward, start, i64::MAX).await?;
        is_complete &= has_reached_end;
        if following.is_empty() && !has_reached_end {
            step = step.saturating_mul(2).max(1);
            continue;
        }
        if step > 0 {
            rowids.extend(scan_rowids(source, &backward, last_rowid, start).await?.0.into_iter().rev());
        }
        rowids.extend(following);
        if has_reached_end {
            break;
        }
        step = 1;
    }
    Ok((rowids, is_complete))
}

/// Returns the rowids up to the first damaged page, and `true` if there was none.
async fn scan_rowids(source: &mut Connection, sql: &str, after: i64, up_to: i64) -> Result<(Vec<i64>, bool)> {
    let mut rows = sqlx::query_scalar(AssertSqlSafe(sql)).bind(after).bind(up_to).fetch(source);
    let mut rowids = Vec::new();
    loop {
        match rows.try_next().await.map_err(Error::from) {
            Ok(Some(rowid)) => rowids.push(rowid),
            Ok(None) => return Ok((rowids, true)),
            Err(Error::Corrupt(_)) => return Ok((rowids, false)),
            Err(error) => return Err(error),
        }
    }
}

/// Returns the new path of the old file. The path `file` exists throughout.
fn replace_file(file: &Path, new_file: &Path) -> io::Result<PathBuf> {
    fs::File::options().write(true).open(new_file)?.sync_all()?;
    let damaged_file = get_sidecar_path(file, &format!(".damaged-{}", now()));
    fs::hard_link(file, &damaged_file).or_else(|_| fs::copy(file, &damaged_file).map(drop))?;
    for suffix in SIDECAR_SUFFIXES {
        ignore_not_found(fs::rename(get_sidecar_path(file, suffix), get_sidecar_path(&damaged_file, suffix)))?;
    }
    fs::rename(new_file, file)?;
    Ok(damaged_file)
}
