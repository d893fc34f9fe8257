//! W3C trace context, between HTTP headers and `_meta`, where it has the same three names. We are no span ourselves.

use http::{HeaderMap, HeaderName, HeaderValue};
use toolbay_wire::{Message, Object, Packet, Received, meta};

const PARENT: &str = "traceparent";
const STATE: &str = "tracestate";
pub const BAGGAGE: &str = "baggage";
/// What W3C Baggage asks everyone to carry. A longer header could make a server refuse the call.
const LONGEST_VALUE: usize = 8192;

/// Copies the headers into each request that has no context of its own.
pub fn from_headers(headers: &HeaderMap, mut packet: Packet<Received>) -> Packet<Received> {
    if !headers.keys().any(|name| matches!(name.as_str(), PARENT | BAGGAGE)) {
        return packet;
    }
    let context = usable(|name| {
        let lines = headers.get_all(name).iter().map(|line| line.to_str().ok());
        Some(lines.collect::<Option<Vec<_>>>()?.join(","))
    });
    for message in packet.messages_mut() {
        if let Ok(Message::Request(request)) = message {
            meta::edit(&mut request.params, |meta| adopt(meta, &context));
        }
    }
    packet
}

/// A state belongs to its parent, so the two come from one place.
fn adopt(meta: &mut Object, context: &[(&'static str, String)]) {
    let (has_parent, has_baggage) = (meta.contains(PARENT), meta.contains(BAGGAGE));
    for (name, value) in context {
        if !(if *name == BAGGAGE { has_baggage } else { has_parent }) {
            meta.set(name, &**value);
        }
    }
}

/// The headers for a request that goes to a server.
pub fn to_headers(message: &Message) -> Vec<(HeaderName, HeaderValue)> {
    let Message::Request(request) = message else { return Vec::new() };
    let traced = request.params.get(meta::META).filter(|meta| meta.mentions(PARENT) || meta.mentions(BAGGAGE));
    let Some(meta) = traced.and_then(|meta| meta.as_object()) else { return Vec::new() };
    let header = |(name, value): (_, String)| Some((HeaderName::from_static(name), value.try_into().ok()?));
    usable(|name| meta.text(name).map(Into::into)).into_iter().filter_map(header).collect()
}

fn usable(find: impl Fn(&str) -> Option<String>) -> Vec<(&'static str, String)> {
    let fits = |value: &String| (1..=LONGEST_VALUE).contains(&value.len()) && value.is_ascii();
    let member = |name| Some((name, find(name).filter(fits)?));
    let parent = member(PARENT).filter(|(_, value)| is_parent(value));
    let state = parent.as_ref().and_then(|_| member(STATE));
    [parent, state, member(BAGGAGE)].into_iter().flatten().collect()
}

/// A version after `00` may have further fields.
fn is_parent(value: &str) -> bool {
    let fields: Vec<_> = value.split('-').collect();
    let [version, trace, span, flags, ref further @ ..] = fields[..] else { return false };
    let is_hex = |field: &str, length| {
        field.len() == length && field.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
    };
    let is_id = |field: &str, length| is_hex(field, length) && field.bytes().any(|digit| digit != b'0');
    let is_version = is_hex(version, 2) && version != "ff" && (version != "00" || further.is_empty());
    is_version && is_id(trace, 32) && is_id(span, 16) && is_hex(flags, 2)
}
