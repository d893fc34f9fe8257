//! Users are separate unless the config says otherwise: what they reach, whose instance serves them, and what they see.

use serde_json::json;
use toolbay_testkit::{eventually, tool};

use crate::{
    questions::{ELICIT, form},
    *,
};

async fn connect_user(home: &Home, gateway: &Serving, user: &str) -> Client {
    gateway.http_as(&home.key(&["k", "--user", user]).await, "/mcp").open(HANDSHAKE).await
}

async fn get_peer(server: &FakeServer, client: &mut Client) -> toolbay_testkit::Peer {
    let process_id = pid(client).await;
    server.peers().into_iter().find(|peer| peer.pid == process_id).unwrap()
}

#[tokio::test]
async fn another_user_reaches_only_named_servers_and_is_told_which() {
    let (local, remote) = (server(HANDSHAKE).await, FakeServer::http(Script::new(HANDSHAKE)).await);
    let servers = json!({
        "local": local.entry, "remote": remote.entry, "docs": { "builtin": "docs" }, "memory": { "builtin": "memory" },
    });
    let (home, gateway) =
        serve_config(json!({ "mcpServers": servers, "profiles": { "team": { "servers": ["remote"] } } })).await;

    let created = home.run(&["key", "create", "guest", "--user", "bob"]).await;
    assert_has(&created.stderr, "the key reaches these servers: memory\n");
    let mut guest = gateway.http_as(created.stdout.trim(), "/mcp").open(HANDSHAKE).await;
    let tool_names = guest.tool_names().await;
    assert!(!tool_names.is_empty() && tool_names.iter().all(|name| name.starts_with("memory__")), "{tool_names:?}");
    for name in ["local__echo", "remote__echo"] {
        assert_has(guest.error("tools/call", json!({ "name": name })).await, "unknown tool");
    }

    let member_key = home.key(&["member", "--user", "ann", "--profile", "team"]).await;
    let mut member = gateway.http_as(&member_key, "/mcp").open(STATELESS).await;
    assert_eq!(member.tool_names().await, ["remote__echo", "remote__work"]);

    let (_, listed) = gateway.http_as(&home.key(&["admin", "--admin"]).await, "/api/keys").api(None).await;
    let keys = listed["keys"].as_array().unwrap();
    let get_servers = |name: &str| keys.iter().find(|key| key["name"] == name).unwrap()["servers"].clone();
    assert_eq!((get_servers("guest"), get_servers("member")), (json!(["memory"]), json!(["remote"])));
    assert_eq!(get_servers("admin").as_array().unwrap().len(), 4);
}

#[tokio::test]
async fn doctor_names_each_key_and_grant_whose_profile_names_no_servers() {
    let server = server(HANDSHAKE).await;
    let grants = json!([{ "everyone": true, "profiles": "team" }, { "everyone": true, "profiles": "default" }]);
    let home = home_with(json!({
        "mcpServers": { "s": server.entry },
        "profiles": { "team": { "servers": ["s"] } },
        "oidc": { "issuer": "http://127.0.0.1:1", "audience": "a", "grants": grants },
    }));
    home.key(&["mine"]).await;
    home.key(&["guest", "--user", "bob"]).await;
    home.key(&["member", "--user", "ann", "--profile", "team"]).await;
    let report = home.run(&["doctor"]).await.stdout;
    let findings = Vec::from_iter(report.lines().filter(|line| line.contains("does not reach s")));
    assert_eq!(findings.len(), 2, "{report}");
    assert_has(findings[0], "key guest of bob");
    assert_has(findings[1], "oidc.grants[1]");
}

#[tokio::test]
async fn with_no_scope_each_user_has_one_process() {
    let server = server(HANDSHAKE).await;
    let (home, gateway) = serve_config(build_team_config(&server)).await;
    let mut process_ids = vec![pid(&mut gateway.client(HANDSHAKE).await).await];
    process_ids.push(pid(&mut gateway.client(STATELESS).await).await);
    assert_eq!(server.peers().len(), 1, "one person's gateway runs one process");
    for user in ["ann", "ann", "bob"] {
        process_ids.push(pid(&mut connect_user(&home, &gateway, user).await).await);
    }
    let first_indexes = process_ids.iter().map(|id| process_ids.iter().position(|other| other == id).unwrap());
    assert_eq!(Vec::from_iter(first_indexes), [0, 0, 2, 2, 4]);
}

