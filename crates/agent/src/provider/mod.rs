//! A client for the chat completions API of OpenAI, as each of its imitators speaks it.

mod body;
mod models;
mod quirks;

use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use reqwest::{Method, RequestBuilder, Response, header};
use secrecy::ExposeSecret;
use tokio::time::Instant;
use toolbay_gateway::deadline::{timeout, timeout_at};
use toolbay_gateway::web;
use toolbay_reply::{Assembly, Failure, Kind, Reply, redact};
use toolbay_wire::{Json, Object};

pub use self::models::ReportedWindow;
use self::{
    body::{Body, connection_failure},
    quirks::Quirks,
};
use crate::{Endpoint, Event, Redactor, event::Events};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A provider that asks for a longer pause is not waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// How long the token counts may follow the end of a reply.
const USAGE_TIME: Duration = Duration::from_secs(2);
const LONGEST_REPLY: Duration = Duration::from_secs(3600);
/// Of a provider's own words in an error.
const QUOTED_BYTES: usize = 1000;

pub struct Provider {
    pub endpoint: Endpoint,
    /// The text of a reply whose future was dropped.
    pub unfinished: String,
    temperature: Option<f64>,
    /// How long the provider may be silent.
    patience: Duration,
    quirks: Quirks,
    redactor: Redactor,
}

/// What the model is asked.
pub struct Prompt<'a> {
    pub messages: &'a [Json],
    /// Absent if there are none, since some providers reject an empty array.
    pub tools: Option<&'a Json>,
}

impl Prompt<'_> {
    pub fn bytes(&self) -> usize {
        self.messages.iter().chain(self.tools).map(|json| json.bytes().len()).sum()
    }
}

impl Provider {
    pub fn new(endpoint: Endpoint, temperature: Option<f64>, patience: Duration, redactor: Redactor) -> Self {
        Self { endpoint, unfinished: String::new(), temperature, patience, quirks: Quirks::default(), redactor }
    }

    /// Asks until there is a whole reply. No tool is run before that, so asking again repeats nothing.
    pub async fn complete(&mut self, prompt: &Prompt<'_>, events: Events<'_>) -> Result<Reply, Failure> {
        let (model, mut quirks, mut retries) = (self.model().await?, self.quirks, 0);
        loop {
            let attempt = self.attempt(&model, quirks, prompt, events).await;
            self.unfinished.clear();
            let failure = match attempt {
                Ok(reply) => {
                    // Only a reply shows that a complaint was understood rightly.
                    self.quirks = quirks;
                    return Ok(reply);
                }
                Err(failure) if failure.kind == Kind::Refused && quirks.learn(&failure.cause) => continue,
                Err(failure) => self.explained(failure),
            };
            if retries >= failure.kind.retries() {
                return Err(failure);
            }
            let pause = failure.retry_after.unwrap_or_else(|| backoff(retries));
            if pause > LONGEST_PAUSE {
                return Err(Failure {
                    cause: format!("{}\nhint: it asks to wait {} s", failure.cause, pause.as_secs()),
                    ..failure
                });
            }
            retries += 1;
            events.emit(Event::Retry { cause: failure.cause, pause }).await;
            tokio::time::sleep(pause).await;
        }
    }

    async fn attempt(
        &mut self,
        model: &str,
        quirks: Quirks,
        prompt: &Prompt<'_>,
        events: Events<'_>,
    ) -> Result<Reply, Failure> {
        let mut request = Object::new().with("model", model).with("stream", Json::TRUE);
        if let Some(temperature) = self.temperature {
            request.set("temperature", serde_json::Value::from(temperature));
        }
        if let Some(tools) = prompt.tools {
            request.set("tools", tools.clone());
        }
        let request = Json::from(quirks.complete(request, prompt.messages));
        let post =
            self.request(Method::POST, "chat/completions").await?.header(header::CONTENT_TYPE, "application/json");
        let body = Body::new(self.send(post.body(request.bytes().clone()), self.patience).await?);
        self.read(body, events).await
    }

