//! The top level of the config.

use std::path::Path;

use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};

use crate::{
    Config, Embedding, Limits, Model, Oidc, Problem, Profile, Server,
    node::{Node, Source, nearest},
};

pub const SERVERS: &str = "mcpServers";
pub const PROFILES: &str = "profiles";
pub const MODEL: &str = "model";
pub(crate) const KEYS: [&str; 7] = [SERVERS, PROFILES, "limits", "oidc", MODEL, "toolSearch", "$schema"];
pub(crate) const LIMIT_KEYS: [&str; 13] = [
    "messageBytes",
    "bufferBytes",
    "spillBytes",
    "sessions",
    "calls",
    "copies",
    "sessionIdleSeconds",
    "approvalSeconds",
    "outageSeconds",
    "logDays",
    "logBytes",
    "requestsPerMinute",
    "requestsAtOnce",
];

/// JSON with comments and trailing commas, and no more: anything looser would let a slip change the meaning.
pub(crate) const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

impl Config {
    /// `file` is only for naming in problems.
    pub fn parse(text: &str, file: &Path) -> Result<Self, Problem> {
        let value = parse_json(text, file)?;
        let source = Source { file, text, warnings: Default::default() };
        let root = Node::root(&value, &source).members()?;
        for (node, complaint) in root.unknown(&KEYS) {
            // A slip in this key would drop every rule.
            if nearest(node.key, KEYS.into_iter()) == Some(PROFILES) {
                return Err(node.problem(complaint));
            }
            node.warn(complaint);
        }
        let servers = root.read(SERVERS, |all| all.members()?.iter().map(Server::read).collect())?;
        let servers: Vec<_> = servers.unwrap_or_default();
        let profiles =
            root.read(PROFILES, |all| all.members()?.iter().map(|one| Profile::read(one, &servers)).collect())?;
        let limits = root.read("limits", read_limits)?.unwrap_or_default();
        let model = root.read(MODEL, Model::read)?.unwrap_or_default();
        let tool_search = root.read("toolSearch", Embedding::read_alone)?;
        let profiles: Vec<_> = profiles.unwrap_or_default();
        let oidc = root.read("oidc", |node| Oidc::read(node, &profiles))?;
        let warnings = source.warnings.take();
        Ok(Self { servers, profiles, limits, oidc, model, tool_search, warnings, document: value.into() })
    }

    /// For a document that was made in memory, where a problem has no file or line.
    pub fn of_document(document: &serde_json::Value) -> Result<Self, String> {
        Self::parse(&document.to_string(), "".as_ref()).map_err(|problem| problem.cause)
    }

    pub fn server(&self, name: &str) -> Option<&Server> {
        self.servers.iter().find(|server| server.name == name)
    }

    pub fn profile(&self, name: &str) -> Option<&Profile> {
        self.profiles.iter().find(|profile| profile.name == name)
    }
}

pub(crate) fn parse_json<'a>(text: &'a str, file: &Path) -> Result<ast::Value<'a>, Problem> {
    let problem = |line, cause| Problem { file: file.into(), line, cause };
    let parsed = parse_to_ast(text, &CollectOptions::default(), &DIALECT).map_err(|error| {
        let hint = hint(text.get(error.range().start..).unwrap_or_default());
        problem(Some(error.line_display()), format!("{} at column {}{hint}", error.kind(), error.column_display()))
    })?;
    parsed.value.ok_or_else(|| problem(None, "the file holds no JSON".into()))
}

/// Names the slips that are hard to see, given the text from the error on.
fn hint(rest: &str) -> &'static str {
    match rest.chars().next() {
        Some('\\') => r" (write each \ of a Windows path as \\ or /)",
        Some('“' | '”' | '‘' | '’' | '，' | '：' | '｛' | '｝') => {
            " (this is a curly or full-width mark; type the plain one)"
        }
        Some('`') => " (remove the ``` lines around the JSON)",
        _ => "",
    }
}

fn read_size(node: Node<'_>) -> Result<usize, Problem> {
    Ok(usize::try_from(node.large_count()?).unwrap_or(usize::MAX))
}

fn read_limits(node: Node<'_>) -> Result<Limits, Problem> {
    let (members, default) = (node.members()?, Limits::default());
    members.warn_of_unknown(&LIMIT_KEYS);
    Ok(Limits {
        message_bytes: members.read("messageBytes", Node::count)?.unwrap_or(default.message_bytes),
        buffer_bytes: members.read("bufferBytes", read_size)?.unwrap_or(default.buffer_bytes),
        spill_bytes: members.read("spillBytes", read_size)?.unwrap_or(default.spill_bytes),
        sessions: members.read("sessions", Node::count)?.unwrap_or(default.sessions),
        calls: members.read("calls", Node::count)?.unwrap_or(default.calls),
        copies: members.read("copies", Node::count)?.unwrap_or(default.copies),
        session_idle: members.read("sessionIdleSeconds", Node::seconds)?.unwrap_or(default.session_idle),
        approval: members.read("approvalSeconds", Node::seconds)?.unwrap_or(default.approval),
        outage: members.read("outageSeconds", Node::seconds)?.unwrap_or(default.outage),
        log_age: members.read("logDays", Node::days)?.unwrap_or(default.log_age),
        log_bytes: members.read("logBytes", Node::large_count)?.unwrap_or(default.log_bytes),
        requests_per_minute: members.read("requestsPerMinute", Node::count)?,
        requests_at_once: members.read("requestsAtOnce", Node::count)?,
    })
}
