//! The gateway's way to people: finds one, and holds each request open until somebody or something decides it.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::future::BoxFuture;
use tokio::{
    sync::{Mutex, SetOnce, oneshot},
    time::sleep,
};
use tokio_util::sync::{CancellationToken, DropGuard};
use toolbay_gateway::approval::{Approver, Decision, Pending, Request};
use toolbay_store::{self as store, now, random_hex};

use super::{Approval, ApprovalError, Approvals, Result, Waiting, for_the_record, own::Own, watch::EXPECTED_WATCHER};

/// The most requests that one key may have waiting.
const MAX_WAITING: usize = 100;
/// How long a browser has to come up.
const SUMMONS_MILLIS: i64 = 30_000;

/// The ways in which this process can reach a person by itself.
pub trait Attendant: Send + Sync {
    /// Whether it is showing [`crate::Hub::own_approvals`] in a terminal.
    fn is_at_a_terminal(&self) -> bool;

    /// Opens the approvals page on the user's desktop, and says whether it could.
    fn open_page(&self) -> BoxFuture<'_, bool>;
}

pub struct Broker {
    pub approvals: Approvals,
    pub attendant: OnceLock<Box<dyn Attendant>>,
    /// How long a request waits.
    patience: parking_lot::Mutex<Duration>,
    own: Own,
    searching: Mutex<()>,
    opening: Mutex<()>,
}

/// A request that is in the database, as its call and its task share it.
struct Stored {
    approvals: Approvals,
    id: String,
    decision: SetOnce<Decision>,
}

struct Holder {
    stored: Arc<Stored>,
    withdraws: DropGuard,
}

impl Broker {
    pub fn new(approvals: Approvals, patience: Duration) -> Self {
        let (attendant, searching, opening) = Default::default();
        Self { own: Own::start(&approvals), approvals, attendant, patience: patience.into(), searching, opening }
    }

    pub fn set_patience(&self, patience: Duration) {
        *self.patience.lock() = patience;
    }

    pub fn own(&self) -> Waiting {
        self.own.subscribe()
    }

    fn new_row(&self, request: String) -> Result<store::Approval> {
        let (id, asked_at, patience) = (random_hex::<6>()?, now(), self.patience.lock().as_millis() as i64);
        Ok(store::Approval { id, request, asked_at, expires_at: asked_at + patience, decision: None, decided_at: None })
    }

    /// A task of its own does the work, so that a request which is stored is always closed, whenever its call is dropped.
    async fn hold(&self, request: Request) -> Result<Holder> {
        let row = self.new_row(serde_json::to_string(&request)?)?;
        let approval = Approval::from_row(row.clone())?;
        let stored =
            Arc::new(Stored { approvals: self.approvals.clone(), id: row.id.clone(), decision: SetOnce::new() });
        let (withdrawn, own, patience) =
            (self.approvals.closing.child_token(), self.own.clone(), *self.patience.lock());
        let holder = Holder { stored: stored.clone(), withdraws: withdrawn.clone().drop_guard() };
        let (report, storing) = oneshot::channel();
        self.approvals.tasks.spawn(async move {
            if let Err(error) = stored.approvals.add(&row).await {
                return drop(report.send(error));
            }
            own.add(approval);
            drop(report);
            let _only_set_here = stored.decision.set(stored.outcome(&own, patience, &withdrawn).await);
            own.remove(&stored.id);
        });
        storing.await.map_or(Ok(holder), Err)
    }

    async fn store_decided(&self, request: Request, decision: Decision) -> Result<()> {
        let (request, decision) = for_the_record(request, decision)?;
        let row = store::Approval { decision: Some(decision), decided_at: Some(now()), ..self.new_row(request)? };
        self.approvals.add(&row).await
    }
}

impl Approver for Broker {
    fn is_watched(&self) -> BoxFuture<'_, bool> {
        Box::pin(async {
            // If the database is down, storing the request will fail too, and say why.
            self.attendant.get().is_some_and(|attendant| attendant.is_at_a_terminal())
                || self.approvals.store.has_watchers().await.unwrap_or(true)
        })
    }

    fn find_a_person(&self) -> BoxFuture<'_, bool> {
        Box::pin(async {
            let (_one_page_at_a_time, store) = (self.searching.lock().await, &self.approvals.store);
            if self.is_watched().await {
                return true;
            }
            match self.attendant.get() {
                Some(attendant) if attendant.open_page().await => {
                    store.renew_watcher(EXPECTED_WATCHER, SUMMONS_MILLIS).await.is_ok()
                }
                _ => false,
            }
        })
    }

    fn open(&self, request: Request) -> BoxFuture<'_, std::result::Result<Box<dyn Pending>, String>> {
        Box::pin(async move {
            let _counted_before_the_next = self.opening.lock().await;
            if self.own.count_of(&request.key_id) >= MAX_WAITING {
                return Err(format!("{MAX_WAITING} of this caller's calls are waiting for approval already"));
            }
            Ok(Box::new(self.hold(request).await.map_err(|error| error.to_string())?) as _)
        })
    }

    fn record(&self, request: Request, decision: Decision) -> BoxFuture<'_, std::result::Result<(), String>> {
        Box::pin(async move { self.store_decided(request, decision).await.map_err(|error| error.to_string()) })
    }
}

impl Stored {
    async fn outcome(&self, own: &Own, patience: Duration, withdrawn: &CancellationToken) -> Decision {
        let cause = tokio::select! {
            () = own.until_decided(&self.id) => None,
            () = withdrawn.cancelled() => Some("the call was cancelled".into()),
            () = sleep(patience) => Some(format!("nobody answered in {} s", patience.as_secs_f64())),
        };
        if let Some(refusal) = cause.as_deref().map(Decision::failing) {
            let answered = self.approvals.answer(&self.id, refusal.clone(), None).await;
            // Otherwise an answer came at the last moment.
            if !matches!(answered, Err(ApprovalError::Decided(_))) {
                return refusal;
            }
        }
        match self.approvals.load(&self.id).await.map(|approval| approval.decision) {
            Ok(decision) => {
                decision.map_or_else(|| Decision::failing("the request was lost"), |(decision, _)| decision)
            }
            Err(error) => Decision::failing(&error.to_string()),
        }
    }
}

impl Pending for Holder {
    fn decision(&self) -> BoxFuture<'_, Decision> {
        Box::pin(async { self.stored.decision.wait().await.clone() })
    }

    fn offer(&self, decision: Decision) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            let outcome = self.stored.approvals.answer(&self.stored.id, decision, None).await;
            // No decision will come of an answer that could not be stored, so there is nothing to wait for.
            if !matches!(outcome, Ok(()) | Err(ApprovalError::Decided(_))) {
                self.withdraws.token().cancel();
            }
        })
    }
}
