//! The call log: what gets into it, how it is read, and what happens when it cannot be written.

mod causes;
mod reading;
mod recording;
mod upkeep;

use serde_json::{Value, json};
use toolbay_testkit::eventually;

use crate::*;

/// What `toolbay logs --json` gives with these flags, oldest first.
async fn logged(home: &Home, flags: &[&str]) -> Vec<Value> {
    let output = home.run(&[&["logs", "--json", "-n", "100000"], flags].concat()).await;
    serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{}", output.stderr))
}

/// The whole log, once it has that many calls.
async fn once_logged(home: &Home, count: usize) -> Vec<Value> {
    eventually("the calls to be logged", async || logged(home, &[]).await.len() >= count).await;
    logged(home, &[]).await
}

/// These members of each call, as a line of words.
fn columns(calls: &[Value], members: &[&str]) -> Vec<String> {
    let line = |call: &Value| Vec::from_iter(members.iter().map(|name| call[name].as_str().unwrap_or("-"))).join(" ");
    calls.iter().map(line).collect()
}

/// A home whose server is `s`, and whose default profile is this.
fn home_with_profile(server: &FakeServer, profile: Value) -> Home {
    home_with(json!({ "mcpServers": { "s": server.entry }, "profiles": { "default": profile } }))
}
