//! Reads a `text/event-stream`.

use std::time::Duration;

use bytes::{Buf, Bytes, BytesMut};

use crate::{Line, LineSplitter};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, PartialEq, Eq)]
pub struct ServerEvent {
    /// Empty when the event has no `event:` line.
    pub name: Bytes,
    pub data: Bytes,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("an event is over the size limit")]
pub struct EventTooLarge;

pub struct EventDecoder {
    lines: LineSplitter,
    limit: usize,
    is_at_start: bool,
    after_carriage_return: bool,
    name: Bytes,
    data: Data,
    id: Option<Bytes>,
    last_id: Option<Bytes>,
    retry: Option<Duration>,
}

/// Nearly every event has one `data:` line, which need not be copied.
enum Data {
    None,
    One(Bytes),
    Joined(BytesMut),
}

impl EventDecoder {
    pub fn new(limit: usize) -> Self {
        Self {
            lines: LineSplitter::new(limit.saturating_add("data: ".len())),
            limit,
            is_at_start: true,
            after_carriage_return: false,
            name: Bytes::new(),
            data: Data::None,
            id: None,
            last_id: None,
            retry: None,
        }
    }

    /// The id of the last complete event, to resume from.
    pub fn last_id(&self) -> Option<&Bytes> {
        self.last_id.as_ref()
    }

    /// How long the server asked us to wait before reconnecting.
    pub fn retry(&self) -> Option<Duration> {
        self.retry
    }

    /// The size of the incomplete event.
    pub fn buffered_bytes(&self) -> usize {
        let data_length = match &self.data {
            Data::None => 0,
            Data::One(data) => data.len(),
            Data::Joined(data) => data.len(),
        };
        data_length + self.lines.unfinished()
    }

    /// Takes the next bytes of the stream, in which CR, LF and CRLF all end a line.
    pub fn feed(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if std::mem::take(&mut self.after_carriage_return) {
                bytes = bytes.strip_prefix(b"\n").unwrap_or(bytes);
            }
            let Some(at) = memchr::memchr(b'\r', bytes) else { return self.lines.buffer().extend_from_slice(bytes) };
            self.lines.buffer().extend_from_slice(&bytes[..at]);
            self.lines.finish();
            self.after_carriage_return = true;
            bytes = &bytes[at + 1..];
        }
    }

    pub fn next_event(&mut self) -> Result<Option<ServerEvent>, EventTooLarge> {
        while let Some(line) = self.lines.next_line() {
            let Line::Whole(mut line) = line else { return Err(EventTooLarge) };
            if std::mem::take(&mut self.is_at_start) && line.starts_with(BYTE_ORDER_MARK) {
                line.advance(BYTE_ORDER_MARK.len());
            }
            if !line.is_empty() {
                self.read_field(&line)?;
                continue;
            }
            self.last_id = self.id.take().or(self.last_id.take()).filter(|id| !id.is_empty());
            let name = std::mem::take(&mut self.name);
            match std::mem::replace(&mut self.data, Data::None) {
                Data::None => {}
                Data::One(data) => return Ok(Some(ServerEvent { name, data })),
                Data::Joined(data) => return Ok(Some(ServerEvent { name, data: data.freeze() })),
            }
        }
        Ok(None)
    }

    fn read_field(&mut self, line: &Bytes) -> Result<(), EventTooLarge> {
        let colon = memchr::memchr(b':', line).unwrap_or(line.len());
        let rest = line.get(colon + 1..).unwrap_or_default();
        let value = line.slice_ref(rest.strip_prefix(b" ").unwrap_or(rest));
        match &line[..colon] {
            b"event" => self.name = value,
            b"id" if !value.contains(&0) => self.id = Some(Bytes::copy_from_slice(&value)),
            b"retry" if value.iter().all(u8::is_ascii_digit) => {
                let millis = str::from_utf8(&value).ok().and_then(|text| text.parse().ok());
                self.retry = millis.map(Duration::from_millis).or(self.retry);
            }
            b"data" => return self.append_data(value),
            _ => {}
        }
        Ok(())
    }

    fn append_data(&mut self, value: Bytes) -> Result<(), EventTooLarge> {
        let mut joined = match std::mem::replace(&mut self.data, Data::None) {
            Data::None if value.len() > self.limit => return Err(EventTooLarge),
            Data::None => {
                self.data = Data::One(value);
                return Ok(());
            }
            Data::One(first) => first[..].into(),
            Data::Joined(joined) => joined,
        };
        if joined.len() + value.len() >= self.limit {
            return Err(EventTooLarge);
        }
        joined.extend_from_slice(b"\n");
        joined.extend_from_slice(&value);
        self.data = Data::Joined(joined);
        Ok(())
    }
}
