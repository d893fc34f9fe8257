//! An app that is down, refuses the key, or is this very toolbay.

use tokio::net::{TcpListener, TcpStream};

use super::*;

#[tokio::test]
async fn a_wrong_key_is_an_error_everywhere_and_is_never_shown() {
    let app = FakeApp::start(json!([])).await;
    let home = proxy_home(&app.url, "the-wrong-key", Value::Null);
    for command in [&["tools"][..], &["status"], &["call", "s__echo", "{}"]] {
        let output = home.run(command).await;
        assert_has(&output.stderr, "refuses METATOOL_API_KEY (401");
        assert!(output.code == 1 && !output.stderr.contains("the-wrong-key"), "{command:?}: {}", output.stderr);
    }
    assert_has(home.stdio().open(HANDSHAKE).await.error("tools/list", json!({})).await, "refuses METATOOL_API_KEY");
}

#[tokio::test]
async fn local_servers_go_on_with_a_wrong_key_and_clients_are_told() {
    let (app, local) = (FakeApp::start(json!([])).await, calling_itself("x").await);
    let home = proxy_home(&app.url, "wrong-key", json!({ "mcpServers": { "s": local.entry } }));
    let mut client = home.stdio().open(HANDSHAKE).await;
    assert_eq!(client.tool_names().await, ["s__echo"]);
    assert_has(client.greeting["instructions"].as_str().unwrap(), "refuses METATOOL_API_KEY");
    assert_has(client.error("tools/call", json!({ "name": "other__echo" })).await, "refuses METATOOL_API_KEY");
    assert_eq!(home.run(&["tools"]).await.code, 1);
}

#[tokio::test]
async fn the_last_list_outlasts_an_outage_and_a_restart_but_not_a_refusal() {
    let server = server(HANDSHAKE).await;
    let app = FakeApp::start(json!([row("a", &server)])).await;
    app.answer(INACTIVE, 200, json!({ "results": [{ "mcp_server_uuid": "id-a", "name": "work" }] }));
    let mut home = proxy_of(&app);
    let (gateway, admin) = (home.serve().await, home.key(&["boss", "--admin"]).await);
    let mut client = gateway.client(HANDSHAKE).await;

    app.answer(INACTIVE, 500, Value::Null);
    until_noticed(&gateway, &admin, "answers only in part").await;
    app.answer("mcp-servers", 502, Value::Null);
    until_noticed(&gateway, &admin, "its last list stays in use").await;
    assert_eq!((client.tool_names().await, server.peers().len()), (vec!["fake__echo".into()], 1));
    let running = server.peer();
    assert_eq!(listed_by(&home, &[]).await, ["fake__echo"]);

    home.env.push(("METATOOL_API_KEY", "another-key".into()));
    assert_has(home.run(&["tools"]).await.stderr, "its servers are not known yet");
    home.env.pop();

    app.answer("mcp-servers", 401, Value::Null);
    running.gone().await;
    assert_has(client.error("tools/list", json!({})).await, "refuses METATOOL_API_KEY");
    app.answer("mcp-servers", 502, Value::Null);
    assert_eq!(home.run(&["tools"]).await.code, 1);
}

#[tokio::test]
async fn an_app_that_never_answers_holds_up_no_start_and_is_followed_once_it_does() {
    let (app, server) = (FakeApp::start(json!([])).await, calling_itself("s").await);
    app.hang("mcp-servers");
    let home = proxy_of(&app);
    let mut client = home.stdio().open(HANDSHAKE).await;
    assert_has(client.error("tools/list", json!({})).await, "is down");
    app.list(json!([row("a", &server)]));
    client.expect(CHANGED).await;
    assert_eq!(client.tool_names().await, ["s__echo"]);
}

#[tokio::test]
async fn a_gateway_knows_itself_behind_another_port_and_still_serves_as_the_app() {
    let (relay, server) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), calling_itself("own").await);
    let url = format!("http://{}", relay.local_addr().unwrap());
    let mut home = proxy_home(&url, "", json!({ "mcpServers": { "s": server.entry } }));
    let (key, admin) = (home.key(&["laptop", "--read-config"]).await, home.key(&["boss", "--admin"]).await);
    home.env.push(("METATOOL_API_KEY", key.clone()));
    let (gateway, _first_try) = tokio::join!(home.serve_with(&[]), async { drop(relay.accept().await) });
    let address = gateway.url.replace("http://", "");
    tokio::spawn(async move {
        while let Ok((mut near, _)) = relay.accept().await {
            let mut far = TcpStream::connect(&address).await.unwrap();
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
        }
    });
    until_noticed(&gateway, &admin, "is this toolbay itself").await;
    assert_eq!(gateway.http_as(&key, "/mcp").open(HANDSHAKE).await.tool_names().await, ["s__echo"]);
    assert_eq!(listed_by(&proxy_home(&url, &key, Value::Null), &[]).await, ["own__echo"]);
}

#[tokio::test]
async fn a_failing_list_of_inactive_tools_switches_none_on() {
    let server = server(HANDSHAKE).await;
    let app = FakeApp::start(json!([row("a", &server)])).await;
    let home = proxy_of(&app);
    app.answer(INACTIVE, 500, json!({}));
    assert_eq!((home.run(&["tools"]).await.code, server.peers().len()), (1, 0));
    for status in [200, 404, 500] {
        app.answer(
            INACTIVE,
            status,
            json!({ "results": [{ "mcp_server_uuid": "id-a", "name": "echo", "status": "INACTIVE" }] }),
        );
        assert_eq!(listed_by(&home, &[]).await, ["fake__work"], "{status}");
    }
}
