//! `toolbay serve` as a soak runs it: started any number of times, reached through its API, and stopped or killed.

use crate::{
    process::{MINUTE, Server, eventually, within},
    toolbay::Toolbay,
};
use anyhow::{Context, Result, ensure};
use reqwest::Method;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::{
    fs,
    path::{Path, PathBuf},
};
use tokio::process::Command;

pub struct Setup {
    pub toolbay: Toolbay,
    /// Holds the logs. It is also the working directory, by which every process that toolbay starts can be found.
    pub folder: PathBuf,
    admin_key: String,
}

impl Setup {
    pub async fn new(toolbay: Toolbay, folder: &Path) -> Result<Self> {
        let admin_key = toolbay.create_key_with(&["--admin"]).await?;
        Ok(Self { toolbay, folder: folder.canonicalize()?, admin_key })
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.toolbay.command(args);
        command.current_dir(&self.folder);
        command
    }

    pub async fn start(&self) -> Result<Gateway> {
        let command = |port: u16| Ok(self.command(&["serve", "--port", &port.to_string()]));
        let server = Server::start(&self.folder.join("toolbay.log"), command).await?;
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(MINUTE).build()?;
        Ok(Gateway { server, http, admin_key: self.admin_key.clone() })
    }

    /// Replaces the config file, and waits until `gateway` has applied `text`, or has rejected it unless `is_valid`.
    pub async fn replace_config(&self, gateway: &Gateway, text: &str, is_valid: bool) -> Result<()> {
        let before = gateway.get("/api/state").await?;
        let draft = self.folder.join("draft.json");
        fs::write(&draft, text)?;
        fs::rename(draft, self.toolbay.config_file())?;
        eventually(async || {
            let state = gateway.get("/api/state").await?;
            let is_seen = state["config"] != before["config"] && state["problem"].is_null() == is_valid;
            ensure!(is_seen, "after an edit of the config, the state is {state}");
            Ok(())
        })
        .await
    }
}

pub struct Gateway {
    pub server: Server,
    http: reqwest::Client,
    admin_key: String,
}

impl Gateway {
    pub async fn get(&self, path: &str) -> Result<Value> {
        self.ask(Method::GET, path, None).await
    }

    /// Opens an event stream of the API, and waits for its first chunk. Dropping the response closes it.
    pub async fn open_stream(&self, path: &str) -> Result<reqwest::Response> {
        let request = self.http.get(self.server.url(path)).bearer_auth(&self.admin_key);
        let mut response = request.send().await?.error_for_status()?;
        response.chunk().await?;
        Ok(response)
    }

    pub async fn ask(&self, method: Method, path: &str, body: Option<Value>) -> Result<Value> {
        let request = self.http.request(method, self.server.url(path)).bearer_auth(&self.admin_key);
        let body = body.map(|body| body.to_string()).unwrap_or_default();
        let response = request.header("content-type", "application/json").body(body).send().await?;
        let (status, text) = (response.status(), response.text().await?);
        ensure!(status.is_success(), "{status}: {text}");
        Ok(if text.is_empty() { Value::Null } else { serde_json::from_str(&text)? })
    }

    /// The structured content of a result that is no failure.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        let call = json!({ "name": tool, "arguments": arguments });
        let mut result = self.ask(Method::POST, "/api/tools/call", Some(call)).await?;
        ensure!(result["isError"] != true, "{}", result["content"][0]["text"]);
        Ok(result["structuredContent"].take())
    }

    pub fn kill(&self) -> Result<()> {
        self.signal(Signal::KILL)
    }

    pub async fn stop(mut self) -> Result<()> {
        self.signal(Signal::TERM)?;
        let status = within(MINUTE, async { Ok(self.server.process.leader.wait().await?) }).await?;
        ensure!(status.success(), "after SIGTERM, toolbay ended with {status}");
        Ok(())
    }

    fn signal(&self, signal: Signal) -> Result<()> {
        Ok(kill_process(Pid::from_raw(self.server.process.id.cast_signed()).context("no process")?, signal)?)
    }
}
