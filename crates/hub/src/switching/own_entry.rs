//! The entry by which a client starts toolbay, in that client's dialect.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toolbay_config::{
    Config,
    clients::{Client, Machine, OWN_NAME},
    list_required_variables, variables_in,
};
use toolbay_gateway::DEFAULT_PROFILE;

use super::{Choices, served_in};
use crate::{Home, Members};

/// mcp-core-hub runs only Python scripts. This one runs its arguments.
pub const RELAY_SCRIPT: &str = "import subprocess, sys\nsys.exit(subprocess.call(sys.argv[1:]))\n";
/// Every client passes these on.
const EVER_PRESENT: [&str; 6] = ["PATH", "HOME", "USER", "USERPROFILE", "APPDATA", "LOCALAPPDATA"];
/// How long Codex, Cline and Zed wait for a call by default, and the most that Cline takes.
const CLIENT_SECONDS: (u64, u64) = (60, 3600);

pub struct OwnEntry<'a> {
    pub client: Client,
    pub home: &'a Home,
    pub config: &'a Config,
    pub machine: &'a Machine,
    pub program: &'a Path,
    /// The one whose servers it gets, whichever copy of it is named.
    pub profile: &'a str,
    /// The client's entry for toolbay as it is now, if it has one.
    pub before: Option<Value>,
}

impl OwnEntry<'_> {
    /// What a person has added to the entry `before` stays.
    pub fn write(&self, choices: &Choices) -> Result<Value> {
        let mut args = vec!["stdio"];
        args.extend(choices.is_shared.then_some("--shared"));
        args.extend(choices.searches.then_some("--search"));
        args.extend((self.profile != DEFAULT_PROFILE).then_some(["--profile", self.profile]).into_iter().flatten());
        if self.home.is_config_named() {
            args.extend(["--config", as_text(self.home.config_file())?]);
        }
        let is_flat = |entry: &Value| entry["command"].is_string() || entry["script"].is_string();
        let mut entry = self.before.clone().filter(is_flat).unwrap_or_else(|| json!({}));
        let members = entry.as_object_mut().context("an entry is an object")?;
        members.retain(|key, value| {
            !matches!((key.as_str(), value.as_bool()), ("disabled", Some(true)) | ("enabled", Some(false)))
        });
        if members.get("env").is_some_and(|env| !env.is_object()) {
            members.remove("env");
        }
        if self.client == Client::CoreHub {
            args.insert(0, as_text(self.program)?);
            (entry["name"], entry["script"]) = (OWN_NAME.into(), as_text(&relay_file(self.home))?.into());
        } else {
            entry["command"] = as_text(self.program)?.into();
        }
        entry["args"] = args.into();
        if matches!(self.client, Client::VsCode | Client::ClaudeCode) {
            entry["type"] = "stdio".into();
        }
        // Few clients pass on XDG_CONFIG_HOME, by which the default home was found.
        let is_moved = self.machine.variables.get("XDG_CONFIG_HOME").is_some_and(|folder| {
            self.home.folder().starts_with(folder) && Path::new(folder) != self.machine.home.join(".config")
        });
        if self.home.named_folder().is_some() || is_moved {
            entry["env"]["TOOLBAY_HOME"] = as_text(self.home.folder())?.into();
        }
        self.pass_variables(&mut entry);
        self.allow_time(&mut entry);
        Ok(entry)
    }

    /// The variables that a server cannot start without, and that this client will not pass on.
    pub fn withheld_variables(&self, server: &Members) -> Vec<String> {
        needed_variables(server).filter(|name| !self.can_pass(name)).collect()
    }

    pub fn servers(&self) -> Vec<(String, Members)> {
        served_in(self.config, self.profile)
    }

    pub fn can_pass(&self, name: &str) -> bool {
        match self.client {
            _ if self.before.as_ref().is_some_and(|entry| !entry["env"][name].is_null()) => true,
            Client::ClaudeDesktop => false,
            client if client == Client::Codex || client.passes_all_variables() => true,
            // For one that is not set, these send an empty value or the reference itself.
            _ => self.machine.variables.contains_key(name),
        }
    }

    /// By name. Their values are never written.
    fn pass_variables(&self, entry: &mut Value) {
        let mut names: BTreeSet<_> = self.servers().iter().flat_map(|(_, server)| variables_of(server)).collect();
        names.extend(self.home.config_variables());
        for name in names.into_iter().filter(|name| self.can_pass(name) && !self.client.passes_all_variables()) {
            match self.client {
                _ if !entry["env"][&name].is_null() => {}
                Client::Codex => {
                    let mut listed = entry["env_vars"].as_array().cloned().unwrap_or_default();
                    listed.extend((!listed.iter().any(|one| *one == name)).then(|| name.into()));
                    entry["env_vars"] = listed.into();
                }
                Client::Gemini => entry["env"][&name] = format!("${{{name}}}").into(),
                _ => entry["env"][&name] = format!("${{env:{name}}}").into(),
            }
        }
    }

    /// The client's limit for toolbay now applies to every server.
    fn allow_time(&self, entry: &mut Value) {
        let key = match self.client {
            Client::Codex => "tool_timeout_sec",
            Client::Cline | Client::Zed => "timeout",
            _ => return,
        };
        let longest =
            self.servers().iter().filter_map(|(_, server)| server.get("timeout")?.as_f64()).fold(0.0, f64::max);
        let longest = (longest.ceil() as u64).min(CLIENT_SECONDS.1);
        if longest as f64 > entry[key].as_f64().unwrap_or(CLIENT_SECONDS.0 as f64) {
            entry[key] = longest.into();
        }
    }
}

pub fn relay_file(home: &Home) -> PathBuf {
    home.folder().join("scripts").join("toolbay.py")
}

/// Those with no default.
pub fn needed_variables(server: &Members) -> impl Iterator<Item = String> + use<> {
    let required = list_required_variables(&Value::from(server.clone()).to_string());
    variables_of(server).into_iter().filter(move |name| required.contains(name))
}

fn variables_of(server: &Members) -> BTreeSet<String> {
    let names = variables_in(&Value::from(server.clone()).to_string()).into_iter();
    names.filter(|name| !EVER_PRESENT.contains(&name.as_str())).collect()
}

fn as_text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("the path {} is not Unicode", path.display()))
}
