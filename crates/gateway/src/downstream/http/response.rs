//! HTTP responses: a whole body, an event stream, or a refusal that says why.

use std::{
    future::ready,
    io,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use futures_util::{Stream, StreamExt, stream::BoxStream};
use http::{HeaderName, HeaderValue, StatusCode, header};
use hyper::body::SizeHint;
use tokio_util::sync::CancellationToken;
use toolbay_wire::{Fault, Frame, Framing, Json, Message, Packet};

use crate::{budget::Output, headers::EVENT_STREAM, outbox::Outbox};

/// How long a stream may be silent before a comment is sent, to keep proxies and clients from giving it up.
pub const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// An empty comment of an event stream, which clients pass over.
pub const COMMENT: &str = ":\n\n";

pub type Response = http::Response<Body>;

pub enum Body {
    Whole(Frame),
    Stream(BoxStream<'static, Frame>),
}

pub fn empty(status: StatusCode) -> Response {
    let mut response = Response::new(Body::Whole(Frame::default()));
    *response.status_mut() = status;
    response
}

pub fn json(status: StatusCode, packet: &Packet) -> Response {
    stored_json(status, Output::Memory(packet.to_frame(Framing::Bare)))
}

pub fn stored_json(status: StatusCode, output: Output) -> Response {
    let body = match output {
        Output::Memory(frame) => Body::Whole(frame),
        spilled => Body::Stream(end_at_error(spilled.into_frames()).boxed()),
    };
    typed(status, "application/json", body)
}

/// Whatever followed a truncated message would be read as a part of it.
fn end_at_error(frames: impl Stream<Item = io::Result<Frame>>) -> impl Stream<Item = Frame> {
    frames.scan((), |(), frame| {
        ready(frame.inspect_err(|error| tracing::warn!("could not read a spill file: {error}")).ok())
    })
}

pub fn document(value: &serde_json::Value) -> Response {
    typed(StatusCode::OK, "application/json", Body::Whole(Frame::from(&*value.to_string())))
}

/// Streams `opening` and then an outbox, until that closes or `stop` is cancelled. `guard` lives as long as the stream.
pub fn events(opening: &str, outbox: Outbox, stop: CancellationToken, guard: impl Send + 'static) -> Response {
    let rest = futures_util::stream::unfold((outbox, stop, guard), |(outbox, stop, guard)| async move {
        let next = stop.run_until_cancelled(tokio::time::timeout(KEEP_ALIVE, outbox.take())).await?;
        Some((next.unwrap_or_else(|_| Some(Output::Memory(COMMENT.into())))?, (outbox, stop, guard)))
    });
    let rest = end_at_error(rest.flat_map(Output::into_frames));
    let opening = futures_util::stream::iter((!opening.is_empty()).then(|| Frame::from(opening)));
    let mut response = typed(StatusCode::OK, EVENT_STREAM, Body::Stream(opening.chain(rest).boxed()));
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache, no-transform"));
    response.headers_mut().insert(HeaderName::from_static("x-accel-buffering"), HeaderValue::from_static("no"));
    response
}

pub fn typed(status: StatusCode, media_type: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

/// An HTTP error whose body is a JSON-RPC error.
pub struct Refusal {
    status: StatusCode,
    id: Json,
    fault: Fault,
    header: Option<Box<(HeaderName, HeaderValue)>>,
}

impl Refusal {
    pub fn new(status: StatusCode, cause: impl AsRef<str>) -> Self {
        Self { status, id: Json::NULL, fault: Fault::invalid_request(cause), header: None }
    }

    pub fn bad_request(id: &Json, fault: Fault) -> Self {
        Self { status: StatusCode::BAD_REQUEST, id: id.clone(), fault, header: None }
    }

    pub fn method_not_allowed(allowed: &'static str) -> Self {
        Self::new(StatusCode::METHOD_NOT_ALLOWED, format!("this path takes {allowed}"))
            .with_header(header::ALLOW, allowed)
    }

    pub fn over_limit(fault: Fault) -> Self {
        Self {
            status: StatusCode::SERVICE_UNAVAILABLE,
            id: Json::NULL,
            fault,
            header: Some(Box::new((header::RETRY_AFTER, HeaderValue::from_static("5")))),
        }
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    pub fn with_header(self, name: HeaderName, value: impl TryInto<HeaderValue>) -> Self {
        Self { header: value.try_into().ok().map(|value| Box::new((name, value))), ..self }
    }

    pub fn answering(self, id: &Json) -> Self {
        Self { id: id.clone(), ..self }
    }

    pub fn into_response(self) -> Response {
        let mut response = json(self.status, &Message::response(self.id, Err(self.fault)).into());
        response.headers_mut().extend(self.header.map(|header| *header));
        response
    }
}

impl hyper::body::Body for Body {
    type Data = Frame;
    type Error = !;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<hyper::body::Frame<Frame>, !>>> {
        let next = match &mut *self {
            Self::Whole(frame) => Poll::Ready((!frame.is_empty()).then(|| std::mem::take(frame))),
            Self::Stream(stream) => stream.poll_next_unpin(context),
        };
        next.map(|frame| frame.map(|frame| Ok(hyper::body::Frame::data(frame))))
    }

    fn is_end_stream(&self) -> bool {
        matches!(self, Self::Whole(frame) if frame.is_empty())
    }

    fn size_hint(&self) -> SizeHint {
        match self {
            Self::Whole(frame) => SizeHint::with_exact(frame.len() as u64),
            Self::Stream(_) => SizeHint::default(),
        }
    }
}
