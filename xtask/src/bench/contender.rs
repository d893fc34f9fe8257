//! Starts each thing that is measured, in front of the same servers.

use super::{
    cases::{Case, Route, Work},
    rig::{Endpoint, Figures, Rig},
};
use crate::{
    install::Python,
    paths,
    process::Server,
    toolbay::{Toolbay, write_config},
};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::{
    fs,
    path::{Path, PathBuf},
};
use tokio::process::Command;

const LISTING_SERVERS: usize = 10;

pub enum Contender {
    Floor,
    Toolbay(PathBuf),
    McpProxy(PathBuf),
    FastMcp(Python),
}

impl Contender {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Floor => "Floor",
            Self::Toolbay(_) => "toolbay",
            Self::McpProxy(_) => "mcp-proxy",
            Self::FastMcp(_) => "FastMCP",
        }
    }

    pub fn is_peer(&self) -> bool {
        matches!(self, Self::McpProxy(_) | Self::FastMcp(_))
    }

    /// One round of a case, with every process started afresh.
    pub async fn measure(&self, rig: &Rig, case: &Case) -> Result<Figures> {
        let folder = paths::fresh_run(&format!("bench/{}/{}", case.name, self.name()))?;
        let remote = match self {
            Self::Floor => None,
            _ if case.route == Route::HttpToHttp => Some(rig.serve_floor(case.work, &folder).await?),
            _ => None,
        };
        let servers = servers(rig, case.work, remote.as_ref());
        let on_stdio = case.route == Route::StdioToStdio;
        let endpoint = match self {
            Self::Floor if on_stdio => Endpoint::Stdio(rig.floor(case.work, None)),
            Self::Floor => Endpoint::Http { server: rig.serve_floor(case.work, &folder).await?, path: "/", key: None },
            Self::Toolbay(binary) => start_toolbay(binary, &folder, &servers, on_stdio).await?,
            Self::McpProxy(binary) => start_mcp_proxy(binary, &folder, &servers, on_stdio).await?,
            Self::FastMcp(python) => start_fastmcp(python, &folder, &servers, on_stdio).await?,
        };
        rig.load(case, &endpoint).await
    }
}

/// The servers of a case, in the `mcpServers` format.
fn servers(rig: &Rig, work: Work, remote: Option<&Server>) -> Value {
    let count = if matches!(work, Work::List { .. }) { LISTING_SERVERS } else { 1 };
    let server = match remote {
        Some(remote) => json!({ "type": "http", "url": remote.url("/mcp") }),
        None => json!({ "command": rig.binary, "args": Rig::server_args(work, count) }),
    };
    (0..count).map(|n| (format!("rig{n}"), server.clone())).collect()
}

async fn start_toolbay(binary: &Path, folder: &Path, servers: &Value, on_stdio: bool) -> Result<Endpoint> {
    // Every tool is tried against these, and none is taken out, so that the peers have the same lists.
    let rules = json!({ "only": ["rig*"], "tools": { "*__delete_*": "deny", "*__write_*": "ask", "*echo": "allow" } });
    let toolbay = Toolbay::new(binary, folder, servers)?.with_default_profile(&rules)?;
    if on_stdio {
        return Ok(Endpoint::Stdio(toolbay.command(&["stdio"])));
    }
    let key = toolbay.create_key().await?;
    Ok(Endpoint::Http { server: toolbay.serve(&[]).await?, path: "/mcp", key: Some(key) })
}

async fn start_mcp_proxy(binary: &Path, folder: &Path, servers: &Value, on_stdio: bool) -> Result<Endpoint> {
    ensure!(!on_stdio, "it serves only HTTP");
    let server = Server::start(&folder.join("mcp-proxy.log"), |port| {
        let config = folder.join("proxy.toml");
        fs::write(&config, mcp_proxy_config(servers, port))?;
        let mut proxy = Command::new(binary);
        proxy.arg("--config").arg(config);
        Ok(proxy)
    })
    .await?;
    Ok(Endpoint::Http { server, path: "/", key: None })
}

/// TOML with no key, audit log, metrics or middleware. JSON's strings and arrays are valid TOML.
fn mcp_proxy_config(servers: &Value, port: u16) -> String {
    let backends = servers.as_object().into_iter().flatten().map(|(name, server)| {
        let connection = match server.get("url") {
            Some(url) => format!("transport = 'http'\nurl = {url}"),
            None => format!("transport = 'stdio'\ncommand = {}\nargs = {}", server["command"], server["args"]),
        };
        format!("[[backends]]\nname = '{name}'\n{connection}\n")
    });
    let proxy = format!("[proxy]\nname = 'peer'\nlisten = {{ host = '127.0.0.1', port = {port} }}\n");
    proxy + "[observability]\nlog_level = 'warn'\n" + &backends.collect::<String>()
}

async fn start_fastmcp(python: &Python, folder: &Path, servers: &Value, on_stdio: bool) -> Result<Endpoint> {
    let mut gateway = python.command("bench/fastmcp_gateway.py");
    gateway.arg(write_config(folder, servers)?);
    if on_stdio {
        return Ok(Endpoint::Stdio(gateway));
    }
    let server = Server::start(&folder.join("fastmcp.log"), |port| {
        gateway.arg(port.to_string());
        Ok(gateway)
    })
    .await?;
    Ok(Endpoint::Http { server, path: "/mcp", key: None })
}
