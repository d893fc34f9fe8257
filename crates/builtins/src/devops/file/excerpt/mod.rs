//! Reads some lines of a file, from its start or its end, touching no more of it than it takes to find them.

use std::{
    fs::File,
    io::{self, Cursor, Read, Seek},
    ops::Range,
};

use tokio_util::sync::CancellationToken;

use super::holes::{self, check_is_text, without_holes};
use crate::{
    secrets,
    text::{Decoded, Form, read_range},
};

/// The most that one excerpt holds.
pub const MAX_BYTES: u64 = 64 << 10;
/// Files under /proc and /sys claim a small size and have another. This much of one is read.
const LARGEST_UNSIZED: u64 = 16 << 20;
/// How much of its start must look like text, whichever lines of a file are read.
const CHECKED_START: u64 = 1024;
/// How much on either side of an excerpt is looked at with it. A few lines may fit two encodings, or be the middle of a key.
const SURROUNDINGS: u64 = 4 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub skipped: u64,
    pub lines: u64,
    pub from_end: bool,
}

pub struct Excerpt {
    /// With `\n` for each line break.
    pub text: String,
    pub encoding: &'static str,
    pub size: u64,
    /// Whether the file goes on, in the direction of reading.
    pub has_more: bool,
    pub is_part_of_a_line: bool,
    pub is_near_a_key: bool,
}

pub fn of_file(mut file: File, span: Span, abandoned: &CancellationToken) -> io::Result<Excerpt> {
    let size = file.metadata()?.len();
    if size > MAX_BYTES {
        return Source::new(file, size, abandoned)?.excerpt(span);
    }
    let whole = read_range(&mut file, 0..LARGEST_UNSIZED)?;
    Source::new(Cursor::new(&whole), whole.len() as u64, abandoned)?.excerpt(span)
}

struct Source<'a, R> {
    reader: R,
    form: Form,
    /// The text, without its byte-order mark.
    body: Range<u64>,
    size: u64,
    abandoned: &'a CancellationToken,
}

/// The bytes of an excerpt.
struct Piece {
    start: u64,
    bytes: Vec<u8>,
    has_more: bool,
    is_part_of_a_line: bool,
}

impl<'a, R: Read + Seek> Source<'a, R> {
    fn new(mut reader: R, size: u64, abandoned: &'a CancellationToken) -> io::Result<Self> {
        let beginning = read_range(&mut reader, 0..CHECKED_START)?;
        let form = Form::of(&beginning);
        check_is_text(&form.decode(&beginning[form.start..]).text)?;
        Ok(Self { reader, form, body: form.start as u64..size - size % form.unit() as u64, size, abandoned })
    }

    fn excerpt(mut self, span: Span) -> io::Result<Excerpt> {
        let lines = usize::try_from(span.lines).unwrap_or(usize::MAX);
        let Piece { start, bytes, has_more, is_part_of_a_line } = if span.from_end {
            self.drop_last_hole()?;
            let end = self.skip_backwards(span.skipped)?;
            self.lines_before(end, lines)?
        } else {
            let start = self.skip_forwards(span.skipped)?;
            let start = self.skip_hole(start)?;
            self.lines_after(start, lines)?
        };
        let surroundings = self.decode_around(start..start + bytes.len() as u64)?;
        check_is_text(&surroundings.text)?;
        let encoding = surroundings.encoding.name();
        let is_near_a_key = secrets::holds_a_key(&surroundings.text);
        let text = without_holes(&surroundings.encoding.decode_without_bom_handling(&bytes).0).replace("\r\n", "\n");
        if text.is_empty() && span.skipped == 0 && self.size > self.form.unit() as u64 + self.body.start {
            return Err(io::Error::other("it is a binary file (it holds nothing but NUL bytes)"));
        }
        let text = if is_part_of_a_line { text.trim_matches(char::REPLACEMENT_CHARACTER).into() } else { text };
        Ok(Excerpt { text, encoding, size: self.size, has_more, is_part_of_a_line, is_near_a_key })
    }

