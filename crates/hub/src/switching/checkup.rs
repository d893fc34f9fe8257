//! How each installed client stands with toolbay.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use toolbay_config::{
    Config,
    clients::{Client, ClientFile, Machine, is_off, is_same_server},
};
use toolbay_gateway::DEFAULT_PROFILE;

use super::{
    entries_of, has_profile, is_in_profile, launcher::Launcher, own_entry::needed_variables, served_in, survey::Survey,
};
use crate::{Home, resolve::expand};

/// One for each file, of which a client may have several.
pub struct ClientReport {
    pub client: Client,
    pub file: PathBuf,
    /// Why the file cannot be read. Then nothing else is known.
    pub problem: Option<String>,
    /// Absent if it is not connected.
    pub link: Option<Link>,
    /// Its own servers that toolbay has switched on too, in the profile that it gets or would get.
    pub duplicated: Vec<String>,
    /// Those that `toolbay import` would add.
    pub not_imported: Vec<String>,
}

pub struct Link {
    pub profile: String,
    pub is_shared: bool,
    /// Why the entry does not work. Connecting again mends each.
    pub faults: Vec<String>,
    /// The variables that the profile's servers need, and that the entry does not pass on.
    pub withheld: Vec<String>,
}

/// It starts no server, and asks only the apps of MetaTool proxies.
pub async fn check_clients(home: &Home, config: &Config, machine: &Machine) -> Vec<ClientReport> {
    let mut reports = Vec::new();
    for (client, path) in machine.installed() {
        let (problem, link, duplicated, not_imported) = Default::default();
        let mut report = ClientReport { client, file: path.clone(), problem, link, duplicated, not_imported };
        match ClientFile::open(&path, Some(client), machine) {
            Ok(file) => report.examine(&file, home, config, machine).await,
            Err(problem) => report.problem = Some(problem.to_string()),
        }
        reports.push(report);
    }
    reports
}

impl ClientReport {
    async fn examine(&mut self, file: &ClientFile, home: &Home, config: &Config, machine: &Machine) {
        let launchers = Launcher::all_in(file, machine);
        self.link =
            launchers.iter().min_by_key(|launcher| (is_off(&launcher.entry), !launcher.runs_stdio())).map(|launcher| {
                Link {
                    profile: launcher.profile().into(),
                    is_shared: launcher.is_shared(),
                    faults: faults(launcher, home, config),
                    withheld: withheld(launcher, self.client, config),
                }
            });
        let (ours, profile) = (entries_of(config), self.link.as_ref().map_or(DEFAULT_PROFILE, |link| &link.profile));
        for found in Survey::of(file, home, machine).await.servers {
            let (Ok(theirs), None) = (&found.server, &found.untranslated_rule) else { continue };
            let same: Vec<_> = ours.iter().filter(|(_, ours)| is_same_server(theirs, ours)).collect();
            if same.is_empty() {
                self.not_imported.push(found.name);
            } else if !is_off(theirs)
                && same.iter().any(|(name, ours)| !is_off(ours) && is_in_profile(config, profile, name))
            {
                self.duplicated.push(found.name);
            }
        }
    }
}

fn withheld(launcher: &Launcher, client: Client, config: &Config) -> Vec<String> {
    if client.passes_all_variables() || !launcher.runs_stdio() {
        return Vec::new();
    }
    let needed: BTreeSet<_> =
        served_in(config, launcher.profile()).iter().flat_map(|(_, server)| needed_variables(server)).collect();
    needed.into_iter().filter(|name| launcher.entry.get("env").is_none_or(|env| env[name].is_null())).collect()
}

fn faults(launcher: &Launcher, home: &Home, config: &Config) -> Vec<String> {
    let mut faults = Vec::from_iter(is_off(&launcher.entry).then(|| "its entry is switched off".to_owned()));
    if let Some(command) = launcher.command().and_then(|command| expand(command).ok())
        && which::which_in(&command, Some(home.search_path()), Path::new(".")).is_err()
    {
        faults.push(format!("its entry runs {command}, which does not exist"));
    }
    if !launcher.runs_stdio() {
        return faults;
    }
    let other = launcher.config_file().filter(|file| file != home.config_file() && !home.is_config_in_database());
    let profile = launcher.profile();
    match other.as_deref().map(Config::load) {
        Some(Err(problem)) => faults.push(format!("its entry names another config: {problem}")),
        Some(Ok(other)) if has_profile(&other, profile) => {}
        None if has_profile(config, profile) => {}
        _ => faults.push(format!("its entry names the profile {profile:?}, which does not exist")),
    }
    faults
}
