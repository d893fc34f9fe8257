//! Serves the one client that started us, in lines over a pair of streams.

use std::{io, sync::Arc, time::Duration};

use bytes::Bytes;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::timeout,
};
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
use toolbay_wire::{Fault, Framing, Invalid, Line, Packet, Received};

use super::session::Session;
use crate::{
    Caller, Gateway,
    budget::{Intake, Owner, Sender, UNRESERVED_REQUEST_BYTES},
    context::next_serial,
    lines::LineReader,
};

/// How long requests in flight may go on once the input has ended, as when it was piped in from a file.
pub const LAST_ANSWERS_TIME: Duration = Duration::from_secs(5);

/// How long a request waits for buffer space. It is short, since every later line waits behind the request.
const ADMISSION_TIMEOUT: Duration = Duration::from_secs(5);

/// What a client over stdio has asked to be offered.
#[derive(Clone)]
pub struct Menu {
    pub profile: String,
    /// Whether it is in search mode, whatever the profile says.
    pub searches: bool,
}

impl Menu {
    pub(super) fn apply_to(&self, session: &Session) {
        session.connection.conversation.iter().filter(|_| self.searches).for_each(|own| own.search.choose());
    }
}

/// Runs until the input ends or the output breaks. Servers start at the first request, and have this client alone.
pub async fn serve_stdio(
    gateway: &Arc<Gateway>,
    caller: Arc<Caller>,
    menu: &Menu,
    input: impl AsyncRead + Unpin + Send + 'static,
    output: impl AsyncWrite + Unpin + Send + 'static,
) -> io::Result<()> {
    let profile = gateway.profile(Some(&menu.profile), &caller).map_err(io::Error::other)?;
    let session = Arc::new(Session::new(gateway, caller, profile, Framing::Lines).over_stdio());
    menu.apply_to(&session);
    serve_lines(gateway, session, input, output).await
}

pub(super) async fn serve_lines(
    gateway: &Arc<Gateway>,
    session: Arc<Session>,
    input: impl AsyncRead + Unpin + Send + 'static,
    output: impl AsyncWrite + Unpin + Send + 'static,
) -> io::Result<()> {
    session.backchannel.reader_joined();
    let outbox = session.backchannel.outbox.clone();
    let mut writer = AbortOnDropHandle::new(tokio::spawn(async move { outbox.pour_into(output).await }));
    let mut reader = AbortOnDropHandle::new(tokio::spawn(read_requests(gateway.clone(), session.clone(), input)));
    let outcome = tokio::select! {
        outcome = &mut reader => outcome,
        outcome = &mut writer => outcome,
    };
    session.end();
    if !writer.is_finished() {
        let _not_reading = timeout(LAST_ANSWERS_TIME, writer).await;
    }
    unless_hung_up(outcome?)
}

/// A client that has gone is no failure of ours.
pub fn unless_hung_up(outcome: io::Result<()>) -> io::Result<()> {
    match outcome {
        Err(error) if matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset) => Ok(()),
        outcome => outcome,
    }
}

async fn read_requests(
    gateway: Arc<Gateway>,
    session: Arc<Session>,
    input: impl AsyncRead + Unpin + Send,
) -> io::Result<()> {
    let limits = &gateway.context.limits();
    let mut lines = LineReader::new(input, limits.max_request_bytes(), Some(&gateway.context.budget));
    let mut admission = Admission::new(&gateway, &session);
    let requests = TaskTracker::new();
    let oversized = |head: &Bytes, tail: &Bytes| {
        Invalid::salvage(head, tail, Fault::invalid_request(limits.describe_oversized_request()))
    };
    while lines.fill().await? {
        while let Some(line) = lines.take().await {
            let packet = match line {
                Line::Whole(text) if text.trim_ascii().is_empty() => continue,
                Line::Whole(text) if text.len() > UNRESERVED_REQUEST_BYTES => {
                    admission.parse_line(text, &lines.intake).await
                }
                Line::Whole(text) => Packet::parse(&text),
                Line::Overflowed { head, tail } => Packet::One(Err(oversized(&head, &tail))),
                Line::Overflowing { .. } => continue,
            };
            if let Some(work) = session.receive_on_stream(packet) {
                requests.spawn(work);
            }
            // A client that does not read must not keep buffer space from other streams.
            lines.intake.finish_message();
            session.backchannel.outbox.room().await;
        }
    }
    session.end_input();
    requests.close();
    // An attached client's relay has done this waiting, and the servers are not its alone.
    if session.connection.is_stdio && timeout(LAST_ANSWERS_TIME, requests.wait()).await.is_err() {
        // Stopping the servers has each remaining request answered with an error.
        gateway.context.stopping.cancel();
        let _cancelled_next = timeout(LAST_ANSWERS_TIME, requests.wait()).await;
    }
    Ok(())
}

/// Reserves buffer space for one client's large lines.
struct Admission<'a> {
    gateway: &'a Gateway,
    session: &'a Session,
    /// `None` for the only client of a gateway, which needs no share.
    client: Option<String>,
    /// After a timeout, further lines do not wait until one has found space, so that the input keeps moving.
    is_congested: bool,
}

impl<'a> Admission<'a> {
    fn new(gateway: &'a Gateway, session: &'a Session) -> Self {
        let client = (!session.connection.is_stdio).then(|| next_serial().to_string());
        Self { gateway, session, client, is_congested: false }
    }

    async fn parse_line(&mut self, text: Bytes, intake: &Intake) -> Packet<Received> {
        let user = &self.session.connection.caller.user;
        let owner = self.client.as_deref().map(|client| Owner { user: Some(user), client: Some(client) });
        let max_wait =
            if self.is_congested || intake.is_blocking_others() { Duration::ZERO } else { ADMISSION_TIMEOUT };
        let sender = Sender {
            owner: owner.unwrap_or_default(),
            has_open_question: self.session.backchannel.has_open_question(),
        };
        let admitted = self.gateway.context.budget.admit_request(text.len(), sender, max_wait).await;
        self.is_congested = admitted.is_err();
        match admitted {
            Ok(reservation) => {
                let mut packet = Packet::parse(&text);
                packet.attach_guard(Arc::new(reservation));
                packet
            }
            Err(fault) => Packet::One(Err(Invalid::salvage(&text, &text, fault))),
        }
    }
}
