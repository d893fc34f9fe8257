//! The `lint` suite: linters and type checkers for the manager's page, `examples/` and `e2e/`.

use super::Report;
use crate::{
    install::{Node, Python},
    paths,
    process::{self, MINUTE},
};
use anyhow::Result;
use tokio::process::Command;

pub async fn run(node: &Node, python: &Python, report: &mut Report) -> Result<()> {
    // ESLint reads nothing outside the folder of its config.
    paths::copy_tree(&paths::root().join("crates/manager/web"), &node.sources().join("web"))?;
    let on_javascript = |program: &str, args: &[&str]| {
        let mut command = node.command(&node.program(program));
        command.args(args).current_dir(node.sources());
        command
    };
    let on_python = |program: &str, args: &[&str]| {
        let mut command = Command::new(python.program(program));
        command.args(args).arg("--cache-dir").arg(paths::tool(&format!("{program}-cache")));
        command.args([".", "../examples"]).current_dir(paths::e2e_sources());
        command
    };
    let linters = [
        ("eslint", on_javascript("eslint", &["--max-warnings", "0"])),
        ("tsc", on_javascript("tsc", &["--project", "tsconfig.json"])),
        ("tsc on the page", on_javascript("tsc", &["--project", "tsconfig.web.json"])),
        ("ruff check", on_python("ruff", &["check", "--config", "ruff.toml"])),
        ("ruff format", on_python("ruff", &["format", "--check", "--config", "ruff.toml"])),
        ("mypy", on_python("mypy", &["--strict"])),
    ];
    for (name, mut command) in linters {
        report.record(&format!("lint: {name}"), process::run(&mut command, 5 * MINUTE).await.map(drop));
    }
    Ok(())
}
