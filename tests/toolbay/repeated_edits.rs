//! Repeated edits of a server's launch settings.

use std::fs;

use reqwest::Method;

use crate::*;

const CATALOG_BYTES: usize = 1_000_000;
const WARM_UP_EDITS: usize = 15;
const MEASURED_EDITS: usize = 40;

fn get_resident_bytes(gateway: &Serving) -> usize {
    let status = fs::read_to_string(format!("/proc/{}/status", gateway.process.id().unwrap())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<usize>().unwrap() * 1024
}

fn get_database_bytes(home: &Home) -> usize {
    let database = rusqlite::Connection::open(home.path().join("state.db")).unwrap();
    let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    database.query_row(sql, [], |row| row.get::<_, u32>(0)).unwrap() as usize
}

#[tokio::test]
async fn memory_and_the_database_stay_flat_while_a_client_holds_a_subscription() {
    let description = "x".repeat(CATALOG_BYTES / 100);
    let tools = (0..100).map(
        |index| json!({ "name": format!("t{index}"), "description": description, "inputSchema": { "type": "object" } }),
    );
    let resources = vec![json!({ "uri": "a://x", "name": "x" })];
    let mut server = FakeServer::stdio(Script { tools: tools.collect(), resources, ..Script::new(HANDSHAKE) }).await;
    let (home, gateway) = serve(&server).await;
    let admin = gateway.http_as(&home.key(&["admin", "--admin"]).await, "/api/servers/s");
    let mut client = gateway.client(HANDSHAKE).await;
    client.result("resources/subscribe", json!({ "uri": "a://x" })).await;
    server.expect("resources/subscribe").await;

    let mut sizes = Vec::new();
    for index in 0..WARM_UP_EDITS + MEASURED_EDITS {
        let patch = json!({ "env": { "EDIT": index.to_string() } });
        assert_eq!(admin.http(Method::PATCH).body(patch.to_string()).send().await.unwrap().status(), 204);
        server.expect("resources/subscribe").await;
        assert_eq!(client.tool_names().await.len(), 100);
        sizes.push([get_resident_bytes(&gateway), get_database_bytes(&home)]);
    }
    for (index, name) in ["memory", "state.db"].into_iter().enumerate() {
        let before = sizes[..WARM_UP_EDITS].iter().map(|sizes| sizes[index]).max().unwrap();
        let after = sizes.iter().rev().take(5).map(|sizes| sizes[index]).min().unwrap();
        assert!(after < before + MEASURED_EDITS * CATALOG_BYTES / 2, "{name} grew from {before} to {after} bytes");
    }
}
