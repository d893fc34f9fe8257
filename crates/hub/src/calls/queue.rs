//! The calls that wait to be written. When it is full, new calls wait if the database works, and are lost if not.

use std::{borrow::Cow, collections::VecDeque, time::SystemTime};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::Notify;
use toolbay_agent::Redactor;
use toolbay_gateway::{CallLog, CallRecord, PayloadPrefix};
use toolbay_store::calls::{CallBatch, Labels, Measures, Payload};

/// Beside the one that is being written.
const MOST_BATCHES: usize = 4;
const LONGEST_NAME: usize = 256;
const LONGEST_PAYLOAD: usize = 64 << 10;
const MAX_CAUSE_BYTES: usize = 512;
/// The end of a truncated [`PayloadPrefix`] is discarded after redaction, since it can hold the start of a key.
const REDACTION_MARGIN_BYTES: usize = PayloadPrefix::MAX_BYTES - LONGEST_PAYLOAD;
/// Calls that were admitted can all end at once. Past this many queued batches, their payloads are omitted.
const MAX_BATCHES_WITH_PAYLOADS: usize = 64;
const ELLIPSIS: &str = "…";

#[derive(Default)]
pub struct CallQueue {
    state: Mutex<State>,
    /// For the writer: a batch was begun, or is full.
    grown: Notify,
    /// For the calls that wait: there is room, or the database has failed.
    eased: Notify,
}

#[derive(Default)]
struct State {
    batches: VecDeque<CallBatch>,
    is_failing: bool,
    lost: u64,
    redactor: Redactor,
}

impl CallQueue {
    /// Keeps these keys out of the log too, from now on.
    pub fn redact(&self, more: &Redactor) {
        self.state.lock().redactor.extend(more);
    }

    /// How many calls there was no room for, since the start.
    pub fn lost(&self) -> u64 {
        self.state.lock().lost
    }

    pub(super) async fn until_any(&self) {
        self.until(&self.grown, |state| !state.batches.is_empty()).await;
    }

    pub(super) async fn until_a_full_batch(&self) {
        self.until(&self.grown, |state| state.batches.front().is_some_and(CallBatch::is_full)).await;
    }

    pub(super) fn take(&self) -> Option<CallBatch> {
        let batch = self.state.lock().batches.pop_front();
        self.eased.notify_waiters();
        batch
    }

    /// Says whether that is news.
    pub(super) fn set_failing(&self, is_failing: bool) -> bool {
        let was_failing = std::mem::replace(&mut self.state.lock().is_failing, is_failing);
        self.eased.notify_waiters();
        was_failing != is_failing
    }

    pub(super) fn calls(&self) -> i64 {
        self.state.lock().batches.iter().map(CallBatch::calls).sum()
    }

    async fn until(&self, signal: &Notify, holds: impl Fn(&State) -> bool) {
        loop {
            let signalled = signal.notified();
            if holds(&self.state.lock()) {
                return;
            }
            signalled.await;
        }
    }
}

impl State {
    fn admits_calls(&self) -> bool {
        self.batches.len() < MOST_BATCHES || self.is_failing
    }

    /// While the database works, calls that were let in are all kept, however many end at once.
    fn needs_a_batch(&self) -> bool {
        self.batches.back().is_none_or(CallBatch::is_full) && (self.batches.len() < MOST_BATCHES || !self.is_failing)
    }

    fn payload_text(&self, prefix: &PayloadPrefix) -> String {
        if self.batches.len() > MAX_BATCHES_WITH_PAYLOADS {
            return ELLIPSIS.into();
        }
        let mut text = self.redactor.apply(String::from_utf8_lossy(&prefix.bytes).into_owned());
        if prefix.is_truncated {
            text.truncate(text.floor_char_boundary(text.len().saturating_sub(REDACTION_MARGIN_BYTES)));
            text += ELLIPSIS;
        }
        clip(&text, LONGEST_PAYLOAD).into()
    }

    fn redact_label<'a>(&self, label: &'a str, max_bytes: usize) -> Cow<'a, str> {
        if self.redactor.finds_key(label) {
            clip(&self.redactor.apply(label.into()), max_bytes).into_owned().into()
        } else {
            clip(label, max_bytes)
        }
    }
}

