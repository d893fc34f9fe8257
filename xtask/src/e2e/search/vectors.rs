//! Holds toolbay's vectors for `e2e/search/texts.jsonl` to those of onnxruntime in f32.

use super::Run;
use crate::{
    docs::ENGLISH_MODEL,
    install::Python,
    paths,
    process::{MINUTE, collect},
    process_group::ProcessGroup,
    toolbay::HOME_VARIABLE,
};
use anyhow::{Result, ensure};
use std::{
    fs::{self, File},
    path::Path,
    process::Stdio,
};
use tokio::process::Command;

const LEAST_COSINE: f64 = 0.99;

pub async fn agree(run: &Run<'_>, python: &Python) -> Result<()> {
    let file = paths::e2e_sources().join("search/texts.jsonl");
    let ours =
        embed(run.toolbay().env(HOME_VARIABLE, run.folder.join("home")).args(["embed", ENGLISH_MODEL]), &file).await?;
    let theirs = embed(&mut python.command("search/reference.py"), &file).await?;
    let texts = fs::read_to_string(file)?;
    let count = texts.lines().count();
    ensure!([ours.len(), theirs.len()] == [count; 2], "{} and {} vectors for {count} texts", ours.len(), theirs.len());

    let (mut record, mut is_close) = (String::new(), true);
    for (text, (ours, theirs)) in texts.lines().zip(ours.iter().zip(&theirs)) {
        let length = dot(ours, ours).sqrt();
        ensure!(
            ours.len() == theirs.len() && (length - 1.0).abs() < 1e-3,
            "{} numbers of length {length} for {text}",
            ours.len()
        );
        let cosine = dot(ours, theirs) / length;
        is_close &= cosine >= LEAST_COSINE;
        record += &format!("{cosine:.5} {text:.70}\n");
    }
    fs::write(run.folder.join("cosines.txt"), &record)?;
    ensure!(is_close, "a cosine is below {LEAST_COSINE}:\n{record}");
    Ok(())
}

/// Runs a command that reads a JSON string from each line, and prints a unit vector for each.
async fn embed(command: &mut Command, texts: &Path) -> Result<Vec<Vec<f64>>> {
    let process = ProcessGroup::spawn(command.stdin(File::open(texts)?).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let output = collect(process, 10 * MINUTE).await?.success()?;
    Ok(output.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(first, second)| first * second).sum()
}
