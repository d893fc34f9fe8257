//! Lists: pages, names, checks, freshness, and what the gateway says of itself.

use std::collections::HashSet;

use serde_json::json;
use toolbay_testkit::{FakeServer, STATELESS, Script, eventually, tool};

use crate::*;

async fn server_with(tools: Vec<Value>) -> FakeServer {
    FakeServer::stdio(Script { tools, ..Script::new(HANDSHAKE) }).await
}

#[tokio::test]
async fn all_pages_are_served_as_one() {
    let server = server_with((0..88).map(|n| tool(&format!("t{n}"))).collect()).await;
    server.script().page_size = 50;
    let (_home, gateway) = serve(&server).await;
    let mut client = gateway.client(HANDSHAKE).await;
    assert_eq!(client.tool_names().await, (0..88).map(|n| format!("s__t{n}")).collect::<Vec<_>>());
    assert_eq!(client.result("tools/list", json!({})).await.get("nextCursor"), None);
}

#[tokio::test]
async fn a_server_that_fails_to_list_is_reported_and_asked_again() {
    let mut server = FakeServer::stdio(Script { withheld: vec!["tools/list"], ..Script::new(HANDSHAKE) }).await;
    let (home, busy) = (home(&server), json!({ "code": 1, "message": "busy" }));
    let (status, ()) =
        tokio::join!(home.run(&["status"]), async { server.expect("tools/list").await.fail(busy.clone()) });
    assert_has(status.stdout, "s answered with the error: busy, when asked for its tools");

    let mut client = home.stdio();
    let request = client.start("initialize", json!({ "protocolVersion": HANDSHAKE })).await;
    server.expect("tools/list").await.fail(busy);
    client.response(request).await;
    assert_eq!(client.tool_names().await.len(), 0);
    // This server means "no more" by an empty cursor, and starts over when it is given one.
    for _ in 0..2 {
        server.expect("tools/list").await.reply(json!({ "tools": [tool("a")], "nextCursor": "" }));
    }
    client.expect("notifications/tools/list_changed").await;
    assert_eq!(client.tool_names().await, ["s__a"]);
}

#[tokio::test]
async fn awkward_and_shared_names_are_all_listed_apart_and_all_callable() {
    let long = "n".repeat(70);
    let originals = ["same", "a.b", "a/b", "a_b", "x__same", "读取", "写入", &long];
    let mut servers = Vec::new();
    for name in ["s", "s__x", "服务器"] {
        servers.push((name, server_with(originals.map(tool).into()).await));
    }
    let entries: Value = servers.iter().map(|(name, server)| (*name, server.entry.clone())).collect();
    let (_home, gateway) = serve_config(json!({ "mcpServers": entries })).await;
    let mut client = gateway.client(STATELESS).await;
    let names = client.tool_names().await;
    assert_eq!(names.iter().collect::<HashSet<_>>().len(), 24);
    for (index, name) in names.iter().enumerate() {
        assert!(name.len() <= 48 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)), "{name}");
        client.start_call(name).await;
        assert_eq!(servers[index / 8].1.call().await.params()["name"], originals[index % 8]);
    }
}

#[tokio::test]
async fn servers_without_a_prefix_may_share_a_name_too() {
    let (first, second) = (server(HANDSHAKE).await.with("prefix", ""), server(HANDSHAKE).await.with("prefix", ""));
    let (_home, gateway) = serve_config(json!({ "mcpServers": { "a": first.entry, "b": second.entry } })).await;
    let mut client = gateway.client(HANDSHAKE).await;
    let names = client.tool_names().await;
    assert_eq!(names[..2], ["echo", "work"]);
    assert_eq!(client.call(&names[0]).await["structuredContent"]["pid"], first.peer().pid);
    assert_eq!(client.call(&names[2]).await["structuredContent"]["pid"], second.peer().pid);
}

#[tokio::test]
async fn one_bad_definition_does_not_spoil_the_list() {
    let rich = json!({ "name": "rich", "inputSchema": { "type": "object", "x-novel": 1 }, "novel": [1], "_meta": { "a/b": 2 } });
    let tools = vec![json!(7), json!({ "name": "bare", "description": null }), rich.clone(), tool("rich")];
    let server = server_with(tools).await.with("prefix", "");
    let (_home, gateway) = serve(&server).await;
    assert_eq!(
        gateway.client(HANDSHAKE).await.result("tools/list", json!({})).await["tools"],
        json!([tool("bare"), rich])
    );
}

