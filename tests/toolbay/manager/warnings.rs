//! The warnings for a patch that is valid but probably a mistake.

use super::*;

#[tokio::test]
async fn a_check_reports_new_unmatched_rules_and_name_collisions_and_saves_nothing() {
    let server = server(HANDSHAKE).await;
    let servers = json!({ "s": server.entry, "m": { "builtin": "memory" } });
    let profiles = json!({ "p": { "servers": ["s"], "tools": { "already_unmatched": "deny" } } });
    let managed = Managed::start(home_with(json!({ "mcpServers": servers, "profiles": profiles }))).await;
    managed.get("tools").await;
    let before = managed.config_text();
    for (entry, patch, expected) in [
        ("profiles/p", json!({ "tools": { "s__w*": "ask", "echo": "deny" } }), vec![]),
        ("profiles/p", json!({ "tools": { "s_work": "deny" }, "only": ["s__*", "m__*"] }), vec!["m__*", "s_work"]),
        ("profiles/p", json!({ "servers": ["s", "m"], "always": ["m__*"] }), vec![]),
        ("profiles/p", json!({ "rename": { "s__echo": "s__work", "s__work": "s__echo" } }), vec![]),
        ("profiles/default", json!({ "describe": { "s__ecko": "Echoes." } }), vec!["s__ecko"]),
        ("servers/s", json!({ "includeTools": ["e*"], "excludeTools": ["s__work"] }), vec!["s__work"]),
    ] {
        let warnings: Value =
            expected.iter().map(|pattern| json!({ "kind": "unmatched", "pattern": pattern })).collect();
        assert_eq!(managed.post(&format!("{entry}/check"), patch).await, (200, json!({ "warnings": warnings })));
    }
    assert_eq!(managed.post("profiles/p/check", json!({ "tools": { "a": "never" } })).await.0, 400);
    assert_eq!(managed.post("profiles/absent/check", json!({})).await.0, 404);

    let rename = json!({ "rename": { "s__echo": "s__work" } });
    let warnings = managed.post("profiles/p/check", rename.clone()).await.1["warnings"].take();
    assert_eq!(managed.config_text(), before);
    assert_eq!(managed.patch("profiles/p", rename).await, 204);
    let displaced = managed.get("catalog?profile=p").await["tools"][1]["name"].take();
    assert_eq!(warnings, json!([{ "kind": "collision", "name": "s__work", "newName": displaced }]));
}
