//! `state.db` is moved, deleted, replaced or damaged.

use std::fs;

use reqwest::Method;
use toolbay_testkit::eventually;

use crate::{
    operation::{fetch, get},
    *,
};

const SAVE: [&str; 4] = ["call", "m__save_variable", "key=color", "value=blue"];
const LOAD: [&str; 3] = ["call", "m__get_variable", "key=color"];

fn create_home() -> Home {
    home_with(json!({ "mcpServers": { "m": { "builtin": "memory" } } }))
}

async fn save_color(client: &mut Client, value: &str) -> Value {
    client.call_with("m__save_variable", json!({ "key": "color", "value": value })).await
}

async fn wait_for_readiness(gateway: &Serving, expected_status: u16) -> String {
    eventually("/readyz", async || fetch(get(gateway, "/readyz")).await.0 == expected_status).await;
    fetch(get(gateway, "/readyz")).await.1
}

async fn wait_for_checkpoint(home: &Home) {
    let is_empty = async || fs::metadata(home.path().join("state.db-wal")).unwrap().len() == 0;
    eventually("the checkpoint", is_empty).await;
}

#[tokio::test]
async fn after_a_move_writes_fail_and_no_acknowledged_one_is_lost() {
    let (home, other_home) = (create_home(), create_home());
    let (file, moved_file) = (home.path().join("state.db"), home.path().join("moved.db"));
    let mut client = plain_client(&home, &["stdio"]).await;
    assert_has(text_of(&save_color(&mut client, "red").await), "Saved");
    fs::rename(&file, &moved_file).unwrap();
    assert_has(failure_of(&save_color(&mut client, "green").await), "state.db was moved or deleted");
    wait_for_checkpoint(&home).await;
    fs::copy(&moved_file, other_home.path().join("state.db")).unwrap();
    assert_has(other_home.run(&LOAD).await.stdout, "red");

    fs::rename(&moved_file, &file).unwrap();
    assert_has(text_of(&save_color(&mut client, "yellow").await), "Saved");
    assert_has(home.run(&LOAD).await.stdout, "yellow");
}

#[tokio::test]
async fn after_a_deletion_readiness_fails_and_keys_are_rejected() {
    for (deleted_name, cause) in [("state.db", "state.db was"), ("state.db-wal", "state.db-wal was deleted")] {
        let home = create_home();
        let gateway = home.serve().await;
        assert_has(text_of(&save_color(&mut gateway.client(STATELESS).await, "red").await), "Saved");
        fs::remove_file(home.path().join(deleted_name)).unwrap();
        assert_has(wait_for_readiness(&gateway, 503).await, cause);
        let (status, body) = fetch(gateway.http().http(Method::POST).body(HELLO)).await;
        assert_eq!(status, 503);
        assert_has(body, cause);
        assert_eq!(home.run(&["stop"]).await.code, 0);
        assert_eq!(home.run(&LOAD).await.stdout.contains("red"), deleted_name != "state.db");
    }
}

#[tokio::test]
async fn a_replacement_does_not_receive_the_previous_files_commits() {
    let (home, backup) = (create_home(), create_home());
    backup.run(&SAVE).await;
    let mut gateway = home.serve().await;
    assert_has(text_of(&save_color(&mut gateway.client(STATELESS).await, "red").await), "Saved");
    fs::rename(backup.path().join("state.db"), home.path().join("state.db")).unwrap();
    assert_has(wait_for_readiness(&gateway, 503).await, "state.db was replaced");
    wait_for_checkpoint(&home).await;
    gateway.process.kill().await.unwrap();
    assert_has(home.run(&LOAD).await.stdout, "blue");
}

#[tokio::test]
async fn doctor_names_a_zeroed_page_and_its_fix_recovers_the_rest() {
    for table in ["variables", "secrets", "sqlite_master"] {
        let home = create_home();
        let file = home.path().join("state.db");
        home.run(&SAVE).await;
        home.key(&["survivor"]).await;
        let sql = "SELECT COALESCE((SELECT rootpage FROM sqlite_master WHERE name = $1), 1)";
        let page_number: u32 =
            rusqlite::Connection::open(&file).unwrap().query_row(sql, [table], |row| row.get(0)).unwrap();
        let mut bytes = fs::read(&file).unwrap();
        bytes[(page_number as usize - 1) * 4096..][..4096].fill(0);
        fs::write(&file, &bytes).unwrap();

        let report = home.run(&["doctor"]).await;
        assert_eq!(report.code, 1);
        assert_has(&report.stdout, if table == "variables" { "is damaged: table `variables`" } else { "is damaged" });
        assert_has(&report.stdout, "toolbay db repair");
        let repair = home.run(&["db", "repair"]).await;
        if table == "sqlite_master" {
            assert_has(repair.stderr, "restore it from a backup");
            assert!(fs::read(&file).unwrap() == bytes);
            continue;
        }
        assert_eq!(repair.code, 0, "{}", repair.stderr);
        assert!(
            repair.stdout.lines().any(|line| line.starts_with(table) && line.ends_with("some")),
            "{}",
            repair.stdout
        );
        assert!(!home.run(&["doctor"]).await.stdout.contains("damaged"));
        assert_has(home.run(&["key", "list"]).await.stdout, "survivor");
    }
}

#[tokio::test]
async fn a_repair_is_refused_while_a_gateway_runs() {
    let home = create_home();
    let _gateway = home.serve().await;
    assert_has(home.run(&["db", "repair"]).await.stderr, "a toolbay is using it");
}
