//! Removing a server removes its rules and its login.

use super::*;
use crate::login::{guarded_server, sign_in};

async fn remove_server(managed: &Managed, name: &str, uses_api: bool) {
    if uses_api {
        assert_eq!(managed.delete(&format!("servers/{name}")).await, 204);
    } else {
        let output = managed.home.run(&["remove", name]).await;
        assert_eq!(output.code, 0, "{}", output.stderr);
    }
}

#[tokio::test]
async fn a_login_is_deleted_and_revoked_with_the_last_server_that_uses_it() {
    for uses_api in [true, false] {
        let (issuer, server) = guarded_server().await;
        let disabled = json!({ "url": server.entry["url"], "disabled": true });
        let home = home_with(json!({ "mcpServers": { "s": server.entry, "twin": disabled } }));
        sign_in(&home).await;
        let managed = Managed::start(home).await;
        let addition = json!({ "name": "s", "entry": server.entry });

        remove_server(&managed, "s", uses_api).await;
        assert_eq!(managed.post("servers", addition.clone()).await.0, 201);
        assert_eq!(managed.home.run(&["call", "s__echo"]).await.code, 0);
        remove_server(&managed, "twin", uses_api).await;
        assert!(issuer.books().revocations.is_empty());

        remove_server(&managed, "s", uses_api).await;
        assert_eq!(issuer.books().revocations.len(), 1);
        assert_eq!(managed.post("servers", addition).await.0, 201);
        assert_has(managed.home.run(&["call", "s__echo"]).await.stderr, "needs a login");
    }
}

#[tokio::test]
async fn rules_are_removed_unless_they_may_apply_to_a_remaining_server() {
    let create_entry = |prefix: &str| json!({ "command": "x", "prefix": prefix, "disabled": true });
    let servers = json!({ "s": create_entry("my files"), "s__t": create_entry("s__t"), "st": create_entry("st") });
    let profile = json!({
        "tools": { "s__wipe": "deny", "my_files__fs_read_all_42fab2ac": "ask", "s__*": "ask", "s__t__a": "deny", "st__a": "deny", "s*": "ask", "wipe": "deny" },
        "only": ["s__read*"],
        "always": ["s__read", "st__a"],
        "rename": { "s__read": "cat" },
        "describe": { "my files__read": "Reads." },
    });
    let expected = json!({
        "tools": { "s__*": "ask", "s__t__a": "deny", "st__a": "deny", "s*": "ask", "wipe": "deny" },
        "only": [],
        "always": ["st__a"],
        "rename": {},
        "describe": {},
    });
    for uses_api in [true, false] {
        let managed = Managed::start(home_with(json!({ "mcpServers": servers, "profiles": { "p": profile } }))).await;
        remove_server(&managed, "s", uses_api).await;
        assert_eq!(managed.parse_config()["profiles"]["p"], expected);
    }

    let servers = json!({ "s": create_entry("s"), "gateway": create_entry("") });
    let profiles = json!({ "p": { "tools": { "s__wipe": "deny" } } });
    let managed = Managed::start(home_with(json!({ "mcpServers": servers, "profiles": profiles }))).await;
    remove_server(&managed, "s", true).await;
    assert_eq!(managed.parse_config()["profiles"], profiles);
}
