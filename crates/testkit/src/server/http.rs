//! A fake server over HTTP: Streamable at `/mcp`, and HTTP+SSE at `/sse`.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::{
    Request,
    body::{Frame, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::{net::TcpStream, sync::mpsc};

use super::{Peer, Shared};

pub type Response = hyper::Response<UnsyncBoxBody<Bytes, !>>;

pub async fn attend(shared: Arc<Shared>, socket: TcpStream) {
    let service = service_fn(|request| async { Ok::<_, !>(respond(&shared, request).await) });
    let _broken = http1::Builder::new().serve_connection(TokioIo::new(socket), service).await;
}

async fn respond(shared: &Shared, request: Request<Incoming>) -> Response {
    let (head, body) = request.into_parts();
    let text = String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap();
    let (session, json_bodies, is_stateless, issuer) = {
        let script = shared.script.lock().unwrap();
        (script.session.to_string(), script.json_bodies, script.is_stateless(), script.issuer.clone())
    };
    if let Some(issuer) = issuer
        && let Some(response) = issuer.intercept(&head, &text).await
    {
        return response;
    }
    if head.headers.get("mcp-session-id").is_some_and(|id| *id != session) {
        return whole(404, "text/plain", String::new());
    }
    let (peer, mut outgoing) = Peer::new(0, Vec::new());
    match (head.method.as_str(), head.uri.path()) {
        ("GET", path) if !is_stateless => {
            let mut peers = shared.peers.lock().unwrap();
            let opening = if path == "/sse" {
                format!("event: endpoint\r\ndata: post?{}\r\n\r\n", peers.len())
            } else {
                ":\n\n".into()
            };
            peers.push(peer);
            events(&opening, outgoing, false)
        }
        ("POST", "/post") => {
            let peer = shared.peers.lock().unwrap()[head.uri.query().unwrap().parse::<usize>().unwrap()].clone();
            shared.receive(text, head.headers, peer);
            whole(202, "text/plain", "Accepted".into())
        }
        ("POST", "/mcp") => {
            let message: Value = serde_json::from_str(&text).unwrap();
            shared.receive(text, head.headers, peer);
            let mut response = match message["id"].is_null() || message["method"].is_null() {
                true => whole(202, "text/plain", String::new()),
                false if json_bodies => {
                    let body = outgoing.recv().await.unwrap_or_default();
                    let (status, body) = body.strip_prefix("!400 ").map_or((200, &*body), |body| (400, body));
                    whole(status, "application/json", body.into())
                }
                false => events("", outgoing, true),
            };
            if message["method"] == "initialize" {
                response.headers_mut().insert("mcp-session-id", session.parse().unwrap());
            }
            response
        }
        _ => whole(405, "text/plain", String::new()),
    }
}

pub fn whole(status: u16, media_type: &str, body: String) -> Response {
    let response = hyper::Response::builder().status(status).header("content-type", media_type);
    response.body(Full::from(body).boxed_unsync()).unwrap()
}

/// The text `!exit` ends the stream early.
fn events(opening: &str, outgoing: mpsc::UnboundedReceiver<String>, ends_with_answer: bool) -> Response {
    let rest = stream::unfold(Some(outgoing), move |outgoing| async move {
        let mut outgoing = outgoing?;
        let text = outgoing.recv().await.filter(|text| !text.starts_with("!exit"))?;
        let is_last =
            ends_with_answer && serde_json::from_str::<Value>(&text).is_ok_and(|sent| sent["method"].is_null());
        Some((format!("data: {text}\n\n"), (!is_last).then_some(outgoing)))
    });
    let frames = stream::iter([opening.to_owned()]).chain(rest).map(|text| Ok(Frame::data(Bytes::from(text))));
    let response = hyper::Response::builder().header("content-type", "text/event-stream; charset=utf-8");
    response.body(StreamBody::new(frames).boxed_unsync()).unwrap()
}
