//! The JSON-RPC envelope, and how it is written.

mod parse;

pub use parse::{Invalid, Received, Role};

use crate::{Fault, Frame, Framing, Guard, Json, Method, Object, json::Rebinder};

pub type Reply = Result<Object, Fault>;

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Request(Request),
    Notification(Notification),
    Response(Response),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub id: Json,
    pub method: Method,
    pub params: Object,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Notification {
    pub method: Method,
    pub params: Object,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    /// Null when the request's id could not be read.
    pub id: Json,
    pub reply: Reply,
}

/// What one line or body holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Packet<T = Message> {
    One(T),
    Batch(Vec<T>),
}

impl Message {
    pub fn request(id: impl Into<Json>, method: Method, params: Object) -> Self {
        Self::Request(Request { id: id.into(), method, params })
    }

    pub fn notification(method: Method, params: Object) -> Self {
        Self::Notification(Notification { method, params })
    }

    pub fn response(id: Json, reply: Reply) -> Self {
        Self::Response(Response { id, reply })
    }

    /// Tells a peer to stop work on one of our requests.
    pub fn cancellation(id: u64, reason: Option<Json>) -> Self {
        let mut params = Object::new().with("requestId", id);
        if let Some(reason) = reason {
            params.set("reason", reason);
        }
        Self::notification(Method::Cancelled, params)
    }

    pub fn write(&self, frame: &mut Frame, framing: Framing) {
        frame.framed(framing, |frame| {
            frame.copy(br#"{"jsonrpc":"2.0""#);
            match self {
                Self::Request(Request { id, method, params }) => {
                    write_id(frame, id);
                    write_call(frame, method, params);
                }
                Self::Notification(Notification { method, params }) => write_call(frame, method, params),
                Self::Response(Response { id, reply }) => {
                    write_id(frame, id);
                    frame.copy(if reply.is_ok() { br#","result":"# } else { br#","error":"# });
                    reply.as_ref().unwrap_or_else(|fault| fault.as_object()).write(frame);
                }
            }
            frame.copy(b"}");
        });
    }

    /// The size of `params`, `result` or `error`.
    pub fn payload_size(&self) -> usize {
        match self {
            Self::Request(Request { params, .. }) | Self::Notification(Notification { params, .. }) => params.size(),
            Self::Response(Response { reply, .. }) => reply.as_ref().unwrap_or_else(|fault| fault.as_object()).size(),
        }
    }

    pub fn to_frame(&self) -> Frame {
        let mut frame = Frame::default();
        self.write(&mut frame, Framing::Bare);
        frame
    }
}

impl Packet<Received> {
    /// Keeps `guard` alive for as long as any large value is. Small values stop referring to the parsed buffer.
    pub fn attach_guard(&mut self, guard: Guard) {
        let mut rebinder = Rebinder::new(guard);
        for message in self.messages_mut().iter_mut().flatten() {
            let (id, payload) = match message {
                Message::Request(Request { id, params, .. }) => (Some(id), Some(params)),
                Message::Notification(Notification { params, .. }) => (None, Some(params)),
                Message::Response(Response { id, reply }) => (Some(id), reply.as_mut().ok()),
            };
            if let Some(id) = id {
                rebinder.rebind_value(id);
            }
            if let Some(payload) = payload {
                payload.rebind(&mut rebinder);
            }
        }
    }

    pub fn messages_mut(&mut self) -> &mut [Received] {
        match self {
            Self::One(message) => std::slice::from_mut(message),
            Self::Batch(messages) => messages,
        }
    }
}

impl Packet {
    pub fn payload_size(&self) -> usize {
        match self {
            Self::One(message) => message.payload_size(),
            Self::Batch(messages) => messages.iter().map(Message::payload_size).sum(),
        }
    }

    pub fn to_frame(&self, framing: Framing) -> Frame {
        let mut frame = Frame::default();
        self.write(&mut frame, framing);
        frame
    }

    pub fn write(&self, frame: &mut Frame, framing: Framing) {
        match self {
            Self::One(message) => message.write(frame, framing),
            Self::Batch(messages) => frame.framed(framing, |frame| {
                frame.copy(b"[");
                for (index, message) in messages.iter().enumerate() {
                    frame.copy(if index == 0 { b"" } else { b"," });
                    message.write(frame, Framing::Bare);
                }
                frame.copy(b"]");
            }),
        }
    }
}

impl From<Message> for Packet {
    fn from(message: Message) -> Self {
        Self::One(message)
    }
}

fn write_id(frame: &mut Frame, id: &Json) {
    frame.copy(br#","id":"#);
    frame.share(id.bytes());
}

fn write_call(frame: &mut Frame, method: &Method, params: &Object) {
    frame.copy(br#","method":"#);
    if let Method::Other(name) = method {
        frame.share(Json::from(&**name).bytes());
    } else {
        frame.copy(b"\"");
        frame.copy(method.as_str().as_bytes());
        frame.copy(b"\"");
    }
    if !params.is_empty() {
        frame.copy(br#","params":"#);
        params.write(frame);
    }
}
