//! Where a login is kept, and whom it serves.

use std::fs;

use super::*;

#[tokio::test]
async fn no_token_is_on_the_disk_or_in_the_log() {
    let (issuer, _server, mut home) = signed_in_home().await;
    home.env.push(("TOOLBAY_LOG", "trace".into()));
    issuer.books().access_token = None;
    let output = home.run(&["status", "--json"]).await;
    assert_eq!(issuer.refreshes(), 1);
    let files = fs::read_dir(home.path()).unwrap().filter_map(|entry| fs::read(entry.unwrap().path()).ok());
    let all: String = files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect();
    assert!(all.contains("/auth"), "the database was read");
    assert!(!(all + &output.stdout + &output.stderr).contains("-token-"));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(home.path().join("secret.key")).unwrap()) & 0o077, 0);
}

#[tokio::test]
async fn a_lost_or_wrong_key_is_named_and_destroys_nothing() {
    let (_issuer, _server, mut home) = signed_in_home().await;
    let file = home.path().join("secret.key");
    let key = fs::read_to_string(&file).unwrap();
    fs::remove_file(&file).unwrap();
    for (given, words) in [
        (String::new(), "the file is missing"),
        ("7".repeat(64), "TOOLBAY_SECRET_KEY cannot be used: it is not the one"),
        ("short".into(), "64 hex digits"),
    ] {
        home.env = vec![("TOOLBAY_SECRET_KEY", given)];
        assert_has(home.run(&["call", "s__echo"]).await.stderr, words);
        let refusal = home.run(&["login", "s"]).await.stderr;
        assert!(refusal.contains(words) && refusal.contains("`toolbay logout s`"), "{refusal}");
    }
    home.env = vec![("TOOLBAY_SECRET_KEY", key)];
    assert_eq!(home.run(&["call", "s__echo"]).await.code, 0);
    assert!(!file.exists());

    home.env.clear();
    assert_eq!(home.run(&["logout", "s"]).await.code, 0);
    sign_in(&home).await;
}

#[tokio::test]
async fn a_login_stays_with_its_url_and_not_with_its_name() {
    let (_issuer, server, home) = signed_in_home().await;
    let mut other = FakeServer::http(Script::new(HANDSHAKE)).await;
    let beside = format!("{}?tenant=2", server.entry["url"].as_str().unwrap());
    let servers = json!({ "s": other.entry, "renamed": server.entry, "beside": { "url": beside } });
    fs::write(home.path().join("config.json"), json!({ "mcpServers": servers }).to_string()).unwrap();
    assert_eq!(home.run(&["call", "renamed__echo"]).await.code, 0);
    assert_has(home.run(&["call", "beside__echo"]).await.stderr, "needs a login");
    home.run(&["call", "s__echo"]).await;
    assert!(!other.expect("tools/call").await.headers.contains_key("authorization"));
}

#[tokio::test]
async fn another_user_has_the_owners_login_only_through_a_profile_that_names_the_server() {
    let (issuer, server) = guarded_server().await;
    issuer.books().lists_are_open = true;
    let config = json!({ "mcpServers": { "s": server.entry }, "profiles": { "named": { "servers": ["s"] } } });
    let (home, gateway) = serve_config(config).await;
    let key = home.key(&["bob", "--user", "bob", "--profile", "default", "--profile", "named"]).await;
    let mut bob = gateway.http_as(&key, "/mcp").open(HANDSHAKE).await;
    let mut named = gateway.http_as(&key, "/mcp/named").open(HANDSHAKE).await;
    assert_eq!(named.tool_names().await.len(), 2);
    assert_has(named.error("tools/call", json!({ "name": "s__echo" })).await, "login");

    sign_in(&home).await;
    assert_has(bob.error("tools/call", json!({ "name": "s__echo" })).await, "unknown tool");
    assert!(bob.tool_names().await.is_empty());
    eventually("the login to apply", async || {
        named.request("tools/call", json!({ "name": "s__echo" })).await["result"].is_object()
    })
    .await;
}
