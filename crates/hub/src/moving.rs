//! Moves a home's state from SQLite into a team's database, or into a new file.

use anyhow::{Context, Result, ensure};
use toolbay_store::{MovedTable, Repair, repair_file};

use crate::{
    Home,
    backing::{InDatabase, read_profile_names},
    home::DATABASE_VARIABLE,
};

impl Home {
    pub async fn repair_database(&self) -> Result<Repair> {
        let file = self.database_file();
        repair_file(&file).await.with_context(|| format!("cannot repair {}", file.display()))
    }

    pub async fn move_to_postgres(&self) -> Result<Vec<MovedTable>> {
        let file = self.database_file();
        ensure!(Self::database_url().is_some(), "set {DATABASE_VARIABLE} to the PostgreSQL database to move into");
        ensure!(file.is_file(), "there is nothing to move, since {} does not exist", file.display());
        let database = InDatabase::open(self).await?;
        let moving = async {
            database.seed().await?;
            let profiles = read_profile_names(self.folder().join("config.json")).await;
            let tables = database.store.take_in(&file, &self.key_file(), profiles.as_ref()).await?;
            if let Err(error) = database.take_in_local().await {
                tracing::warn!("the config has not been moved: {error:#}");
            }
            anyhow::Ok(tables)
        };
        let outcome = moving.await;
        database.store.close().await;
        outcome.with_context(|| format!("cannot move {}", file.display()))
    }
}
