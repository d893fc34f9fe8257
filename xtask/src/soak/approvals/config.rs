//! The config of the `approvals` part, and the edits that are made to it.

use crate::soak::mcp::{
    server::{RemoteServers, Transport},
    worker::{self, REVISION_VARIABLE, format_identity},
};
use anyhow::Result;
use serde_json::{Value, json};
use std::{
    fs,
    path::{Path, PathBuf},
};

pub const PROCESS: &str = "process";
pub const REMOTE: &str = "remote";
pub const DEVOPS: &str = "devops";
/// Receives no calls.
const UNRELATED: &str = "unrelated";

#[derive(Clone, Copy, Debug)]
pub enum Edit {
    Env(&'static str),
    Cwd(&'static str),
    Url,
    Headers,
    AddOrRemoveServer,
    Limits,
}

impl Edit {
    pub const ALL: [Self; 9] = [
        Self::Env(PROCESS),
        Self::Cwd(PROCESS),
        Self::Url,
        Self::Headers,
        Self::Env(DEVOPS),
        Self::Cwd(DEVOPS),
        Self::Env(UNRELATED),
        Self::AddOrRemoveServer,
        Self::Limits,
    ];
}

pub struct Config {
    pub document: Value,
    directory: PathBuf,
    /// Two servers, which return their index as their identity.
    remote_urls: Vec<Value>,
    edit_count: usize,
    _remotes: RemoteServers,
}

impl Config {
    pub async fn create(directory: &Path, call_log: &Path) -> Result<Self> {
        let call_log = call_log.to_string_lossy();
        let mut remotes = RemoteServers::default();
        let mut remote_urls = Vec::new();
        for (identity, transport) in [("0", Transport::HttpSse), ("1", Transport::HttpStateless)] {
            let role_args = ["worker", &call_log, "--identity", identity];
            remote_urls.push(remotes.create_entry(directory, transport, &role_args).await?["url"].take());
        }
        let process = remotes.create_entry(directory, Transport::Stdio, &["worker", &call_log]).await?;
        let document = json!({
            "mcpServers": {
                PROCESS: process,
                REMOTE: { "url": remote_urls[0] },
                DEVOPS: { "builtin": "devops", "env": { "MCP_APPROVAL_MODE": "prompt" } },
                UNRELATED: process,
            },
            "profiles": { "default": { "tools": { format!("*__{}", worker::TOOL_NAME): "ask" } } },
        });
        let mut config =
            Self { document, directory: directory.canonicalize()?, remote_urls, edit_count: 0, _remotes: remotes };
        for edit in [Edit::Env(PROCESS), Edit::Cwd(PROCESS), Edit::Env(DEVOPS), Edit::Cwd(DEVOPS)] {
            config.apply_edit(edit)?;
        }
        Ok(config)
    }

    pub fn get_entry(&self, server: &str) -> &Value {
        &self.document["mcpServers"][server]
    }

    /// Returns a line of the result of a call that runs with the current entry of `server`.
    pub fn get_identity(&self, server: &str) -> String {
        let entry = self.get_entry(server);
        match entry["cwd"].as_str() {
            Some(cwd) => format_identity(entry["env"][REVISION_VARIABLE].as_str().unwrap_or_default(), cwd.as_ref()),
            None => self.get_remote_index().to_string(),
        }
    }

    fn get_remote_index(&self) -> usize {
        usize::from(self.get_entry(REMOTE)["url"] != self.remote_urls[0])
    }

    pub fn apply_edit(&mut self, edit: Edit) -> Result<()> {
        self.edit_count += 1;
        let revision = self.edit_count.to_string();
        let other_url = self.remote_urls[1 - self.get_remote_index()].clone();
        let entries = &mut self.document["mcpServers"];
        match edit {
            Edit::Env(server) => entries[server]["env"][REVISION_VARIABLE] = revision.into(),
            Edit::Cwd(server) => {
                let working_directory = self.directory.join(format!("cwd-{revision}"));
                fs::create_dir(&working_directory)?;
                entries[server]["cwd"] = json!(working_directory);
            }
            Edit::Url => entries[REMOTE]["url"] = other_url,
            Edit::Headers => entries[REMOTE]["headers"]["X-Revision"] = revision.into(),
            Edit::AddOrRemoveServer => {
                if entries.as_object_mut().and_then(|entries| entries.remove("added")).is_none() {
                    entries["added"] = entries[UNRELATED].clone();
                }
            }
            Edit::Limits => self.document["limits"]["sessions"] = (1000 + self.edit_count).into(),
        }
        Ok(())
    }
}
