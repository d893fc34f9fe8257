//! Cuts a byte stream into lines, without copying them and without ever holding more than the limit.

use bytes::{Buf, Bytes, BytesMut};

use crate::salvage::EDGE;

const READ_SIZE: usize = 32 << 10;
/// A larger buffer is freed with its line, so that an idle stream holds no more than this.
const MAX_RETAINED_CAPACITY: usize = 256 << 10;

#[derive(Debug, PartialEq)]
pub enum Line {
    Whole(Bytes),
    /// The line has just passed the limit. The rest of it is skipped.
    Overflowing {
        head: Bytes,
    },
    /// The line that passed the limit has ended.
    Overflowed {
        head: Bytes,
        tail: Bytes,
    },
}

pub struct LineSplitter {
    buffer: BytesMut,
    limit: usize,
    searched: usize,
    last_large: usize,
    overflow: Option<Overflow>,
}

struct Overflow {
    head: Bytes,
    skipped: usize,
}

impl LineSplitter {
    pub fn new(limit: usize) -> Self {
        Self { buffer: BytesMut::new(), limit, searched: 0, last_large: 0, overflow: None }
    }

    /// The buffer to read into, with room to spare.
    pub fn buffer(&mut self) -> &mut BytesMut {
        let held = self.buffer.len();
        if self.buffer.capacity() - held < READ_SIZE / 8 {
            // Large lines come in runs: making room for one like the last saves copying it as it grows.
            let expected = if held > READ_SIZE / 2 { self.last_large.saturating_sub(held) } else { 0 };
            self.buffer.reserve(held.max(expected) + READ_SIZE);
        }
        &mut self.buffer
    }

    /// Ends the last line, at the end of the stream.
    pub fn finish(&mut self) {
        self.buffer.extend_from_slice(b"\n");
    }

    /// How much is held of a line that has yet to end.
    pub fn unfinished(&self) -> usize {
        self.searched
    }

    /// How much of an overflowing line has been skipped so far.
    pub fn skipped(&self) -> usize {
        self.overflow.as_ref().map_or(0, |overflow| overflow.skipped)
    }

    pub fn next_line(&mut self) -> Option<Line> {
        let Some(offset) = memchr::memchr(b'\n', &self.buffer[self.searched..]) else {
            let line = self.skip_excess();
            self.searched = self.buffer.len();
            return line;
        };
        let end = std::mem::take(&mut self.searched) + offset;
        let capacity = self.buffer.capacity();
        let mut line = self.buffer.split_to(end + 1).freeze();
        line.truncate(if line.ends_with(b"\r\n") { end - 1 } else { end });
        if line.len() > READ_SIZE {
            self.last_large = line.len();
        }
        if capacity > MAX_RETAINED_CAPACITY && self.buffer.len() < capacity / 2 {
            self.buffer = self.buffer[..].into();
            // A short line would keep the whole allocation alive.
            if line.len() < capacity / 4 {
                line = Bytes::copy_from_slice(&line);
            }
        }
        let head = match self.overflow.take() {
            Some(overflow) => overflow.head,
            None if line.len() > self.limit => line.clone(),
            None => return Some(Line::Whole(line)),
        };
        Some(Line::Overflowed { head, tail: line })
    }

    fn skip_excess(&mut self) -> Option<Line> {
        let excess = self.buffer.len().saturating_sub(EDGE);
        if let Some(overflow) = &mut self.overflow {
            overflow.skipped += excess;
            self.buffer.advance(excess);
            return None;
        }
        // The one byte more may be the `\r` of a line that just fits.
        if self.buffer.len() <= self.limit.saturating_add(1) {
            return None;
        }
        let head = Bytes::copy_from_slice(&self.buffer[..self.buffer.len().min(EDGE)]);
        self.buffer = self.buffer[excess..].into();
        self.overflow = Some(Overflow { head: head.clone(), skipped: excess });
        Some(Line::Overflowing { head })
    }
}
