//! Finds damage in a SQLite database.

use sqlx::AssertSqlSafe;

use crate::{Error, Result, Store, pool::Connection};

/// SQLite does not check the content of a value's last overflow page, which holds more bytes than this. No stored text
/// has such a run of NULs.
const ZEROED_BYTES: usize = 256;

impl Store {
    /// Reads the whole file, and describes each damaged table. Returns nothing for PostgreSQL.
    pub async fn find_damage(&self) -> Result<Vec<String>> {
        if self.pool.is_postgres() {
            return Ok(Vec::new());
        }
        let mut connection = self.pool.acquire().await?;
        let mut findings = Vec::new();
        for table in list_tables(&mut connection).await? {
            let damage = describe_corruption(check_table(&mut connection, &table).await)?;
            findings.extend(damage.map(|damage| format!("table `{table}` ({damage})")));
        }
        if findings.is_empty() {
            // Only a check of the whole file covers the freelist.
            findings.extend(describe_corruption(run_integrity_check(&mut connection, "1").await)?);
        }
        Ok(findings)
    }
}

pub async fn list_tables(connection: &mut Connection) -> Result<Vec<String>> {
    let sql = "SELECT name FROM main.sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
    Ok(sqlx::query_scalar(sql).fetch_all(connection).await?)
}

/// Returns the name and the declared type of each column.
pub async fn list_columns(connection: &mut Connection, table: &str) -> Result<Vec<(String, String)>> {
    let query = sqlx::query_as("SELECT name, type FROM pragma_table_info($1, 'main') ORDER BY cid").bind(table);
    Ok(query.fetch_all(connection).await?)
}

/// Builds a SQL condition that holds for a row in which part of a text has been zeroed.
pub fn build_zeroed_condition(columns: &[(String, String)]) -> String {
    let text_columns = columns.iter().filter(|(_, declared_type)| declared_type == "TEXT");
    let terms = text_columns
        .map(|(name, _)| format!("COALESCE(instr(CAST({} AS BLOB), zeroblob({ZEROED_BYTES})), 0)", quote_name(name)));
    format!("({})", terms.fold("FALSE".to_owned(), |condition, term| condition + " OR " + &term))
}

pub fn quote_name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Returns SQLite's description if `result` is a corruption error, and propagates any other error.
fn describe_corruption(result: Result<()>) -> Result<Option<String>> {
    match result {
        Err(Error::Corrupt(description)) => Ok(Some(description)),
        result => result.map(|()| None),
    }
}

async fn check_table(connection: &mut Connection, table: &str) -> Result<()> {
    run_integrity_check(connection, &quote_name(table)).await?;
    let condition = build_zeroed_condition(&list_columns(connection, table).await?);
    let sql = format!("SELECT COUNT(*) FROM {} WHERE {condition}", quote_name(table));
    match sqlx::query_scalar::<_, i64>(AssertSqlSafe(sql)).fetch_one(connection).await? {
        0 => Ok(()),
        row_count => Err(Error::Corrupt(format!("rows with zeroed text: {row_count}"))),
    }
}

/// `argument` is a table name, or the maximum number of errors for the whole file.
async fn run_integrity_check(connection: &mut Connection, argument: &str) -> Result<()> {
    let sql = AssertSqlSafe(format!("PRAGMA integrity_check({argument})"));
    let report: String = sqlx::query_scalar(sql).persistent(false).fetch_one(connection).await?;
    match report.lines().find(|line| !line.starts_with("***")) {
        Some("ok") | None => Ok(()),
        Some(first_error) => Err(Error::Corrupt(first_error.into())),
    }
}
