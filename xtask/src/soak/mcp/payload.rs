//! Large payloads that are never allocated or parsed, because xtask is built without optimization.
//!
//! A message holds only a placeholder. `encode_message` inserts slices of one shared buffer after it, and `LineDecoder`
//! compares them with that buffer and removes them. A received placeholder that equals the one sent was thus intact.

use bytes::Bytes;
use fastrand::Rng;
use std::{mem::take, sync::LazyLock};

const PLACEHOLDER_PREFIX: &str = "<payload:";
/// Prime, so that dropping or repeating a power-of-two block changes the bytes that follow.
const PERIOD: usize = 65_521;
const MAX_SLICE_BYTES: usize = 8 * PERIOD;

static PATTERN: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut random = Rng::with_seed(0);
    let period: Vec<_> = (0..PERIOD).map(|_| random.u8(b'a'..=b'z')).collect();
    period.repeat(MAX_SLICE_BYTES / PERIOD + 1)
});

/// `length` bytes of the periodic pattern, starting at `offset`. Each call uses its own `offset`.
#[derive(Clone, Copy, Default)]
pub struct Payload {
    pub offset: usize,
    pub length: usize,
}

impl Payload {
    pub fn to_placeholder(self) -> String {
        format!("{PLACEHOLDER_PREFIX}{}:{}>", self.offset, self.length)
    }

    /// Returns the first placeholder's payload, and the index after that placeholder.
    fn find_placeholder(text: &str) -> Option<(Self, usize)> {
        let (fields, suffix) = text.split_once(PLACEHOLDER_PREFIX)?.1.split_once('>')?;
        let (offset, length) = fields.split_once(':')?;
        Some((Self { offset: offset.parse().ok()?, length: length.parse().ok()? }, text.len() - suffix.len()))
    }

    /// Removes and returns at most `max_bytes` from the start.
    fn take_slice(&mut self, max_bytes: usize) -> &'static [u8] {
        let slice = &PATTERN[self.offset % PERIOD..][..self.length.min(max_bytes).min(MAX_SLICE_BYTES)];
        self.offset += slice.len();
        self.length -= slice.len();
        slice
    }
}

pub fn encode_message(text: String) -> Vec<Bytes> {
    let Some((mut payload, end_index)) = Payload::find_placeholder(&text) else { return vec![text.into()] };
    let text = Bytes::from(text);
    let mut chunks = vec![text.slice(..end_index)];
    while payload.length > 0 {
        chunks.push(Bytes::from_static(payload.take_slice(usize::MAX)));
    }
    chunks.push(text.slice(end_index..));
    chunks
}

#[derive(Default)]
pub struct LineDecoder {
    line: Vec<u8>,
    remaining: Payload,
    is_corrupt: bool,
}

impl LineDecoder {
    /// Returns the lines that `chunk` completes. A payload that differs leaves ` corrupt` after its placeholder.
    pub fn decode_chunk(&mut self, mut chunk: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        while let Some((&byte, rest)) = chunk.split_first() {
            if self.is_in_payload() {
                let expected = self.remaining.take_slice(chunk.len());
                self.is_corrupt |= !chunk.starts_with(expected);
                chunk = &chunk[expected.len()..];
                continue;
            }
            if take(&mut self.is_corrupt) {
                self.line.extend(b" corrupt");
            }
            chunk = rest;
            self.line.push(byte);
            if byte == b'\n' {
                lines.push(self.take_line());
            } else if byte == b'>'
                && let Some((payload, end_index)) = str::from_utf8(&self.line).ok().and_then(Payload::find_placeholder)
                && end_index == self.line.len()
            {
                self.remaining = payload;
            }
        }
        lines
    }

    pub fn is_in_payload(&self) -> bool {
        self.remaining.length > 0
    }

    /// Returns the text after the last line feed.
    pub fn take_line(&mut self) -> String {
        String::from_utf8_lossy(&take(&mut self.line)).trim_end().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode_in_chunks(bytes: &[u8], chunk_size: usize) -> Vec<String> {
        let mut decoder = LineDecoder::default();
        bytes.chunks(chunk_size).flat_map(|chunk| decoder.decode_chunk(chunk)).collect()
    }

    #[test]
    fn only_an_intact_payload_decodes_to_its_placeholder() {
        let line = format!("a > {} b", Payload { offset: 7, length: 1_200_000 }.to_placeholder());
        let mut bytes = encode_message(format!("{line}\n")).concat();
        assert_eq!(bytes.len(), line.len() + 1_200_001);
        for chunk_size in [5, 4096, bytes.len()] {
            assert_eq!(decode_in_chunks(&bytes, chunk_size), [line.as_str()]);
        }
        bytes[600_000] = b'0';
        assert_eq!(decode_in_chunks(&bytes, 4096), [line.replace(" b", " corrupt b")]);
    }
}
