//! Writes made-up calls to a home's database, through the store that toolbay itself uses.

use super::traffic::Traffic;
use anyhow::Result;
use serde::Deserialize;
use std::{f64::consts::TAU, fs, path::Path, time::Duration};
use toolbay_store::{
    Store,
    calls::{CallBatch, Retention},
    now,
};

pub const DAY_MILLIS: i64 = 24 * 3600 * 1000;
/// How far the rate rises above its mean by day, and falls below it by night.
const DAILY_SWING: f64 = 0.75;

pub struct Seeding {
    pub calls: i64,
    pub days: i64,
    /// Whether calls share rows, as they do under load.
    pub are_grouped: bool,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
}

impl Seeding {
    pub async fn fill(&self, home: &Path, tools: Option<&Path>) -> Result<()> {
        let listed = tools.map(fs::read).transpose()?.map(|text| serde_json::from_slice::<Vec<Listed>>(&text));
        let tools = listed.transpose()?.into_iter().flatten().map(|tool| tool.name).collect();
        fs::create_dir_all(home)?;
        let store = Store::open_file(&home.join("state.db")).await?;
        let (mut traffic, mut batch, end) = (Traffic::new(tools, store.keys().await?), CallBatch::default(), now());
        for index in 1..=self.calls {
            let (labels, measures, payload) = traffic.call(end - self.age(index));
            batch.push(&labels, measures, payload);
            if !self.are_grouped {
                batch.end_rows();
            }
            if batch.is_full() || index == self.calls {
                store.add_calls(&std::mem::take(&mut batch)).await?;
            }
        }
        // This drops only the totals that no chart reaches, as a gateway would have on its way.
        store.prune_calls(Retention { age: Duration::MAX, bytes: u64::MAX }, end).await?;
        store.close().await;
        Ok(())
    }

    /// In milliseconds. The last call is made now, at the busiest time of the day.
    fn age(&self, index: i64) -> i64 {
        let even = (self.days * (self.calls - index)) as f64 / self.calls as f64;
        ((even - DAILY_SWING * (even * TAU).sin() / TAU) * DAY_MILLIS as f64) as i64
    }
}
