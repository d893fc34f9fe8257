//! What each client's rules become in a server's entry.

use toolbay_config::clients::{FILTER_KEYS, offers_more};

use super::{clients::Desk, *};

/// Writes `files`, and translates the server `db` of the first. Returns its restrictions, or its untranslated rule.
/// `PROJECT` in a file stands for the absolute path of the directory `project`.
fn translate_rules(files: &[(&str, String)]) -> Value {
    let mut desk = Desk::new();
    // On Windows the administrator's directories are found through variables.
    desk.1.os = "windows";
    for name in ["ProgramFiles", "ProgramData"] {
        desk.1.variables.insert(name.into(), desk.1.home.join("system").to_str().unwrap().into());
    }
    let project = desk.1.home.join("project").to_str().unwrap().replace('\\', "\\\\");
    let resolve_project = |text: &str| text.replace("PROJECT", &project);
    for (path, text) in &files[1..] {
        desk.put(path, resolve_project(text));
    }
    let servers = desk.open(files[0].0, resolve_project(&files[0].1)).servers(&desk.1);
    let found = servers.into_iter().find(|found| found.name == "db").unwrap();
    if let Some(rule) = found.untranslated_rule {
        return rule.into();
    }
    let mut entry = found.server.unwrap();
    entry.retain(|key, _| key == "disabled" || FILTER_KEYS.contains(&key.as_str()));
    entry.into()
}

fn build_file(path: &str, document: Value) -> (&str, String) {
    (path, document.to_string())
}

fn build_servers() -> Value {
    json!({ "db": { "command": "db-mcp", "args": ["--rw"] } })
}

fn build_denied_server() -> Value {
    json!({ "disabled": true, "excludeTools": ["*"] })
}

fn translate_claude_settings(path: &str, settings: Value) -> Value {
    let user_file = json!({ "mcpServers": build_servers(), "projects": { "PROJECT": {} } });
    translate_rules(&[build_file(".claude.json", user_file), build_file(path, settings)])
}

#[track_caller]
fn assert_untranslated(outcome: &Value, expected: &str) {
    assert!(outcome.as_str().is_some_and(|rule| rule.contains(expected)), "{outcome}");
}

#[test]
fn claude_code_permission_rules_become_filters() {
    for (key, rule, expected) in [
        ("deny", "mcp__*__drop", json!({ "excludeTools": ["*__drop", "_drop", "drop"] })),
        ("deny", "mcp__db__drop_*", json!({ "excludeTools": ["drop_*"] })),
        ("deny", "*drop*", json!({ "excludeTools": ["*drop*"] })),
        ("deny", "mcp__db__query(table:secret*)", json!({ "excludeTools": ["query"] })),
        ("deny", "mcp__db", build_denied_server()),
        ("deny", "mcp__d*", build_denied_server()),
        ("deny", "*", build_denied_server()),
        ("deny", "mcp__db2__drop", json!({})),
        ("deny", "Bash(rm *)", json!({})),
        ("ask", "mcp__db__update", json!({ "askTools": ["update"] })),
        ("ask", "mcp__db", json!({ "askTools": ["*"] })),
        ("allow", "mcp__db", json!({})),
    ] {
        let settings = json!({ "permissions": { key: [rule] } });
        assert_eq!(translate_claude_settings(".claude/settings.json", settings), expected, "{rule}");
    }
}

