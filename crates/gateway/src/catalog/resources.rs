//! Which server a resource URI belongs to. The first to claim a URI keeps it as it is; for the others it is qualified.

use std::{borrow::Cow, cmp::Reverse, collections::HashMap, sync::Arc};

use toolbay_wire::{Json, Object, meta};

use super::{Kind, Offer, pattern::Pattern, view::entries};
use crate::upstream::Server;

/// Hosts recognise a tool's user interface by its scheme, so that scheme is kept.
const QUALIFIERS: [&str; 2] = ["mcp://toolbay/", "ui://toolbay/"];
/// Besides `ui.resourceUri`, the keys under which a tool's `_meta` points at its user interface.
const FLAT_POINTERS: [&str; 2] = ["ui/resourceUri", "openai/outputTemplate"];

pub struct Resources {
    /// Listed URIs, the text of templates, and the URIs that tools point at.
    claims: HashMap<String, Arc<Server>>,
    /// The most specific first.
    templates: Vec<(Pattern, Arc<Server>)>,
    by_slug: HashMap<String, Arc<Server>>,
}

/// A server, and its own URI for a resource.
pub struct Located {
    pub server: Arc<Server>,
    pub uri: String,
}

impl Resources {
    pub(super) fn new(offers: &[(Arc<Server>, Arc<Offer>)]) -> Self {
        let mut claims = HashMap::new();
        for (server, entry) in entries(offers, Kind::Resources).chain(entries(offers, Kind::Templates)) {
            claims.entry(entry.key.clone()).or_insert_with(|| server.clone());
        }
        for (server, tool) in entries(offers, Kind::Tools).filter(|(_, tool)| tool.definition.contains(meta::META)) {
            edit_pointers(&mut tool.definition.clone(), |uri| {
                claims.entry(uri.into()).or_insert_with(|| server.clone());
                uri.into()
            });
        }
        let templates = entries(offers, Kind::Templates);
        let mut templates: Vec<_> =
            templates.map(|(server, entry)| (Pattern::uri_template(&entry.key), server.clone())).collect();
        templates.sort_by_key(|(pattern, _)| Reverse(pattern.specificity()));
        let by_slug = offers.iter().map(|(server, _)| (server.namer().slug(), server.clone())).collect();
        Self { claims, templates, by_slug }
    }

    /// The server that a URI is qualified with, or that claims it outright.
    pub fn claimant(&self, uri: &str) -> Option<Located> {
        let qualified = QUALIFIERS.iter().find_map(|qualifier| uri.strip_prefix(qualifier)?.split_once('/'));
        let qualified = qualified.and_then(|(slug, own)| Some((self.by_slug.get(slug)?, own)));
        let (server, own) = qualified.or_else(|| Some((self.claims.get(uri)?, uri)))?;
        Some(Located { server: server.clone(), uri: own.into() })
    }

    pub fn by_template(&self, uri: &str) -> Option<&Arc<Server>> {
        self.templates.iter().find(|(pattern, _)| pattern.matches(uri)).map(|(_, server)| server)
    }

    /// Whether the server claims some URI of the same scheme.
    pub fn shares_scheme(&self, server: &Arc<Server>, uri: &str) -> bool {
        let scheme = uri.split_inclusive(':').next().unwrap_or_default();
        self.claims.iter().any(|(claimed, owner)| Arc::ptr_eq(owner, server) && claimed.starts_with(scheme))
    }

    /// The URI by which clients reach this server's resource.
    pub(super) fn expose<'a>(&self, server: &Arc<Server>, uri: &'a str) -> Cow<'a, str> {
        let leads_here = |found: Located| Arc::ptr_eq(&found.server, server) && found.uri == uri;
        if self.claimant(uri).is_none_or(leads_here) { uri.into() } else { qualify(server, uri).into() }
    }

    pub(super) fn expose_user_interface(&self, server: &Arc<Server>, tool: &mut Object) {
        edit_pointers(tool, |uri| self.expose(server, uri).into_owned());
    }
}

/// A URI that leads to this server whoever else claims `uri`.
pub fn qualify(server: &Server, uri: &str) -> String {
    format!("{}{}/{uri}", QUALIFIERS[usize::from(uri.starts_with("ui://"))], server.namer().slug())
}

/// Rewrites each URI at which a tool points.
fn edit_pointers(tool: &mut Object, mut rewrite: impl FnMut(&str) -> String) {
    let Some(mut meta) = tool.object(meta::META) else { return };
    let mut edit = |holder: &mut Object, key: &'static str| {
        let changed = holder.text(key).and_then(|uri| Some(rewrite(&uri)).filter(|new| *new != uri));
        changed.map(|uri| holder.set(key, Json::from(&*uri))).is_some()
    };
    let mut changed = FLAT_POINTERS.map(|key| edit(&mut meta, key)).contains(&true);
    if let Some(mut ui) = meta.object("ui")
        && edit(&mut ui, "resourceUri")
    {
        meta.set("ui", ui);
        changed = true;
    }
    if changed {
        tool.set(meta::META, meta);
    }
}
