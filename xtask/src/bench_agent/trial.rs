//! One run of one agent against the provider: timed, and then checked.

use super::{
    agent::Agent,
    provider::Provider,
    script::{ANSWER, Script},
};
use crate::{
    measuring::figures::median,
    process::{MINUTE, collect, spawn_piped},
};
use anyhow::{Context, Result, ensure};
use std::time::Instant;

/// A position in [`Figures`].
#[derive(Clone, Copy)]
pub enum Figure {
    /// Seconds from the start of the process to its first chat request.
    Start,
    /// Seconds from the start of the process to its exit.
    Whole,
    /// The median of the seconds from a response to the next request; zero for a task without steps.
    Step,
    /// The most resident memory, in MB.
    Memory,
}

pub type Figures = [f64; 4];

/// Fills the page cache, and lets toolbay create its home, as any earlier use would have.
pub async fn warm_up(agent: &Agent<'_>, script: Script) -> Result<()> {
    measure(agent, Script { steps: 1, ..script }).await.map(drop)
}

pub async fn measure(agent: &Agent<'_>, script: Script) -> Result<Figures> {
    let provider = Provider::bind(script).await?;
    let mut command = agent.command(&provider.base_url()?, script);

    let start = Instant::now();
    let process = spawn_piped(&mut command)?;
    let (output, record) = provider.serve(process.id, collect(process, 5 * MINUTE)).await?;
    let whole = start.elapsed();

    let answer = output.success()?;
    ensure!(answer.trim() == ANSWER, "the answer was {answer:?}");
    let exchanges = record.exchanges;
    ensure!(exchanges.len() == script.requests(), "{} requests, not {}", exchanges.len(), script.requests());
    for (step, exchange) in exchanges.iter().enumerate() {
        script.check(step, &exchange.request).with_context(|| format!("request {step} is wrong"))?;
    }

    let steps: Vec<_> = exchanges.windows(2).map(|pair| (pair[1].arrived - pair[0].answered).as_secs_f64()).collect();
    let step = if steps.is_empty() { 0.0 } else { median(steps) };
    Ok([(exchanges[0].arrived - start).as_secs_f64(), whole.as_secs_f64(), step, record.peak_megabytes])
}
