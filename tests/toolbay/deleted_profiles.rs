//! The keys of a deleted profile never reach a later profile of the same name.

use std::{fs, path::Path};

use reqwest::Method;
use toolbay_testkit::eventually;

use crate::*;

fn build_config(profile_names: &[&str]) -> Value {
    json!({ "profiles": Value::from_iter(profile_names.iter().map(|name| (*name, json!({ "servers": [] })))) })
}

fn save_config(file: &Path, profile_names: &[&str]) {
    fs::write(file, build_config(profile_names).to_string()).unwrap();
}

async fn get_status(gateway: &Serving, key: &str, path: &str) -> u16 {
    gateway.http_as(key, path).http(Method::POST).body(HELLO).send().await.unwrap().status().as_u16()
}

async fn wait_for_status(gateway: &Serving, key: &str, path: &str, expected: u16) {
    eventually(&format!("{expected} from {path}"), async || get_status(gateway, key, path).await == expected).await;
}

async fn list_states(home: &Home) -> Vec<Value> {
    let keys: Vec<Value> = serde_json::from_str(&home.run(&["key", "list", "--json"]).await.stdout).unwrap();
    keys.into_iter().map(|key| key["state"].clone()).collect()
}

async fn delete_and_recreate_in_the_manager(home: &Home) {
    let single = home.key(&["single", "--profile", "work"]).await;
    let several = home.key(&["several", "--profile", "work", "--profile", "play"]).await;
    let (gateway, admin) = (home.serve().await, home.key(&["admin", "--admin"]).await);
    for key in [&single, &several] {
        assert_eq!(get_status(&gateway, key, "/mcp/work").await, 200);
    }
    let deletion = gateway.http_as(&admin, "/api/profiles/work").http(Method::DELETE).send().await.unwrap();
    assert_eq!(deletion.status(), 204);
    let creation = gateway.http_as(&admin, "/api/profiles").api(Some(json!({ "name": "work", "entry": {} }))).await;
    assert!(creation.0 < 300, "{creation:?}");

    assert_eq!(get_status(&gateway, &single, "/mcp/work").await, 401);
    assert_eq!(get_status(&gateway, &several, "/mcp/work").await, 403);
    assert_eq!(get_status(&gateway, &several, "/mcp").await, 404, "it must not fall back to `play`");
    assert_eq!(get_status(&gateway, &several, "/mcp/play").await, 200);
    assert_eq!(get_status(&gateway, &gateway.key, "/mcp/work").await, 200);
    assert_eq!(get_status(&gateway, &home.key(&["new", "--profile", "work"]).await, "/mcp").await, 200);

    let keys = gateway.http_as(&admin, "/api/keys").api(None).await.1["keys"].take();
    let summarize = |key: &Value| json!([key["state"], key["profiles"], key["deletedProfiles"]]);
    assert_eq!(summarize(&keys[0]), json!(["invalid", [], ["work"]]));
    assert_eq!(summarize(&keys[1]), json!(["valid", ["play"], ["work"]]));
    let table = home.run(&["key", "list"]).await.stdout;
    assert_has(&table, "work (deleted), play");
    assert_has(&table, "invalid");
}

#[tokio::test]
async fn a_deletion_in_the_manager_is_permanent_for_existing_keys() {
    delete_and_recreate_in_the_manager(&home_with(build_config(&["work", "play"]))).await;
}

#[cfg(unix)]
#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_deletion_from_the_config_in_postgres_is_permanent_for_existing_keys() {
    let database = toolbay_testkit::Postgres::start();
    let home = team::replica(&database, build_config(&["work", "play"]));
    delete_and_recreate_in_the_manager(&home).await;
    for profile_names in [&["work"][..], &["work", "play"]] {
        save_config(&home.work().join("team.json"), profile_names);
        let output = home.run(&["config", "push", "team.json", "--force"]).await;
        assert_eq!(output.code, 0, "{}", output.stderr);
    }
    assert_eq!(list_states(&home).await, ["invalid", "invalid", "valid", "valid", "valid"]);
}

