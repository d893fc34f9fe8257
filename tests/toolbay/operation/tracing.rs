//! Trace context on its way from a client to a server.

use toolbay_testkit::Seen;

use super::*;

const PARENT: &str = "00-1234567890abcdef1234567890abcdef-1234567890abcdef-01";
const OTHER: &str = "00-ffffffffffffffffffffffffffffffff-ffffffffffffffff-00";
const NAMES: [&str; 3] = ["traceparent", "tracestate", "baggage"];

fn in_meta(seen: &Seen) -> [Option<&str>; 3] {
    NAMES.map(|name| seen.params()["_meta"][name].as_str())
}

fn in_headers(seen: &Seen) -> [Option<&str>; 3] {
    NAMES.map(|name| seen.headers.get(name).map(|value| value.to_str().unwrap()))
}

#[tokio::test]
async fn it_reaches_every_kind_of_server_from_meta_or_from_headers_and_none_is_invented() {
    for mut server in every_kind_of_server().await {
        let is_remote = server.entry["url"].is_string();
        if is_remote {
            server.entry["forwardBaggage"] = true.into();
        }
        let (home, gateway) = serve(&server).await;
        let mut expect = async |context: [Option<&str>; 3]| {
            let seen = server.expect("tools/call").await;
            assert_eq!((in_meta(&seen), in_headers(&seen)), (context, context.map(|one| one.filter(|_| is_remote))));
            assert_ne!(seen.params()["_meta"], json!({}));
        };
        let whole = [Some(PARENT), Some("a=1,b=2"), Some("user=ann")];
        let meta = json!({ "traceparent": PARENT, "tracestate": "a=1,b=2", "baggage": "user=ann" });
        let over_sse = gateway.sse().await.open(HANDSHAKE).await;
        for mut client in [gateway.client(HANDSHAKE).await, gateway.client(STATELESS).await, over_sse] {
            let headers =
                [("traceparent", PARENT), ("tracestate", "a=1"), ("tracestate", "b=2"), ("baggage", "user=ann")];
            let request = echo(&mut client, json!({}));
            fetch(headers.into_iter().fold(request, |request, (name, value)| request.header(name, value))).await;
            expect(whole).await;
            fetch(echo(&mut client, meta.clone())).await;
            expect(whole).await;
            fetch(echo(&mut client, json!({}))).await;
            expect([None; 3]).await;
        }
        for era in ERAS {
            home.stdio().open(era).await.result("tools/call", json!({ "name": "s__echo", "_meta": meta })).await;
            expect(whole).await;
        }
    }
}

#[tokio::test]
async fn meta_wins_over_headers_and_what_is_malformed_is_not_copied_and_fails_no_call() {
    let mut server = FakeServer::http(Script::new(HANDSHAKE)).await.with("forwardBaggage", true);
    let (_home, gateway) = serve(&server).await;
    let mut client = gateway.client(STATELESS).await;
    let own = echo(&mut client, json!({ "traceparent": PARENT }));
    fetch(own.header("traceparent", OTHER).header("tracestate", "other=1").header("baggage", "b=1")).await;
    assert_eq!(in_meta(&server.expect("tools/call").await), [Some(PARENT), None, Some("b=1")]);

    for wrong in ["none".into(), PARENT.to_uppercase(), format!("{PARENT}-more"), OTHER.replace('f', "0")] {
        fetch(echo(&mut client, json!({})).header("traceparent", wrong).header("tracestate", "a=1")).await;
        assert_eq!(server.expect("tools/call").await.params().get("_meta"), None);
    }
    for baggage in [json!("a=1\r\nx-more: 1"), json!("a".repeat(10_000)), json!(7)] {
        assert_has(fetch(echo(&mut client, json!({ "traceparent": "none", "baggage": baggage }))).await.1, "result");
        let seen = server.expect("tools/call").await;
        assert_eq!((in_headers(&seen), &seen.params()["_meta"]["baggage"]), ([None; 3], &baggage));
    }
}

#[tokio::test]
async fn a_header_in_the_config_is_not_replaced() {
    let mut server = FakeServer::http(Script::new(STATELESS)).await.with("headers", json!({ "Baggage": "team=a" }));
    server.entry["forwardBaggage"] = true.into();
    let (_home, gateway) = serve(&server).await;
    fetch(echo(&mut gateway.client(STATELESS).await, json!({ "baggage": "team=b" }))).await;
    assert_eq!(in_headers(&server.expect("tools/call").await), [None, None, Some("team=a")]);
}

#[tokio::test]
async fn baggage_is_withheld_from_a_remote_server_by_default() {
    for mut server in every_kind_of_server().await {
        let (_home, gateway) = serve(&server).await;
        let mut client = gateway.client(STATELESS).await;
        let expected = server.entry["url"].is_null().then_some("user=ann");
        let in_header = echo(&mut client, json!({ "traceparent": PARENT })).header("baggage", "user=ann");
        for request in [in_header, echo(&mut client, json!({ "traceparent": PARENT, "baggage": "user=ann" }))] {
            fetch(request).await;
            let seen = server.expect("tools/call").await;
            assert_eq!((in_meta(&seen), in_headers(&seen)[2]), ([Some(PARENT), None, expected], None));
        }
    }
}
