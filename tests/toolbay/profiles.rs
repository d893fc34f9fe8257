//! What a profile keeps of the tools, and what it calls them.

use toolbay_testkit::tool;

use crate::*;

async fn with_profile(profile: Value) -> (FakeServer, Home) {
    let tools = ["read", "write", "wipe"].map(tool).into();
    let server = FakeServer::stdio(Script { tools, ..Script::new(HANDSHAKE) }).await;
    let home = home_with(json!({ "mcpServers": { "s": server.entry }, "profiles": { "default": profile } }));
    (server, home)
}

#[tokio::test]
async fn only_keeps_what_it_lists_and_a_deny_still_wins() {
    let (_server, home) =
        with_profile(json!({ "only": ["s__w*"], "tools": { "wipe": "deny", "read": "allow" } })).await;
    let mut client = plain_client(&home, &["stdio"]).await;
    assert_eq!(client.tool_names().await, ["s__write"]);
    assert_has(client.error("tools/call", json!({ "name": "s__read" })).await, "denied");
}

#[tokio::test]
async fn a_renamed_tool_is_called_by_its_new_name_alone_even_before_it_is_listed() {
    let profile = json!({ "rename": { "s__read": "cat" }, "describe": { "s__read": "打印 \"a\" file" } });
    let (mut server, home) = with_profile(profile).await;
    let answer = async {
        let call = server.call().await;
        assert_eq!(call.params()["name"], "read");
        call.reply(text("done"));
    };
    assert_eq!(tokio::join!(home.run(&["call", "cat", "{}"]), answer).0.stdout, "done\n");
    let mut client = plain_client(&home, &["stdio"]).await;
    let listed = client.result("tools/list", json!({})).await["tools"][0].take();
    assert_eq!((&listed["name"], &listed["description"]), (&json!("cat"), &json!("打印 \"a\" file")));
    assert_has(client.error("tools/call", json!({ "name": "s__read" })).await, "unknown tool");
}

#[tokio::test]
async fn a_new_name_escapes_no_rule_and_displaces_the_tool_that_had_it() {
    let rename = json!({ "wipe": "tidy", "write": "s__read" });
    let (_server, home) = with_profile(json!({ "rename": rename, "tools": { "s__wipe": "deny" } })).await;
    let names = plain_client(&home, &["stdio"]).await.tool_names().await;
    assert!(matches!(&names[..], [read, write] if read.starts_with("s__read_") && write == "s__read"), "{names:?}");
}

#[tokio::test]
async fn a_bad_rename_is_an_error_and_one_that_matches_nothing_a_warning() {
    for (rename, code, complaint) in [
        (json!({ "read": "a b" }), 1, "1 to 48 of A-Z"),
        (json!({ "read": "x", "write": "x" }), 1, "two tools are renamed to `x`"),
        (json!({ "s__*": "x" }), 1, "no pattern"),
        (json!({ "raed": "x" }), 0, r#""raed" matches no tool"#),
    ] {
        let (_server, home) = with_profile(json!({ "rename": rename })).await;
        let output = home.run(&["tools"]).await;
        assert_eq!(output.code, code);
        assert_has(output.stderr, complaint);
    }
}

#[tokio::test]
async fn a_tool_cannot_pass_for_another_servers_but_can_be_denied_by_its_own_name() {
    let server = FakeServer::stdio(Script { tools: vec![tool("a__read")], ..Script::new(HANDSHAKE) }).await;
    for profile in [json!({ "only": ["a__*"] }), json!({ "tools": { "a__read": "deny" } })] {
        let home = home_with(json!({ "mcpServers": { "b": server.entry }, "profiles": { "default": profile } }));
        assert!(plain_client(&home, &["stdio"]).await.tool_names().await.is_empty());
    }
}
