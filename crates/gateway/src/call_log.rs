//! What is told of each call of a tool, prompt or resource. `dispatch/record.rs` tells it.

use std::time::{Duration, SystemTime};

use futures_util::future::BoxFuture;
use toolbay_wire::{Json, Object};

use crate::Caller;

pub trait CallLog: Send + Sync {
    /// What a new call has to wait for while the log is behind. The wait must end of itself.
    fn wait_for_room(&self) -> Option<BoxFuture<'_, ()>>;

    /// Must not wait.
    fn record(&self, call: CallRecord<'_>);
}

pub struct CallRecord<'a> {
    pub began: SystemTime,
    pub took: Duration,
    pub caller: &'a Caller,
    pub profile: &'a str,
    /// `tool`, `prompt` or `resource`.
    pub kind: &'static str,
    pub server: Option<&'a str>,
    /// The name or URI as the client gave it, of any length.
    pub subject: &'a str,
    pub outcome: Outcome,
    /// Who or what decided, if the call needed approval.
    pub approver: Option<&'a str>,
    /// Why the call did not succeed.
    pub cause: Option<&'a str>,
    pub request_bytes: usize,
    pub result_bytes: usize,
    /// The arguments and the result, where the profile asks to keep them.
    pub payload: Option<(&'a PayloadPrefix, Option<&'a PayloadPrefix>)>,
}

/// A bounded copy of the start of a JSON value. Unlike a slice, it does not keep the message's buffer allocated.
#[derive(Default)]
pub struct PayloadPrefix {
    pub bytes: Vec<u8>,
    pub is_truncated: bool,
}

impl PayloadPrefix {
    pub const MAX_BYTES: usize = 72 << 10;

    pub fn from_json(json: &Json) -> Self {
        let mut prefix = Self::default();
        prefix.append_bytes(json.bytes());
        prefix
    }

    pub fn from_object(object: &Object) -> Self {
        let mut prefix = Self::default();
        prefix.append_bytes(b"{");
        for (index, (key, value)) in object.iter().enumerate() {
            if prefix.is_truncated {
                break;
            }
            prefix.append_bytes(if index == 0 { b"" } else { b"," });
            prefix.append_bytes(Json::from(&*key).bytes());
            prefix.append_bytes(b":");
            prefix.append_bytes(value.bytes());
        }
        prefix.append_bytes(b"}");
        prefix
    }

    fn append_bytes(&mut self, bytes: &[u8]) {
        let length = bytes.len().min(Self::MAX_BYTES - self.bytes.len());
        self.bytes.extend_from_slice(&bytes[..length]);
        self.is_truncated |= length < bytes.len();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Ok,
    /// The tool said that it failed.
    Error,
    /// There is no result: the name is unknown, the server is down or silent, or it answered with an error.
    Failed,
    /// By a rule of the profile.
    Denied,
    /// It needed approval, and did not get it.
    Refused,
    Cancelled,
    /// A stateless client was asked for input, and its retry is another call.
    Asking,
}

impl Outcome {
    pub const ALL: [Self; 7] =
        [Self::Ok, Self::Error, Self::Failed, Self::Denied, Self::Refused, Self::Cancelled, Self::Asking];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Error => "error",
            Self::Failed => "failed",
            Self::Denied => "denied",
            Self::Refused => "refused",
            Self::Cancelled => "cancelled",
            Self::Asking => "asking",
        }
    }
}
