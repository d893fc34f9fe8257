//! Where each client keeps its servers.

use std::{
    collections::HashMap,
    env, fs,
    path::{Path, PathBuf},
};

use super::{
    Client,
    config_files::{CLAUDE_CODE_FILE, CLINE_FILE, DESKTOP_FILE, WINDSURF_FILE, list_project_server_files},
};

/// VS Code's builds, and then its forks, in all of which Cline runs.
const EDITORS: [&str; 5] = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];
const VS_CODE_BUILDS: usize = 3;

/// What the places depend on.
#[derive(Clone, Default)]
pub struct Machine {
    /// As in [`env::consts::OS`].
    pub os: &'static str,
    pub home: PathBuf,
    pub variables: HashMap<String, String>,
}

impl Machine {
    pub fn current() -> Self {
        let variables =
            env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Self { os: env::consts::OS, home: env::home_dir().unwrap_or_default(), variables: variables.collect() }
    }

    /// The files that apply in every project, whether they exist or not, the likeliest first.
    pub fn files_of(&self, client: Client) -> Vec<PathBuf> {
        let in_editors = |file: &str| EDITORS.map(|editor| self.apps_folder().join(editor).join("User").join(file));
        match client {
            Client::ClaudeDesktop => {
                let packages = self.folder("LOCALAPPDATA", "AppData/Local").join("Packages");
                let is_claude = |folder: &PathBuf| name_of(folder).starts_with("Claude_") && self.os == "windows";
                let from_store = children(&packages).into_iter().filter(is_claude);
                let folders = from_store.map(|package| package.join("LocalCache/Roaming")).chain([self.apps_folder()]);
                folders.map(|folder| folder.join("Claude").join(DESKTOP_FILE)).collect()
            }
            Client::ClaudeCode => vec![self.folder("CLAUDE_CONFIG_DIR", "").join(CLAUDE_CODE_FILE)],
            Client::Cursor => vec![self.home.join(".cursor/mcp.json")],
            Client::VsCode => in_editors("mcp.json")[..VS_CODE_BUILDS].into(),
            Client::Windsurf => vec![self.home.join(".codeium/windsurf").join(WINDSURF_FILE)],
            Client::Cline => {
                let data =
                    self.named("CLINE_DATA_DIR").unwrap_or_else(|| self.folder("CLINE_DIR", ".cline").join("data"));
                let own =
                    self.named("CLINE_MCP_SETTINGS_PATH").unwrap_or_else(|| data.join("settings").join(CLINE_FILE));
                let stored = format!("globalStorage/saoudrizwan.claude-dev/settings/{CLINE_FILE}");
                let remote = self.home.join(".vscode-server/data/User").join(&stored);
                [own].into_iter().chain(in_editors(&stored)).chain([remote]).collect()
            }
            Client::Zed => vec![match self.os {
                "windows" => self.apps_folder().join("Zed/settings.json"),
                "macos" => self.home.join(".config/zed/settings.json"),
                _ => self.apps_folder().join("zed/settings.json"),
            }],
            Client::Codex => vec![self.folder("CODEX_HOME", ".codex").join("config.toml")],
            Client::Gemini => vec![self.gemini_folder().join("settings.json")],
            Client::CoreHub => Vec::new(),
        }
    }

    /// Those of every client's that exist, with VS Code's other profiles and the settings of its first versions.
    pub fn installed(&self) -> Vec<(Client, PathBuf)> {
        let with_neighbours = |client, file: PathBuf| match client {
            Client::VsCode => {
                let profiles = children(&file.with_file_name("profiles")).into_iter().map(|one| one.join("mcp.json"));
                let settings = Some(file.with_file_name("settings.json"))
                    .filter(|settings| fs::read_to_string(settings).is_ok_and(|text| text.contains("\"mcp\"")));
                [file].into_iter().chain(settings).chain(profiles).collect()
            }
            _ => vec![file],
        };
        let of = |client| {
            let files = self.files_of(client).into_iter().flat_map(move |file| with_neighbours(client, file));
            files.filter(|file| file.exists()).map(move |file| (client, file))
        };
        Client::ALL.into_iter().flat_map(of).collect()
    }

    /// Those that exist, of the files that clients read in a project.
    pub fn project_files(&self, project: &Path) -> Vec<PathBuf> {
        let files = list_project_server_files().map(|(_, file)| project.join(file));
        files.filter(|file| file.exists() && self.identify(file).1.is_some()).collect()
    }

    /// Whose file this is by its path, and the folder that it is for, unless it is for every project.
    pub(super) fn identify(&self, file: &Path) -> (Option<Client>, Option<PathBuf>) {
        let real = |path: &Path| fs::canonicalize(path).ok();
        let usual =
            Client::ALL.into_iter().flat_map(|client| self.files_of(client).into_iter().map(move |own| (client, own)));
        let is_it = |(_, own): &(_, PathBuf)| own == file || real(own).is_some_and(|own| Some(own) == real(file));
        if let Some((client, _)) = usual.chain(self.installed()).find(is_it) {
            return (Some(client), None);
        }
        if let Some((client, ending)) = list_project_server_files().find(|(_, ending)| file.ends_with(ending)) {
            return (Some(client), file.ancestors().nth(ending.split('/').count()).map(Into::into));
        }
        let client = match &*name_of(file) {
            DESKTOP_FILE => Some(Client::ClaudeDesktop),
            CLINE_FILE => Some(Client::Cline),
            CLAUDE_CODE_FILE => Some(Client::ClaudeCode),
            WINDSURF_FILE => Some(Client::Windsurf),
            name => name.ends_with(".toml").then_some(Client::Codex),
        };
        (client, file.parent().map(Into::into))
    }

    pub(super) fn claude_folder(&self) -> PathBuf {
        self.folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    pub(super) fn gemini_folder(&self) -> PathBuf {
        self.folder("GEMINI_CLI_HOME", "").join(".gemini")
    }

    pub(super) fn apps_folder(&self) -> PathBuf {
        match self.os {
            "windows" => self.folder("APPDATA", "AppData/Roaming"),
            "macos" => self.home.join("Library/Application Support"),
            _ => self.folder("XDG_CONFIG_HOME", ".config"),
        }
    }

    pub(super) fn folder(&self, variable: &str, in_home: &str) -> PathBuf {
        self.named(variable).unwrap_or_else(|| self.home.join(in_home))
    }

    pub(super) fn named(&self, variable: &str) -> Option<PathBuf> {
        self.variables.get(variable).and_then(|path| std::path::absolute(path).ok())
    }
}

pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}
