//! What every part of one gateway shares.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::SystemTime,
};

use parking_lot::Mutex;
use tokio::sync::SetOnce;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use toolbay_wire::{Json, Object};

use crate::{
    CallLog, CatalogMemory, Children, Limits, ToolHistory, ToolRanker, approval::Approver, budget::Budget,
    client::Client, listeners::Listeners, naming::Roster, quota::Quota, seal::Seal, tally::GatewayTally,
};

pub struct Context {
    pub limits: Mutex<Limits>,
    pub budget: Arc<Budget>,
    pub seal: Seal,
    /// Tells this process from others that have the same seal. Empty unless it is a replica.
    pub replica: String,
    pub tally: Mutex<GatewayTally>,
    pub memory: Arc<dyn CatalogMemory>,
    pub approver: Arc<dyn Approver>,
    pub call_log: Arc<dyn CallLog>,
    pub ranker: Arc<dyn ToolRanker>,
    pub history: Arc<dyn ToolHistory>,
    /// Counts the calls that are yet to be logged.
    pub open_records: TaskTracker,
    pub children: Children,
    pub listeners: Listeners,
    pub roster: Roster,
    /// Sessions, listening streams and `--shared` clients.
    pub client_sessions: Quota,
    /// Copies of remote servers.
    pub remote_sessions: Quota,
    /// Rises whenever the layout or any server's offer changes, which outdates the views built before.
    pub generation: AtomicU64,
    /// Set when the gateway serves one client alone, as over stdio.
    pub sole_client: Mutex<Option<Arc<Client>>>,
    /// Owns the tasks that must finish before the process exits.
    pub tasks: TaskTracker,
    /// Set once no new work is taken over HTTP.
    pub draining: SetOnce<()>,
    pub stopping: CancellationToken,
}

impl Context {
    pub fn limits(&self) -> Limits {
        *self.limits.lock()
    }

    pub fn outdate_views(&self) {
        self.generation.fetch_add(1, Ordering::Release);
    }
}

/// A number that this process has not given out before.
pub fn next_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub fn unix_seconds() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

/// How toolbay introduces itself, to clients and servers alike.
pub fn introduction() -> Json {
    static INTRODUCTION: OnceLock<Json> = OnceLock::new();
    let build = || Object::new().with("name", "toolbay").with("version", env!("CARGO_PKG_VERSION")).into();
    INTRODUCTION.get_or_init(build).clone()
}