#[tokio::test]
async fn a_new_tool_is_announced_and_is_in_the_very_next_list() {
    for revision in ERAS {
        let mut server = server(revision).await;
        let (_home, gateway) = serve(&server).await;
        let (mut session, mut stateless) = (gateway.client(HANDSHAKE).await, gateway.client(STATELESS).await);
        let stream =
            stateless.start("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } })).await;
        stateless.expect("notifications/subscriptions/acknowledged").await;

        let (id, call) = (session.start_call("s__work").await, server.call().await);
        server.script().tools.push(tool("new"));
        call.peer.notify("notifications/tools/list_changed", json!({}));
        call.reply(text("added"));
        session.response(id).await;
        assert_eq!(session.tool_names().await, ["s__echo", "s__work", "s__new"]);
        session.expect("notifications/tools/list_changed").await;
        let told = stateless.expect("notifications/tools/list_changed").await;
        assert_eq!(told["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"], stream);
    }
}

#[tokio::test]
async fn a_list_is_cached_for_its_ttl_and_fetched_again_after() {
    let script =
        || Script { greeting: json!({ "capabilities": { "tools": {} } }), ttl_ms: 3_600_000, ..Script::new(STATELESS) };
    let mut lasting = FakeServer::stdio(script()).await;
    let (_home, gateway) = serve(&lasting).await;
    let mut client = gateway.client(STATELESS).await;
    client.tool_names().await;
    let list = client.result("tools/list", json!({})).await;
    assert_eq!((lasting.count("tools/list"), &list["cacheScope"]), (1, &json!("private")));
    assert!((1..=3_600_000).contains(&list["ttlMs"].as_u64().unwrap()));

    let fleeting = FakeServer::stdio(Script { ttl_ms: 50, ..script() }).await;
    let (_home, gateway) = serve(&fleeting).await;
    let mut client = gateway.client(STATELESS).await;
    client.tool_names().await;
    fleeting.script().tools.clear();
    eventually("the list to be fetched again", async || client.tool_names().await.is_empty()).await;
}

#[tokio::test]
async fn a_list_that_is_never_answered_holds_up_no_other() {
    let server = FakeServer::stdio(Script { withheld: vec!["prompts/list"], ..Script::new(HANDSHAKE) }).await;
    let (_home, gateway) = serve(&server).await;
    assert_eq!(gateway.client(HANDSHAKE).await.tool_names().await, ["s__echo", "s__work"]);
}

#[tokio::test]
async fn prompts_and_their_completions_reach_their_server_under_its_own_names() {
    let mut server =
        FakeServer::stdio(Script { prompts: vec![json!({ "name": "p" })], ..Script::new(HANDSHAKE) }).await;
    let (_home, gateway) = serve(&server).await;
    let mut client = gateway.client(STATELESS).await;
    assert_eq!(client.result("prompts/list", json!({})).await["prompts"], json!([{ "name": "s__p" }]));
    client.start("prompts/get", json!({ "name": "s__p" })).await;
    assert_eq!(server.expect("prompts/get").await.params()["name"], "p");

    let id = client.start("completion/complete", json!({ "ref": { "type": "ref/prompt", "name": "s__p" } })).await;
    let completion = server.expect("completion/complete").await;
    assert_eq!(completion.params()["ref"]["name"], "p");
    completion.fail(json!({ "code": -32601, "message": "none here" }));
    assert_eq!(client.response(id).await["result"]["completion"]["values"], json!([]));
}

#[tokio::test]
async fn the_greeting_has_the_servers_instructions_and_only_what_works() {
    let greeting = json!({ "capabilities": { "tools": {}, "experimental": { "x": {} } }, "instructions": "先读后写" });
    let server = FakeServer::stdio(Script { greeting, ..Script::new(HANDSHAKE) }).await;
    let (_home, gateway) = serve(&server).await;
    let discovered = gateway.client(STATELESS).await.result("server/discover", json!({})).await;
    let changing = json!({ "listChanged": true });
    for greeting in [&gateway.client(HANDSHAKE).await.greeting, &discovered] {
        assert_eq!(greeting["instructions"], "# Server s (its tools' names start with s__)\n\n先读后写");
        assert_eq!(greeting["capabilities"], json!({ "tools": changing, "prompts": changing, "resources": changing }));
    }
}
