//! Other clients' files: where they are, what their entries become, and edits to them.

use std::{fs, path::PathBuf};

use tempfile::TempDir;
use toolbay_config::{
    clients::{Client, ClientFile, Machine, Place, is_toolbay, suggested_name},
    servers_in,
};

use super::*;

pub struct Desk(TempDir, pub Machine);

impl Desk {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let machine = Machine { os: "linux", home: folder.path().canonicalize().unwrap(), ..Machine::default() };
        Self(folder, machine)
    }

    pub fn put(&self, path: &str, text: impl ToString) -> PathBuf {
        let path = self.0.path().canonicalize().unwrap().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text.to_string()).unwrap();
        path
    }

    pub fn open(&self, path: &str, text: impl ToString) -> ClientFile {
        ClientFile::open(&self.put(path, text), None, &self.1).unwrap()
    }

    /// Our entry for the file's first server, in which the home reads as `HOME`, and the notes on it.
    fn read(&self, path: &str, text: impl ToString) -> (Value, String) {
        let found = self.open(path, text).servers(&self.1).remove(0);
        let entry = found.server.map_or_else(Value::from, Value::from).to_string();
        (serde_json::from_str(&entry.replace(self.1.home.to_str().unwrap(), "HOME")).unwrap(), found.notes.join("\n"))
    }
}

fn one(entry: Value) -> Value {
    json!({ "mcpServers": { "s": entry } })
}

#[test]
fn each_client_is_looked_for_where_its_platform_and_variables_put_it() {
    use Client::*;
    for (os, variable, client, path) in [
        ("macos", "XDG_CONFIG_HOME", ClaudeDesktop, "/h/Library/Application Support/Claude/claude_desktop_config.json"),
        ("windows", "APPDATA", ClaudeDesktop, "/v/Claude/claude_desktop_config.json"),
        ("linux", "XDG_CONFIG_HOME", VsCode, "/v/Code/User/mcp.json"),
        ("macos", "XDG_CONFIG_HOME", Zed, "/h/.config/zed/settings.json"),
        ("windows", "APPDATA", Zed, "/v/Zed/settings.json"),
        ("linux", "", ClaudeCode, "/h/.claude.json"),
        ("linux", "CLAUDE_CONFIG_DIR", ClaudeCode, "/v/.claude.json"),
        ("linux", "CODEX_HOME", Codex, "/v/config.toml"),
        ("linux", "GEMINI_CLI_HOME", Gemini, "/v/.gemini/settings.json"),
        ("linux", "CLINE_DIR", Cline, "/v/data/settings/cline_mcp_settings.json"),
    ] {
        let machine = Machine { os, home: "/h".into(), variables: [(variable.into(), "/v".into())].into() };
        assert_eq!(machine.files_of(client)[0], Path::new(path));
    }
    let mut desk = Desk::new();
    let from_store =
        desk.put("AppData/Local/Packages/Claude_a1/LocalCache/Roaming/Claude/claude_desktop_config.json", "");
    desk.1.os = "windows";
    assert_eq!(desk.1.installed(), [(ClaudeDesktop, from_store)]);
}

#[test]
fn text_is_a_variable_only_where_its_client_takes_it_for_one() {
    let written = "${A} ${env:B} $C pa$$word ${D:-d} ${1}";
    for (file, meant) in [
        (".config/Claude/claude_desktop_config.json", "${A} ${env:B} $C pa$$word ${D:-d} ${1}"),
        (".config/zed/settings.json", "${A} ${env:B} $C pa$$word ${D:-d} ${1}"),
        (".claude.json", "<A> ${env:B} $C pa$$word <D> ${1}"),
        (".cursor/mcp.json", "${A} <B> $C pa$$word ${D:-d} ${1}"),
        (".codeium/windsurf/mcp_config.json", "${A} <B> $C pa$$word ${D:-d} ${1}"),
        ("cline_mcp_settings.json", "${A} <B> $C pa$$word ${D:-d} ${1}"),
        (".gemini/settings.json", "<A> ${env:B} <C> pa$$word <D> ${1}"),
        ("any.json", "<A> <B> $C pa$$word <D> ${1}"),
    ] {
        let (entry, _) = Desk::new().read(file, one(json!({ "command": "x", "args": [written] })));
        assert_eq!(
            expand(entry["args"][0].as_str().unwrap(), |name| Some(format!("<{name}>"))).unwrap(),
            meant,
            "{file}"
        );
    }
}

