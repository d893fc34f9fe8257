//! Hears of changes by LISTEN, on a connection of its own.

use std::time::Duration;

use sqlx::postgres::PgListener;
use tokio::time::{sleep, timeout};

use super::Address;
use crate::{
    FEED_INTERVAL,
    changes::Board,
    feed::VERSIONS,
    pool::{Pool, within},
};

const CHANNEL: &str = "toolbay";
pub const NOTIFY: &str = "NOTIFY toolbay";
/// The feed is read this often even so, which also finds a connection that has fallen silent.
const SAFETY_INTERVAL: Duration = Duration::from_secs(5);
const ANSWER_TIME: Duration = Duration::from_secs(2);

/// Never returns. Whenever it has no connection, the feed is polled.
pub async fn listen(address: &Address, board: &Board, pools: &[Pool]) {
    loop {
        // A short command is over by then, and has saved the server a connection.
        sleep(FEED_INTERVAL * 2).await;
        let Err(error) = listen_until_broken(address, board, pools).await;
        tracing::debug!("cannot listen for changes: {}", crate::Error::from(error));
        board.note_listener_gone();
    }
}

async fn listen_until_broken(address: &Address, board: &Board, pools: &[Pool]) -> sqlx::Result<!> {
    let connecting = address.connect(|options| async move { PgListener::connect(options.database_url.as_str()).await });
    let mut listener = within(Some(address.connect_timeout), connecting).await?;
    listener.eager_reconnect(false);
    within(Some(ANSWER_TIME), listener.listen(CHANNEL)).await?;
    loop {
        while listener.next_buffered().is_some() {}
        board.note_read(within(Some(ANSWER_TIME), sqlx::query_as(VERSIONS).fetch_all(&mut listener)).await?, true);
        pools.iter().for_each(Pool::shed_idle);
        if let Ok(notification) = timeout(SAFETY_INTERVAL, listener.try_recv()).await {
            notification?.ok_or(std::io::Error::from(std::io::ErrorKind::UnexpectedEof))?;
        }
    }
}
