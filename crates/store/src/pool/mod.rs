//! Lends out connections. sqlx's own pool would wait for ever on a silent peer as it takes one back, and reports a
//! refused connection as its own timeout.

mod connection;
mod target;
mod transaction;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

pub use connection::Connection;
use parking_lot::Mutex;
use sqlx::{AnyConnection, Connection as _, Executor};
pub use target::Target;
use tokio::sync::Semaphore;

use crate::{
    FileChange,
    changes::Board,
    error::{is_overcrowded, silent_for},
};

const PING_TIME: Duration = Duration::from_secs(1);
const OVERCROWDED_PAUSE: Duration = Duration::from_millis(50);
/// For this long after a wait in vain, others fail at once, or those who queue behind a lock would each wait in turn.
const GIVEN_UP_TIME: Duration = Duration::from_millis(100);
const IDLE_TIME: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct Settings {
    pub size: u32,
    /// Is run on each new connection.
    pub setup: &'static str,
    /// Begins a transaction, and waits for the others that began so.
    pub begin: &'static str,
    /// For getting a connection.
    pub wait: Duration,
    /// For each answer of a server. An embedded database cannot fall silent, and has none.
    pub patience: Option<Duration>,
}

/// Clones share the connections.
#[derive(Clone)]
pub struct Pool(Arc<Shared>);

struct Shared {
    target: Target,
    settings: Settings,
    board: Board,
    places: Arc<Semaphore>,
    /// The latest comes last, so that those which are not needed grow old.
    idle: Mutex<Vec<(AnyConnection, Instant)>>,
    latest_wait: Mutex<Option<Wait>>,
}

#[derive(Clone, Copy)]
enum Wait {
    Served(Instant),
    GivenUp(Instant),
}

impl Pool {
    /// Makes no connection yet.
    pub fn new(target: &Target, settings: Settings, board: &Board) -> Self {
        sqlx::any::install_default_drivers();
        let (target, board) = (target.clone(), board.clone());
        let places = Arc::new(Semaphore::new(settings.size as usize));
        Self(Arc::new(Shared { target, settings, board, places, idle: Mutex::default(), latest_wait: None.into() }))
    }

    pub fn is_postgres(&self) -> bool {
        self.0.settings.patience.is_some()
    }

    pub fn get_file_change(&self) -> Option<FileChange> {
        self.0.target.get_guard()?.get_change()
    }

    pub async fn acquire(&self) -> sqlx::Result<Connection> {
        let (began, wait) = (Instant::now(), self.0.settings.wait);
        let mut cause = silent_for(wait);
        if matches!(*self.0.latest_wait.lock(), Some(Wait::GivenUp(time)) if time.elapsed() < GIVEN_UP_TIME) {
            return Err(cause);
        }
        let acquiring = async {
            let place = self.0.places.clone().acquire_owned().await.map_err(|_| sqlx::Error::PoolClosed)?;
            loop {
                match self.reuse_or_connect().await {
                    // One of ours may soon be free.
                    Err(error) if is_overcrowded(&error) => cause = error,
                    outcome => return outcome.map(|raw| Connection::new(raw, self.clone(), place)),
                }
                tokio::time::sleep(OVERCROWDED_PAUSE).await;
            }
        };
        let outcome = tokio::time::timeout(wait, acquiring).await;
        let mut latest = self.0.latest_wait.lock();
        match (&outcome, *latest) {
            (Ok(_), _) => *latest = Some(Wait::Served(Instant::now())),
            // Another has been served meanwhile, so the database is there.
            (Err(_), Some(Wait::Served(time))) if time > began => {}
            (Err(_), _) => *latest = Some(Wait::GivenUp(Instant::now())),
        }
        outcome.unwrap_or(Err(cause))
    }

    /// Leaves the server's connections to those who need them.
    pub fn shed_idle(&self) {
        self.0.idle.lock().retain(|(_, since)| since.elapsed() < IDLE_TIME);
    }

    /// Waits for the connections that are lent out.
    pub async fn close(&self) {
        let _or_closed_already = self.0.places.acquire_many(self.0.settings.size).await;
        self.0.places.close();
        self.close_idle().await;
    }

    pub async fn close_idle(&self) {
        let idle = std::mem::take(&mut *self.0.idle.lock());
        for (raw, _) in idle {
            self.0.target.disconnect(raw).await;
        }
    }

    async fn reuse_or_connect(&self) -> sqlx::Result<AnyConnection> {
        // A new connection would open whichever file is at the path now.
        if let Some(guard) = self.0.target.get_guard()
            && (guard.get_change().is_some() || self.0.idle.lock().is_empty())
            && let Err(change) = guard.verify(false).await
        {
            self.close_idle().await;
            return Err(change.into());
        }
        let latest = self.0.idle.lock().pop();
        if let Some((mut raw, _)) = latest {
            if !self.is_postgres() || within(Some(PING_TIME), raw.ping()).await.is_ok() {
                return Ok(raw);
            }
            // The others are older, and have met the same end.
            self.0.idle.lock().clear();
        }
        let mut raw = self.0.target.connect().await?;
        raw.execute(self.0.settings.setup).await?;
        Ok(raw)
    }
}

pub async fn within<T>(patience: Option<Duration>, answer: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    let Some(patience) = patience else { return answer.await };
    tokio::time::timeout(patience, answer).await.unwrap_or_else(|_| Err(silent_for(patience)))
}
