//! The `conformance-server` suite: the official scenarios, through toolbay, to our fixture server.

use super::{Score, read_checks, required_scenarios};
use crate::{
    e2e::{HANDSHAKE, Report, STATELESS},
    install::Node,
    paths,
    process::{MINUTE, capture},
    toolbay::Toolbay,
};
use anyhow::{Result, ensure};
use serde_json::json;
use std::{fs, path::Path};

struct Revision {
    name: &'static str,
    required: usize,
    /// Scenarios that the suite runs without scoring them, and that we require all the same.
    unscored: &'static [&'static str],
}

const HANDSHAKE_CLIENT: Revision =
    Revision { name: HANDSHAKE, required: 30, unscored: &["json-schema-2020-12", "server-session-lifecycle"] };

const STATELESS_CLIENT: Revision = Revision {
    name: STATELESS,
    required: 37,
    // `tasks-status-notifications` is absent because the suite makes no check in it.
    unscored: &[
        "json-schema-2020-12",
        "http-header-validation",
        "http-custom-header-server-validation",
        "tasks-capability-negotiation",
        "tasks-dispatch-and-envelope",
        "tasks-lifecycle",
        "tasks-mrtr-composition",
        "tasks-mrtr-input",
        "tasks-request-headers",
        "tasks-request-state-removal",
        "tasks-required-task-error",
        "tasks-wire-fields",
    ],
};

/// The suite's revision, and the one that toolbay speaks to the fixture.
const RUNS: [(Revision, &str); 3] =
    [(HANDSHAKE_CLIENT, HANDSHAKE), (HANDSHAKE_CLIENT, STATELESS), (STATELESS_CLIENT, STATELESS)];

pub async fn run(binary: &Path, node: &Node, report: &mut Report) -> Result<()> {
    for (revision, fixture_revision) in RUNS {
        let title = format!("conformance-server {} to a {fixture_revision} fixture", revision.name);
        let required = required_scenarios(node, revision.name, "server")?;
        ensure!(required.len() == revision.required, "{title}: the suite requires {} scenarios", required.len());
        let unscored = revision.unscored.iter().map(ToString::to_string).collect();

        let folder = paths::fresh_run(&format!("conformance-server/{}-to-{fixture_revision}", revision.name))?;
        run_scenarios(binary, node, &folder, revision.name, fixture_revision).await?;
        for (kind, scenarios) in [("required", required), ("not scored", unscored)] {
            let mut score = Score::default();
            for scenario in scenarios {
                let checks = read_checks(&folder, &format!("server-{scenario}"));
                report.record(&format!("{title}: {scenario}"), score.judge(checks));
            }
            score.print(&format!("{title}, {kind}"));
        }
    }
    Ok(())
}

async fn run_scenarios(
    binary: &Path,
    node: &Node,
    folder: &Path,
    revision: &str,
    fixture_revision: &str,
) -> Result<()> {
    let fixture = json!({
        "command": node.executable(),
        "args": [node.sources().join("fixture/main.js")],
        "prefix": "",
        "protocol": fixture_revision,
    });
    let gateway = Toolbay::new(binary, folder, &json!({ "fixture": fixture }))?.serve(&["--no-auth"]).await?;
    let mut suite = node.command(&node.program("conformance"));
    suite.args(["server", "--url", &gateway.url("/mcp"), "--requirements", revision, "--output-dir"]).arg(folder);
    // The exit status says less than the recorded checks do.
    let output = capture(&mut suite, 5 * MINUTE).await?;
    Ok(fs::write(folder.join("suite.log"), output.stdout + &output.stderr)?)
}
