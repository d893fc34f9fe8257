//! A gateway's life: built from settings, started, asked about and stopped.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio_util::task::TaskTracker;
use toolbay_wire::{Fault, Request};

use crate::{
    Caller, Children, Limits, ServerStatus, Settings,
    budget::{Account, Budget},
    catalog::Kind,
    context::Context,
    dispatch::{Held, Links, Parked, Parking},
    layout::Arrangement,
    quota::{Permit, Quota},
    seal::{Seal, random_id},
    upstream::{Patience, Server},
};

/// Long enough for a server to be asked to stop, then told to, then killed.
const STOP_TIME: Duration = Duration::from_secs(5);
/// For the calls that a stop has failed to reach the log.
const LAST_CALLS_TIME: Duration = Duration::from_millis(500);

pub struct Gateway {
    pub(crate) context: Arc<Context>,
    pub(crate) parking: Parking<Parked>,
    pub(crate) held: Parking<Held>,
    pub(crate) links: Links,
    pub(crate) arrangement: Mutex<Arrangement>,

    /// Those that are being dispatched.
    pub(crate) requests: Quota,
}

impl Gateway {
    /// Builds a gateway that starts each server when it is first needed, or at [`Self::start`].
    pub fn new(settings: Settings) -> Arc<Self> {
        let tasks = TaskTracker::new();
        let context = Arc::new(Context {
            limits: Mutex::new(settings.layout.limits),
            budget: Arc::new(Budget::new(&settings.layout.limits, settings.spill_directory)),
            seal: Seal::new(&settings.secret),
            replica: if settings.is_replica { random_id().unwrap_or_default() } else { String::new() },
            tally: Default::default(),
            memory: settings.memory,
            approver: settings.approver,
            call_log: settings.call_log,
            ranker: settings.ranker,
            history: settings.history,
            open_records: TaskTracker::new(),
            children: Children::new(settings.reaper, tasks.clone()),
            listeners: Default::default(),
            roster: Default::default(),
            client_sessions: Default::default(),
            remote_sessions: Default::default(),
            generation: Default::default(),
            sole_client: Default::default(),
            tasks,
            draining: Default::default(),
            stopping: Default::default(),
        });
        let (links, arrangement, requests) = Default::default();
        let gateway = Self { context, parking: Parking::new(), held: Parking::new(), links, arrangement, requests };
        gateway.arrange(settings.layout);
        Arc::new(gateway)
    }

    /// Starts all servers but the lazy ones, in parallel and without waiting for them, and so for any that are added.
    pub fn start(&self) {
        self.arrangement.lock().is_started = true;
        self.servers().iter().for_each(|server| server.start_unless_lazy());
    }

    pub fn limits(&self) -> Limits {
        self.context.limits()
    }

    /// Returns once a large payload or a layout has been freed, after which the allocator has memory to return to the system.
    pub async fn wait_for_freed_memory(&self) {
        self.context.budget.wait_for_release().await;
    }

    pub(crate) fn open_account(&self, caller: &Arc<Caller>) -> Account {
        Account { budget: self.context.budget.clone(), caller: caller.clone() }
    }

    /// Rises whenever what a client is offered may have changed.
    pub fn generation(&self) -> u64 {
        self.context.generation.load(Ordering::Acquire)
    }

    pub fn status(&self) -> Vec<ServerStatus> {
        self.servers().iter().map(|server| server.status()).collect()
    }

    /// The last lines that a server printed, and what toolbay noted about it.
    pub fn log_of(&self, name: &str, lines: usize) -> Vec<String> {
        self.servers().iter().filter(|server| server.name() == name).flat_map(|server| server.log(lines)).collect()
    }

    /// Starts every server and waits until each has listed its tools or failed, for at most `limit`.
    pub async fn settle(&self, limit: Duration) {
        let listings = join_all(self.servers().iter().map(|server| server.base.listed(Kind::Tools, Patience::Call)));
        let _still_starting = tokio::time::timeout(limit, listings).await;
    }

    /// Like [`Self::settle`], for one server.
    pub async fn settle_server(&self, name: &str, limit: Duration) {
        let server = self.servers().into_iter().find(|server| server.name() == name);
        if let Some(listing) = server.map(|server| server.base.listed(Kind::Tools, Patience::Call)) {
            let _still_starting = tokio::time::timeout(limit, listing).await;
        }
    }

    /// Has the HTTP server turn new work away, and return once what has begun is done.
    pub fn drain(&self) {
        let _already = self.context.draining.set(());
    }

    pub(crate) fn is_draining(&self) -> bool {
        self.context.draining.initialized()
    }

    /// Whether nothing is being answered, and no call waits for its client to come back.
    pub(crate) fn is_idle(&self) -> bool {
        self.requests.is_unused() && self.parking.is_empty() && self.held.is_empty()
    }

    /// Whether the request claims to go on with a call or a task that is in this process.
    pub(crate) fn holds_the_rest_of(&self, request: &Request) -> bool {
        self.has_parked_for(&request.params) || (request.method.is_about_a_task() && self.has_task_of(&request.params))
    }

    /// Fails the calls in flight and stops every server, with all that it started.
    pub async fn stop(&self) {
        self.context.stopping.cancel();
        self.context.tasks.close();
        let _left_to_the_watchdog = tokio::time::timeout(STOP_TIME, self.context.tasks.wait()).await;
        self.context.open_records.close();
        let _waiting_for_a_client = tokio::time::timeout(LAST_CALLS_TIME, self.context.open_records.wait()).await;
    }

    /// Whether any client has a session, a listening stream or a seat.
    pub fn has_sessions(&self) -> bool {
        !self.context.client_sessions.is_unused()
    }

    /// Counts a session or a listening stream against the limit.
    pub(crate) fn admit_session(&self) -> Result<Permit, Fault> {
        self.context.make_room_for_session()?;
        Ok(self.context.client_sessions.enter())
    }

    pub(crate) fn servers(&self) -> Vec<Arc<Server>> {
        self.arrangement.lock().servers.clone()
    }
}