    fn decode_around(&mut self, excerpt: Range<u64>) -> io::Result<Decoded> {
        let start = excerpt.start.saturating_sub(SURROUNDINGS).max(self.body.start);
        let bytes = self.block(start..(excerpt.end + SURROUNDINGS).min(self.body.end))?;
        let first = if start == self.body.start { 0 } else { self.form.first_character(&bytes) };
        Ok(self.form.decode(&bytes[first..]))
    }

    fn skip_hole(&mut self, mut position: u64) -> io::Result<u64> {
        while let block = self.block_after(position)?
            && let Some(length) = holes::skippable(block.iter(), self.form)
        {
            position += length;
        }
        Ok(position)
    }

    fn drop_last_hole(&mut self) -> io::Result<()> {
        while let (_, block) = self.block_before(self.body.end)?
            && let Some(length) = holes::skippable(block.iter().rev(), self.form)
        {
            self.body.end -= length;
        }
        // What is left of it would count as a line.
        if self.block_before(self.body.end)?.1.ends_with(&holes::MARK) {
            self.body.end -= holes::MARK.len() as u64;
        }
        Ok(())
    }

    fn skip_forwards(&mut self, mut lines: u64) -> io::Result<u64> {
        let mut position = self.body.start;
        while lines > 0 && position < self.body.end {
            let block = self.block_after(position)?;
            let last = self.form.line_ends(&block).find(|_| countdown(&mut lines));
            position += last.map_or(MAX_BYTES, |end| end as u64);
        }
        Ok(position.min(self.body.end))
    }

    fn skip_backwards(&mut self, mut lines: u64) -> io::Result<u64> {
        let mut position = self.body.end;
        while lines > 0 && position > self.body.start {
            let (start, block) = self.block_before(position)?;
            // The file's last line break ends a line, and starts none.
            let mut starts = self.form.line_ends(&block).rev().filter(|end| start + (*end as u64) < self.body.end);
            position = start + starts.find(|_| countdown(&mut lines)).unwrap_or(0) as u64;
        }
        Ok(position)
    }

    fn lines_after(&mut self, start: u64, lines: usize) -> io::Result<Piece> {
        let mut bytes = self.block_after(start)?;
        let (found, last) = count_and_last(self.form.line_ends(&bytes).take(lines));
        let reaches_the_end = start + MAX_BYTES >= self.body.end;
        if let Some(end) = last.filter(|_| found == lines || !reaches_the_end) {
            bytes.truncate(end);
        }
        let has_more = start + (bytes.len() as u64) < self.body.end;
        Ok(Piece { start, bytes, has_more, is_part_of_a_line: found == 0 && !reaches_the_end })
    }

    fn lines_before(&mut self, end: u64, lines: usize) -> io::Result<Piece> {
        let (start, mut bytes) = self.block_before(end)?;
        let (found, first) =
            count_and_last(self.form.line_ends(&bytes).rev().filter(|end| *end < bytes.len()).take(lines));
        let starts_a_line = start == self.body.start || bytes.starts_with(&holes::MARK);
        let first = match first {
            _ if found < lines && starts_a_line => 0,
            Some(first) => first,
            None => self.form.first_character(&bytes),
        };
        bytes.drain(..first);
        let start = start + first as u64;
        Ok(Piece { start, bytes, has_more: start > self.body.start, is_part_of_a_line: found == 0 && !starts_a_line })
    }

    fn block_after(&mut self, start: u64) -> io::Result<Vec<u8>> {
        self.block(start..(start + MAX_BYTES).min(self.body.end))
    }

    /// Also returns where the block starts.
    fn block_before(&mut self, end: u64) -> io::Result<(u64, Vec<u8>)> {
        let start = end.saturating_sub(MAX_BYTES).max(self.body.start);
        Ok((start, self.block(start..end)?))
    }

    fn block(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        if self.abandoned.is_cancelled() {
            return Err(io::Error::other("the call was given up"));
        }
        read_range(&mut self.reader, range)
    }
}

/// Counts one off, and says whether it was the last.
fn countdown(left: &mut u64) -> bool {
    *left -= 1;
    *left == 0
}

fn count_and_last(positions: impl Iterator<Item = usize>) -> (usize, Option<usize>) {
    positions.fold((0, None), |(count, _), position| (count + 1, Some(position)))
}

#[cfg(test)]
mod tests;
