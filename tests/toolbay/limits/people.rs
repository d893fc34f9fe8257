//! What may be put before a person for approval, and what they may sign in with.

use toolbay_testkit::IdentityProvider;

use super::*;
use crate::questions::ELICIT;

/// Its user is asked about each call of `s__echo`.
async fn asked_client(server: &FakeServer) -> (Home, Client) {
    let profiles = json!({ "default": { "tools": { "s__echo": "ask" } } });
    let home = capped(home_with(json!({ "mcpServers": { "s": server.entry }, "profiles": profiles })));
    let client = home.stdio().open(HANDSHAKE).await;
    (home, client)
}

#[tokio::test]
async fn one_caller_may_have_100_calls_waiting_for_approval() {
    let server = server(HANDSHAKE).await;
    let (_home, mut client) = asked_client(&server).await;
    let (first, question) = (client.start_call("s__echo").await, client.expect(ELICIT).await);
    for _ in 1..100 {
        client.start_call("s__echo").await;
        client.expect(ELICIT).await;
    }
    for _ in 0..200 {
        assert_has(failure_of(&client.call("s__echo").await), "100 of this caller's calls are waiting");
    }
    client.answer(&question, json!({ "action": "accept" })).await;
    assert_served(client.response(first).await["result"].take());
}

#[tokio::test]
async fn a_person_is_shown_up_to_1_mib_of_arguments() {
    let server = server(HANDSHAKE).await;
    let (_home, mut client) = asked_client(&server).await;
    let arguments = |bytes: usize| json!({ "a": "x".repeat(bytes - r#"{"a":""}"#.len()) });
    for bytes in [MIB + 1, 10 * MIB] {
        assert_has(failure_of(&client.call_with("s__echo", arguments(bytes)).await), "over the 1048576 bytes");
    }
    client.start("tools/call", json!({ "name": "s__echo", "arguments": arguments(MIB) })).await;
    assert!(client.expect(ELICIT).await.to_string().len() > MIB);
}

#[tokio::test]
async fn an_access_token_may_have_32_kib() {
    let provider = IdentityProvider::start().await;
    let home =
        capped(home_with(json!({ "oidc": provider.settings(json!([{ "everyone": true, "profiles": "default" }])) })));
    let gateway = home.serve().await;
    let token = |padding: usize| provider.token("ann", json!({ "pad": "x".repeat(padding) }));
    // Base64 makes four bytes of three.
    let most = (32 * KIB - token(0).len()) * 3 / 4;
    for padding in [most + 2, most * 3 / 2] {
        let refusal = gateway.http_as(&token(padding), "/mcp").http(Method::POST).body(HELLO).send().await.unwrap();
        assert_eq!(refusal.status(), 401);
        assert_has(refusal.text().await.unwrap(), "the token is over the limit of 32 KiB");
    }
    let oversized_head = gateway.http_as(&token(8 * most), "/mcp").http(Method::POST).body(HELLO).send().await;
    // The connection is closed on unread input, which may reset it before the status is read.
    assert!(
        oversized_head.as_ref().map_or_else(reqwest::Error::is_request, |response| response.status() == 431),
        "{oversized_head:?}"
    );
    gateway.http_as(&token(most - 1), "/mcp").open(HANDSHAKE).await;
}
