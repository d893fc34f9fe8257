//! An HTTP MCP client of either era. It makes concurrent requests, answers elicitations, and records all it receives.

mod transport;

use super::HANDSHAKE;
use crate::process::{MINUTE, within};
use anyhow::{Context, Result, ensure};
use reqwest::StatusCode;
use serde_json::{Value, json};
use std::{sync::Arc, time::Duration};
use tokio::task::JoinSet;
use toolbay_testkit::STATELESS;
use transport::HttpTransport;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClientKind {
    /// Streamable HTTP with a session
    Session,
    Stateless,
    /// The HTTP+SSE transport of 2024-11-05
    Sse,
}

impl ClientKind {
    pub const ALL: [Self; 3] = [Self::Session, Self::Stateless, Self::Sse];
}

#[derive(Clone)]
pub struct ClientOptions {
    pub kind: ClientKind,
    pub port: u16,
    pub key: String,
    pub request_timeout: Duration,
    /// The `answer` field of every elicitation response.
    pub elicitation_answer: String,
    /// Sends request bodies without `Content-Length`.
    pub uses_chunked_encoding: bool,
    pub throttle: Option<ReadThrottle>,
}

/// Applies only while a payload is being received.
#[derive(Clone, Copy)]
pub struct ReadThrottle {
    pub initial_pause: Duration,
    pub bytes_per_second: f64,
}

impl ClientOptions {
    pub fn new(kind: ClientKind, port: u16, key: &str) -> Self {
        Self {
            kind,
            port,
            key: key.into(),
            request_timeout: MINUTE,
            elicitation_answer: String::new(),
            uses_chunked_encoding: false,
            throttle: None,
        }
    }
}

pub struct Response {
    pub status: StatusCode,
    pub message: Value,
}

impl Response {
    /// Returns the first text block of a tool result. A JSON-RPC error, or a result with `isError: true`, is `Err`.
    pub fn get_text(&self) -> Result<&str, &str> {
        let result = &self.message["result"];
        let text = result["content"][0]["text"].as_str().unwrap_or_default();
        match self.message["error"]["message"].as_str() {
            Some(error) => Err(error),
            None if result["isError"] == true => Err(text),
            None => Ok(text),
        }
    }
}

pub struct Client {
    transport: Arc<HttpTransport>,
    stream_reader: JoinSet<()>,
}

impl Client {
    pub async fn connect(options: ClientOptions) -> Result<Self> {
        let kind = options.kind;
        let transport = Arc::new(HttpTransport::new(options)?);
        let mut client = Self { transport, stream_reader: JoinSet::new() };
        within(MINUTE, client.initialize()).await.with_context(|| format!("{kind:?} client failed to connect"))?;
        Ok(client)
    }

    async fn initialize(&mut self) -> Result<()> {
        let kind = self.transport.options.kind;
        if kind == ClientKind::Sse {
            self.stream_reader.spawn(self.transport.clone().open_stream("/sse").await?);
        }
        let info = json!({ "name": "soak", "version": "0" });
        let params = json!({ "protocolVersion": HANDSHAKE, "capabilities": get_capabilities(), "clientInfo": info });
        let response = match kind {
            ClientKind::Stateless => self.send_request("server/discover", json!({})).await?,
            _ => self.send_request("initialize", params).await?,
        };
        ensure!(response.message["result"].is_object(), "handshake failed: {}", response.message);
        if kind != ClientKind::Stateless {
            self.transport.post_message(json!({ "method": "notifications/initialized" })).await?.error_for_status()?;
        }
        if kind == ClientKind::Session {
            self.stream_reader.spawn(self.transport.clone().open_stream("/mcp").await?);
        }
        Ok(())
    }

    pub async fn call_tool(&self, name: &str, arguments: Value, requests_progress: bool) -> Result<Response> {
        let mut params = json!({ "name": name, "arguments": arguments });
        if requests_progress {
            params["_meta"]["progressToken"] = self.transport.allocate_id().into();
        }
        self.send_request("tools/call", params).await
    }

    /// Retries with `inputResponses` while the result is `input_required`.
    pub async fn send_request(&self, method: &str, mut params: Value) -> Result<Response> {
        let options = &self.transport.options;
        if options.kind == ClientKind::Stateless {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = STATELESS.into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = get_capabilities();
            params["_meta"]["io.modelcontextprotocol/logLevel"] = "debug".into();
        }
        loop {
            let response = within(options.request_timeout, self.transport.exchange_messages(method, &params)).await?;
            let result = &response.message["result"];
            let Some(input_requests) = result["inputRequests"].as_object() else { return Ok(response) };
            let answers = input_requests.keys().map(|key| (key.clone(), self.transport.create_elicitation_result()));
            params["inputResponses"] = answers.collect();
            params["requestState"] = result["requestState"].clone();
        }
    }

    pub async fn take_transcript(&self) -> Vec<String> {
        std::mem::take(&mut *self.transport.transcript.lock().await)
    }
}

fn get_capabilities() -> Value {
    json!({ "elicitation": { "form": {} } })
}
