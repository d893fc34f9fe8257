//! The pauses between attempts at something that keeps failing.

use std::time::Duration;

use tokio::time::Instant;

const FIRST: Duration = Duration::from_millis(100);
const LONGEST: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Backoff {
    last: Duration,
}

impl Backoff {
    /// The pause after an attempt that worked from `since` until now. One that worked for long starts afresh.
    pub fn after(&mut self, since: Instant) -> Duration {
        let held = since.elapsed() >= LONGEST;
        self.last = if held { FIRST } else { (self.last * 2).clamp(FIRST, LONGEST) };
        self.last
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn pauses_double_up_to_a_cap_and_start_afresh_after_a_good_run() {
        let (mut backoff, start) = (Backoff::default(), Instant::now());
        let pauses: Vec<_> = (0..11).map(|_| backoff.after(start).as_millis()).collect();
        assert_eq!(pauses, [100, 200, 400, 800, 1600, 3200, 6400, 12800, 25600, 30000, 30000]);
        tokio::time::advance(LONGEST).await;
        assert_eq!(backoff.after(start), FIRST);
    }
}
