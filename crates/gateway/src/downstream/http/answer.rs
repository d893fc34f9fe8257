//! Answers a POST with plain JSON, or with an event stream if something has to be said before the answer.

use futures_util::FutureExt;
use http::StatusCode;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use toolbay_wire::{Code, Era, Framing, Message, Packet};

use super::response::{self, KEEP_ALIVE, Response};
use crate::{budget::UNRESERVED_STREAM_BYTES, downstream::session::Answer, outbox::Outbox};

pub async fn respond(answer: Answer, outlet: Outbox, era: Era) -> Response {
    let mut work = Work { answer: Some(answer), outlet: outlet.clone(), era };
    if outlet.is_mute() {
        return whole(work.finish().await, era, &outlet);
    }
    let finished = tokio::select! {
        biased;
        packet = work.finish() => Some(packet),
        () = outlet.has_content() => None,
        () = tokio::time::sleep(KEEP_ALIVE) => None,
    };
    match finished {
        Some(Some(packet)) if outlet.len() == 0 => return whole(Some(packet), era, &outlet),
        Some(packet) => work.answer = Some(std::future::ready(packet).boxed()),
        None => {}
    }
    // The work has a task of its own from here on, so that its deadlines hold even if the client stops reading.
    let streaming = tokio::spawn(async move {
        if let Some(packet) = work.finish().await {
            work.outlet.deliver(&packet);
        }
    });
    response::events("", outlet, CancellationToken::new(), AbortOnDropHandle::new(streaming))
}

fn whole(packet: Option<Packet>, era: Era, outlet: &Outbox) -> Response {
    let Some(packet) = packet else { return response::empty(StatusCode::ACCEPTED) };
    let status = match (&packet, era) {
        (Packet::One(Message::Response(toolbay_wire::Response { id, reply: Err(fault) })), _) => {
            match (fault.code(), era) {
                (Code::METHOD_NOT_FOUND, Era::Stateless) => StatusCode::NOT_FOUND,
                (Code::MISSING_CAPABILITY | Code::HEADER_MISMATCH, Era::Stateless) => StatusCode::BAD_REQUEST,
                _ if id.is_null() => StatusCode::BAD_REQUEST,
                _ => StatusCode::OK,
            }
        }
        _ => StatusCode::OK,
    };
    let account = outlet.account().filter(|_| packet.payload_size() > UNRESERVED_STREAM_BYTES);
    match account.and_then(|account| account.store(&packet, Framing::Bare)) {
        Some(output) => response::stored_json(status, output),
        None => response::json(status, &packet),
    }
}

/// A request being answered. It is dropped unfinished when its client disconnects, which cancels a stateless request
/// but, by the specification, not one in a session.
struct Work {
    answer: Option<Answer>,
    outlet: Outbox,
    era: Era,
}

impl Work {
    async fn finish(&mut self) -> Option<Packet> {
        let packet = self.answer.as_mut()?.await;
        self.answer = None;
        packet
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        self.outlet.close();
        if let (Some(answer), Era::Handshake) = (self.answer.take(), self.era) {
            tokio::spawn(answer);
        }
    }
}
