//! The rules in a file of no known client: toolbay's own `default` profile, or Amp's.

use super::{Action, Restrictions, Source, glob, list_members, list_strings};

const AMP_RULE_KEYS: [&str; 3] = ["amp.permissions", "amp.mcpPermissions", "amp.tools.disable"];

pub fn apply_default_profile(restrictions: &mut Restrictions<'_>, source: &Source) {
    if let Some(key) = AMP_RULE_KEYS.into_iter().find(|key| source.document[key].get(0).is_some()) {
        restrictions.reject_rule(&format!("`{key}`"), source);
    }
    let profile = &source.document[crate::PROFILES]["default"];
    if profile["servers"].is_array() && !list_strings(&profile["servers"]).any(|name| name == restrictions.name) {
        restrictions.disable_server();
    }
    let own_prefix = restrictions.entry.get("prefix").and_then(|prefix| prefix.as_str()).unwrap_or(restrictions.name);
    let prefixes = [format!("{}__", restrictions.name), format!("{own_prefix}__")];
    let is_unprefixed = own_prefix.is_empty();
    // A profile names a tool with either prefix, with none, or by its new name.
    let to_tool_globs = |name_glob: &str| -> Vec<String> {
        let renamed = list_members(&profile["rename"])
            .filter(|(_, new_name)| new_name.as_str().is_some_and(|new_name| glob::matches(name_glob, new_name)));
        let mut globs = Vec::new();
        for name in renamed.map(|(old_name, _)| old_name).chain([name_glob]) {
            globs.extend(prefixes.iter().flat_map(|prefix| glob::strip_prefix(name, prefix)));
            globs.extend((is_unprefixed || !name.contains("__")).then_some(name));
        }
        globs.into_iter().map(String::from).collect()
    };
    for (name_glob, rule) in list_members(&profile["tools"]).filter(|(_, rule)| *rule != "allow") {
        let action = if rule == "ask" { Action::Ask } else { Action::Deny };
        restrictions.restrict_tools(action, &to_tool_globs(name_glob), source);
    }
    if profile["only"].is_array() {
        let globs: Vec<_> = list_strings(&profile["only"]).flat_map(to_tool_globs).collect();
        restrictions.allow_only_tools(&globs);
    }
}
