//! Reading a resource reaches the server that it came from.

use serde_json::json;
use toolbay_testkit::{Client, FakeServer, STATELESS, Script};

use crate::*;

/// Reads a URI, which must reach this server as `own`, and returns the URI in the contents.
async fn read(client: &mut Client, uri: &Value, server: &mut FakeServer, own: &str) -> Value {
    let id = client.start("resources/read", json!({ "uri": uri })).await;
    let request = server.expect("resources/read").await;
    assert_eq!(request.params()["uri"], own);
    request.reply(json!({ "contents": [{ "uri": own, "text": "t" }] }));
    client.response(id).await["result"]["contents"][0]["uri"].take()
}

async fn two_servers(script: impl Fn() -> Script) -> (FakeServer, FakeServer, Home, Serving) {
    let (first, second) = (FakeServer::stdio(script()).await, FakeServer::stdio(script()).await);
    let (home, gateway) = serve_config(json!({ "mcpServers": { "a": first.entry, "b": second.entry } })).await;
    (first, second, home, gateway)
}

#[tokio::test]
async fn a_uri_stays_as_it_is_unless_two_servers_claim_it() {
    let (mut first, mut second, _home, gateway) = two_servers(|| Script {
        resources: vec![json!({ "uri": "file:///读我.md", "name": "r" })],
        templates: vec![json!({ "uriTemplate": "db://{table}/rows", "name": "t" })],
        ..Script::new(HANDSHAKE)
    })
    .await;
    let mut client = gateway.client(HANDSHAKE).await;
    let listed = client.result("resources/list", json!({})).await["resources"].take();
    assert_eq!([&listed[0]["uri"], &listed[1]["uri"]], ["file:///读我.md", "mcp://toolbay/b/file:///读我.md"]);
    for (server, uri) in [(&mut first, &listed[0]["uri"]), (&mut second, &listed[1]["uri"])] {
        assert_eq!(read(&mut client, uri, server, "file:///读我.md").await, *uri);
    }
    let templates = client.result("resources/templates/list", json!({})).await["resourceTemplates"].take();
    for (server, template) in [(&mut first, &templates[0]), (&mut second, &templates[1])] {
        let uri = json!(template["uriTemplate"].as_str().unwrap().replace("{table}", "users"));
        assert_eq!(read(&mut client, &uri, server, "db://users/rows").await, uri);
        client
            .start("completion/complete", json!({ "ref": { "type": "ref/resource", "uri": template["uriTemplate"] } }))
            .await;
        assert_eq!(server.expect("completion/complete").await.params()["ref"]["uri"], "db://{table}/rows");
    }
}

#[tokio::test]
async fn a_tools_user_interface_is_read_from_that_tools_server() {
    let tool =
        json!({ "name": "t", "inputSchema": { "type": "object" }, "_meta": { "ui": { "resourceUri": "ui://app" } } });
    let (mut first, mut second, _home, gateway) =
        two_servers(|| Script { tools: vec![tool.clone()], ..Script::new(HANDSHAKE) }).await;
    let mut client = gateway.client(STATELESS).await;
    let tools = client.result("tools/list", json!({})).await["tools"].take();
    for (server, tool) in [(&mut first, &tools[0]), (&mut second, &tools[1])] {
        let uri = &tool["_meta"]["ui"]["resourceUri"];
        assert!(uri.as_str().unwrap().starts_with("ui://"));
        assert_eq!(read(&mut client, uri, server, "ui://app").await, *uri);
    }
}

#[tokio::test]
async fn a_link_leads_back_to_the_server_that_gave_it() {
    let (mut first, mut second, _home, gateway) = two_servers(|| Script::new(HANDSHAKE)).await;
    let mut client = gateway.client(STATELESS).await;
    let mut links = Vec::new();
    for (tool, server) in [("b__work", &mut second), ("a__work", &mut first)] {
        let id = client.start_call(tool).await;
        server
            .call()
            .await
            .reply(json!({ "content": [{ "type": "resource_link", "uri": "report://1", "name": "r" }] }));
        links.push(client.response(id).await["result"]["content"][0]["uri"].take());
    }
    assert_eq!(links[0], "report://1");
    read(&mut client, &links[0], &mut second, "report://1").await;
    read(&mut client, &links[1], &mut first, "report://1").await;
    assert_eq!((first.count("resources/read"), second.count("resources/read")), (0, 0));
}

#[tokio::test]
async fn an_unknown_uri_is_shown_to_no_remote_server_and_is_not_found_in_each_eras_words() {
    let (mut local, mut remote) = (server(HANDSHAKE).await, FakeServer::http(Script::new(HANDSHAKE)).await);
    let (_home, gateway) = serve_config(json!({ "mcpServers": { "a": remote.entry, "b": local.entry } })).await;
    for (revision, code) in [(HANDSHAKE, -32002), (STATELESS, -32602)] {
        let mut client = gateway.client(revision).await;
        let id = client.start("resources/read", json!({ "uri": "file:///secret-plan" })).await;
        local.expect("resources/read").await.fail(json!({ "code": -32002, "message": "not here" }));
        assert_eq!(client.response(id).await["error"]["code"], code);
    }
    assert_eq!(remote.count("resources/read"), 0);
}
