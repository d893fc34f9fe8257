//! `limits.bufferBytes` and `limits.spillBytes`: requests wait or are refused unsent, and results spill.

use futures_util::future::join_all;
use tokio::{io::AsyncReadExt, net::TcpStream};
use toolbay_testkit::Seen;

use super::{queues::Frozen, *};

fn build_call(size: usize) -> Value {
    json!({ "name": "s__work", "arguments": { "data": "x".repeat(size) } })
}

/// Has a different letter for each index, and an offset every few bytes, so that a misplaced chunk shows.
fn build_payload(index: usize, size: usize) -> String {
    (0..size / 16).map(|offset| format!("{}{offset:015}", char::from(b'a' + index as u8))).collect()
}

fn reply_with_text(call: &Seen, payload: &str) {
    call.reply_text(&format!(r#"{{"content":[{{"type":"text","text":"{payload}"}}]}}"#));
}

/// Has the server answer `count` calls at once, and returns the responses with their bodies unread.
async fn start_unread_calls(
    client: &mut Client,
    server: &mut FakeServer,
    count: usize,
    size: usize,
) -> Vec<reqwest::Response> {
    let requests = Vec::from_iter((0..count).map(|index| {
        let request = client.compose("tools/call", json!({ "name": "s__work", "arguments": { "index": index } }));
        client.http(Method::POST).body(request.to_string()).send()
    }));
    let answer_calls = async {
        let mut calls = Vec::new();
        while calls.len() < count {
            calls.push(server.call().await);
        }
        for call in calls {
            reply_with_text(
                &call,
                &build_payload(call.params()["arguments"]["index"].as_u64().unwrap() as usize, size),
            );
        }
    };
    let (responses, ()) = tokio::join!(soon("the responses", join_all(requests)), answer_calls);
    responses.into_iter().map(Result::unwrap).collect()
}

/// Begins a POST in the client's session, for a test that controls when its body is sent.
async fn send_head(gateway: &Serving, client: &Client, framing_header: &str) -> TcpStream {
    let address = gateway.url.trim_start_matches("http://");
    let mut socket = TcpStream::connect(address).await.unwrap();
    let head = format!(
        "POST /mcp HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {}\r\nmcp-session-id: {}\r\n\
         content-type: application/json\r\nconnection: close\r\n{framing_header}\r\n\r\n",
        gateway.key,
        client.session_id()
    );
    socket.write_all(head.as_bytes()).await.unwrap();
    socket
}

async fn read_response(mut socket: TcpStream) -> String {
    let mut response = String::new();
    soon("the response", socket.read_to_string(&mut response)).await.unwrap();
    response
}

#[cfg(target_os = "linux")]
fn count_spill_files(home: &Home, gateway: &Serving) -> usize {
    let descriptors = std::fs::read_dir(format!("/proc/{}/fd", gateway.process.id().unwrap())).unwrap();
    let targets = descriptors.flatten().flat_map(|descriptor| std::fs::read_link(descriptor.path()));
    targets.filter(|target| target.starts_with(home.path()) && target.to_string_lossy().ends_with("(deleted)")).count()
}

#[tokio::test]
async fn results_that_do_not_fit_are_spilled_and_arrive_whole() {
    let json_server = FakeServer::http(Script { json_bodies: true, ..Script::new(HANDSHAKE) }).await;
    for mut server in [server(HANDSHAKE).await, FakeServer::http(Script::new(HANDSHAKE)).await, json_server] {
        let (home, gateway) = serve_capped(&server, json!({ "bufferBytes": 4 * MIB })).await;
        let mut client = gateway.client(HANDSHAKE).await;
        let responses = start_unread_calls(&mut client, &mut server, 3, 12 * MIB).await;
        assert_served(client.call("s__echo").await);
        #[cfg(target_os = "linux")]
        assert!(count_spill_files(&home, &gateway) >= 3);

        for (index, response) in responses.into_iter().enumerate() {
            assert!(response.text().await.unwrap().contains(&format!(r#""{}""#, build_payload(index, 12 * MIB))));
        }
        #[cfg(target_os = "linux")]
        eventually("the spill files to close", async || count_spill_files(&home, &gateway) == 0).await;
    }
}

#[tokio::test]
async fn a_spilled_result_keeps_its_place_on_a_stream() {
    let mut server = server(HANDSHAKE).await;
    let (home, gateway) = serve_capped(&server, json!({ "bufferBytes": MIB })).await;
    let payload = build_payload(0, MIB);
    for client in [home.stdio(), home.stdio_of(&["stdio", "--shared"]), gateway.sse().await] {
        let mut client = client.open(HANDSHAKE).await;
        let id = client.start("tools/call", json!({ "name": "s__work", "_meta": { "progressToken": 1 } })).await;
        let call = server.call().await;
        let progress = json!({ "progressToken": call.params()["_meta"]["progressToken"], "progress": 1 });
        call.peer.notify("notifications/progress", progress);
        reply_with_text(&call, &payload);
        assert_served(client.call("s__echo").await);
        assert!(text_of(&client.response(id).await["result"]) == payload);
        assert!(client.has_received("notifications/progress"));
    }
}

#[tokio::test]
async fn past_the_spill_limit_the_error_says_that_the_call_ran() {
    let mut server = server(HANDSHAKE).await;
    let (_home, gateway) = serve_capped(&server, json!({ "bufferBytes": MIB, "spillBytes": 2 * MIB })).await;
    let mut client = gateway.client(HANDSHAKE).await;
    let id = client.start_call("s__work").await;
    reply_with_text(&server.call().await, &build_payload(0, 4 * MIB));
    let error = client.error_of(id).await;
    for expected in ["the call ran", "limits.bufferBytes", "limits.spillBytes"] {
        assert_has(&error, expected);
    }
    assert_served(client.call("s__echo").await);
}

#[tokio::test]
async fn arguments_are_released_once_nothing_can_resend_them() {
    for (index, mut server) in every_kind_of_server().await.into_iter().enumerate() {
        let (_home, gateway) = serve_capped(&server, json!({ "bufferBytes": 2 * MIB })).await;
        let is_stateless_server = index % 2 == 1;
        for era in ERAS.into_iter().filter(|era| *era == STATELESS || !is_stateless_server) {
            let mut client = gateway.client(era).await;
            // The client's share has room for one of these, and none is answered.
            for _ in 0..3 {
                client.start("tools/call", build_call(300 * KIB)).await;
                assert_eq!(server.call().await.params()["arguments"]["data"].as_str().unwrap().len(), 300 * KIB);
            }
        }
    }
}

#[tokio::test]
async fn a_stateless_client_can_answer_a_question_after_its_arguments_were_released() {
    let mut server = server(STATELESS).await;
    let (_home, gateway) = serve_capped(&server, json!({})).await;
    let mut client = gateway.client(STATELESS).await;
    let mut call = build_call(300 * KIB);
    let id = client.start("tools/call", call.clone()).await;
    let seen = server.call().await;
    assert_served(client.call("s__echo").await);
    seen.reply(json!({ "resultType": "input_required", "requestState": "state" }));
    call["requestState"] = client.response(id).await["result"]["requestState"].take();

    let mut altered = call.clone();
    altered["arguments"]["extra"] = true.into();
    assert_has(client.error("tools/call", altered).await, "was not issued for");
    client.start("tools/call", call).await;
    assert_eq!(server.call().await.params()["requestState"], "state");
}

#[tokio::test]
async fn a_client_at_its_share_waits_while_small_calls_and_other_clients_go_on() {
    // A stateless server may ask for input, so the arguments of a session's call are kept until its answer.
    let mut server = server(STATELESS).await;
    let (_home, gateway) = serve_capped(&server, json!({ "bufferBytes": 16 * MIB })).await;
    let (mut greedy, mut other) = (gateway.client(HANDSHAKE).await, gateway.client(HANDSHAKE).await);
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.push(greedy.start("tools/call", build_call(MIB)).await);
    }
    let mut calls = vec![server.call().await, server.call().await];

    assert_served(greedy.call("s__echo").await);
    other.start("tools/call", build_call(MIB + 1)).await;
    assert_eq!(server.call().await.params()["arguments"]["data"].as_str().unwrap().len(), MIB + 1);

    calls.remove(0).reply(text("done"));
    calls.push(server.call().await);
    calls.iter().for_each(|call| call.reply(text("done")));
    for id in ids {
        assert_eq!(text_of(&greedy.response(id).await["result"]), "done");
    }
}

#[tokio::test]
#[ignore = "takes some seconds"]
async fn a_request_with_no_buffer_space_is_refused_unsent() {
    let (mut stuck, other) = (server(HANDSHAKE).await, server(HANDSHAKE).await);
    let servers = json!({ "s": stuck.entry, "other": other.entry });
    let home = capped(home_with(json!({ "mcpServers": servers, "limits": { "bufferBytes": 8 * MIB } })));
    let mut client = home.stdio().open(HANDSHAKE).await;
    pid(&mut client).await;
    let frozen = Frozen::new(stuck.peer().pid);
    let mut ids = Vec::new();
    for _ in 0..6 {
        ids.push(client.start("tools/call", build_call(MIB)).await);
    }
    for id in &ids[2..] {
        let error = client.error_of(*id).await;
        assert_has(&error, "was not sent");
        assert_has(&error, "limits.bufferBytes");
    }
    assert_served(client.call("other__echo").await);
    drop(frozen);
    pid(&mut client).await;
    assert_eq!(stuck.count("tools/call"), 4, "two large calls and two of `echo`");
}

#[tokio::test]
async fn a_request_larger_than_the_whole_budget_is_refused_at_once() {
    let server = server(HANDSHAKE).await;
    let (home, gateway) = serve_capped(&server, json!({ "bufferBytes": MIB })).await;
    for client in [gateway.http(), home.stdio()] {
        let mut client = client.open(HANDSHAKE).await;
        client.start("tools/call", build_call(MIB)).await;
        assert_has(next_error(&mut client).await, "limits.bufferBytes");
        let arguments = json!({ "data": "x".repeat(MIB / 2) });
        let expected = arguments.to_string();
        assert!(text_of(&client.call_with("s__echo", arguments).await) == expected);
    }
}

#[tokio::test]
async fn a_call_that_is_cancelled_while_it_waits_for_buffer_space_is_never_sent() {
    let mut server = server(STATELESS).await;
    let (_home, gateway) = serve_capped(&server, json!({ "bufferBytes": 8 * MIB })).await;
    let mut client = gateway.client(HANDSHAKE).await;
    client.start("tools/call", build_call(MIB)).await;
    let first = server.call().await;

    let waiting = client.compose("tools/call", build_call(MIB / 2));
    let (mut socket, body) = (
        send_head(&gateway, &client, &format!("content-length: {}", waiting.to_string().len())).await,
        waiting.to_string(),
    );
    assert_served(client.call("s__echo").await);
    client.cancel(waiting["id"].as_u64().unwrap()).await;
    first.reply(text("done"));
    socket.write_all(body.as_bytes()).await.unwrap();
    assert!(!read_response(socket).await.contains("jsonrpc"), "a cancelled request gets no response");
    assert_served(client.call("s__echo").await);
    assert_eq!(server.count("tools/call"), 2, "only the two of `echo`");
}

#[tokio::test]
async fn an_answer_is_admitted_although_its_own_call_fills_the_share() {
    let mut server = server(HANDSHAKE).await;
    let (_home, gateway) = serve_capped(&server, json!({ "bufferBytes": MIB })).await;
    let mut client = gateway.client(HANDSHAKE).await;
    client.start("tools/call", build_call(30 * KIB)).await;
    server.call().await.peer.ask("q", "sampling/createMessage", json!({}));
    let question = client.expect("sampling/createMessage").await;
    let answer = json!({ "text": "x".repeat(30 * KIB) });
    client.answer(&question, answer.clone()).await;
    assert!(server.answer_to("q").await["result"] == answer);
}

#[tokio::test]
async fn a_chunked_upload_that_pauses_delays_no_other() {
    let mut server = server(HANDSHAKE).await;
    let (_home, gateway) = serve_capped(&server, json!({ "bufferBytes": 4 * MIB })).await;
    let mut client = gateway.client(HANDSHAKE).await;
    let mut uploads = Vec::new();

    for size in [300 * KIB, 2 * MIB] {
        let payload = build_payload(0, size);
        let body =
            client.compose("tools/call", json!({ "name": "s__echo", "arguments": { "data": payload } })).to_string();
        let mut socket = send_head(&gateway, &client, "transfer-encoding: chunked").await;
        socket.write_all(format!("{:x}\r\n{body}\r\n", body.len()).as_bytes()).await.unwrap();
        uploads.push((socket, payload));
    }
    client.call_with("s__echo", json!({ "data": "x".repeat(300 * KIB) })).await;
    server.expect("tools/call").await;
    for (mut socket, payload) in uploads {
        socket.write_all(b"0\r\n\r\n").await.unwrap();
        assert_has(read_response(socket).await, "structuredContent");
        assert!(server.expect("tools/call").await.params()["arguments"]["data"] == payload);
    }
}

#[tokio::test]
async fn unsent_uploads_leave_spill_space_for_results() {
    let mut server = server(HANDSHAKE).await;
    let (_home, gateway) = serve_capped(&server, json!({ "bufferBytes": 16 * MIB, "spillBytes": 16 * MIB })).await;
    let mut client = gateway.client(HANDSHAKE).await;
    let body = client.compose("tools/call", build_call(11 * MIB)).to_string();
    let mut socket = send_head(&gateway, &client, "transfer-encoding: chunked").await;
    socket.write_all(format!("{:x}\r\n{body}\r\n", body.len()).as_bytes()).await.unwrap();

    let payload = build_payload(0, 8 * MIB);
    let id = client.start_call("s__work").await;
    reply_with_text(&server.call().await, &payload);
    assert!(text_of(&client.response(id).await["result"]) == payload);

    socket.write_all(b"0\r\n\r\n").await.unwrap();
    assert_has(read_response(socket).await, "was not sent");
}
