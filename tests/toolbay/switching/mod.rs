//! `import`, `connect`, `add` and `remove`, for a user whose home folder is the test's.

mod adding;
mod connecting;
mod doctor;
mod importing;
mod rules;

use std::{fs, path::PathBuf};

use toolbay_testkit::tool;

use crate::*;

const CURSOR: &str = ".cursor/mcp.json";
const CODEX: &str = ".codex/config.toml";
const DESKTOP: &str = if cfg!(target_os = "macos") {
    "Library/Application Support/Claude/claude_desktop_config.json"
} else {
    ".config/Claude/claude_desktop_config.json"
};

fn user_with(config: Value) -> Home {
    let mut home = home_with(config);
    home.env.push(("HOME", in_user(&home, "").to_str().unwrap().into()));
    let moving = ["XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"];
    let of_cline = ["CLINE_DIR", "CLINE_DATA_DIR", "CLINE_MCP_SETTINGS_PATH"];
    home.env.extend(moving.into_iter().chain(of_cline).map(|name| (name, String::new())));
    home
}

fn user() -> Home {
    user_with(json!({ "mcpServers": {} }))
}

fn in_user(home: &Home, path: &str) -> PathBuf {
    home.work().join("me").join(path)
}

fn put(home: &Home, path: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = in_user(home, path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

fn put_servers(home: &Home, path: &str, servers: Value) -> PathBuf {
    put(home, path, format!("{:#}", json!({ "mcpServers": servers })))
}

fn config_text(home: &Home) -> String {
    fs::read_to_string(home.path().join("config.json")).unwrap()
}

fn servers_of(file: &std::path::Path) -> Value {
    serde_json::from_slice::<Value>(&fs::read(file).unwrap()).unwrap()["mcpServers"].take()
}

fn our_servers(home: &Home) -> Value {
    servers_of(&home.path().join("config.json"))
}

fn names(servers: &Value) -> Vec<&str> {
    servers.as_object().unwrap().keys().map(String::as_str).collect()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// All that a command printed, which has to end with this code.
async fn said(home: &Home, arguments: &[&str], code: i32) -> String {
    let output = home.run(arguments).await;
    assert_eq!(output.code, code, "{arguments:?}: {}{}", output.stdout, output.stderr);
    output.stdout + &output.stderr
}