#[tokio::test]
async fn with_no_scope_each_user_has_one_remote_session_which_counts_against_sessions() {
    let mut server = FakeServer::http(Script::new(HANDSHAKE)).await;
    let mut config = build_team_config(&server);
    config["limits"] = json!({ "copies": 1, "sessions": 2 });
    let (home, gateway) = serve_config(config).await;
    let mut clients = Vec::new();
    for user in ["ann", "bob", "eve"] {
        clients.push(gateway.http_as(&home.key(&["k", "--user", user]).await, "/mcp").open(STATELESS).await);
    }
    let mut calls = Vec::new();
    for client in &mut clients[..2] {
        calls.push((client.start_call("s__work").await, server.call().await));
    }
    assert_eq!(server.count("initialize"), 4, "the local user's, the catalog probe's, and one for each caller");
    assert_has(clients[2].error("tools/call", json!({ "name": "s__echo" })).await, "limits.sessions");

    calls[0].1.reply(text("done"));
    clients[0].response(calls[0].0).await;
    assert_eq!(text_of(&clients[2].call("s__echo").await), "{}");
}

#[tokio::test]
async fn another_user_never_sees_the_lists_of_the_local_users_instance() {
    let mut server = server(HANDSHAKE).await;
    server.script().withheld.push("resources/list");
    let (home, gateway) = serve_config(build_team_config(&server)).await;
    let private_list = json!({ "resources": [{ "uri": "tab://bank", "name": "private" }] });
    server.expect("resources/list").await.reply(private_list.clone());
    let mut owner = gateway.client(HANDSHAKE).await;
    assert_eq!(owner.result("resources/list", json!({})).await, private_list);

    server.script().withheld.clear();
    let mut guest = connect_user(&home, &gateway, "bob").await;
    assert_eq!(guest.result("resources/list", json!({})).await["resources"], json!([]));
    assert_eq!(guest.tool_names().await, ["s__echo", "s__work"]);
    server.peer().gone().await;

    server.script().tools.push(tool("added"));
    server.peers()[0].notify("notifications/tools/list_changed", json!({}));
    eventually("the new tool", async || guest.tool_names().await.contains(&"s__added".into())).await;
}

#[tokio::test]
async fn at_the_limit_the_least_recently_used_idle_copy_is_stopped() {
    let mut server = server(HANDSHAKE).await;
    let mut config = build_team_config(&server);
    config["limits"] = json!({ "copies": 2 });
    let (home, gateway) = serve_config(config).await;
    let mut ann = connect_user(&home, &gateway, "ann").await;
    let mut bob = connect_user(&home, &gateway, "bob").await;
    let mut eve = connect_user(&home, &gateway, "eve").await;
    let (anns_peer, bobs_peer) = (get_peer(&server, &mut ann).await, get_peer(&server, &mut bob).await);
    pid(&mut ann).await;

    pid(&mut eve).await;
    bobs_peer.gone().await;
    assert_eq!(pid(&mut ann).await, anns_peer.pid);

    let mut calls = Vec::new();
    for client in [&mut ann, &mut eve] {
        client.start_call("s__work").await;
        calls.push(server.call().await);
    }
    assert_has(bob.error("tools/call", json!({ "name": "s__echo" })).await, "limits.copies");
}

