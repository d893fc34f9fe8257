//! One entry of `mcpServers`.

use std::time::Duration;

use crate::{
    Builtin, OAuth, Problem, builtin,
    node::{Members, Node},
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
/// For `devops`, where it is how long a command runs that names no limit of its own.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(120);
const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(600);
const REVISIONS: [&str; 5] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"];

pub(crate) const COMMON_KEYS: [&str; 9] =
    ["type", "disabled", "prefix", "protocol", "timeout", "scope", "lazy", "idleTimeout", "description"];
pub(crate) const TOOL_KEYS: [&str; 4] = ["includeTools", "excludeTools", "askTools", "pin"];
pub(crate) const PROCESS_KEYS: [&str; 4] = ["command", "args", "env", "cwd"];
pub(crate) const REMOTE_KEYS: [&str; 4] = ["url", "headers", "oauth", "forwardBaggage"];

/// Each client has its own spelling for Streamable HTTP.
const REMOTE_TYPES: [(&str, Transport); 5] = [
    ("http", Transport::Streamable),
    ("streamable-http", Transport::Streamable),
    ("streamable_http", Transport::Streamable),
    ("streamableHttp", Transport::Streamable),
    ("sse", Transport::Sse),
];

/// It has no `Debug`, since it may hold secrets. Variables in it are not yet expanded.
#[derive(Clone, PartialEq)]
pub struct Server {
    pub name: String,
    pub launch: Launch,
    /// Absent if it is switched off. Only a remote server uses it.
    pub oauth: Option<OAuth>,
    pub disabled: bool,
    /// Empty for none.
    pub prefix: String,
    /// What `prefix` was before [`crate::Config::only`] removed it.
    pub usual_prefix: Option<String>,
    pub protocol: Option<&'static str>,
    pub included_tools: Option<Vec<String>>,
    pub excluded_tools: Vec<String>,
    pub asked_tools: Vec<String>,
    pub is_pinned: bool,
    pub timeout: Duration,
    pub scope: Option<Scope>,
    /// Whether a remote server is sent the `baggage` of requests.
    pub forwards_baggage: bool,
    pub lazy: bool,
    pub idle_timeout: Duration,
    /// Whether it is on MetaTool's list, and not in the file.
    pub is_from_metatool: bool,
    /// Whether it is the one that `toolbay stdio --url` names.
    pub is_bridged: bool,
}

#[derive(Clone, PartialEq)]
pub enum Launch {
    Process { command: String, args: Vec<String>, env: Vec<(String, String)>, cwd: Option<String> },
    Remote { url: String, headers: Vec<(String, String)>, transport: Option<Transport> },
    Builtin(Builtin),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    Streamable,
    Sse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Shared,
    User,
    Session,
}

impl Server {
    /// With every default.
    pub(crate) fn new(name: &str, launch: Launch) -> Self {
        let timeout = if matches!(launch, Launch::Builtin(_)) { COMMAND_TIMEOUT } else { DEFAULT_TIMEOUT };
        let (name, prefix) = (name.into(), name.into());
        Self {
            name,
            launch,
            oauth: Some(OAuth::default()),
            disabled: false,
            prefix,
            usual_prefix: None,
            protocol: None,
            included_tools: None,
            excluded_tools: Vec::new(),
            asked_tools: Vec::new(),
            is_pinned: false,
            timeout,
            scope: None,
            forwards_baggage: false,
            lazy: false,
            idle_timeout: DEFAULT_IDLE_TIMEOUT,
            is_from_metatool: false,
            is_bridged: false,
        }
    }

    pub(crate) fn read(node: Node<'_>) -> Result<Self, Problem> {
        let members = node.members()?;
        let default = Self::new(node.key, read_launch(node, &members)?);
        let scopes = [("shared", Scope::Shared), ("user", Scope::User), ("session", Scope::Session)];
        Ok(Self {
            oauth: members.read("oauth", OAuth::read)?.unwrap_or(default.oauth),
            disabled: members.read("disabled", Node::flag)?.unwrap_or(default.disabled),
            prefix: members.read("prefix", Node::string)?.unwrap_or(default.prefix),
            protocol: members.read("protocol", |value| value.choice(&REVISIONS.map(|name| (name, name))))?,
            included_tools: members.read("includeTools", Node::strings)?,
            excluded_tools: members.read("excludeTools", Node::strings)?.unwrap_or_default(),
            asked_tools: members.read("askTools", Node::strings)?.unwrap_or_default(),
            is_pinned: members.read("pin", Node::flag)?.unwrap_or(default.is_pinned),
            timeout: members.read("timeout", Node::seconds)?.unwrap_or(default.timeout),
            scope: members.read("scope", |value| value.choice(&scopes))?,
            forwards_baggage: matches!(default.launch, Launch::Remote { .. })
                && members.read("forwardBaggage", Node::flag)?.unwrap_or_default(),
            lazy: members.read("lazy", Node::flag)?.unwrap_or(default.lazy),
            idle_timeout: read_idle_timeout(&members)?.unwrap_or(default.idle_timeout),
            ..default
        })
    }
}

fn read_idle_timeout(members: &Members<'_>) -> Result<Option<Duration>, Problem> {
    let is_lazy = members.read("lazy", Node::flag)?.unwrap_or_default();
    if let Some(node) = members.get("idleTimeout").filter(|_| !is_lazy) {
        node.warn(r#"`idleTimeout` has no effect without "lazy": true"#);
    }
    members.read("idleTimeout", Node::seconds)
}

fn read_launch(node: Node<'_>, members: &Members<'_>) -> Result<Launch, Problem> {
    let warn_of_unknown = |own: &[&str]| members.warn_of_unknown(&[own, &COMMON_KEYS, &TOOL_KEYS].concat());
    match ["command", "url", "builtin"].map(|key| members.get(key)) {
        [Some(command), None, None] => {
            warn_of_unknown(&PROCESS_KEYS);
            members.read("type", |value| value.choice(&[("stdio", ())]))?;
            Ok(Launch::Process {
                command: command.string()?,
                args: members.read("args", |args| args.items()?.map(Node::text).collect())?.unwrap_or_default(),
                env: members.read("env", read_pairs)?.unwrap_or_default(),
                cwd: members.read("cwd", Node::string)?.filter(|cwd| !cwd.is_empty()),
            })
        }
        [None, Some(url), None] => {
            warn_of_unknown(&REMOTE_KEYS);
            Ok(Launch::Remote {
                url: url.string()?,
                headers: members.read("headers", read_pairs)?.unwrap_or_default(),
                transport: members.read("type", |value| value.choice(&REMOTE_TYPES))?,
            })
        }
        [None, None, Some(name)] => {
            let builtin = Builtin::read(name, members)?;
            warn_of_unknown(&builtin.keys());
            Ok(Launch::Builtin(builtin))
        }
        [None, None, None] => {
            let known = [&PROCESS_KEYS[..], &REMOTE_KEYS, &builtin::KEYS, &COMMON_KEYS, &TOOL_KEYS].concat();
            let unknown: String = members.unknown(&known).map(|(_, complaint)| format!("; {complaint}")).collect();
            Err(node.problem(format!("server `{}` needs a `command` or a `url`{unknown}", node.key)))
        }
        _ => Err(node.problem(format!("server `{}` may have only one of `command`, `url` and `builtin`", node.key))),
    }
}

pub(crate) fn read_pairs(node: Node<'_>) -> Result<Vec<(String, String)>, Problem> {
    node.members()?.iter().map(|member| Ok((member.key.into(), member.text()?))).collect()
}
