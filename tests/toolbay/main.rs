//! The real binary, between clients and servers that the tests play.

#![cfg(test)]

mod access;
mod agent;
#[cfg(unix)]
mod approval;
mod bad_input;
mod bridge;
mod call_log;
mod calls;
mod catalog;
mod cli;
mod company;
mod deleted_profiles;
mod docs;
mod files;
mod installing;
mod lazy;
#[cfg(unix)]
mod limits;
mod live;
mod login;
mod manager;
mod memory;
mod metatool;
mod notifications;
#[cfg(unix)]
mod operation;
mod profiles;
mod questions;
mod remote;
#[cfg(target_os = "linux")]
mod repeated_edits;
mod resources;
mod scopes;
mod search_mode;
#[cfg(unix)]
mod sharing;
#[cfg(unix)]
mod shell;
#[cfg(unix)]
mod stalls;
#[cfg(unix)]
mod state_file;
mod stored;
mod supervision;
#[cfg(unix)]
mod switching;
mod tasks;
#[cfg(unix)]
mod team;
mod tool_changes;
mod transparency;
mod users;

use serde_json::{Value, json};
use toolbay_testkit::{Client, FakeServer, Home, STATELESS, Script, Serving};

const HANDSHAKE: &str = "2025-11-25";
const ERAS: [&str; 2] = [HANDSHAKE, STATELESS];
const HELLO: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}"#;

fn home_with(config: Value) -> Home {
    Home::new(env!("CARGO_BIN_EXE_toolbay"), &config)
}

/// A home whose one server is named `s`.
fn home(server: &FakeServer) -> Home {
    home_with(json!({ "mcpServers": { "s": server.entry } }))
}

async fn server(revision: &'static str) -> FakeServer {
    FakeServer::stdio(Script::new(revision)).await
}

/// A gateway over HTTP whose one server is named `s`.
async fn serve(server: &FakeServer) -> (Home, Serving) {
    serve_config(json!({ "mcpServers": { "s": server.entry } })).await
}

/// A config whose one server is named `s`, and is open to other users.
fn build_team_config(server: &FakeServer) -> Value {
    json!({ "mcpServers": { "s": server.entry }, "profiles": { "default": { "servers": ["s"] } } })
}

async fn serve_with_message_limit(server: &FakeServer, bytes: usize) -> (Home, Serving) {
    serve_config(json!({ "mcpServers": { "s": server.entry }, "limits": { "messageBytes": bytes } })).await
}

async fn serve_config(config: Value) -> (Home, Serving) {
    let home = home_with(config);
    let gateway = home.serve().await;
    (home, gateway)
}

/// A server of each era on each transport that the era has.
async fn every_kind_of_server() -> [FakeServer; 5] {
    [
        server(HANDSHAKE).await,
        server(STATELESS).await,
        FakeServer::http(Script::new(HANDSHAKE)).await,
        FakeServer::http(Script::new(STATELESS)).await,
        FakeServer::sse(Script::new("2024-11-05")).await,
    ]
}

/// Of the process that serves `s` to this client.
async fn pid(client: &mut Client) -> Value {
    client.call("s__echo").await["structuredContent"]["pid"].take()
}

fn text(text: &str) -> Value {
    json!({ "content": [{ "type": "text", "text": text }] })
}

/// The first text of a tool's result.
fn text_of(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text: {result}"))
}

/// The text of a result that must be a failure.
#[track_caller]
fn failure_of(result: &Value) -> &str {
    assert_eq!(result["isError"], true, "{result}");
    text_of(result)
}

/// A home whose one server is `devops`, unprefixed, with these further keys.
fn devops_home(mut entry: Value) -> Home {
    (entry["builtin"], entry["prefix"]) = ("devops".into(), "".into());
    home_with(json!({ "mcpServers": { "devops": entry } }))
}

/// A client over stdio that cannot be asked anything.
async fn plain_client(home: &Home, command: &[&str]) -> Client {
    home.stdio_of(command).declaring(json!({})).open(HANDSHAKE).await
}

#[track_caller]
fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in: {:.2000}", text.as_ref());
}
