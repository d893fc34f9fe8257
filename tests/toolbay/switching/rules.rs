//! `import` and `connect --remove-imported` never loosen a client's rule, and never send a placeholder.

use super::*;

const CLAUDE_CODE: &str = ".claude.json";
const CLAUDE_SETTINGS: &str = ".claude/settings.json";
const CONNECT_CLAUDE_CODE: [&str; 4] = ["connect", "claude-code", "--yes", "--remove-imported"];

#[tokio::test]
async fn claude_code_rules_hold_in_every_profile_after_the_entry_is_removed() {
    let (home, server) = (user_with(json!({ "mcpServers": {}, "profiles": { "other": {} } })), server(HANDSHAKE).await);
    server.script().tools.extend(["delete_repo", "push", "fs.remove", "merge"].map(tool));
    let projects = json!({ in_user(&home, "shop").to_str().unwrap(): {} });
    let file =
        put(&home, CLAUDE_CODE, json!({ "mcpServers": { "s": server.entry }, "projects": projects }).to_string());
    let deny = ["mcp__*__delete_repo", "mcp__s__push(branch:main*)", "mcp__s__fs_remove"];
    put(&home, CLAUDE_SETTINGS, json!({ "permissions": { "deny": deny, "ask": ["mcp__s__merge"] } }).to_string());
    put(&home, "shop/.claude/settings.local.json", r#"{ "permissions": { "deny": ["mcp__s__work"] } }"#);

    let report = said(&home, &["import"], 0).await;
    assert_has(&report, "now apply in every project");
    assert_has(&report, "the conditional rule for `push`");
    said(&home, &CONNECT_CLAUDE_CODE, 0).await;
    assert_eq!(names(&servers_of(&file)), ["toolbay"]);
    for profile in ["default", "other"] {
        let mut client = plain_client(&home, &["stdio", "--profile", profile]).await;
        assert_eq!(client.tool_names().await, ["s__echo", "s__merge"]);
        assert_has(failure_of(&client.call("s__merge").await), "needs a person's approval");
    }
}

#[tokio::test]
async fn a_rule_holds_whichever_client_is_imported_first() {
    let server = server(HANDSHAKE).await;
    for order in [["cursor", "gemini"], ["gemini", "cursor"]] {
        let home = user();
        put_servers(&home, CURSOR, json!({ "s": server.entry }));
        let settings = json!({ "mcpServers": { "s": server.entry }, "tools": { "exclude": ["mcp_s_work"] } });
        put(&home, ".gemini/settings.json", settings.to_string());
        for client in order {
            said(&home, &["import", "--from", client], 0).await;
        }
        assert_eq!(plain_client(&home, &["stdio"]).await.tool_names().await, ["s__echo"]);
        let config_before = config_text(&home);
        said(&home, &["import"], 0).await;
        assert_eq!(config_text(&home), config_before);
    }
}

#[tokio::test]
async fn a_denied_server_is_not_enabled_by_another_client() {
    let (home, server) = (user(), server(HANDSHAKE).await);
    put_servers(&home, CURSOR, json!({ "s": server.entry }));
    put_servers(&home, CLAUDE_CODE, json!({ "s": server.entry }));
    put(&home, CLAUDE_SETTINGS, r#"{ "permissions": { "deny": ["mcp__s"] } }"#);
    assert_has(said(&home, &["import"], 0).await, "settings.json denies it");
    assert_eq!(plain_client(&home, &["stdio"]).await.tool_names().await, [""; 0]);
}

#[tokio::test]
async fn an_entry_with_an_untranslatable_rule_stays_in_the_client() {
    let (home, server) = (user(), server(HANDSHAKE).await);
    let file = put_servers(&home, CLAUDE_CODE, json!({ "s": server.entry }));
    put(&home, CLAUDE_SETTINGS, json!({ "hooks": { "PreToolUse": [{ "matcher": "mcp__s__work" }] } }).to_string());
    assert_has(
        said(&home, &["import"], 0).await,
        "it stays in the client, since the PreToolUse hook for `mcp__s__work`",
    );
    assert_eq!(our_servers(&home), json!({}));

    said(&home, &["add", "s", &server.entry.to_string()], 0).await;
    let report = said(&home, &CONNECT_CLAUDE_CODE, 0).await;
    assert_has(&report, "`s` stays in Claude Code: the PreToolUse hook");
    assert_has(&report, "toolbay serves it too, without that rule");
    assert_eq!(names(&servers_of(&file)), ["s", "toolbay"]);
}

#[tokio::test]
async fn a_rule_on_a_metatool_proxy_keeps_its_servers_in_the_client() {
    let home = user();
    let app =
        toolbay_testkit::FakeApp::start(json!([{ "uuid": "1", "name": "s", "status": "ACTIVE", "command": "x" }]))
            .await;
    let env = json!({ "METATOOL_API_KEY": toolbay_testkit::FakeApp::KEY, "METATOOL_API_BASE_URL": app.url });
    let proxy = json!({ "command": "uvx", "args": ["mcp-server-metatool"], "env": env, "disabledTools": ["s__drop"] });
    put_servers(&home, CURSOR, json!({ "MetaTool": proxy }));
    assert_has(said(&home, &["import"], 0).await, "tool rules for the proxy `MetaTool` cannot be translated");
    assert_eq!(our_servers(&home), json!({}));
}

#[tokio::test]
async fn an_imported_placeholder_is_named_with_its_fix_and_fails_the_server() {
    let server = FakeServer::http(Script::new(HANDSHAKE)).await;
    for (path, placeholder) in [
        (".codeium/windsurf/mcp_config.json", "${file:~/absent}"),
        (CURSOR, "${input:token}"),
        (DESKTOP, "${user.token}"),
        (CLAUDE_CODE, "${file:/run/token}"),
        (CURSOR, "${api-key}"),
    ] {
        let home = user();
        let entry =
            json!({ "url": server.entry["url"], "headers": { "Authorization": format!("Bearer {placeholder}") } });
        put_servers(&home, path, json!({ "s": entry }));
        let report = said(&home, &["import"], 0).await;
        assert!(report.contains(placeholder) && report.contains("${VARIABLE}"), "{report}");
        let output = home.run(&["tools"]).await;
        assert_has(&output.stderr, &format!("has the placeholder {placeholder}, which toolbay does not expand"));
        assert!(!output.stdout.contains("s__echo"));
    }
}

#[tokio::test]
async fn a_header_takes_no_shell_syntax_and_an_argument_does() {
    let (remote, local) = (FakeServer::http(Script::new(HANDSHAKE)).await, server(HANDSHAKE).await);
    let script = json!(["-c", "x=exec.sh; ${x%.sh} \"${0}\" \"${@}\"", local.entry["command"]]);
    let args = [&script, &local.entry["args"]].map(|words| words.as_array().unwrap().clone()).concat();
    let home = user_with(json!({ "mcpServers": {
        "local": { "command": "sh", "args": args },
        "remote": { "url": remote.entry["url"], "headers": { "Authorization": "Bearer ${api-key}" } },
    } }));
    let output = home.run(&["tools"]).await;
    assert!(output.stdout.contains("local__echo") && !output.stdout.contains("remote__echo"), "{}", output.stderr);
    assert_has(output.stderr, "has the placeholder ${api-key}");
    assert_has(said(&home, &["doctor"], 1).await, "has the placeholder ${api-key}");
}