#[tokio::test]
async fn a_late_message_on_a_shared_process_never_reaches_the_next_user() {
    let mut server = server(HANDSHAKE).await.with("scope", "shared");
    let (home, gateway) = serve_config(build_team_config(&server)).await;
    let mut ann = connect_user(&home, &gateway, "ann").await;
    let mut bob = connect_user(&home, &gateway, "bob").await;
    pid(&mut ann).await;

    let id = bob.start_call("s__work").await;
    let call = server.call().await;
    call.peer.notify("notifications/message", json!({ "level": "error", "data": "for ann" }));
    call.peer.notify("notifications/custom", json!({ "data": "for ann" }));
    call.peer.ask("late", ELICIT, form());
    assert_has(server.answer_to("late").await["error"]["message"].to_string(), "scope");
    call.reply(text("done"));
    bob.response(id).await;
    for method in ["notifications/message", "notifications/custom", ELICIT] {
        assert!(!bob.has_received(method), "{method}");
    }
    let (_, log) = gateway.http_as(&home.key(&["admin", "--admin"]).await, "/api/servers/s/log").api(None).await;
    assert_has(log.to_string(), "for ann");
}

#[tokio::test]
async fn another_users_subscription_survives_an_edit_and_hears_only_their_own_instance() {
    let mut server = server(HANDSHAKE).await;
    server.script().resources.push(json!({ "uri": "a://x", "name": "x" }));
    let mut config = build_team_config(&server);
    let (home, gateway) = serve_config(config.clone()).await;
    let mut guest = connect_user(&home, &gateway, "bob").await;
    guest.result("resources/subscribe", json!({ "uri": "a://x" })).await;
    let first = server.expect("resources/subscribe").await.peer;

    config["mcpServers"]["s"]["timeout"] = 100.into();
    std::fs::write(home.path().join("config.json"), config.to_string()).unwrap();
    let second = server.expect("resources/subscribe").await.peer;
    assert_ne!(first.pid, second.pid);
    let mut owner = gateway.client(HANDSHAKE).await;
    let owners_peer = get_peer(&server, &mut owner).await;
    owners_peer.notify("notifications/resources/updated", json!({ "uri": "a://x/private" }));
    pid(&mut owner).await;
    second.notify("notifications/resources/updated", json!({ "uri": "a://x" }));
    assert_eq!(guest.expect("notifications/resources/updated").await["params"]["uri"], "a://x");
}

#[tokio::test]
async fn another_user_is_not_told_the_gateways_paths_or_variables() {
    let servers = json!({
        "command": { "command": "no-such-program", "env": { "PATH": "/private/bin" } },
        "cwd": { "command": "no-such-program", "cwd": "/private/directory" },
        "variable": { "command": "${private_variable}" },
    });
    let names = ["command", "cwd", "variable"];
    let (home, gateway) =
        serve_config(json!({ "mcpServers": servers, "profiles": { "default": { "servers": names } } })).await;
    let (mut owner, mut guest) = (gateway.client(HANDSHAKE).await, connect_user(&home, &gateway, "bob").await);
    for name in names {
        let call = json!({ "name": format!("{name}__tool") });
        assert_has(owner.error("tools/call", call.clone()).await, "private");
        let error = guest.error("tools/call", call).await;
        assert_has(&error, "could not be started");
        assert!(!error.contains("private"), "{error}");
    }
}

#[tokio::test]
async fn a_users_sessions_evict_each_other_before_another_users() {
    let server = server(HANDSHAKE).await.with("scope", "session");
    let mut config = build_team_config(&server);
    config["limits"] = json!({ "copies": 3 });
    let (home, gateway) = serve_config(config).await;
    let mut owner = gateway.client(HANDSHAKE).await;
    let owners_process = pid(&mut owner).await;
    let mut sessions = Vec::new();
    for _ in 0..4 {
        let mut session = connect_user(&home, &gateway, "bob").await;
        pid(&mut session).await;
        sessions.push(session);
    }
    assert_eq!(pid(&mut owner).await, owners_process);
}

#[tokio::test]
async fn the_failure_of_a_users_copy_is_in_the_servers_log() {
    let server = server(HANDSHAKE).await;
    let (home, gateway) = serve_config(build_team_config(&server)).await;
    let copy = get_peer(&server, &mut connect_user(&home, &gateway, "bob").await).await;
    copy.send("!stderr the profile is locked");
    copy.send("!exit 3");
    let admin = gateway.http_as(&home.key(&["admin", "--admin"]).await, "/api/servers/s/log");
    eventually("the failure", async || admin.api(None).await.1.to_string().contains("the profile is locked")).await;
}
