//! A call that did not succeed is logged with its cause, whether or not the profile keeps payloads.

use toolbay_testkit::tool;

use super::*;

async fn get_causes(home: &Home, count: usize) -> Vec<String> {
    columns(&once_logged(home, count).await, &["cause"])
}

#[tokio::test]
async fn the_gateways_own_causes_are_logged_without_payloads() {
    let mut script = Script::new(HANDSHAKE);
    script.tools.extend([tool("wipe"), tool("pay")]);
    let mut server = FakeServer::stdio(script).await;
    let slow_server = FakeServer::stdio(Script::new(HANDSHAKE)).await.with("timeout", 1);
    let (home, gateway) = serve_config(json!({
        "mcpServers": { "s": server.entry, "slow": slow_server.entry, "down": { "command": "no-such-program" } },
        "profiles": { "default": { "tools": { "s__wipe": "deny", "s__pay": "ask" } } },
    }))
    .await;
    let mut client = gateway.client(HANDSHAKE).await;
    for name in ["s__echo", "unknown", "s__wipe", "s__pay", "down__x", "slow__work"] {
        client.request("tools/call", json!({ "name": name })).await;
    }
    let id = client.start_call("s__work").await;
    server.call().await.reply(json!({ "content": [{ "type": "text", "text": "private" }], "isError": true }));
    client.response(id).await;
    let id = client.start_call("s__work").await;
    server.call().await.peer.send("!exit 3");
    client.response(id).await;
    client.start_call("s__work").await;
    server.call().await;
    home.run(&["key", "revoke", "test"]).await;

    let causes = get_causes(&home, 9).await;
    assert_eq!(causes[..3], ["-", "unknown tool: unknown", "s__wipe is denied in profile `default`"]);
    assert_has(&causes[3], "refused by toolbay: this needs a person's approval");
    assert_has(&causes[4], "no-such-program");
    assert_has(&causes[5], "server `slow` timed out");
    assert_eq!(causes[6], "the tool returned a result with `isError: true`");
    assert_has(&causes[7], "server `s` exited with code 3");
    assert_has(&causes[8], "revoked");
    assert_has(home.run(&["logs", "6"]).await.stdout, &causes[5]);
}

#[tokio::test]
async fn a_servers_error_message_is_logged_only_with_payloads_and_its_code_always() {
    let mut server = server(HANDSHAKE).await;
    let home = home_with(json!({
        "mcpServers": { "s": server.entry },
        "profiles": { "audit": { "logPayloads": true } },
        "model": { "api_key": "sk-0123456789" },
    }));
    for profile in ["default", "audit"] {
        let command = ["call", "s__work", "--profile", profile];
        tokio::join!(home.run(&command), async {
            server.call().await.fail(json!({ "code": -32001, "message": "no account for sk-0123456789" }));
        });
    }
    home.run(&["call", "unknown"]).await;
    let expected = [
        "the server returned JSON-RPC error -32001",
        "the server returned JSON-RPC error -32001: no account for [redacted key]",
        "unknown tool: unknown",
    ];
    assert_eq!(get_causes(&home, 3).await, expected);
}
