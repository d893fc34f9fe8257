//! The `shell` case: what `run_shell_command` adds to the cost of starting a shell.

use super::{Bench, fresh_folder, sampling::Samples};
use crate::{
    client::Client,
    measuring::{Table, take_turns},
    process::{MINUTE, run},
};
use anyhow::{Result, ensure};
use serde_json::json;
use std::time::{Duration, Instant};
use tokio::process::Command;

const NAMES: [&str; 2] = ["`bash -c` directly", "`toolbay devops`"];
const NOTE: &str = "With `MCP_APPROVAL_MODE=auto`, so that nobody is asked.";

pub async fn measure(bench: &Bench) -> Result<Table> {
    let mut client = bench.devops(&fresh_folder("shell/toolbay")?, &fresh_folder("shell/data")?).await?;
    let contenders = [(NAMES[0], None), (NAMES[1], Some(&mut client))];
    let times = take_turns(bench.rounds, contenders, async |toolbay| {
        let samples = match toolbay {
            Some(client) => Samples::take(async || through_toolbay(client).await).await?,
            None => Samples::take(directly).await?,
        };
        Ok([samples.median()])
    })
    .await?;
    Ok(Table::of_times(["Command", NAMES[0], NAMES[1]], ["`true`"], times, NOTE))
}

async fn through_toolbay(client: &mut Client) -> Result<Duration> {
    let answer = client.call("run_shell_command", json!({ "command": "true" })).await?;
    ensure!(answer.text.lines().any(|line| line == "returncode: 0"), "`true` gave {:?}", answer.text);
    Ok(answer.took)
}

async fn directly() -> Result<Duration> {
    let start = Instant::now();
    run(Command::new("bash").args(["-c", "true"]), MINUTE).await?;
    Ok(start.elapsed())
}
