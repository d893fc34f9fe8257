//! What may wait for a peer that does not read.

use rustix::process::{Pid, Signal, kill_process};

use super::*;

const UPDATED: &str = "notifications/resources/updated";

/// A process that does nothing until this is dropped.
pub struct Frozen(Pid);

impl Frozen {
    pub fn new(id: u32) -> Self {
        let process = Pid::from_raw(id.cast_signed()).unwrap();
        kill_process(process, Signal::STOP).unwrap();
        Self(process)
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        let _has_ended = kill_process(self.0, Signal::CONT);
    }
}

#[tokio::test]
async fn a_client_that_is_8_mib_behind_misses_notifications_but_no_answer_and_holds_up_nobody() {
    let mut server = server(HANDSHAKE).await;
    let (_home, gateway) = serve_capped(&server, json!({})).await;
    let mut stalled = gateway.client(HANDSHAKE).await;
    // Beyond the limit, there is room for as much again in the write under way, and for some in the socket.
    for (sent, heard) in [(8, 8..=8), (60, 8..=40)] {
        let request = stalled.compose("tools/call", json!({ "name": "s__work", "_meta": { "progressToken": 1 } }));
        let (unread, ()) = tokio::join!(stalled.http(Method::POST).body(request.to_string()).send(), async {
            let (call, message) = (server.call().await, "x".repeat(MIB));
            let token = &call.params()["_meta"]["progressToken"];
            let params = |number| format!(r#"{{"progressToken":{token},"progress":{number},"message":"{message}"}}"#);
            for params in (0..sent).map(params) {
                call.peer.send(format!(r#"{{"jsonrpc":"2.0","method":"notifications/progress","params":{params}}}"#));
            }
            call.reply(text("done"));
        });
        assert_served(gateway.client(STATELESS).await.call("s__echo").await);
        let stream = soon("the stream", unread.unwrap().text()).await.unwrap();
        let count = stream.lines().filter(|line| line.len() > MIB).count();
        assert!(heard.contains(&count), "{count} of {sent}");
        assert_has(stream.trim_end().lines().next_back().unwrap(), "done");
    }
}

#[tokio::test]
async fn a_session_with_no_stream_is_kept_64_kib() {
    let resources = vec![json!({ "uri": "a://x", "name": "x" })];
    let server = FakeServer::stdio(Script { resources, ..Script::new(HANDSHAKE) }).await;
    let (_home, gateway) = serve_capped(&server, json!({})).await;
    let mut client = gateway.http();
    client.result("initialize", json!({ "protocolVersion": HANDSHAKE })).await;
    client.result("resources/subscribe", json!({ "uri": "a://x" })).await;
    let update = |pad: &str| server.peer().notify(UPDATED, json!({ "uri": "a://x", "pad": pad }));
    (0..2000).for_each(|_| update(&"x".repeat(KIB - 128)));
    assert_served(client.call("s__echo").await);

    client.open_stream().await;
    update("last");
    let mut kept = 0;
    while client.expect(UPDATED).await["params"]["pad"] != "last" {
        kept += 1;
    }
    assert!((64..=66).contains(&kept), "{kept}");
}

#[tokio::test]
#[ignore = "takes some seconds"]
async fn calls_are_refused_once_256_mib_wait_for_a_server() {
    let (stuck, other) = (server(HANDSHAKE).await, server(HANDSHAKE).await);
    let servers = json!({ "stuck": stuck.entry, "other": other.entry });
    let home = capped(home_with(json!({ "mcpServers": servers, "limits": { "bufferBytes": 2048 * MIB } })));
    let mut client = home.stdio().open(HANDSHAKE).await;
    client.call("stuck__echo").await;
    let _frozen = Frozen::new(stuck.peer().pid);
    let params = format!(r#"{{"name":"stuck__work","arguments":{{"a":"{}"}}}}"#, "x".repeat(MIB));
    for id in 1..=350 {
        client.send_text(format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{params}}}"#)).await;
    }
    let first = client.find(|answer| answer["error"].is_object()).await;
    // The write under way holds some more.
    assert!((257..=320).contains(&first["id"].as_u64().unwrap()), "{first}");
    assert_has(first.to_string(), "is not reading its input, of which 256 MiB wait");
    assert_served(client.call("other__echo").await);
}

#[tokio::test]
async fn a_shared_client_may_have_4096_requests_or_64_mib_waiting_for_a_gateway() {
    let server = server(HANDSHAKE).await;
    let (home, gateway) = serve_capped(&server, json!({})).await;
    for (padding, room, sent) in [(0, 4096, 6000), (8 * MIB, 8, 12)] {
        let frozen = Frozen::new(gateway.process.id().unwrap());
        let mut client = home.stdio_of(&["stdio", "--shared"]).open(STATELESS).await;
        let request = |id| format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"x","pad":"{}"}}"#, "x".repeat(padding));
        for id in 1..=sent {
            client.send_text(request(id)).await;
        }
        for id in room + 1..=sent {
            assert_has(client.error_of(id).await, "4096 requests or 64 MiB are waiting");
        }
        drop(frozen);
        for id in 1..=room {
            assert_has(client.error_of(id).await, "send `initialize` first");
        }
    }
}

#[tokio::test]
async fn the_last_32_kib_of_a_servers_log_are_kept() {
    let server = server(HANDSHAKE).await;
    let (home, gateway) = serve_capped(&server, json!({})).await;
    let mut client = gateway.client(HANDSHAKE).await;
    client.call("s__echo").await;
    let lines: Vec<_> = (0..100).map(|number| format!("{number:511}")).collect();
    server.peer().send(format!("!stderr-fill {FLOOD}"));
    lines.iter().for_each(|line| server.peer().send(format!("!stderr {line}")));
    assert_served(client.call("s__echo").await);
    eventually("the log's end", async || server_log(&home, &gateway).await == lines[100 - 64..].join("\n")).await;
}
