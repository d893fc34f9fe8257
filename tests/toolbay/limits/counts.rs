//! How many sessions, calls, copies, pages, questions, subscriptions and tasks there may be.

use toolbay_testkit::tool;

use super::*;
use crate::questions::{ELICIT, accepted, form, input_required};

#[tokio::test]
#[ignore = "takes some seconds"]
async fn there_may_be_10_000_sessions_which_share_one_process() {
    let server = server(HANDSHAKE).await;
    let (_home, gateway) = serve_capped(&server, json!({})).await;
    let (mut first, forgetful) = (gateway.client(HANDSHAKE).await, gateway.http());
    for count in 2..=11_000 {
        let response = soon("an answer", forgetful.http(Method::POST).body(HELLO).send()).await.unwrap();
        assert_eq!(response.status(), if count <= 10_000 { 200 } else { 503 });
        assert_has(response.text().await.unwrap(), if count <= 10_000 { "result" } else { "limits.sessions" });
    }
    let listen = json!({ "notifications": {} });
    assert_has(gateway.client(STATELESS).await.error("subscriptions/listen", listen).await, "limits.sessions");
    assert_served(first.call("s__echo").await);
    assert_eq!(server.peers().len(), 1);
}

#[tokio::test]
async fn a_server_may_have_1024_calls_and_the_others_go_on() {
    let (mut stuck, other) = (server(HANDSHAKE).await, server(HANDSHAKE).await);
    let home = capped(home_with(json!({ "mcpServers": { "stuck": stuck.entry, "other": other.entry } })));
    let (mut client, mut held) = (home.stdio().open(STATELESS).await, Vec::new());
    for _ in 0..1024 {
        held.push((client.start_call("stuck__work").await, stuck.call().await));
    }
    for _ in 0..2000 {
        assert_has(client.error("tools/call", json!({ "name": "stuck__echo" })).await, "(limits.calls)");
    }
    assert_served(client.call("other__echo").await);
    held[0].1.reply(text("done"));
    client.response(held[0].0).await;
    assert_served(client.call("stuck__echo").await);
}

#[tokio::test]
async fn a_session_may_have_as_many_again_while_they_wait_for_a_server_to_start() {
    let mut server = FakeServer::stdio(Script { withheld: vec!["initialize"], ..Script::new(HANDSHAKE) }).await;
    let home = capped(home(&server));
    let mut client = home.stdio().open(STATELESS).await;
    for _ in 0..4000 {
        client.start_call("s__echo").await;
    }
    for id in 2049..=4000 {
        assert_has(client.error_of(id).await, "this session has 2048 requests in flight");
    }
    server.expect("initialize").await.reply(server.script().greet());
    assert_served(client.find(|answer| answer["result"].is_object()).await["result"].take());
}

#[tokio::test]
async fn a_scoped_server_may_have_64_busy_copies_and_a_client_that_has_left_makes_room() {
    let mut server = server(HANDSHAKE).await.with("scope", "session");
    let (_home, gateway) = serve_capped(&server, json!({})).await;
    let (mut seated, call) = (Vec::new(), json!({ "name": "s__echo" }));
    for _ in 0..64 {
        let mut client = gateway.client(HANDSHAKE).await;
        seated.push((client.start_call("s__work").await, server.call().await, client));
    }
    let mut late = gateway.client(HANDSHAKE).await;
    for _ in 0..200 {
        assert_has(late.error("tools/call", call.clone()).await, "limits.copies");
    }
    let (id, work, leaving) = seated.pop().unwrap();
    let comeback = leaving.http(Method::POST).body(r#"{"jsonrpc":"2.0","id":0,"method":"ping"}"#);
    // A new stream ends the one before it, and the session has none once this one is dropped.
    let stream = leaving.http(Method::GET).send().await.unwrap();
    let cancellation = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } });
    drop(stream);
    late.result("ping", json!({})).await;
    leaving.http(Method::POST).body(cancellation.to_string()).send().await.unwrap();
    eventually("room", async || late.request("tools/call", call.clone()).await["result"].is_object()).await;
    work.peer.gone().await;
    assert_eq!(comeback.send().await.unwrap().status(), 404);
}

