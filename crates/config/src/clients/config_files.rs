//! The one list of clients' config files. `import` reads them, and the built-ins treat them as secret files.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{Client, Machine};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Lists a project's servers, and may hold its rules.
    ProjectServers(Client),
    /// Holds a project's rules only.
    ProjectRules(Client),
    /// `import` does not look for it in a project.
    Other,
}

/// Each is a path suffix. For the two project roles, it is the whole path from the project's root.
const CONFIG_FILES: &[(Role, &str)] = &[
    (Role::ProjectServers(Client::ClaudeCode), ".mcp.json"),
    (Role::ProjectServers(Client::Cursor), ".cursor/mcp.json"),
    (Role::ProjectServers(Client::VsCode), ".vscode/mcp.json"),
    (Role::ProjectServers(Client::Zed), ".zed/settings.json"),
    (Role::ProjectServers(Client::Codex), ".codex/config.toml"),
    (Role::ProjectServers(Client::Gemini), ".gemini/settings.json"),
    (Role::ProjectRules(Client::ClaudeCode), ".claude/settings.json"),
    (Role::ProjectRules(Client::ClaudeCode), ".claude/settings.local.json"),
    (Role::ProjectRules(Client::Cursor), ".cursor/cli.json"),
    (Role::ProjectRules(Client::VsCode), ".vscode/settings.json"),
    (Role::ProjectRules(Client::Windsurf), ".devin/config.json"),
    (Role::ProjectRules(Client::Windsurf), ".devin/config.local.json"),
    (Role::ProjectRules(Client::Codex), ".codex/hooks.json"),
    (Role::Other, CLAUDE_CODE_FILE),
    (Role::Other, CLINE_FILE),
    (Role::Other, DESKTOP_FILE),
    (Role::Other, WINDSURF_FILE),
    (Role::Other, "mcp.json"),
    (Role::Other, "mcp-config.json"),
    (Role::Other, "mcp-core-hub/config.json"),
    (Role::Other, "mcp-servers-export.json"),
    (Role::Other, "opencode.json"),
    (Role::Other, "opencode.jsonc"),
    (Role::Other, "toolbay/config.json"),
    (Role::Other, "amp/settings.json"),
    (Role::Other, "zed/settings.json"),
    (Role::Other, ".qwen/settings.json"),
];
pub(super) const CLAUDE_CODE_FILE: &str = ".claude.json";
pub(super) const CLINE_FILE: &str = "cline_mcp_settings.json";
pub(super) const DESKTOP_FILE: &str = "claude_desktop_config.json";
pub(super) const WINDSURF_FILE: &str = "mcp_config.json";
/// A file with one of these extensions after a config's name is a template, not a backup.
const TEMPLATE_EXTENSIONS: [&str; 5] = ["example", "sample", "template", "dist", "md"];

/// The files that list a project's servers, relative to its root.
pub(super) fn list_project_server_files() -> impl Iterator<Item = (Client, &'static str)> {
    CONFIG_FILES.iter().filter_map(|&(role, path)| match role {
        Role::ProjectServers(client) => Some((client, path)),
        _ => None,
    })
}

/// All of `client`'s files in a project, relative to its root.
pub(super) fn list_project_files(client: Client) -> impl Iterator<Item = &'static str> {
    let roles = [Role::ProjectServers(client), Role::ProjectRules(client)];
    CONFIG_FILES.iter().filter(move |(role, _)| roles.contains(role)).map(|&(_, path)| path)
}

/// Recognizes clients' config files, and backups of them, by path.
pub struct ConfigFileMatcher {
    /// In lower case: the list's suffixes, and the absolute paths of this machine's files.
    suffixes: Vec<PathBuf>,
}

impl ConfigFileMatcher {
    /// Reads the file system, to resolve files that a variable or a symbolic link has relocated.
    pub fn new(machine: &Machine) -> Self {
        let list_files = |client| machine.files_of(client).into_iter().chain(machine.list_rule_files(client));
        let installed_files = machine.installed().into_iter().map(|(_, path)| path);
        let user_files = Client::ALL.into_iter().flat_map(list_files).chain(installed_files);
        let user_files = user_files.flat_map(|path| fs::canonicalize(&path).into_iter().chain([path]));
        let listed_files = CONFIG_FILES.iter().map(|(_, path)| PathBuf::from(path));
        Self { suffixes: listed_files.chain(user_files).map(|path| to_lowercase(&path)).collect() }
    }

    /// A relative `path` that includes a directory also matches if it is the end of a known absolute path.
    pub fn matches(&self, path: &Path) -> bool {
        let path = to_lowercase(path);
        let Some((directory, name)) = path.parent().zip(path.file_name().and_then(|name| name.to_str())) else {
            return false;
        };
        let is_in_directory = |known_directory: &Path| {
            directory.ends_with(known_directory)
                || (!directory.as_os_str().is_empty() && known_directory.ends_with(directory))
        };
        let is_match = |known: &PathBuf| {
            known.file_name().and_then(|known_name| known_name.to_str()).is_some_and(|known| is_copy_of(name, known))
                && known.parent().is_some_and(is_in_directory)
        };
        is_connect_backup(name) || self.suffixes.iter().any(is_match)
    }
}

/// `name` itself, or with a suffix such as `.bak`, `.backup.1767` or `~`.
fn is_copy_of(name: &str, original_name: &str) -> bool {
    let is_backup_suffix = |suffix: &str| {
        suffix.starts_with(['.', '~']) && !TEMPLATE_EXTENSIONS.contains(&suffix.rsplit('.').next().unwrap_or_default())
    };
    name.strip_prefix(original_name).is_some_and(|suffix| suffix.is_empty() || is_backup_suffix(suffix))
}

/// `connect` names its backups `0001.NAME.bak` and `0001.NAME.written`. They may be in another `TOOLBAY_HOME`.
fn is_connect_backup(name: &str) -> bool {
    let is_sequence_number = |text: &str| text.len() >= 4 && text.bytes().all(|byte| byte.is_ascii_digit());
    name.split_once('.').is_some_and(|(number, _)| is_sequence_number(number))
        && [".bak", ".written"].iter().any(|extension| name.ends_with(extension))
}

fn to_lowercase(path: &Path) -> PathBuf {
    path.to_string_lossy().to_lowercase().into()
}
