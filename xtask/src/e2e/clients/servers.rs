//! The servers behind toolbay in the `clients` suite.

use crate::{
    e2e::HANDSHAKE,
    install::{Node, Python},
    paths,
    process::Server,
};
use anyhow::Result;
use serde_json::{Value, json};
use std::{
    fs,
    path::{Path, PathBuf},
};
use tokio::process::Command;

/// One tool of each server in the config.
pub const A_TOOL_OF_EACH: [&str; 12] = [
    "everything__echo",
    "files__read_text_file",
    "memory__read_graph",
    "time__convert_time",
    "http__echo",
    "sse__echo",
    "desk__sign_in",
    "desk-http__sign_in",
    "desk-handshake__sign_in",
    "devops__run_shell_command",
    "variables__get_variable",
    "docs__search_knowledge_base",
];

/// The folder that the filesystem server, `devops` and `docs` serve in a run.
pub fn served_folder(run: &Path) -> PathBuf {
    run.join("files")
}

/// The remote servers, which every run shares, and the means to start the local ones.
pub struct Servers<'a> {
    node: &'a Node,
    python: &'a Python,
    everything_http: Server,
    everything_sse: Server,
    desk_http: Server,
}

impl<'a> Servers<'a> {
    pub async fn start(node: &'a Node, python: &'a Python) -> Result<Self> {
        let logs = paths::fresh_run("clients/remote-servers")?;
        let start = async |name: &str, mut command: Command| {
            Server::start(&logs.join(format!("{name}.log")), |port| {
                command.env("PORT", port.to_string());
                Ok(command)
            })
            .await
        };
        let everything = |transport| {
            let mut command = node.loopback_command("mcp-server-everything");
            command.arg(transport);
            command
        };
        Ok(Self {
            node,
            python,
            everything_http: start("http", everything("streamableHttp")).await?,
            everything_sse: start("sse", everything("sse")).await?,
            desk_http: start("desk-http", node.command(&desk_script(node))).await?,
        })
    }

    /// The `mcpServers` of a run that keeps its data in `folder`. No remote server states its `type`.
    pub fn config(&self, folder: &Path) -> Result<Value> {
        let (node, files) = (self.node.executable(), served_folder(folder));
        fs::create_dir(&files)?;
        Ok(json!({
            "everything": { "command": node, "args": [self.node.program("mcp-server-everything"), "stdio"] },
            "files": { "command": node, "args": [self.node.program("mcp-server-filesystem"), files] },
            "memory": {
                "command": node,
                "args": [self.node.program("mcp-server-memory")],
                "env": { "MEMORY_FILE_PATH": folder.join("memory.jsonl") },
            },
            "time": { "command": self.python.program("mcp-server-time"), "args": ["--local-timezone", "UTC"] },
            "http": { "url": self.everything_http.url("/mcp") },
            "sse": { "url": self.everything_sse.url("/sse") },
            "desk": { "command": node, "args": [desk_script(self.node)] },
            "desk-http": { "url": self.desk_http.url("/mcp") },
            "desk-handshake": { "command": node, "args": [desk_script(self.node)], "protocol": HANDSHAKE },
            "devops": { "builtin": "devops", "roots": [files] },
            "variables": { "builtin": "memory" },
            "docs": { "builtin": "docs", "paths": [files], "embedding": "none" },
        }))
    }

    /// The `mcpServers` with only the manual's example, which keeps its notes in `folder`.
    pub fn example_config(&self, folder: &Path) -> Value {
        json!({
            "notes": {
                "command": self.python.program("python"),
                "args": [paths::root().join("examples/notes_server.py")],
                "env": { "NOTES_FILE": folder.join("notes.txt") },
            },
        })
    }
}

fn desk_script(node: &Node) -> PathBuf {
    node.sources().join("servers/desk.js")
}
