//! The HTTP+SSE transport of 2024-11-05. The event stream is the session; its first event says where to POST.

use std::sync::Arc;

use futures_util::{
    FutureExt, StreamExt,
    stream::{BoxStream, unfold},
};
use http::{StatusCode, request::Parts};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use toolbay_wire::{Frame, Framing, Packet};

use super::{
    HttpServer,
    posted::Posted,
    response::{self, Body, COMMENT, KEEP_ALIVE, Refusal, Response},
    sessions::Reader,
};
use crate::{Caller, Lease, catalog::Profile, downstream::session::Session, trace};

const ID_PARAMETER: &str = "sessionId=";

impl HttpServer {
    pub(super) fn open_stream(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        profile: &Arc<Profile>,
    ) -> Result<Response, Refusal> {
        let session = Arc::new(Session::new(&self.gateway, caller, profile.clone(), Framing::Events));
        let id = self.sessions.insert(&self.gateway, &session)?;
        // With no host, it holds for whichever address the client came by, the public one too.
        let opening = format!("event: endpoint\ndata: /messages?{ID_PARAMETER}{id}\n\n");
        let stop = self.sessions.replace_stream(&id, &session);
        let guard = (Reader::join(&session), EndsSession { server: self.clone(), id });
        let response = response::events(&opening, session.backchannel.outbox.clone(), stop.clone(), guard);
        Ok(response.map(|body| match (body, &session.connection.caller.lease) {
            (Body::Stream(events), Some(lease)) => Body::Stream(while_in_force(events, lease.clone(), stop)),
            (body, _) => body,
        }))
    }

    pub(super) async fn post_to_stream(
        &self,
        caller: &Caller,
        head: &Parts,
        posted: Posted,
    ) -> Result<Response, Refusal> {
        self.check_not_draining(caller, head, Some(&posted.body))?;
        let session = self.sessions.get(session_id(head.uri.query()).unwrap_or_default(), caller)?;
        let (packet, _upload) = posted.parse();
        let packet = match packet {
            Packet::One(Err(invalid)) => return Err(super::streamable::refuse(Some(&session), invalid)),
            packet => trace::from_headers(&head.headers, packet),
        };
        // This ends with the stream, if the client never reads it again.
        session.backchannel.outbox.room().await;
        let turn = self.take_turn_in_session(caller, &session, &packet)?;
        session.receive_on_stream(packet).map(|answering| tokio::spawn(answering.map(|()| drop(turn))));
        Ok(response::empty(StatusCode::ACCEPTED))
    }
}

pub fn session_id(query: Option<&str>) -> Option<&str> {
    query?.split('&').find_map(|pair| pair.strip_prefix(ID_PARAMETER))
}

/// This stream only falls silent while its lease has lapsed. If it ended, clients would open another by themselves, and
/// then never initialize its session.
fn while_in_force(
    events: BoxStream<'static, Frame>,
    lease: Lease,
    stop: CancellationToken,
) -> BoxStream<'static, Frame> {
    let rest = unfold((events, lease, stop, true), |(mut events, lease, stop, is_between_events)| async move {
        // A spilled event comes in several frames, and a comment between them would corrupt it.
        let is_silent =
            is_between_events && stop.run_until_cancelled(timeout(KEEP_ALIVE, lease.until_in_force())).await?.is_err();
        let next = if is_silent { COMMENT.into() } else { events.next().await? };
        let is_between_events = next.ends_line();
        Some((next, (events, lease, stop, is_between_events)))
    });
    rest.boxed()
}

struct EndsSession {
    server: Arc<HttpServer>,
    id: String,
}

impl Drop for EndsSession {
    fn drop(&mut self) {
        self.server.sessions.remove(&self.id);
    }
}
