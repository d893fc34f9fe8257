//! Asks an OpenAI-compatible API for vectors.

use std::time::Duration;

use reqwest::{Client, StatusCode, Url, header};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::time::sleep;

use super::{Http, blocking, cause_of, unit};

/// The most that DashScope takes, which is the least among the usual providers.
const BATCH: usize = 10;
/// Within the 8,192 tokens of the usual models, whatever the text.
const MAX_TEXT_BYTES: usize = 8000;
const MAX_ANSWER_BYTES: usize = 16 << 20;
const FIRST_PAUSE: Duration = Duration::from_millis(500);

/// A local server may have to load its model first.
const FOR_PASSAGES: Patience =
    Patience { deadline: Duration::from_secs(120), retries: 4, longest_pause: Duration::from_secs(60) };
/// Someone is waiting, and keywords can answer instead.
const FOR_QUERIES: Patience =
    Patience { deadline: Duration::from_secs(15), retries: 1, longest_pause: Duration::from_secs(2) };

pub struct Endpoint {
    client: Client,
    url: Url,
    model: Option<String>,
    key: Option<SecretString>,
}

struct Patience {
    deadline: Duration,
    retries: u32,
    longest_pause: Duration,
}

struct Failure {
    cause: String,
    /// Whether another text might pass.
    is_about_the_text: bool,
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self { cause, is_about_the_text: false }
    }
}

#[derive(Deserialize)]
struct Answer {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    index: Option<usize>,
    embedding: Vec<f32>,
}

impl Endpoint {
    pub async fn new(base: &Url, model: Option<String>, key: Option<SecretString>, http: Http) -> Result<Self, String> {
        let mut url = base.clone();
        let path = base.path().trim_end_matches('/');
        url.set_path(&format!("{}/embeddings", path.strip_suffix("/embeddings").unwrap_or(path)));
        let client = http(&url).await.map_err(|cause| format!("the embedding endpoint {cause}"))?;
        Ok(Self { client, url, model, key: key.filter(|key| !key.expose_secret().is_empty()) })
    }

    /// The path may name the model, as on Azure, but may hold a secret too, so it is hashed.
    pub fn identity(&self) -> String {
        let (model, origin) = (self.model.as_deref().unwrap_or_default(), self.url.origin().ascii_serialization());
        format!("{model}@{origin} {}", hex::encode(&Sha256::digest(self.url.path())[..8]))
    }

    pub async fn passages(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, String> {
        let mut vectors = Vec::with_capacity(texts.len());
        for batch in texts.chunks(BATCH) {
            let batch: Vec<&str> = batch.iter().map(|text| acceptable(text)).collect();
            let embedded = match self.embed(&batch, &FOR_PASSAGES).await {
                Err(Failure { is_about_the_text: true, .. }) => self.one_by_one(&batch).await,
                outcome => outcome,
            };
            vectors.extend(embedded.map_err(|failure| self.explain(&failure.cause))?);
        }
        Ok(vectors)
    }

    pub async fn query(&self, text: &str) -> Result<Vec<f32>, String> {
        let vectors =
            self.embed(&[acceptable(text)], &FOR_QUERIES).await.map_err(|failure| self.explain(&failure.cause))?;
        Ok(vectors.concat())
    }

    /// A text that is refused, unlike the simplest one, gets a vector of zeros, which is near to nothing.
    async fn one_by_one(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Failure> {
        let (width, mut vectors) = (self.embed(&["."], &FOR_PASSAGES).await?.concat().len(), Vec::new());
        for text in texts {
            vectors.push(match self.embed(&[text], &FOR_PASSAGES).await {
                Err(Failure { is_about_the_text: true, .. }) => vec![0.0; width],
                outcome => outcome?.concat(),
            });
        }
        Ok(vectors)
    }

    async fn embed(&self, texts: &[&str], patience: &Patience) -> Result<Vec<Vec<f32>>, Failure> {
        let mut body = json!({ "input": texts, "encoding_format": "float" });
        if let Some(model) = &self.model {
            body["model"] = json!(model);
        }
        let mut retries = 0;
        loop {
            let (status, asked_pause, answer) = self.post(body.to_string(), patience.deadline).await?;
            if status.is_success() {
                let count = texts.len();
                return Ok(blocking(move || vectors_in(&answer, count)).await?);
            }
            let may_pass = status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error();
            if !may_pass || retries == patience.retries {
                let is_about_the_text = matches!(status.as_u16(), 400 | 413 | 422);
                return Err(Failure {
                    cause: format!("answered {status}{}", complaint_in(&answer)),
                    is_about_the_text,
                });
            }
            sleep(asked_pause.unwrap_or(FIRST_PAUSE * (1 << retries)).min(patience.longest_pause)).await;
            retries += 1;
        }
    }

    async fn post(&self, body: String, deadline: Duration) -> Result<(StatusCode, Option<Duration>, Vec<u8>), String> {
        let failed = |error: reqwest::Error| match error.is_timeout() && !error.is_connect() {
            true => format!("did not answer within {} seconds", deadline.as_secs()),
            false => format!("could not be reached: {}", cause_of(error)),
        };
        let mut request = self.client.post(self.url.clone()).header(header::CONTENT_TYPE, "application/json");
        if let Some(key) = &self.key {
            request = request.bearer_auth(key.expose_secret());
        }
        let mut response = request.body(body).timeout(deadline).send().await.map_err(failed)?;
        let pause = response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let mut answer = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            answer.extend_from_slice(&chunk);
            if answer.len() > MAX_ANSWER_BYTES {
                return Err("sent an answer far too large".into());
            }
        }
        Ok((response.status(), pause.map(Duration::from_secs), answer))
    }

    /// Providers quote a key that they refuse. It is removed before clipping, which could leave half of it.
    fn explain(&self, cause: &str) -> String {
        let cause = self.key.as_ref().map_or(cause.to_owned(), |key| cause.replace(key.expose_secret(), "[key]"));
        let origin = self.url.origin().ascii_serialization();
        format!("the embedding endpoint at {origin} {}", &cause[..cause.floor_char_boundary(400)])
    }
}

/// Providers refuse a whole batch for one text that is empty or too long.
fn acceptable(text: &str) -> &str {
    if text.trim().is_empty() { "." } else { &text[..text.floor_char_boundary(MAX_TEXT_BYTES)] }
}

fn vectors_in(answer: &[u8], count: usize) -> Result<Vec<Vec<f32>>, String> {
    let Answer { mut data } =
        serde_json::from_slice(answer).map_err(|_| format!("sent no embeddings{}", complaint_in(answer)))?;
    if data.len() != count {
        return Err(format!("sent {} vectors for {count} texts", data.len()));
    }
    // Gemini leaves out an index of 0, and `None` sorts first.
    data.sort_by_key(|item| item.index);
    if data.iter().any(|item| item.embedding.len() != data[0].embedding.len()) {
        return Err("sent vectors of different widths".into());
    }
    data.into_iter().map(|item| unit(item.embedding).ok_or_else(|| "sent an empty vector".into())).collect()
}

fn complaint_in(answer: &[u8]) -> String {
    let answer: Value = serde_json::from_slice(answer).unwrap_or_default();
    let message =
        ["/error/message", "/error", "/message", "/detail"].iter().find_map(|at| answer.pointer(at)?.as_str());
    message.map(|message| format!(": {message}")).unwrap_or_default()
}
