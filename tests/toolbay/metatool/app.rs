//! toolbay as the app, for other machines to run its servers.

use reqwest::Method;

use super::*;

async fn names_for(gateway: &Serving, key: &str) -> Value {
    get(gateway, key, "mcp-servers").await.1.as_array().unwrap().iter().map(|row| row["name"].clone()).collect()
}

#[tokio::test]
async fn only_a_key_made_to_read_the_config_does_and_it_does_no_more() {
    let home = home_with(json!({}));
    let gateway = home.serve_with(&["--no-auth"]).await;
    let (plain, admin) = (home.key(&["plain"]).await, home.key(&["boss", "--admin"]).await);
    let post = async |key: &str, path: &str, body| gateway.http_as(key, path).api(Some(body)).await.1;
    let session = post("", "/api/session", json!({ "token": gateway.link })).await;
    let made = post(&admin, "/api/keys", json!({ "name": "laptop", "readConfig": true })).await;
    let (session, reader) = (session["token"].as_str().unwrap(), made["key"].as_str().unwrap());
    for route in ["mcp-servers", "custom-mcp-servers", "profile-capabilities", INACTIVE] {
        for (key, status) in [("", 401), (session, 401), (&plain, 403), (&admin, 403), (reader, 200)] {
            assert_eq!(get(&gateway, key, route).await.0, status, "{route}");
        }
    }
    assert_eq!((get(&gateway, reader, "tools").await.0, get(&gateway, &admin, "tools").await.0), (403, 200));
    assert_eq!(get(&gateway, &admin, "keys").await.1["keys"][2]["readConfig"], true);
    assert_has(home.run(&["key", "list"]).await.stdout, "local (read-config)");
    assert_has(
        proxy_home(&gateway.url, &admin, Value::Null).run(&["tools"]).await.stderr,
        "not made with --read-config",
    );
}

#[tokio::test]
async fn the_list_has_what_another_machine_can_run_with_variables_expanded() {
    let (process, remote) = (calling_itself("p").await, FakeServer::sse(Script::new("2024-11-05")).await);
    let mut home = home_with(json!({ "mcpServers": {
        "process": with(process.entry.clone(), "env", json!({ "TOKEN": "${CENTRAL}" })),
        "bare": { "command": "no-such-program" },
        "remote": with(remote.entry.clone(), "headers", json!({ "X-Token": "${CENTRAL}" })),
        "off": with(process.entry.clone(), "disabled", true),
        "unset": { "command": "${NOT_SET_ANYWHERE}" },
        "memory": { "builtin": "memory" },
    } }));
    home.env.push(("CENTRAL", "secret".into()));
    let (gateway, key) = (home.serve().await, home.key(&["laptop", "--read-config"]).await);
    assert_eq!(names_for(&gateway, &key).await, json!(["bare", "process", "remote"]));
    let rows = get(&gateway, &key, "mcp-servers").await.1;
    assert_eq!(
        [&rows[1]["env"]["TOKEN"], &rows[2]["headers"]["X-Token"], &rows[2]["type"]],
        ["secret", "secret", "SSE"]
    );
    assert_eq!(rows[0].get("args"), None);
    assert_eq!(
        listed_by(&proxy_home(&gateway.url, &key, Value::Null), &[]).await,
        ["p__echo", "fake__echo", "fake__work"]
    );

    assert_eq!(list_as_original_proxy(&gateway, &key).await, json!([rows[0], rows[1]]));
}

async fn list_as_original_proxy(gateway: &Serving, key: &str) -> Value {
    let request =
        gateway.http_as(key, "/api/mcp-servers").http(Method::GET).header("user-agent", "python-httpx/0.28.1");
    serde_json::from_str(&request.send().await.unwrap().text().await.unwrap()).unwrap()
}

#[tokio::test]
async fn the_original_proxy_gets_no_server_with_a_restricted_tool() {
    let server = server(HANDSHAKE).await;
    let servers = json!({
        "asked": server.entry,
        "denied": server.entry,
        "excluded": with(server.entry.clone(), "excludeTools", json!(["future_*"])),
        "free": server.entry,
        "unstarted": { "command": "no-such-program", "excludeTools": ["drop"] },
    });
    let profile = json!({ "tools": { "asked__work": "ask", "denied__work": "deny" } });
    let (home, gateway) = serve_config(json!({ "mcpServers": servers, "profiles": { "default": profile } })).await;
    let key = home.key(&["laptop", "--read-config"]).await;
    gateway.client(HANDSHAKE).await.tool_names().await;

    assert_eq!(names_for(&gateway, &key).await, json!(["asked", "denied", "excluded", "free"]));
    let rows = list_as_original_proxy(&gateway, &key).await;
    assert_eq!(rows.as_array().unwrap().iter().map(|row| &row["name"]).collect::<Vec<_>>(), ["free"]);
}

#[tokio::test]
async fn a_key_gets_no_more_than_its_profile_allows() {
    let (ruled, useless, outside) = (server(HANDSHAKE).await, calling_itself("u").await, calling_itself("o").await);
    ruled.script().tools.push(tool("risky"));
    let absent = json!({ "command": "no-such-program" });
    let servers = json!({
        "ruled": ruled.entry, "useless": useless.entry, "outside": outside.entry, "unseen": absent, "unruled": absent,
    });
    let rules = json!({ "ruled__work": "deny", "ruled__risky": "ask", "useless__*": "deny", "unseen__drop": "deny" });
    let profile = json!({ "servers": ["ruled", "useless", "unseen", "unruled"], "tools": rules });
    let (home, gateway) = serve_config(json!({ "mcpServers": servers, "profiles": { "team": profile } })).await;
    let key = home.key(&["laptop", "--read-config", "--profile", "team"]).await;
    gateway.client(HANDSHAKE).await.tool_names().await;

    assert_eq!(names_for(&gateway, &key).await, json!(["ruled", "unruled"]));
    assert_eq!(listed_by(&proxy_home(&gateway.url, &key, Value::Null), &[]).await, ["fake__echo"]);
}

#[tokio::test]
async fn servers_from_another_app_are_not_passed_on() {
    let server = calling_itself("s").await;
    let app = FakeApp::start(json!([row("a", &server)])).await;
    let home = proxy_of(&app);
    let (gateway, key) = (home.serve().await, home.key(&["laptop", "--read-config"]).await);
    assert_eq!(names_for(&gateway, &key).await, json!([]));
}
