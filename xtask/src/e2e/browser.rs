//! The `browser` suite: the manager's page in Chromium, and toolbay in a pseudo-terminal. `e2e/browser` has the checks.

use super::Report;
use crate::{
    install::{self, Node, Python},
    paths,
    process::{MINUTE, within},
    process_group::ProcessGroup,
};
use anyhow::{Context, Error, Result, ensure};
use serde::Deserialize;
use serde_json::json;
use std::{fs, path::Path, process::Stdio};
use tokio::io::{AsyncBufReadExt, BufReader};

#[derive(Deserialize)]
struct Check {
    name: String,
    error: Option<String>,
}

pub async fn run(binary: &Path, node: &Node, python: &Python, report: &mut Report) -> Result<()> {
    let folder = paths::fresh_run("browser")?;
    let log = folder.join("driver.log");
    let setup = json!({
        "toolbay": binary,
        "python": python.program("python"),
        "chromium": install::chromium()?,
        "folder": folder,
    });
    let mut command = node.command(&node.sources().join("browser/main.js"));
    command.arg(setup.to_string()).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(fs::File::create(&log)?);
    let mut driver = ProcessGroup::spawn(&mut command)?;
    let mut lines = BufReader::new(driver.leader.stdout.take().context("no stdout")?).lines();
    within(20 * MINUTE, async {
        while let Some(line) = lines.next_line().await? {
            let Check { name, error } = serde_json::from_str(&line)?;
            report.record(&format!("browser {name}"), error.map(Error::msg).map_or(Ok(()), Err));
        }
        let status = driver.leader.wait().await?;
        ensure!(status.success(), "{status}\n{}", fs::read_to_string(&log)?.trim_end());
        Ok(())
    })
    .await
}
