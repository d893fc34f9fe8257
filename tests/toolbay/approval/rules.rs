//! The rule `ask`, and who reaches `devops` at all.

use super::*;

fn asking_home(server: &FakeServer) -> Home {
    home_with(
        json!({ "mcpServers": { "s": server.entry }, "profiles": { "default": { "tools": { "s__work": "ask" } } } }),
    )
}

#[tokio::test]
async fn a_server_hears_of_a_call_only_once_it_is_approved_and_progress_keeps_rising() {
    let mut server = server(HANDSHAKE).await;
    let home = asking_home(&server);
    let (gateway, mut watcher) = (home.serve().await, Watcher::start(&home).await);
    let mut client = gateway.client(HANDSHAKE).await;
    let params = json!({ "name": "s__work", "arguments": { "path": "好" }, "_meta": { "progressToken": 1 } });

    let refused = client.start("tools/call", json!({ "name": "s__work" })).await;
    home.run(&["approve", &watcher.next_id().await, "--deny"]).await;
    assert_has(failure_of(&result_of(&mut client, refused).await), "Refused by");

    let approved = client.start("tools/call", params.clone()).await;
    let request = watcher.next().await;
    assert_eq!(
        (&request["tool"], &request["subject"], &request["caller"]),
        (&json!("s__work"), &json!(r#"{"path":"好"}"#), &json!("key test"))
    );
    assert_eq!(server.count("tools/call"), 0);
    home.run(&["approve", request["id"].as_str().unwrap()]).await;
    let call = server.call().await;
    assert_eq!(call.params()["arguments"], params["arguments"]);
    for progress in [0, 1] {
        call.peer.notify(
            "notifications/progress",
            json!({ "progressToken": call.params()["_meta"]["progressToken"], "progress": progress }),
        );
    }
    let from_the_server = client
        .find(|message| message["method"] == "notifications/progress" && message["params"]["message"].is_null())
        .await;
    assert_eq!(from_the_server["params"]["progress"], 1);
    call.reply(text("done"));
    assert_eq!(text_of(&result_of(&mut client, approved).await), "done");
}

#[tokio::test]
async fn an_approval_lasts_through_a_servers_own_question_and_no_further() {
    let mut server = server(STATELESS).await;
    let home = asking_home(&server);
    let (gateway, mut watcher) = (home.serve().await, Watcher::start(&home).await);
    let mut client = gateway.client(STATELESS).await;
    let id = client.start_call("s__work").await;
    let request = watcher.next_id().await;
    assert_has(home.run(&["approve", &request, "--session"]).await.stderr, "has no session");
    home.run(&["approve", &request]).await;
    server.call().await.reply(json!({ "resultType": "input_required", "requestState": "its own" }));
    let state = result_of(&mut client, id).await["requestState"].take();

    let retry = json!({ "name": "s__work", "arguments": {}, "requestState": state, "inputResponses": { "q": {} } });
    let id = client.start("tools/call", retry.clone()).await;
    let call = server.call().await;
    assert_eq!(
        (&call.params()["requestState"], &call.params()["inputResponses"]),
        (&json!("its own"), &retry["inputResponses"])
    );
    call.reply(text("done"));
    assert_eq!(text_of(&result_of(&mut client, id).await), "done");
    assert_has(client.error("tools/call", retry).await, "has been used");
}

#[tokio::test]
async fn the_rule_asks_once_even_where_the_built_in_would_not() {
    let devops =
        json!({ "builtin": "devops", "prefix": "ops", "allow": ["touch"], "env": { "MCP_APPROVAL_MODE": "auto" } });
    let home = home_with(
        json!({ "mcpServers": { "d": devops }, "profiles": { "default": { "tools": { "ops__run_*": "ask" } } } }),
    );
    let mut client = home.stdio_of(&["devops"]).open(HANDSHAKE).await;
    let id = client.start("tools/call", touch("a")).await;
    let question = client.expect("elicitation/create").await;
    tokio::time::sleep(HUMAN_RESPONSE_TIME).await;
    client.answer(&question, json!({ "action": "accept" })).await;
    assert_has(text_of(&result_of(&mut client, id).await), "approved: true");
    assert_eq!(record(&home).await, ["touch a: once by the user, in their client test"]);
}

#[tokio::test]
async fn a_rule_may_name_a_tool_bare_and_one_that_matches_nothing_is_pointed_out() {
    let rules = json!({ "save_variable": "deny", "m__get_varable": "ask" });
    let home = home_with(
        json!({ "mcpServers": { "m": { "builtin": "memory" } }, "profiles": { "default": { "tools": rules } } }),
    );
    let listed = home.run(&["tools"]).await;
    assert!(listed.stdout.contains("m__get_variable") && !listed.stdout.contains("m__save_variable"));
    assert_eq!(listed.stderr, "warning: the rule \"m__get_varable\" matches no tool\n");
}

#[tokio::test]
async fn another_user_reaches_devops_and_a_memory_file_only_through_a_profile_that_names_them() {
    let servers = json!({ "devops": { "builtin": "devops" }, "own": { "builtin": "memory" }, "file": { "builtin": "memory", "file": "m.json" } });
    let (home, gateway) =
        serve_config(json!({ "mcpServers": servers, "profiles": { "ops": { "servers": ["devops", "file"] } } })).await;
    for (flags, expected) in [
        (&[][..], &["devops", "file", "own"][..]),
        (&["--user", "bob"], &["own"]),
        (&["--user", "bob", "--profile", "ops"], &["devops", "file"]),
    ] {
        let mut client = gateway.http_as(&home.key(&[&["k"], flags].concat()).await, "/mcp").open(HANDSHAKE).await;
        let mut servers: Vec<_> =
            client.tool_names().await.iter().map(|name| name.split("__").next().unwrap().to_owned()).collect();
        servers.dedup();
        assert_eq!(servers, expected);
        let called = client.request("tools/call", json!({ "name": "devops__read_local_file" })).await;
        assert_eq!(called["error"].is_null(), expected.contains(&"devops"));
    }
}
