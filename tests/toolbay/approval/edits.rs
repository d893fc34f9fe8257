//! An approval covers the server entry that was shown, and no replacement of it.

use super::{client::retry, *};

const LIST_CHANGED: &str = "notifications/tools/list_changed";

fn edit_config(home: &Home, edit: impl FnOnce(&mut Value)) {
    let file = home.path().join("config.json");
    let mut config = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    edit(&mut config);
    std::fs::write(file, config.to_string()).unwrap();
}

/// Adds a server in the same edit, whose tools show that the edit is in effect.
async fn apply_edit(home: &Home, client: &mut Client, server_name: &str, key: &str, value: Value) {
    edit_config(home, |config| {
        config["mcpServers"][server_name][key] = value;
        config["mcpServers"]["marker"] = json!({ "builtin": "memory" });
    });
    let is_applied = async || client.tool_names().await.iter().any(|name| name.starts_with("marker__"));
    toolbay_testkit::eventually("the edit to apply", is_applied).await;
}

#[tokio::test]
async fn a_call_fails_if_its_server_was_edited_while_it_waited() {
    let mut replacement = FakeServer::http(Script::new(HANDSHAKE)).await;
    for (mut server, key, value) in [
        (server(HANDSHAKE).await, "env", json!({ "STAGE": "production" })),
        (server(HANDSHAKE).await, "cwd", json!("/")),
        (FakeServer::http(Script::new(HANDSHAKE)).await, "url", replacement.entry["url"].clone()),
    ] {
        let profiles = json!({ "default": { "tools": { "s__echo": "ask" } } });
        let (home, gateway) = serve_config(json!({ "mcpServers": { "s": server.entry }, "profiles": profiles })).await;
        let (mut client, mut watcher) = (gateway.client(HANDSHAKE).await, Watcher::start(&home).await);
        let id = client.start_call("s__echo").await;
        let request_id = watcher.next_id().await;
        apply_edit(&home, &mut client, "s", key, value).await;
        home.run(&["approve", &request_id]).await;
        assert_has(client.error_of(id).await, "server `s` changed");
        assert_eq!(server.count("tools/call") + replacement.count("tools/call"), 0);

        let id = client.start_call("s__echo").await;
        let request_id = watcher.next_id().await;
        edit_config(&home, |config| config["mcpServers"]["marker"]["disabled"] = true.into());
        let is_applied = async || client.tool_names().await.iter().all(|name| name.starts_with("s__"));
        toolbay_testkit::eventually("the edit to apply", is_applied).await;
        home.run(&["approve", &request_id]).await;
        assert_eq!(text_of(&result_of(&mut client, id).await), "{}", "an edit of another server does not matter");
    }
}

#[tokio::test]
async fn a_command_does_not_run_after_an_edit_of_devops_in_either_era() {
    for era in ERAS {
        for env in [json!({ "MCP_APPROVAL_MODE": "deny" }), json!({ "STAGE": "production" })] {
            let home = devops_home(json!({}));
            let mut client = home.stdio().open(era).await;
            let mut id = client.start("tools/call", touch("a")).await;
            let question = if era == STATELESS {
                result_of(&mut client, id).await
            } else {
                client.expect("elicitation/create").await
            };
            apply_edit(&home, &mut client, "devops", "env", env).await;
            if era == STATELESS {
                id = client.start("tools/call", retry(touch("a"), &question, json!({ "action": "accept" }))).await;
            } else {
                client.answer(&question, json!({ "action": "accept" })).await;
            }
            assert_has(client.error_of(id).await, "server `devops` changed");
            assert!(!has_run(&home, "a"));
        }
    }
}

#[tokio::test]
async fn an_approval_for_the_session_ends_with_an_edit_of_the_server() {
    let home = devops_home(json!({}));
    let mut client = home.stdio().open(HANDSHAKE).await;
    let id = client.start("tools/call", touch("a")).await;
    let question = client.expect("elicitation/create").await;
    client.answer(&question, json!({ "action": "accept", "content": { "decision": "session" } })).await;
    assert_has(text_of(&result_of(&mut client, id).await), "approved: true");

    edit_config(&home, |config| config["mcpServers"]["devops"]["env"] = json!({ "STAGE": "production" }));
    client.expect(LIST_CHANGED).await;
    client.start("tools/call", touch("a")).await;
    client.expect("elicitation/create").await;
}
