//! Has an instance started, and has calls wait for it to be up.

use std::{sync::Arc, time::Duration};

use toolbay_wire::Fault;

use super::{
    Instance, Link,
    instance::{BUILT_IN, Phase},
    supervisor,
};
use crate::{Caller, Launch, deadline::timeout};

/// The longest that a call waits for its server to start, if the server's `timeout` is not shorter.
const START_WAIT: Duration = Duration::from_secs(60);

impl Instance {
    /// The open link. If there is none, this starts the server and waits for the outcome of one attempt.
    pub async fn link(self: &Arc<Self>) -> Result<Arc<Link>, Fault> {
        if let Some(link) = self.live_link() {
            return Ok(link);
        }
        match &self.settings.launch {
            Err(cause) => return Err(self.fault(cause)),
            Ok(Launch::Builtin(_)) => return Err(self.fault(BUILT_IN)),
            Ok(_) => {}
        }
        let _keeps_it_from_resting = self.waiting_calls.token();
        self.start();
        self.wanted.notify_one();
        let mut state = self.state.subscribe();
        let failed_before = state.borrow().failed_starts;
        let settled = state.wait_for(|state| {
            let has_failed = state.failed_starts > failed_before || state.needs_login();
            state.live_link().is_some() || has_failed || matches!(state.phase, Phase::Stopped)
        });
        match timeout(self.start_wait(), settled).await {
            Ok(Ok(state)) => {
                let trouble =
                    || self.fault(state.trouble.as_ref().map_or("has been stopped", |trouble| &trouble.cause));
                state.live_link().cloned().ok_or_else(trouble)
            }
            _ => Err(self.fault(format_args!("is still starting after {} s", self.start_wait().as_secs_f32()))),
        }
    }

    /// Like [`Self::link`], with an error that `caller` may see.
    pub async fn connect_for(self: &Arc<Self>, caller: &Caller) -> Result<Arc<Link>, Fault> {
        self.link().await.map_err(|fault| self.redact_failure(caller).map_or(fault, |cause| self.fault(cause)))
    }

    pub fn start(self: &Arc<Self>) {
        if self.settings.builtin().is_some() {
            return;
        }
        let (is_known, mut was_idle) = (self.offer().about.is_some(), false);
        self.state.send_if_modified(|state| {
            was_idle = matches!(state.phase, Phase::Idle);
            let starts = was_idle || matches!(state.phase, Phase::Resting);
            if starts {
                state.phase = Phase::Down;
                state.lists.iter_mut().for_each(|list| list.expect_first(is_known));
            }
            starts
        });
        if was_idle {
            self.context.tasks.spawn(supervisor::supervise(self.clone()));
        }
    }

    pub fn start_unless_listed(self: &Arc<Self>) {
        if !self.is_listed_from_memory() {
            self.start();
        }
    }

    pub(super) fn start_wait(&self) -> Duration {
        self.settings.timeout.min(START_WAIT)
    }
}