#[tokio::test]
#[ignore = "takes some seconds"]
async fn a_list_with_no_end_is_cut_after_10_000_pages_or_at_the_size_of_a_message() {
    for (limits, padding, pages) in [(json!({}), 0, 10_000), (json!({ "messageBytes": 100_000 }), 10_000, 10)] {
        let mut server = FakeServer::stdio(Script { withheld: vec!["tools/list"], ..Script::new(HANDSHAKE) }).await;
        let (home, gateway) = serve_capped(&server, limits).await;
        for page in 1..=pages {
            let tools = Vec::from_iter((page == pages).then(|| tool("echo")));
            let page = json!({ "tools": tools, "nextCursor": page.to_string(), "pad": "x".repeat(padding) });
            server.expect("tools/list").await.reply(page);
        }
        let mut client = gateway.client(HANDSHAKE).await;
        eventually("the list", async || client.tool_names().await == ["s__echo"]).await;
        assert_eq!(server.count("tools/list"), 0);
        assert_has(server_log(&home, &gateway).await, &format!("is cut after {pages} pages"));
    }
}

#[tokio::test]
async fn a_server_may_have_256_questions_open() {
    let mut server = server(HANDSHAKE).await;
    let (_home, gateway) = serve_capped(&server, json!({})).await;
    let mut client = gateway.client(HANDSHAKE).await;
    let (id, call) = (client.start_call("s__work").await, server.call().await);
    (1..=2000).for_each(|number| call.peer.ask(&number.to_string(), ELICIT, form()));
    for number in 257..=2000 {
        assert_has(server.answer_to(&number.to_string()).await["error"].to_string(), "256 questions are open");
    }
    for _ in 0..256 {
        client.expect(ELICIT).await;
    }
    call.reply(text("done"));
    assert_eq!(client.response(id).await["result"], text("done"));
}

#[tokio::test]
async fn a_call_may_take_32_rounds_of_input() {
    let mut server = server(STATELESS).await;
    let (_home, gateway) = serve_capped(&server, json!({})).await;
    let mut client = gateway.client(HANDSHAKE).await;
    for (last_reply, words) in [(input_required("more"), "after 32 rounds"), (text("done"), "done")] {
        let id = client.start_call("s__work").await;
        for _ in 0..32 {
            server.call().await.reply(input_required("more"));
            let question = client.expect(ELICIT).await;
            client.answer(&question, accepted()).await;
        }
        server.call().await.reply(last_reply);
        assert_has(client.response(id).await.to_string(), words);
        assert!(!client.has_received(ELICIT));
    }
}

#[tokio::test]
async fn a_session_or_a_stream_may_follow_1000_resources() {
    let templates = vec![json!({ "uriTemplate": "a://{n}", "name": "a" })];
    let server = FakeServer::stdio(Script { templates, ..Script::new(HANDSHAKE) }).await;
    let home = capped(home(&server));
    let (mut session, uri) = (home.stdio().open(HANDSHAKE).await, |number| format!("a://{number}"));
    for number in 1..=1200 {
        let answer = session.request("resources/subscribe", json!({ "uri": uri(number) })).await;
        assert_has(answer.to_string(), if number <= 1000 { "result" } else { "at most 1000 resources" });
    }
    assert_served(session.call("s__echo").await);

    let mut client = home.stdio().open(STATELESS).await;
    let listen = client.compose("subscriptions/listen", json!({ "notifications": { "resourceSubscriptions": "*" } }));
    let uris = |count| Value::from_iter((0..count).map(uri)).to_string();
    for (uris, words) in [
        (uris(1001), "at most 1000 resources"),
        (format!("[{}0]", "0,".repeat(9_000_000)), "at most 1000 resources"),
        (uris(1000), &uris(1000)),
    ] {
        client.send_text(listen.to_string().replace(r#""*""#, &uris)).await;
        assert_has(client.next_text().await, words);
    }
}

#[tokio::test]
async fn the_newest_200_tasks_are_listed() {
    let mut server = tasks::server_with_tasks(HANDSHAKE).await;
    let home = capped(home(&server));
    let (mut client, mut ids) = (home.stdio().open(HANDSHAKE).await, Vec::new());
    for number in 0..600 {
        ids.push(tasks::create(&mut client, &mut server, &number.to_string()).await.0);
    }
    let id = client.start("tasks/list", json!({})).await;
    for _ in 0..200 {
        let request = server.expect("tasks/get").await;
        request.reply(json!({ "taskId": request.params()["taskId"], "status": "working" }));
    }
    let listed = client.response(id).await["result"]["tasks"].take();
    assert!(listed.as_array().unwrap().iter().map(|task| &task["taskId"]).eq(&ids[400..]));
}
