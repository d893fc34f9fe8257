//! Finds and parses the files that hold a client's rules: the administrator's, the user's and each project's.

use std::{
    collections::BTreeSet,
    env,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{gemini, list_members};
use crate::clients::{Client, ClientFile, Machine, config_files::list_project_files, places::children};

pub struct Source {
    pub path: PathBuf,
    /// Absent if it applies in every project.
    pub project: Option<PathBuf>,
    /// Null if the file cannot be read or parsed.
    pub document: Value,
    pub problem: Option<String>,
}

pub fn load_sources(file: &ClientFile, machine: &Machine) -> Vec<Source> {
    let mut sources =
        vec![Source { path: file.path.clone(), project: None, document: file.document.clone(), problem: None }];
    let Some(client) = file.client else { return sources };
    let user_files = machine.files_of(client).into_iter().chain(machine.list_rule_files(client));
    // A VS Code profile has its settings beside its servers.
    let profile_settings = (client == Client::VsCode).then(|| file.path.with_file_name("settings.json"));
    let has_rules = |path: &PathBuf| match client {
        Client::ClaudeCode | Client::Codex | Client::Gemini | Client::Zed => true,
        _ => !machine.files_of(client).contains(path),
    };
    add_sources(&mut sources, user_files.chain(profile_settings).filter(has_rules), None, machine);

    let projects = match &file.project {
        Some(project) => list_keys(&file.document["projects"]).into_iter().chain([project.clone()]).collect(),
        None => list_known_projects(client, &sources, machine),
    };
    let global_count = sources.len();
    for project in &projects {
        // Claude Code keeps its per-project switches in the user's file.
        let get_state = |source: &Source| {
            let document = source.document["projects"].get(project.to_str()?)?.clone();
            Some(Source { path: source.path.clone(), project: Some(project.clone()), document, problem: None })
        };
        let states: Vec<_> = sources[..global_count].iter().filter_map(get_state).collect();
        let paths = list_directories_to_repository_root(project)
            .into_iter()
            .flat_map(|directory| list_project_files(client).map(move |path| directory.join(path)));
        // These list servers, and hold no rules.
        let paths = paths.filter(|path| !path.to_string_lossy().ends_with("mcp.json"));
        add_sources(&mut sources, paths, Some(project), machine);
        sources.extend(states);
    }
    if client == Client::Gemini {
        let policy_files: Vec<_> =
            sources.iter().flat_map(|source| gemini::list_named_policy_files(source, machine)).collect();
        add_sources(&mut sources, policy_files.into_iter(), None, machine);
    }
    sources
}

fn add_sources(
    sources: &mut Vec<Source>,
    paths: impl Iterator<Item = PathBuf>,
    project: Option<&Path>,
    machine: &Machine,
) {
    for path in paths.filter(|path| path.is_file()) {
        let is_loaded =
            |source: &Source| source.path == path && (source.project.is_none() || source.project.as_deref() == project);
        if !sources.iter().any(is_loaded) {
            sources.push(load_source(path, project, machine));
        }
    }
}

fn load_source(path: PathBuf, project: Option<&Path>, machine: &Machine) -> Source {
    let (document, problem) = match ClientFile::open(&path, is_toml(&path).then_some(Client::Codex), machine) {
        Ok(file) => (file.document, None),
        Err(problem) => (Value::Null, Some(problem.to_string())),
    };
    Source { path, project: project.map(Into::into), document, problem }
}

/// The projects that the client has recorded, and the working directory.
fn list_known_projects(client: Client, sources: &[Source], machine: &Machine) -> BTreeSet<PathBuf> {
    let mut projects: BTreeSet<_> = sources.iter().flat_map(|source| list_keys(&source.document["projects"])).collect();
    if client == Client::Gemini {
        let load_document = |name| load_source(machine.gemini_folder().join(name), None, machine).document;
        projects.extend(list_keys(&load_document("projects.json")["projects"]));
        projects.extend(list_keys(&load_document("trustedFolders.json")));
    }
    projects.extend(env::current_dir());
    projects
}

fn list_keys(paths: &Value) -> Vec<PathBuf> {
    list_members(paths).map(|(path, _)| path.into()).collect()
}

/// Clients that start in a subdirectory of a repository also read the files above it.
fn list_directories_to_repository_root(project: &Path) -> Vec<&Path> {
    let root_index = project.ancestors().position(|directory| directory.join(".git").exists());
    project.ancestors().take(root_index.unwrap_or(0) + 1).collect()
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml")
}

/// The files in `directory` whose names end in `suffix`.
pub fn list_files_with_suffix(directory: &Path, suffix: &str) -> Vec<PathBuf> {
    children(directory).into_iter().filter(|path| path.to_string_lossy().ends_with(suffix)).collect()
}

impl Machine {
    /// The files, other than [`Self::files_of`], whose rules apply in every project. They need not exist.
    pub(in crate::clients) fn list_rule_files(&self, client: Client) -> Vec<PathBuf> {
        let join_all =
            |directory: &Path, names: &[&str]| names.iter().map(|name| directory.join(name)).collect::<Vec<_>>();
        let system_directory = self.get_system_directory(client);
        match client {
            Client::ClaudeCode => [
                join_all(&self.claude_folder(), &["settings.json", "settings.local.json", "remote-settings.json"]),
                join_all(&system_directory, &["managed-settings.json", "managed-mcp.json"]),
                list_files_with_suffix(&system_directory.join("managed-settings.d"), ".json"),
            ]
            .concat(),
            Client::Codex => {
                let user_directory = self.folder("CODEX_HOME", ".codex");
                [
                    join_all(&system_directory, &["config.toml", "managed_config.toml", "requirements.toml"]),
                    join_all(&user_directory, &["hooks.json"]),
                    list_files_with_suffix(&user_directory, ".config.toml"),
                ]
                .concat()
            }
            Client::Gemini => {
                let settings = self.named("GEMINI_CLI_SYSTEM_SETTINGS_PATH");
                let settings = settings.unwrap_or_else(|| system_directory.join("settings.json"));
                let defaults = self.named("GEMINI_CLI_SYSTEM_DEFAULTS_PATH");
                let defaults = defaults.unwrap_or_else(|| settings.with_file_name("system-defaults.json"));
                [
                    vec![settings, defaults, self.gemini_folder().join(gemini::ENABLEMENT_FILE)],
                    list_files_with_suffix(&system_directory.join("policies"), ".toml"),
                    list_files_with_suffix(&self.gemini_folder().join("policies"), ".toml"),
                ]
                .concat()
            }
            Client::Cursor => [self.folder("CURSOR_CONFIG_DIR", ".cursor"), self.apps_folder().join("cursor")]
                .map(|directory| directory.join("cli-config.json"))
                .into(),
            Client::VsCode => self.files_of(client).iter().map(|path| path.with_file_name("settings.json")).collect(),
            Client::Windsurf => [self.home.join(".config"), self.apps_folder()]
                .map(|directory| directory.join("devin/config.json"))
                .into(),
            Client::ClaudeDesktop | Client::Cline | Client::Zed | Client::CoreHub => Vec::new(),
        }
    }

    /// Where an administrator puts the files of Claude Code, Codex or Gemini CLI.
    pub(super) fn get_system_directory(&self, client: Client) -> PathBuf {
        let program_files = || self.named("ProgramFiles").unwrap_or_else(|| r"C:\Program Files".into());
        let program_data = || self.named("ProgramData").unwrap_or_else(|| r"C:\ProgramData".into());
        match (client, self.os) {
            (Client::ClaudeCode, "windows") => program_files().join("ClaudeCode"),
            (Client::ClaudeCode, "macos") => "/Library/Application Support/ClaudeCode".into(),
            (Client::ClaudeCode, _) => "/etc/claude-code".into(),
            (Client::Gemini, "windows") => program_data().join("gemini-cli"),
            (Client::Gemini, "macos") => "/Library/Application Support/GeminiCli".into(),
            (Client::Gemini, _) => "/etc/gemini-cli".into(),
            (_, "windows") => program_data().join("OpenAI/Codex"),
            _ => "/etc/codex".into(),
        }
    }
}
