//! What each server offered when it last ran. It is sealed as a secret is, since a server may quote its own settings.

use sqlx::AssertSqlSafe;

use crate::{
    Result, Store, now,
    pool::Connection,
    secrets::{opened, sealed},
};

/// A catalog that has not been saved for this long belongs to settings that are gone.
pub const KEPT_MILLIS: i64 = 180 * 24 * 3600 * 1000;
/// One that has not changed is written again only after this long, unless it is sealed, and so never the same.
const RENEWAL_MILLIS: i64 = 24 * 3600 * 1000;
/// Well within what a statement can bind.
const AT_ONCE: usize = 500;
/// Each edit of a server's launch settings gives it a new identity. Several are retained, since one config entry also
/// has an identity per working directory or environment.
const MAX_IDENTITIES_PER_ENTRY: usize = 8;

pub struct Catalog {
    pub identity: String,
    /// Identifies the server's entry in its config file across edits.
    pub config_entry: String,
    pub document: String,
}

impl Store {
    /// Gives pairs of identity and document, for those that are known.
    pub async fn catalogs(&self, identities: &[&str]) -> Result<Vec<(String, String)>> {
        let mut found = Vec::new();
        for some in identities.chunks(AT_ONCE) {
            let places = (1..=some.len()).map(|place| format!("${place}")).collect::<Vec<_>>().join(", ");
            let sql = format!("SELECT identity, document FROM catalogs WHERE identity IN ({places})");
            let query = some.iter().fold(sqlx::query_as(AssertSqlSafe(sql)), |query, identity| query.bind(*identity));
            let rows: Vec<(String, String)> = query.fetch_all(&self.pool).await?;
            for (identity, stored) in rows {
                let document = opened(self.vault.as_ref(), &identity, stored)?;
                found.push((identity, document));
            }
        }
        Ok(found)
    }

    /// Takes them oldest first.
    pub async fn save_catalogs(&self, catalogs: impl IntoIterator<Item = Catalog>) -> Result<()> {
        let sql = "INSERT INTO catalogs VALUES ($1, $2, $3, $5) ON CONFLICT (identity) DO UPDATE
                   SET document = excluded.document, saved_at = excluded.saved_at, config_entry = excluded.config_entry
                   WHERE catalogs.document <> excluded.document OR catalogs.saved_at < $4";
        let (_turn, mut transaction) = (self.writing.lock().await, self.pool.begin().await?);
        for Catalog { identity, config_entry, document } in catalogs {
            let document = sealed(self.vault.as_ref(), &identity, document)?;
            sqlx::query(sql)
                .bind(&identity)
                .bind(document)
                .bind(now())
                .bind(now() - RENEWAL_MILLIS)
                .bind(&config_entry)
                .execute(&mut *transaction)
                .await?;
            evict_old_identities(&mut transaction, &config_entry, &identity).await?;
        }
        let forget = sqlx::query("DELETE FROM catalogs WHERE saved_at < $1").bind(now() - KEPT_MILLIS);
        forget.execute(&mut *transaction).await?;
        transaction.commit().await
    }
}

/// Deletes the catalogs and tool versions of the entry's oldest identities. The identity that was pinned last under a
/// name is retained, since the next pinned one inherits its accepted tools.
pub async fn evict_old_identities(
    transaction: &mut Connection,
    config_entry: &str,
    current_identity: &str,
) -> Result<()> {
    let sql = "SELECT identity FROM (SELECT identity, saved_at FROM catalogs WHERE config_entry = $1 UNION ALL
                                     SELECT identity, seen_at FROM watched_servers WHERE config_entry = $1) writes
               WHERE identity <> $2 GROUP BY identity ORDER BY MAX(saved_at) DESC";
    let query = sqlx::query_scalar(sql).bind(config_entry).bind(current_identity);
    let identities: Vec<String> = query.fetch_all(&mut *transaction).await?;
    for identity in identities.iter().skip(MAX_IDENTITIES_PER_ENTRY - 1) {
        let sql = "SELECT identity FROM watched_servers own WHERE identity = $1 AND seen_at = (
                       SELECT MAX(seen_at) FROM watched_servers WHERE pinned_as = own.pinned_as)";
        let is_last_pinned = sqlx::query(sql).bind(identity).fetch_optional(&mut *transaction).await?.is_some();
        if is_last_pinned {
            continue;
        }
        for table in ["catalogs", "tool_versions", "watched_servers"] {
            let sql = format!("DELETE FROM {table} WHERE identity = $1");
            sqlx::query(AssertSqlSafe(sql)).bind(identity).execute(&mut *transaction).await?;
        }
    }
    Ok(())
}
