//! The command that gives each agent the task, with the same servers and the same provider.

use super::script::{MODEL, Script, TASK};
use crate::{
    install::Python,
    toolbay::{Toolbay, write_config},
};
use anyhow::Result;
use serde_json::Value;
use std::path::{Path, PathBuf};
use tokio::process::Command;

/// So large that toolbay, like the peer, sends the whole history every time.
const CONTEXT_WINDOW: &str = "1000000";

pub enum Agent<'a> {
    LangGraph { python: &'a Python, config: PathBuf },
    Toolbay(Toolbay),
}

impl<'a> Agent<'a> {
    pub fn langgraph(python: &'a Python, folder: &Path, servers: &Value) -> Result<Self> {
        Ok(Self::LangGraph { python, config: write_config(folder, servers)? })
    }

    pub fn toolbay(binary: &Path, folder: &Path, servers: &Value) -> Result<Self> {
        Toolbay::new(binary, folder, servers).map(Self::Toolbay)
    }

    pub fn command(&self, base_url: &str, script: Script) -> Command {
        let most_steps = script.requests().to_string();
        match self {
            Self::LangGraph { python, config } => {
                let mut command = python.command("bench/langgraph_agent.py");
                command.arg(config).args([base_url, MODEL, &most_steps, TASK]);
                command
            }
            Self::Toolbay(toolbay) => {
                let mut command = toolbay.command(&["run", "--base-url", base_url, "--model", MODEL]);
                command.args(["--max-steps", &most_steps, "--context-window", CONTEXT_WINDOW, TASK]);
                command
            }
        }
    }
}
