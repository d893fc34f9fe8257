//! Gemini CLI's settings and policy files, in which a tool is named `mcp_SERVER_TOOL`, or by its own name alone.

use std::path::PathBuf;

use serde_json::Value;

use super::{
    Action, Machine, Restrictions, Source, glob, hooks, list_strings, sanitize_name, sources::list_files_with_suffix,
};

pub const ENABLEMENT_FILE: &str = "mcp-server-enablement.json";
const TOOL_PREFIX: &str = "mcp_";
/// A policy rule with one of these keys applies to some calls only.
const CONDITION_KEYS: [&str; 5] = ["argsPattern", "toolAnnotations", "modes", "interactive", "subagent"];

pub fn apply_settings(restrictions: &mut Restrictions<'_>, source: &Source) {
    let document = &source.document;
    let server_id = restrictions.name.trim().to_lowercase();
    if source.path.ends_with(ENABLEMENT_FILE) {
        if document[&server_id]["enabled"] == false {
            restrictions.disable_server();
        }
        return;
    }
    let has_server =
        |list: &Value| list_strings(list).any(|name| name == "*" || name.trim().to_lowercase() == server_id);
    let omits_server = |list: &Value| list_strings(list).next().is_some() && !has_server(list);
    if [&document["mcp"]["excluded"], &document["excludeMCPServers"]].into_iter().any(has_server)
        || [&document["mcp"]["allowed"], &document["allowMCPServers"]].into_iter().any(omits_server)
    {
        restrictions.deny_server(source);
    }
    let tools = &document["tools"];
    for (names, action) in [
        (&tools["exclude"], Action::Deny),
        (&document["excludeTools"], Action::Deny),
        (&tools["confirmationRequired"], Action::Ask),
    ] {
        restrictions.restrict_tools(action, &to_tool_globs(names, restrictions.name), source);
    }
    // With `tools.core`, every tool that neither list names is denied.
    if tools["core"].is_array() {
        let names = list_strings(&tools["core"]).chain(list_strings(&tools["allowed"]));
        let names: Value = names.filter(|name| name.starts_with(TOOL_PREFIX) || *name == "*").collect();
        match &to_tool_globs(&names, restrictions.name)[..] {
            // An entry with no tools would take them from every other client that has this server.
            [] => restrictions.reject_rule("`tools.core`, which allows none of its tools,", source),
            globs => restrictions.allow_only_tools(globs),
        }
    }
    for rule in document["rule"].as_array().into_iter().flatten() {
        apply_policy_rule(restrictions, rule, source);
    }
    hooks::check_hooks(restrictions, source, "BeforeTool", TOOL_PREFIX);
}

/// The policy files that `source` names, alone or by their directory.
pub fn list_named_policy_files(source: &Source, machine: &Machine) -> Vec<PathBuf> {
    let paths = ["policyPaths", "adminPolicyPaths"].into_iter().flat_map(|key| list_strings(&source.document[key]));
    let base_directory = source.project.as_ref().unwrap_or(&machine.home);
    let resolve_path =
        |path: &str| path.strip_prefix("~/").map_or_else(|| base_directory.join(path), |rest| machine.home.join(rest));
    paths.map(resolve_path).flat_map(|path| list_files_with_suffix(&path, ".toml").into_iter().chain([path])).collect()
}

/// Priorities are ignored, so a restriction holds even where an `allow` rule overrides it.
fn apply_policy_rule(restrictions: &mut Restrictions<'_>, rule: &Value, source: &Source) {
    let action = match rule["decision"].as_str() {
        Some("deny") => Action::Deny,
        Some("ask_user") => Action::Ask,
        _ => return,
    };
    let globs = match rule["mcpName"].as_str() {
        Some(server_name) if server_name != "*" && server_name != restrictions.name => return,
        Some(_) if rule["toolName"].is_null() => vec!["*".into()],
        Some(_) => to_tool_globs(&rule["toolName"], restrictions.name),
        // Here a bare name is a built-in tool's.
        None => {
            let names = list_strings(&rule["toolName"]);
            let is_qualified = |name: &&str| name.starts_with(TOOL_PREFIX) || name.contains("__") || *name == "*";
            to_tool_globs(&names.filter(is_qualified).collect(), restrictions.name)
        }
    };
    if CONDITION_KEYS.iter().any(|key| !rule[key].is_null()) {
        restrictions.restrict_tools_unconditionally(action, &globs, source);
    } else {
        restrictions.restrict_tools(action, &globs, source);
    }
}

/// The globs for the tools of `server_name` that `names` may mean.
fn to_tool_globs(names: &Value, server_name: &str) -> Vec<String> {
    let server_name = sanitize_name(server_name, "-.:");
    let qualified_prefix = format!("{TOOL_PREFIX}{server_name}_");
    // A name that starts with `mcp_` gets no second prefix, and earlier versions wrote `SERVER__TOOL`.
    let prefixes = [qualified_prefix, format!("{server_name}_"), format!("{server_name}__")];
    let translate_name = |name: &str| {
        // Three dots replace the middle of a long name.
        let name = name.split('(').next().unwrap_or_default().trim().replace("...", "*");
        let prefixes = match (name.starts_with(TOOL_PREFIX), name.contains("__")) {
            (true, _) => &prefixes[..if server_name.starts_with(TOOL_PREFIX) { 2 } else { 1 }],
            (false, true) => &prefixes[2..],
            (false, false) => return vec![name],
        };
        prefixes.iter().flat_map(|prefix| glob::strip_prefix(&name, prefix)).map(String::from).collect()
    };
    list_strings(names).flat_map(translate_name).collect()
}
