//! Repeats a timed call within a round.

use crate::measuring::figures::median;
use anyhow::Result;
use std::time::{Duration, Instant};

/// Few enough that a round's writes leave a memory near its stated size.
pub const MOST_CALLS: usize = 500;
pub const MOST_TIME: Duration = Duration::from_secs(3);

/// The seconds that each call of one round took.
pub struct Samples(Vec<f64>);

impl Samples {
    /// Repeats `call`, which times itself so that its checks are not counted, after a tenth as much to warm up.
    pub async fn take(mut call: impl AsyncFnMut() -> Result<Duration>) -> Result<Self> {
        Self::repeat(&mut call, MOST_CALLS / 10, MOST_TIME / 10).await?;
        Self::repeat(&mut call, MOST_CALLS, MOST_TIME).await
    }

    async fn repeat(call: &mut impl AsyncFnMut() -> Result<Duration>, calls: usize, time: Duration) -> Result<Self> {
        let (start, mut seconds) = (Instant::now(), Vec::new());
        while seconds.len() < calls && start.elapsed() < time {
            seconds.push(call().await?.as_secs_f64());
        }
        Ok(Self(seconds))
    }

    pub fn median(self) -> f64 {
        median(self.0)
    }

    /// Calls a second. Unlike the median, it counts the rare slow call, such as one that checkpoints a database.
    pub fn rate(self) -> f64 {
        self.0.len() as f64 / self.0.iter().sum::<f64>()
    }
}