#[test]
fn a_variable_in_a_header_is_not_imported_as_a_literal() {
    let entry = json!({ "url": "https://e.x", "headers": { "Authorization": "Bearer ${TOKEN}" } });
    let (imported, notes) = Desk::new().read(".cursor/mcp.json", one(entry.clone()));
    assert_eq!(imported, entry);
    assert!(notes.contains("does not expand ${TOKEN}"), "{notes}");
}

#[test]
fn an_export_of_metamcp_keeps_its_transports_and_bearer_tokens() {
    let url = "https://e.x";
    for (exported, entry) in [
        (json!({ "type": "STDIO", "command": "x" }), json!({ "command": "x" })),
        (json!({ "type": "SSE", "url": url }), json!({ "type": "sse", "url": url })),
        (
            json!({ "type": "STREAMABLE_HTTP", "url": url, "bearerToken": "t", "headers": { "X": "y" } }),
            json!({ "type": "http", "url": url, "headers": { "X": "y", "Authorization": "Bearer t" } }),
        ),
    ] {
        assert_eq!(Desk::new().read("mcp-servers-export.json", one(exported)), (entry, String::new()));
    }
}

#[test]
fn each_dialect_keeps_its_meaning_and_what_is_lost_is_named() {
    let desk = Desk::new();
    desk.put("p/.env", "# a\nexport A='$x ${y}'\nB=file # why\n");
    desk.put("p/server.js", "");
    desk.put(".claude/settings.json", json!({ "permissions": { "deny": ["mcp__s__drop", "mcp__so__other"] } }));
    desk.put(".gemini/mcp-server-enablement.json", json!({ "s": { "enabled": false } }));
    let project = desk.1.home.join("p");
    let codex = "[mcp_servers.s]\nurl = 'https://e.x'\nbearer_token_env_var = 'T'\nenv_http_headers = { X = 'V' }\n\
                 enabled = false\ndisabled_tools = ['a']\nenabled_tools = []\ntool_timeout_sec = 90\nrequired = true\n";
    for (file, text, entry, note) in [
        (
            ".codex/config.toml",
            codex.into(),
            json!({ "url": "https://e.x", "headers": { "Authorization": "Bearer ${T}", "X": "${V:-}" }, "disabled": true, "excludeTools": ["a"], "includeTools": [], "timeout": 90 }),
            "`required`",
        ),
        (
            "unnamed",
            "[mcp_servers.s]\ncommand = 'docker'\nargs = ['run', '-e', 'K']\nenv_vars = ['A', { name = 'B' }]".into(),
            json!({ "command": "docker", "args": ["run", "-e", "K"], "env": { "A": "${A:-}", "B": "${B:-}", "K": "${K:-}" } }),
            "",
        ),
        (
            "p/.vscode/mcp.json",
            json!({ "servers": { "s": { "type": "stdio", "command": "x", "args": ["${workspaceFolder}${/}a", "~/b"], "envFile": "${workspaceFolder}/.env", "env": { "B": 1, "C": null, "D": "${input:key}" } } } }).to_string(),
            json!({ "command": "x", "args": ["HOME/p/a", "HOME/b"], "env": { "A": "$x $${y}", "B": 1, "D": "${input:key}" } }),
            "asks for ${input:key}",
        ),
        (
            ".config/Code/User/mcp.json",
            json!({ "servers": { "s": { "command": "x", "sandboxEnabled": true } } }).to_string(),
            json!({ "command": "x", "disabled": true }),
            "outside its sandbox",
        ),
        (
            ".claude.json",
            json!({ "projects": { project.to_str().unwrap(): one(json!({ "command": "node", "args": ["server.js"], "timeout": 1500 })) } }).to_string(),
            json!({ "command": "node", "args": ["server.js"], "cwd": "HOME/p", "timeout": 1.5, "excludeTools": ["drop"] }),
            "only for the project",
        ),
        (
            ".cursor/mcp.json",
            one(json!({ "url": "https://e.x", "auth": { "CLIENT_ID": "${env:ID}", "scopes": ["r"] } })).to_string(),
            json!({ "url": "https://e.x", "oauth": { "clientId": "${ID}", "scopes": ["r"] } }),
            "redirect address",
        ),
        (
            ".cursor/mcp.json",
            one(json!({ "command": "x", "args": ["."] })).to_string(),
            json!({ "command": "x", "args": ["."], "scope": "session" }),
            "whichever client",
        ),
        (
            ".gemini/settings.json",
            one(json!({ "httpUrl": "https://e.x", "timeout": 30000, "trust": true, "includeTools": ["a(b)"], "oauth": { "enabled": true, "redirectUri": "http://localhost:7777/x", "tokenUrl": "t" } })).to_string(),
            json!({ "type": "http", "url": "https://e.x", "timeout": 30, "includeTools": ["a"], "oauth": { "callbackPort": 7777 }, "disabled": true }),
            "`oauth.tokenUrl`",
        ),
        (
            "mcp_config.json",
            one(json!({ "serverUrl": "https://e.x", "disabledTools": ["a"], "disabled": false })).to_string(),
            json!({ "url": "https://e.x", "excludeTools": ["a"] }),
            "",
        ),
        (
            "cline_mcp_settings.json",
            one(json!({ "type": "streamableHttp", "url": "https://e.x", "timeout": 60, "autoApprove": ["a"] })).to_string(),
            json!({ "type": "http", "url": "https://e.x", "timeout": 60 }),
            "`autoApprove`",
        ),
        (
            ".config/zed/settings.json",
            json!({ "context_servers": { "s": { "command": { "path": "x", "args": ["a"], "env": null }, "settings": {} } }, "agent": { "profiles": { "write": { "context_servers": { "s": { "tools": { "a": false, "b": true } } } } } } }).to_string(),
            json!({ "command": "x", "args": ["a"], "excludeTools": ["a"] }),
            "",
        ),
        (
            "p/hub/config.json",
            json!({ "servers": [{ "name": "s", "enabled": false, "script": "../server.js", "args": ["a"] }] }).to_string(),
            json!({ "command": "python3", "args": ["HOME/p/server.js", "a"], "disabled": true }),
            "own Python",
        ),
        ("z.json", json!({ "context_servers": { "s": { "settings": {} } } }).to_string(), json!("only an extension knows how to start it"), ""),
        ("w.json", one(json!({ "url": "ws://e.x" })).to_string(), json!("its URL is neither http nor https"), ""),
    ] {
        let (ours, notes) = desk.read(file, &text);
        assert_eq!(ours, entry, "{text}");
        assert!(notes.contains(note) && notes.is_empty() == note.is_empty(), "{text}: {notes}");
    }
}

