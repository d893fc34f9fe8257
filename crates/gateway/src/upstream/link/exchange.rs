//! One request in flight, from the caller's side: its deadline, and its cancellation when the caller lets go.

use std::{future::poll_fn, sync::Arc, task::Poll, time::Duration};

use tokio::{task::JoinHandle, time::Instant};
use toolbay_wire::{Era, Message, Object, Request};

use super::{Failure, Link, flight::Owner};
use crate::{call::Recipient, deadline::timeout_at};

/// However much progress it reports, a call ends after this, or after the server's `timeout` if that is longer.
const LONGEST_CALL: Duration = Duration::from_secs(6 * 3600);

pub struct Exchange {
    link: Arc<Link>,
    id: u64,
    transfer: Option<JoinHandle<()>>,
    timeout: Option<Duration>,
    began: Instant,
    may_cancel: bool,
}

pub enum Step {
    Done(Result<Object, Failure>),
    /// The transport can no longer fail with [`Failure::NotSent`]. Only a request with large arguments gets this step.
    Accepted,
    /// A handshake server asks, and the client is stateless: it can be asked only by ending its request.
    Questions(Vec<Request>),
    /// A `subscriptions/listen` stream is open, for this filter.
    Acknowledged(Object),
}

impl Exchange {
    pub(super) fn new(
        link: Arc<Link>,
        id: u64,
        transfer: Option<JoinHandle<()>>,
        timeout: Duration,
        may_cancel: bool,
    ) -> Self {
        Self { link, id, transfer, timeout: Some(timeout), began: Instant::now(), may_cancel }
    }

    pub(super) fn without_timeout(mut self) -> Self {
        self.timeout = None;
        self
    }

    /// Whether a task is still sending the request. Without one, the request has been queued or has failed.
    pub(super) fn has_transfer(&self) -> bool {
        self.transfer.is_some()
    }

    pub fn link(&self) -> &Arc<Link> {
        &self.link
    }

    /// Hands a parked request to the client's request that resumes it, and restarts its clock.
    pub fn resume_for(&self, recipient: Recipient) {
        if let Some(flight) = self.link.flights.lock().get(self.id) {
            (flight.owner, flight.heard) = (Owner::Client(recipient), Instant::now());
        }
    }

    pub async fn next(&mut self) -> Step {
        let Some(timeout) = self.timeout else { return self.step().await };
        let longest = timeout.max(LONGEST_CALL);
        let mut deadline = self.began + timeout;
        loop {
            if let Ok(step) = timeout_at(deadline, self.step()).await {
                return step;
            }
            let now = Instant::now();
            let heard = self.link.flights.lock().last_heard(self.id);
            deadline = (heard.unwrap_or(self.began) + timeout).min(self.began + longest);
            if deadline <= now {
                let cause = match now >= self.began + longest && longest > timeout {
                    true => format!("timed out: it was still working after {} s", longest.as_secs()),
                    false => format!("timed out: no answer or progress in {} s (timeout)", timeout.as_secs_f32()),
                };
                return Step::Done(Err(Failure::Interrupted(cause)));
            }
        }
    }

    /// The end of a request on which no question can be asked.
    pub async fn outcome(&mut self) -> Result<Object, Failure> {
        loop {
            match self.next().await {
                Step::Done(outcome) => return outcome,
                Step::Questions(questions) => self.link.refuse(questions),
                Step::Accepted | Step::Acknowledged(_) => {}
            }
        }
    }

    fn step(&self) -> impl Future<Output = Step> {
        poll_fn(|context| {
            let step = self.link.flights.lock().get(self.id).and_then(|flight| flight.poll(context.waker()));
            step.map_or(Poll::Pending, Poll::Ready)
        })
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let Some(mut flight) = self.link.flights.lock().remove(self.id) else { return };
        self.link.refuse(flight.take_questions());
        if flight.has_landed() {
            return;
        }
        if let Some(transfer) = &self.transfer {
            transfer.abort();
        }
        let closing_says_it = self.link.era() == Era::Stateless && self.link.transport.cancels_by_closing();
        if self.may_cancel && !closing_says_it && self.link.is_open() {
            let reason = flight.recipient().and_then(|recipient| recipient.cancel_reason.as_ref()?.get().cloned());
            self.link.send(Message::cancellation(self.id, reason));
        }
    }
}
