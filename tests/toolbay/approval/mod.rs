//! Calls that wait for a person, and each place in which one can answer.

mod client;
mod edits;
mod elsewhere;
mod rules;
mod terminal;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use toolbay_testkit::{Client, Home, soon};

use crate::*;

/// Longer than the time within which an answer counts as the client program's own.
const HUMAN_RESPONSE_TIME: std::time::Duration = std::time::Duration::from_millis(1100);

/// The params of a call whose command leaves a file of this name in the working directory.
fn touch(name: &str) -> Value {
    json!({ "name": "run_shell_command", "arguments": { "command": format!("touch {name}") } })
}

fn has_run(home: &Home, name: &str) -> bool {
    home.work().join(name).exists()
}

async fn result_of(client: &mut Client, id: u64) -> Value {
    client.response(id).await["result"].take()
}

/// Each decision as `subject: verdict by whom`, oldest first.
async fn record(home: &Home) -> Vec<String> {
    let all: Vec<Value> = serde_json::from_str(&home.run(&["approve", "--history", "--json"]).await.stdout).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let line = |one: &Value| {
        format!("{}: {} by {}", text(&one["subject"]), text(&one["decision"]["verdict"]), text(&one["decision"]["by"]))
    };
    all.iter().rev().map(line).collect()
}

/// `toolbay approve --watch`, as a script would run it.
struct Watcher {
    process: tokio::process::Child,
    lines: Lines<BufReader<tokio::process::ChildStdout>>,
}

impl Watcher {
    async fn start(home: &Home) -> Self {
        let mut process = home.command(&["approve", "--watch", "--json"]).spawn().unwrap();
        soon("the watch to begin", BufReader::new(process.stderr.as_mut().unwrap()).lines().next_line()).await.unwrap();
        Self { lines: BufReader::new(process.stdout.take().unwrap()).lines(), process }
    }

    async fn next(&mut self) -> Value {
        serde_json::from_str(&soon("a request", self.lines.next_line()).await.unwrap().unwrap()).unwrap()
    }

    async fn next_id(&mut self) -> String {
        self.next().await["id"].as_str().unwrap().into()
    }
}