impl CallLog for CallQueue {
    fn wait_for_room(&self) -> Option<BoxFuture<'_, ()>> {
        (!self.state.lock().admits_calls()).then(|| Box::pin(self.until(&self.eased, State::admits_calls)) as _)
    }

    fn record(&self, call: CallRecord<'_>) {
        let mut state = self.state.lock();
        let labels = Labels {
            user: call.caller.user.as_str().into(),
            key: call.caller.key_id.as_str().into(),
            caller: clip(&call.caller.name, LONGEST_NAME),
            profile: call.profile.into(),
            kind: call.kind.into(),
            server: call.server.unwrap_or_default().into(),
            tool: state.redact_label(call.subject, LONGEST_NAME),
            outcome: call.outcome.as_str().into(),
            approver: clip(call.approver.unwrap_or_default(), LONGEST_NAME),
            cause: call.cause.map(|cause| state.redact_label(cause, MAX_CAUSE_BYTES)).unwrap_or_default(),
        };
        let measures = Measures {
            time: call.began.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as i64,
            micros: call.took.as_micros() as i64,
            request_bytes: call.request_bytes as i64,
            result_bytes: call.result_bytes as i64,
        };
        let payload = call.payload.map(|(arguments, result)| Payload {
            arguments: state.payload_text(arguments),
            result: result.map(|result| state.payload_text(result)),
        });
        let begins_a_batch = state.needs_a_batch();
        if begins_a_batch {
            state.batches.push_back(CallBatch::default());
        }
        state.lost += u64::from(state.batches.back().is_some_and(CallBatch::is_full));
        let Some(batch) = state.batches.back_mut() else { return };
        batch.push(&labels, measures, payload);
        if begins_a_batch || batch.is_full() {
            self.grown.notify_waiters();
        }
    }
}

/// What was cut ends in `…`.
fn clip(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    [&text[..text.floor_char_boundary(bytes - ELLIPSIS.len())], ELLIPSIS].concat().into()
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use toolbay_gateway::{Caller, Outcome};
    use toolbay_wire::Json;

    use super::*;

    fn record(queue: &CallQueue) {
        record_with_payload(queue, None);
    }

    fn record_with_payload(queue: &CallQueue, payload: Option<&PayloadPrefix>) {
        queue.record(CallRecord {
            began: SystemTime::now(),
            took: Default::default(),
            caller: &Caller::default(),
            profile: "",
            kind: "tool",
            server: None,
            subject: "",
            outcome: Outcome::Ok,
            approver: None,
            cause: None,
            request_bytes: 0,
            result_bytes: 0,
            payload: payload.map(|payload| (payload, Some(payload))),
        });
    }

    #[test]
    fn admitted_calls_with_large_payloads_are_all_queued_in_bounded_memory() {
        let queue = CallQueue::default();
        let payload = PayloadPrefix::from_json(&Json::from(&*"x".repeat(1 << 20)));
        assert_eq!(payload.bytes.len(), PayloadPrefix::MAX_BYTES);
        (0..2000).for_each(|_| record_with_payload(&queue, Some(&payload)));
        assert_eq!((queue.calls(), queue.lost()), (2000, 0));
        assert_eq!(queue.state.lock().batches.len(), MAX_BATCHES_WITH_PAYLOADS + 1);
    }

    #[test]
    fn truncation_leaves_no_part_of_a_key() {
        let key = format!("sk-{}", "7".repeat(997));
        let state = State { redactor: Redactor::new([key.clone()]), ..State::default() };
        let text = state.payload_text(&PayloadPrefix::from_json(&Json::from(&*format!("{key}{:200}", "").repeat(100))));
        assert!(text.starts_with("\"[redacted key]") && text.ends_with(ELLIPSIS) && !text.contains("sk-"), "{text}");
    }

    #[test]
    fn a_full_queue_holds_calls_up_until_there_is_room_or_the_database_fails() {
        let queue = CallQueue::default();
        let held_call = || loop {
            let Some(mut room) = queue.wait_for_room() else {
                record(&queue);
                continue;
            };
            assert!((&mut room).now_or_never().is_none());
            break room;
        };
        let room = held_call();
        queue.take();
        assert!(room.now_or_never().is_some());

        let room = held_call();
        queue.set_failing(true);
        assert!(room.now_or_never().is_some());
        let before = queue.calls();
        (0..100_000).for_each(|_| record(&queue));
        assert_eq!(queue.calls(), before + 100_000);
        assert_eq!(queue.state.lock().batches.len(), MOST_BATCHES);
        let kept_in_a_batch = queue.take().unwrap().calls();
        assert_eq!(queue.lost() as i64, before + 100_000 - kept_in_a_batch * MOST_BATCHES as i64);
    }
}
