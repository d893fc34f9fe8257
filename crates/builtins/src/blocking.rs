//! Work on files, kept off the gateway's thread and given a deadline, since a disk or a network share can hang.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

const DEADLINE: Duration = Duration::from_secs(60);

/// The token tells long work that nobody waits for it any more.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce(&CancellationToken) -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    let abandoned = CancellationToken::new();
    let _when_dropped = abandoned.clone().drop_guard();
    let task = tokio::task::spawn_blocking(move || work(&abandoned));
    let late = |_| format!("Gave up after waiting {} s for the file system.", DEADLINE.as_secs());
    tokio::time::timeout(DEADLINE, task).await.map_err(late)?.map_err(|error| error.to_string())?
}
