//! The servers behind the gateway: one of each transport and era for each fate, and two that have copies.

use crate::{process::POLL_INTERVAL, process_group::ProcessGroup};
use anyhow::Result;
use serde_json::{Value, json};
use std::{
    env::current_exe,
    net::{Ipv4Addr, TcpListener},
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    time::Duration,
};
use tokio::{process::Command, task::JoinSet, time::sleep};

/// The `timeout` of a server that is stalled.
pub const STALL_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Steady,
    Flooding,
    /// Its entry in the config keeps changing, and so it keeps being replaced.
    Edited,
    Killed,
    Stalled,
}

impl Fate {
    pub const ALL: [Self; 5] = [Self::Steady, Self::Flooding, Self::Edited, Self::Killed, Self::Stalled];

    pub fn may_fail(self) -> bool {
        matches!(self, Self::Killed | Self::Stalled)
    }
}

pub struct Server {
    pub name: String,
    pub fate: Fate,
    entry: Value,
}

impl Server {
    /// Returns `true` if one instance is always on: everyone's, or the owner's if there is no `scope`.
    pub fn is_shared(&self) -> bool {
        self.entry["scope"].is_null() || self.entry["scope"] == "shared"
    }

    pub fn is_child(&self) -> bool {
        self.entry["url"].is_null()
    }
}

pub struct Fleet {
    pub servers: Vec<Server>,
    /// Where each call leaves a line when it runs.
    pub marks: PathBuf,
    keepers: JoinSet<Result<()>>,
}

impl Fleet {
    pub fn start(folder: &Path) -> Result<Self> {
        let (mut servers, marks, mut keepers) = (Vec::new(), folder.join("marks.txt"), JoinSet::new());
        for fate in Fate::ALL {
            for (transport, era) in ["stdio", "http"].into_iter().flat_map(|way| [(way, "old"), (way, "new")]) {
                let name = format!("{fate:?}-{transport}-{era}").to_lowercase();
                let mut args = arguments(&name, &marks);
                args.extend((era == "new").then(|| "--stateless".into()));
                let mut entry = json!({ "command": current_exe()?, "args": args });
                if transport == "http" {
                    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
                    entry = json!({ "url": format!("http://{}/mcp", listener.local_addr()?) });
                    keepers.spawn(keep_up(args, listener));
                }
                if fate == Fate::Stalled {
                    entry["timeout"] = STALL_TIMEOUT.as_secs().into();
                }
                // Each fate has four servers, so a stride of 3 gives every transport and era both kinds of scope.
                if servers.len().is_multiple_of(3) {
                    entry["scope"] = "shared".into();
                }
                servers.push(Server { name, fate, entry });
            }
        }
        for scope in ["user", "session"] {
            let mut entry = lingering_entry(scope, &marks)?;
            entry["scope"] = scope.into();
            servers.push(Server { name: scope.into(), fate: Fate::Steady, entry });
        }
        Ok(Self { servers, marks, keepers })
    }

    pub fn entries(&self) -> Value {
        self.servers.iter().map(|server| (server.name.clone(), server.entry.clone())).collect()
    }

    pub async fn stop(mut self) {
        self.keepers.shutdown().await;
    }
}

/// The config's entry for a handshake server over stdio that does not end by itself.
pub fn lingering_entry(name: &str, marks: &Path) -> Result<Value> {
    let args = [arguments(name, marks), vec!["--lingers".into()]].concat();
    Ok(json!({ "command": current_exe()?, "args": args }))
}

fn arguments(name: &str, marks: &Path) -> Vec<String> {
    ["soak-role", "server", name, &marks.to_string_lossy()].map(String::from).into()
}

/// The port stays ours between a server's lives, so that no call can reach a stranger who has taken it.
async fn keep_up(args: Vec<String>, listener: TcpListener) -> Result<()> {
    loop {
        let mut command = Command::new(current_exe()?);
        command.args(&args).arg("--http").stdin(OwnedFd::from(listener.try_clone()?));
        ProcessGroup::spawn(&mut command)?.leader.wait().await?;
        sleep(POLL_INTERVAL).await;
    }
}
