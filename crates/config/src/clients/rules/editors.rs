//! The rules of Cursor, VS Code and Zed.

use super::{Action, Restrictions, Source, glob, list_members, list_strings};

/// The CLI's `permissions.deny`, in which a tool is named `Mcp(SERVER:TOOL)`.
pub fn apply_cursor_permissions(restrictions: &mut Restrictions<'_>, source: &Source) {
    let prefix = format!("{}:", restrictions.name);
    for rule in list_strings(&source.document["permissions"]["deny"]) {
        let Some(name_glob) = rule.trim().strip_circumfix("Mcp(", ")") else { continue };
        let (server_glob, tool_glob) = name_glob.split_once([':', ',']).unwrap_or((name_glob, "*"));
        let name_glob = format!("{}:{}", server_glob.trim(), tool_glob.trim()).replace('?', "*").replace("**", "*");
        restrictions.restrict_tools(Action::Deny, &glob::strip_prefix(&name_glob, &prefix), source);
    }
}

/// A tool that is not eligible for auto-approval is always confirmed. It is named `SERVER/TOOL`, or `TOOL`.
pub fn apply_vscode_settings(restrictions: &mut Restrictions<'_>, source: &Source) {
    let normalize_name = |name: &str| name.to_lowercase().replace(char::is_whitespace, "-");
    for (name, is_eligible) in list_members(&source.document["chat.tools.eligibleForAutoApproval"]) {
        let (server_name, tool_name) = name.rsplit_once('/').unwrap_or((restrictions.name, name));
        if is_eligible == false && normalize_name(server_name) == normalize_name(restrictions.name) {
            restrictions.restrict_tools(Action::Ask, &[tool_name], source);
        }
    }
}

pub fn apply_zed_settings(restrictions: &mut Restrictions<'_>, source: &Source) {
    if source.document["context_servers"][restrictions.name]["enabled"] == false {
        restrictions.disable_server();
    }
    apply_zed_profiles(restrictions, source);
    apply_zed_permissions(restrictions, source);
}

fn apply_zed_profiles(restrictions: &mut Restrictions<'_>, source: &Source) {
    let agent = &source.document["agent"];
    for (profile_name, profile) in list_members(&agent["profiles"]) {
        let tools = &profile["context_servers"][restrictions.name]["tools"];
        let list_tools = |is_enabled: bool| -> Vec<&str> {
            list_members(tools).filter(|(_, flag)| **flag == is_enabled).map(|(name, _)| name).collect()
        };
        // Without this flag, a profile enables none of toolbay's tools until the user picks them.
        if profile["enable_all_context_servers"].as_bool().unwrap_or(profile_name == "write") {
            restrictions.restrict_tools(Action::Deny, &list_tools(false), source);
        } else if tools.is_object() && profile_name == agent["default_profile"].as_str().unwrap_or("write") {
            restrictions.allow_only_tools(&list_tools(true));
        }
    }
}

/// A tool is named `mcp:SERVER:TOOL`. A global default of `confirm` needs no translation: it covers toolbay's tools.
fn apply_zed_permissions(restrictions: &mut Restrictions<'_>, source: &Source) {
    let permissions = &source.document["agent"]["tool_permissions"];
    let prefix = format!("mcp:{}:", restrictions.name);
    let mut permitted_tools = Vec::new();
    for (name, rules) in list_members(&permissions["tools"]) {
        let Some(tool_name) = name.strip_prefix(&prefix) else { continue };
        let mode = rules["default"].as_str().or(rules["default_mode"].as_str());
        let has_patterns = |key: &str| rules[key].as_array().is_some_and(|patterns| !patterns.is_empty());
        for (action, restricting_mode, patterns_key) in
            [(Action::Deny, "deny", "always_deny"), (Action::Ask, "confirm", "always_confirm")]
        {
            if mode == Some(restricting_mode) {
                restrictions.restrict_tools(action, &[tool_name], source);
            } else if has_patterns(patterns_key) {
                restrictions.restrict_tools_unconditionally(action, &[tool_name], source);
            }
        }
        permitted_tools.extend(matches!(mode, Some("allow" | "confirm")).then_some(tool_name));
    }
    if permissions["default"] == "deny" {
        restrictions.allow_only_tools(&permitted_tools);
    }
}
