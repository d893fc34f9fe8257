//! Which servers and profiles a gateway has, and how that changes while it runs.

use std::sync::Arc;

use foldhash::HashMap;

use crate::{
    Caller, DEFAULT_PROFILE, Gateway, Layout, ProfileSettings, Slot,
    catalog::{Change, Kind, Profile},
    upstream::Server,
};

#[derive(Default)]
pub struct Arrangement {
    pub servers: Vec<Arc<Server>>,
    /// Each as other users have it, and as the owner does. One that is gone stays here, empty, in case it comes back.
    profiles: HashMap<String, [Arc<Profile>; 2]>,
    /// Whether servers start without being needed.
    pub is_started: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum NoProfile {
    #[error("there is no profile named {0:?}")]
    Unknown(String),
    #[error("this key or token is not for the profile {0:?}")]
    OutOfReach(String),
}

impl Gateway {
    /// New calls go by the new layout at once. A server that is replaced or gone stops when its calls have ended.
    pub fn arrange(&self, Layout { servers, profiles, limits }: Layout) {
        *self.context.limits.lock() = limits;
        self.context.budget.set_limits(&limits);
        let mut arrangement = self.arrangement.lock();
        arrangement.servers = self.fill(servers, &arrangement.servers);
        let renamed = self.context.roster.replace(&arrangement.servers);
        let changed = arrangement.set_profiles(&profiles);
        if arrangement.is_started {
            arrangement.servers.iter().for_each(|server| server.start_unless_lazy());
        }
        drop(arrangement);
        self.context.budget.report_release();

        self.context.outdate_views();
        for kind in [Kind::Tools, Kind::Prompts, Kind::Resources] {
            self.context.listeners.announce(kind, |client| {
                let is_affected =
                    |change: &Change| *change == Change::Anything || kind != Kind::Tools || !client.searches();
                changed.iter().any(|(profile, change)| Arc::ptr_eq(profile, &client.profile) && is_affected(change))
                    || renamed.iter().any(|server| client.lists(kind, server))
            });
        }
    }

    /// Has a lazy server list anew, as what is remembered of it may be out of date.
    pub fn wake(&self, name: &str) {
        let arrangement = self.arrangement.lock();
        let named = arrangement.servers.iter().filter(|server| arrangement.is_started && server.name() == name);
        named.for_each(|server| server.base.start());
    }

    /// The profiles that a caller reaches, its usual one first.
    pub fn profiles_of(&self, caller: &Caller) -> Vec<String> {
        if !caller.profiles.is_empty() {
            return caller.profiles.clone();
        }
        let arrangement = self.arrangement.lock();
        let existing = arrangement.profiles.iter().filter(|(_, [profile, _])| profile.exists());
        let mut names: Vec<_> = existing.map(|(name, _)| name.clone()).collect();
        names.sort_by_key(|name| (name != DEFAULT_PROFILE, name.clone()));
        names
    }

    /// The profile of that name, or else the caller's usual one.
    pub(crate) fn profile(&self, name: Option<&str>, caller: &Caller) -> Result<Arc<Profile>, NoProfile> {
        let name = name.or(caller.profiles.first().map(String::as_str)).unwrap_or(DEFAULT_PROFILE);
        if !caller.profiles.is_empty() && !caller.profiles.iter().any(|own| own == name) {
            return Err(NoProfile::OutOfReach(name.into()));
        }
        let profile = self.arrangement.lock().profiles.get(name).map(|pair| pair[usize::from(caller.is_owner)].clone());
        profile.filter(|profile| profile.exists()).ok_or_else(|| NoProfile::Unknown(name.into()))
    }

    fn fill(&self, slots: Vec<Slot>, before: &[Arc<Server>]) -> Vec<Arc<Server>> {
        let before: HashMap<_, _> = before.iter().map(|server| (server.name(), server)).collect();
        let fill = |slot| match slot {
            Slot::Kept(name) => before.get(&name).map(|server| Arc::clone(server)),
            Slot::New(settings) => {
                let replaced = before.get(&settings.name).map(|server| server.as_ref());
                Some(Arc::new(Server::new(*settings, &self.context, replaced)))
            }
        };
        slots.into_iter().filter_map(fill).collect()
    }
}

impl Arrangement {
    /// Returns those that have changed.
    fn set_profiles(&mut self, settings: &[ProfileSettings]) -> Vec<(Arc<Profile>, Change)> {
        let unconfigured = ProfileSettings { name: DEFAULT_PROFILE.into(), ..ProfileSettings::default() };
        let by_name: HashMap<_, _> = [&unconfigured].into_iter().chain(settings).map(|one| (&one.name, one)).collect();
        for &name in by_name.keys() {
            let pair = || [false, true].map(|is_for_owner| Arc::new(Profile::empty(name, is_for_owner)));
            self.profiles.entry(name.clone()).or_insert_with(pair);
        }
        let arrange = |profile: &Arc<Profile>| {
            Some((profile.clone(), profile.arrange(by_name.get(&profile.name).copied(), &self.servers)?))
        };
        self.profiles.values().flatten().filter_map(arrange).collect()
    }
}
