//! Finds whose message it was when the message is too large or malformed, so that they need not wait for a timeout.

use bytes::Bytes;
use memchr::memmem;

use crate::{Fault, Invalid, Json, Role, json::Scanner};

/// How much of each end of a message is looked at.
pub(crate) const EDGE: usize = 512;

impl Invalid {
    /// Reads the envelope from a message's two ends: SDKs write the id either before the payload or after it.
    pub fn salvage(head: &Bytes, tail: &Bytes, fault: Fault) -> Self {
        let mut clues = Clues::default();
        if !clues.gather(&head.slice(..head.len().min(EDGE))) {
            let tail = &tail[tail.len().saturating_sub(EDGE)..];
            // A key belongs to the envelope if what follows it closes with exactly the last brace.
            let closings = memmem::find_iter(tail, b",\"").map(|comma| [b"{", &tail[comma + 1..]].concat());
            if let Some(closing) = closings.filter_map(|text| Json::parse(text).ok()).next() {
                clues.gather(closing.bytes());
            }
        }
        match (clues.is_json_rpc, clues.role) {
            (true, Some(role)) => Self { id: clues.id.unwrap_or(Json::NULL), role, fault },
            _ => Self::unidentified(fault),
        }
    }
}

#[derive(Default)]
struct Clues {
    is_json_rpc: bool,
    id: Option<Json>,
    role: Option<Role>,
}

impl Clues {
    /// Reads members until the text breaks off, and says whether there is no point in reading on.
    fn gather(&mut self, text: &Bytes) -> bool {
        let mut scanner = Scanner::new(text);
        let is_object = scanner.peek() == Some(b'{');
        let _broken = scanner.members(|scanner, key| {
            match key {
                b"jsonrpc" => self.is_json_rpc = true,
                b"method" | b"params" => self.role = Some(Role::Request),
                b"result" | b"error" => self.role = self.role.or(Some(Role::Response)),
                _ => {}
            }
            let value = scanner.value()?;
            // A number at the very end may have been cut short.
            let is_id = key == b"id" && scanner.peek().is_some() && (value.is_string() || value.is_number());
            if is_id && self.id.is_none() {
                self.id = Json::parse(value.bytes().clone()).ok();
            }
            Ok(())
        });
        !is_object || (self.is_json_rpc && self.id.is_some() && self.role.is_some())
    }
}
