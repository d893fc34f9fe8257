//! Translates a client's restrictions on a server into keys of its entry. The client's rules name a tool by its server,
//! so they stop matching once toolbay serves it. A translation is never looser than the rule.

mod claude;
mod claude_server_lists;
mod codex;
mod editors;
mod gemini;
mod hooks;
mod profiles;
mod sources;

use serde_json::{Value, json};

use self::sources::Source;
use super::{Client, ClientFile, Machine, Place, glob, likeness::tighten};
use crate::Members;

/// The rules that apply to the servers of one client's file.
pub struct ClientRules<'a> {
    file: &'a ClientFile,
    machine: &'a Machine,
    sources: Vec<Source>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Deny,
    Ask,
}

/// Collects the restrictions on one server.
pub struct Restrictions<'a> {
    /// The server's name in the client.
    name: &'a str,
    entry: &'a mut Members,
    machine: &'a Machine,
    pub notes: Vec<String>,
    /// Describes a rule that may restrict the server and has no equivalent.
    pub untranslated_rule: Option<String>,
}

impl<'a> ClientRules<'a> {
    pub fn load(file: &'a ClientFile, machine: &'a Machine) -> Self {
        Self { file, machine, sources: sources::load_sources(file, machine) }
    }

    /// Adds the restrictions on the server at `place` to its `entry`. A server for all projects gets every project's
    /// rules. toolbay's own entry does not, since it stays in the client, where they still apply to it.
    pub fn apply<'b>(&'b self, place: &'b Place, entry: &'b mut Members, is_toolbay: bool) -> Restrictions<'b> {
        let project = place.get_project().or(self.file.project.as_deref());
        let is_applicable = |source: &&Source| match (&source.project, project) {
            (None, _) => true,
            (Some(source_project), Some(project)) => source_project == project,
            (Some(_), None) => !is_toolbay,
        };
        let sources: Vec<_> = self.sources.iter().filter(is_applicable).collect();
        let mut restrictions = Restrictions {
            name: &place.name,
            entry,
            machine: self.machine,
            notes: Vec::new(),
            untranslated_rule: None,
        };
        for source in &sources {
            let entry_before = restrictions.entry.clone();
            restrictions.read_source(source, self.file);
            if let Some(project) = source.project.as_ref().filter(|_| *restrictions.entry != entry_before) {
                let (path, project) = (source.path.display(), project.display());
                restrictions
                    .notes
                    .push(format!("its rules in {path} were for {project}, and now apply in every project"));
            }
        }
        if self.file.client == Some(Client::ClaudeCode) {
            claude_server_lists::apply_server_lists(&mut restrictions, &sources);
        }
        restrictions
    }
}

impl Restrictions<'_> {
    fn read_source(&mut self, source: &Source, file: &ClientFile) {
        if let Some(problem) = &source.problem {
            self.untranslated_rule = Some(format!("a file with the client's rules cannot be parsed ({problem})"));
        }
        match file.client {
            Some(Client::ClaudeCode) => claude::apply_settings(self, source, file.path.ends_with(".mcp.json")),
            // Its agent, Devin Local, has Claude Code's syntax.
            Some(Client::Windsurf) => claude::apply_permissions(self, source),
            Some(Client::Codex) => codex::apply_layer(self, source, &file.path),
            Some(Client::Gemini) => gemini::apply_settings(self, source),
            Some(Client::Cursor) => editors::apply_cursor_permissions(self, source),
            Some(Client::VsCode) => editors::apply_vscode_settings(self, source),
            Some(Client::Zed) => editors::apply_zed_settings(self, source),
            None => profiles::apply_default_profile(self, source),
            Some(Client::ClaudeDesktop | Client::Cline | Client::CoreHub) => {}
        }
    }

    /// For a switch: another client that has the server enabled enables it.
    fn disable_server(&mut self) {
        self.entry.insert("disabled".into(), true.into());
    }

    /// For a policy: the tools stay denied even if another client has the server enabled.
    fn deny_server(&mut self, source: &Source) {
        self.disable_server();
        self.merge_filters(&json!({ "excludeTools": ["*"] }));
        self.notes
            .push(format!("it is disabled, and `excludeTools` is \"*\", since {} denies it", source.path.display()));
    }

    /// `globs` are for the server's own tool names.
    fn restrict_tools(&mut self, action: Action, globs: &[impl AsRef<str>], source: &Source) {
        let globs: Vec<&str> = globs.iter().map(AsRef::as_ref).collect();
        let is_redundant =
            |glob: &str| globs.iter().any(|other| glob::matches(other, glob) && !glob::matches(glob, other));
        let globs: Vec<_> = globs.iter().copied().filter(|glob| !glob.is_empty() && !is_redundant(glob)).collect();
        match action {
            Action::Deny if globs.contains(&"*") => self.deny_server(source),
            Action::Deny => self.merge_filters(&json!({ "excludeTools": globs })),
            Action::Ask => self.merge_filters(&json!({ "askTools": globs })),
        }
    }

    /// For a rule that applies to some calls only, such as those with certain arguments.
    fn restrict_tools_unconditionally(&mut self, action: Action, globs: &[impl AsRef<str>], source: &Source) {
        self.restrict_tools(action, globs, source);
        if let Some(glob) = globs.last().map(AsRef::as_ref) {
            let path = source.path.display();
            self.notes.push(format!("the conditional rule for `{glob}` in {path} now applies to every call"));
        }
    }

    fn allow_only_tools(&mut self, globs: &[impl AsRef<str>]) {
        let globs: Vec<&str> = globs.iter().map(AsRef::as_ref).collect();
        if !globs.contains(&"*") {
            self.merge_filters(&json!({ "includeTools": globs }));
        }
    }

    fn merge_filters(&mut self, filters: &Value) {
        if let Some(filters) = filters.as_object() {
            tighten(self.entry, filters);
        }
    }

    fn reject_rule(&mut self, rule: &str, source: &Source) {
        self.untranslated_rule = Some(format!("{rule} in {} cannot be translated", source.path.display()));
    }
}

/// The items of an array that are strings, or a lone string.
fn list_strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().chain([value]).filter_map(Value::as_str)
}

fn list_members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

/// Replaces each character that is neither ASCII alphanumeric nor in `allowed_punctuation` with `_`.
fn sanitize_name(name: &str, allowed_punctuation: &str) -> String {
    name.replace(|character: char| !character.is_ascii_alphanumeric() && !allowed_punctuation.contains(character), "_")
}
