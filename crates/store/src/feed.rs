//! The one task of a process that reads the change feed. It begins when somebody first follows that.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use crate::{
    FEED_INTERVAL, Lookout, Store,
    changes::Board,
    pool::Pool,
    postgres::{self, Address},
};

pub const VERSIONS: &str = "SELECT topic, version FROM changes";

pub struct Feed {
    pub board: Board,
    source: Source,
    task: OnceLock<AbortOnDropHandle<()>>,
}

/// What tells that there may be news.
#[derive(Clone)]
pub enum Source {
    File(PathBuf),
    Server(Arc<Address>),
}

impl Feed {
    pub fn new(source: Source) -> Self {
        let file = if let Source::File(file) = &source { Some(file.clone()) } else { None };
        Self { board: Board::new(file), source, task: OnceLock::new() }
    }

    pub fn stop(&self) {
        self.task.get().inspect(|task| task.abort());
    }
}

impl Store {
    pub(crate) fn start_feed(&self) -> &Board {
        self.feed.task.get_or_init(|| {
            let (board, source) = (self.feed.board.clone(), self.feed.source.clone());
            let pools = [self.pool.clone(), self.unsynced.clone()];
            AbortOnDropHandle::new(tokio::spawn(async move {
                match source {
                    Source::File(file) => follow_file(&board, &pools, file).await,
                    Source::Server(address) => {
                        let listening = Box::pin(postgres::listen(&address, &board, &pools));
                        tokio::join!(poll_unless_listening(&board, &pools[0]), listening);
                    }
                }
            }))
        });
        &self.feed.board
    }
}

async fn follow_file(board: &Board, pools: &[Pool; 2], file: PathBuf) {
    let mut lookout = Lookout::new(file, FEED_INTERVAL);
    loop {
        lookout.until_next_look().await;
        while !read(board, &pools[0]).await {
            // An open connection would keep the previous file's WAL index in use.
            if pools[1].get_file_change().is_some() {
                pools[1].close_idle().await;
            }
            sleep(FEED_INTERVAL).await;
        }
    }
}

async fn poll_unless_listening(board: &Board, pool: &Pool) {
    loop {
        sleep(FEED_INTERVAL).await;
        board.until_nobody_listens().await;
        read(board, pool).await;
    }
}

/// Says whether it could.
async fn read(board: &Board, pool: &Pool) -> bool {
    let versions = async {
        let mut connection = pool.acquire().await?;
        connection.verify_file().await?;
        crate::Result::Ok(sqlx::query_as(VERSIONS).fetch_all(&mut connection).await?)
    };
    versions
        .await
        .map(|versions| board.note_read(versions, false))
        .map_err(|error| board.note_failed_poll(&error))
        .is_ok()
}
