//! The `metatool` suite: the original proxy and `toolbay stdio`, side by side on the same app.

use super::Report;
use crate::{
    client::Client,
    install::{Node, Python},
    paths,
    process::{self, MINUTE, Server},
    process_group::METATOOL_KEY,
    toolbay::{HOME_VARIABLE, Toolbay},
};
use anyhow::{Result, ensure};
use serde_json::json;
use std::{
    env, fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};
use tokio::process::Command;

/// The only one that the original speaks.
const REVISION: &str = "2024-11-05";
/// The last has 57 characters, more than toolbay gives a name of its own making.
const NAMES: [&str; 3] =
    ["Barev10__add", "examplecalculator__add", "examplecalculator__add_two_whole_numbers_and_give_the_sum"];
const MEASURING_TIME: Duration = Duration::from_secs(3);

pub async fn run(binary: &Path, node: &Node, python: &Python, report: &mut Report) -> Result<()> {
    let run = Run { binary, python, folder: paths::fresh_run("metatool")? };
    let (_app, app) = run.toolbay_as_app(node).await?;
    let original = run.folder_for("original")?;
    let outcome = lists_and_calls(app.given_to(Command::new(python.program("mcp-server-metatool"))), &original).await;
    report.record("metatool: the original proxy lists and calls with toolbay as the app", outcome);
    let ours = run.folder_for("toolbay")?;
    let outcome = lists_and_calls(app.given_to(run.toolbay_stdio(&ours)), &ours).await;
    report.record("metatool: toolbay stdio gives the same names", outcome);
    report.record("metatool: custom Python servers run through uv", run.scripts(node).await);
    Ok(())
}

struct Run<'a> {
    binary: &'a Path,
    python: &'a Python,
    folder: PathBuf,
}

struct App {
    url: String,
    key: String,
}

impl App {
    fn given_to(&self, mut proxy: Command) -> Command {
        proxy.env("METATOOL_API_BASE_URL", &self.url).env(METATOOL_KEY, &self.key);
        proxy
    }
}

impl Run<'_> {
    fn folder_for(&self, part: &str) -> Result<PathBuf> {
        let folder = self.folder.join(part);
        fs::create_dir(&folder)?;
        Ok(folder)
    }

    fn toolbay_stdio(&self, folder: &Path) -> Command {
        let mut command = Command::new(self.binary);
        command.arg("stdio").env(HOME_VARIABLE, folder.join("home"));
        command
    }

    /// Its config also has what would cost the original its whole list: no `args`, a URL and a built-in.
    async fn toolbay_as_app(&self, node: &Node) -> Result<([Server; 2], App)> {
        let folder = self.folder_for("app")?;
        // It speaks no MCP, and so adds no tools.
        let remote = scripted_app(node, &folder).await?;
        let (interpreter, script) = (self.python.program("python"), paths::e2e_sources().join("metatool/adder.py"));
        let bare = folder.join("bare");
        fs::write(&bare, format!("#!/bin/sh\nexec {interpreter:?} {script:?} 'Bare v1.0' add\n"))?;
        process::run(Command::new("chmod").arg("+x").arg(&bare), MINUTE).await?;
        let arguments = json!([script, "example/calculator", "add", "add_two_whole_numbers_and_give_the_sum"]);
        let servers = json!({
            "sums": { "command": interpreter, "args": arguments },
            "without arguments": { "command": bare },
            "remote": { "url": remote.url("/mcp") },
            "memory": { "builtin": "memory" },
        });
        let toolbay = Toolbay::new(self.binary, &folder, &servers)?;
        let key = process::run(&mut toolbay.command(&["key", "create", "laptop", "--read-config"]), MINUTE).await?;
        let gateway = toolbay.serve(&[]).await?;
        let app = App { url: gateway.url(""), key: key.trim().into() };
        Ok(([gateway, remote], app))
    }

    async fn scripts(&self, node: &Node) -> Result<()> {
        let folder = self.folder_for("scripts")?;
        let server = scripted_app(node, &folder).await?;
        let mut command = App { url: server.url(""), key: "any".into() }.given_to(self.toolbay_stdio(&folder));
        let path = env::var_os("PATH").unwrap_or_default();
        command.env("PATH", env::join_paths(env::split_paths(&path).chain([self.python.program("")]))?);
        command.env("XDG_CACHE_HOME", paths::tool("uv-cache"));
        let mut client = Client::start(command, &folder).await?;
        for (tool, version) in [("plain__sdk_version", "1."), ("declaring__sdk_version", "1.2.1")] {
            let found = client.call_within(2 * MINUTE, tool, json!({})).await?.text;
            ensure!(found.starts_with(version), "{tool} runs on mcp {found}");
        }
        Ok(())
    }
}

async fn scripted_app(node: &Node, folder: &Path) -> Result<Server> {
    Server::start(&folder.join("scripted-app.log"), |port| {
        let mut command = node.command(&node.sources().join("metatool/app.js"));
        command.arg(port.to_string());
        Ok(command)
    })
    .await
}

/// Also prints the calls a second, which nothing is held to.
async fn lists_and_calls(proxy: Command, folder: &Path) -> Result<()> {
    let mut client = Client::start_speaking(REVISION, proxy, folder).await?;
    let names = client.tool_names().await?;
    ensure!(names == NAMES, "it lists {names:?}");
    let mut add = async |name| {
        let sum = client.call(name, json!({ "a": 2, "b": 3 })).await?.text;
        ensure!(sum == "5", "{name} gave {sum}");
        Ok(())
    };
    for name in NAMES {
        add(name).await?;
    }
    let (start, mut calls) = (Instant::now(), 0);
    while start.elapsed() < MEASURING_TIME {
        add(NAMES[1]).await?;
        calls += 1;
    }
    let rate = f64::from(calls) / start.elapsed().as_secs_f64();
    println!("        {rate:.1} calls a second through {}", folder.file_name().unwrap_or_default().display());
    Ok(())
}
