//! One connection to a server, over any transport. `outbound` sends on it, and `inbound` sorts what comes back.

mod aftermath;
mod exchange;
mod flight;
mod flights;
mod inbound;
mod outbound;
mod questions;
mod transport;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::SetOnce, time::Instant};
use toolbay_wire::{Code, Era, Fault, Revision};

use self::flights::Flights;
pub use self::{
    aftermath::{TASK_TIME, has_ended},
    exchange::{Exchange, Step},
    outbound::Outgoing,
    transport::{Failure, Transport},
};
use super::Instance;
use crate::{client::Client, dispatch::TaskIds, seal::random_id};

pub struct Link {
    /// Tells this link from every other, in this run or another.
    epoch: String,
    instance: Arc<Instance>,
    transport: Box<dyn Transport>,
    /// Absent while `initialize` is under way.
    revision: Mutex<Option<Revision>>,
    flights: Mutex<Flights>,
    end: SetOnce<String>,
    hears_announcements: AtomicBool,
    logs_everything: AtomicBool,
}

impl Link {
    pub fn new(instance: &Arc<Instance>, transport: impl Transport + 'static) -> Arc<Self> {
        Arc::new(Self {
            epoch: random_id().unwrap_or_default(),
            instance: instance.clone(),
            transport: Box::new(transport),
            revision: Mutex::default(),
            flights: Mutex::new(Flights::new()),
            end: SetOnce::new(),
            hears_announcements: AtomicBool::new(false),
            logs_everything: AtomicBool::new(false),
        })
    }

    pub fn instance(&self) -> &Arc<Instance> {
        &self.instance
    }

    pub fn revision(&self) -> Option<Revision> {
        *self.revision.lock()
    }

    pub fn set_revision(&self, revision: Option<Revision>) {
        *self.revision.lock() = revision;
    }

    pub fn era(&self) -> Era {
        self.revision().map_or(Era::Handshake, Revision::era)
    }

    pub fn hears_announcements(&self) -> bool {
        self.hears_announcements.load(Ordering::Relaxed)
    }

    pub fn set_hears_announcements(&self, hears: bool) {
        self.hears_announcements.store(hears, Ordering::Relaxed);
    }

    pub async fn open_standing_stream(self: &Arc<Self>) {
        self.transport.open_standing_stream(self).await;
    }

    /// When a client's request was last in flight.
    pub fn last_used(&self) -> Option<Instant> {
        self.flights.lock().last_used()
    }

    pub fn has_calls(&self) -> bool {
        self.flights.lock().has_calls()
    }

    pub fn is_making_progress(&self, interval: Duration) -> bool {
        self.flights.lock().has_progress_within(interval)
    }

    pub fn is_in_use(&self) -> bool {
        self.flights.lock().is_in_use()
    }

    /// For a use that is not a call, such as a subscription.
    pub fn record_user(&self, user: &str) {
        self.flights.lock().record_user(user);
    }

    pub fn is_asking(&self) -> bool {
        !self.flights.lock().questions.is_empty()
    }

    /// Ends a request from the transport's side, unless it has been answered.
    pub fn fail(&self, id: u64, failure: Failure) {
        if let Some(flight) = self.flights.lock().get(id) {
            flight.land(Err(failure));
        }
    }

    /// Records that the server has taken a request, which therefore is never sent again.
    pub fn accept(&self, id: u64) {
        if let Some(flight) = self.flights.lock().get(id) {
            flight.accept();
        }
    }

    pub fn awaits(&self, id: u64) -> bool {
        self.flights.lock().awaits(id)
    }

    pub fn is_open(&self) -> bool {
        !self.end.initialized()
    }

    /// Whether it is past its greeting, and is the one that its instance uses.
    pub fn is_in_service(self: &Arc<Self>) -> bool {
        self.instance.live_link().is_some_and(|live| Arc::ptr_eq(&live, self))
    }

    /// Ends the link and every request on it.
    pub fn close(&self, cause: impl Into<String>) {
        let cause = cause.into();
        if self.end.set(cause.clone()).is_ok() {
            self.flights.lock().fail_all(&Failure::Interrupted(cause));
        }
    }

    /// Has the link replaced, but lets the requests on it find their own end.
    pub fn retire(&self, cause: &str) {
        let _already = self.end.set(cause.into());
    }

    pub async fn ended(&self) -> String {
        self.end.wait().await.clone()
    }

    /// A failure as the client is told of it.
    pub fn fault(&self, failure: Failure) -> Fault {
        match failure {
            // These two would send the client off to mend its own request, which is not the one at fault.
            Failure::Refused(fault) if ![Code::HEADER_MISMATCH, Code::UNSUPPORTED_VERSION].contains(&fault.code()) => {
                fault
            }
            Failure::Interrupted(cause) => {
                self.instance.fault(format_args!("{cause}; the outcome of the call is unknown"))
            }
            other => self.instance.fault(other),
        }
    }

    pub fn task_ids(&self, client: &Client) -> TaskIds {
        TaskIds::new(&self.instance.context.seal, client, &self.instance.settings.name, self.task_epoch())
    }

    /// What a task id is valid for. A handshake server's tasks end with its session, and its next session may give the
    /// same ids to other users' tasks.
    pub fn task_epoch(&self) -> &str {
        if self.era() == Era::Handshake { &self.epoch } else { self.instance.stateless_task_epoch() }
    }
}
