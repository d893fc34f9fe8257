//! The log when its database is in trouble, and when it has grown too large.

use rusqlite::Connection;

use super::*;

/// With their payloads, about twice what the queue holds.
const LARGE_CALLS: usize = 80;

fn database(home: &Home) -> Connection {
    Connection::open(home.path().join("state.db")).unwrap()
}

async fn make_large_calls(client: &mut Client) {
    for _ in 0..LARGE_CALLS {
        client.call_with("s__echo", json!({ "a": "x".repeat(70_000) })).await;
    }
}

#[tokio::test]
async fn calls_go_on_while_the_database_is_locked_or_broken_and_the_gap_is_recorded() {
    let renaming = |from, to| {
        format!("ALTER TABLE {from}calls RENAME TO {to}calls; ALTER TABLE {from}changes RENAME TO {to}changes")
    };
    for (harm, repair) in [("BEGIN IMMEDIATE".into(), "COMMIT".into()), (renaming("", "no_"), renaming("no_", ""))] {
        let server = server(HANDSHAKE).await;
        let home = home_with_profile(&server, json!({ "logPayloads": true }));
        let (gateway, admin) = (home.serve().await, home.key(&["boss", "--admin"]).await);
        let (mut client, database) = (gateway.client(HANDSHAKE).await, database(&home));
        database.execute_batch(&harm).unwrap();
        make_large_calls(&mut client).await;
        database.execute_batch(&repair).unwrap();

        let summary = async || gateway.http_as(&admin, "/api/calls/summary").api(None).await.1;
        eventually("the gap", async || summary().await["gaps"][0].is_object()).await;
        let lost = summary().await["gaps"][0]["lost"].as_u64().unwrap() as usize;
        client.call("s__echo").await;
        let kept = LARGE_CALLS - lost + 1;
        assert_eq!((once_logged(&home, kept).await.len(), kept > 30), (kept, true));
        for command in ["logs", "status"] {
            assert_has(home.run(&[command]).await.stdout, &format!("gap: {lost} call(s) from "));
        }
    }
}

#[tokio::test]
async fn a_command_ends_though_the_database_stays_locked() {
    let server = server(HANDSHAKE).await;
    let home = home(&server);
    home.run(&["call", "s__echo"]).await;
    let database = database(&home);
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    let output = home.run(&["call", "s__echo"]).await;
    assert_eq!((output.code, &*output.stdout), (0, "{}\n"));
    assert_has(output.stderr, "1 call(s) could not be written to the call log");
}

#[tokio::test]
async fn a_lower_limit_applies_to_a_gateway_that_is_running() {
    let server = server(HANDSHAKE).await;
    let home = home_with_profile(&server, json!({ "logPayloads": true }));
    let gateway = home.serve().await;
    make_large_calls(&mut gateway.client(HANDSHAKE).await).await;
    assert_eq!(once_logged(&home, LARGE_CALLS).await.len(), LARGE_CALLS);

    let config = json!({ "mcpServers": { "s": server.entry }, "limits": { "logBytes": 2_000_000 } });
    std::fs::write(home.path().join("config.json"), config.to_string()).unwrap();
    eventually("the oldest to go", async || logged(&home, &[]).await.len() == 15).await;
    assert_eq!(logged(&home, &[]).await[14]["id"], LARGE_CALLS);
}
