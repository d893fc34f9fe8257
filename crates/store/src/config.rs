//! A team's config document. A save applies only to the revision that its caller has seen.

use sqlx::Row;

use crate::{ProfileNames, Result, Store, Topic, Vault, profiles::remove_from_keys};

const PURPOSES: [&str; 3] = ["config", "config as pushed", "config digests"];

#[derive(Clone, Default)]
pub struct StoredConfig {
    /// Zero until the first save.
    pub revision: i64,
    pub document: Vec<u8>,
    /// The document as it last came from a file.
    pub pushed: Vec<u8>,
    /// Of the documents that there have been.
    pub digests: Vec<u8>,
}

impl Store {
    pub async fn has_config(&self) -> Result<bool> {
        Ok(sqlx::query("SELECT id FROM config").fetch_optional(&self.pool).await?.is_some())
    }

    pub async fn config(&self, vault: &Vault) -> Result<Option<StoredConfig>> {
        let query = sqlx::query("SELECT document, pushed, digests, revision FROM config");
        let Some(row) = query.fetch_optional(&self.pool).await? else { return Ok(None) };
        let open = |column: usize| vault.open(PURPOSES[column], &row.try_get::<String, _>(column)?);
        Ok(Some(StoredConfig { document: open(0)?, pushed: open(1)?, digests: open(2)?, revision: row.try_get(3)? }))
    }

    /// Says whether its revision was still the latest. If not, nothing is saved. Keys lose `deleted_profiles` in the
    /// same transaction.
    pub async fn save_config(
        &self,
        config: &StoredConfig,
        deleted_profiles: &ProfileNames,
        vault: &Vault,
    ) -> Result<bool> {
        let sql = "INSERT INTO config VALUES (1, $1 + 1, $2, $3, $4) ON CONFLICT (id) DO UPDATE
                   SET revision = $1 + 1, document = $2, pushed = $3, digests = $4 WHERE config.revision = $1";
        let mut query = sqlx::query(sql).bind(config.revision);
        for (purpose, part) in PURPOSES.iter().zip([&config.document, &config.pushed, &config.digests]) {
            query = query.bind(vault.seal(purpose, part)?);
        }
        let mut transaction = self.pool.begin().await?;
        let is_saved = query.execute(&mut *transaction).await?.rows_affected() > 0;
        if is_saved {
            remove_from_keys(&mut transaction, "", deleted_profiles).await?;
            Topic::Config.announce(&mut transaction).await?;
        }
        transaction.commit().await?;
        Ok(is_saved)
    }
}