#[tokio::test]
async fn a_deletion_from_the_file_is_detected_while_running_and_at_the_next_start() {
    let home = home_with(build_config(&["live", "offline"]));
    let file = home.path().join("config.json");
    let live = home.key(&["live", "--profile", "live"]).await;
    let offline = home.key(&["offline", "--profile", "offline"]).await;
    let mut gateway = home.serve().await;
    assert_eq!(get_status(&gateway, &live, "/mcp").await, 200);
    save_config(&file, &["offline"]);
    wait_for_status(&gateway, &live, "/mcp", 401).await;
    gateway.process.kill().await.unwrap();

    save_config(&file, &["live"]);
    let restarted = home.serve_with(&[]).await;
    save_config(&file, &["live", "offline"]);
    wait_for_status(&restarted, &gateway.key, "/mcp/offline", 200).await;
    for key in [live, offline] {
        assert_eq!(get_status(&restarted, &key, "/mcp").await, 401);
    }
}

#[cfg(unix)]
#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_deletion_just_before_a_move_to_postgres_is_detected() {
    let (database, mut home) = (toolbay_testkit::Postgres::start(), home_with(build_config(&["work", "play"])));
    for name in ["work", "play"] {
        home.key(&[name, "--profile", name]).await;
    }
    save_config(&home.path().join("config.json"), &["play"]);
    home.env = team::replica(&database, json!({})).env;
    assert_eq!(home.run(&["db", "move"]).await.code, 0);
    assert_eq!(list_states(&home).await, ["invalid", "valid"]);
}

#[tokio::test]
async fn a_name_cannot_be_reused_while_its_deletion_is_unrecorded() {
    let home = home_with(build_config(&["work"]));
    let file = home.path().join("config.json");
    let key = home.key(&["work", "--profile", "work"]).await;
    let gateway = home.serve().await;
    let admin = gateway.http_as(&home.key(&["admin", "--admin"]).await, "/api/profiles");
    let database = rusqlite::Connection::open(home.path().join("state.db")).unwrap();
    let failing = "CREATE TRIGGER failing BEFORE UPDATE ON keys BEGIN SELECT RAISE(ABORT, 'write failure'); END";
    database.execute_batch(failing).unwrap();
    save_config(&file, &[]);
    wait_for_status(&gateway, &key, "/mcp", 404).await;

    admin.api(Some(json!({ "name": "work", "entry": {} }))).await;
    assert_eq!(get_status(&gateway, &key, "/mcp").await, 404);
    database.execute_batch("DROP TRIGGER failing").unwrap();
    wait_for_status(&gateway, &gateway.key, "/mcp/work", 200).await;
    assert_eq!(get_status(&gateway, &key, "/mcp").await, 401);
}

#[tokio::test]
async fn a_broken_or_missing_config_invalidates_no_key() {
    let home = home_with(build_config(&["work"]));
    let file = home.path().join("config.json");
    home.key(&["work", "--profile", "work"]).await;
    home.key(&["future", "--profile", "future"]).await;
    for text in ["", "{", r#"{ "profiles": { "other": { "servers": ["absent"] } } }"#] {
        fs::write(&file, text).unwrap();
        home.run(&["status"]).await;
        assert_eq!(list_states(&home).await, ["valid", "valid"], "{text}");
    }
    fs::remove_file(&file).unwrap();
    home.run(&["tools"]).await;
    save_config(&file, &["work", "future"]);
    assert_eq!(list_states(&home).await, ["valid", "valid"]);
}

#[tokio::test]
async fn another_config_file_on_the_same_home_invalidates_only_its_own_keys() {
    let home = home_with(build_config(&["work", "play"]));
    let other_file = home.work().join("other.json");
    save_config(&other_file, &["work"]);
    home.key(&["own", "--profile", "work"]).await;
    home.key(&["only own", "--profile", "play"]).await;
    home.key(&["other", "--profile", "work", "--config", "other.json"]).await;
    home.run(&["status", "--config", "other.json"]).await;
    assert_eq!(list_states(&home).await, ["valid", "valid", "valid"]);
    save_config(&other_file, &[]);
    home.run(&["status", "--config", "other.json"]).await;
    assert_eq!(list_states(&home).await, ["valid", "valid", "invalid"]);
}
