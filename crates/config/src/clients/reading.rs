//! The servers of a client's file, in our own terms.

use serde_json::Value;

use super::{
    Client, ClientFile, Machine, Place,
    entry::{Origin, Translation},
    file::entries_in,
    program::{OWN_NAME, is_toolbay},
    rules::{ClientRules, Restrictions},
};
use crate::{Config, Members, SERVERS, escape};

pub struct Found {
    pub place: Place,
    /// That of its place, unless it stands behind a proxy there.
    pub name: String,
    /// Our entry for it, or why there is none.
    pub server: Result<Members, String>,
    /// What could not be carried over, or was only with a change.
    pub notes: Vec<String>,
    /// Its entry, if it is toolbay itself.
    pub own_entry: Option<Members>,
    /// Describes a rule of the client's that `server` lacks. Such an entry must stay in the client.
    pub untranslated_rule: Option<String>,
}

impl Found {
    /// Turns down toolbay itself, and whatever our config would not take.
    pub fn new(place: Place, name: String, entry: Result<Members, String>, notes: Vec<String>) -> Self {
        let own_entry = entry.clone().ok().filter(|entry| is_own_entry(&name, entry));
        let server = if own_entry.is_some() { Err("it is toolbay itself".into()) } else { entry.and_then(checked) };
        let notes = if server.is_ok() { notes } else { Vec::new() };
        Self { place, name, notes, server, own_entry, untranslated_rule: None }
    }
}

impl ClientFile {
    pub fn servers(&self, machine: &Machine) -> Vec<Found> {
        let rules = ClientRules::load(self, machine);
        let read = |(place, written): (Place, Value)| {
            let own_project = place.get_project();
            let (project, folder) = (own_project.or(self.project.as_deref()), self.path.parent());
            let origin = Origin { client: self.client, project, folder, machine };
            let Translation { mut entry, mut notes, .. } = Translation::of(&written, origin);
            let is_toolbay = is_own_entry(&place.name, &entry);
            let Restrictions { notes: rule_notes, untranslated_rule, .. } = rules.apply(&place, &mut entry, is_toolbay);
            notes.extend(rule_notes);
            notes.extend(own_project.map(|project| format!("it was only for the project {}", project.display())));
            let is_extension =
                (written["source"] == "extension" || written["settings"].is_object()) && !can_start(&entry);
            let entry = if is_extension { Err("only an extension knows how to start it".into()) } else { Ok(entry) };
            Found { untranslated_rule, ..Found::new(place.clone(), place.name, entry, notes) }
        };
        self.entries().into_iter().map(read).collect()
    }

    /// mcp-core-hub's settings for its agent.
    pub fn model(&self) -> Option<Members> {
        let model = self.document["model"].as_object().filter(|_| self.client == Some(Client::CoreHub))?;
        let carried = |key: &str| {
            let value = model.get(key).filter(|value| !value.is_null() && *value != "")?;
            Some((key.to_owned(), value.as_str().map_or_else(|| value.clone(), |text| escape(text).into())))
        };
        Some(["model", "base_url", "api_key", "temperature"].into_iter().filter_map(carried).collect())
    }

    /// Whether it has profiles in our own format. An import takes only the rules of `default`.
    pub fn has_profiles(&self) -> bool {
        self.client.is_none() && self.document[crate::PROFILES].is_object()
    }
}

/// What a pasted entry means.
pub(crate) fn translate_pasted(written: &Value, client: Option<Client>) -> Members {
    Translation::of(written, Origin { client, project: None, folder: None, machine: &Machine::current() }).entry
}

/// By what only one client writes.
pub(crate) fn guess_client(document: &Value) -> Option<Client> {
    let entries = entries_in(document);
    let is_under = |key: &str| entries.iter().any(|(place, _)| place.section.iter().any(|own| own == key));
    let has = |keys: &[&str]| {
        let all = entries.iter().map(|(_, entry)| entry).chain([document]);
        all.flat_map(|entry| keys.iter().map(move |key| &entry[key])).any(|value| !value.is_null())
    };
    [
        (document["servers"].is_array(), Client::CoreHub),
        (is_under("servers"), Client::VsCode),
        (is_under("context_servers"), Client::Zed),
        (is_under("mcp_servers"), Client::Codex),
        (is_under("projects"), Client::ClaudeCode),
        (has(&["httpUrl", "trust"]), Client::Gemini),
    ]
    .into_iter()
    .find_map(|(fits, client)| fits.then_some(client))
}

fn is_own_entry(name: &str, entry: &Members) -> bool {
    name.eq_ignore_ascii_case(OWN_NAME) || is_toolbay(entry)
}

fn can_start(entry: &Members) -> bool {
    ["command", "url", "builtin"].iter().any(|key| entry.get(*key).is_some_and(|value| value != ""))
}

fn checked(entry: Members) -> Result<Members, String> {
    if !can_start(&entry) {
        return Err("it has no command and no URL".into());
    }
    let scheme =
        entry.get("url").and_then(Value::as_str).and_then(|url| url.split_once("://")).map(|(scheme, _)| scheme);
    if scheme.is_some_and(|scheme| !scheme.to_lowercase().starts_with("http") && !scheme.contains('$')) {
        return Err("its URL is neither http nor https".into());
    }
    Config::of_document(&serde_json::json!({ SERVERS: { "it": entry } })).map(|_| entry)
}