#[test]
fn claude_code_rules_are_read_from_every_scope() {
    let settings = json!({ "permissions": { "deny": ["mcp__db__drop"] } });
    for path in [
        ".claude/settings.local.json",
        ".claude/remote-settings.json",
        "project/.claude/settings.json",
        "project/.claude/settings.local.json",
        "system/ClaudeCode/managed-settings.json",
        "system/ClaudeCode/managed-settings.d/10-db.json",
    ] {
        assert_eq!(translate_claude_settings(path, settings.clone()), json!({ "excludeTools": ["drop"] }), "{path}");
    }
    let project_file = build_file("project/app/.mcp.json", json!({ "mcpServers": build_servers() }));
    for (path, expected) in [
        ("project/.claude/settings.local.json", json!({ "excludeTools": ["drop"] })),
        ("other/.claude/settings.json", json!({})),
    ] {
        let files = [project_file.clone(), build_file("project/.git", json!({})), build_file(path, settings.clone())];
        assert_eq!(translate_rules(&files), expected);
    }
    let switched =
        json!({ "mcpServers": build_servers(), "projects": { "PROJECT": { "disabledMcpServers": ["db"] } } });
    assert_eq!(translate_rules(&[build_file(".claude.json", switched)]), json!({ "disabled": true }));
}

#[test]
fn claude_code_server_lists_deny_a_server() {
    let managed_path = "system/ClaudeCode/managed-settings.json";
    for (key, items, is_denied) in [
        ("deniedMcpServers", json!([{ "serverName": "db" }]), true),
        ("deniedMcpServers", json!([{ "serverCommand": ["db-mcp", "--rw"] }]), true),
        ("deniedMcpServers", json!([{ "serverCommand": ["db-mcp"] }, { "serverUrl": "https://*" }]), false),
        ("allowedMcpServers", json!([]), true),
        ("allowedMcpServers", json!([{ "serverName": "db" }]), false),
        ("allowedMcpServers", json!([{ "serverName": "db" }, { "serverCommand": ["other"] }]), true),
    ] {
        let expected = if is_denied { build_denied_server() } else { json!({}) };
        assert_eq!(translate_claude_settings(managed_path, json!({ key: items })), expected, "{key}: {items}");
    }
    let remote =
        build_file(".claude.json", json!({ "mcpServers": { "db": { "url": "https://db.example.com:8443/mcp" } } }));
    for (key, pattern, is_denied) in [
        ("deniedMcpServers", "https://*.Example.com/*", true),
        ("deniedMcpServers", "https://example.com/*", false),
        ("allowedMcpServers", "https://db.example.com:*", false),
        ("allowedMcpServers", "https://db.example.com/*", true),
    ] {
        let outcome =
            translate_rules(&[remote.clone(), build_file(managed_path, json!({ key: [{ "serverUrl": pattern }] }))]);
        assert_eq!(outcome == build_denied_server(), is_denied, "{key}: {pattern}");
    }
    let exclusive = translate_claude_settings("system/ClaudeCode/managed-mcp.json", json!({ "mcpServers": {} }));
    assert_eq!(exclusive, build_denied_server());
}

#[test]
fn a_hook_for_the_server_or_an_unparsable_file_is_an_untranslated_rule() {
    let translate_hook = |matcher: &str| {
        translate_claude_settings(
            ".claude/settings.json",
            json!({ "hooks": { "PreToolUse": [{ "matcher": matcher }] } }),
        )
    };
    for matcher in ["mcp__db__.*", "Bash|mcp__(git|db)__drop", "mcp__d.*", "mcp__.*__delete.*", "mcp__.*write.*"] {
        assert_untranslated(&translate_hook(matcher), matcher);
    }
    for matcher in ["*", "Bash", "mcp__.*", "mcp__.*|Bash", r"mcp__\w+__.*", "mcp__mongodb__.*"] {
        assert_eq!(translate_hook(matcher), json!({}), "{matcher}");
    }
    let user_file = build_file(".claude.json", json!({ "mcpServers": build_servers() }));
    assert_untranslated(
        &translate_rules(&[user_file, (".claude/settings.json", "{ \"a\": [ }".into())]),
        "settings.json:1",
    );
}

#[test]
fn a_gemini_allow_list_with_no_tool_of_the_server_is_an_untranslated_rule() {
    let settings = json!({ "mcpServers": build_servers(), "tools": { "core": ["ReadFileTool"] } });
    assert_untranslated(&translate_rules(&[build_file(".gemini/settings.json", settings)]), "tools.core");
}

