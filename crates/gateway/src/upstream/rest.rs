//! When a lazy server may be stopped until its next call.

use std::{collections::HashMap, future::pending};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::time::{Instant, sleep};
use toolbay_wire::{Json, Object};

use super::{
    Instance,
    freshness::Freshness,
    instance::{Phase, State},
    link::{TASK_TIME, has_ended},
};
use crate::{
    backchannel::ANSWER_TIME,
    catalog::Kind,
    dispatch::input::{self, INPUT_RESPONSES, REQUEST_STATE},
};

/// How often in one `idleTimeout` a server is looked at, which spares each call a timer.
const LOOKS: u32 = 10;
const MAX_ERRANDS: usize = 1024;

/// The questions and tasks of a stateless server that a client has yet to come back for. No request is in flight for
/// them, and the server may well keep them in memory. Each is held by its digest, with when it is given up.
#[derive(Default)]
pub struct Errands(Mutex<HashMap<[u8; 32], Instant>>);

impl Errands {
    /// Takes a request's params and its result.
    pub fn note(&self, params: &Object, result: &Object) {
        let key = |holder: &Object, name| -> [u8; 32] {
            Sha256::digest(holder.get(name).map_or(Json::NULL, Json::canonical).bytes()).into()
        };
        let mut errands = self.0.lock();
        if params.contains(REQUEST_STATE) || params.contains(INPUT_RESPONSES) {
            errands.remove(&key(params, REQUEST_STATE));
        }
        let (errand, time) = match result.contains("taskId") {
            true if has_ended(result) => {
                errands.remove(&key(result, "taskId"));
                return;
            }
            true => (key(result, "taskId"), TASK_TIME),
            false if input::is_required(result) => (key(result, REQUEST_STATE), ANSWER_TIME),
            false => return,
        };
        if errands.len() < MAX_ERRANDS {
            errands.insert(errand, Instant::now() + time);
        }
    }

    pub(super) fn clear(&self) {
        self.0.lock().clear();
    }

    fn is_empty(&self) -> bool {
        let mut errands = self.0.lock();
        errands.retain(|_, until| *until > Instant::now());
        errands.is_empty()
    }
}

impl Instance {
    /// Whether no call, question, task or subscription depends on it.
    pub(super) fn is_idle(&self) -> bool {
        let is_at_work = self.live_link().is_some_and(|link| link.is_in_use() || link.is_asking());
        !is_at_work && self.waiting_calls.is_empty() && self.topics.is_empty() && self.errands.is_empty()
    }

    /// Whether stopping it now would lose nothing.
    pub(super) fn may_rest(&self) -> bool {
        let is_idle = self.is_idle();
        let state = self.state.borrow();
        let is_starting = matches!(state.phase, Phase::Down) && state.trouble.is_none();
        let is_listing = state.live_link().is_some() && !state.lists.iter().all(Freshness::has_arrived);
        self.is_listed_from_memory() && is_idle && !is_starting && !is_listing
    }

    pub(super) async fn wait_for_catalog(&self) {
        let has_tools = |state: &State| state.lists[Kind::Tools as usize].failure.is_none();
        let mut state = self.state.subscribe();
        let _learned = state.wait_for(|state| has_tools(state) && state.lists.iter().all(Freshness::has_arrived)).await;
    }

    /// Ends in the same poll that finds it unused, so no call can slip in before the link is closed.
    pub(super) async fn until_due_to_rest(&self) {
        if self.is_catalog_probe() {
            return self.wait_for_catalog().await;
        }
        if !self.settings.lazy {
            return pending().await;
        }
        let (limit, mut used) = (self.settings.idle_timeout, Instant::now());
        loop {
            sleep(limit / LOOKS).await;
            used = match self.may_rest() {
                true => self.live_link().and_then(|link| link.last_used()).map_or(used, |last| last.max(used)),
                // It may stay in use until just before the next look.
                false => Instant::now() + limit / LOOKS,
            };
            if used.elapsed() >= limit {
                return;
            }
        }
    }
}
