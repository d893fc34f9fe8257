//! Carries a client's lines to a gateway in another process and back, as they are, and outlasts that gateway.

mod ledger;
mod standing;

use std::{io, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite},
    sync::Notify,
    task::coop,
    time::{Instant, sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;
use toolbay_wire::{Fault, Framing, Invalid, Line, LineSplitter, Message};

use self::ledger::Ledger;
use crate::{
    downstream::stdio::{LAST_ANSWERS_TIME, unless_hung_up},
    lines::LineReader,
    outbox::Outbox,
};

/// How long a request waits for a gateway.
const ATTACH_TIME: Duration = Duration::from_secs(30);
const LOOK_PAUSE: Duration = Duration::from_millis(500);
/// Whatever keeps a killed gateway running has this many looks to start it again.
const LOOKS_BEFORE_MENDING: u32 = 4;
/// The gateway applies `limits.messageBytes`. This only bounds our memory.
const LONGEST_LINE: usize = 1 << 30;
const SETTLING_PAUSE: Duration = Duration::from_millis(2);

/// Why a gateway is sought, which decides whether one is started.
#[derive(Clone, Copy, PartialEq)]
pub enum Urge {
    /// One may have come by itself.
    Look,
    /// The client is waiting for updates, which a crash should not end.
    Mend,
    /// The client has just started, or has a request.
    Need,
}

struct Relay {
    ledger: Mutex<Ledger>,
    to_client: Outbox,
    request_waits: Notify,
    /// Why the last search for a gateway failed, if it did.
    failure: Mutex<Option<String>>,
}

/// Runs until the input ends or the output breaks. `attach` gives a stream on which a gateway serves a new session.
pub async fn relay<Stream: AsyncRead + AsyncWrite + Send + 'static>(
    input: impl AsyncRead + Unpin + Send + 'static,
    output: impl AsyncWrite + Unpin + Send + 'static,
    attach: impl AsyncFn(Urge) -> Result<Stream, String>,
) -> io::Result<()> {
    let to_client = Outbox::for_client(Framing::Lines, None);
    let (ledger, (request_waits, failure)) = (Mutex::new(Ledger::new(to_client.clone())), Default::default());
    let relay = Arc::new(Relay { ledger, to_client: to_client.clone(), request_waits, failure });
    let mut writer = AbortOnDropHandle::new(tokio::spawn(async move { to_client.pour_into(output).await }));
    let reader = AbortOnDropHandle::new(tokio::spawn(relay.clone().read_client(input)));
    let outcome = tokio::select! {
        never = relay.stay_attached(attach) => never,
        outcome = reader => outcome?,
        outcome = &mut writer => return unless_hung_up(outcome?),
    };
    relay.ledger.lock().give_up("the client's input has ended");
    relay.to_client.close();
    let _not_reading = timeout(LAST_ANSWERS_TIME, writer).await;
    let failure = relay.failure.lock().take();
    failure.map_or(unless_hung_up(outcome), |_logged| Err(io::Error::other("no gateway could be reached")))
}

