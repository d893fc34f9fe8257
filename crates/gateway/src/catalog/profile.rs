//! A profile: some servers, rules for their tools, and the views built from them. Clients keep theirs through edits.

use std::sync::{Arc, atomic::Ordering};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::{View, rules::Rules};
use crate::{ProfileSettings, client::Client, context::Context, upstream::Server};

pub struct Profile {
    pub name: String,
    is_for_owner: bool,
    contents: Mutex<Contents>,
}

#[derive(PartialEq)]
pub enum Change {
    Anything,
    /// A client in search mode has the two tools alone, as it had before.
    BehindSearch,
}

#[derive(Default)]
struct Contents {
    /// Absent once the profile is gone from the settings. It then reaches nothing.
    settings: Option<ProfileSettings>,
    servers: Arc<[Arc<Server>]>,
    /// The servers whose offer can differ from client to client.
    scoped: Vec<Arc<Server>>,
    rules: Arc<Rules>,
    generation: u64,
    /// By the serials of the scoped servers' offers, so that clients who are offered the same share one view.
    views: HashMap<Vec<u64>, Arc<View>>,
}

impl Profile {
    pub fn empty(name: &str, is_for_owner: bool) -> Self {
        Self { name: name.into(), is_for_owner, contents: Mutex::default() }
    }

    /// Says what that changed, if anything.
    pub fn arrange(&self, settings: Option<&ProfileSettings>, all: &[Arc<Server>]) -> Option<Change> {
        let is_chosen = |server: &&Arc<Server>| {
            settings.is_some_and(|settings| {
                settings.includes_server(server.name(), server.settings.is_open_to_all_users, self.is_for_owner)
            })
        };
        let servers: Arc<[_]> = all.iter().filter(is_chosen).cloned().collect();
        let mut contents = self.contents.lock();
        if contents.settings.as_ref() == settings
            && contents.servers.iter().map(Arc::as_ptr).eq(servers.iter().map(Arc::as_ptr))
        {
            return None;
        }
        let stays_fixed = settings
            .zip(contents.settings.as_ref())
            .is_some_and(|(new, old)| new.searches == old.searches && new.always.is_empty() && old.always.is_empty());
        let scoped = servers.iter().filter(|server| server.has_copies_for(self.is_for_owner)).cloned().collect();
        let rules = Arc::new(settings.map(Rules::new).unwrap_or_default());
        *contents = Contents { settings: settings.cloned(), servers, scoped, rules, ..Contents::default() };
        Some(if stays_fixed { Change::BehindSearch } else { Change::Anything })
    }

    pub fn exists(&self) -> bool {
        self.contents.lock().settings.is_some()
    }

    pub fn logs_payloads(&self) -> bool {
        self.contents.lock().settings.as_ref().is_some_and(|settings| settings.logs_payloads)
    }

    pub fn searches(&self) -> bool {
        self.contents.lock().settings.as_ref().is_some_and(|settings| settings.searches)
    }

    /// Whether `always` may name a tool of this server.
    pub fn may_always_list(&self, server: &Server) -> bool {
        let may_have = |name: &String| {
            name.contains('*')
                || !name.contains("__")
                || server.may_have_exposed(name)
                || name.starts_with(server.name())
        };
        let contents = self.contents.lock();
        contents.settings.as_ref().is_some_and(|settings| settings.always.iter().any(may_have))
    }

    pub fn gap(&self) -> Option<String> {
        self.contents.lock().settings.as_ref()?.gap.clone()
    }

    pub fn servers(&self) -> Arc<[Arc<Server>]> {
        self.contents.lock().servers.clone()
    }

    pub fn server(&self, name: &str) -> Option<Arc<Server>> {
        self.servers().iter().find(|server| server.name() == name).cloned()
    }

    /// The servers that might have something of this name, whatever they have listed so far.
    pub fn candidates_for(&self, name: &str) -> Vec<Arc<Server>> {
        let contents = self.contents.lock();
        let before_renaming = contents.rules.renamed_to(name);
        let may_have = |server: &&Arc<Server>| match before_renaming {
            Some(old) => server.may_have_exposed(old) || old.starts_with(server.name()) || !old.contains("__"),
            None => server.may_have_exposed(name),
        };
        contents.servers.iter().filter(may_have).cloned().collect()
    }

    /// What the client sees now. Never waits for a server.
    pub fn view(&self, client: &Client, context: &Context) -> Arc<View> {
        let Contents { servers, scoped, rules, generation, views, .. } = &mut *self.contents.lock();
        let current = context.generation.load(Ordering::Acquire);
        if std::mem::replace(generation, current) != current {
            views.clear();
        }
        let offer_of = |server: &Arc<Server>| server.listed_for(client).offer();
        let key = scoped.iter().map(|server| offer_of(server).serial).collect();
        let build = || {
            let offers = servers.iter().map(|server| (server.clone(), offer_of(server)));
            Arc::new(View::new(offers.collect(), rules.clone()))
        };
        views.entry(key).or_insert_with(build).clone()
    }
}
