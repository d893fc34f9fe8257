//! One client's picture of the catalog. It never changes, and each part is worked out once, when first asked for.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use toolbay_wire::{Era, Json, Object, mirror::MirroredParam};

use super::{Kind, Offer, check::Entry, resources::Resources, rules::Rules, schema};
use crate::{
    Rule, ToolIndex, ToolRanker,
    search::{CALL_TOOL, SEARCH_TOOLS},
    upstream::Server,
};

pub struct View {
    pub offers: Vec<(Arc<Server>, Arc<Offer>)>,
    rules: Arc<Rules>,
    tools: OnceLock<Routes>,
    prompts: OnceLock<Routes>,
    resources: OnceLock<Resources>,
    index: OnceLock<Box<dyn ToolIndex>>,
    /// By kind, then by the client's era.
    lists: [[OnceLock<Json>; 2]; 4],
}

/// Where an exposed tool or prompt leads.
pub struct Route {
    pub(crate) server: Arc<Server>,
    pub exposed: String,
    /// What it would be exposed as if the profile did not rename it.
    pub usual: String,
    pub rule: Rule,
    /// The pattern that gives the rule.
    pub ruled_by: Option<String>,
    /// Whether it is listed in search mode too.
    pub is_always_listed: bool,
    description: Option<String>,
    entry: Arc<Entry>,
}

/// One tool of one server entry. Editing or restarting the server gives its tools new ids.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ToolId {
    server_serial: u64,
    name: String,
}

#[derive(Default)]
struct Routes {
    in_order: Vec<Arc<Route>>,
    by_name: HashMap<String, Arc<Route>>,
    /// The usual names of those that are exposed under another.
    renamed: HashSet<String>,
}

impl View {
    pub(super) fn new(offers: Vec<(Arc<Server>, Arc<Offer>)>, rules: Arc<Rules>) -> Self {
        let (tools, prompts, resources, index, lists) = Default::default();
        Self { offers, rules, tools, prompts, resources, index, lists }
    }

    /// The tool or prompt of that name, even a denied one.
    pub fn route(&self, kind: Kind, name: &str) -> Option<Arc<Route>> {
        self.routes(kind).by_name.get(name).cloned()
    }

    /// Denied ones too.
    pub fn tools(&self) -> &[Arc<Route>] {
        &self.routes(Kind::Tools).in_order
    }

    pub fn usable_tools(&self) -> impl Iterator<Item = &Arc<Route>> {
        self.tools().iter().filter(|route| route.rule != Rule::Deny)
    }

    pub fn tool_index(&self, ranker: &dyn ToolRanker) -> &dyn ToolIndex {
        &**self.index.get_or_init(|| ranker.index(self.usable_tools().cloned().collect()))
    }

    /// The definitions that stand beside the two of search mode.
    pub fn always_listed(&self, era: Era) -> impl Iterator<Item = Json> {
        let is_listed =
            |route: &&Arc<Route>| route.is_always_listed && ![SEARCH_TOOLS, CALL_TOOL].contains(&&*route.exposed);
        self.usable_tools().filter(is_listed).map(move |route| self.describe(Kind::Tools, route, era).into())
    }

    /// The rules that match none of the tools.
    pub fn idle_rules(&self) -> Vec<String> {
        let names = self.tools().iter().take_while(|_| self.rules.names_tools()).flat_map(|route| {
            names_of(&route.server, &route.entry, &route.usual)
                .into_iter()
                .chain([route.exposed.clone(), route.entry.key.clone()])
        });
        self.rules.idle(&names.collect())
    }

    pub fn resources(&self) -> &Resources {
        self.resources.get_or_init(|| Resources::new(&self.offers))
    }

    /// The whole list, as a JSON array.
    pub fn list(&self, kind: Kind, era: Era) -> Json {
        let build = || match kind {
            Kind::Tools | Kind::Prompts => {
                let listed = self.routes(kind).in_order.iter().filter(|route| route.rule != Rule::Deny);
                Json::array(listed.map(|route| self.describe(kind, route, era).into()))
            }
            Kind::Resources | Kind::Templates => Json::array(entries(&self.offers, kind).map(|(server, entry)| {
                let uri = self.resources().expose(server, &entry.key);
                entry.definition.clone().with(kind.item_key(), &*uri).into()
            })),
        };
        self.lists[kind as usize][era as usize].get_or_init(build).clone()
    }

