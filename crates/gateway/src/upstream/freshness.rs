//! Whether an instance's lists are current, and how long a client waits for one that is not.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;
use toolbay_wire::Fault;

use super::{Instance, instance::Phase};
use crate::{catalog::Kind, deadline::timeout_at};

/// How long after a server's start a list waits for it, if nothing is known of it.
const FIRST_WAIT: Duration = Duration::from_secs(10);
/// The same if there is an older list to serve, and for refetching one that may be out of date.
const SHORT_WAIT: Duration = Duration::from_secs(1);
/// The same for refetching one that the server has said is out of date.
const ANNOUNCED_WAIT: Duration = Duration::from_secs(5);
/// How long tools are taken to stay the same on a server that neither announces changes nor gives a `ttlMs`.
const UNANNOUNCED_TOOLS_TTL: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// A list makes do with what is there.
    List,
    /// A call for a name that is not listed cannot, so it waits as long as a call waits for a start.
    Call,
}

pub struct Freshness {
    /// Fetches wanted and made so far.
    asked: u64,
    done: u64,
    /// A list from an earlier fetch than this is known to be out of date.
    outdated_before: u64,
    announced: bool,
    wait_until: Instant,
    fetched: Instant,
    ttl: Option<Duration>,
    /// Why the last fetch failed, if it did.
    pub failure: Option<String>,
}

/// What a fetch turned out to be, once it is over.
pub struct Arrival {
    /// The server said that the list had changed.
    pub was_announced: bool,
    /// It is the first, and came while anyone who wanted it was still waiting.
    pub was_awaited: bool,
}

impl Default for Freshness {
    fn default() -> Self {
        let now = Instant::now();
        let (asked, done, outdated_before) = Default::default();
        Self { asked, done, outdated_before, announced: false, wait_until: now, fetched: now, ttl: None, failure: None }
    }
}

impl Freshness {
    pub fn has_arrived(&self) -> bool {
        self.done > 0
    }

    pub fn asked(&self) -> u64 {
        self.asked
    }

    pub fn is_current(&self) -> bool {
        self.done == self.asked
    }

    /// Records the fetch that began when `asked` fetches were wanted, with its `ttlMs` or its failure.
    pub fn arrive(&mut self, asked: u64, outcome: Result<Option<Duration>, String>) -> Arrival {
        let (is_first, now) = (!self.has_arrived(), Instant::now());
        (self.done, self.fetched) = (asked, now);
        (self.ttl, self.failure) = (outcome.clone().ok().flatten(), outcome.err());
        let was_announced = std::mem::take(&mut self.announced) && !is_first;
        Arrival { was_announced, was_awaited: is_first && now < self.wait_until }
    }

    /// Asks for a fetch that nobody waits for.
    pub fn retry(&mut self) {
        self.ask(Duration::ZERO);
    }

    pub fn expect_first(&mut self, is_known: bool) {
        self.ask(if is_known { SHORT_WAIT } else { FIRST_WAIT });
    }

    fn ask_again(&mut self, wait: Duration) {
        self.ask(if self.has_arrived() { wait } else { Duration::ZERO });
        self.outdated_before = self.asked;
    }

    pub fn stop_waiting(&mut self) {
        self.wait_until = Instant::now();
    }

    fn ask(&mut self, wait: Duration) {
        self.asked += 1;
        self.wait_until = self.wait_until.max(Instant::now() + wait);
    }

    fn is_outdated(&self) -> bool {
        self.done < self.outdated_before
    }

    fn is_stale(&self, kind: Kind, changes_are_announced: bool) -> bool {
        let lifetime = match self.ttl {
            Some(ttl) if !ttl.is_zero() => ttl,
            _ if changes_are_announced => return false,
            None if kind == Kind::Tools => UNANNOUNCED_TOOLS_TTL,
            _ => Duration::ZERO,
        };
        self.fetched.elapsed() >= lifetime
    }
}

