//! Log messages and resource subscriptions.

use serde_json::json;
use toolbay_testkit::{FakeServer, Peer, STATELESS, Script};

use crate::*;

const LOG: &str = "notifications/message";
const UPDATED: &str = "notifications/resources/updated";

fn log(peer: &Peer, level: &str) {
    peer.notify(LOG, json!({ "level": level, "data": level }));
}

#[tokio::test]
async fn each_client_hears_log_messages_from_its_own_level_up() {
    for server_revision in ERAS {
        let mut server = server(server_revision).await;
        let (_home, gateway) = serve(&server).await;
        for (revision, level, first_heard) in [
            (HANDSHAKE, None, Some("debug")),
            (HANDSHAKE, Some("warning"), Some("error")),
            (STATELESS, None, None),
            (STATELESS, Some("warning"), Some("error")),
        ] {
            let (mut client, mut params) = (gateway.client(revision).await, json!({ "name": "s__work" }));
            match level {
                Some(level) if revision == STATELESS => {
                    params["_meta"]["io.modelcontextprotocol/logLevel"] = level.into()
                }
                Some(level) => drop(client.result("logging/setLevel", json!({ "level": level })).await),
                None => {}
            }
            client.start("tools/call", params).await;
            let call = server.call().await;
            ["debug", "error"].iter().for_each(|level| log(&call.peer, level));
            call.reply(text("done"));
            assert_eq!(client.find(|_| true).await["params"]["level"].as_str(), first_heard);
        }
    }
}

#[tokio::test]
async fn a_log_message_that_could_be_anothers_goes_to_nobody() {
    let mut server = server(HANDSHAKE).await;
    let (_home, gateway) = serve(&server).await;
    let mut working = Vec::new();
    for _ in 0..2 {
        let mut client = gateway.client(HANDSHAKE).await;
        working.push((client.start_call("s__work").await, server.call().await, client));
    }
    log(&server.peer(), "error");
    for (id, call, mut client) in working {
        call.reply(text("done"));
        client.response(id).await;
        assert!(!client.has_received(LOG));
    }
}

#[tokio::test]
async fn subscribers_of_either_era_share_one_subscription_that_survives_a_restart() {
    for revision in ERAS {
        let script = Script { resources: vec![json!({ "uri": "a://x", "name": "x" })], ..Script::new(revision) };
        let mut server = FakeServer::stdio(script).await;
        let (_home, gateway) = serve(&server).await;
        let (mut session, mut stateless) = (gateway.client(HANDSHAKE).await, gateway.client(STATELESS).await);
        let mut bystander = gateway.client(HANDSHAKE).await;
        session.result("resources/subscribe", json!({ "uri": "a://x" })).await;
        let filter = json!({ "resourceSubscriptions": ["a://x"] });
        let stream = stateless.start("subscriptions/listen", json!({ "notifications": filter })).await;
        assert_eq!(stateless.find(|_| true).await["params"]["notifications"], filter);

        for restarts in [true, false] {
            let subscription = loop {
                let seen = server
                    .expect(if revision == STATELESS { "subscriptions/listen" } else { "resources/subscribe" })
                    .await;
                if seen.text.contains("a://x") {
                    break seen;
                }
            };
            for uri in ["a://xy", "a://x/part"] {
                subscription.peer.notify(UPDATED, json!({ "uri": uri }));
            }
            assert_eq!(session.expect(UPDATED).await["params"], json!({ "uri": "a://x/part" }));
            assert_eq!(
                stateless.expect(UPDATED).await["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"],
                stream
            );
            if restarts {
                subscription.peer.send("!exit 1");
            }
        }
        bystander.call("s__echo").await;
        assert!(!bystander.has_received(UPDATED));

        let ending = if revision == STATELESS { "notifications/cancelled" } else { "resources/unsubscribe" };
        session.result("resources/unsubscribe", json!({ "uri": "a://x" })).await;
        session.call("s__echo").await;
        assert_eq!((server.count(ending), server.count("resources/subscribe")), (0, 0));
        stateless.cancel(stream).await;
        server.expect(ending).await;
    }
}

#[tokio::test]
async fn what_a_server_logs_about_one_clients_subscription_does_not_reach_another() {
    let mut server =
        FakeServer::stdio(Script { withheld: vec!["resources/subscribe"], ..Script::new(HANDSHAKE) }).await;
    let (_home, gateway) = serve(&server).await;
    let (mut subscriber, mut other) = (gateway.client(HANDSHAKE).await, gateway.client(HANDSHAKE).await);
    let (id, call) = (other.start_call("s__work").await, server.call().await);
    subscriber.start("resources/subscribe", json!({ "uri": "a://private" })).await;
    log(&server.expect("resources/subscribe").await.peer, "info");
    call.reply(text("done"));
    other.response(id).await;
    assert!(!other.has_received(LOG));
}
