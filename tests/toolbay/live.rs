//! Edits to the config of a running gateway.

use toolbay_testkit::eventually;

use crate::*;

const CHANGED: &str = "notifications/tools/list_changed";

fn save(home: &Home, config: impl ToString) {
    std::fs::write(home.path().join("config.json"), config.to_string()).unwrap();
}

fn with_variable(server: &FakeServer) -> Value {
    let mut entry = server.entry.clone();
    entry["env"]["EDITED"] = "1".into();
    entry
}

#[tokio::test]
async fn only_changed_servers_restart_their_calls_finish_and_clients_are_told() {
    let (kept, mut changed, mut removed) = (server(HANDSHAKE).await, server(HANDSHAKE).await, server(STATELESS).await);
    let added = server(HANDSHAKE).await;
    let servers = json!({ "kept": kept.entry, "changed": changed.entry, "removed": removed.entry });
    let (home, gateway) = serve_config(json!({ "mcpServers": servers })).await;
    let mut client = gateway.client(HANDSHAKE).await;
    let ids = [client.start_call("changed__work").await, client.start_call("removed__work").await];
    let calls = [changed.call().await, removed.call().await];

    save(
        &home,
        json!({ "mcpServers": { "kept": kept.entry, "changed": with_variable(&changed), "added": added.entry } }),
    );
    client.expect(CHANGED).await;
    assert_has(client.error("tools/call", json!({ "name": "removed__work" })).await, "unknown tool");
    assert_eq!(text_of(&client.call("added__echo").await), "{}");
    client.start_call("changed__work").await;
    assert!(changed.call().await.peer.env.contains(&"EDITED=1".into()));

    for (id, call) in ids.into_iter().zip(calls) {
        call.reply(text("finished"));
        assert_eq!(text_of(&client.response(id).await["result"]), "finished");
        call.peer.gone().await;
    }
    assert_eq!((text_of(&client.call("kept__echo").await), kept.peers().len()), ("{}", 1));
}

#[cfg(unix)]
#[tokio::test]
async fn a_removed_server_takes_its_children_with_it() {
    let script = "sleep 600 & echo $! > child; exec cat > /dev/null";
    let (home, _gateway) =
        serve_config(json!({ "mcpServers": { "s": { "command": "sh", "args": ["-c", script] } } })).await;
    let child = || std::fs::read_to_string(home.work().join("child")).ok()?.trim().parse().ok();
    eventually("the child", async || child().is_some()).await;
    save(&home, json!({}));
    eventually("the child to end", async || !shell::is_running(&child().unwrap())).await;
}

#[tokio::test]
async fn a_broken_or_missing_file_changes_nothing_and_is_reported_with_its_line() {
    let server = server(HANDSHAKE).await;
    let (home, gateway) = serve(&server).await;
    let (mut client, admin) = (gateway.client(HANDSHAKE).await, home.key(&["boss", "--admin"]).await);
    let problem = async || gateway.http_as(&admin, "/api/state").api(None).await.1["problem"].to_string();
    save(&home, "{\n\"profiles\": { \"default\": { \"tool\": {} } } }");
    eventually("the report", async || problem().await.contains("config.json:2: unknown key `tool`")).await;
    std::fs::remove_file(home.path().join("config.json")).unwrap();
    eventually("the report", async || problem().await.contains("cannot be read")).await;
    assert_eq!(text_of(&client.call("s__echo").await), "{}");
    save(&home, json!({ "mcpServers": { "s": server.entry } }));
    eventually("the mending", async || problem().await == "null").await;
    assert_eq!((server.peers().len(), client.has_received(CHANGED)), (1, false));
}

#[tokio::test]
async fn a_session_over_stdio_follows_its_profile_and_loses_all_when_that_goes() {
    let server = server(HANDSHAKE).await;
    let config = |profiles| json!({ "mcpServers": { "s": server.entry }, "profiles": profiles });
    let home = home_with(config(json!({ "p": {} })));
    let mut client = plain_client(&home, &["stdio", "--profile", "p"]).await;
    let all = client.tool_names().await;
    for (profiles, names) in [
        (json!({ "p": { "only": ["echo"] } }), vec!["s__echo".to_owned()]),
        (json!({}), Vec::new()),
        (json!({ "p": {} }), all),
    ] {
        save(&home, config(profiles));
        client.expect(CHANGED).await;
        assert_eq!(client.tool_names().await, names);
    }
    assert_eq!(server.peers().len(), 1);
}

#[tokio::test]
async fn a_subscription_outlasts_an_edit_of_its_server() {
    let resources = vec![json!({ "uri": "a://x", "name": "x" })];
    let mut server = FakeServer::stdio(Script { resources, ..Script::new(HANDSHAKE) }).await;
    let (home, gateway) = serve(&server).await;
    let mut client = gateway.client(HANDSHAKE).await;
    client.result("resources/subscribe", json!({ "uri": "a://x" })).await;
    let first = server.expect("resources/subscribe").await.peer;
    save(&home, json!({ "mcpServers": { "s": with_variable(&server) } }));
    let second = server.expect("resources/subscribe").await.peer;
    assert_ne!(first.pid, second.pid);
    second.notify("notifications/resources/updated", json!({ "uri": "a://x" }));
    assert_eq!(client.expect("notifications/resources/updated").await["params"]["uri"], "a://x");
}

#[tokio::test]
async fn a_limit_applies_at_once() {
    let mut server = server(HANDSHAKE).await;
    let (home, gateway) = serve(&server).await;
    let mut client = gateway.client(STATELESS).await;
    client.start_call("s__work").await;
    let _held = server.call().await;
    save(&home, json!({ "mcpServers": { "s": server.entry }, "limits": { "calls": 1 } }));
    let call = json!({ "name": "s__echo" });
    let is_refused = async || client.request("tools/call", call.clone()).await.to_string().contains("limits.calls");
    eventually("the limit", is_refused).await;
}

#[tokio::test]
async fn requests_that_wait_for_a_starting_server_go_on_to_its_replacement() {
    let mut slow = FakeServer::stdio(Script { withheld: vec!["tools/list"], ..Script::new(HANDSHAKE) }).await;
    let next = server(HANDSHAKE).await;
    let (home, gateway) = serve(&slow).await;
    let mut client = gateway.client(STATELESS).await;
    let (call, list) = (client.start_call("s__echo").await, client.start("tools/list", json!({})).await);
    let unanswered = slow.expect("tools/list").await;
    save(&home, json!({ "mcpServers": { "s": next.entry } }));
    eventually("the replacement", async || !next.peers().is_empty()).await;
    unanswered.reply(json!({ "tools": [] }));
    assert_eq!(text_of(&client.response(call).await["result"]), "{}");
    assert_eq!(client.response(list).await["result"]["tools"][0]["name"], "s__echo");
}