    async fn read(&mut self, mut body: Body, events: Events<'_>) -> Result<Reply, Failure> {
        let (mut assembly, began) = (Assembly::new(self.redactor.clone()), Instant::now());
        let mut last_progress = began;
        while began.elapsed() < LONGEST_REPLY {
            let wait = if assembly.has_finished() { USAGE_TIME } else { self.patience.min(LONGEST_REPLY) };
            let chunk = timeout_at(last_progress + wait, body.next()).await;
            match chunk.unwrap_or_else(|_| Err(Failure::silence(wait))) {
                Ok(Some(chunk)) => {
                    let before = assembly.progress();
                    for event in assembly.take(&chunk)?.into_iter().map(Event::from) {
                        match &event {
                            Event::Text(text) if events.0.is_some() => self.unfinished += text,
                            Event::Void => self.unfinished.clear(),
                            _ => {}
                        }
                        events.emit(event).await;
                    }
                    if assembly.progress() != before {
                        last_progress = Instant::now();
                    }
                }
                Err(failure) if !assembly.has_finished() => return Err(failure),
                Ok(None) | Err(_) => {
                    events.emit_all(assembly.flush().map(Event::from)).await;
                    let reply = assembly.finish(body.has_ended_in_order());
                    body.release();
                    return reply;
                }
            }
        }
        Err(Failure::new(Kind::Final, format!("was still replying after {} s", LONGEST_REPLY.as_secs())))
    }

    async fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, Failure> {
        let url = self.endpoint.url(path);
        let request =
            web::client_for(&url).await.map_err(|cause| Failure::new(Kind::Final, cause))?.request(method, url);
        Ok(self.endpoint.key.iter().fold(request, |request, key| request.bearer_auth(key.expose_secret())))
    }

    /// Gives only a response whose status is a success.
    async fn send(&self, request: RequestBuilder, wait: Duration) -> Result<Response, Failure> {
        let exchange = async {
            let response = request.send().await.map_err(connection_failure)?;
            if response.status().is_success() {
                return Ok(response);
            }
            let (status, headers) = (response.status(), response.headers().clone());
            Err(Failure::of_response(status, &headers, &Body::new(response).whole().await.unwrap_or_default()))
        };
        timeout(wait, exchange).await.unwrap_or_else(|_| Err(Failure::silence(wait)))
    }

    /// Names the endpoint and the way out, and hides the key, which some providers quote.
    fn explained(&self, failure: Failure) -> Failure {
        let hint = match (failure.kind, self.endpoint.in_other_region()) {
            (Kind::Key, Some(other)) => format!("\nhint: a key of MiniMax's other region needs MINIMAX_BASE_URL={}", other.shown()),
            (Kind::Key, None) if self.endpoint.key.is_none() => "\nhint: none of the keys that are set belongs to this host; \
                                                                 set `api_key` under `model` in the config".into(),
            (Kind::Key, None) if self.endpoint.model.as_ref().is_some_and(|model| model.starts_with("MiniMax")) => {
                "\nhint: MiniMax keys work in one region only: https://api.minimax.io/v1, or https://api.minimaxi.com/v1 for China".into()
            }
            _ => String::new(),
        };
        // Here even a short key is hidden, since an error is where it turns up.
        let own_key = self.endpoint.key.iter().filter(|key| key.expose_secret().len() > 3);
        let cause = own_key.fold(self.redactor.apply(failure.cause), redact::hide);
        let cause = cause.lines().map(shortened).collect::<Vec<_>>().join("\n");
        Failure { cause: format!("{} {cause}{hint}", self.endpoint.shown()), ..failure }
    }
}

fn shortened(line: &str) -> String {
    let end = line.floor_char_boundary(QUOTED_BYTES);
    [&line[..end], if end < line.len() { " …" } else { "" }].concat()
}

/// Doubles each time. A random part keeps those who failed together from coming back together.
fn backoff(retries: u32) -> Duration {
    let jitter = RandomState::new().hash_one(retries) % 250;
    (FIRST_PAUSE * (1 << retries)).mul_f64(1.0 + jitter as f64 / 1000.0)
}
