//! One running copy of a server: its state, and what it offers.

use std::{
    fmt::Display,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
};

use parking_lot::Mutex;
use tokio::sync::{Notify, SetOnce, watch};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use toolbay_wire::Fault;

use super::{Health, Link, Trouble, freshness::Freshness, log::Log, rest::Errands, topics::Topics};
use crate::{
    Scope, ServerSettings, ServerTally,
    catalog::{Kind, Listing, Offer},
    client::Client,
    context::Context,
};

/// Why a built-in has no link.
pub(super) const BUILT_IN: &str = "is built in, and has only tools";

pub struct Instance {
    pub settings: Arc<ServerSettings>,
    pub context: Arc<Context>,
    pub log: Arc<Log>,
    /// That of the base instance, which is the only one that the manager shows.
    pub(super) server_log: Option<Arc<Log>>,
    pub errands: Errands,
    /// Shared with the copies and the successor.
    pub tally: Arc<Mutex<ServerTally>>,
    pub(super) tenant: Option<Tenant>,
    pub(super) state: watch::Sender<State>,
    /// Cuts short the pause before the next start.
    pub(super) wanted: Notify,
    /// Counts those who wait for a link.
    pub(super) waiting_calls: TaskTracker,
    /// Shared with the successor, so that subscriptions outlast an edit of the server.
    pub(super) topics: Arc<Topics>,
    pub(super) successor: SetOnce<Arc<Self>>,
    /// Cancelled once no more calls can come.
    pub(super) retired: CancellationToken,
    /// Only a server's base instance has one, once another user has listed the server.
    catalog_probe: OnceLock<Arc<Self>>,
    offer: Mutex<Arc<Offer>>,
    /// The serial of the offer that was last handed to the memory.
    remembered: AtomicU64,
    /// Whether the offer has its tools, from this run or an earlier one.
    is_known: AtomicBool,
}

/// Whom an instance other than a server's base is for.
pub enum Tenant {
    Clients {
        sole_client: Option<Arc<Client>>,
        /// Takes the copy out of service.
        vacate: Box<dyn Fn() + Send + Sync>,
    },
    /// Nobody: it takes no calls, and runs only to learn what a fresh copy offers to other users.
    CatalogProbe,
}

pub struct State {
    pub phase: Phase,
    /// How many starts have failed, so that a waiter can tell a new failure from an old one.
    pub failed_starts: u64,
    /// Why it is down. Cleared when it is up again.
    pub trouble: Option<Trouble>,
    /// Whether the latest attempt failed before there was a process.
    pub has_spawn_failed: bool,
    pub lists: [Freshness; 4],
}

pub enum Phase {
    Idle,
    /// Starting, or pausing before the next try.
    Down,
    Up(Arc<Link>),
    /// A lazy server between two runs. Its supervisor waits for the phase to change.
    Resting,
    Stopped,
}

impl State {
    pub fn live_link(&self) -> Option<&Arc<Link>> {
        match &self.phase {
            Phase::Up(link) if link.is_open() => Some(link),
            _ => None,
        }
    }

    pub fn needs_login(&self) -> bool {
        self.trouble.as_ref().is_some_and(|trouble| trouble.needs_login)
    }
}

impl Instance {
    pub fn new(
        settings: Arc<ServerSettings>,
        context: Arc<Context>,
        offer: Arc<Offer>,
        retired: CancellationToken,
    ) -> Self {
        let state = State {
            phase: Phase::Idle,
            failed_starts: 0,
            trouble: None,
            has_spawn_failed: false,
            lists: Default::default(),
        };
        Self {
            settings,
            context,
            log: Arc::default(),
            server_log: None,
            errands: Errands::default(),
            tally: Arc::default(),
            tenant: None,
            state: watch::Sender::new(state),
            wanted: Notify::new(),
            waiting_calls: TaskTracker::new(),
            topics: Arc::default(),
            successor: SetOnce::new(),
            catalog_probe: OnceLock::new(),
            retired,
            is_known: offer.about.is_some().into(),
            offer: Mutex::new(offer),
            remembered: AtomicU64::new(0),
        }
    }

    /// The copy retires with the server, or earlier by itself.
    pub fn copy_for(&self, tenant: Tenant, offer: Arc<Offer>) -> Self {
        let copy = Self::new(self.settings.clone(), self.context.clone(), offer, self.retired.child_token());
        let server_log = self.server_log.clone().or_else(|| Some(self.log.clone()));
        Self { tenant: Some(tenant), server_log, tally: self.tally.clone(), ..copy }
    }