#[test]
fn pasted_text_may_be_in_any_dialect() {
    for text in [
        "```toml\n[mcp_servers.s]\nurl = \"https://e.x\"\ntool_timeout_sec = 5\nhttp_headers = { A = \"${T}\" }\n```",
        r#"{ "mcpServers": { "s": { "url": "https://e.x", "timeout": 5000, "trust": false, "headers": { "A": "$T" } } } }"#,
    ] {
        let entry = json!({ "url": "https://e.x", "timeout": 5, "headers": { "A": "${T}" } });
        assert_eq!(json!(servers_in(text, None).unwrap()), json!([["s", entry]]));
    }
}

#[test]
fn what_an_entry_runs_names_it_and_tells_toolbay_itself() {
    for (line, name) in [
        ("npx -y @modelcontextprotocol/server-filesystem /src/toolbay", "filesystem"),
        ("npx @playwright/mcp@latest", "playwright"),
        ("uvx --from git+https://e.x/a mcp-server-git==1.2", "git"),
        ("docker run -i -e TOKEN ghcr.io/github/github-mcp-server:v1", "github"),
        ("node /srv/notes/dist/index.js", "notes"),
        ("https://me:secret@mcp.linear.app/sse?k=1", "linear"),
        ("http://localhost:3000/mcp", "local"),
        (r"cmd /c C:\bin\Toolbay.exe stdio", "toolbay"),
        ("uvx toolbay@1.0 stdio", "toolbay"),
        ("http://127.0.0.1:12005/mcp/coding", "toolbay"),
        ("npx mcp-remote http://localhost:12005/sse", "toolbay"),
    ] {
        let words: Vec<_> = line.split(' ').collect();
        let entry = if line.starts_with("http") {
            json!({ "url": line })
        } else {
            json!({ "command": words[0], "args": words[1..] })
        };
        let entry = entry.as_object().unwrap();
        assert_eq!(if is_toolbay(entry) { "toolbay".into() } else { suggested_name(entry) }, name);
    }
}

