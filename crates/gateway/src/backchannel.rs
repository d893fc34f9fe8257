//! The way from the gateway to a handshake session's client: notifications, and questions that it answers.

use std::{collections::HashMap, sync::LazyLock, time::Duration};

use parking_lot::Mutex;
use tokio::{
    sync::{SetOnce, oneshot},
    time::Instant,
};
use tokio_util::sync::CancellationToken;
use toolbay_wire::{Fault, Framing, Invalid, Json, Message, Method, Object, Reply, Response, Role};

use crate::{budget::Account, client::LogLevel, context::next_serial, deadline::timeout, outbox::Outbox};

/// How long a person has to answer a server's question.
pub const ANSWER_TIME: Duration = Duration::from_secs(600);
/// How much is kept for a session whose stream is not open.
const UNREAD_BYTES: usize = 64 << 10;

/// An attached client outlives its gateway, and its late answer to that one must not pass for an answer to this one.
static FIRST_QUESTION: LazyLock<u64> = LazyLock::new(|| u64::from(getrandom::u32().unwrap_or(0) >> 2));

pub struct Backchannel {
    /// The session's standing stream.
    pub outbox: Outbox,
    pub ended: CancellationToken,
    /// The tasks that the session created, newest last.
    pub tasks: Mutex<Vec<Json>>,
    ready: SetOnce<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    readers: usize,
    last_left: Option<Instant>,
    log_level: Option<LogLevel>,
    questions: HashMap<u64, oneshot::Sender<Reply>>,
}

impl Backchannel {
    pub fn new(framing: Framing, account: Account, ended: CancellationToken) -> Self {
        let outbox = Outbox::for_client(framing, Some(account));
        Self { outbox, ended, tasks: Mutex::default(), ready: SetOnce::new(), state: Mutex::default() }
    }

    /// The client has finished its handshake, before which it must be sent nothing.
    pub fn set_ready(&self) {
        if !self.ready.initialized() {
            let _already = self.ready.set(());
        }
    }

    pub fn reader_joined(&self) {
        self.state.lock().readers += 1;
    }

    pub fn reader_left(&self) {
        let mut state = self.state.lock();
        state.readers -= 1;
        state.last_left = Some(Instant::now());
    }

    pub fn has_open_question(&self) -> bool {
        !self.state.lock().questions.is_empty()
    }

    pub fn has_reader(&self) -> bool {
        self.state.lock().readers > 0
    }

    /// When the client closed its standing stream, if it had one and has not opened another.
    pub fn deserted_since(&self) -> Option<Instant> {
        let state = self.state.lock();
        state.last_left.filter(|_| state.readers == 0)
    }

    pub fn log_level(&self) -> Option<LogLevel> {
        self.state.lock().log_level
    }

    pub fn set_log_level(&self, level: LogLevel) {
        self.state.lock().log_level = Some(level);
    }

    /// Sends on the stream of the call that the message belongs to while that is open, else on the standing one.
    pub fn send(&self, message: &Message, outlet: Option<&Outbox>) -> bool {
        self.ready.initialized()
            && (outlet.is_some_and(|outlet| outlet.offer(message))
                || ((self.has_reader() || self.outbox.len() < UNREAD_BYTES) && self.outbox.offer(message)))
    }

    /// Asks the client under a new id. Dropping the future withdraws the question.
    pub async fn ask(&self, method: Method, params: Object, outlet: Option<&Outbox>) -> Reply {
        let gone = || Fault::internal("the client went away before it answered");
        let exchange = async {
            self.ready.wait().await;
            let (sender, answer) = oneshot::channel();
            let question = OpenQuestion { backchannel: self, outlet, id: *FIRST_QUESTION + next_serial() };
            self.state.lock().questions.insert(question.id, sender);
            if !self.send(&Message::request(question.id, method, params), outlet) {
                return Err(Fault::internal("the client is not reading its messages, so it cannot be asked"));
            }
            answer.await.map_err(|_| gone())?
        };
        match timeout(ANSWER_TIME, self.ended.run_until_cancelled(exchange)).await {
            Ok(answer) => answer.ok_or_else(gone)?,
            Err(_) => Err(Fault::internal(format!("the client gave no answer in {} s", ANSWER_TIME.as_secs()))),
        }
    }

    pub fn answered(&self, response: Response) {
        if let Some(asker) = response.id.as_number().and_then(|id| self.state.lock().questions.remove(&id)) {
            let _withdrawn = asker.send(response.reply);
        }
    }

    /// If what the client sent was meant as an answer, the question fails now and not at its deadline.
    pub fn answered_badly(&self, invalid: &Invalid) {
        if invalid.role == Role::Response {
            self.answered(Response { id: invalid.id.clone(), reply: Err(invalid.fault.clone()) });
        }
    }
}

struct OpenQuestion<'a> {
    backchannel: &'a Backchannel,
    outlet: Option<&'a Outbox>,
    id: u64,
}

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        let unanswered = self.backchannel.state.lock().questions.remove(&self.id).is_some();
        if unanswered {
            self.backchannel.send(&Message::cancellation(self.id, None), self.outlet);
        }
    }
}
