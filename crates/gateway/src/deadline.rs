//! Timeouts that allow for this process having been suspended.
//!
//! After SIGSTOP or a freeze of its container, every overdue timer fires before any socket or pipe is read. A plain
//! timeout would then discard a response that arrived in time.

use std::{pin::pin, time::Duration};

use tokio::time::{self, Instant, error::Elapsed};

/// A timer that fires this long after its deadline shows that the runtime was not running.
const MAX_TIMER_LAG: Duration = Duration::from_millis(20);
/// Long enough to read the largest message.
const CATCH_UP_TIME: Duration = Duration::from_secs(2);
/// Keeps the timeout finite on a machine so overloaded that every timer lags.
const MAX_EXTENSIONS: usize = 3;

pub fn timeout<F: Future>(duration: Duration, future: F) -> impl Future<Output = Result<F::Output, Elapsed>> {
    timeout_at(Instant::now() + duration, future)
}

pub async fn timeout_at<F: Future>(mut deadline: Instant, future: F) -> Result<F::Output, Elapsed> {
    let mut future = pin!(future);
    let mut extensions = 0..MAX_EXTENSIONS;

    loop {
        let outcome = time::timeout_at(deadline, &mut future).await;
        if outcome.is_ok() || deadline.elapsed() <= MAX_TIMER_LAG || extensions.next().is_none() {
            return outcome;
        }
        deadline = Instant::now() + CATCH_UP_TIME;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[tokio::test(start_paused = true)]
    async fn a_timer_that_fires_on_time_is_not_extended() {
        let start = Instant::now();
        assert!(timeout(SECOND, std::future::pending::<()>()).await.is_err());
        assert_eq!(start.elapsed(), SECOND);
    }

    #[tokio::test(start_paused = true)]
    async fn an_overdue_timer_leaves_time_to_read_what_has_arrived() {
        let read_after_suspension = async {
            time::advance(10 * SECOND).await;
            time::sleep(SECOND).await;
        };
        assert!(timeout(SECOND, read_after_suspension).await.is_ok());
    }
}