#[test]
fn gemini_settings_and_policies_become_filters() {
    let user_file = build_file(".gemini/settings.json", json!({ "mcpServers": build_servers() }));
    let projects = build_file(".gemini/projects.json", json!({ "projects": { "PROJECT": "project" } }));
    for (settings, expected) in [
        (
            json!({ "tools": { "exclude": ["drop", "mcp_db_alter", "db__grant", "mcp_git_push", "git__pull"] } }),
            json!({ "excludeTools": ["drop", "alter", "grant"] }),
        ),
        (json!({ "excludeTools": ["mcp_*_drop"] }), json!({ "excludeTools": ["*_drop", "drop"] })),
        (json!({ "tools": { "exclude": ["mcp_db_*"] } }), build_denied_server()),
        (json!({ "mcp": { "excluded": ["*"] } }), build_denied_server()),
        (json!({ "tools": { "confirmationRequired": ["mcp_db_update"] } }), json!({ "askTools": ["update"] })),
        (
            json!({ "tools": { "core": ["read_file"], "allowed": ["mcp_db_query"] } }),
            json!({ "includeTools": ["query"] }),
        ),
    ] {
        for path in ["project/.gemini/settings.json", "system/gemini-cli/settings.json"] {
            let files = [user_file.clone(), projects.clone(), build_file(path, settings.clone())];
            assert_eq!(translate_rules(&files), expected, "{path}: {settings}");
        }
    }
    for (rule, expected) in [
        ("mcpName = 'db'\ndecision = 'deny'", build_denied_server()),
        ("mcpName = 'git'\ndecision = 'deny'", json!({})),
        ("mcpName = '*'\ntoolName = ['a', 'b']\ndecision = 'ask_user'", json!({ "askTools": ["a", "b"] })),
        ("toolName = 'mcp_db_query'\nargsPattern = 'x'\ndecision = 'deny'", json!({ "excludeTools": ["query"] })),
        ("toolName = 'run_shell_command'\ndecision = 'deny'", json!({})),
    ] {
        let policy = (".gemini/policies/db.toml", format!("[[rule]]\n{rule}"));
        assert_eq!(translate_rules(&[user_file.clone(), policy]), expected, "{rule}");
    }
}

#[test]
fn zed_permissions_and_profiles_become_filters() {
    let tools = json!({
        "mcp:db:drop": { "default": "deny" },
        "mcp:db:query": { "default": "allow" },
        "mcp:db:update": { "default": "confirm" },
        "mcp:git:push": { "default": "deny" },
    });
    let picked = json!({ "context_servers": { "db": { "tools": { "query": true } } } });
    for (agent, expected) in [
        (
            json!({ "tool_permissions": { "tools": tools } }),
            json!({ "excludeTools": ["drop"], "askTools": ["update"] }),
        ),
        (
            json!({ "tool_permissions": { "default": "deny", "tools": tools } }),
            json!({ "includeTools": ["query", "update"], "excludeTools": ["drop"], "askTools": ["update"] }),
        ),
        (
            json!({ "tool_permissions": { "tools": { "mcp:db:query": { "always_deny": [{ "pattern": "x" }] } } } }),
            json!({ "excludeTools": ["query"] }),
        ),
        (json!({ "default_profile": "mine", "profiles": { "mine": picked } }), json!({ "includeTools": ["query"] })),
    ] {
        let project_file = build_file("project/.zed/settings.json", json!({ "context_servers": build_servers() }));
        let user_file = build_file("AppData/Roaming/Zed/settings.json", json!({ "agent": agent }));
        assert_eq!(translate_rules(&[project_file, user_file]), expected, "{agent}");
    }
}

