//! Every call is logged once, with how it ended, and with no more of its content than the profile asks for.

use toolbay_testkit::{FakeModel, soon, tool};

use super::*;

#[tokio::test]
async fn each_way_for_a_call_to_end_has_its_outcome() {
    let mut script = Script::new(STATELESS);
    script.tools.extend([tool("wipe"), tool("pay")]);
    script.prompts.push(json!({ "name": "greet" }));
    script.resources.push(json!({ "name": "a", "uri": "file:///a" }));
    let mut server = FakeServer::stdio(script).await;
    let (home, gateway) = serve_config(json!({
        "mcpServers": { "s": server.entry, "down": { "command": "no-such-program" } },
        "profiles": { "default": { "tools": { "s__wipe": "deny", "s__pay": "ask" } } },
    }))
    .await;
    let mut client = gateway.client(STATELESS).await;
    for name in ["s__echo", "s__wipe", "s__pay", "unknown", "down__x"] {
        client.request("tools/call", json!({ "name": name })).await;
    }
    for result in [json!({ "content": [], "isError": true }), json!({ "resultType": "input_required" })] {
        let id = client.start_call("s__work").await;
        server.call().await.reply(result);
        client.response(id).await;
    }
    let id = client.start("prompts/get", json!({ "name": "s__greet" })).await;
    server.expect("prompts/get").await.fail(json!({ "code": -1, "message": "private words" }));
    client.response(id).await;
    let id = client.start("resources/read", json!({ "uri": "file:///a" })).await;
    server.expect("resources/read").await.reply(json!({ "contents": [] }));
    client.response(id).await;
    client.tool_names().await;

    let id = client.start_call("s__work").await;
    server.call().await;
    client.hang_up(id);
    once_logged(&home, 10).await;
    client.start_call("s__work").await;
    server.call().await;
    home.run(&["key", "revoke", "test"]).await;

    let expected = [
        "tool s s__echo ok -",
        "tool s s__wipe denied -",
        "tool s s__pay refused toolbay",
        "tool - unknown failed -",
        "tool down down__x failed -",
        "tool s s__work error -",
        "tool s s__work asking -",
        "prompt s s__greet failed -",
        "resource s file:///a ok -",
        "tool s s__work cancelled -",
        "tool s s__work cancelled -",
    ];
    assert_eq!(columns(&once_logged(&home, 11).await, &["kind", "server", "tool", "outcome", "approver"]), expected);
}

#[tokio::test]
async fn calls_from_every_entry_and_process_are_in_one_log() {
    let (server, mut model) = (server(HANDSHAKE).await, FakeModel::start().await);
    let (home, gateway) = serve_config(json!({
        "mcpServers": { "s": server.entry },
        "profiles": { "default": { "servers": ["s"], "tools": { "s__work": "deny" } } },
        "model": { "base_url": model.url },
    }))
    .await;
    let (anns, admin) = (home.key(&["laptop", "--user", "ann"]).await, home.key(&["boss", "--admin"]).await);
    gateway.http_as(&anns, "/mcp").open(HANDSHAKE).await.call("s__echo").await;
    gateway.http_as(&admin, "/api/tools/call").api(Some(json!({ "name": "s__echo" }))).await;
    once_logged(&home, 2).await;
    let mut over_stdio = home.stdio().open(HANDSHAKE).await;
    over_stdio.call("s__echo").await;
    once_logged(&home, 3).await;
    for name in ["s__echo", "s__work", "unknown"] {
        home.run(&["call", name]).await;
    }
    tokio::join!(home.run(&["run", "the task"]), async {
        for name in ["s__echo", "s__work"] {
            model.asked().await.call(&[(name, json!({}))]).await;
        }
        model.asked().await.say("done").await;
    });

    let calls = logged(&home, &[]).await;
    let expected = [
        "ann ann, with key laptop default ok",
        "local key boss default ok",
        "local a client over stdio default ok",
        "local the command line default ok",
        "local the command line default denied",
        "local the command line default failed",
        "local the agent default ok",
        "local the agent default denied",
    ];
    assert_eq!(columns(&calls, &["user", "caller", "profile", "outcome"]), expected);
    assert_eq!(logged(&home, &["--key", calls[0]["key"].as_str().unwrap()]).await, calls[..1]);
    assert!(calls[2]["key"].is_null());
}

