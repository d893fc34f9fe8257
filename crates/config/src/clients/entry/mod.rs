//! Turns one entry of any client's into ours.

mod options;

use std::path::Path;

use serde_json::Value;

use super::{Client, Machine};
use crate::Members;

/// Under which some put an entry's own keys.
pub(crate) const NESTINGS: [&str; 2] = ["command", "transport"];
/// Other clients' keys, with ours.
const SYNONYMS: [(&str, &str); 11] = [
    ("serverUrl", "url"),
    ("environment", "env"),
    ("transportType", "type"),
    ("transport", "type"),
    ("path", "command"),
    ("http_headers", "headers"),
    ("bearerToken", "bearer_token"),
    ("enabled_tools", "includeTools"),
    ("disabled_tools", "excludeTools"),
    ("disabledTools", "excludeTools"),
    ("auth", "oauth"),
];
/// These mean the same wherever they are.
const SHARED_KEYS: &str = "type disabled timeout scope description includeTools excludeTools askTools";
const PROCESS_KEYS: &str = "command args env cwd";
const REMOTE_KEYS: &str = "url headers oauth";
/// These tell nothing about the server.
const IDLE_KEYS: &str = "name source gallery version";
/// These are never ours, whoever wrote the file.
const FOREIGN_KEYS: &str = "autoApprove alwaysAllow trust";

#[derive(Clone, Copy)]
pub struct Origin<'a> {
    /// Absent for a format that may be our own.
    pub client: Option<Client>,
    /// Absent if the entry is for every project.
    pub project: Option<&'a Path>,
    /// That of the file. Pasted text has none.
    pub folder: Option<&'a Path>,
    pub machine: &'a Machine,
}

pub struct Translation<'a> {
    pub entry: Members,
    pub notes: Vec<String>,
    pub(super) origin: Origin<'a>,
}

impl<'a> Translation<'a> {
    pub fn of(written: &Value, origin: Origin<'a>) -> Self {
        let mut it = Self { entry: written.as_object().cloned().unwrap_or_default(), notes: Vec::new(), origin };
        it.respell();
        it.rewrite_variables();
        it.choose_transport();
        it.find_script();
        it.gather_variables();
        it.convert_options();
        it.anchor_paths();
        it.drop_the_rest();
        it
    }

    pub(super) fn is_from(&self, client: Client) -> bool {
        self.origin.client == Some(client)
    }

    pub(super) fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.entry.insert(key.into(), value.into());
    }

    /// Adds to an object such as `env`, where what is written already counts for more.
    pub(super) fn supply(&mut self, key: &str, name: &str, value: impl Into<Value>) {
        if let Value::Object(members) = self.entry.entry(key).or_insert_with(|| Members::new().into()) {
            members.entry(name).or_insert(value.into());
        }
    }

    pub(super) fn note(&mut self, note: impl Into<String>) {
        self.notes.extend(Some(note.into()).filter(|note| !self.notes.contains(note)));
    }

    /// For one that would otherwise run with another meaning.
    pub(super) fn switch_off(&mut self, why: &str) {
        self.set("disabled", true);
        self.note(format!("it is switched off, since {why}"));
    }

    fn respell(&mut self) {
        for key in NESTINGS {
            if let Some(Value::Object(inner)) = self.entry.get(key).cloned() {
                self.entry.remove(key);
                self.entry.extend(inner);
            }
        }
        self.entry.retain(|_, value| !value.is_null());
        for (theirs, ours) in SYNONYMS {
            if let Some(value) = self.entry.remove(theirs) {
                self.entry.entry(ours).or_insert(value);
            }
        }
        if let Some(Value::Array(words)) = self.entry.get("command").cloned()
            && let Some((command, args)) = words.split_first()
        {
            self.entry.extend([("command".into(), command.clone()), ("args".into(), args.into())]);
        }
        if let Some(url) = self.entry.remove("httpUrl") {
            self.entry.extend([("url".into(), url), ("type".into(), "http".into())]);
        }
        match self.entry.remove("enabled") {
            None | Some(Value::Bool(true)) => {}
            Some(Value::Bool(false)) => self.set("disabled", true),
            Some(_) => self.switch_off("its `enabled` is neither true nor false"),
        }
        for key in ["env", "headers"] {
            self.entry
                .get_mut(key)
                .and_then(Value::as_object_mut)
                .into_iter()
                .for_each(|all| all.retain(|_, value| !value.is_null()));
        }
    }

    fn choose_transport(&mut self) {
        // MetaMCP writes it in capitals.
        let lowered = |kind: Value| kind.as_str().map(str::to_lowercase).map_or(kind, Value::from);
        let kind = self.entry.remove("type").map(lowered);
        let names_remote = kind.as_ref().is_some_and(|kind| kind != "stdio" && kind != "local");
        if self.entry.contains_key("command") && self.entry.contains_key("url") {
            let unused = if names_remote || self.is_from(Client::Gemini) { "command" } else { "url" };
            self.entry.remove(unused);
            self.note(format!("`{unused}` is not carried over: a server has a command or a URL"));
        }
        // Gemini CLI took a bare `url` for SSE, and now tries both kinds, as we do.
        let is_sse = self.is_from(Client::Gemini)
            && self.entry.get("url").and_then(Value::as_str).is_some_and(|url| url.ends_with("/sse"));
        match kind.as_ref().map(|kind| (kind, kind.as_str().unwrap_or_default())) {
            None if is_sse => self.set("type", "sse"),
            // These say only what `command` and `url` do.
            None | Some((_, "stdio" | "local" | "remote")) => {}
            Some((_, "streamablehttp" | "streamable-http" | "streamable_http")) => self.set("type", "http"),
            Some((kind, _)) => self.set("type", kind.clone()),
        }
    }

    /// What is pasted keeps its unknown keys, of which the config then warns.
    fn drop_the_rest(&mut self) {
        let is_among = |keys: &str, key: &str| keys.split(' ').any(|known| known == key);
        let (own_keys, other_keys) = match self.entry.contains_key("url") {
            true => (REMOTE_KEYS, PROCESS_KEYS),
            false => (PROCESS_KEYS, REMOTE_KEYS),
        };
        let may_be_ours = self.origin.client.is_none() || self.origin.folder.is_none();
        let mut lost = Vec::new();
        self.entry.retain(|key, value| {
            let is_empty =
                value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Members::is_empty);
            // An empty `includeTools` lets no tool through, and an empty `roots` no file.
            let is_default = (is_empty && !is_among("includeTools roots", key)) || (*value == false && key != "oauth");
            let says_nothing = is_default || is_among(IDLE_KEYS, key);
            let is_known = is_among(SHARED_KEYS, key) || is_among(own_keys, key);
            let is_kept = is_known || (may_be_ours && !is_among(FOREIGN_KEYS, key) && !is_among(other_keys, key));
            lost.extend((!is_kept && !says_nothing).then(|| format!("`{key}`")));
            is_kept && !says_nothing
        });
        if !lost.is_empty() {
            self.note(format!("not carried over: {}", lost.join(", ")));
        }
    }
}