#[test]
fn codex_approval_modes_layers_and_requirements_become_filters() {
    let user_config = "[projects.\"PROJECT\"]\ntrust_level = 'trusted'\n[mcp_servers.db]\ncommand = 'db-mcp'\n";
    let modes = "tools.update.approval_mode = 'prompt'\ntools.query.approval_mode = 'approve'";
    for (settings, expected) in [(modes, "update"), ("default_tools_approval_mode = 'writes'", "*")] {
        let outcome = translate_rules(&[(".codex/config.toml", format!("{user_config}{settings}"))]);
        assert_eq!(outcome, json!({ "askTools": [expected] }));
    }
    let translate_layer =
        |path, text: &str| translate_rules(&[(".codex/config.toml", user_config.into()), (path, text.into())]);
    for path in ["project/.codex/config.toml", ".codex/safe.config.toml", "system/OpenAI/Codex/config.toml"] {
        assert_eq!(
            translate_layer(path, "mcp_servers.db.disabled_tools = ['drop']"),
            json!({ "excludeTools": ["drop"] })
        );
    }
    let translate_requirement = |text| translate_layer("system/OpenAI/Codex/requirements.toml", text);
    assert_eq!(translate_requirement("mcp_servers.db.identity.command = 'db-mcp'"), json!({}));
    assert_eq!(translate_requirement("mcp_servers.git.identity.command = 'db-mcp'"), build_denied_server());
    assert_untranslated(&translate_requirement("mcp_servers.db.identity.command.executable = 'db-mcp'"), "`identity`");
}

#[test]
fn the_rules_of_other_clients_become_filters() {
    let servers = json!({ "mcpServers": build_servers() });
    for (servers_path, rules_path, rules, expected) in [
        (
            ".cursor/mcp.json",
            ".cursor/cli-config.json",
            json!({ "permissions": { "deny": ["Mcp(db:drop*)", "Mcp(git:*)", "Shell(rm)"] } }),
            json!({ "excludeTools": ["drop*"] }),
        ),
        (
            ".codeium/windsurf/mcp_config.json",
            ".config/devin/config.json",
            json!({ "permissions": { "deny": ["mcp__db__drop"], "ask": ["mcp__db__*"] } }),
            json!({ "excludeTools": ["drop"], "askTools": ["*"] }),
        ),
        (
            "project/.vscode/mcp.json",
            "project/.vscode/settings.json",
            json!({ "chat.tools.eligibleForAutoApproval": { "db/drop": false, "db/query": true, "git/push": false } }),
            json!({ "askTools": ["drop"] }),
        ),
    ] {
        assert_eq!(
            translate_rules(&[build_file(servers_path, servers.clone()), build_file(rules_path, rules)]),
            expected
        );
    }
    let copilot = json!({ "mcpServers": { "db": { "command": "db-mcp", "tools": ["query"] } } });
    assert_eq!(translate_rules(&[build_file("copilot.json", copilot)]), json!({ "includeTools": ["query"] }));
    let rules = json!({ "db__drop": "deny", "git__push": "deny", "write": "ask", "db__query": "allow" });
    let profile = json!({ "tools": rules, "rename": { "db__update": "write" } });
    assert_eq!(
        translate_rules(&[build_file(
            "own.json",
            json!({ "mcpServers": build_servers(), "profiles": { "default": profile } })
        )]),
        json!({ "excludeTools": ["drop"], "askTools": ["update", "write"] })
    );
}

#[test]
fn filters_are_compared_as_globs() {
    for (ours, theirs, expected) in [
        (json!({ "includeTools": ["drop_table"] }), json!({ "excludeTools": ["drop_*"] }), true),
        (json!({ "excludeTools": ["drop_*"] }), json!({ "excludeTools": ["drop_table"] }), false),
        (json!({ "excludeTools": ["drop_table"] }), json!({ "excludeTools": ["drop_*"] }), true),
        (json!({}), json!({ "askTools": ["update"] }), true),
        (json!({ "excludeTools": ["update"] }), json!({ "askTools": ["update"] }), false),
        (json!({ "askTools": ["*"] }), json!({ "askTools": ["update"] }), false),
    ] {
        assert_eq!(offers_more(ours.as_object().unwrap(), theirs.as_object().unwrap()), expected, "{ours} {theirs}");
    }
}