#[test]
fn an_edit_only_adds_bytes_and_every_entry_can_go_and_come_back() {
    let (desk, entry) = (Desk::new(), json!({ "command": "C:\\a \"b\"", "args": ["stdio"], "env": { "A.b": "好" } }));
    for (file, text) in [
        ("a.json", ""),
        ("a.json", "// nothing yet"),
        ("a.json", r#"{"cut":"\\ud83d \ud83d \ud83d\ude00"}"#),
        ("a.json", r#"{"mcpServers":{}}"#),
        ("a.json", r#"{ "mcpServers": { "a": {"url":"x"} /* , */ , "b": {"url":"y"} }, "n": 1.50e3 }"#),
        (
            "a.json",
            "{\r\n\t\"mcpServers\": { // why\r\n\t\t\"a\": {}, // one\r\n\r\n\t\t\"b\": {\r\n\t\t},\r\n\t},\r\n}",
        ),
        ("a.json", "{\n  \"mcpServers\": { /* a\n  b */\n  }\n}\n"),
        ("a.toml", ""),
        ("a.toml", "x = 1 # no end"),
        (
            "a.toml",
            "[mcp_servers.a]\r\nargs = [\r\n 'x', # ]\r\n]\r\n[other]\r\n[mcp_servers.a.env]\r\nA = '''\r\n'''\r\n",
        ),
        ("a.toml", "[mcp_servers]\na = { url = 'x' }\n\"b c\".url = 'y'\n"),
        ("a.toml", "mcp_servers.a.url = 'x'\nmodel = 'm'\n"),
        ("a.toml", "mcp_servers = { a = { url = 'x' }, b = { url = 'y' } }\n"),
    ] {
        let before = desk.open(file, text);
        let root = if file == "a.toml" { "mcp_servers" } else { "mcpServers" };
        let (mut edited, place) = (before.clone(), Place { section: vec![root.into()], name: "toolbay".into() });
        edited.put(&place, &entry).unwrap();
        let after = String::from_utf8(edited.to_bytes()).unwrap();
        let same_start = text.bytes().zip(after.bytes()).take_while(|(old, new)| old == new).count();
        assert!(after.ends_with(&text[same_start..]), "{after}");
        assert!(!text.contains('\r') || !after.replace("\r\n", "").contains('\n'), "{after:?}");
        assert_eq!(desk.open(file, &after).entry(&place).as_ref(), Some(&entry));
        before.entries().iter().for_each(|(place, _)| edited.remove(place).unwrap());
        assert_eq!(edited.entries(), [(place.clone(), entry.clone())]);
        before.entries().iter().for_each(|(place, _)| edited.restore(place, &before).unwrap());
        edited.remove(&place).unwrap();
        assert_eq!(edited.entries(), before.entries());
    }
}