    pub(super) fn get_catalog_probe(&self) -> &Arc<Self> {
        self.catalog_probe.get_or_init(|| Arc::new(self.copy_for(Tenant::CatalogProbe, Arc::default())))
    }

    pub fn is_catalog_probe(&self) -> bool {
        matches!(self.tenant, Some(Tenant::CatalogProbe))
    }

    /// A list of this instance has changed, so a fresh copy's may have too. Resources change with ordinary use, so for
    /// them the probe runs again only at the next list request.
    pub(super) fn invalidate_catalog_probe(&self, kind: Kind) {
        let Some(probe) = self.catalog_probe.get() else { return };
        probe.is_known.store(false, Ordering::Relaxed);
        if kind != Kind::Resources {
            probe.start();
        }
    }

    /// Whether it is stopped when idle, so that a client's unfinished questions and tasks must be tracked.
    pub fn stops_when_idle(&self) -> bool {
        self.settings.lazy || self.tenant.is_some()
    }

    /// A stateless server's task ids stand by themselves. But each replica runs a command for itself, and another's
    /// process may have given the same id to another user's task.
    pub fn stateless_task_epoch(&self) -> &str {
        if self.settings.is_remote() { "" } else { &self.context.replica }
    }

    /// The last of its successors, or itself.
    pub(super) fn latest(self: &Arc<Self>) -> Arc<Self> {
        std::iter::successors(Some(self), |instance| instance.successor.get()).last().unwrap_or(self).clone()
    }

    pub fn offer(&self) -> Arc<Offer> {
        self.offer.lock().clone()
    }

    /// The client that has this instance to itself, if one does.
    pub fn sole_client(&self) -> Option<Arc<Client>> {
        match &self.tenant {
            Some(Tenant::Clients { sole_client, .. }) => sole_client.clone(),
            Some(Tenant::CatalogProbe) => None,
            None => self.context.sole_client.lock().clone(),
        }
    }

    /// Whether it runs only to learn what a scoped server offers.
    pub(super) fn is_scout(&self) -> bool {
        matches!(self.settings.scope, Scope::User | Scope::Session)
            && self.tenant.is_none()
            && self.sole_client().is_none()
    }

    pub(super) fn is_listed_from_memory(&self) -> bool {
        (self.settings.lazy || self.is_catalog_probe()) && self.is_known.load(Ordering::Relaxed)
    }

    pub fn live_link(&self) -> Option<Arc<Link>> {
        self.state.borrow().live_link().cloned()
    }

    /// An error that names this server. `what` goes on from the name: "exited with code 1".
    pub fn fault(&self, what: impl Display) -> Fault {
        Fault::internal(format!("server `{}` {what}", self.settings.name))
    }

    pub(super) fn concealed(&self, lines: Vec<String>) -> Vec<String> {
        lines.iter().map(|line| (self.settings.conceal)(line)).collect()
    }

    /// Adds a remark of toolbay's own to the server's log.
    pub(super) fn note(&self, remark: impl Display) {
        tracing::debug!("server `{}`: {remark}", self.settings.name);
        self.log.write_line(format!("[toolbay] {remark}"));
    }

    /// Replaces the offer with what `change` makes of it, and says whether there was a change.
    pub(super) fn revise_offer(&self, change: impl FnOnce(&Offer) -> Option<Offer>) -> bool {
        let mut offer = self.offer.lock();
        let Some(changed) = change(&offer) else { return false };
        *offer = Arc::new(changed);
        self.context.outdate_views();
        true
    }

    /// Keeps the offer for the next run, once it has its tools. What may hold one user's data is not kept: a private
    /// copy's offer, and resources that were listed under one client's roots.
    pub(super) fn remember_offer(&self) {
        let (mut offer, is_ready) = (self.offer(), self.health() == Health::Ready);
        self.is_known.fetch_or(is_ready, Ordering::Relaxed);
        let is_kept = self.tenant.is_none() && !self.settings.is_bridged;
        if !is_ready || !is_kept || self.remembered.swap(offer.serial, Ordering::Relaxed) == offer.serial {
            return;
        }
        if self.sole_client().is_some_and(|client| client.has_roots()) {
            offer = Arc::new(offer.with_list(Kind::Resources, Listing::default()));
        }
        if let Some(document) = offer.to_document() {
            self.context.memory.remember(&self.settings, document);
        }
    }
}
