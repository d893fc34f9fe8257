//! The versions of each server's tools that have been seen, and which of them are accepted.

use std::collections::HashSet;

use sqlx::Row;

use crate::{
    Result, Store, Topic,
    catalogs::{KEPT_MILLIS, evict_old_identities},
    now,
    pool::Connection,
    rows,
    secrets::{opened, sealed},
    text::{escaped, indexed},
};

/// Definitions are sealed as catalogs are, but all under this name, since an upgraded server inherits them.
pub const DEFINITION: &str = "tool definition";
/// For a server that keeps making up new tools.
const MOST_UNACCEPTED: i64 = 10_000;
const ACCEPTED: &str = "SELECT fingerprint FROM tool_versions WHERE identity = $1 AND accepted_at IS NOT NULL";

pub struct ToolVersion {
    pub tool: String,
    pub fingerprint: String,
    pub definition: String,
}

pub struct UnacceptedTool {
    pub identity: String,
    pub version: ToolVersion,
    pub seen_at: i64,
    /// The definition that was accepted last. A new tool has none.
    pub before: Option<String>,
}

impl Store {
    /// Takes a server's first tools as accepted, and any later version as not. A server that is `pinned_as` a name goes
    /// on from the last with that name, since new launch settings are how an upgrade arrives. Returns the accepted.
    pub async fn note_tools(
        &self,
        identity: &str,
        config_entry: &str,
        pinned_as: Option<&str>,
        tools: &[ToolVersion],
    ) -> Result<Vec<String>> {
        let (_turn, mut transaction) = (self.writing.lock().await, self.pool.begin().await?);
        let pinned_as = pinned_as.map(escaped);
        let pinned_as = pinned_as.as_deref();
        let sql = "INSERT INTO watched_servers VALUES ($1, $2, $3, $4) ON CONFLICT (identity) DO UPDATE
                   SET config_entry = excluded.config_entry,
                       pinned_as = COALESCE(excluded.pinned_as, watched_servers.pinned_as), seen_at = excluded.seen_at";
        sqlx::query(sql)
            .bind(identity)
            .bind(pinned_as)
            .bind(now())
            .bind(config_entry)
            .execute(&mut *transaction)
            .await?;
        let mut known = known(&mut transaction, identity).await?;
        if let Some(name) = pinned_as.filter(|_| known.is_empty()) {
            inherit(&mut transaction, identity, name).await?;
            known = self::known(&mut transaction, identity).await?;
        }
        evict_old_identities(&mut transaction, config_entry, identity).await?;
        let unknown: Vec<_> = tools.iter().filter(|version| !known.contains(&version.fingerprint)).collect();
        if known.is_empty() {
            forget_the_gone(&mut transaction).await?;
        } else {
            make_room(&mut transaction, identity, &unknown).await?;
        }
        let (seen_at, sql) = (now(), "INSERT INTO tool_versions VALUES {rows}");
        let seal = |version: &ToolVersion| {
            let definition = sealed(self.vault.as_ref(), DEFINITION, version.definition.clone())?;
            Ok(ToolVersion { tool: version.tool.clone(), fingerprint: version.fingerprint.clone(), definition })
        };
        let unknown = unknown.into_iter().map(seal).collect::<Result<Vec<_>>>()?;
        rows::insert(&mut transaction, sql, 7, &unknown, |statement, version| {
            let texts = [identity, &version.fingerprint, &indexed(&version.tool), &version.definition];
            let statement = texts.into_iter().fold(statement, |statement, text| statement.bind(text.to_owned()));
            statement.bind(seen_at).bind(known.is_empty().then_some(seen_at)).bind(None::<String>)
        })
        .await?;
        if !known.is_empty() && !unknown.is_empty() {
            Topic::Tools.announce(&mut transaction).await?;
        }
        let accepted = match pinned_as {
            Some(_) => sqlx::query_scalar(ACCEPTED).bind(identity).fetch_all(&mut *transaction).await?,
            None => Vec::new(),
        };
        transaction.commit().await?;
        Ok(accepted)
    }

    /// Marks a server as the last that was pinned under the name, though it may never list its tools again before an
    /// upgrade. Returns the accepted.
    pub async fn pin_server(&self, identity: &str, name: &str) -> Result<Vec<String>> {
        // Asking first spares an ordinary launch the write lock.
        let sql = "SELECT identity FROM watched_servers WHERE identity = $1 AND COALESCE(pinned_as, '') <> $2";
        if sqlx::query(sql).bind(identity).bind(name).fetch_optional(&self.pool).await?.is_some() {
            let sql = "UPDATE watched_servers SET pinned_as = $2, seen_at = $3 WHERE identity = $1";
            self.write(sqlx::query(sql).bind(identity).bind(name).bind(now())).await?;
        }
        self.accepted_tools(identity).await
    }

