//! A model provider that the test plays. It checks every request as the strictest real provider would.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::mpsc,
    task::JoinSet,
};

use crate::soon;

pub struct FakeModel {
    /// The base URL. It also serves as an HTTP proxy, for any host.
    pub url: String,
    /// What a GET is answered with, by path.
    pub listings: Arc<Mutex<HashMap<&'static str, Value>>>,
    requests: mpsc::UnboundedReceiver<Asked>,
    _listening: JoinSet<()>,
}

/// A request for a completion or for vectors. Dropping it drops the connection.
pub struct Asked {
    pub text: String,
    pub json: Value,
    /// With names in lower case.
    pub headers: HashMap<String, String>,
    socket: BufReader<TcpStream>,
    is_streaming: bool,
}

impl FakeModel {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let listings = Arc::new(Mutex::new(HashMap::from([("/v1/models", json!({ "data": [{ "id": "only" }] }))])));
        let ((sender, requests), mut _listening, shared) =
            (mpsc::unbounded_channel(), JoinSet::new(), listings.clone());
        _listening.spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let Some((path, asked)) = Asked::read(socket).await else { continue };
                let listing = shared.lock().unwrap().get(&*path).cloned();
                match listing {
                    Some(listing) => asked.respond(200, "", listing).await,
                    None if path.ends_with("/v1/chat/completions") || path.ends_with("/v1/embeddings") => {
                        drop(sender.send(asked))
                    }
                    None => asked.respond(404, "", json!({})).await,
                }
            }
        });
        Self { url, listings, requests, _listening }
    }

    pub async fn asked(&mut self) -> Asked {
        let asked = soon("a request to the model", self.requests.recv()).await.unwrap();
        check(&asked.json);
        asked
    }

    pub async fn asked_to_embed(&mut self) -> Asked {
        soon("a request for vectors", self.requests.recv()).await.unwrap()
    }

    pub fn was_asked_again(&self) -> bool {
        !self.requests.is_empty()
    }
}

impl Asked {
    async fn read(socket: TcpStream) -> Option<(String, Self)> {
        socket.set_nodelay(true).unwrap();
        let (mut socket, mut head) = (BufReader::new(socket), String::new());
        while !head.ends_with("\r\n\r\n") {
            socket.read_line(&mut head).await.ok().filter(|count| *count > 0)?;
        }
        let headers = head
            .lines()
            .filter_map(|line| line.split_once(": "))
            .map(|(name, value)| (name.to_lowercase(), value.into()));
        let headers: HashMap<String, String> = headers.collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        socket.read_exact(&mut body).await.ok()?;
        let (text, json) =
            (String::from_utf8(body.clone()).unwrap(), serde_json::from_slice(&body).unwrap_or_default());
        Some((head.split(' ').nth(1)?.into(), Self { text, json, headers, socket, is_streaming: false }))
    }

    pub fn messages(&self) -> &[Value] {
        self.json["messages"].as_array().unwrap()
    }

    /// The contents of the messages that have this role.
    pub fn said_by(&self, role: &str) -> Vec<&str> {
        self.messages()
            .iter()
            .filter(|message| message["role"] == role)
            .map(|message| message["content"].as_str().unwrap())
            .collect()
    }

    pub fn last(&self) -> &str {
        self.messages().last().unwrap()["content"].as_str().unwrap()
    }

    /// A response that is no stream. `headers` are whole lines.
    pub async fn respond(mut self, status: u16, headers: &str, body: impl ToString) {
        let body = body.to_string();
        self.write(&format!(
            "HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}content-length: {}\r\n\r\n{body}",
            body.len()
        ))
        .await;
    }

    /// One event of the stream.
    pub async fn send(&mut self, data: impl ToString) {
        if !std::mem::replace(&mut self.is_streaming, true) {
            self.write(
                "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\n\r\n: keep-alive\n\n",
            )
            .await;
        }
        self.write(&format!("data: {}\n\n", data.to_string())).await;
    }

    pub async fn delta(&mut self, delta: Value) {
        self.send(json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": null }] })).await;
    }

    pub async fn finish(mut self, reason: &str) {
        self.send(json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] })).await;
        self.send(json!({ "choices": [], "usage": { "prompt_tokens": self.text.len() / 4, "completion_tokens": 7 } }))
            .await;
        self.send("[DONE]").await;
    }

    pub async fn say(mut self, text: &str) {
        self.delta(json!({ "role": "assistant", "content": text })).await;
        self.finish("stop").await;
    }

    pub async fn call(mut self, calls: &[(&str, Value)]) {
        for (index, (name, arguments)) in calls.iter().enumerate() {
            let (id, function) = (
                format!("c{}_{index}", self.messages().len()),
                json!({ "name": name, "arguments": arguments.to_string() }),
            );
            self.delta(
                json!({ "tool_calls": [{ "index": index, "id": id, "type": "function", "function": function }] }),
            )
            .await;
        }
        self.finish("tool_calls").await;
    }

    /// Waits until toolbay has closed the connection.
    pub async fn hung_up(mut self) {
        let _closed_or_reset = soon("the request to be given up", self.socket.read(&mut [0])).await;
    }

    async fn write(&mut self, text: &str) {
        let _toolbay_is_gone = self.socket.write_all(text.as_bytes()).await;
    }
}

fn check(request: &Value) {
    assert_eq!(request["stream"], true);
    assert!(request.get("tools").is_none_or(|tools| !tools.as_array().unwrap().is_empty()));
    let (mut open, mut before) = (Vec::new(), "");
    for message in request["messages"].as_array().unwrap() {
        let role = message["role"].as_str().unwrap();
        let may_follow = match role {
            "system" => before.is_empty(),
            "user" => ["system", "assistant"].contains(&before) && open.is_empty(),
            "assistant" => ["user", "tool"].contains(&before) && open.is_empty(),
            _ => !open.is_empty() && open.remove(0) == &message["tool_call_id"],
        };
        assert!(may_follow, "{role} after {before}: {:.3000}", request["messages"].to_string());
        for call in message["tool_calls"].as_array().into_iter().flatten() {
            assert!(
                serde_json::from_str::<Value>(call["function"]["arguments"].as_str().unwrap()).unwrap().is_object()
            );
            assert!(call["id"] != "" && !open.contains(&&call["id"]));
            open.push(&call["id"]);
        }
        assert!(message["content"].as_str().unwrap() != "" || !open.is_empty(), "an empty message");
        before = role;
    }
    assert!(open.is_empty() && before != "assistant");
}
