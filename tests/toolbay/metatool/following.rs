//! What is run from the app's list, and how changes there arrive.

use reqwest::Method;

use super::*;

#[tokio::test]
async fn active_servers_of_each_type_run_and_a_bad_entry_costs_only_itself() {
    let (process, off) = (calling_itself("process").await, calling_itself("off").await);
    let script = |name, revision| Script { name, tools: vec![tool("echo")], ..Script::new(revision) };
    let mut http = FakeServer::http(script("http", HANDSHAKE)).await;
    let sse = FakeServer::sse(script("sse", "2024-11-05")).await;
    let signed_in = with(row("b", &http), "oauth_tokens", json!({ "access_token": "granted" }));
    let app = FakeApp::start(json!([
        with(row("a", &process), "type", Value::Null),
        with(signed_in, "type", "STREAMABLE_HTTP"),
        with(row("c", &sse), "type", "SSE"),
        with(row("d", &off), "status", "INACTIVE"),
        with(row("e", &off), "type", "PIGEON"),
        with(row("f", &off), "args", 7),
        with(row("g", &off), "command", Value::Null),
        7,
    ]))
    .await;
    let output = proxy_of(&app).run(&["tools"]).await;
    assert_eq!(output.stdout.split_whitespace().collect::<Vec<_>>(), ["process__echo", "http__echo", "sse__echo"]);
    assert_eq!((output.code, output.stderr.matches("is left out").count(), off.peers().len()), (0, 4, 0));
    assert_eq!(http.expect("tools/list").await.headers["authorization"], "Bearer granted");
}

#[tokio::test]
async fn values_are_literal_and_the_key_reaches_no_server() {
    let server = calling_itself("s").await.with("env", json!({ "A": "${METATOOL_API_KEY} $${B}", "NONE": null }));
    let app = FakeApp::start(json!([row("a", &server)])).await;
    listed_by(&proxy_of(&app), &[]).await;
    let env = server.peer().env;
    assert!(env.contains(&"A=${METATOOL_API_KEY} $${B}".into()) && env.iter().any(|pair| pair.starts_with("PATH=")));
    assert!(!env.concat().contains(FakeApp::KEY));
}

#[tokio::test]
async fn only_changed_servers_restart_and_inactive_tools_restart_none() {
    let (kept, changed, removed) = (server(HANDSHAKE).await, calling_itself("c").await, calling_itself("r").await);
    let app = FakeApp::start(json!([row("a", &kept), row("b", &changed), row("c", &removed)])).await;
    let home = proxy_of(&app);
    let mut client = home.stdio().open(HANDSHAKE).await;
    assert_eq!(client.tool_names().await, ["fake__echo", "fake__work", "c__echo", "r__echo"]);

    app.answer(
        INACTIVE,
        200,
        json!({ "results": [{ "mcp_server_uuid": "id-a", "name": "echo", "status": "INACTIVE" }] }),
    );
    app.list(json!([with(row("b", &changed), "env", json!({ "EDITED": "1" })), row("a", &kept)]));
    removed.peer().gone().await;
    client.expect(CHANGED).await;
    assert_eq!(client.tool_names().await, ["fake__work", "c__echo"]);
    assert_has(client.error("tools/call", json!({ "name": "fake__echo" })).await, "denied");
    assert!(changed.peer().env.contains(&"EDITED=1".into()));

    let local = calling_itself("l").await;
    std::fs::write(home.path().join("config.json"), json!({ "mcpServers": { "l": local.entry } }).to_string()).unwrap();
    eventually("the edit", async || client.tool_names().await == ["l__echo", "fake__work", "c__echo"]).await;
    assert_eq!((kept.peers().len(), changed.peers().len()), (1, 2));
}

#[tokio::test]
async fn the_manager_shows_them_masked_and_edits_only_its_own() {
    let server = calling_itself("s").await.with("env", json!({ "TOKEN": "a-secret-${word}" }));
    let app = FakeApp::start(json!([row("a", &server)])).await;
    let home = proxy_of(&app);
    let (gateway, admin) = (home.serve().await, home.key(&["boss", "--admin"]).await);
    gateway.client(HANDSHAKE).await.tool_names().await;
    let shown = get(&gateway, &admin, "servers").await.1["servers"][0].take();
    assert_eq!([&shown["source"], &shown["entry"]["env"]["TOKEN"]], ["metatool", "••••••••"]);
    server.peer().send("my token is a-secret-${word}");
    let log = async || get(&gateway, &admin, "servers/a/log").await.1.to_string();
    eventually("the log", async || log().await.contains("my token is ••••••••")).await;

    for method in [Method::PATCH, Method::DELETE] {
        let response = gateway.http_as(&admin, "/api/servers/a").http(method).body("{}").send().await.unwrap();
        assert_has(response.text().await.unwrap(), "comes from MetaTool");
    }
    assert_eq!(gateway.http_as(&admin, "/api/profiles").api(Some(json!({ "name": "p" }))).await.0, 201);
    assert_eq!(gateway.client(HANDSHAKE).await.tool_names().await, ["s__echo"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_script_is_kept_privately_and_run_by_uv_with_its_own_dependencies_or_the_old_sdk() {
    use std::os::unix::fs::PermissionsExt;

    let script = |name: &str, status: &str, code: &str| json!({ "uuid": name, "name": name, "status": status, "code": code, "additionalArgs": ["--loud"], "env": {} });
    let declaring = "# /// script\r\n# dependencies = []\r\n# ///\r\nimport yaml";
    let app = FakeApp::start(json!([])).await;
    let scripts =
        [script("a", "ACTIVE", "import yaml"), script("b", "ACTIVE", declaring), script("c", "INACTIVE", "1")];
    app.answer("custom-mcp-servers", 200, json!(scripts));
    let mut home = proxy_of(&app);
    home.env.push(("PATH", home.work().display().to_string()));
    let (gateway, admin) = (home.serve().await, home.key(&["boss", "--admin"]).await);

    let servers = get(&gateway, &admin, "servers").await.1["servers"].take();
    let (plain, with_metadata) = (&servers[0]["entry"]["args"], &servers[1]["entry"]["args"]);
    assert_eq!((&servers[0]["entry"]["command"], &servers[2]), (&json!("uv"), &Value::Null));
    assert_eq!(*plain, json!(["run", "--no-project", "--with", "mcp<2", plain[4], "--loud"]));
    assert_eq!(*with_metadata, json!(["run", "--no-project", with_metadata[2], "--loud"]));
    let files_in = |folder: std::path::PathBuf| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut kept = files_in(home.path().join("metatool")).flat_map(files_in);
    let file = kept.find(|file| std::fs::read_to_string(file).unwrap() == "import yaml").unwrap();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);

    app.answer("custom-mcp-servers", 200, json!([]));
    eventually("the script to go", async || !file.exists()).await;
}

#[tokio::test]
async fn a_builtin_alone_takes_no_notice_of_the_app() {
    let other = calling_itself("other").await;
    let app = FakeApp::start(json!([row("a", &other)])).await;
    let names = plain_client(&proxy_of(&app), &["memory"]).await.tool_names().await;
    assert!(!names.is_empty() && !names.concat().contains("__") && other.peers().is_empty());
}
