//! Streamable HTTP, in both eras.

use std::sync::Arc;

use http::{HeaderMap, HeaderValue, StatusCode};
use toolbay_wire::{Era, Framing, Invalid, Json, Message, Method, Packet, Received, Request, Revision, meta};

use super::{
    HttpServer,
    answer::respond,
    posted::Posted,
    response::{self, COMMENT, Refusal, Response},
    sessions::{Reader, unknown_session},
    throttle::within,
};
use crate::{
    Caller,
    call::{Call, Incoming},
    catalog::Profile,
    client::Connection,
    downstream::{
        session::{Answer, Session},
        stateless,
    },
    headers::{self, PROTOCOL_VERSION, SESSION_ID},
    outbox::Outbox,
    trace,
};

/// What a POST is.
enum Post {
    Stateless(Request),
    /// That era has no notifications over HTTP, but has them accepted.
    StatelessNotification,
    Initialize(Request),
    InSession(Packet<Received>),
}

impl Post {
    fn classify(headers: &HeaderMap, packet: Packet<Received>) -> Self {
        let has_session = headers.contains_key(SESSION_ID);
        let header_is_stateless = headers::text(headers, &PROTOCOL_VERSION).is_some_and(|revision| {
            !stateless::names_handshake(revision) && (!has_session || Revision::parse(revision).is_some())
        });
        let body_is_stateless = |request: &Request| {
            // With that header it is stateless anyway, and `_meta` need not be opened twice.
            (header_is_stateless && request.method != Method::Initialize)
                || request.params.object(meta::META).is_some_and(|meta| stateless::is_stateless(&meta))
        };
        match packet {
            Packet::One(Ok(Message::Request(request))) if body_is_stateless(&request) => Self::Stateless(request),
            Packet::One(Ok(Message::Request(request))) if request.method == Method::Initialize => {
                Self::Initialize(request)
            }
            Packet::One(Ok(Message::Notification(_))) if header_is_stateless => Self::StatelessNotification,
            packet => Self::InSession(packet),
        }
    }
}

impl HttpServer {
    pub(super) async fn post(
        &self,
        caller: Arc<Caller>,
        profile: &Arc<Profile>,
        headers: HeaderMap,
        posted: Posted,
    ) -> Result<Response, Refusal> {
        let account = Some(self.gateway.open_account(&caller));
        let outlet = if headers::accepts_events(&headers) {
            Outbox::for_client(Framing::Events, account)
        } else {
            Outbox::mute(account)
        };
        let (packet, upload) = posted.parse();
        let (answer, era) = match Post::classify(&headers, trace::from_headers(&headers, packet)) {
            Post::Stateless(request) => {
                let (turn, connection) = (self.take_turn(&caller, &request)?, Connection::passing(caller, profile));
                (
                    Some(within(turn, self.start_stateless(&connection, headers, request.into(), &outlet)?)),
                    Era::Stateless,
                )
            }
            Post::StatelessNotification => (None, Era::Stateless),
            Post::Initialize(request) => return Box::pin(self.initialize(caller, profile, request)).await,
            Post::InSession(packet) => {
                (self.start_in_session(&caller, profile, &headers, packet, &outlet)?, Era::Handshake)
            }
        };
        drop(upload);
        match answer {
            Some(answer) => Ok(respond(answer, outlet, era).await),
            None => Ok(response::empty(StatusCode::ACCEPTED)),
        }
    }

    /// Opens a session's standing stream.
    pub(super) fn get(
        &self,
        caller: &Caller,
        profile: &Arc<Profile>,
        headers: &HeaderMap,
    ) -> Result<Response, Refusal> {
        let (id, session) = self.session(caller, profile, headers)?;
        let stop = self.sessions.replace_stream(id, &session);
        // The stream ends when its token lapses, and the session waits for the next.
        if let Some((term, stop)) = caller.lease.as_ref().map(|lease| (lease.term(), stop.clone())) {
            tokio::spawn(async move { stop.run_until_cancelled(term.cancelled()).await.inspect(|()| stop.cancel()) });
        }
        Ok(response::events(COMMENT, session.backchannel.outbox.clone(), stop, Reader::join(&session)))
    }

