//! Lets contenders take turns over the rounds.

use super::figures::median;
use anyhow::{Context, Result};
use std::array;

/// The median of each contender's figures. Taking turns makes a slow spell of the machine fall on all of them.
pub async fn take_turns<Contender, const CONTENDERS: usize, const FIGURES: usize>(
    rounds: u64,
    mut contenders: [(&str, Contender); CONTENDERS],
    mut measure: impl AsyncFnMut(&mut Contender) -> Result<[f64; FIGURES]>,
) -> Result<[[f64; FIGURES]; CONTENDERS]> {
    let mut series = [const { Vec::new() }; CONTENDERS];
    for round in 1..=rounds {
        for ((name, contender), series) in contenders.iter_mut().zip(&mut series) {
            let title = format!("round {round}, {name}");
            let figures = measure(contender).await.with_context(|| title.clone())?;
            eprintln!("{title}: {figures:.6?}");
            series.push(figures);
        }
    }
    Ok(series.map(|rounds| array::from_fn(|figure| median(rounds.iter().map(|round| round[figure]).collect()))))
}
