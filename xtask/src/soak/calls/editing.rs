//! Keeps editing the config as a person would: changes a server's entry, adds or removes one, and breaks the file.

use super::{Soak, fleet::Fate};
use anyhow::{Context, Result};
use serde_json::Value;
use std::fs;

/// Gives the number of edits, each of which the gateway has seen.
pub async fn keep_editing(soak: &Soak<'_>) -> Result<usize> {
    let mut config: Value = serde_json::from_slice(&fs::read(soak.setup.toolbay.config_file())?)?;
    let remote = soak.servers.iter().find(|server| !server.is_child()).context("no remote server")?;
    let mut edits = 0;
    while !soak.is_over.get() {
        for server in soak.servers.iter().filter(|server| server.fate == Fate::Edited) {
            edits += 1;
            config["mcpServers"][&server.name]["timeout"] = (300 + edits).into();
            soak.setup.replace_config(soak.gateway, &config.to_string(), true).await?;
        }
        let servers = config["mcpServers"].as_object_mut().context("no servers")?;
        if servers.remove("spare").is_none() {
            servers.insert("spare".into(), servers[&remote.name].clone());
        }
        let (text, _is_broken) = (config.to_string(), soak.whole_config.write().await);
        soak.setup.replace_config(soak.gateway, &text[..text.len() / 2], false).await?;
        soak.setup.replace_config(soak.gateway, &text, true).await?;
        edits += 2;
    }
    Ok(edits)
}
