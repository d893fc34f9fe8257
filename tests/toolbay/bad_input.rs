//! Bad input gets an error that names the cause, and the connection and the server go on.

use reqwest::Method;
use serde_json::json;
use toolbay_testkit::STATELESS;

use crate::*;

#[tokio::test]
async fn each_fault_in_a_message_is_named_on_every_transport() {
    let mut server = server(HANDSHAKE).await;
    let (home, gateway) = serve_with_message_limit(&server, 50_000).await;
    let call = |params: &str| format!(r#"{{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{params}}}"#);
    let cases = [
        ("{not json".into(), -32700, "invalid JSON"),
        ("42".into(), -32600, "must be a JSON object"),
        (r#"{"id":"x","method":"ping"}"#.into(), -32600, "jsonrpc"),
        (r#"{"jsonrpc":"2.0","id":"x","method":"no/such"}"#.into(), -32601, "no/such"),
        (call("[]"), -32600, "`params` must be an object"),
        (call(r#"{"name":7}"#), -32602, "`name` must be a string"),
        (call(r#"{"name":"s__none"}"#), -32602, "unknown tool: s__none"),
        (call(r#"{"name":"s__echo","name":"s__work"}"#), -32602, "is repeated"),
        (call(r#"{"name":"s__echo","n\u0061me":"s__work"}"#), -32602, "is repeated"),
        (call(r#"{"name":"s__echo","Name":"work"}"#), -32602, "another case"),
        (call(&format!(r#"{{"arguments":{}}}"#, "[".repeat(10_000))), -32700, "levels of nesting"),
        (call(&format!(r#"{{"name":"s__echo","pad":"{}"}}"#, "x".repeat(2_000_000))), -32600, "limits.messageBytes"),
    ];
    let clients = [
        gateway.client(HANDSHAKE).await,
        gateway.sse().await.open(HANDSHAKE).await,
        home.stdio().open(HANDSHAKE).await,
    ];
    for mut client in clients {
        for (message, code, cause) in &cases {
            client.send_text(message.clone()).await;
            let error = client.find(|answer| answer["error"].is_object()).await["error"].take();
            assert_eq!(error["code"], *code, "{message:.100}");
            assert_has(error.to_string(), cause);
        }
        assert_eq!(server.count("tools/call"), 0);
        client.send_text(call(r#"{"n\u0061me":"s__\u0065cho"}"#)).await;
        assert_eq!(server.expect("tools/call").await.params(), &json!({ "name": "echo" }));
    }
}

#[tokio::test]
async fn a_request_that_opens_neither_era_is_told_how_to() {
    let server = server(HANDSHAKE).await;
    let (home, gateway) = serve(&server).await;
    for mut client in [gateway.http(), home.stdio()] {
        assert_has(client.error("tools/list", json!({})).await, "send `initialize` first");
    }
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2099-01-01", "io.modelcontextprotocol/clientCapabilities": {} });
    let error = home.stdio().request("tools/list", json!({ "_meta": meta })).await["error"].take();
    assert_eq!((&error["code"], &error["data"]["supported"][0]), (&json!(-32022), &json!(STATELESS)));
    assert_eq!(home.stdio().open("2099-01-01").await.greeting["protocolVersion"], HANDSHAKE);
}

#[tokio::test]
async fn a_stateless_requests_headers_must_say_what_its_body_says() {
    let mut server = server(HANDSHAKE).await;
    let (_home, gateway) = serve(&server).await;
    let mut client = gateway.client(STATELESS).await;
    let body = client.compose("tools/call", json!({ "name": "s__work" })).to_string();
    for (method, name) in [("tools/list", "s__work"), ("tools/call", "s__echo"), ("tools/call", "")] {
        let request = client.http(Method::POST).header("mcp-method", method).header("mcp-name", name);
        let response = request.body(body.clone()).send().await.unwrap();
        assert_eq!(response.status(), 400);
        assert_has(response.text().await.unwrap(), "-32020");
    }
    let session = gateway.client(HANDSHAKE).await;
    assert_eq!(session.http(Method::POST).body(body).send().await.unwrap().status(), 400);
    assert_eq!(server.count("tools/call"), 0);
}
