//! The config document: the `mcpServers` format, with comments and trailing commas, plus toolbay's own keys.

mod builtin;
pub mod clients;
mod document;
mod edit;
mod embedding;
mod expand;
mod file;
mod model;
mod node;
mod oauth;
mod oidc;
mod pasted;
mod profile;
mod schema;
mod secrets;
mod server;

use std::{fmt, path::PathBuf, time::Duration};

pub use builtin::{Builtin, Devops, Docs};
pub use document::{MODEL, PROFILES, SERVERS};
pub use edit::Draft;
pub use embedding::Embedding;
pub use expand::{ExpandError, escape, expand, list_required_variables, reject_unknown_references, variables_in};
pub use model::Model;
pub use oauth::OAuth;
pub use oidc::{Grant, Oidc, is_trustworthy};
pub use pasted::servers_in;
pub use profile::{METATOOL_MARK, Profile, Rule};
pub use schema::SCHEMA;
pub use secrets::{Concealed, MASK, conceal, is_location, reveal};
pub use server::{Launch, Scope, Server, Transport};

/// Of a JSON object.
pub type Members = serde_json::Map<String, serde_json::Value>;

#[derive(Clone, Default, PartialEq)]
pub struct Config {
    /// In the document's order, disabled ones included.
    pub servers: Vec<Server>,
    pub profiles: Vec<Profile>,
    pub limits: Limits,
    pub oidc: Option<Oidc>,
    pub model: Model,
    pub tool_search: Option<Embedding>,
    pub warnings: Vec<Problem>,
    /// As it is written.
    pub document: serde_json::Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub message_bytes: usize,
    /// All payloads in memory, and those that did not fit there.
    pub buffer_bytes: usize,
    pub spill_bytes: usize,
    pub sessions: usize,
    pub calls: usize,
    pub copies: usize,
    pub session_idle: Duration,
    /// How long a call waits for a person's approval.
    pub approval: Duration,
    /// How long known keys are trusted while the database is down.
    pub outage: Duration,
    /// What the call log keeps.
    pub log_age: Duration,
    pub log_bytes: u64,
    /// For each key or signed-in person.
    pub requests_per_minute: Option<usize>,
    pub requests_at_once: Option<usize>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            message_bytes: 64 << 20,
            buffer_bytes: 512 << 20,
            spill_bytes: 4_usize.saturating_mul(1 << 30),
            sessions: 10_000,
            calls: 1024,
            copies: 64,
            session_idle: Duration::from_secs(3600),
            approval: Duration::from_secs(300),
            outage: Duration::from_secs(300),
            log_age: Duration::from_secs(30 * 24 * 3600),
            log_bytes: 512 << 20,
            requests_per_minute: None,
            requests_at_once: None,
        }
    }
}

/// Something wrong with a config, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Problem {
    pub file: PathBuf,
    /// Absent when the file as a whole is at fault.
    pub line: Option<usize>,
    pub cause: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", self.file.display(), self.cause)
    }
}

/// The text of a string, and of anything else its JSON.
fn as_text(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