impl Relay {
    async fn stay_attached<Stream: AsyncRead + AsyncWrite + Send + 'static>(
        self: &Arc<Self>,
        attach: impl AsyncFn(Urge) -> Result<Stream, String>,
    ) -> ! {
        let mut found = self.insist(&attach).await;
        loop {
            if let Some(stream) = found {
                self.converse(stream).await;
            }
            found = tokio::select! {
                biased;
                () = self.until_a_request_waits() => self.insist(&attach).await,
                stream = self.look_out(&attach) => Some(stream),
            };
        }
    }

    async fn until_a_request_waits(&self) {
        while !self.ledger.lock().has_waiting() {
            self.request_waits.notified().await;
        }
    }

    /// If there is no gateway to be had, the requests that wait are told why.
    async fn insist<Stream>(&self, attach: &impl AsyncFn(Urge) -> Result<Stream, String>) -> Option<Stream> {
        let late = |_| Err(format!("the gateway gave no answer in {} s", ATTACH_TIME.as_secs()));
        let outcome = timeout(ATTACH_TIME, attach(Urge::Need)).await.unwrap_or_else(late);
        if let Err(cause) = &outcome {
            self.ledger.lock().refuse_waiting(cause);
            if self.failure.lock().replace(cause.clone()).as_ref() != Some(cause) {
                tracing::error!("{cause}");
            }
        }
        outcome.ok()
    }

    async fn look_out<Stream>(&self, attach: &impl AsyncFn(Urge) -> Result<Stream, String>) -> Stream {
        let mut looks = 0_u32;
        loop {
            sleep(LOOK_PAUSE).await;
            looks = looks.saturating_add(1);
            let mends = looks == LOOKS_BEFORE_MENDING && self.ledger.lock().awaits_updates();
            if let Ok(Ok(stream)) = timeout(ATTACH_TIME, attach(if mends { Urge::Mend } else { Urge::Look })).await {
                return stream;
            }
        }
    }

    /// Returns when the gateway has gone.
    async fn converse(self: &Arc<Self>, stream: impl AsyncRead + AsyncWrite + Send + 'static) {
        let ((input, output), to_gateway) = (tokio::io::split(stream), Outbox::for_client(Framing::Lines, None));
        *self.failure.lock() = None;
        self.ledger.lock().attach(to_gateway.clone());
        let _writer = AbortOnDropHandle::new(tokio::spawn(async move { to_gateway.pour_into(output).await }));
        let _ended = AbortOnDropHandle::new(tokio::spawn(self.clone().read_gateway(input))).await;
    }

    /// Unlike a [`LineReader`], it drops a last line with no line break: the gateway died while writing that.
    async fn read_gateway(self: Arc<Self>, mut input: impl AsyncRead + Unpin) {
        let mut lines = LineSplitter::new(LONGEST_LINE);
        while input.read_buf(lines.buffer()).await.is_ok_and(|count| count > 0) {
            while let Some(line) = lines.next_line() {
                let Line::Whole(text) = line else { return self.ledger.lock().detach() };
                self.ledger.lock().take_from_gateway(&text);
                coop::consume_budget().await;
            }
            self.to_client.room().await;
        }
        self.ledger.lock().detach();
    }

    async fn read_client(self: Arc<Self>, input: impl AsyncRead + Unpin + Send) -> io::Result<()> {
        let mut lines = LineReader::new(input, LONGEST_LINE, None);
        while lines.fill().await? {
            while let Some(line) = lines.take().await {
                self.take_from_client(line);
            }
            let to_gateway = self.ledger.lock().to_gateway();
            match to_gateway {
                Some(outbox) => outbox.room().await,
                None => self.request_waits.notify_one(),
            }
            self.to_client.room().await;
        }
        self.until_answered().await;
        Ok(())
    }

    fn take_from_client(&self, line: Line) {
        match line {
            Line::Whole(text) if !text.trim_ascii().is_empty() => self.ledger.lock().take_from_client(text),
            Line::Overflowed { head, tail } => {
                let fault = Fault::invalid_request(format!("the message is over the limit of {LONGEST_LINE} bytes"));
                let invalid = Invalid::salvage(&head, &tail, fault);
                self.to_client.deliver(&Message::response(invalid.id_to_answer(), Err(invalid.fault)).into());
            }
            Line::Whole(_) | Line::Overflowing { .. } => {}
        }
    }

    async fn until_answered(&self) {
        while self.ledger.lock().has_waiting() {
            sleep(SETTLING_PAUSE).await;
        }
        let sent = Instant::now();
        while self.ledger.lock().has_unanswered() && sent.elapsed() < LAST_ANSWERS_TIME {
            sleep(SETTLING_PAUSE).await;
        }
    }
}
