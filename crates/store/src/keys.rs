//! Access keys. Only a key's digest is stored; a key is random enough that a fast hash is no weakness.

use std::{collections::HashMap, num::NonZeroU32};

use sha2::{Digest, Sha256};
use sqlx::{Row, any::AnyRow};

use crate::{
    Error, Result, Store, Topic, now,
    profiles::DELETED_SUFFIX,
    secrets::random_hex,
    text::{escaped, unescaped},
};

pub struct NewKey {
    pub name: String,
    pub user: String,
    /// Empty for all.
    pub profiles: Vec<String>,
    pub is_admin: bool,
    pub may_read_config: bool,
    pub expires_at: Option<i64>,
    pub limits: KeyLimits,
    /// Identifies the config file that defines `profiles`. Empty for the home's own, and on PostgreSQL.
    pub config_source: String,
}

/// Of requests. The config's hold where a key has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyLimits {
    pub per_minute: Option<NonZeroU32>,
    pub at_once: Option<NonZeroU32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub id: String,
    pub name: String,
    pub user: String,
    /// Empty for all. A deleted profile keeps its index under a name that no longer matches it, so that the key gains
    /// neither every profile nor another usual one.
    pub profiles: Vec<String>,
    pub is_admin: bool,
    pub may_read_config: bool,
    pub created_at: i64,
    pub expires_at: Option<i64>,
    pub revoked_at: Option<i64>,
    pub limits: KeyLimits,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyDigest([u8; 32]);

impl KeyDigest {
    pub fn of(key: &str) -> Self {
        Self(Sha256::digest(key).into())
    }
}

impl Key {
    pub fn is_valid(&self) -> bool {
        self.revoked_at.is_none() && self.expires_at.is_none_or(|expiry| expiry > now()) && !self.is_orphaned()
    }

    /// Returns `true` if every profile of the key has been deleted.
    pub fn is_orphaned(&self) -> bool {
        !self.profiles.is_empty() && self.get_deleted_profiles().count() == self.profiles.len()
    }

    /// Returns the names that the deleted profiles had.
    pub fn get_deleted_profiles(&self) -> impl Iterator<Item = &str> {
        self.profiles.iter().filter_map(|name| name.strip_suffix(DELETED_SUFFIX))
    }

    pub fn get_remaining_profiles(&self) -> impl Iterator<Item = &str> {
        self.profiles.iter().map(String::as_str).filter(|name| !name.ends_with(DELETED_SUFFIX))
    }

    pub(crate) fn from_row(row: &AnyRow) -> Result<Self> {
        let id: String = row.try_get("id")?;
        let profiles = serde_json::from_str(&row.try_get::<String, _>("profiles")?);
        let limit = |column: &str| -> Result<_> {
            let read = |limit: i64| u32::try_from(limit).ok().and_then(NonZeroU32::new);
            let limit = row.try_get::<Option<i64>, _>(column)?;
            limit.map(|limit| read(limit).ok_or_else(|| Error::DamagedKey(id.clone()))).transpose()
        };
        Ok(Self {
            name: unescaped(row.try_get("name")?),
            user: unescaped(row.try_get("user_name")?),
            profiles: profiles.map_err(|_| Error::DamagedKey(id.clone()))?,
            is_admin: row.try_get::<i64, _>("is_admin")? != 0,
            may_read_config: row.try_get::<i64, _>("may_read_config")? != 0,
            created_at: row.try_get("created_at")?,
            expires_at: row.try_get("expires_at")?,
            revoked_at: row.try_get("revoked_at")?,
            limits: KeyLimits { per_minute: limit("requests_per_minute")?, at_once: limit("requests_at_once")? },
            id,
        })
    }
}

impl Store {
    /// Returns the key itself, which cannot be had again.
    pub async fn create_key(&self, new: NewKey) -> Result<String> {
        let key = format!("tb_{}", random_hex::<24>()?);
        let query = sqlx::query("INSERT INTO keys VALUES ($1, $2, $3, $4, $5, $6, $7, $8, NULL, $9, $10, $11, $12)")
            .bind(random_hex::<6>()?)
            .bind(hex::encode(KeyDigest::of(&key).0))
            .bind(&*escaped(&new.name))
            .bind(&*escaped(&new.user))
            .bind(serde_json::Value::from(new.profiles).to_string())
            .bind(i64::from(new.is_admin))
            .bind(now())
            .bind(new.expires_at)
            .bind(i64::from(new.may_read_config))
            .bind(new.limits.per_minute.map(|limit| i64::from(limit.get())))
            .bind(new.limits.at_once.map(|limit| i64::from(limit.get())))
            .bind(new.config_source);
        self.write(query).await?;
        Ok(key)
    }

    /// Every key there has been, oldest first.
    pub async fn keys(&self) -> Result<Vec<Key>> {
        let rows = sqlx::query("SELECT * FROM keys ORDER BY created_at, id").fetch_all(&self.pool).await?;
        rows.iter().map(Key::from_row).collect()
    }

    pub async fn valid_key(&self, digest: KeyDigest) -> Result<Option<Key>> {
        let query = sqlx::query("SELECT * FROM keys WHERE digest = $1").bind(hex::encode(digest.0));
        let key = query.fetch_optional(&self.pool).await?.as_ref().map(Key::from_row).transpose()?;
        Ok(key.filter(Key::is_valid))
    }

    /// Returns all keys that are not revoked, so that many can be checked at once. It omits a row that does not parse.
    pub async fn get_unrevoked_keys(&self) -> Result<HashMap<KeyDigest, Key>> {
        let rows = sqlx::query("SELECT * FROM keys WHERE revoked_at IS NULL").fetch_all(&self.pool).await?;
        let parse_row = |row: &AnyRow| {
            let digest = hex::FromHex::from_hex(row.try_get::<String, _>("digest").ok()?).ok()?;
            Some((KeyDigest(digest), Key::from_row(row).ok()?))
        };
        Ok(rows.iter().filter_map(parse_row).collect())
    }

    pub async fn revoke_key(&self, id: &str) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query("UPDATE keys SET revoked_at = $1 WHERE id = $2 AND revoked_at IS NULL");
        query.bind(now()).bind(id).execute(&mut *transaction).await?;
        Topic::Keys.announce(&mut transaction).await?;
        transaction.commit().await
    }
}
