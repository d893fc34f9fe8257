//! What a profile says about tools. Each method takes all the names by which a tool may be meant.

use foldhash::{HashMap, HashSet};

use super::{Route, check::Entry, pattern::Pattern};
use crate::{ProfileSettings, Rule, ServerSettings};

/// Stands for the pattern, when a tool is denied because `only` leaves it out.
const BY_ONLY: &str = "only";
/// The same, for an inactive tool.
const BY_METATOOL: &str = "metatool";
/// The same, for the keys of a server.
const BY_INCLUSION: &str = "includeTools";
const BY_EXCLUSION: &str = "excludeTools";
const BY_ASK_TOOLS: &str = "askTools";
const BY_PIN: &str = "pin";

#[derive(Default)]
pub struct Rules {
    /// Most are of one tool. A table keeps thousands of those from being tried on each of thousands of tools.
    exact: HashMap<String, Rule>,
    globs: Vec<(String, Pattern, Rule)>,
    only: Option<Vec<(String, Pattern)>>,
    always: Vec<(String, Pattern)>,
    new_names: HashMap<String, String>,
    old_names: HashMap<String, String>,
    descriptions: HashMap<String, String>,
    inactive: HashSet<(String, String)>,
}

impl Rules {
    pub fn new(settings: &ProfileSettings) -> Self {
        let (globs, exact): (Vec<_>, Vec<_>) = settings.rules.iter().cloned().partition(|(name, _)| name.contains('*'));
        let with_pattern = |glob: &String| (glob.clone(), Pattern::glob(glob));
        Self {
            exact: exact.into_iter().collect(),
            globs: globs.iter().map(|(glob, rule)| (glob.clone(), Pattern::glob(glob), *rule)).collect(),
            only: settings.only.as_ref().map(|globs| globs.iter().map(with_pattern).collect()),
            always: settings.always.iter().map(with_pattern).collect(),
            new_names: settings.renames.iter().cloned().collect(),
            old_names: settings.renames.iter().map(|(old, new)| (new.clone(), old.clone())).collect(),
            descriptions: settings.descriptions.iter().cloned().collect(),
            inactive: settings.inactive_tools.iter().cloned().collect(),
        }
    }

    /// Whether a tool's names can make any difference.
    pub fn names_tools(&self) -> bool {
        let Self { exact, globs, only, always, new_names, old_names: _, descriptions, inactive: _ } = self;
        only.is_some() || exact.len() + globs.len() + always.len() + new_names.len() + descriptions.len() > 0
    }

    /// The strictest rule that matches, and the pattern that gives it.
    pub fn judge(&self, server: &ServerSettings, entry: &Entry, names: &[String]) -> (Rule, Option<&str>) {
        let verdict = self.judge_by_name(server, &entry.key, names);
        let is_withheld = || server.pin.as_ref().is_some_and(|pin| !pin.admits(&entry.sent));
        if verdict.0 != Rule::Deny && is_withheld() { (Rule::Deny, Some(BY_PIN)) } else { verdict }
    }

    pub fn is_always_listed(&self, names: &[String]) -> bool {
        self.always.iter().any(|(_, pattern)| names.iter().any(|name| pattern.matches(name)))
    }

    fn judge_by_name(&self, server: &ServerSettings, tool: &str, names: &[String]) -> (Rule, Option<&str>) {
        let has = |globs: &Vec<String>| globs.iter().any(|glob| Pattern::glob(glob).matches(tool));
        if is_restricted_by(&server.excluded_tools, tool) {
            return (Rule::Deny, Some(BY_EXCLUSION));
        }
        if !server.included_tools.as_ref().is_none_or(has) {
            return (Rule::Deny, Some(BY_INCLUSION));
        }
        if !self.inactive.is_empty() && self.inactive.contains(&(server.name.clone(), tool.into())) {
            return (Rule::Deny, Some(BY_METATOOL));
        }
        let is_kept = |(_, pattern): &(String, Pattern)| names.iter().any(|name| pattern.matches(name));
        if self.only.as_ref().is_some_and(|only| !only.iter().any(is_kept)) {
            return (Rule::Deny, Some(BY_ONLY));
        }
        // A rule can only restrict, so the tool's own name counts whatever it is.
        let names = || names.iter().map(String::as_str).chain([tool]);
        let globs = self
            .globs
            .iter()
            .filter(|(_, pattern, _)| names().any(|name| pattern.matches(name)))
            .map(|(glob, _, rule)| (glob, rule));
        let matching = globs.chain(names().filter_map(|name| self.exact.get_key_value(name)));
        match matching.max_by_key(|(_, rule)| **rule) {
            Some((pattern, Rule::Deny)) => (Rule::Deny, Some(pattern)),
            _ if is_restricted_by(&server.asked_tools, tool) => (Rule::Ask, Some(BY_ASK_TOOLS)),
            Some((pattern, rule)) => (*rule, Some(pattern)),
            None => (Rule::Allow, None),
        }
    }

    pub fn new_name(&self, names: &[String]) -> Option<&String> {
        names.iter().find_map(|name| self.new_names.get(name))
    }

    pub fn renamed_to(&self, new_name: &str) -> Option<&String> {
        self.old_names.get(new_name)
    }

    pub fn description(&self, names: &[String]) -> Option<&String> {
        names.iter().find_map(|name| self.descriptions.get(name))
    }

    /// The names and patterns that match none of these.
    pub fn idle(&self, names: &HashSet<String>) -> Vec<String> {
        let exact = self.exact.keys().chain(self.new_names.keys()).chain(self.descriptions.keys());
        let only = self.only.iter().flatten().chain(&self.always).map(|(glob, pattern)| (glob, pattern));
        let globs = self.globs.iter().map(|(glob, pattern, _)| (glob, pattern)).chain(only);
        let globs = globs.filter(|(_, pattern)| !names.iter().any(|name| pattern.matches(name))).map(|(glob, _)| glob);
        let mut idle: Vec<_> = exact.filter(|name| !names.contains(*name)).chain(globs).cloned().collect();
        idle.sort();
        idle.dedup();
        idle
    }
}

/// An imported rule spells `tool` as its client does: with `_` for each character that model APIs reject.
fn is_restricted_by(globs: &[String], tool: &str) -> bool {
    let sanitize_name = || tool.replace(|character: char| !character.is_ascii_alphanumeric() && character != '-', "_");
    globs
        .iter()
        .map(|glob| Pattern::glob(glob))
        .any(|pattern| pattern.matches(tool) || pattern.matches(&sanitize_name()))
}

/// Why a denied tool is, in words for its caller.
pub fn refusal(route: &Route, profile: &str) -> String {
    let (name, server) = (&route.exposed, route.server_name());
    match route.ruled_by.as_deref() {
        Some(BY_PIN) => format!(
            "{name} is withheld: server `{server}` is pinned, and this tool is new or has changed. The user can review \
             it with `toolbay accept`, or in toolbay's manager"
        ),
        Some(key @ (BY_INCLUSION | BY_EXCLUSION)) => format!("{name} is denied by `{key}` of server `{server}`"),
        _ => format!("{name} is denied in profile `{profile}`"),
    }
}