    pub(super) fn delete(
        &self,
        caller: &Caller,
        profile: &Arc<Profile>,
        headers: &HeaderMap,
    ) -> Result<Response, Refusal> {
        self.sessions.remove(self.session(caller, profile, headers)?.0);
        Ok(response::empty(StatusCode::OK))
    }

    fn session<'a>(
        &self,
        caller: &Caller,
        profile: &Arc<Profile>,
        headers: &'a HeaderMap,
    ) -> Result<(&'a str, Arc<Session>), Refusal> {
        let id = headers::text(headers, &SESSION_ID).ok_or_else(|| Refusal::method_not_allowed("POST"))?;
        let session = self.sessions.get(id, caller)?;
        if Arc::ptr_eq(&session.connection.profile, profile) { Ok((id, session)) } else { Err(unknown_session()) }
    }

    async fn initialize(
        &self,
        caller: Arc<Caller>,
        profile: &Arc<Profile>,
        request: Request,
    ) -> Result<Response, Refusal> {
        let _turn = self.take_turn(&caller, &request)?;
        let session = Arc::new(Session::new(&self.gateway, caller, profile.clone(), Framing::Events));
        let id = self.sessions.insert(&self.gateway, &session)?;
        let answer = session.receive(Packet::One(Ok(Message::Request(request))), None).ok_or_else(no_session)?;
        let mut response = respond(answer, Outbox::mute(None), Era::Handshake).await;
        match HeaderValue::try_from(&id) {
            Ok(id) if session.is_initialized() => drop(response.headers_mut().insert(SESSION_ID, id)),
            _ => self.sessions.remove(&id),
        }
        Ok(response)
    }

    fn start_in_session(
        &self,
        caller: &Caller,
        profile: &Arc<Profile>,
        headers: &HeaderMap,
        packet: Packet<Received>,
        outlet: &Outbox,
    ) -> Result<Option<Answer>, Refusal> {
        let session = match headers::text(headers, &PROTOCOL_VERSION) {
            _ if !headers.contains_key(SESSION_ID) => None,
            Some(revision) if !stateless::names_handshake(revision) => {
                Some(Err(Refusal::bad_request(&Json::NULL, stateless::unsupported_version(revision))))
            }
            _ => Some(self.session(caller, profile, headers).map(|(_, session)| session)),
        };
        let id = if let Packet::One(Ok(Message::Request(request))) = &packet { request.id.clone() } else { Json::NULL };
        match (session.transpose().map_err(|refusal| refusal.answering(&id))?, packet) {
            (session, Packet::One(Err(invalid))) => Err(refuse(session.as_deref(), invalid)),
            (Some(session), packet) => {
                let turn = self.take_turn_in_session(caller, &session, &packet)?;
                Ok(session.receive(packet, Some(outlet)).map(|answer| within(turn, answer)))
            }
            (None, _) => Err(no_session().answering(&id)),
        }
    }

    fn start_stateless(
        &self,
        connection: &Connection,
        headers: HeaderMap,
        request: Incoming,
        outlet: &Outbox,
    ) -> Result<Answer, Refusal> {
        let id = request.id.clone();
        let call = headers::check_revision(&headers, &request).and_then(|()| {
            let client = stateless::identify(&request, connection)?;
            headers::check_method_and_name(&headers, &request)?;
            Call::new(request, client, Some(outlet.clone()))
        });
        let mut call = call.map_err(|fault| Refusal::bad_request(&id, fault))?;
        call.mirrored = Some(headers);
        let gateway = self.gateway.clone();
        Ok(Box::pin(async move {
            let reply = stateless::answer(&gateway, &id, call).await;
            Some(Message::response(id, reply).into())
        }))
    }
}

/// Refuses what is not a message. If it was meant to answer a server's question, the server need wait no longer.
pub fn refuse(session: Option<&Session>, invalid: Invalid) -> Refusal {
    session.inspect(|session| session.backchannel.answered_badly(&invalid));
    Refusal::bad_request(&invalid.id_to_answer(), invalid.fault)
}

fn no_session() -> Refusal {
    Refusal::new(
        StatusCode::BAD_REQUEST,
        "send `initialize` first and then its Mcp-Session-Id, or speak revision 2026-07-28",
    )
}
