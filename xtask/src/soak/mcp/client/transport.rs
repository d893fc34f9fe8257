//! The HTTP side of a client: posts messages, reads bodies and streams, and matches responses to requests.

use super::{ClientKind, ClientOptions, Response};
use crate::soak::mcp::{
    HANDSHAKE, SESSION_ID_HEADER,
    payload::{LineDecoder, encode_message},
};
use anyhow::{Context, Result, anyhow};
use bytes::Bytes;
use futures_util::stream;
use reqwest::{Body, Method, RequestBuilder};
use serde_json::{Value, json};
use std::{
    collections::HashMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};
use tokio::{
    sync::{Mutex, SetOnce, oneshot},
    time::sleep,
};
use toolbay_testkit::STATELESS;

pub struct HttpTransport {
    pub options: ClientOptions,
    http: reqwest::Client,
    /// Set by the `endpoint` event of HTTP+SSE.
    post_path: SetOnce<String>,
    session_id: OnceLock<String>,
    next_id: AtomicU64,
    pending_requests: Mutex<HashMap<u64, oneshot::Sender<Result<Value>>>>,
    /// Every response's headers and body lines, without payloads.
    pub transcript: Mutex<Vec<String>>,
}

impl HttpTransport {
    pub fn new(options: ClientOptions) -> Result<Self> {
        Ok(Self {
            post_path: SetOnce::new_with((options.kind != ClientKind::Sse).then(|| "/mcp".into())),
            options,
            // Keeps the default `TCP_USER_TIMEOUT` of 30 s, as real clients do: it expires if a body stays unread.
            http: reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?,
            session_id: OnceLock::new(),
            next_id: AtomicU64::default(),
            pending_requests: Mutex::default(),
            transcript: Mutex::default(),
        })
    }

    /// Returns a new request id or progress token.
    pub fn allocate_id(&self) -> u64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }

    /// Opens a GET stream. The returned future reads it, and fails all pending requests when it ends.
    pub async fn open_stream(self: Arc<Self>, path: &'static str) -> Result<impl Future<Output = ()>> {
        let response = self.send_http(self.build_request(Method::GET, path)).await?.error_for_status()?;
        Ok(async move {
            let outcome = self.read_body(response).await;
            for (_, sender) in self.pending_requests.lock().await.drain() {
                let _ = sender.send(Err(anyhow!("the GET stream ended: {outcome:?}")));
            }
        })
    }

    pub async fn exchange_messages(self: &Arc<Self>, method: &str, params: &Value) -> Result<Response> {
        let id = self.allocate_id();
        let (sender, mut receiver) = oneshot::channel();
        self.pending_requests.lock().await.insert(id, sender);
        let response = self.post_message(json!({ "id": id, "method": method, "params": params })).await?;
        let status = response.status();
        if !status.is_success() {
            // The error's `id` is null if the gateway did not read the request.
            let body = self.read_text(response).await?;
            let message = serde_json::from_str(&body).with_context(|| format!("HTTP {status}: {body}"))?;
            return Ok(Response { status, message });
        }
        self.read_body(response).await?;
        let message = match self.options.kind {
            ClientKind::Sse => receiver.await?,
            _ => receiver.try_recv().context("the response body ended without a JSON-RPC response")?,
        };
        Ok(Response { status, message: message? })
    }

    fn build_request(&self, method: Method, path: &str) -> RequestBuilder {
        let ClientOptions { kind, port, key, .. } = &self.options;
        let request = (self.http.request(method, format!("http://127.0.0.1:{port}{path}")).bearer_auth(key))
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", if *kind == ClientKind::Stateless { STATELESS } else { HANDSHAKE });
        self.session_id.get().into_iter().fold(request, |request, id| request.header(SESSION_ID_HEADER, id))
    }

    pub async fn post_message(&self, mut message: Value) -> Result<reqwest::Response> {
        message["jsonrpc"] = "2.0".into();
        let chunks = encode_message(message.to_string());
        let content_length = chunks.iter().map(Bytes::len).sum::<usize>().to_string();
        let headers = [
            ("content-type", Some("application/json")),
            ("content-length", (!self.options.uses_chunked_encoding).then_some(&*content_length)),
            ("mcp-method", message["method"].as_str()),
            ("mcp-name", message["params"]["name"].as_str().or(message["params"]["uri"].as_str())),
        ];
        let mut request = self.build_request(Method::POST, self.post_path.wait().await);
        for (name, value) in headers.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            request = request.header(name, value);
        }
        self.send_http(request.body(Body::wrap_stream(stream::iter(chunks.into_iter().map(anyhow::Ok))))).await
    }

    async fn send_http(&self, request: RequestBuilder) -> Result<reqwest::Response> {
        let response = request.send().await?;
        self.transcript.lock().await.push(format!("{:?}", response.headers()));
        if let Some(id) = response.headers().get(SESSION_ID_HEADER) {
            let _ = self.session_id.set(id.to_str()?.into());
        }
        Ok(response)
    }

    async fn read_text(&self, response: reqwest::Response) -> Result<String> {
        let text = response.text().await?;
        self.transcript.lock().await.push(text.clone());
        Ok(text)
    }

    async fn read_body(self: &Arc<Self>, mut response: reqwest::Response) -> Result<()> {
        let mut decoder = LineDecoder::default();
        while let Some(chunk) = response.chunk().await? {
            let was_in_payload = decoder.is_in_payload();
            for line in decoder.decode_chunk(&chunk) {
                self.handle_line(line).await?;
            }
            if let Some(throttle) = self.options.throttle.filter(|_| decoder.is_in_payload()) {
                let transfer_time = Duration::from_secs_f64(chunk.len() as f64 / throttle.bytes_per_second);
                sleep(if was_in_payload { transfer_time } else { throttle.initial_pause }).await;
            }
        }
        self.handle_line(decoder.take_line()).await
    }

    /// `line` is a JSON body, or a line of an event stream.
    async fn handle_line(self: &Arc<Self>, line: String) -> Result<()> {
        self.transcript.lock().await.push(line.clone());
        let data = line.strip_prefix("data: ").unwrap_or(&line);
        if data.starts_with('/') {
            self.post_path.set(data.into()).context("received a second `endpoint` event")?;
        }
        if !data.starts_with('{') {
            return Ok(());
        }
        let message: Value = serde_json::from_str(data).with_context(|| format!("invalid JSON: {data:.300}"))?;
        if message["method"] == "elicitation/create" {
            let transport = self.clone();
            let response = json!({ "id": message["id"], "result": self.create_elicitation_result() });
            tokio::spawn(async move { transport.read_text(transport.post_message(response).await?).await });
        } else if let Some(id) = message["id"].as_u64().filter(|_| message["method"].is_null()) {
            let sender = self.pending_requests.lock().await.remove(&id);
            let _ = sender.with_context(|| format!("response to no pending request: {data:.300}"))?.send(Ok(message));
        }
        Ok(())
    }

    pub fn create_elicitation_result(&self) -> Value {
        json!({ "action": "accept", "content": { "answer": self.options.elicitation_answer } })
    }
}
