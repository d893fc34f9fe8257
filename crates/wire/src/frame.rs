//! Bytes on their way out: small pieces are copied together, large payloads are shared and never copied.

use std::{any::Any, collections::VecDeque, io::IoSlice, sync::Arc};

use bytes::{Buf, Bytes, BytesMut};

/// Payloads from this size up cost less to send as their own slice than to copy.
const SHARE_FROM: usize = 8 << 10;

/// A value that is dropped with the last of the bytes that it is attached to, such as a memory reservation.
pub type Guard = Arc<dyn Any + Send + Sync>;

/// How messages are set apart in a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// One message is the whole body.
    Bare,
    Lines,
    Events,
}

#[derive(Clone, Debug, Default)]
pub struct Frame {
    pieces: VecDeque<Bytes>,
    pieces_len: usize,
    tail: BytesMut,
    guards: Vec<Guard>,
}

impl Frame {
    pub fn len(&self) -> usize {
        self.pieces_len + self.tail.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn copy(&mut self, bytes: &[u8]) {
        if self.tail.capacity() == 0 {
            self.tail.reserve(512);
        }
        self.tail.extend_from_slice(bytes);
    }

    pub fn share(&mut self, bytes: &Bytes) {
        if bytes.len() < SHARE_FROM {
            return self.copy(bytes);
        }
        self.pieces_len += self.tail.len() + bytes.len();
        if !self.tail.is_empty() {
            self.pieces.push_back(self.tail.split().freeze());
        }
        self.pieces.push_back(bytes.clone());
    }

    pub fn append(&mut self, other: Self) {
        other.pieces.iter().for_each(|piece| self.share(piece));
        self.copy(&other.tail);
        self.guards.extend(other.guards);
    }

    pub fn attach_guard(&mut self, guard: Guard) {
        self.guards.push(guard);
    }

    /// A message holds no line break, so this is `false` for a frame that ends inside one.
    pub fn ends_line(&self) -> bool {
        self.tail.last().or_else(|| self.pieces.back()?.last()) == Some(&b'\n')
    }

    /// Of the payloads that are shared rather than copied.
    pub fn find_largest_piece(&self) -> Option<&Bytes> {
        self.pieces.iter().max_by_key(|piece| piece.len())
    }

    /// Removes the first contiguous piece, without copying it.
    pub fn pop_piece(&mut self) -> Option<Bytes> {
        let shared = self.pieces.pop_front().inspect(|piece| self.pieces_len -= piece.len());
        shared.or_else(|| (!self.tail.is_empty()).then(|| self.tail.split().freeze()))
    }

    pub fn into_bytes(mut self) -> Bytes {
        if self.pieces.is_empty() { self.tail.freeze() } else { self.copy_to_bytes(self.len()) }
    }

    pub(crate) fn framed(&mut self, framing: Framing, write: impl FnOnce(&mut Self)) {
        let (before, after): (&[u8], &[u8]) = match framing {
            Framing::Bare => (b"", b""),
            Framing::Lines => (b"", b"\n"),
            Framing::Events => (b"event: message\ndata: ", b"\n\n"),
        };
        self.copy(before);
        write(self);
        self.copy(after);
    }
}

impl From<&str> for Frame {
    fn from(text: &str) -> Self {
        Self { tail: text.into(), ..Self::default() }
    }
}

impl From<Bytes> for Frame {
    fn from(bytes: Bytes) -> Self {
        let mut frame = Self::default();
        frame.share(&bytes);
        frame
    }
}

impl Buf for Frame {
    fn remaining(&self) -> usize {
        self.len()
    }

    fn chunk(&self) -> &[u8] {
        self.pieces.front().map_or(&self.tail, |piece| piece)
    }

    fn chunks_vectored<'a>(&'a self, slots: &mut [IoSlice<'a>]) -> usize {
        let chunks = self.pieces.iter().map(|piece| &piece[..]).chain([&self.tail[..]]);
        let chunks = chunks.filter(|chunk| !chunk.is_empty());
        slots.iter_mut().zip(chunks).map(|(slot, chunk)| *slot = IoSlice::new(chunk)).count()
    }

    fn advance(&mut self, mut count: usize) {
        while let Some(piece) = self.pieces.front_mut() {
            let step = count.min(piece.len());
            piece.advance(step);
            self.pieces_len -= step;
            count -= step;
            if !piece.is_empty() {
                return;
            }
            self.pieces.pop_front();
        }
        self.tail.advance(count);
    }
}
