//! A pool's transactions run one at a time across all processes, on PostgreSQL as on SQLite. So the same statements are
//! right on both, and none sees half of another or deadlocks with it.

use std::{
    ops::{Deref, DerefMut},
    time::Duration,
};

use sqlx::{Any, Executor, any::AnyArguments, query::Query};

use super::{Connection, Pool};
use crate::{Error, Result};

const LONG_PATIENCE: Duration = Duration::from_secs(1800);

/// Dropping it rolls it back.
pub struct Transaction(Connection);

impl Pool {
    /// Runs one statement that commits by itself, and returns the number of rows changed.
    pub async fn execute_write(&self, query: Query<'_, Any, AnyArguments>) -> Result<u64> {
        let mut connection = self.acquire().await?;
        connection.verify_file().await?;
        let row_count = query.execute(&mut connection).await.map_err(Error::of_commit)?.rows_affected();
        connection.verify_file().await?;
        Ok(row_count)
    }

    pub async fn begin(&self) -> Result<Transaction> {
        Transaction::begin(self.acquire().await?, self.0.settings.begin).await
    }

    /// For a migration or a move, which may take long, or wait for another that does.
    pub async fn begin_long(&self) -> Result<Transaction> {
        let mut connection = self.acquire().await?;
        connection.patience = connection.patience.and(Some(LONG_PATIENCE));
        let sql = if self.is_postgres() { crate::postgres::BEGIN_LONG } else { self.0.settings.begin };
        Transaction::begin(connection, sql).await
    }
}

impl Transaction {
    async fn begin(mut connection: Connection, sql: &'static str) -> Result<Self> {
        connection.verify_file().await?;
        connection.is_in_transaction = true;
        connection.execute(sql).await?;
        Ok(Self(connection))
    }

    pub async fn commit(mut self) -> Result<()> {
        self.0.execute("COMMIT").await.map_err(Error::of_commit)?;
        self.0.is_in_transaction = false;
        self.0.pool.0.board.note_own(&self.0.announced).await;
        self.0.verify_file().await
    }
}

impl Deref for Transaction {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.0
    }
}
