//! Changes the config's text, keeping its comments and layout.

mod alignment;
mod list;

use std::fmt;

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use self::alignment::{MIN_SCORE, compute_similarity};
use crate::{
    Members,
    document::{DIALECT, PROFILES, SERVERS},
};

/// What a config that toolbay creates starts as.
pub(crate) const INITIAL: &str = r#"{
  "mcpServers": {
    "devops": { "builtin": "devops" },
    "docs": { "builtin": "docs", "paths": [] },
    "memory": { "builtin": "memory" }
  }
}
"#;

/// New members are written in the order in which people write them.
const LEADING_KEYS: [&str; 9] = ["builtin", "type", "command", "args", "url", "env", "headers", "servers", "only"];

/// A name in this list is chosen, never corrected, so a new one does not inherit a removed one's comment.
const PROFILE_SERVERS: &str = "servers";
/// The keys of a profile that list tools, and those that map tools to a setting.
const TOOL_LISTS: [&str; 2] = ["only", "always"];
const TOOL_MAPS: [&str; 3] = ["tools", "rename", "describe"];

/// It displays as the new text.
pub struct Draft {
    root: CstRootNode,
    top: CstObject,
}

impl Draft {
    /// An empty text stands for a config that does not exist yet.
    pub fn parse(text: &str) -> Result<Self, String> {
        let root = CstRootNode::parse(if text.is_empty() { INITIAL } else { text }, &DIALECT);
        let root = root.map_err(|error| error.to_string())?;
        Ok(Self { top: root.object_value().ok_or("it holds no JSON object")?, root })
    }

    /// Null if there is none.
    pub fn value(&self, path: &[&str]) -> Value {
        let object = path.iter().try_fold(self.top.clone(), |object, key| object.object_value(key));
        object.and_then(|object| object.to_serde_value()).unwrap_or_default()
    }

    /// Applies a JSON merge patch to the object at `path`, which is made if need be.
    pub fn patch(&self, path: &[&str], patch: &Members) {
        merge(&path.iter().fold(self.top.clone(), |object, key| object.object_value_or_set(key)), patch);
    }

    /// A profile that still named it would be an error.
    pub fn remove_server(&self, name: &str) {
        self.remove(SERVERS, name);
        for profile in self.list_profiles() {
            remove_strings(&profile, PROFILE_SERVERS, |item| item == name);
        }
    }

    /// Removes from every profile the tool names and patterns for which `is_removed` returns `true`.
    pub fn remove_rules(&self, is_removed: impl Fn(&str) -> bool) {
        for profile in self.list_profiles() {
            // An emptied `only` must stay: without it, the profile would allow every tool.
            for key in TOOL_LISTS {
                remove_strings(&profile, key, &is_removed);
            }
            let rules = TOOL_MAPS.iter().filter_map(|key| profile.object_value(key)).flat_map(|map| map.properties());
            rules
                .filter(|rule| rule.decoded_name().is_some_and(|name| is_removed(&name)))
                .for_each(CstObjectProp::remove);
        }
    }

    fn list_profiles(&self) -> impl Iterator<Item = CstObject> {
        let profiles = self.top.object_value(PROFILES).into_iter().flat_map(|all| all.properties());
        profiles.filter_map(|profile| profile.object_value())
    }

    pub fn remove(&self, section: &str, name: &str) {
        self.top.object_value(section).and_then(|section| section.get(name)).into_iter().for_each(|one| one.remove());
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.fmt(f)
    }
}

fn remove_strings(object: &CstObject, key: &str, is_removed: impl Fn(&str) -> bool) {
    let items = object.array_value(key).into_iter().flat_map(|list| list.elements());
    let is_match = |item: &CstNode| item.to_serde_value().is_some_and(|item| item.as_str().is_some_and(&is_removed));
    items.filter(is_match).for_each(CstNode::remove);
}

fn merge(object: &CstObject, patch: &Members) {
    for (key, value) in in_order(patch) {
        match (object.get(key), value) {
            (member, Value::Null) => member.into_iter().for_each(|member| member.remove()),
            (_, Value::Object(inner)) => {
                let child = object.object_value_or_set(key);
                rename_corrected_keys(&child, inner);
                merge(&child, inner);
            }
            (Some(member), value) => match (member.value().and_then(|old| old.as_array()), value) {
                (Some(list), Value::Array(items)) => list::replace_items(&list, items, key != PROFILE_SERVERS),
                _ => member.set_value(input(value)),
            },
            (None, value) => drop(object.append(key, input(value))),
        }
    }
}

/// Renames in place each key that `patch` removes and adds again under a similar name, so that it keeps its comments.
fn rename_corrected_keys(object: &CstObject, patch: &Members) {
    for (old_key, _) in patch.iter().filter(|(_, value)| value.is_null()) {
        let Some(member) = object.get(old_key) else { continue };
        let old_value = member.value().and_then(|value| value.to_serde_value());
        let is_correction = |(key, value): &(&String, &Value)| {
            !value.is_null()
                && old_value.as_ref() == Some(*value)
                && object.get(key).is_none()
                && compute_similarity(old_key, key) >= MIN_SCORE
        };
        let name = member.name().and_then(|name| name.as_string_lit());
        if let Some(((new_key, _), name)) = patch.iter().find(is_correction).zip(name) {
            name.set_raw_value(Value::from(new_key.as_str()).to_string());
        }
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(in_order(members).map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

pub(crate) fn in_order(members: &Members) -> impl Iterator<Item = (&String, &Value)> {
    let mut members: Vec<_> = members.iter().collect();
    members.sort_by_key(|(key, _)| LEADING_KEYS.iter().position(|leading| leading == key).unwrap_or(usize::MAX));
    members.into_iter()
}
