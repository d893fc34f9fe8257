//! `toolbay run` and `toolbay chat`, with the test as the model.

#[cfg(unix)]
mod chat;
mod context;
mod failures;
mod keys;
#[cfg(unix)]
mod prompt;
#[cfg(unix)]
mod region;
mod replies;
mod steps;
mod truncation;

use serde_json::{Value, json};
use toolbay_testkit::{FakeModel, Output};

use crate::*;

/// A home with the memory server, unprefixed, and with this config laid over that.
async fn setup(mut config: Value) -> (Home, FakeModel) {
    let model = FakeModel::start().await;
    config["model"]["base_url"] = model.url.clone().into();
    if config["mcpServers"].is_null() {
        config["mcpServers"] = json!({ "memory": { "builtin": "memory", "prefix": "" } });
    }
    (home_with(config), model)
}

async fn setup_with(server: &FakeServer) -> (Home, FakeModel) {
    setup(json!({ "mcpServers": { "s": server.entry } })).await
}

/// Runs a task while `script` plays the model.
async fn run(home: &Home, flags: &[&str], script: impl Future<Output = ()>) -> Output {
    let arguments = [&["run", "the task"], flags].concat();
    tokio::join!(home.run(&arguments), script).0
}

#[track_caller]
fn assert_answered(output: &Output, answer: &str) {
    assert_eq!((output.code, &*output.stdout), (0, &*format!("{answer}\n")), "{}", output.stderr);
}

#[track_caller]
fn assert_failed(output: &Output, cause: &str) {
    assert_eq!((output.code, &*output.stdout), (1, ""));
    assert_has(&output.stderr, cause);
}

fn save(key: &str, value: &str) -> (&'static str, Value) {
    ("save_variable", json!({ "key": key, "value": value }))
}

fn get(key: &str) -> (&'static str, Value) {
    ("get_variable", json!({ "key": key }))
}
