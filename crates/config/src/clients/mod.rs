//! Other clients' config files: where they are, what their entries mean in ours, and edits that touch nothing else.

mod config_files;
mod entry;
mod file;
mod glob;
mod likeness;
mod paths;
mod places;
mod program;
mod reading;
mod rules;
mod splice;
mod variables;

use std::{fmt, str::FromStr};

pub use config_files::ConfigFileMatcher;
pub(crate) use entry::NESTINGS;
pub use file::{ClientFile, Place};
pub use likeness::{FILTER_KEYS, denies_all_tools, is_off, is_same_server, offers_more, share_no_tool, tighten};
pub use paths::anchor;
pub use places::Machine;
pub use program::{OWN_NAME, is_toolbay, package_of, suggested_name, value_of_flag, words_of};
pub use reading::Found;
pub(crate) use reading::{guess_client, translate_pasted};
pub(crate) use splice::parse_toml;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    VsCode,
    Windsurf,
    Cline,
    Zed,
    Codex,
    Gemini,
    CoreHub,
}

impl Client {
    pub const ALL: [Self; 10] = [
        Self::ClaudeDesktop,
        Self::ClaudeCode,
        Self::Cursor,
        Self::VsCode,
        Self::Windsurf,
        Self::Cline,
        Self::Zed,
        Self::Codex,
        Self::Gemini,
        Self::CoreHub,
    ];

    /// As it is typed.
    pub fn id(self) -> &'static str {
        self.names().0
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::ClaudeDesktop => ("claude-desktop", "Claude Desktop"),
            Self::ClaudeCode => ("claude-code", "Claude Code"),
            Self::Cursor => ("cursor", "Cursor"),
            Self::VsCode => ("vscode", "VS Code"),
            Self::Windsurf => ("windsurf", "Windsurf"),
            Self::Cline => ("cline", "Cline"),
            Self::Zed => ("zed", "Zed"),
            Self::Codex => ("codex", "Codex"),
            Self::Gemini => ("gemini", "Gemini CLI"),
            Self::CoreHub => ("mcp-core-hub", "mcp-core-hub"),
        }
    }

    /// Under which it lists its servers.
    pub fn root_key(self) -> &'static str {
        match self {
            Self::VsCode | Self::CoreHub => "servers",
            Self::Zed => "context_servers",
            Self::Codex => "mcp_servers",
            _ => crate::SERVERS,
        }
    }

    /// Whether the servers that it starts get every variable that it has.
    pub fn passes_all_variables(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::VsCode | Self::Zed | Self::CoreHub)
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.names().1)
    }
}

impl FromStr for Client {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let bare = |name: &str| name.to_lowercase().replace([' ', '-', '_'], "");
        let is_it = |client: &Self| [client.id(), client.names().1].map(bare).contains(&bare(typed));
        let known = || format!("the clients are {}", Self::ALL.map(Self::id).join(", "));
        Self::ALL.into_iter().find(is_it).ok_or_else(known)
    }
}
