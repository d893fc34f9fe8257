//! Who shares a server's process, who is offered roots, and how sessions end.

use serde_json::json;
use toolbay_testkit::{STATELESS, eventually, tool};

use crate::*;

#[tokio::test]
async fn scope_decides_who_shares_a_process() {
    // Two sessions and two stateless clients on Ann's key, one on her other key, and one on Bob's.
    for (scope, shares) in
        [("shared", [0, 0, 0, 0, 0, 0]), ("user", [0, 0, 0, 0, 0, 5]), ("session", [0, 1, 2, 2, 4, 5])]
    {
        let server = server(HANDSHAKE).await.with("scope", scope);
        let (home, gateway) = serve_config(build_team_config(&server)).await;
        let mut keys = Vec::new();
        for user in ["ann", "ann", "bob"] {
            keys.push(home.key(&["k", "--user", user]).await);
        }
        let mut pids = Vec::new();
        for (key, revision) in
            [(0, HANDSHAKE), (0, HANDSHAKE), (0, STATELESS), (0, STATELESS), (1, STATELESS), (2, STATELESS)]
        {
            pids.push(pid(&mut gateway.http_as(&keys[key], "/mcp").open(revision).await).await);
        }
        let firsts: Vec<_> = pids.iter().map(|pid| pids.iter().position(|other| other == pid).unwrap()).collect();
        assert_eq!(firsts, shares, "{scope}");
    }
}

#[tokio::test]
async fn what_one_sessions_copy_lists_is_that_sessions_alone_and_ends_with_it() {
    let server = server(HANDSHAKE).await.with("scope", "session");
    let (_home, gateway) = serve(&server).await;
    let (mut owner, mut other) = (gateway.client(HANDSHAKE).await, gateway.client(HANDSHAKE).await);
    server.peer().gone().await;
    pid(&mut owner).await;
    server.script().tools.push(tool("private"));
    server.peer().notify("notifications/tools/list_changed", json!({}));
    owner.expect("notifications/tools/list_changed").await;
    assert_eq!((owner.tool_names().await.len(), other.tool_names().await.len()), (3, 2));
    assert!(!other.has_received("notifications/tools/list_changed"));

    owner.http(reqwest::Method::DELETE).send().await.unwrap();
    server.peer().gone().await;
}

#[tokio::test]
async fn a_shared_server_is_not_offered_roots() {
    let mut server = server(HANDSHAKE).await;
    let (_home, gateway) = serve(&server).await;
    let mut client = gateway.client(HANDSHAKE).await;
    assert_eq!(server.expect("initialize").await.params()["capabilities"].get("roots"), None);
    client.start_call("s__work").await;
    server.call().await.peer.ask("r", "roots/list", json!({}));
    assert_has(server.answer_to("r").await["error"].to_string(), "scope");
}

#[tokio::test]
async fn a_server_with_one_client_gets_its_roots_and_may_talk_to_it_outside_calls() {
    for over_stdio in [true, false] {
        let mut server = server(HANDSHAKE).await.with("scope", if over_stdio { "shared" } else { "session" });
        let home = home(&server);
        let gateway = if over_stdio { None } else { Some(home.serve().await) };
        let mut client = gateway.as_ref().map_or_else(|| home.stdio(), Serving::http).open(HANDSHAKE).await;
        pid(&mut client).await;
        if !over_stdio {
            assert_eq!(server.expect("initialize").await.params()["capabilities"].get("roots"), None, "the scout's");
        }
        assert_eq!(server.expect("initialize").await.params()["capabilities"], client.capabilities);

        server.peer().ask("r", "roots/list", json!({}));
        let (question, roots) = (client.expect("roots/list").await, json!({ "roots": [{ "uri": "file:///work" }] }));
        client.answer(&question, roots.clone()).await;
        assert_eq!(server.answer_to("r").await["result"], roots);
        client.notify("notifications/roots/list_changed", json!({})).await;
        server.expect("notifications/roots/list_changed").await;

        client.result("logging/setLevel", json!({ "level": "debug" })).await;
        server.expect("logging/setLevel").await.peer.notify("notifications/message", json!({ "level": "debug" }));
        client.expect("notifications/message").await;
    }
}

#[tokio::test]
async fn a_session_that_never_says_goodbye_expires() {
    let server = server(HANDSHAKE).await;
    let (_home, gateway) =
        serve_config(json!({ "mcpServers": { "s": server.entry }, "limits": { "sessionIdleSeconds": 1 } })).await;
    let (mut listening, mut forgetful) = (gateway.client(HANDSHAKE).await, gateway.http());
    forgetful.result("initialize", json!({ "protocolVersion": HANDSHAKE })).await;
    // A real request would renew the session.
    let ask = || forgetful.http(reqwest::Method::POST).body("{").send();
    eventually("the session to expire", async || ask().await.unwrap().status() == 404).await;
    assert_eq!(pid(&mut listening).await, server.peer().pid, "a session with an open stream stays");
}

#[tokio::test]
async fn a_copy_that_nobody_uses_is_stopped_and_starts_again_when_needed() {
    let server = server(HANDSHAKE).await.with("scope", "user");
    let (_home, gateway) =
        serve_config(json!({ "mcpServers": { "s": server.entry }, "limits": { "sessionIdleSeconds": 1 } })).await;
    let mut client = gateway.client(STATELESS).await;
    let first = pid(&mut client).await;
    server.peer().gone().await;
    assert_ne!(pid(&mut client).await, first);
}

#[tokio::test]
async fn a_scoped_server_whose_first_list_fails_is_asked_again() {
    let mut server = server(HANDSHAKE).await.with("scope", "session");
    server.script().withheld.push("tools/list");
    let (_home, gateway) = serve(&server).await;
    let list = server.expect("tools/list").await;
    server.script().withheld.clear();
    list.fail(json!({ "code": 1, "message": "busy" }));
    let mut client = gateway.client(STATELESS).await;
    eventually("the tools", async || !client.tool_names().await.is_empty()).await;
}

#[tokio::test]
async fn a_stdio_client_that_probes_and_then_opens_a_session_is_still_asked_for_its_roots() {
    let mut server = server(HANDSHAKE).await;
    let home = home(&server);
    let mut client = home.stdio().declaring(json!({})).open(STATELESS).await;
    client.result("server/discover", json!({})).await;
    let mut client = client.declaring(json!({ "roots": {} })).open(HANDSHAKE).await;
    pid(&mut client).await;
    server.expect("initialize").await;
    let hello = server.expect("initialize").await;
    assert_eq!(hello.params()["capabilities"], client.capabilities);
    hello.peer.ask("r", "roots/list", json!({}));
    client.expect("roots/list").await;
}
