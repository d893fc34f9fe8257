//! Codex's config layers, each of which may restrict a server that another defines, and its `requirements.toml`.

use std::path::Path;

use serde_json::Value;

use super::{Client, Restrictions, Source, hooks, list_members};
use crate::clients::{is_off, translate_pasted};

/// `server_file` defines the server. Layers merge by the server's name, but a file that Codex does not load is no layer.
pub fn apply_layer(restrictions: &mut Restrictions<'_>, source: &Source, server_file: &Path) {
    let is_overlay = source.path != server_file && server_file.to_string_lossy().ends_with("config.toml");
    hooks::check_hooks(restrictions, source, "PreToolUse", "mcp__");
    let servers = &source.document["mcp_servers"];
    let server = &servers[restrictions.name];
    if source.path.ends_with("requirements.toml") {
        if servers.is_object() {
            check_identity(restrictions, &server["identity"], source);
        }
    } else if is_overlay && server.is_object() {
        let overlay = translate_pasted(server, Some(Client::Codex));
        if is_off(&overlay) {
            restrictions.disable_server();
        }
        restrictions.merge_filters(&overlay.into());
    }
}

/// `identity` has the `command` or `url` that the allow list requires, as a string or as a matcher object.
fn check_identity(restrictions: &mut Restrictions<'_>, identity: &Value, source: &Source) {
    match list_members(identity).next() {
        Some((key, expected)) if restrictions.entry.get(key) == Some(expected) => {}
        Some((_, Value::Object(_))) => restrictions.reject_rule("the `identity` matcher", source),
        _ => restrictions.deny_server(source),
    }
}
