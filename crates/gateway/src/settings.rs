//! What a gateway is built from: settings with every default applied and every variable expanded.

use std::{path::PathBuf, sync::Arc, time::Duration};

use bytes::Bytes;
use secrecy::SecretString;
use toolbay_wire::Revision;

use crate::{Builtin, CallLog, Pin, Tokens, ToolHistory, ToolRanker, approval::Approver};

/// The profile that serves a client which names none.
pub const DEFAULT_PROFILE: &str = "default";

pub struct Settings {
    pub layout: Layout,
    /// Signs the state and task ids that pass through clients.
    pub secret: SecretString,
    /// Whether gateways on other machines have the same secret and servers.
    pub is_replica: bool,
    pub memory: Arc<dyn CatalogMemory>,
    pub approver: Arc<dyn Approver>,
    pub call_log: Arc<dyn CallLog>,
    pub ranker: Arc<dyn ToolRanker>,
    pub history: Arc<dyn ToolHistory>,
    /// A command that calls [`crate::reap`] with its further arguments. It runs if this process is killed.
    pub reaper: Vec<std::ffi::OsString>,
    /// Where payloads go that do not fit in [`Limits::buffer_bytes`].
    pub spill_directory: PathBuf,
}

/// The part of the settings that can change while the gateway runs.
pub struct Layout {
    pub servers: Vec<Slot>,
    pub profiles: Vec<ProfileSettings>,
    pub limits: Limits,
}

pub enum Slot {
    /// The server of this name goes on as it is.
    Kept(String),
    /// It takes the place of any with its name.
    New(Box<ServerSettings>),
}

pub struct ServerSettings {
    pub name: String,
    /// Empty for none.
    pub prefix: String,
    /// The prefix that rules were written for, where it is served under another.
    pub usual_prefix: Option<String>,
    /// Whether the name that the server gives itself takes the place of `prefix`, unless another has it too.
    pub is_self_named: bool,
    /// Whether the gateway only stands in for it: its names stay as they are, and its failure is the gateway's.
    pub is_bridged: bool,
    /// How to reach the server, or why it cannot be reached at all.
    pub launch: Result<Launch, String>,
    /// A digest of what makes this server itself, under which its catalog is remembered.
    pub identity: String,
    /// What [`CatalogMemory::remember`] was last given for that identity.
    pub remembered: Option<Bytes>,
    /// Whether `remembered` is to be filled in.
    pub is_recalled: bool,
    pub scope: Scope,
    /// The revision to speak, in place of the probe.
    pub protocol: Option<Revision>,
    /// By the server's own names, in every profile. All are included when that is absent.
    pub included_tools: Option<Vec<String>>,
    pub excluded_tools: Vec<String>,
    /// These need approval, in every profile.
    pub asked_tools: Vec<String>,
    /// Present if tools are withheld until they are accepted.
    pub pin: Option<Pin>,
    /// How long a call may go without an answer or progress.
    pub timeout: Duration,
    pub lazy: bool,
    /// How long a lazy server runs unused.
    pub idle_timeout: Duration,
    /// Whether it holds nothing but each user's own data, so that other users reach it without a profile naming it.
    pub is_open_to_all_users: bool,
    /// Whether a remote server is sent the `baggage` of requests.
    pub forwards_baggage: bool,
    pub conceal: Conceal,
}

/// Takes a server's secrets out of what it has printed or answered.
pub type Conceal = Box<dyn Fn(&str) -> String + Send + Sync>;

impl ServerSettings {
    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.launch, Ok(Launch::Remote(_)))
    }

    pub(crate) fn builtin(&self) -> Option<&dyn Builtin> {
        if let Ok(Launch::Builtin(builtin)) = &self.launch { Some(&**builtin) } else { None }
    }
}

pub enum Launch {
    Process(ProcessLaunch),
    Remote(RemoteLaunch),
    Builtin(Box<dyn Builtin>),
}

#[derive(Clone)]
pub struct ProcessLaunch {
    pub command: String,
    pub args: Vec<String>,
    pub env: Vec<(String, SecretString)>,
    pub cwd: Option<PathBuf>,
    /// Gives its `PATH` at each start, unless `env` has one. It may block.
    pub path: Arc<dyn Fn() -> std::ffi::OsString + Send + Sync>,
}

pub struct RemoteLaunch {
    pub url: SecretString,
    pub headers: Vec<(String, SecretString)>,
    /// Detected when absent.
    pub transport: Option<RemoteTransport>,
    /// Absent for a server that takes no login.
    pub tokens: Option<Arc<dyn Tokens>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemoteTransport {
    Streamable,
    Sse,
}

/// Who shares one running copy of a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Like `User`, except that the local user's instance is always running.
    Unspecified,
    Shared,
    User,
    Session,
}

#[derive(Clone, Default, PartialEq)]
pub struct ProfileSettings {
    pub name: String,
    /// When absent, all servers for the local user: see [`Self::includes_server`].
    pub servers: Option<Vec<String>>,
    /// Tool names, in which `*` stands for any text. The strictest match wins.
    pub rules: Vec<(String, Rule)>,
    /// If present, tools that match none of these are denied.
    pub only: Option<Vec<String>>,
    /// Each by the name of one tool.
    pub renames: Vec<(String, String)>,
    pub descriptions: Vec<(String, String)>,
    pub searches: bool,
    /// The tools that are listed even in search mode.
    pub always: Vec<String>,
    /// Whether the call log keeps arguments and results.
    pub logs_payloads: bool,
    /// Tools that are denied whatever the rules say: each a server's name, and its own name for the tool.
    pub inactive_tools: Vec<(String, String)>,
    /// Why servers that belong here are not known, in words for clients.
    pub gap: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    Allow,
    Ask,
    Deny,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub message_bytes: usize,
    /// All payload bytes in memory.
    pub buffer_bytes: usize,
    /// All payload bytes in spill files.
    pub spill_bytes: usize,
    /// Open sessions, listening streams, and the sessions of copies of remote servers, together.
    pub sessions: usize,
    /// Calls in flight to one server.
    pub calls: usize,
    /// Processes that run copies of one server.
    pub copies: usize,
    /// How long a session, or a copy of a scoped server, lives unused.
    pub session_idle: Duration,
    pub allowance: Allowance,
}

/// The requests that one key, or one signed-in person, may make over HTTP.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowance {
    pub per_minute: Option<usize>,
    pub at_once: Option<usize>,
}

impl ProfileSettings {
    pub fn includes_server(&self, name: &str, is_open_to_all_users: bool, is_owner: bool) -> bool {
        match &self.servers {
            Some(names) => names.iter().any(|named| named == name),
            None => is_owner || is_open_to_all_users,
        }
    }
}

impl Limits {
    pub(crate) fn max_request_bytes(&self) -> usize {
        self.message_bytes.min(self.buffer_bytes)
    }

    pub(crate) fn describe_oversized_request(&self) -> String {
        if self.message_bytes <= self.buffer_bytes {
            return self.too_large();
        }
        format!("the message is over the limit of {} bytes (limits.bufferBytes)", self.buffer_bytes)
    }

    pub(crate) fn too_large(&self) -> String {
        format!("the message is over the limit of {} bytes (limits.messageBytes)", self.message_bytes)
    }
}

/// Keeps servers' catalogs from one run to the next.
pub trait CatalogMemory: Send + Sync {
    /// Must not wait.
    fn remember(&self, server: &ServerSettings, catalog: Bytes);
}
