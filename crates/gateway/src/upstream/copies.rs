//! The copies of one server: which one serves a client, and which one is evicted at a limit.

use std::{borrow::Cow, cmp::Reverse, collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::time::Instant;
use toolbay_wire::Fault;

use super::{Instance, instance::Tenant};
use crate::{Scope, client::Client, context::Context, quota::Permit};

#[derive(Default)]
pub struct Copies(Arc<Mutex<HashMap<Share<'static>, Entry>>>);

/// Those who share one copy.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Share<'a> {
    User(Cow<'a, str>),
    Session(u64),
    /// A stateless client's key stands in for its session.
    Key(Cow<'a, str>),
}

struct Entry {
    instance: Arc<Instance>,
    /// Counts the copy of a remote server against `limits.sessions`.
    _session: Option<Permit>,
}

/// An idle copy. The least one is evicted first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct EvictionRank {
    has_connected_client: bool,
    /// So that one user's many sessions evict each other, not another user's.
    user_copy_count: Reverse<usize>,
    last_used: Option<Instant>,
}

impl<'a> Share<'a> {
    pub fn of_client(client: &'a Client, scope: Scope) -> Self {
        match (scope, &client.backchannel, &client.seat) {
            (Scope::Session, Some(_), _) => Self::Session(client.serial),
            (Scope::Session, None, Some(seat)) => Self::Session(seat.serial),
            (Scope::Session, None, None) => Self::Key(client.caller.key_id.as_str().into()),
            _ => Self::User(client.caller.user.as_str().into()),
        }
    }

    fn into_owned(self) -> Share<'static> {
        match self {
            Self::User(user) => Share::User(user.into_owned().into()),
            Self::Session(serial) => Share::Session(serial),
            Self::Key(key_id) => Share::Key(key_id.into_owned().into()),
        }
    }
}

impl Copies {
    pub fn get(&self, share: &Share<'_>) -> Option<Arc<Instance>> {
        let entries = self.0.lock();
        // Shortening the keys' lifetime lets a borrowed share be looked up without an allocation.
        let entries: &HashMap<Share<'_>, Entry> = &entries;
        entries.get(share).map(|entry| entry.instance.clone())
    }

    /// Starts a copy that offers what `template` does until it has listed its own catalog.
    pub fn start_copy(
        &self,
        share: Share<'_>,
        template: &Instance,
        sole_client: Option<Arc<Client>>,
    ) -> Result<Arc<Instance>, Fault> {
        let max_copies = template.context.limits().copies;
        if template.settings.is_remote() {
            template.context.make_room_for_session()?;
        }
        while !template.settings.is_remote() && self.0.lock().len() >= max_copies {
            let (_, evicted) = self.find_eviction_candidate().ok_or_else(|| {
                template.fault(format_args!("has {max_copies} busy copies, which is the limit (limits.copies)"))
            })?;
            self.evict(&evicted);
        }
        let share = share.into_owned();
        let copy = template.copy_for(self.create_tenant(share.clone(), sole_client), template.offer());
        let copy = self.insert(share, copy);
        copy.start();
        Ok(copy)
    }

    /// Moves the subscriptions of a replaced server's copies to new copies, which their keepers then start.
    pub fn inherit_subscriptions(&self, replaced: &Self, base: &Instance) {
        for (share, Entry { instance, .. }) in replaced.0.lock().iter() {
            if !instance.topics.is_empty() {
                let mut successor =
                    base.copy_for(self.create_tenant(share.clone(), instance.sole_client()), Arc::default());
                successor.topics = instance.topics.clone();
                let _replaced_once = instance.successor.set(self.insert(share.clone(), successor));
            }
        }
    }

    fn create_tenant(&self, share: Share<'static>, sole_client: Option<Arc<Client>>) -> Tenant {
        let entries = Arc::downgrade(&self.0);
        let vacate = Box::new(move || drop(entries.upgrade().and_then(|entries| entries.lock().remove(&share))));
        Tenant::Clients { sole_client, vacate }
    }

    fn insert(&self, share: Share<'static>, copy: Instance) -> Arc<Instance> {
        let _session = copy.settings.is_remote().then(|| copy.context.remote_sessions.enter());
        let instance = Arc::new(copy);
        self.0.lock().insert(share, Entry { instance: instance.clone(), _session });
        instance
    }

    fn find_eviction_candidate(&self) -> Option<(EvictionRank, Share<'static>)> {
        let entries = self.0.lock();
        let mut counts = HashMap::<String, usize>::new();
        entries
            .values()
            .filter_map(|entry| get_session_user(&entry.instance))
            .for_each(|user| *counts.entry(user).or_default() += 1);
        let count_copies =
            |instance: &Instance| get_session_user(instance).and_then(|user| counts.get(&user).copied()).unwrap_or(1);
        let idle = entries.iter().filter(|(_, entry)| entry.instance.is_idle());
        let ranked =
            idle.map(|(share, entry)| (rank_for_eviction(&entry.instance, count_copies(&entry.instance)), share));
        ranked.min_by(|(first, _), (second, _)| first.cmp(second)).map(|(rank, share)| (rank, share.clone()))
    }

    /// A client that has only closed its stream may come back. Its session ends, so that it learns of the lost state.
    fn evict(&self, share: &Share<'static>) {
        let Some(Entry { instance, .. }) = self.0.lock().remove(share) else { return };
        let session = instance.sole_client().and_then(|client| client.backchannel.clone());
        if let Some(session) = session.filter(|session| session.deserted_since().is_some()) {
            session.ended.cancel();
        }
        instance.retired.cancel();
    }
}

/// Returns `None` for a user's copy, of which each user has only one.
fn get_session_user(instance: &Instance) -> Option<String> {
    instance.sole_client().map(|client| client.caller.user.clone())
}

fn rank_for_eviction(instance: &Instance, user_copy_count: usize) -> EvictionRank {
    let deserted_since = instance.sole_client().and_then(|client| client.backchannel.as_ref()?.deserted_since());
    EvictionRank {
        has_connected_client: deserted_since.is_none(),
        user_copy_count: Reverse(user_copy_count),
        last_used: instance.live_link().and_then(|link| link.last_used()),
    }
}

impl Context {
    /// Clients' sessions and copies of remote servers share `limits.sessions`. At the limit, an idle copy is evicted.
    pub fn make_room_for_session(&self) -> Result<(), Fault> {
        let limit = self.limits().sessions;
        while self.client_sessions.count() + self.remote_sessions.count() >= limit {
            let servers = self.roster.get_servers();
            let remote_servers = servers.iter().filter(|server| server.settings.is_remote());
            let candidates =
                remote_servers.filter_map(|server| Some((server.copies.find_eviction_candidate()?, server)));
            let Some(((_, share), server)) = candidates.min_by(|((first, _), _), ((second, _), _)| first.cmp(second))
            else {
                return Err(Fault::internal(format!(
                    "{limit} sessions are open, which is the limit (limits.sessions)"
                )));
            };
            server.copies.evict(&share);
        }
        Ok(())
    }
}
