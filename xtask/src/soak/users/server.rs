//! A mock server that keeps state for each instance, sends messages after its responses, and logs both as events.

use super::marker;
use crate::soak::mcp::server::{Handler, MethodNotFound, Peer, TransportArgs, create_text_result, run_server};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{fs::File, io::Write, path::PathBuf, sync::Arc, time::Duration};
use tokio::{sync::Mutex, time::sleep};
use toolbay_testkit::tool;

pub const TOOL_NAME: &str = "record";
/// Precedes the marker in a message that is sent after the response.
pub const LATE_PREFIX: &str = "late ";

#[derive(clap::Args)]
pub struct Args {
    name: String,
    /// Each `Event` is appended to this file, as a line of JSON
    event_log: PathBuf,
    /// Expose no state, as a server that is safe to share
    #[arg(long)]
    shared: bool,
    /// The state of a new instance
    #[arg(long)]
    initial_marker: Option<String>,
    #[command(flatten)]
    transport: TransportArgs,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Arguments {
    pub marker: String,
    pub response_delay: Duration,
    /// The time from the response to the late messages. `None` sends no late messages.
    pub late_delay: Option<Duration>,
    /// Sends an elicitation before the response.
    pub elicits: bool,
    /// Returns the state in a JSON-RPC error instead of a result.
    pub fails: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Event {
    pub server: String,
    pub instance_id: String,
    /// The marker of the call that caused the event.
    pub marker: String,
    pub kind: EventKind,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum EventKind {
    Call,
    /// `is_contended`: a call of another user was in flight on the instance.
    LateMessage {
        method: String,
        is_contended: bool,
    },
    ElicitationAnswered {
        answer: String,
    },
    ElicitationRefused,
}

struct StatefulServer {
    name: String,
    instance_id: String,
    is_shared: bool,
    event_log: Arc<File>,
    /// The markers of all calls and elicitation answers that the instance has received.
    markers: Mutex<Vec<String>>,
    calls_in_flight: Mutex<Vec<String>>,
}

pub async fn run_stateful_server(args: Args) -> Result<()> {
    let event_log = Arc::new(File::options().append(true).create(true).open(&args.event_log)?);
    let create_handler = move || StatefulServer {
        name: args.name.clone(),
        instance_id: format!("{}/{:x}", std::process::id(), fastrand::u64(..)),
        is_shared: args.shared,
        event_log: event_log.clone(),
        markers: Mutex::new(args.initial_marker.iter().cloned().collect()),
        calls_in_flight: Mutex::default(),
    };
    run_server(args.transport, create_handler).await
}

/// The URI of the resource that holds all of an instance's state.
pub fn format_state_uri(server: &str) -> String {
    format!("soak://{server}/state")
}

impl Handler for StatefulServer {
    async fn handle_request(peer: &Peer<Self>, method: &str, params: &Value) -> Result<Value> {
        let server = &peer.instance.handler;
        let state_uri = format_state_uri(&server.name);
        let markers = server.get_exposed_markers().await;
        match method {
            "tools/call" => call_tool(peer, params).await,
            "tools/list" => {
                let mut definition = tool(TOOL_NAME);
                definition["description"] = format!("First marker: {:?}", markers.first()).into();
                Ok(json!({ "tools": [definition] }))
            }
            "resources/list" => {
                let uris = markers.iter().map(|marker| format!("{state_uri}/{marker}")).chain([state_uri.clone()]);
                Ok(json!({ "resources": uris.map(|uri| json!({ "uri": uri, "name": "state" })).collect::<Value>() }))
            }
            "resources/read" => {
                ensure!(params["uri"] == state_uri, "resource not found");
                Ok(json!({ "contents": [{ "uri": state_uri, "text": markers.join(" ") }] }))
            }
            _ => Err(MethodNotFound.into()),
        }
    }
}

impl StatefulServer {
    async fn get_exposed_markers(&self) -> Vec<String> {
        if self.is_shared { Vec::new() } else { self.markers.lock().await.clone() }
    }

    fn log_event(&self, marker: &str, kind: EventKind) -> Result<()> {
        let event =
            Event { server: self.name.clone(), instance_id: self.instance_id.clone(), marker: marker.into(), kind };
        Ok(self.event_log.as_ref().write_all(format!("{}\n", json!(event)).as_bytes())?)
    }

    async fn record_elicitation_result(&self, marker: &str, result: &Value) -> Result<()> {
        let Some(answer) = result["content"]["answer"].as_str() else {
            return self.log_event(marker, EventKind::ElicitationRefused);
        };
        self.markers.lock().await.push(answer.into());
        self.log_event(marker, EventKind::ElicitationAnswered { answer: answer.into() })
    }
}

async fn call_tool(peer: &Peer<StatefulServer>, params: &Value) -> Result<Value> {
    let server = &peer.instance.handler;
    let Arguments { marker, response_delay, late_delay, elicits, fails } =
        Arguments::deserialize(&params["arguments"])?;
    if elicits && peer.instance.is_stateless {
        let Some(responses) = params.get("inputResponses") else {
            let request = json!({ "method": "elicitation/create", "params": create_elicitation(&marker) });
            return Ok(json!({ "resultType": "input_required", "inputRequests": { "question": request } }));
        };
        server.record_elicitation_result(&marker, &responses["question"]).await?;
    }
    server.log_event(&marker, EventKind::Call)?;
    // The gateway keeps stderr in the server's log, which no client may see.
    eprintln!("{marker}");
    server.calls_in_flight.lock().await.push(marker.clone());
    server.markers.lock().await.push(marker.clone());
    announce_list_changes(peer).await;
    let progress_token = params["_meta"]["progressToken"].clone();
    send_notifications(peer, &marker, &progress_token, 1);
    if elicits
        && !peer.instance.is_stateless
        && let Some(response) = peer.send_request("elicitation/create", create_elicitation(&marker)).await
    {
        server.record_elicitation_result(&marker, &response.await?["result"]).await?;
    }
    sleep(response_delay).await;
    server.calls_in_flight.lock().await.retain(|other| *other != marker);
    if let Some((delay, peer)) = late_delay.zip(peer.get_standalone_peer().await) {
        tokio::spawn(send_late_messages(peer, marker.clone(), progress_token, delay));
    }
    let text = format!("{} {marker}: {}", server.instance_id, server.get_exposed_markers().await.join(" "));
    ensure!(!fails, "{text}");
    Ok(create_text_result(&text))
}

async fn announce_list_changes(peer: &Peer<StatefulServer>) {
    let marker_count = peer.instance.handler.get_exposed_markers().await.len();
    if marker_count > 0 && !peer.instance.is_stateless {
        peer.send_notification("resources/list_changed", json!({}));
        if marker_count == 1 {
            peer.send_notification("tools/list_changed", json!({}));
        }
    }
}

/// Sends `text` in a log message and as progress. Returns the methods that were sent.
fn send_notifications(peer: &Peer<StatefulServer>, text: &str, token: &Value, progress: u32) -> Vec<&'static str> {
    let notifications = [
        ("message", json!({ "level": "error", "data": text })),
        ("progress", json!({ "progressToken": token, "progress": progress, "message": text })),
    ];
    let send = |(method, params)| peer.send_notification(method, params).then_some(method);
    notifications.into_iter().filter_map(send).collect()
}

async fn send_late_messages(peer: Peer<StatefulServer>, marker: String, token: Value, delay: Duration) -> Result<()> {
    sleep(delay).await;
    let server = &peer.instance.handler;
    let is_other_user = |other: &String| marker::get_user(other) != marker::get_user(&marker);
    let is_contended = server.calls_in_flight.lock().await.iter().any(is_other_user);
    let log_message =
        |method: &str| server.log_event(&marker, EventKind::LateMessage { method: method.into(), is_contended });
    let text = format!("{LATE_PREFIX}{marker}");
    send_notifications(&peer, &text, &token, 2).into_iter().try_for_each(log_message)?;
    if !peer.instance.is_stateless
        && let Some(response) = peer.send_request("elicitation/create", create_elicitation(&text)).await
    {
        log_message("elicitation/create")?;
        server.record_elicitation_result(&marker, &response.await?["result"]).await?;
    }
    Ok(())
}

fn create_elicitation(message: &str) -> Value {
    let schema = json!({ "type": "object", "properties": { "answer": { "type": "string" } } });
    json!({ "message": message, "requestedSchema": schema })
}
