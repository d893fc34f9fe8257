//! The rig's three roles: the server behind a gateway, the floor, and the load.

use super::cases::{Case, Work};
use crate::process::{MINUTE, Server, capture};
use anyhow::{Result, ensure};
use serde::Deserialize;
use std::{
    path::{Path, PathBuf},
    time::Duration,
};
use tokio::process::Command;

/// `echo` and `blob`, which every rig server has besides its fillers.
const OWN_TOOLS: usize = 2;

pub struct Rig {
    pub binary: PathBuf,
    pub seconds: u64,
}

/// Where the load goes.
pub enum Endpoint {
    Http { server: Server, path: &'static str, key: Option<String> },
    Stdio(Command),
}

#[derive(Deserialize)]
pub struct Figures {
    pub per_s: f64,
    pub rss_mb: f64,
    tools: usize,
}

impl Rig {
    /// The arguments of one of `servers` servers that share the work's tools between them.
    pub fn server_args(work: Work, servers: usize) -> [String; 3] {
        Self::listing_args(match work {
            Work::List { tools } => tools / servers,
            Work::SmallCall | Work::LargeResult { .. } => OWN_TOOLS,
        })
    }

    /// The arguments of a server that lists this many tools.
    pub fn listing_args(tools: usize) -> [String; 3] {
        ["server".into(), "--tools".into(), (tools - OWN_TOOLS).to_string()]
    }

    /// The bare relay in front of one server, on a port or else on stdio.
    pub fn floor(&self, work: Work, port: Option<u16>) -> Command {
        let mut floor = Command::new(&self.binary);
        floor.arg("floor").args(port.map(|port| format!("--port={port}")));
        floor.arg("--").arg(&self.binary).args(Self::server_args(work, 1));
        floor
    }

    pub async fn serve_floor(&self, work: Work, folder: &Path) -> Result<Server> {
        Server::start(&folder.join("floor.log"), |port| Ok(self.floor(work, Some(port)))).await
    }

    pub async fn load(&self, case: &Case, endpoint: &Endpoint) -> Result<Figures> {
        let mut load = Command::new(&self.binary);
        load.args(["load", &format!("--seconds={}", self.seconds), &format!("--clients={}", case.clients)]);
        load.args(case.stateless.then_some("--stateless"));
        match case.work {
            Work::SmallCall => load.arg("--work=echo"),
            Work::LargeResult { bytes } => load.args(["--work=blob", &format!("--bytes={bytes}")]),
            Work::List { .. } => load.arg("--work=list"),
        };
        match endpoint {
            Endpoint::Http { server, path, key } => {
                load.args([format!("--http={}{path}", server.port), format!("--pid={}", server.process.id)]);
                load.args(key.iter().map(|key| format!("--header=Authorization: Bearer {key}")));
            }
            Endpoint::Stdio(gateway) => {
                let gateway = gateway.as_std();
                load.envs(gateway.get_envs().filter_map(|(name, value)| Some((name, value?))));
                load.arg("--").arg(gateway.get_program()).args(gateway.get_args());
            }
        }
        let output = capture(&mut load, Duration::from_secs(self.seconds) + 2 * MINUTE).await?;
        ensure!(output.status.success(), "{}", output.stderr.trim().trim_start_matches("Error: "));
        let figures: Figures = serde_json::from_str(&output.stdout)?;
        if let Work::List { tools } = case.work {
            ensure!(figures.tools >= tools, "lists only {} tools", figures.tools);
        }
        Ok(figures)
    }
}
