//! Servers that are reached over HTTP.

use serde_json::json;
use toolbay_testkit::{FakeServer, STATELESS, Script, tool};

use crate::*;

#[tokio::test]
async fn a_lost_session_is_opened_again_and_each_call_sent_again_once() {
    let mut server = FakeServer::http(Script::new(HANDSHAKE)).await;
    let (_home, gateway) = serve(&server).await;
    let mut client = gateway.client(HANDSHAKE).await;
    client.tool_names().await;
    server.script().session = 2;
    let mut ids = Vec::new();
    for _ in 0..10 {
        ids.push(client.start_call("s__echo").await);
    }
    for id in ids {
        assert!(client.response(id).await["result"].is_object());
    }
    assert_eq!((server.count("initialize"), server.count("tools/call")), (2, 10));
}

#[tokio::test]
async fn all_the_messages_in_one_json_body_are_read() {
    let mut server = FakeServer::http(Script { json_bodies: true, ..Script::new(HANDSHAKE) }).await;
    let (_home, gateway) = serve(&server).await;
    let mut client = gateway.client(HANDSHAKE).await;
    for (open, between, close) in [("", "", ""), ("", "\n", "\n"), ("[", ",", "]")] {
        let (id, call) = (client.start_call("s__work").await, server.call().await);
        let log =
            json!({ "jsonrpc": "2.0", "method": "notifications/message", "params": { "level": "info", "data": 1 } });
        let answer = json!({ "jsonrpc": "2.0", "id": call.json["id"], "result": text("done") });
        call.peer.send(format!("{open}{log:#}{between}{answer}{close}"));
        assert_eq!(client.response(id).await["result"], text("done"));
        client.expect("notifications/message").await;
    }
}

#[tokio::test]
async fn a_stream_that_ends_without_an_answer_fails_the_call_without_replaying_it() {
    for mut server in every_kind_of_server().await.into_iter().filter(|server| server.entry["url"].is_string()) {
        let (_home, gateway) = serve(&server).await;
        let mut client = gateway.client(HANDSHAKE).await;
        let id = client.start_call("s__work").await;
        server.call().await.peer.send("!exit");
        assert_has(client.error_of(id).await, "the outcome of the call is unknown");
        client.call("s__echo").await;
        assert_eq!(server.count("tools/call"), 1, "only the echo is left");
    }
}

#[tokio::test]
async fn a_call_is_cancelled_in_the_way_of_the_servers_era() {
    for revision in ERAS {
        let mut server = FakeServer::http(Script::new(revision)).await;
        let (_home, gateway) = serve(&server).await;
        let mut client = gateway.client(HANDSHAKE).await;
        let (id, call) = (client.start_call("s__work").await, server.call().await);
        client.cancel(id).await;
        call.peer.gone().await;
        if revision == HANDSHAKE {
            assert_eq!(server.expect("notifications/cancelled").await.params()["requestId"], call.json["id"]);
        }
        client.call("s__echo").await;
        assert_eq!(server.count("notifications/cancelled"), 0);
    }
}

#[tokio::test]
async fn a_server_gets_its_own_headers_and_the_mirrored_ones_but_never_the_clients_key() {
    let mut echo = tool("echo");
    echo["inputSchema"]["properties"] = json!({ "region": { "type": "string", "x-mcp-header": "Region" } });
    let server = FakeServer::http(Script { tools: vec![echo], ..Script::new(STATELESS) }).await;
    let mut server = server.with("headers", json!({ "X-Token": "t-${ABSENT:-1}" }));
    let (_home, gateway) = serve(&server).await;
    let params = json!({ "name": "s__echo", "arguments": { "region": "东\r\nX-Evil: 1" } });
    gateway.client(HANDSHAKE).await.result("tools/call", params.clone()).await;
    let headers = server.expect("tools/call").await.headers;
    let sent = ["x-token", "mcp-method", "mcp-name", "mcp-param-region"].map(|name| headers[name].to_str().unwrap());
    assert_eq!(sent, ["t-1", "tools/call", "echo", "=?base64?5LicDQpYLUV2aWw6IDE=?="]);
    assert!(!headers.contains_key("authorization") && !headers.contains_key("x-evil"));

    assert_has(gateway.client(STATELESS).await.error("tools/call", params).await, "mcp-param-region does not match");
}

#[tokio::test]
async fn a_change_on_the_standing_stream_is_heard_after_that_stream_has_broken() {
    let server = FakeServer::http(Script::new(HANDSHAKE)).await;
    let (_home, gateway) = serve(&server).await;
    let mut client = gateway.client(HANDSHAKE).await;
    client.tool_names().await;
    toolbay_testkit::eventually("the standing stream", async || !server.peers().is_empty()).await;
    server.script().tools.push(tool("new"));
    server.peer().send("!exit");
    client.expect("notifications/tools/list_changed").await;
    assert_eq!(client.tool_names().await.len(), 3);
}

#[tokio::test]
async fn an_unreachable_server_is_reported_without_the_secret_in_its_url() {
    let gone = FakeServer::http(Script::new(HANDSHAKE)).await.entry["url"].take();
    let home =
        home_with(json!({ "mcpServers": { "s": { "url": format!("{}?token=hunter2", gone.as_str().unwrap()) } } }));
    let output = home.run(&["call", "s__echo"]).await;
    assert_has(&output.stderr, "server `s` could not be reached");
    assert!(!output.stderr.contains("hunter2"));
}

#[tokio::test]
async fn a_400_is_resent_only_when_it_says_that_the_session_or_the_revision_is_gone() {
    let mut server = FakeServer::http(Script { json_bodies: true, ..Script::new(HANDSHAKE) }).await;
    let (_home, gateway) = serve(&server).await;
    let mut client = gateway.client(HANDSHAKE).await;
    let refuse = |call: toolbay_testkit::Seen, message: &str| {
        call.peer.send(format!(
            "!400 {}",
            json!({ "jsonrpc": "2.0", "id": call.json["id"], "error": { "code": 1, "message": message } })
        ));
    };
    let id = client.start_call("s__work").await;
    refuse(server.call().await, "saved order 1-32022, but: no valid session ID");
    assert_eq!(client.error_of(id).await, "saved order 1-32022, but: no valid session ID");

    let id = client.start_call("s__work").await;
    server.call().await.peer.send("!400 <pre>Cannot POST /hunter2/mcp</pre>");
    assert_eq!(client.error_of(id).await, "server `s` answered HTTP 400 Bad Request");

    for message in ["Bad Request: No valid session ID provided", "Unsupported protocol version"] {
        let id = client.start_call("s__work").await;
        refuse(server.call().await, message);
        server.call().await.reply(text("done"));
        assert_eq!(client.response(id).await["result"], text("done"));
    }
    assert_eq!((server.count("initialize"), server.count("tools/call")), (3, 0));
}
