//! toolbay as MetaTool's proxy, and as its app. The original proxy is run by `cargo xtask e2e`.

mod app;
mod following;
mod names;
mod trouble;

use toolbay_testkit::{FakeApp, eventually, tool};

use crate::*;

const CHANGED: &str = "notifications/tools/list_changed";
const INACTIVE: &str = "tools?status=INACTIVE";

/// A server with the one tool `echo`.
async fn calling_itself(name: &'static str) -> FakeServer {
    FakeServer::stdio(Script { name, tools: vec![tool("echo")], ..Script::new(HANDSHAKE) }).await
}

/// As the app lists it. Its id is `id-NAME`.
fn row(name: &str, server: &FakeServer) -> Value {
    let entry = &server.entry;
    json!({
        "uuid": format!("id-{name}"), "name": name, "status": "ACTIVE",
        "command": entry["command"], "args": entry["args"], "env": entry["env"], "url": entry["url"],
    })
}

fn with(mut row: Value, key: &str, value: impl Into<Value>) -> Value {
    row[key] = value.into();
    row
}

/// Null stands for no config file.
fn proxy_home(url: &str, key: &str, config: Value) -> Home {
    let mut home = home_with(config.clone());
    if config.is_null() {
        std::fs::remove_file(home.path().join("config.json")).unwrap();
    }
    home.env.extend([("METATOOL_API_BASE_URL", url.into()), ("METATOOL_API_KEY", key.into())]);
    home
}

fn proxy_of(app: &FakeApp) -> Home {
    proxy_home(&app.url, FakeApp::KEY, Value::Null)
}

async fn listed_by(home: &Home, flags: &[&str]) -> Vec<String> {
    let output = home.run(&[&["tools"], flags].concat()).await;
    assert_eq!(output.code, 0, "{}", output.stderr);
    output.stdout.split_whitespace().map(Into::into).collect()
}

async fn get(gateway: &Serving, key: &str, route: &str) -> (u16, Value) {
    gateway.http_as(key, &format!("/api/{route}")).api(None).await
}

async fn until_noticed(gateway: &Serving, admin: &str, words: &str) {
    eventually(words, async || get(gateway, admin, "state").await.1["notices"].to_string().contains(words)).await;
}
