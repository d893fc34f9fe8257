//! The database to which a pool connects.

use std::{sync::Arc, time::Duration};

use sqlx::{AnyConnection, ConnectOptions, Connection as _, Executor, any::AnyConnectOptions};

use super::within;
use crate::{postgres::Address, sqlite::FileGuard};

const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub enum Target {
    Sqlite { options: Box<AnyConnectOptions>, guard: Arc<FileGuard> },
    Postgres(Arc<Address>),
}

impl Target {
    pub fn get_guard(&self) -> Option<&FileGuard> {
        if let Self::Sqlite { guard, .. } = self { Some(guard) } else { None }
    }

    pub(super) async fn connect(&self) -> sqlx::Result<AnyConnection> {
        let connect = |options: AnyConnectOptions| async { options.disable_statement_logging().connect().await };
        match self {
            Self::Sqlite { options, .. } => connect(AnyConnectOptions::clone(options)).await,
            Self::Postgres(address) => Box::pin(address.connect(connect)).await,
        }
    }

    pub(super) async fn disconnect(&self, mut connection: AnyConnection) {
        if let Some(guard) = self.get_guard() {
            guard.reset_wal_id();
            // SQLite skips its final checkpoint for a moved file. That file would lack the latest commits, and they
            // would be applied to whichever file has replaced it.
            if guard.take_checkpoint_request()
                && let Err(error) = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").await
            {
                tracing::warn!("cannot write the latest commits into the previous state.db: {error}");
            }
        }
        let _dropped_anyway = within(Some(CLOSE_TIMEOUT), connection.close()).await;
    }
}
