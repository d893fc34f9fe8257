//! Claude Code's settings, in which a tool is named `mcp__SERVER__TOOL`.

use super::{Action, Restrictions, Source, glob, hooks, list_strings, sanitize_name};

const TOOL_PREFIX: &str = "mcp__";

pub fn apply_settings(restrictions: &mut Restrictions<'_>, source: &Source, is_in_mcp_json: bool) {
    let is_listed = |key: &str| list_strings(&source.document[key]).any(|name| name == restrictions.name);
    if is_listed("disabledMcpServers") || (is_in_mcp_json && is_listed("disabledMcpjsonServers")) {
        restrictions.disable_server();
    }
    apply_permissions(restrictions, source);
    hooks::check_hooks(restrictions, source, "PreToolUse", TOOL_PREFIX);
    hooks::check_hooks(restrictions, source, "PermissionRequest", TOOL_PREFIX);
}

pub fn apply_permissions(restrictions: &mut Restrictions<'_>, source: &Source) {
    let server_name = format!("{TOOL_PREFIX}{}", sanitize_name(restrictions.name, "-"));
    let prefix = format!("{server_name}__");
    for (key, action) in [("deny", Action::Deny), ("ask", Action::Ask)] {
        for rule in list_strings(&source.document["permissions"][key]) {
            let name_glob = sanitize_name(rule.split('(').next().unwrap_or_default().trim(), "-*");
            // `mcp__reports` covers the servers `reports` and `reports__v2`.
            let has_no_tool = name_glob.strip_prefix(TOOL_PREFIX).is_some_and(|rest| !rest.contains("__"));
            let name_glob = if has_no_tool || name_glob == server_name { name_glob + "__*" } else { name_glob };
            let globs = glob::strip_prefix(&name_glob, &prefix);
            if rule.contains('(') {
                restrictions.restrict_tools_unconditionally(action, &globs, source);
            } else {
                restrictions.restrict_tools(action, &globs, source);
            }
        }
    }
}
