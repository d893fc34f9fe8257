//! Hooks: programs that a client runs before a call, and that may refuse it. toolbay has no equivalent.

use super::{Restrictions, Source, sanitize_name};

/// Rejects a hook for `event` whose matcher names the server or some tools of any server. It would not run for toolbay's
/// tools, which have another server name, and in search mode another tool name.
/// The client's names of MCP tools start with `tool_prefix`.
pub fn check_hooks(restrictions: &mut Restrictions<'_>, source: &Source, event: &str, tool_prefix: &str) {
    let server_name = sanitize_name(restrictions.name, "");
    let hooks = source.document["hooks"][event].as_array().into_iter().flatten();
    let mut matchers = hooks.filter_map(|hook| hook["matcher"].as_str());
    if let Some(matcher) =
        matchers.find(|matcher| names_server(matcher, &server_name, tool_prefix) || names_tools(matcher, tool_prefix))
    {
        restrictions.reject_rule(&format!("the {event} hook for `{matcher}`"), source);
    }
}

/// As `mcp__.*__delete.*` does, and `mcp__.*` does not.
fn names_tools(matcher: &str, tool_prefix: &str) -> bool {
    let alternatives = matcher.split(tool_prefix).skip(1).filter_map(|rest| rest.split('|').next());
    let mut for_any_server = alternatives.filter(|rest| rest.starts_with(['.', '[', '\\']));
    for_any_server.any(|rest| {
        let tool_pattern =
            rest.split_once('_').map(|(_, tool)| tool).or_else(|| rest.strip_prefix(".*")).unwrap_or_default();
        tool_pattern.contains(char::is_alphanumeric)
    })
}

/// `matcher` is a regular expression. It names a server by a whole word, as in `mcp__(github|gitlab)__.*`, or by the
/// start of its name, as in `mcp__git.*`.
fn names_server(matcher: &str, server_name: &str, tool_prefix: &str) -> bool {
    let has_word = format!("_{}_", sanitize_name(matcher, "")).contains(&format!("_{server_name}_"));
    let is_name_start = |rest: &str| {
        let literal =
            sanitize_name(rest.split(|character| ".*+?[(|,\\$".contains(character)).next().unwrap_or_default(), "");
        !literal.is_empty() && server_name.starts_with(&literal)
    };
    matcher.contains("mcp_") && (has_word || matcher.split(tool_prefix).skip(1).any(is_name_start))
}
