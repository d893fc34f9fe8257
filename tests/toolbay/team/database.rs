//! What replicas do as their database goes and comes back, and what it takes to begin with one.

use toolbay_testkit::{Postgres, eventually};

use super::replica;
use crate::*;

async fn status_of(gateway: &Serving, key: &str) -> u16 {
    let mut client = gateway.http_as(key, "/mcp").open(STATELESS).await;
    let request = client.compose("tools/list", json!({}));
    let post = client.http(reqwest::Method::POST).header("mcp-method", "tools/list");
    post.body(request.to_string()).send().await.unwrap().status().as_u16()
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn known_keys_go_on_through_an_outage_and_a_revocation_after_it_is_heard_of() {
    let (database, server) = (Postgres::start(), server(HANDSHAKE).await);
    let config = json!({ "mcpServers": { "s": server.entry, "m": { "builtin": "memory" } } });
    let home = replica(&database, config);
    let (gateway, unseen) = (home.serve().await, home.key(&["unseen"]).await);
    let (mut client, variable) = (gateway.client(HANDSHAKE).await, json!({ "key": "k", "value": "v" }));
    let before = pid(&mut client).await;

    database.halt();
    assert_eq!(pid(&mut client).await, before);
    assert_has(failure_of(&client.call_with("m__save_variable", variable.clone()).await), "cannot be reached");
    assert_eq!(status_of(&gateway, &unseen).await, 503);

    database.resume();
    assert_has(text_of(&client.call_with("m__save_variable", variable).await), "Saved");
    assert_eq!(status_of(&gateway, &unseen).await, 200);
    assert_eq!(home.run(&["key", "revoke", "test"]).await.code, 0);
    eventually("the revocation", async || status_of(&gateway, &gateway.key).await == 401).await;
    let logged = async || home.run(&["logs", "--json"]).await.stdout.matches("s__echo").count() == 2;
    eventually("the call that was made meanwhile to be logged", logged).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn keys_are_refused_once_an_outage_has_lasted_too_long_and_sessions_outlive_that() {
    let database = Postgres::start();
    let home = replica(&database, json!({ "limits": { "outageSeconds": 1 } }));
    let gateway = home.serve().await;
    let mut client = gateway.client(HANDSHAKE).await;
    database.halt();
    eventually("a refusal", async || status_of(&gateway, &gateway.key).await == 503).await;
    database.resume();
    assert!(client.tool_names().await.is_empty());
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_sign_in_and_a_sign_out_reach_another_replica_after_a_restart_too() {
    let (database, (_issuer, server)) = (Postgres::start(), login::guarded_server().await);
    let [here, there] = [(); 2].map(|()| replica(&database, json!({ "mcpServers": { "s": server.entry } })));
    let gateway = here.serve().await;
    let mut client = gateway.client(STATELESS).await;
    login::sign_in(&there).await;
    login::until_served(&mut client).await;
    database.halt();
    database.resume();
    assert_eq!(there.run(&["logout", "s"]).await.code, 0);
    login::until_refused(&mut client, "needs a login").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn no_server_or_command_is_given_the_url_or_the_key() {
    let database = Postgres::start();
    let server = json!({ "command": "sh", "args": ["-c", "env > draft; mv draft of-server"] });
    let devops = json!({ "builtin": "devops", "allow": ["printenv"] });
    let home = replica(&database, json!({ "mcpServers": { "s": server, "d": devops } }));
    let of_command = home.run(&["call", "d__run_shell_command", "command=printenv"]).await.stdout;
    home.run(&["status"]).await;
    for environment in [of_command, std::fs::read_to_string(home.work().join("of-server")).unwrap()] {
        assert!(environment.contains("PATH=") && !environment.contains("TOOLBAY_"), "{environment}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_home_moves_once_nothing_runs_on_it_and_the_doctor_says_when_it_has_yet_to() {
    let (database, (_issuer, server)) = (Postgres::start(), login::guarded_server().await);
    let config = json!({ "mcpServers": { "s": server.entry, "m": { "builtin": "memory" } } });
    let mut home = home_with(config.clone());
    login::sign_in(&home).await;
    home.run(&["call", "m__save_variable", "key=color", "value=blue"]).await;
    let mut old = home.serve().await;
    assert_has(home.run(&["db", "move"]).await.stderr, "set TOOLBAY_DATABASE_URL");

    let other = replica(&database, config);
    home.env = other.env.clone();
    assert_has(home.run(&["db", "move"]).await.stderr, "a toolbay is using it");
    old.process.kill().await.unwrap();
    assert_has(home.run(&["doctor"]).await.stdout, "run `toolbay db move`");
    let moved = home.run(&["db", "move"]).await;
    assert_eq!(moved.code, 0, "{}", moved.stderr);
    assert!(!home.run(&["doctor"]).await.stdout.contains("db move"));

    let gateway = other.serve_with(&[]).await;
    let mut client = gateway.http_as(&old.key, "/mcp").open(STATELESS).await;
    assert_eq!(text_of(&client.call_with("m__get_variable", json!({ "key": "color" })).await), "blue");
    assert!(pid(&mut client).await.is_number(), "the login has come along");

    database.halt();
    assert_has(home.run(&["doctor"]).await.stdout, "see that PostgreSQL runs");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_moved_homes_config_replaces_only_the_initial_one() {
    let database = Postgres::start();
    let bare = replica(&database, json!({}));
    std::fs::remove_file(bare.path().join("config.json")).unwrap();
    assert_has(bare.run(&["config", "pull"]).await.stdout, "devops");
    for (name, message) in [("first", "in place of the initial config"), ("second", "toolbay config push")] {
        let mut home = home_with(json!({ "mcpServers": { name: { "builtin": "memory" } } }));
        home.key(&[name]).await;
        home.env = bare.env.clone();
        assert_has(home.run(&["db", "move"]).await.stderr, message);
        assert_has(bare.run(&["config", "pull"]).await.stdout, "first");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn after_a_move_a_command_without_the_url_is_refused() {
    let (database, mut home) = (Postgres::start(), home_with(json!({})));
    home.key(&["moved"]).await;
    home.env = replica(&database, json!({})).env;
    assert_eq!(home.run(&["db", "move"]).await.code, 0);
    assert_has(home.run(&["key", "list"]).await.stdout, "moved");

    home.env.clear();
    for line in ["serve --port 0", "stdio", "memory", "status", "key list", "key create k", "remove s"] {
        let output = home.run(&Vec::from_iter(line.split(' '))).await;
        assert_eq!((output.code, &*output.stdout), (1, ""), "{line}");
        assert_has(&output.stderr, "hint: set TOOLBAY_DATABASE_URL");
        assert_has(&output.stderr, "delete HOME/state.moved");
    }
    assert_has(home.run(&["doctor"]).await.stdout, "fix: set TOOLBAY_DATABASE_URL");
    std::fs::remove_file(home.path().join("state.moved")).unwrap();
    assert_has(home.run(&["key", "list"]).await.stdout, "moved");
}
