//! What the two HTTP transports share: making requests, and reading their responses within limits.

mod request;
mod signed;
pub mod sse;
pub mod streamable;

use std::{io, sync::Arc, time::Duration};

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use reqwest::{Client, RequestBuilder, Response, Url};
use secrecy::ExposeSecret;
use toolbay_wire::{EventDecoder, Message, ServerEvent};

use self::request::HttpRequest;
use super::{Failure, Instance, Link};
use crate::{
    Limits, RemoteLaunch, Tokens,
    budget::Intake,
    context::Context,
    headers::{self, EVENT_STREAM},
    trace, web,
};

/// How long the sending of a notification or an answer may take.
const SEND_TIME: Duration = Duration::from_secs(30);
const QUOTED_BYTES: usize = 500;

#[derive(Clone)]
pub struct Remote {
    client: Client,
    url: Url,
    headers: HeaderMap,
    tokens: Option<Arc<dyn Tokens>>,
}

impl Remote {
    pub async fn new(launch: &RemoteLaunch) -> Result<Self, String> {
        let url = Url::parse(launch.url.expose_secret()).map_err(|error| format!("has an invalid url: {error}"))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err("has a url that starts with neither http:// nor https://".into());
        }
        let headers = launch.headers.iter().map(|(name, value)| {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.expose_secret().trim()).ok());
            // A whole line may have been put in place of the name.
            let name = name.split([':', ' ', '=']).next().unwrap_or_default();
            let (name, mut value) = header.ok_or_else(|| format!("has a header {name:?} that HTTP cannot carry"))?;
            value.set_sensitive(true);
            Ok((name, value))
        });
        let headers = headers.collect::<Result<_, String>>()?;
        Ok(Self { client: web::client_for(&url).await?, headers, url, tokens: launch.tokens.clone() })
    }

    fn request(&self, method: Method, url: &Url, mut headers: HeaderMap) -> RequestBuilder {
        for (name, value) in &self.headers {
            headers.entry(name).or_insert_with(|| value.clone());
        }
        self.client.request(method, url.clone()).headers(headers)
    }

    fn post(&self, url: &Url, mut headers: HeaderMap, message: &Message) -> HttpRequest {
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.extend(trace::to_headers(message).into_iter().filter(|(name, _)| !self.headers.contains_key(name)));
        let request = self.request(Method::POST, url, headers);
        let request = if request_id(message).is_some() { request } else { request.timeout(SEND_TIME) };
        HttpRequest::with_body(request, message.to_frame())
    }

    fn get_events(&self, mut headers: HeaderMap) -> RequestBuilder {
        headers.insert(header::ACCEPT, HeaderValue::from_static(EVENT_STREAM));
        self.request(Method::GET, &self.url, headers)
    }
}

fn request_id(message: &Message) -> Option<u64> {
    if let Message::Request(request) = message { request.id.as_number() } else { None }
}

fn failure(error: reqwest::Error) -> Failure {
    if error.is_connect() {
        Failure::Broken(format!("could not be reached: {}", web::cause_of(error)))
    } else {
        describe_interruption(io::Error::other(web::cause_of(error)))
    }
}

fn describe_interruption(error: io::Error) -> Failure {
    Failure::Interrupted(format!("broke off the connection: {error}"))
}

/// What to say of a response that is no answer. Its body goes only to the server's log: error pages often quote the
/// URL, which may hold a token.
fn unexpected(instance: &Instance, status: StatusCode, body: &[u8]) -> Failure {
    let text = String::from_utf8_lossy(&body[..body.len().min(QUOTED_BYTES)]);
    instance.note(format_args!("HTTP {status}: {}", text.split_whitespace().collect::<Vec<_>>().join(" ")));
    let hint = match status {
        _ if instance.settings.is_bridged && status.is_client_error() => {
            " (check --url, --profile, and the key in TOOLBAY_KEY or --header)"
        }
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => " (check the credentials in its `headers`)",
        _ if status.is_redirection() => " (set its `url` to where it has moved)",
        _ if status.is_success() => " with no MCP answer",
        _ => "",
    };
    let cause = format!("answered HTTP {status}{hint}");
    if status.is_client_error() || status.is_redirection() {
        Failure::Broken(cause)
    } else {
        Failure::Interrupted(cause)
    }
}

fn is_event_stream(response: &Response) -> bool {
    let media_type = headers::text(response.headers(), &header::CONTENT_TYPE);
    response.status().is_success() && media_type.is_some_and(|value| headers::is_media_type(value, EVENT_STREAM))
}

fn too_large(limits: &Limits) -> Failure {
    Failure::Broken(format!("sent an unusable answer: {}", limits.too_large()))
}

async fn read_body(response: Response, context: &Context) -> Result<Bytes, Failure> {
    let limits = context.limits();
    let intake = Intake::new(&context.budget, b"", limits.message_bytes);
    let body = web::read_within(response, limits.message_bytes, intake).await.map_err(describe_interruption)?;
    body.ok_or_else(|| too_large(&limits))
}

/// An event stream that is being read.
struct Events {
    response: Response,
    decoder: EventDecoder,
    intake: Intake,
    limits: Limits,
}

impl Events {
    fn new(response: Response, context: &Context) -> Self {
        let limits = context.limits();
        let intake = Intake::new(&context.budget, b"\r\n", limits.message_bytes);
        Self { response, decoder: EventDecoder::new(limits.message_bytes), intake, limits }
    }

    async fn next(&mut self) -> Result<Option<ServerEvent>, Failure> {
        tokio::task::coop::consume_budget().await;
        loop {
            if let Some(event) = self.decoder.next_event().map_err(|_| too_large(&self.limits))? {
                self.intake.finish_message();
                return Ok(Some(event));
            }
            let chunk = self.intake.read_chunk(self.decoder.buffered_bytes(), &mut self.response);
            let Some(chunk) = chunk.await.map_err(describe_interruption)? else { return Ok(None) };
            self.decoder.feed(&chunk);
        }
    }

    /// Hands the link every message up to the end of the stream.
    async fn pour_into(&mut self, link: &Arc<Link>, via: Option<u64>) -> Result<(), Failure> {
        while let Some(text) = self.next_message().await? {
            link.receive(&text, via);
        }
        Ok(())
    }

    /// The data of the next event that carries a message.
    async fn next_message(&mut self) -> Result<Option<Bytes>, Failure> {
        while let Some(event) = self.next().await? {
            if event.name.is_empty() || event.name == "message" {
                return Ok(Some(event.data));
            }
        }
        Ok(None)
    }
}
