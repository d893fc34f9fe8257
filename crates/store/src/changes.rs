//! The change feed, by which processes on one database hear of each other's writes. `feed` keeps it up to date.

use std::{
    collections::HashMap,
    path::PathBuf,
    time::{Duration, Instant},
};

use sqlx::Executor;
use tokio::{sync::watch, task::spawn_blocking, time::timeout};

use crate::{Error, Result, Store, lookout, pool::Connection, postgres};

/// How often the feed is read where the database does not tell of changes, and how soon a failed look is repeated.
pub const FEED_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
pub enum Topic {
    Approvals,
    Config,
    Keys,
    Logins,
    Tools,
}

impl Topic {
    fn as_str(self) -> &'static str {
        match self {
            Self::Approvals => "approvals",
            Self::Config => "config",
            Self::Keys => "keys",
            Self::Logins => "logins",
            Self::Tools => "tools",
        }
    }

    /// Call this inside the transaction that makes the change.
    pub(crate) async fn announce(self, transaction: &mut Connection) -> Result<()> {
        let sql = "INSERT INTO changes VALUES ($1, 1)
                   ON CONFLICT (topic) DO UPDATE SET version = changes.version + 1 RETURNING version";
        let version = sqlx::query_scalar(sql).bind(self.as_str()).fetch_one(&mut *transaction).await?;
        transaction.announced.push((self, version));
        if transaction.is_postgres() {
            transaction.execute(postgres::NOTIFY).await?;
        }
        Ok(())
    }
}

/// Differs after a change to its topic. It does after an outage too, since the database may come back from a backup.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    outages: u64,
    version: i64,
}

impl Store {
    /// A number that rises with each change to the topic. While PostgreSQL tells of changes, it comes from memory.
    pub async fn version(&self, topic: Topic) -> Result<i64> {
        if self.pool.is_postgres() {
            let news = self.start_feed().0.borrow();
            if news.contact == Contact::Listening {
                return Ok(news.stamp(topic).version);
            }
        }
        let query = sqlx::query_scalar("SELECT version FROM changes WHERE topic = $1").bind(topic.as_str());
        Ok(query.fetch_optional(&self.pool).await?.unwrap_or(0))
    }

    /// Runs `catch_up` now, after each change by any process, again when it has failed, and at least `every` so often.
    pub async fn follow<F: Future<Output = std::result::Result<(), E>>, E>(
        &self,
        topic: Topic,
        every: Option<Duration>,
        mut catch_up: impl FnMut() -> F,
    ) -> ! {
        let mut news = self.start_feed().0.subscribe();
        loop {
            let seen = self.stamp(topic);
            let pause = if catch_up().await.is_ok() { every.unwrap_or(Duration::MAX) } else { FEED_INTERVAL };
            drop(timeout(pause, news.wait_for(|news| news.stamp(topic) != seen)).await);
        }
    }

    /// Of the changes that have been heard of.
    pub fn stamp(&self, topic: Topic) -> Stamp {
        self.feed.board.0.borrow().stamp(topic)
    }

    /// The time up to which changes have been heard of. It stands still during an outage.
    pub fn heard_until(&self) -> Instant {
        let news = self.feed.board.0.borrow();
        if news.contact == Contact::Listening { Instant::now() } else { news.read_at }
    }
}

/// Where this process notes what it has heard. Clones share it.
#[derive(Clone)]
pub struct Board(watch::Sender<News>);

struct News {
    /// SQLite's, which other processes watch.
    file: Option<PathBuf>,
    versions: HashMap<String, i64>,
    outages: u64,
    contact: Contact,
    read_at: Instant,
}

#[derive(Clone, Copy, PartialEq)]
enum Contact {
    Polling,
    Listening,
    /// The listener's connection has ended, which may mean an outage.
    Broken,
    Lost,
}

impl News {
    fn stamp(&self, topic: Topic) -> Stamp {
        Stamp { outages: self.outages, version: self.versions.get(topic.as_str()).copied().unwrap_or(0) }
    }

    /// Says whether that is news. A read may have been overtaken by this process's own write.
    fn raise(&mut self, topic: String, version: i64) -> bool {
        let own = self.versions.entry(topic).or_default();
        std::mem::replace(own, version.max(*own)) < version
    }
}

impl Board {
    pub fn new(file: Option<PathBuf>) -> Self {
        let news =
            News { file, versions: HashMap::new(), outages: 0, contact: Contact::Polling, read_at: Instant::now() };
        Self(watch::Sender::new(news))
    }

    pub async fn note_own(&self, announced: &[(Topic, i64)]) {
        for (topic, version) in announced {
            self.0.send_if_modified(|news| news.raise(topic.as_str().into(), *version));
        }
        // They have heard of the write, but a slow commit comes after they have stopped looking.
        let file = self.0.borrow().file.clone();
        if let Some(file) = file.filter(|_| !announced.is_empty()) {
            let _cancelled_at_shutdown = spawn_blocking(move || lookout::alert(&file)).await;
        }
    }

    pub fn note_read(&self, versions: Vec<(String, i64)>, is_by_listener: bool) {
        self.0.send_if_modified(|news| {
            let before = news.contact;
            if before == Contact::Lost {
                tracing::info!("the database answers again");
            }
            if matches!(before, Contact::Broken | Contact::Lost) {
                (news.versions, news.outages, news.contact) = (HashMap::new(), news.outages + 1, Contact::Polling);
            }
            if is_by_listener {
                news.contact = Contact::Listening;
            }
            news.read_at = Instant::now();
            let risen = versions.into_iter().map(|(topic, version)| usize::from(news.raise(topic, version)));
            risen.sum::<usize>() > 0 || news.contact != before
        });
    }

    pub fn note_listener_gone(&self) {
        self.0.send_modify(|news| {
            if news.contact == Contact::Listening {
                news.contact = Contact::Broken;
            }
        });
    }

    pub fn note_failed_poll(&self, error: &Error) {
        self.0.send_modify(|news| {
            if matches!(news.contact, Contact::Polling | Contact::Broken) {
                // The file guard logs its own, different consequences.
                if !matches!(error, Error::FileChanged(_)) {
                    tracing::warn!(
                        "{error}. Calls that need no stored state go on, until `limits.outageSeconds` is up"
                    );
                }
                news.contact = Contact::Lost;
            }
        });
    }

    pub async fn until_nobody_listens(&self) {
        drop(self.0.subscribe().wait_for(|news| news.contact != Contact::Listening).await);
    }
}
