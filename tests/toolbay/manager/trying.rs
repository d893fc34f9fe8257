//! The catalog, and trying what is in it.

use super::*;

#[tokio::test]
async fn the_catalog_has_denied_tools_too_and_says_what_decided() {
    let tools = ["read", "write", "wipe"].map(toolbay_testkit::tool).into();
    let server = FakeServer::stdio(Script { tools, ..Script::new(HANDSHAKE) }).await;
    let profile = json!({ "only": ["read", "write"], "tools": { "s__w*": "ask", "s__write": "allow" }, "rename": { "read": "cat" } });
    let config = json!({ "mcpServers": { "s": server.entry }, "profiles": { "p": profile } });
    let managed = Managed::start(home_with(config)).await;
    managed.get("tools").await;
    let catalog = managed.get("catalog?profile=p").await;
    let row = |tool: &Value| json!([tool["name"], tool["key"], tool["original"], tool["rule"], tool["ruledBy"]]);
    let expected = json!([
        ["cat", "s__read", "read", "allow", null],
        ["s__write", "s__write", "write", "ask", "s__w*"],
        ["s__wipe", "s__wipe", "wipe", "deny", "only"],
    ]);
    assert_eq!(catalog["tools"].as_array().unwrap().iter().map(row).collect::<Value>(), expected);
    assert!(catalog["tools"][0]["tokens"].as_u64() > Some(3));
    assert_eq!(managed.get("catalog/s__wipe?profile=p").await["inputSchema"]["type"], "object");
}

#[tokio::test]
async fn prompts_and_resources_can_be_tried_and_a_call_can_tell_its_progress() {
    let (prompts, resources) = (vec![json!({ "name": "p" })], vec![json!({ "uri": "a://x", "name": "x" })]);
    let withheld = vec!["prompts/get", "resources/read"];
    let mut server = FakeServer::stdio(Script { prompts, resources, withheld, ..Script::new(HANDSHAKE) }).await;
    let managed = Managed::start(home(&server)).await;
    assert_eq!(managed.get("prompts").await, json!({ "prompts": [{ "name": "s__p" }] }));
    let listed = json!({ "resources": [{ "uri": "a://x", "name": "x" }], "resourceTemplates": [] });
    assert_eq!(managed.get("resources").await, listed);
    for (path, body, key) in [
        ("prompts/get", json!({ "name": "s__p", "arguments": { "a": "1" } }), "messages"),
        ("resources/read", json!({ "uri": "a://x" }), "contents"),
    ] {
        let answer = async { server.expect(path).await.reply(json!({ key: [] })) };
        assert_eq!(tokio::join!(managed.post(path, body), answer).0.1[key], json!([]));
    }

    let mut events = managed.events("tools/call", json!({ "name": "s__work" })).await;
    let call = server.call().await;
    let report = json!({ "progressToken": call.params()["_meta"]["progressToken"], "progress": 1, "total": 2 });
    call.peer.notify("notifications/progress", report);
    assert_eq!(events.find(|_| true).await["progress"]["total"], 2);
    call.reply(text("done"));
    assert_eq!(text_of(&events.find(|_| true).await["result"]), "done");
}
