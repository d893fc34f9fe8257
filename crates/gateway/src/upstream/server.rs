//! A configured server, and which of its running copies serves which client.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::{CancellationToken, DropGuard};
use toolbay_wire::Fault;

use super::{
    Instance, Patience, ServerStatus,
    copies::{Copies, Share},
};
use crate::{
    Scope, ServerSettings,
    catalog::{Kind, Namer, Offer, without_unsafe},
    client::Client,
    context::{Context, next_serial},
    quota::{Permit, Quota},
};

/// It is retired when the last call lets go of it.
pub struct Server {
    /// Differs from that of the server which this one replaces.
    pub serial: u64,
    pub settings: Arc<ServerSettings>,
    namer: Mutex<Arc<Namer>>,
    /// Stands until this one has introduced itself, so that an edit does not lift a clash for a moment.
    predecessors_prefix: Option<String>,
    /// Serves those who get no copy. If everyone gets one, it runs only to learn what a fresh copy offers.
    pub base: Arc<Instance>,
    pub(super) copies: Copies,
    calls: Quota,
    _retirement: DropGuard,
}

impl Server {
    pub fn new(mut settings: ServerSettings, context: &Arc<Context>, replaced: Option<&Self>) -> Self {
        let is_remote = settings.is_remote();
        let remembered = settings.remembered.take().and_then(|document| Offer::from_document(document, is_remote));
        // It would be listed under the wrong prefix.
        let remembered = remembered.filter(|offer| !settings.is_self_named || offer.own_name().is_some());
        let offer = settings.builtin().map(Offer::of_builtin).or(remembered).unwrap_or_default();
        let settings = Arc::new(settings);
        let (retired, predecessor) = (CancellationToken::new(), replaced.map(|server| &*server.base));
        let mut base = Instance::new(settings.clone(), context.clone(), Arc::new(offer), retired.clone());
        predecessor
            .inspect(|predecessor| (base.topics, base.tally) = (predecessor.topics.clone(), predecessor.tally.clone()));
        let (base, namer) = (Arc::new(base), Arc::new(Namer::new(&settings.name, &settings.prefix, &[])));
        let _replaced_once = predecessor.map(|predecessor| predecessor.successor.set(base.clone()));
        let (copies, calls) = (Copies::default(), Quota::default());
        if let Some(replaced) = replaced.filter(|replaced| replaced.settings.scope == settings.scope) {
            copies.inherit_subscriptions(&replaced.copies, &base);
        }
        let predecessors_prefix = replaced.filter(|_| settings.is_self_named).and_then(Self::own_prefix);
        Self {
            serial: next_serial(),
            settings,
            namer: Mutex::new(namer),
            predecessors_prefix,
            base,
            copies,
            calls,
            _retirement: retired.drop_guard(),
        }
    }

    pub fn name(&self) -> &String {
        &self.settings.name
    }

    /// Its name without what only tells where it comes from.
    pub fn label(&self) -> &str {
        if self.settings.is_self_named { &self.settings.prefix } else { self.name() }
    }

    pub fn namer(&self) -> Arc<Namer> {
        self.namer.lock().clone()
    }

    /// Says whether it differs from the one before.
    pub fn set_namer(&self, namer: Namer) -> bool {
        let (mut own, namer) = (self.namer.lock(), Arc::new(namer));
        std::mem::replace(&mut *own, namer) != *own
    }

    /// The prefix that a self-named server asks for, if that is known.
    pub fn own_prefix(&self) -> Option<String> {
        let introduced = || self.base.offer().own_name().map(without_unsafe);
        self.settings.is_self_named.then(introduced)?.or_else(|| self.predecessors_prefix.clone())
    }

    /// Whether it may yet take any prefix.
    pub fn is_nameless(&self) -> bool {
        self.settings.is_self_named && self.base.offer().own_name().is_none()
    }

    pub fn may_have_exposed(&self, name: &str) -> bool {
        let after_a_clash = self.settings.is_self_named && name.starts_with(&self.settings.prefix);
        self.namer().may_have_exposed(name) || self.is_nameless() || after_a_clash
    }

    pub fn start_unless_lazy(&self) {
        self.base.start_unless_listed();
    }

    /// Counts a call against the limit. Each server has its own, so one that hangs cannot starve the rest.
    pub fn admit_call(&self) -> Result<Permit, Fault> {
        let limit = self.base.context.limits().calls;
        let full = || self.base.fault(format_args!("has {limit} calls in flight, which is the limit (limits.calls)"));
        self.calls.take(limit).ok_or_else(full)
    }

    /// The instance whose lists this client sees. It starts no copy.
    pub fn listed_for(&self, client: &Client) -> Arc<Instance> {
        let Some(share) = self.share_of(client) else { return self.base.clone() };
        self.copies.get(&share).unwrap_or_else(|| self.get_template(client))
    }

    /// Waits for a current list of the instance that [`Self::listed_for`] returns.
    pub fn refresh_list(&self, client: &Client, kind: Kind) -> impl Future<Output = ()> + use<> {
        let instance = self.listed_for(client);
        if instance.is_catalog_probe() {
            // Only starts the fetch: a change that it finds has the probe run again.
            drop(self.base.listed(kind, Patience::List));
        }
        instance.listed(kind, Patience::List)
    }

    /// The instance that takes this client's calls.
    pub fn serving(&self, client: &Arc<Client>) -> Result<Arc<Instance>, Fault> {
        let Some(share) = self.share_of(client) else { return Ok(self.base.clone()) };
        if let Some(copy) = self.copies.get(&share) {
            return Ok(copy);
        }
        let sole_client = (self.settings.scope == Scope::Session).then(|| client.clone());
        self.copies.start_copy(share, &self.get_template(client), sole_client)
    }

    /// Whether the local user, or else another user, is served by a copy rather than by `base`.
    pub fn has_copies_for(&self, is_owner: bool) -> bool {
        match self.settings.scope {
            Scope::Shared => false,
            Scope::Unspecified if is_owner => false,
            _ => self.settings.builtin().is_none(),
        }
    }

    pub fn status(&self) -> ServerStatus {
        self.base.get_status()
    }

    pub fn log(&self, lines: usize) -> Vec<String> {
        self.base.concealed(self.base.log.last_lines(lines))
    }

    fn share_of<'a>(&self, client: &'a Client) -> Option<Share<'a>> {
        let is_owner = client.caller.is_owner;
        let is_sole_client = || is_owner && self.base.context.sole_client.lock().is_some();
        (self.has_copies_for(is_owner) && !is_sole_client()).then(|| Share::of_client(client, self.settings.scope))
    }

    /// The lists of `base` may reflect the local user's state, so other users get those of an unused instance.
    fn get_template(&self, client: &Client) -> Arc<Instance> {
        if client.caller.is_owner { self.base.clone() } else { self.base.get_catalog_probe().clone() }
    }
}
