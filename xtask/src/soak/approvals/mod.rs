//! The `approvals` part: edits the config while calls wait for approval, and checks which of them then run.

mod config;

use super::{
    Size, check_no_violations,
    gateway::{Gateway, Setup},
    mcp::{
        client::{Client, ClientKind, ClientOptions, Response},
        worker::{self, Arguments, REVISION_VARIABLE, format_identity},
    },
};
use crate::{e2e::Report, paths, process::eventually, team::marks, toolbay::Toolbay};
use anyhow::{Context, Result, ensure};
use config::{Config, DEVOPS, Edit, PROCESS, REMOTE};
use fastrand::Rng;
use futures_util::future::try_join_all;
use reqwest::Method;
use serde_json::{Value, json};
use std::{path::Path, time::Duration};
use tokio::time::sleep;

const SERVERS: [&str; 3] = [PROCESS, REMOTE, DEVOPS];
/// In a race, the approvals follow the write of the config file by at most this.
const MAX_RACE_DELAY: Duration = Duration::from_millis(400);

/// One edit, with a pending call from each client to each server.
#[derive(Clone, Copy, Debug)]
struct Round {
    edit: Edit,
    /// `None` approves once the gateway has applied the edit.
    race_delay: Option<Duration>,
}

struct ApprovedCall {
    id: usize,
    server: &'static str,
    round: Round,
    is_entry_changed: bool,
    /// That of the entry for which approval was requested.
    expected_identity: String,
    response: Response,
}

struct Scenario<'a> {
    setup: &'a Setup,
    gateway: &'a Gateway,
    clients: Vec<Client>,
    call_log: &'a Path,
}

pub async fn run_part(binary: &Path, size: Size, report: &mut Report) -> Result<()> {
    let directory = paths::fresh_run("soak-approvals")?;
    let call_log = directory.join("calls.txt");
    let mut config = Config::create(&directory, &call_log).await?;
    let toolbay = Toolbay::new(binary, &directory, &config.document["mcpServers"])?;
    let setup = Setup::new(toolbay.with("profiles", &config.document["profiles"])?, &directory).await?;
    let key = setup.toolbay.create_key().await?;
    let gateway = setup.start().await?;
    let connections = ClientKind::ALL.map(|kind| Client::connect(ClientOptions::new(kind, gateway.server.port, &key)));
    let scenario =
        Scenario { setup: &setup, gateway: &gateway, clients: try_join_all(connections).await?, call_log: &call_log };

    let mut random = Rng::with_seed(size.seed);
    let mut edits = Edit::ALL;
    let mut calls = Vec::new();
    for round_index in 0..size.approval_rounds {
        if round_index.is_multiple_of(edits.len()) {
            random.shuffle(&mut edits);
        }
        // Every second pass through the edits races them with the approvals.
        let is_race = round_index / edits.len() % 2 == 1;
        let race_delay = is_race.then(|| MAX_RACE_DELAY.mul_f64(random.f64()));
        let round = Round { edit: edits[round_index % edits.len()], race_delay };
        let round_calls = scenario.run_round(&mut config, round, calls.len()).await;
        calls.extend(round_calls.with_context(|| format!("round {round_index}, {round:?}"))?);
    }
    gateway.stop().await?;

    let run_counts = marks::count(&call_log)?;
    let check_calls = |is_entry_changed: bool| {
        let selected = calls.iter().filter(|call| call.is_entry_changed == is_entry_changed);
        check_no_violations(
            selected.filter_map(|call| call.find_violation(run_counts.get(&call.id.to_string()).copied().unwrap_or(0))),
        )
    };
    report.record("approvals: a call whose entry is unchanged runs once", check_calls(false));
    report.record("approvals: a call whose entry has changed fails, and reaches no server", check_calls(true));
    let failure_count = calls.iter().filter(|call| call.response.get_text().is_err()).count();
    println!(
        "        {} edits and {} approved calls, of which {failure_count} failed",
        size.approval_rounds,
        calls.len()
    );
    Ok(())
}

impl Scenario<'_> {
    async fn run_round(&self, config: &mut Config, round: Round, first_id: usize) -> Result<Vec<ApprovedCall>> {
        // Without a watcher, the gateway refuses a call that needs approval.
        let _watch_stream = self.gateway.open_stream("/api/approvals/watch").await?;
        let old_entries = SERVERS.map(|server| (server, config.get_entry(server).clone(), config.get_identity(server)));
        config.apply_edit(round.edit)?;
        let config = &*config;
        let targets = self.clients.iter().flat_map(|client| old_entries.iter().map(move |entry| (client, entry)));
        let calls = targets.zip(first_id..).map(async |((client, (server, old_entry, identity)), id)| {
            let (tool_name, arguments) = self.create_call(server, id);
            let response = client.call_tool(&tool_name, arguments, id.is_multiple_of(2)).await?;
            let is_entry_changed = old_entry != config.get_entry(server);
            Ok(ApprovedCall { id, server, round, is_entry_changed, expected_identity: identity.clone(), response })
        });
        Ok(tokio::try_join!(try_join_all(calls), self.edit_and_approve(config, round))?.0)
    }

    fn create_call(&self, server: &str, id: usize) -> (String, Value) {
        if server != DEVOPS {
            return (format!("{server}__{}", worker::TOOL_NAME), json!(Arguments { id, ..Arguments::default() }));
        }
        let identity = format_identity(&format!("${REVISION_VARIABLE}"), "$PWD".as_ref());
        let command = format!(r#"echo {id} >> '{}'; echo "{identity}""#, self.call_log.display());
        (format!("{DEVOPS}__run_shell_command"), json!({ "command": command }))
    }

    async fn edit_and_approve(&self, config: &Config, round: Round) -> Result<()> {
        let expected_count = self.clients.len() * SERVERS.len();
        let mut approvals = Vec::new();
        eventually(async || {
            approvals =
                serde_json::from_value::<Vec<Value>>(self.gateway.get("/api/approvals").await?["approvals"].take())?;
            ensure!(
                approvals.len() == expected_count,
                "{} approvals are pending, expected {expected_count}",
                approvals.len()
            );
            Ok(())
        })
        .await?;
        let approve_all = async || {
            for approval in &approvals {
                let path = format!("/api/approvals/{}", approval["id"].as_str().context("an approval has no `id`")?);
                self.gateway.ask(Method::POST, &path, Some(json!({ "verdict": "once" }))).await?;
            }
            Ok(())
        };
        let text = config.document.to_string();
        let edit = self.setup.replace_config(self.gateway, &text, true);
        let Some(race_delay) = round.race_delay else {
            edit.await?;
            return approve_all().await;
        };
        let approve_after_delay = async {
            sleep(race_delay).await;
            approve_all().await
        };
        tokio::try_join!(edit, approve_after_delay).map(drop)
    }
}

impl ApprovedCall {
    /// In a race, a call may still run with the entry for which it was approved.
    fn find_violation(&self, run_count: usize) -> Option<String> {
        let Self { id, server, round, .. } = self;
        let outcome = self.response.get_text();
        let is_valid = match outcome {
            Ok(text) => {
                let may_run = !self.is_entry_changed || round.race_delay.is_some();
                may_run && run_count == 1 && text.lines().any(|line| line == self.expected_identity)
            }
            Err(error) => self.is_entry_changed && run_count == 0 && error.contains("changed"),
        };
        (!is_valid)
            .then(|| format!("call {id} to {server} in {round:?} ran {run_count} times and returned {outcome:?}"))
    }
}
