//! What the gateway answers by itself, from the catalog: the four lists, and what it is and can do.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use serde_json::json;
use toolbay_wire::{Era, Fault, Json, Object, Reply, Revision, meta};

use crate::{
    Gateway,
    call::Call,
    catalog::{Kind, View},
    client::Client,
    search,
    upstream::{Patience, Server},
};

/// How long a greeting waits for servers that are starting. Some clients give up on theirs after ten seconds.
const GREETING_WAIT: Duration = Duration::from_secs(5);
/// The extension for tools with a user interface. It needs no methods but those that we route anyway.
const UI_EXTENSION: &str = "io.modelcontextprotocol/ui";

impl Gateway {
    pub(super) async fn list(&self, kind: Kind, call: Call) -> Reply {
        if call.params.text("cursor").is_some_and(|cursor| !cursor.is_empty()) {
            return Err(Fault::invalid_params("toolbay gave out no such cursor: its lists have one page"));
        }
        let client = call.client();
        if let [server] = &*client.profile.servers()
            && server.settings.is_bridged
        {
            server.base.listed_or_failure(kind).await?;
        }
        // An empty list would pass for the truth.
        if let Some(gap) = client.profile.gap().filter(|_| client.profile.servers().is_empty()) {
            return Err(Fault::internal(gap));
        }
        let items = if kind == Kind::Tools && client.searches() {
            listed_of(client, kind, |server| client.lists_tools_of(server)).await;
            let view = self.view(client);
            Json::array(client.search_definitions().into_iter().chain(view.always_listed(client.revision.era())))
        } else {
            listed(client, kind).await;
            self.view(client).list(kind, client.revision.era())
        };
        let mut result = Object::new().with(kind.list_key(), items);
        if client.revision.era() == Era::Stateless {
            let servers = client.profile.servers();
            let ttls = servers.iter().filter_map(|server| server.listed_for(client).ttl_left(kind));
            result.set("ttlMs", ttls.min().map_or(0, |ttl| ttl.as_millis() as u64));
        }
        Ok(result)
    }

    /// The `capabilities` and `instructions` with which a client is greeted.
    pub(crate) async fn describe(&self, client: &Client) -> Object {
        let servers = client.profile.servers();
        let unknown =
            servers.iter().map(|server| server.listed_for(client)).filter(|instance| instance.offer().about.is_none());
        let starts = join_all(unknown.map(|instance| instance.listed(Kind::Tools, Patience::List)));
        let _still_starting = tokio::time::timeout(GREETING_WAIT, starts).await;
        let view = self.view(client);
        let mut description = Object::new().with("capabilities", capabilities(&view, client.revision));
        let gap = client.profile.gap().map(|gap| format!("Some tools are missing: {gap}"));
        if let Some(text) = gap.into_iter().chain(instructions(&view, client)).reduce(|gap, rest| gap + "\n\n" + &rest)
        {
            description.set("instructions", &*text);
        }
        description
    }
}

pub(super) async fn listed(client: &Client, kind: Kind) {
    listed_of(client, kind, |_| true).await;
}

async fn listed_of(client: &Client, kind: Kind, is_needed: impl Fn(&Server) -> bool) {
    let listed = |server: &Arc<Server>| server.refresh_list(client, kind);
    for _ in 0..=super::MAX_EDITS {
        let servers = client.profile.servers();
        join_all(servers.iter().filter(|server| is_needed(server)).map(listed)).await;
        if Arc::ptr_eq(&servers, &client.profile.servers()) {
            return;
        }
    }
}

/// The lists always work, if only to be empty for now. The rest is advertised if some server has it, or may have.
fn capabilities(view: &View, revision: Revision) -> Object {
    let offers = || view.offers.iter().map(|(_, offer)| offer);
    let may_have = |path: &[&str]| offers().any(|offer| offer.about.is_none() || offer.declares(path));
    let has_in_era = |path: &[&str]| offers().any(|offer| offer.era() == Some(revision.era()) && offer.declares(path));
    let changing = Object::new().with("listChanged", Json::TRUE);
    let mut resources = changing.clone();
    if may_have(&["resources", "subscribe"]) {
        resources.set("subscribe", Json::TRUE);
    }
    let mut all = Object::new().with("tools", changing.clone()).with("prompts", changing).with("resources", resources);
    for name in ["logging", "completions"].into_iter().filter(|name| may_have(&[name])) {
        all.set(name, Json::EMPTY_OBJECT);
    }
    if revision == Revision::V2025_11_25 && has_in_era(&["tasks", "requests", "tools", "call"]) {
        all.set("tasks", json!({ "list": {}, "cancel": {}, "requests": { "tools": { "call": {} } } }));
    }
    let mut extensions = Object::new();
    if revision.era() == Era::Stateless && has_in_era(&["extensions", meta::TASKS_EXTENSION]) {
        extensions.set(meta::TASKS_EXTENSION, Json::EMPTY_OBJECT);
    }
    if offers().any(|offer| offer.declares(&["extensions", UI_EXTENSION])) {
        extensions.set(UI_EXTENSION, Json::EMPTY_OBJECT);
    }
    all.set_unless_empty("extensions", extensions);
    all
}

/// In search mode, a server's own come with the first of its tools that is found.
pub fn instructions(view: &View, client: &Client) -> Option<String> {
    if !client.searches() {
        return instructions_of(view, |_| true);
    }
    let of_builtins = instructions_of(view, |server| server.settings.builtin().is_some());
    Some(of_builtins.into_iter().fold(search::INSTRUCTIONS.into(), |own: String, rest| own + "\n\n" + &rest))
}

/// Each server's instructions, under a heading that ties the tool names in them to ours.
pub(super) fn instructions_of(view: &View, is_wanted: impl Fn(&Arc<Server>) -> bool) -> Option<String> {
    let sections = view.offers.iter().filter(|(server, _)| is_wanted(server)).filter_map(|(server, offer)| {
        let text = offer.about.as_ref()?.instructions.as_ref()?.as_str().filter(|text| !text.trim().is_empty())?;
        Some(match server.namer().full("") {
            lead if lead.is_empty() && view.offers.len() == 1 => text.into_owned(),
            lead if lead.is_empty() => format!("# Server {}\n\n{text}", server.name()),
            lead => format!("# Server {} (its tools' names start with {lead})\n\n{text}", server.name()),
        })
    });
    sections.reduce(|all, section| all + "\n\n" + &section)
}