    pub async fn accepted_tools(&self, identity: &str) -> Result<Vec<String>> {
        Ok(sqlx::query_scalar(ACCEPTED).bind(identity).fetch_all(&self.pool).await?)
    }

    pub async fn unaccepted_tools(&self) -> Result<Vec<UnacceptedTool>> {
        let sql = "SELECT identity, tool, fingerprint, definition, seen_at,
                          (SELECT definition FROM tool_versions earlier
                           WHERE earlier.identity = later.identity AND earlier.tool = later.tool AND accepted_at IS NOT NULL
                           ORDER BY accepted_at DESC LIMIT 1)
                   FROM tool_versions later WHERE accepted_at IS NULL ORDER BY identity, tool";
        let open = |stored| opened(self.vault.as_ref(), DEFINITION, stored);
        let read = |row: sqlx::any::AnyRow| {
            let version =
                ToolVersion { tool: row.try_get(1)?, fingerprint: row.try_get(2)?, definition: open(row.try_get(3)?)? };
            let before = row.try_get::<Option<String>, _>(5)?.map(open).transpose()?;
            Ok(UnacceptedTool { identity: row.try_get(0)?, version, seen_at: row.try_get(4)?, before })
        };
        sqlx::query(sql).fetch_all(&self.pool).await?.into_iter().map(read).collect()
    }

    /// Returns how many of them were still waiting.
    pub async fn accept_tools(&self, identity: &str, fingerprints: &[String], by: &str) -> Result<u64> {
        let sql = "UPDATE tool_versions SET accepted_at = $1, accepted_by = $2
                   WHERE identity = $3 AND fingerprint = $4 AND accepted_at IS NULL";
        let (_turn, mut transaction, mut count) = (self.writing.lock().await, self.pool.begin().await?, 0);
        for fingerprint in fingerprints {
            let query = sqlx::query(sql).bind(now()).bind(&*escaped(by)).bind(identity).bind(&*escaped(fingerprint));
            count += query.execute(&mut *transaction).await?.rows_affected();
        }
        Topic::Tools.announce(&mut transaction).await?;
        transaction.commit().await?;
        Ok(count)
    }
}

async fn known(transaction: &mut Connection, identity: &str) -> Result<HashSet<String>> {
    let query = sqlx::query_scalar("SELECT fingerprint FROM tool_versions WHERE identity = $1").bind(identity);
    Ok(query.fetch_all(transaction).await?.into_iter().collect())
}

async fn inherit(transaction: &mut Connection, identity: &str, name: &str) -> Result<()> {
    let sql = "INSERT INTO tool_versions
               SELECT $1, fingerprint, tool, definition, seen_at, accepted_at, accepted_by FROM tool_versions
               WHERE accepted_at IS NOT NULL AND identity = (
                   SELECT identity FROM watched_servers
                   WHERE pinned_as = $2 AND identity IN (SELECT identity FROM tool_versions)
                   ORDER BY seen_at DESC LIMIT 1)";
    sqlx::query(sql).bind(identity).bind(name).execute(transaction).await?;
    Ok(())
}

/// A newer version of a tool takes the place of one that was never accepted.
async fn make_room(transaction: &mut Connection, identity: &str, newer: &[&ToolVersion]) -> Result<()> {
    for version in newer {
        let sql = "DELETE FROM tool_versions WHERE identity = $1 AND tool = $2 AND accepted_at IS NULL";
        sqlx::query(sql).bind(identity).bind(indexed(&version.tool)).execute(&mut *transaction).await?;
    }
    let sql = "DELETE FROM tool_versions WHERE identity = $1 AND accepted_at IS NULL AND seen_at <= (
                   SELECT seen_at FROM tool_versions WHERE identity = $1 AND accepted_at IS NULL
                   ORDER BY seen_at DESC LIMIT 1 OFFSET $2)";
    sqlx::query(sql).bind(identity).bind(MOST_UNACCEPTED).execute(transaction).await?;
    Ok(())
}

/// Drops what is known of the servers whose catalogs have expired, unless they were pinned.
async fn forget_the_gone(transaction: &mut Connection) -> Result<()> {
    let sql = "DELETE FROM watched_servers
               WHERE pinned_as IS NULL AND seen_at < $1 AND identity NOT IN (SELECT identity FROM catalogs)";
    if sqlx::query(sql).bind(now() - KEPT_MILLIS).execute(&mut *transaction).await?.rows_affected() > 0 {
        let sql = "DELETE FROM tool_versions WHERE identity NOT IN (SELECT identity FROM watched_servers)";
        sqlx::query(sql).execute(transaction).await?;
    }
    Ok(())
}
