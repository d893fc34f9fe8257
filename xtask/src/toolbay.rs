//! The toolbay under test, with a home and a config of its own.

use crate::{
    install, paths,
    process::{MINUTE, Server, run},
};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::{
    fs,
    path::{Path, PathBuf},
};
use tokio::process::Command;

pub const HOME_VARIABLE: &str = "TOOLBAY_HOME";
const DATABASE_VARIABLE: &str = "TOOLBAY_DATABASE_URL";

/// The given binary, or else one built with the given Cargo profile.
pub async fn binary(given: Option<PathBuf>, profile: &str) -> Result<PathBuf> {
    match given {
        Some(path) => path.canonicalize().with_context(|| format!("no toolbay at {}", path.display())),
        None => install::build("toolbay", &paths::root(), &paths::target(), profile).await,
    }
}

#[derive(Clone)]
pub struct Toolbay {
    binary: PathBuf,
    folder: PathBuf,
    config: PathBuf,
    variables: Vec<(&'static str, String)>,
    /// The `RLIMIT_DATA` of each command, in bytes.
    data_limit: Option<u64>,
}

impl Toolbay {
    pub fn new(binary: &Path, folder: &Path, servers: &Value) -> Result<Self> {
        // An empty one keeps out the database of whoever runs this.
        let (config, variables) = (write_config(folder, servers)?, vec![(DATABASE_VARIABLE, String::new())]);
        Ok(Self { binary: binary.into(), folder: folder.into(), config, variables, data_limit: None })
    }

    pub fn with_default_profile(self, profile: &Value) -> Result<Self> {
        self.with("profiles", &json!({ "default": profile }))
    }

    /// Sets a key at the top of the config.
    pub fn with(self, key: &str, value: &Value) -> Result<Self> {
        let mut config: Value = serde_json::from_slice(&fs::read(&self.config)?)?;
        config[key] = value.clone();
        fs::write(&self.config, format!("{config:#}\n"))?;
        Ok(self)
    }

    #[cfg(unix)]
    pub fn on_database(self, url: &str) -> Self {
        self.with_variable(DATABASE_VARIABLE, url).with_variable("TOOLBAY_SECRET_KEY", &"5e".repeat(32))
    }

    #[cfg(unix)]
    pub fn with_variable(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    #[cfg(target_os = "linux")]
    pub fn with_data_limit(self, bytes: u64) -> Self {
        Self { data_limit: Some(bytes), ..self }
    }

    #[cfg(target_os = "linux")]
    pub fn config_file(&self) -> &Path {
        &self.config
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        if let Some(bytes) = self.data_limit {
            command = Command::new("prlimit");
            command.arg(format!("--data={bytes}")).arg(&self.binary);
        }
        command.env(HOME_VARIABLE, self.folder.join("home")).arg("--config").arg(&self.config).args(args);
        command.envs(self.variables.iter().cloned());
        command
    }

    pub async fn create_key(&self) -> Result<String> {
        self.create_key_with(&[]).await
    }

    pub async fn create_key_with(&self, flags: &[&str]) -> Result<String> {
        Ok(run(self.command(&["key", "create", "xtask"]).args(flags), MINUTE).await?.trim().to_owned())
    }

    pub async fn serve(&self, flags: &[&str]) -> Result<Server> {
        Server::start(&self.folder.join("toolbay.log"), |port| {
            let mut command = self.command(&["serve", "--port", &port.to_string()]);
            command.args(flags);
            Ok(command)
        })
        .await
    }
}

/// Writes a file in the `mcpServers` format and returns its path.
pub fn write_config(folder: &Path, servers: &Value) -> Result<PathBuf> {
    let path = folder.join("servers.json");
    fs::write(&path, format!("{:#}\n", json!({ "mcpServers": servers })))?;
    Ok(path)
}
