//! Streamable HTTP, in both eras: a POST for each message, answered by JSON or by an event stream.

mod streams;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use reqwest::Response;
use tokio::{sync::oneshot, task::JoinHandle, time::timeout};
use toolbay_wire::{
    Code, Era, Fault, Message, Request,
    mirror::{self, MirroredParam},
};

use super::{HttpRequest, Remote, is_event_stream, read_body, request_id, unexpected};
use crate::{
    headers::{METHOD, NAME, PROTOCOL_VERSION, SESSION_ID},
    upstream::{Failure, Instance, Link, link::Transport},
};

const SESSION_LOST: &str = "no longer knows our session, or no longer speaks our revision";
/// How the SDKs and their examples word a 400 for that. Only these are safe: any other 400 may come after the tool has
/// run, and sending the call again would run it twice.
const WORDS_FOR_LOST: [&str; 5] = [
    "no valid session id",
    "no valid session id provided",
    "missing session id",
    "server not initialized",
    "unsupported protocol version",
];
/// How long the end of a stream, or of a session, is worth waiting for.
const COURTESY_TIME: Duration = Duration::from_secs(1);
/// How long the start waits for the standing stream. Some servers send its headers only with its first event.
const STREAM_OPEN_TIME: Duration = Duration::from_millis(250);

struct Session {
    remote: Remote,
    id: OnceLock<HeaderValue>,
}

pub fn connect(instance: &Arc<Instance>, remote: &Remote) -> Arc<Link> {
    let session = Arc::new(Session { remote: remote.clone(), id: OnceLock::new() });
    let link = Link::new(instance, session.clone());
    instance.context.tasks.spawn(session.say_goodbye(link.clone()));
    link
}

impl Transport for Arc<Session> {
    fn send(
        &self,
        link: &Arc<Link>,
        message: Message,
        mirrored: &[MirroredParam],
    ) -> Result<Option<JoinHandle<()>>, Failure> {
        let mut headers = self.headers(link);
        if let (Era::Stateless, Message::Request(request)) = (link.era(), &message) {
            mirror_into(&mut headers, request, mirrored);
        }
        let (session, link, id) = (self.clone(), link.clone(), request_id(&message));
        let request = self.remote.post(&self.remote.url, headers, &message);
        Ok(Some(tokio::spawn(async move {
            if let (Err(failure), Some(id)) = (session.post(&link, request, id).await, id) {
                link.fail(id, failure);
            }
        })))
    }

    fn open_standing_stream<'a>(&'a self, link: &'a Arc<Link>) -> BoxFuture<'a, ()> {
        let (session, link, (tried, first_try)) = (self.clone(), link.clone(), oneshot::channel());
        tokio::spawn(async move {
            tokio::select! {
                () = session.keep_standing_stream(&link, tried) => {}
                _ = link.ended() => {}
            }
        });
        Box::pin(async { drop(timeout(STREAM_OPEN_TIME, first_try).await) })
    }

    fn cancels_by_closing(&self) -> bool {
        true
    }
}

impl Session {
    fn headers(&self, link: &Link) -> HeaderMap {
        let mut headers = HeaderMap::with_capacity(8);
        if let Some(revision) = link.revision() {
            headers.insert(PROTOCOL_VERSION, HeaderValue::from_static(revision.as_str()));
        }
        if let Some(id) = self.id.get() {
            headers.insert(SESSION_ID, id.clone());
        }
        headers
    }

    async fn send_on(&self, link: &Arc<Link>, request: HttpRequest) -> Result<Response, Failure> {
        self.remote.send(request).await.inspect_err(|failure| match failure {
            Failure::LoginOver(cause) if link.is_in_service() => link.retire(cause),
            _ => {}
        })
    }

    async fn post(&self, link: &Arc<Link>, request: HttpRequest, id: Option<u64>) -> Result<(), Failure> {
        let opens_session = link.revision().is_none();
        let response = self.send_on(link, request).await?;
        let status = response.status();
        if let Some(session) = response.headers().get(SESSION_ID).filter(|_| opens_session && status.is_success()) {
            self.id.get_or_init(|| session.clone());
        }
        if let Some(id) = id.filter(|_| is_event_stream(&response)) {
            link.accept(id);
            return self.follow_answer(link, response, id).await;
        }
        let body = read_body(response, &link.instance().context).await?;
        if self.is_lost(link, status, &body) {
            link.retire(SESSION_LOST);
            return Err(Failure::NotSent(format!("{SESSION_LOST} (HTTP {status})")));
        }
        let Some(id) = id else { return Ok(()) };
        // Whatever its body says, a refusal of our credentials is about them, and not about the call.
        if status.is_success()
            || error_in(&body).is_some() && !matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
        {
            link.receive(&body, Some(id));
        }
        if link.awaits(id) { Err(unexpected(link.instance(), status, &body)) } else { Ok(()) }
    }

    /// Whether the server turned a request away unread, because the link that it came on is no longer good.
    fn is_lost(&self, link: &Arc<Link>, status: StatusCode, body: &Bytes) -> bool {
        match status {
            StatusCode::NOT_FOUND => {
                self.id.get().is_some() && error_in(body).is_none_or(|fault| fault.code() != Code::METHOD_NOT_FOUND)
            }
            StatusCode::BAD_REQUEST if link.is_in_service() || !link.is_open() => {
                let fault = error_in(body).unwrap_or_else(|| Fault::internal(String::from_utf8_lossy(body)));
                let message = fault.message().to_lowercase();
                let words =
                    message.trim_start_matches("bad request: ").split([':', '(', '.']).next().unwrap_or_default();
                fault.code() == Code::UNSUPPORTED_VERSION || WORDS_FOR_LOST.contains(&words.trim())
            }
            _ => false,
        }
    }

    async fn say_goodbye(self: Arc<Self>, link: Arc<Link>) {
        if link.ended().await != SESSION_LOST && self.id.get().is_some() {
            let request = self.remote.request(http::Method::DELETE, &self.remote.url, self.headers(&link));
            let _it_will_expire = self.remote.signed(request).timeout(COURTESY_TIME).send().await;
        }
    }
}

fn error_in(body: &Bytes) -> Option<Fault> {
    Message::parse_all(body).into_iter().find_map(|message| match message {
        Ok(Message::Response(response)) => response.reply.err(),
        _ => None,
    })
}

fn mirror_into(headers: &mut HeaderMap, request: &Request, mirrored: &[MirroredParam]) {
    let method = Some((METHOD, request.method.as_str().into()));
    let subject = request.method.mirrored_key().and_then(|key| Some((NAME, mirror::encode(request.params.get(key)?))));
    let params = mirrored.iter().filter_map(|param| {
        Some((HeaderName::try_from(&param.header).ok()?, mirror::encode(&param.value_in(&request.params)?)))
    });
    let all = method.into_iter().chain(subject).chain(params);
    headers.extend(all.filter_map(|(name, value): (_, String)| Some((name, HeaderValue::try_from(value).ok()?))));
}