#[tokio::test]
async fn whoever_decided_is_named() {
    let server = server(HANDSHAKE).await;
    let home = home_with_profile(&server, json!({ "tools": { "s__echo": "ask" } }));
    let mut client = home.stdio().open(HANDSHAKE).await;
    for (action, response_millis) in [("accept", 1100), ("cancel", 0)] {
        let id = client.start_call("s__echo").await;
        let question = client.expect("elicitation/create").await;
        tokio::time::sleep(std::time::Duration::from_millis(response_millis)).await;
        client.answer(&question, json!({ "action": action })).await;
        client.response(id).await;
    }
    let expected = ["ok the user, in their client test", "refused the client test"];
    assert_eq!(columns(&once_logged(&home, 2).await, &["outcome", "approver"]), expected);
}

#[tokio::test]
async fn payloads_are_kept_only_where_asked_cut_and_without_the_models_key() {
    let server = server(HANDSHAKE).await;
    let home = home_with(json!({
        "mcpServers": { "s": server.entry },
        "profiles": { "audit": { "logPayloads": true } },
        "model": { "api_key": "sk-0123456789" },
    }));
    home.run(&["call", "s__echo", "a=private"]).await;
    home.run(&["call", "s__echo", "a=sk-0123456789", "--profile", "audit"]).await;
    let long = json!({ "a": "好".repeat(40_000) }).to_string();
    home.run_with_input(&["call", "s__echo", "-", "--profile", "audit"], &long).await;
    home.run(&["call", &format!("sk-0123456789{}", "x".repeat(999))]).await;

    let whole = async |id| serde_json::from_str::<Value>(&home.run(&["logs", id, "--json"]).await.stdout).unwrap();
    let (plain, kept, cut) = (whole("1").await, whole("2").await, whole("3").await);
    assert_eq!(
        [&plain["hasPayload"], &plain["arguments"], &plain["result"]],
        [&json!(false), &json!(null), &json!(null)]
    );
    assert_eq!(plain["requestBytes"], r#"{"name":"s__echo","arguments":{"a":"private"}}"#.len());
    assert_eq!((&kept["hasPayload"], &kept["arguments"]), (&json!(true), &json!(r#"{"a":"[redacted key]"}"#)));
    assert_has(home.run(&["logs", "2"]).await.stdout, r#"result: {"content":"#);
    for text in [&cut["arguments"], &cut["result"]].map(|text| text.as_str().unwrap()) {
        assert!((65_530..=65_536).contains(&text.len()) && text.ends_with("好…"));
    }
    assert_eq!(whole("4").await["tool"].as_str().unwrap().len(), 256);
    let stored = String::from_utf8_lossy(&std::fs::read(home.path().join("state.db")).unwrap()).into_owned();
    assert!(stored.contains("[redacted key]") && !stored.contains("private") && !stored.contains("sk-0123456789"));
}

#[tokio::test]
async fn a_burst_from_processes_that_then_end_is_counted_exactly() {
    const CALLS: usize = 3000;
    let home = home_with(json!({ "mcpServers": { "m": { "builtin": "memory" } } }));
    let burst = async |name: &str| {
        let mut client = home.stdio().open(HANDSHAKE).await;
        for _ in 0..CALLS / 100 {
            let mut ids = Vec::new();
            for index in 0..100 {
                ids.push(client.start_call(&format!("{name}{}", index % 10)).await);
            }
            for id in ids {
                client.response(id).await;
            }
        }
        let mut process = client.process.take().unwrap();
        drop(client);
        soon("the process to end", process.wait()).await.unwrap();
    };
    tokio::join!(burst("a"), burst("b"));
    assert!(logged(&home, &[]).await.iter().map(|call| call["id"].as_u64().unwrap()).eq(1..=2 * CALLS as u64));
    assert_eq!(logged(&home, &["--tool", "b7"]).await.len(), CALLS / 10);
}

#[cfg(unix)]
#[tokio::test]
async fn calls_that_a_stop_cuts_short_are_logged() {
    let mut server = server(HANDSHAKE).await;
    let mut home = home_with_profile(&server, json!({ "tools": { "s__echo": "ask" } }));
    home.env.push(("TOOLBAY_DRAIN_SECONDS", "1".into()));
    let (mut gateway, admin) = (home.serve().await, home.key(&["boss", "--admin"]).await);
    let _page = gateway.http_as(&admin, "/api/approvals/watch").http(reqwest::Method::GET).send().await.unwrap();
    let mut client = gateway.client(HANDSHAKE).await;
    client.start_call("s__echo").await;
    eventually("the call to wait", async || home.run(&["approve"]).await.stdout.contains("s__echo")).await;
    client.start_call("s__work").await;
    server.call().await;
    gateway.terminate();
    soon("the gateway to end", gateway.process.wait()).await.unwrap();
    let mut tools = columns(&logged(&home, &[]).await, &["tool"]);
    tools.sort();
    assert_eq!(tools, ["s__echo", "s__work"]);
}
