//! Reads what the official conformance suite requires, and judges the checks that it records.

pub mod client;
pub mod server;

use crate::install::Node;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use std::{fs, path::Path};

/// The scenarios that a revision requires of a `server` or a `client`.
fn required_scenarios(node: &Node, revision: &str, role: &str) -> Result<Vec<String>> {
    let file = node.packages().join(format!("@modelcontextprotocol/conformance/requirements/{revision}.yaml"));
    let text = fs::read_to_string(&file)?;
    let section = text.lines().skip_while(|line| line.strip_suffix(':') != Some(role)).skip(1);
    let scenarios: Vec<_> = section.map_while(|line| line.strip_prefix("  - ")).map(str::to_owned).collect();
    ensure!(!scenarios.is_empty(), "{} lists no {role} scenario", file.display());
    Ok(scenarios)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Check {
    id: String,
    status: String,
    error_message: Option<String>,
}

/// Totals over the scenarios of one run.
#[derive(Default)]
struct Score {
    scenarios: usize,
    scenarios_passed: usize,
    checks_passed: usize,
}

impl Score {
    /// A scenario passes with no failed check and at least one successful check of its own.
    fn judge(&mut self, checks: Result<Vec<Check>>) -> Result<()> {
        self.scenarios += 1;
        let checks = checks?;
        let with_status = |status| checks.iter().filter(move |check| check.status == status);
        let describe = |check: &Check| format!("{}: {}", check.id, check.error_message.as_deref().unwrap_or("failed"));
        for warning in with_status("WARNING") {
            println!("warning {}", describe(warning));
        }
        self.checks_passed += with_status("SUCCESS").count();
        let failures: Vec<_> = with_status("FAILURE").map(describe).collect();
        ensure!(failures.is_empty(), "{}", failures.join("\n"));
        // The suite adds this check to any scenario in which a message was sent.
        ensure!(with_status("SUCCESS").any(|check| check.id != "wire-schema-valid"), "no check was made");
        self.scenarios_passed += 1;
        Ok(())
    }

    fn print(&self, title: &str) {
        println!(
            "{title}: {}/{} scenarios, {} checks passed",
            self.scenarios_passed, self.scenarios, self.checks_passed
        );
    }
}

/// Reads the checks that the suite left in a folder named `NAME-TIMESTAMP` under `results`.
fn read_checks(results: &Path, name: &str) -> Result<Vec<Check>> {
    const TIMESTAMP_LENGTH: usize = "-2000-01-01T00-00-00-000Z".len();
    for entry in fs::read_dir(results)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().strip_prefix(name).is_some_and(|rest| rest.len() == TIMESTAMP_LENGTH) {
            let checks =
                fs::read(entry.path().join("checks.json")).context("the scenario did not finish: see suite.log")?;
            return Ok(serde_json::from_slice(&checks)?);
        }
    }
    bail!("the scenario left nothing in {}", results.display())
}
