//! The runtime of a mock server: its process, the stdio transport, the handshake, and requests to the client.

use super::{
    HANDSHAKE, http_server,
    payload::{LineDecoder, encode_message},
};
use crate::process::Server;
use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::{Value, json};
use std::{
    collections::HashMap,
    env::current_exe,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, stdin, stdout},
    process::Command,
    sync::{Mutex, mpsc, oneshot},
};
use toolbay_testkit::{STATELESS, Script};

pub type MessageSender = mpsc::UnboundedSender<Value>;

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq)]
pub enum Transport {
    Stdio,
    StdioStateless,
    /// Streamable HTTP with sessions and `application/json` responses
    HttpJson,
    /// Streamable HTTP with sessions and `text/event-stream` responses
    HttpSse,
    HttpStateless,
}

impl Transport {
    pub fn is_stdio(self) -> bool {
        matches!(self, Self::Stdio | Self::StdioStateless)
    }

    pub fn is_stateless(self) -> bool {
        matches!(self, Self::StdioStateless | Self::HttpStateless)
    }

    pub fn get_name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
    }
}

#[derive(clap::Args)]
pub struct TransportArgs {
    #[arg(long)]
    transport: Transport,
    /// The loopback port of an HTTP transport
    #[arg(long)]
    port: Option<u16>,
}

/// The processes of HTTP mock servers, which stop when this is dropped.
#[derive(Default)]
pub struct RemoteServers(Vec<Server>);

impl RemoteServers {
    /// Returns the config entry for `xtask soak-role ROLE_ARGS`. Starts the process if `transport` is HTTP.
    pub async fn create_entry(&mut self, directory: &Path, transport: Transport, role_args: &[&str]) -> Result<Value> {
        let transport_name = transport.get_name();
        let args = [&["soak-role"], role_args, &["--transport", &transport_name]].concat();
        if transport.is_stdio() {
            return Ok(json!({ "command": current_exe()?, "args": args }));
        }
        let log_file = directory.join(format!("remote-{}.log", self.0.len()));
        let server = Server::start(&log_file, |port| {
            let mut command = Command::new(current_exe()?);
            command.args(&args).args(["--port", &port.to_string()]);
            Ok(command)
        })
        .await?;
        let entry = json!({ "url": server.url("/mcp") });
        self.0.push(server);
        Ok(entry)
    }
}

/// The state and the methods of one instance: a stdio process, or an HTTP session.
pub trait Handler: Send + Sync + Sized + 'static {
    /// Returns the result of any request except the handshake. An `Err` is sent as a JSON-RPC error.
    fn handle_request(peer: &Peer<Self>, method: &str, params: &Value) -> impl Future<Output = Result<Value>> + Send;
}

pub struct Instance<H> {
    pub handler: H,
    pub is_stateless: bool,
    /// Carries messages that are related to no request: stdout, or the session's GET stream.
    pub standalone_stream: Mutex<Option<MessageSender>>,
    next_request_id: AtomicU64,
    pending_requests: Mutex<HashMap<u64, oneshot::Sender<Value>>>,
}

impl<H> Instance<H> {
    pub fn new(handler: H, transport: Transport) -> Arc<Self> {
        Arc::new(Self {
            handler,
            is_stateless: transport.is_stateless(),
            standalone_stream: Mutex::default(),
            next_request_id: AtomicU64::default(),
            pending_requests: Mutex::default(),
        })
    }
}

/// An instance, with one stream to its client.
pub struct Peer<H> {
    pub instance: Arc<Instance<H>>,
    pub stream: MessageSender,
}

impl<H: Handler> Peer<H> {
    pub async fn get_standalone_peer(&self) -> Option<Self> {
        let stream = self.instance.standalone_stream.lock().await.clone()?;
        Some(Self { instance: self.instance.clone(), stream })
    }

    /// Returns `false` if the stream is closed.
    pub fn send_notification(&self, method: &str, params: Value) -> bool {
        let method = format!("notifications/{method}");
        self.stream.send(json!({ "jsonrpc": "2.0", "method": method, "params": params })).is_ok()
    }

