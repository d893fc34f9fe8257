//! Opens a team's database. All that is particular to PostgreSQL is here.

mod address;
mod authentication;
mod listener;
mod parameters;
mod tls;
mod tunnel;

use std::{io, sync::Arc, time::Duration};

pub use address::Address;
pub use listener::{NOTIFY, listen};
use tokio::task::spawn_blocking;

use crate::{
    Error, KEY_VARIABLE, Result, Store, Turns, Vault,
    feed::{Feed, Source},
    migrations::migrate,
    pool::{Pool, Settings, Target},
    secrets::secret_in,
};

const CONNECT_TIME: Duration = Duration::from_secs(5);
const NO_PERMISSION: &str = "42501";
/// A secret that serves only to show whether the key is the database's.
const KEY_CHECK: &str = "key check";

/// The advisory lock's first number is "tbay" in ASCII.
const MAIN: Settings = Settings {
    size: 8,
    // A replica that freezes in a transaction soon loses its locks.
    setup: "SET statement_timeout = '10s'; SET idle_in_transaction_session_timeout = '5s';
            SET default_transaction_isolation = 'read committed';
            SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'",
    begin: "BEGIN; SELECT pg_advisory_xact_lock(1952604537, 1)",
    wait: CONNECT_TIME,
    // Longer than the server's own limit, after which it is known that a statement has failed.
    patience: Some(Duration::from_secs(11)),
};
/// The call log neither waits for the rest nor holds it up.
const LOG: Settings = Settings { size: 1, begin: "BEGIN; SELECT pg_advisory_xact_lock(1952604537, 2)", ..MAIN };
pub const BEGIN_LONG: &str = "BEGIN; SET LOCAL statement_timeout = '29min';
                              SET LOCAL idle_in_transaction_session_timeout = '1min';
                              SELECT pg_advisory_xact_lock(1952604537, 1)";

/// What a person who checks their setup wants to know.
pub struct ServerFacts {
    pub version: String,
    pub database: String,
    pub role: String,
    /// Whether the connection leaves this machine without TLS.
    pub is_exposed: bool,
    pub syncs_to_disk: bool,
    pub has_moved_home: bool,
}

impl Store {
    /// Takes a `postgres://` URL, and brings the database up to date. It writes nothing unless the key is right.
    pub async fn open_url(url: &str, vault: Vault) -> Result<Self> {
        let url = url.to_owned();
        let address = Arc::new(spawn_blocking(move || Address::parse(&url)).await.map_err(io::Error::from)??);
        vault.check_given()?;
        let feed = Arc::new(Feed::new(Source::Server(address.clone())));
        let (wait, target) = (address.connect_timeout, Target::Postgres(address));
        let [pool, unsynced] =
            [MAIN, LOG].map(|settings| Pool::new(&target, Settings { wait, ..settings }, &feed.board));
        let store = Self { pool, unsynced, writing: Turns(None), feed, vault: Some(vault) };
        store.prepare().await.map_err(with_hint)?;
        Ok(store)
    }

    async fn prepare(&self) -> Result<()> {
        let encoding: String = sqlx::query_scalar("SHOW server_encoding").fetch_one(&self.pool).await?;
        if encoding != "UTF8" {
            return Err(Error::Refused(format!(
                "its encoding is {encoding}, and toolbay needs UTF8\n\
                 hint: make another with `createdb --encoding=UTF8 --locale=C --template=template0`"
            )));
        }
        if self.is_current().await? {
            return self.secret(KEY_CHECK).await.map(drop);
        }
        let mut transaction = self.pool.begin_long().await?;
        migrate(&mut transaction).await?;
        secret_in(&mut transaction, self.vault.as_ref(), KEY_CHECK).await?;
        transaction.commit().await
    }

    /// Nothing for SQLite.
    pub async fn server_facts(&self) -> Result<Option<ServerFacts>> {
        if !self.pool.is_postgres() {
            return Ok(None);
        }
        let sql = "SELECT current_setting('server_version'), current_database()::text, current_user::text,
                          NOT ssl AND COALESCE(inet_client_addr() <> inet_server_addr(), FALSE),
                          current_setting('fsync') = 'on', EXISTS (SELECT FROM moved_homes)
                   FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
        let (version, database, role, is_exposed, syncs_to_disk, has_moved_home) =
            sqlx::query_as(sql).fetch_one(&self.pool).await?;
        Ok(Some(ServerFacts { version, database, role, is_exposed, syncs_to_disk, has_moved_home }))
    }

    /// The server's time, on which replicas agree whatever their own clocks say, and the time at which it started.
    pub(crate) async fn server_times(&self) -> Result<(i64, i64)> {
        let sql = "SELECT (EXTRACT(EPOCH FROM clock_timestamp()) * 1000)::bigint,
                          (EXTRACT(EPOCH FROM pg_postmaster_start_time()) * 1000)::bigint";
        Ok(sqlx::query_as(sql).fetch_one(&self.pool).await?)
    }
}

/// Has every text sort by its bytes and change case in ASCII alone, as in SQLite, whatever the database's locale.
pub fn without_locale(migration: &str) -> String {
    migration.replace(" TEXT", " TEXT COLLATE \"C\"")
}

fn with_hint(error: Error) -> Error {
    let hint = match &error {
        Error::SealingKey { .. } => format!("every toolbay on one database needs the same {KEY_VARIABLE}"),
        error if error.answer().is_some_and(|answer| answer.code() == NO_PERMISSION) => {
            "make this role the owner of the database, or of a schema in its search path".into()
        }
        _ => return error,
    };
    Error::Refused(format!("{error}\nhint: {hint}"))
}