    fn describe(&self, kind: Kind, route: &Route, era: Era) -> Object {
        let mut definition = route.definition();
        if kind == Kind::Tools {
            self.resources().expose_user_interface(&route.server, &mut definition);
            if era == Era::Handshake && !route.entry.is_sound {
                schema::adapt_to_handshake(&mut definition);
            }
        }
        definition
    }

    fn routes(&self, kind: Kind) -> &Routes {
        let slot = if kind == Kind::Tools { &self.tools } else { &self.prompts };
        slot.get_or_init(|| {
            let (mut routes, no_rules) = (Routes::default(), Rules::default());
            routes.by_name.reserve(self.offers.iter().map(|(_, offer)| offer.list(kind).len()).sum());
            let rules = if kind == Kind::Tools { &self.rules } else { &no_rules };
            entries(&self.offers, kind).for_each(|(server, entry)| routes.add(server, entry, rules));
            routes
        })
    }
}

impl Routes {
    fn add(&mut self, server: &Arc<Server>, entry: &Arc<Entry>, rules: &Rules) {
        let (namer, is_free) = (server.namer(), |name: &String| !self.by_name.contains_key(name));
        let plain = namer.expose(&entry.key);
        // A name that the profile gives to a tool is that tool's, whether or not its server is up.
        let is_given_away =
            rules.renamed_to(&plain).is_some() && rules.new_name(&names_of(server, entry, &plain)).is_none();
        let is_taken =
            self.by_name.get(&plain).is_some_and(|route| route.usual == plain) || self.renamed.contains(&plain);
        let usual = if is_taken || is_given_away { namer.hashed(&entry.key) } else { plain };
        let mut names = if rules.names_tools() { names_of(server, entry, &usual) } else { Vec::new() };
        let exposed = rules.new_name(&names).filter(|name| is_free(name)).unwrap_or(&usual).clone();
        if !is_free(&exposed) {
            return;
        }
        names.extend((exposed != usual).then(|| exposed.clone()));
        let (rule, ruled_by) = rules.judge(&server.settings, entry, &names);
        let (description, is_always_listed) = (rules.description(&names).cloned(), rules.is_always_listed(&names));
        let (server, entry, ruled_by) = (server.clone(), entry.clone(), ruled_by.map(Into::into));
        let route = Arc::new(Route { server, exposed, usual, rule, ruled_by, is_always_listed, description, entry });
        self.renamed.extend((route.exposed != route.usual).then(|| route.usual.clone()));
        self.by_name.insert(route.exposed.clone(), route.clone());
        self.in_order.push(route);
    }
}

impl Route {
    pub fn server_name(&self) -> &str {
        self.server.name()
    }

    pub fn own_name(&self) -> &str {
        &self.entry.key
    }

    pub(crate) fn get_tool_id(&self) -> ToolId {
        ToolId { server_serial: self.server.serial, name: self.entry.key.clone() }
    }

    /// The same, as the server wrote it.
    pub fn original(&self) -> Json {
        self.entry.definition.get("name").cloned().unwrap_or(Json::NULL)
    }

    /// With the name and the description that the profile gives it.
    pub fn definition(&self) -> Object {
        let mut definition = self.entry.definition.clone().with("name", &*self.exposed);
        self.description.iter().for_each(|description| definition.set("description", &**description));
        definition
    }

    pub(crate) fn mirrored(&self) -> &[MirroredParam] {
        &self.entry.mirrored
    }
}

/// Every name by which a rule may mean a tool, the most exact first.
fn names_of(server: &Server, entry: &Entry, exposed: &str) -> Vec<String> {
    let under = |prefix: &String| [prefix, "__", &entry.key].concat();
    let usual = under(server.settings.usual_prefix.as_ref().unwrap_or(server.name()));
    let mut names = vec![exposed.into(), server.namer().full(&entry.key), under(server.name()), usual];
    // A clash moves a self-named server from one of these prefixes to the other, and its rules must follow.
    names.extend(server.own_prefix().iter().flat_map(|own| [under(own), under(&server.settings.prefix)]));
    // With a prefix of its own making, a tool could pass for another server's.
    names.extend(Some(entry.key.clone()).filter(|bare| !bare.contains("__")));
    names.dedup();
    names
}

pub(super) fn entries(
    offers: &[(Arc<Server>, Arc<Offer>)],
    kind: Kind,
) -> impl Iterator<Item = (&Arc<Server>, &Arc<Entry>)> {
    offers.iter().flat_map(move |(server, offer)| offer.list(kind).entries.iter().map(move |entry| (server, entry)))
}
