//! A profile's servers as the MetaTool app would list them, for another machine to run.

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};
use toolbay_config::{self as config, Config, Launch, SERVERS, Transport};
use toolbay_gateway::{Caller, Health, LocalClient, NoProfile, Route, Rule, ServerStatus};

use super::hex_digest;
use crate::{
    Hub, Members,
    resolve::{expand, expand_values},
};

/// For servers that are starting. A proxy asks twice, and waits only a few seconds in all.
const LIST_WAIT: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub struct Handout {
    /// With their secrets.
    pub servers: Vec<Value>,
    /// Also those that need approval, since nobody here would be asked.
    pub inactive_tools: Vec<Value>,
}

impl Hub {
    /// Of the caller's usual profile. A proxy that `ignores_inactive_tools` gets no server with a restricted tool.
    pub async fn handout(&self, caller: Arc<Caller>, ignores_inactive_tools: bool) -> Result<Handout, NoProfile> {
        let client = LocalClient::new(&self.gateway, caller, None)?;
        if client.servers().iter().any(|status| is_unjudged(status, &self.config(), client.profile_name())) {
            let _left_out_for_now = tokio::time::timeout(LIST_WAIT, client.tool_list()).await;
        }
        let (config, catalog, mut handout) = (self.config(), client.catalog(), Handout::default());
        for status in client.servers().iter().filter(|status| !is_unjudged(status, &config, client.profile_name())) {
            let is_withheld = |tool: &&Arc<Route>| tool.server_name() == status.name && tool.rule != Rule::Allow;
            let withheld: Vec<_> = catalog.iter().filter(is_withheld).collect();
            let is_of_use = if ignores_inactive_tools {
                withheld.is_empty() && !config.server(&status.name).is_some_and(has_tool_filters)
            } else {
                withheld.is_empty() || withheld.len() < status.tools
            };
            // Passing on what came from an app would let two toolbays keep each other's servers alive for ever.
            let own = config.server(&status.name).filter(|server| !server.is_from_metatool);
            if let Some(row) = own.filter(|_| is_of_use).and_then(|server| server_row(server, &config)) {
                handout.inactive_tools.extend(withheld.iter().map(|tool| {
                    json!({ "mcp_server_uuid": row["uuid"], "name": tool.original().as_str(), "status": "INACTIVE" })
                }));
                handout.servers.push(row);
            }
        }
        Ok(handout)
    }
}

/// Whether a rule may be about tools of this server that we have never seen, and so cannot name as inactive.
fn is_unjudged(status: &ServerStatus, config: &Config, profile: &str) -> bool {
    if status.tools > 0 || status.health == Health::Ready {
        return false;
    }
    if config.server(&status.name).is_some_and(has_tool_filters) {
        return true;
    }
    let Some(profile) = config.profile(profile) else { return false };
    let is_about = |pattern: &str, server: &config::Server| {
        [&server.name, &server.prefix].iter().any(|lead| pattern.starts_with(&format!("{lead}__")))
    };
    let is_for_others = |pattern: &str| {
        let mut meant = config.servers.iter().filter(|server| is_about(pattern, server)).peekable();
        meant.peek().is_some() && meant.all(|server| server.name != status.name)
    };
    let may_restrict = |(pattern, rule): &(String, _)| *rule != config::Rule::Allow && !is_for_others(pattern);
    profile.only.is_some() || profile.rules.iter().any(may_restrict)
}

fn has_tool_filters(server: &config::Server) -> bool {
    server.included_tools.is_some()
        || !server.excluded_tools.is_empty()
        || !server.asked_tools.is_empty()
        || server.is_pinned
}

/// Nothing for a built-in, or for one whose variables are not set.
fn server_row(server: &config::Server, config: &Config) -> Option<Value> {
    let as_object = |pairs| {
        Some(expand_values(pairs).ok()?.into_iter().map(|(name, value)| (name, value.into())).collect::<Members>())
    };
    let mut row = match server.launch.clone() {
        Launch::Builtin(_) => return None,
        Launch::Process { command, args, env, cwd } => {
            let cwd = cwd.as_deref().map(expand).transpose().ok()?;
            let mut row = json!({ "type": "STDIO", "command": expand(&command).ok()?, "env": as_object(env)?, "url": null, "cwd": cwd });
            // mcp-server-metatool 0.0.4 drops the whole list if one entry's `args` is empty or null.
            if !args.is_empty() {
                row["args"] = args.iter().map(|arg| expand(arg).ok()).collect::<Option<_>>()?;
            }
            row
        }
        Launch::Remote { url, headers, transport } => {
            let url = expand(&url).ok()?;
            // MetaTool has no type for one that is detected, and toolbay's proxy goes by `detect`.
            let looks_like_sse = url.split('?').next().is_some_and(|path| path.trim_end_matches('/').ends_with("/sse"));
            let is_sse = transport.map_or(looks_like_sse, |transport| transport == Transport::Sse);
            let kind = if is_sse { "SSE" } else { "STREAMABLE_HTTP" };
            json!({ "type": kind, "detect": transport.is_none(), "command": null, "url": url, "headers": as_object(headers)? })
        }
    };
    let written = &config.document[SERVERS][&server.name];
    (row["uuid"], row["name"], row["status"]) =
        (uuid_of(&server.name).into(), server.name.clone().into(), "ACTIVE".into());
    (row["description"], row["timeout"]) = (written["description"].clone(), written["timeout"].clone());
    Some(row)
}

/// Of version 8, which is for ids that are made in a way of one's own.
fn uuid_of(name: &str) -> String {
    let hex = hex_digest(name);
    format!("{}-{}-8{}-8{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..30])
}