    /// Returns a receiver for the response, or `None` if the stream is closed.
    pub async fn send_request(&self, method: &str, params: Value) -> Option<oneshot::Receiver<Value>> {
        let id = self.instance.next_request_id.fetch_add(1, Ordering::Relaxed);
        let (sender, receiver) = oneshot::channel();
        self.instance.pending_requests.lock().await.insert(id, sender);
        self.stream.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })).ok()?;
        Some(receiver)
    }

    pub async fn handle_message(self, message: Value) {
        let Some(id) = message["id"].as_u64() else { return };
        let Some(method) = message["method"].as_str() else {
            if let Some(sender) = self.instance.pending_requests.lock().await.remove(&id) {
                let _ = sender.send(message);
            }
            return;
        };
        let is_stateless = self.instance.is_stateless;
        let outcome = match (method, is_stateless) {
            ("initialize", false) | ("server/discover", true) => Ok(create_handshake_result(is_stateless)),
            ("logging/setLevel", false) => Ok(json!({})),
            ("resources/templates/list", _) => Ok(json!({ "resourceTemplates": [] })),
            _ => H::handle_request(&self, method, &message["params"]).await,
        };
        let response = match outcome {
            Ok(mut result) => {
                if is_stateless && result["resultType"].is_null() {
                    result["resultType"] = "complete".into();
                }
                json!({ "jsonrpc": "2.0", "id": id, "result": result })
            }
            Err(error) => {
                let code = if error.is::<MethodNotFound>() { -32601 } else { -32603 };
                json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": format!("{error:#}") } })
            }
        };
        // The stream is closed if the gateway has cancelled the request.
        let _ = self.stream.send(response);
    }
}

#[derive(Debug, thiserror::Error)]
#[error("method not found")]
pub struct MethodNotFound;

pub fn create_text_result(text: &str) -> Value {
    json!({ "content": [{ "type": "text", "text": text }] })
}

/// A stateless server declares no `listChanged`, so the gateway fetches its lists whenever a client does.
fn create_handshake_result(is_stateless: bool) -> Value {
    let list = json!({ "listChanged": !is_stateless });
    let greeting = json!({ "capabilities": { "tools": list, "resources": list, "logging": {} } });
    Script { greeting, ..Script::new(if is_stateless { STATELESS } else { HANDSHAKE }) }.greet()
}

pub async fn run_server<H: Handler>(
    TransportArgs { transport, port }: TransportArgs,
    create_handler: impl Fn() -> H + Send + Sync + 'static,
) -> Result<()> {
    if transport.is_stdio() {
        return serve_stdio(Instance::new(create_handler(), transport)).await;
    }
    http_server::serve_http(port.context("an HTTP transport requires --port")?, transport, create_handler).await
}

async fn serve_stdio<H: Handler>(instance: Arc<Instance<H>>) -> Result<()> {
    let (stream, mut outgoing) = mpsc::unbounded_channel();
    *instance.standalone_stream.lock().await = Some(stream.clone());
    let read_messages = async {
        let (mut input, mut buffer, mut decoder) = (stdin(), vec![0; 1 << 20], LineDecoder::default());
        while let byte_count @ 1.. = input.read(&mut buffer).await? {
            for line in decoder.decode_chunk(&buffer[..byte_count]) {
                let peer = Peer { instance: instance.clone(), stream: stream.clone() };
                tokio::spawn(peer.handle_message(serde_json::from_str(&line)?));
            }
        }
        Ok(())
    };
    let write_messages = async {
        let mut output = stdout();
        while let Some(message) = outgoing.recv().await {
            for chunk in encode_message(format!("{message}\n")) {
                output.write_all(&chunk).await?;
            }
            output.flush().await?;
        }
        Ok(())
    };
    tokio::select! {
        outcome = read_messages => outcome,
        outcome = write_messages => outcome,
    }
}
