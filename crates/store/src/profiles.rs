//! Removes deleted profiles from keys, so that no key reaches a later profile of the same name.

use std::collections::BTreeSet;

use serde_json::json;
use sqlx::{Any, Executor, Row};

use crate::{Error, Key, Result, Store, Topic, pool::Connection};

/// Appended to the name in a key's `profiles`. It ends in a space, which the manager rejects in a profile's name.
pub const DELETED_SUFFIX: &str = " (deleted) ";

pub type ProfileNames = BTreeSet<String>;

impl Store {
    /// Returns the names that were last recorded for a config file; none if it has no record.
    pub async fn get_recorded_profiles(&self, config_source: &str) -> Result<ProfileNames> {
        select_names(&self.pool, config_source).await
    }

    /// Replaces the record of a config file with `current`, and removes `deleted` from keys. Returns `false` and
    /// changes nothing if the record no longer equals `expected`.
    pub async fn record_profiles(
        &self,
        config_source: &str,
        expected: &ProfileNames,
        current: &ProfileNames,
        deleted: &ProfileNames,
    ) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let is_unchanged = select_names(&mut *transaction, config_source).await? == *expected;
        if is_unchanged {
            let sql =
                "INSERT INTO config_profiles VALUES ($1, $2) ON CONFLICT (config_source) DO UPDATE SET names = $2";
            sqlx::query(sql).bind(config_source).bind(json!(current).to_string()).execute(&mut *transaction).await?;
            remove_from_keys(&mut transaction, config_source, deleted).await?;
        }
        transaction.commit().await?;
        Ok(is_unchanged)
    }
}

/// A key that was created with another config file keeps a profile that this other file defines.
pub async fn remove_from_keys(transaction: &mut Connection, config_source: &str, deleted: &ProfileNames) -> Result<()> {
    if deleted.is_empty() {
        return Ok(());
    }
    let sql = "SELECT keys.*, COALESCE(names, '[]') AS other_names FROM keys LEFT JOIN config_profiles other
               ON other.config_source = keys.config_source AND other.config_source <> $1 WHERE revoked_at IS NULL";
    for row in sqlx::query(sql).bind(config_source).fetch_all(&mut *transaction).await? {
        // A row that does not parse authenticates nobody.
        let Ok(key) = Key::from_row(&row) else { continue };
        let other_names = parse_names(&row.try_get::<String, _>("other_names")?)?;
        let mark_if_deleted = |name: &String| match deleted.contains(name) && !other_names.contains(name) {
            true => format!("{name}{DELETED_SUFFIX}"),
            false => name.clone(),
        };
        let profiles: Vec<_> = key.profiles.iter().map(mark_if_deleted).collect();
        if profiles != key.profiles {
            let query = sqlx::query("UPDATE keys SET profiles = $1 WHERE id = $2");
            query.bind(json!(profiles).to_string()).bind(key.id).execute(&mut *transaction).await?;
        }
    }
    Topic::Keys.announce(transaction).await
}

async fn select_names(executor: impl Executor<'_, Database = Any>, config_source: &str) -> Result<ProfileNames> {
    let query = sqlx::query_scalar("SELECT names FROM config_profiles WHERE config_source = $1").bind(config_source);
    let names: Option<String> = query.fetch_optional(executor).await?;
    parse_names(names.as_deref().unwrap_or("[]"))
}

fn parse_names(text: &str) -> Result<ProfileNames> {
    serde_json::from_str(text).map_err(|error| Error::Corrupt(format!("table `config_profiles`: {error}")))
}