impl Instance {
    /// Starts whatever it takes to have a current list, and then waits for that.
    pub fn listed(self: &Arc<Self>, kind: Kind, patience: Patience) -> impl Future<Output = ()> + use<> {
        if patience == Patience::Call {
            self.wanted.notify_one();
        }
        if patience == Patience::Call || !self.is_listed_from_memory() {
            self.start();
        }
        let mut wait = None;
        self.state.send_if_modified(|state| {
            let hears = state.live_link().map(|link| link.hears_announcements());
            let (failed_starts, list) = (state.failed_starts, &mut state.lists[kind as usize]);
            let refetch = list.is_current() && hears.is_some_and(|hears| self.is_stale(kind, list, hears, patience));
            if refetch {
                list.ask(SHORT_WAIT);
            }
            if !list.is_current() {
                let is_unchecked = self.settings.pin.is_some() && hears.is_some() && list.is_outdated();
                let is_first = !list.has_arrived() && failed_starts == 0;
                let may_be_slow = patience == Patience::Call && (is_first || is_unchecked);
                let until = if may_be_slow { Instant::now() + self.start_wait() } else { list.wait_until };
                wait = (until > Instant::now()).then(|| (self.state.clone(), list.asked, failed_starts, until));
            }
            refetch
        });
        async move {
            let Some((state, asked, failed_starts, until)) = wait else {
                return;
            };
            let mut state = state.subscribe();
            let current = state.wait_for(|state| {
                let has_ended =
                    state.failed_starts > failed_starts || matches!(state.phase, Phase::Resting | Phase::Stopped);
                has_ended || state.lists[kind as usize].done >= asked
            });
            let _late = timeout_at(until, current).await;
        }
    }

    /// Like [`Self::listed`], where an old list or an empty one must not stand in for the server's.
    pub async fn listed_or_failure(self: &Arc<Self>, kind: Kind) -> Result<(), Fault> {
        self.link().await?;
        let asked = self.state.borrow().lists[kind as usize].asked;
        let mut state = self.state.subscribe();
        self.state.send_modify(|state| state.lists[kind as usize].ask_again(Duration::ZERO));
        let fetched = state.wait_for(|state| state.lists[kind as usize].done > asked || state.trouble.is_some());
        match timeout_at(Instant::now() + self.start_wait(), fetched).await {
            Ok(Ok(state)) => {
                let trouble = state.trouble.as_ref().map(|trouble| &trouble.cause);
                trouble.or(state.lists[kind as usize].failure.as_ref()).map_or(Ok(()), |cause| Err(self.fault(cause)))
            }
            _ => Err(self.fault(format_args!("gave no list in {} s", self.start_wait().as_secs()))),
        }
    }

    /// Whether the server has listed its tools since it last started or announced a change.
    pub fn has_current_tools(&self) -> bool {
        !self.state.borrow().lists[Kind::Tools as usize].is_outdated()
    }

    /// For how much longer the server has said that its list may be cached; `None` if it has no such list.
    pub fn ttl_left(&self, kind: Kind) -> Option<Duration> {
        let offer = self.offer();
        let list = &self.state.borrow().lists[kind as usize];
        let left = list.ttl.filter(|_| list.is_current()).unwrap_or_default().saturating_sub(list.fetched.elapsed());
        (offer.about.is_none() || offer.declares(&[kind.capability()])).then_some(left)
    }

    /// The server has restarted, or announcements may have been missed.
    pub(super) fn renew_lists(&self) {
        self.state.send_modify(|state| state.lists.iter_mut().for_each(|list| list.ask_again(SHORT_WAIT)));
    }

    /// The server says that a list has changed.
    pub(super) fn list_changed(&self, kind: Kind) {
        self.state.send_modify(|state| {
            let list = &mut state.lists[kind as usize];
            list.ask_again(ANNOUNCED_WAIT);
            list.announced = true;
        });
    }

    fn is_stale(&self, kind: Kind, list: &Freshness, hears_announcements: bool, patience: Patience) -> bool {
        let offer = self.offer();
        let is_announced = hears_announcements && offer.declares(&[kind.capability(), "listChanged"]);
        let may_have_changed_unannounced = patience == Patience::Call && list.fetched.elapsed() >= SHORT_WAIT;
        offer.declares(&[kind.capability()]) && (may_have_changed_unannounced || list.is_stale(kind, is_announced))
    }
}
