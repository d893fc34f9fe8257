//! The Streamable HTTP transport of a mock server. Each session is a separate instance.

use super::{
    SESSION_ID_HEADER,
    payload::{LineDecoder, encode_message},
    server::{Handler, Instance, Peer, Transport},
};
use anyhow::{Context, Result};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use http_body_util::{BodyExt, Empty, StreamBody, combinators::UnsyncBoxBody};
use hyper::{
    Method, Request, StatusCode,
    body::{Frame, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use std::{collections::HashMap, net::Ipv4Addr, sync::Arc};
use tokio::{
    net::TcpSocket,
    sync::{Mutex, mpsc},
};

/// The gateway opens one connection for each concurrent call.
const LISTEN_BACKLOG: u32 = 1024;

type Response = hyper::Response<UnsyncBoxBody<Bytes, !>>;

struct HttpServer<H, F> {
    transport: Transport,
    create_handler: F,
    sessions: Mutex<HashMap<String, Arc<Instance<H>>>>,
}

pub async fn serve_http<H: Handler>(
    port: u16,
    transport: Transport,
    create_handler: impl Fn() -> H + Send + Sync + 'static,
) -> Result<()> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    let listener = socket.listen(LISTEN_BACKLOG)?;
    let server = Arc::new(HttpServer { transport, create_handler, sessions: Mutex::default() });
    loop {
        let (connection, _) = listener.accept().await?;
        connection.set_nodelay(true)?;
        let server = server.clone();
        let service = service_fn(move |request| server.clone().handle_request(request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(connection), service));
    }
}

impl<H: Handler, F: Fn() -> H> HttpServer<H, F> {
    async fn handle_request(self: Arc<Self>, request: Request<Incoming>) -> Result<Response> {
        let session_id = request.headers().get(SESSION_ID_HEADER).map(|id| id.to_str()).transpose()?;
        let instance = match session_id {
            Some(id) => self.sessions.lock().await.get(id).cloned(),
            None => Some(Instance::new((self.create_handler)(), self.transport)),
        };
        let Some(instance) = instance else { return create_empty_response(StatusCode::NOT_FOUND) };
        match (request.method(), session_id) {
            (&Method::POST, _) => self.handle_post(instance, request.into_body()).await,
            (&Method::GET, Some(_)) => {
                let (stream, outgoing) = mpsc::unbounded_channel();
                *instance.standalone_stream.lock().await = Some(stream);
                create_sse_response(outgoing)
            }
            (&Method::DELETE, Some(id)) => {
                self.sessions.lock().await.remove(id);
                create_empty_response(StatusCode::OK)
            }
            _ => create_empty_response(StatusCode::METHOD_NOT_ALLOWED),
        }
    }

    async fn handle_post(&self, instance: Arc<Instance<H>>, mut body: Incoming) -> Result<Response> {
        let mut decoder = LineDecoder::default();
        let mut text = String::new();
        while let Some(frame) = body.frame().await {
            text.extend(decoder.decode_chunk(&frame?.into_data().unwrap_or_default()));
        }
        let message: Value = serde_json::from_str(&(text + &decoder.take_line()))?;
        let is_request = !message["id"].is_null() && !message["method"].is_null();
        let starts_session = message["method"] == "initialize" && !self.transport.is_stateless();
        let (stream, mut outgoing) = mpsc::unbounded_channel();
        tokio::spawn(Peer { instance: instance.clone(), stream }.handle_message(message));
        let mut response = match self.transport {
            _ if !is_request => create_empty_response(StatusCode::ACCEPTED)?,
            Transport::HttpJson => loop {
                let message = outgoing.recv().await.context("the handler sent no response")?;
                if message["method"].is_null() {
                    break create_json_response(&message)?;
                }
            },
            _ => create_sse_response(outgoing)?,
        };
        if starts_session {
            let id = fastrand::u64(..).to_string();
            response.headers_mut().insert(SESSION_ID_HEADER, id.parse()?);
            self.sessions.lock().await.insert(id, instance);
        }
        Ok(response)
    }
}

fn create_empty_response(status: StatusCode) -> Result<Response> {
    Ok(hyper::Response::builder().status(status).body(Empty::new().boxed_unsync())?)
}

fn create_json_response(message: &Value) -> Result<Response> {
    let chunks = encode_message(message.to_string());
    let content_length: usize = chunks.iter().map(Bytes::len).sum();
    let mut response = create_streaming_response("application/json", stream::iter(chunks))?;
    response.headers_mut().insert("content-length", content_length.into());
    Ok(response)
}

/// The stream ends when every sender of `outgoing` is dropped.
fn create_sse_response(mut outgoing: mpsc::UnboundedReceiver<Value>) -> Result<Response> {
    let messages = stream::poll_fn(move |context| outgoing.poll_recv(context));
    let chunks = messages.flat_map(|message| stream::iter(encode_message(format!("data: {message}\n\n"))));
    create_streaming_response("text/event-stream", chunks)
}

fn create_streaming_response(media_type: &str, chunks: impl Stream<Item = Bytes> + Send + 'static) -> Result<Response> {
    let body = StreamBody::new(chunks.map(|chunk| Ok(Frame::data(chunk))));
    Ok(hyper::Response::builder().header("content-type", media_type).body(body.boxed_unsync())?)
}
