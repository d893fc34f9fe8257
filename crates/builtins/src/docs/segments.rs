//! Reads a log or a large text file in segments, so that an append costs only its last segment and the new bytes.
//!
//! Segment `n` ends at the last line break in block `n` of the file. Its bounds therefore depend neither on how the file
//! grew nor on where indexing starts, and the passages of a rotated log keep their vectors.

use std::{fs::File, io, ops::Range, path::Path};

use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

use super::{
    formats::{self, Format},
    update::{FileUpdate, SegmentPosition, StoredFile},
    walk::Listed,
};
use crate::{
    devops::open_exactly,
    secrets,
    text::{Form, PRESCAN_BYTES, read_range},
};

/// Of a larger file, only this much of the end is indexed.
pub const MAX_INDEXED_BYTES: u64 = 32 << 20;
const BLOCK_BYTES: u64 = 32 << 10;
/// A smaller file is cheap to verify in full and, unless it is a log, to index again in full.
const LARGE_FILE_BYTES: u64 = 1 << 20;
/// If more bytes precede the indexed part, their lines are not counted, and passages have no line numbers.
const MAX_COUNTED_BYTES: u64 = 1 << 30;

pub fn is_segmented(file: &Listed, format: Format) -> bool {
    match format {
        Format::Code | Format::Text if can_index_tail(&file.path, format) => {
            file.size > if formats::is_log(&file.path) { BLOCK_BYTES } else { LARGE_FILE_BYTES }
        }
        Format::Code => (LARGE_FILE_BYTES..=MAX_INDEXED_BYTES).contains(&file.size),
        _ => false,
    }
}

/// The end of a huge data file or program is of no use by itself, but that of a log is, and logs are named `.txt` too.
fn can_index_tail(path: &Path, format: Format) -> bool {
    format == Format::Text || formats::is_log(path)
}

/// Blocks. Unless `verifies_all`, a large log whose first and last stored segments are unchanged is taken to have grown.
pub fn read_update(
    file: &Listed,
    format: Format,
    stored: &StoredFile,
    verifies_all: bool,
    cancelled: &CancellationToken,
) -> io::Result<FileUpdate> {
    let identity = format!("{:?}", file_id::get_file_id(&file.real)?);
    let reader = SegmentReader::open(file, cancelled)?;
    let first_block = file.size.saturating_sub(MAX_INDEXED_BYTES).div_ceil(BLOCK_BYTES);
    let first_stored = stored.segments.iter().position(|(_, segment)| segment.block_index == first_block);
    let candidates = first_stored.map_or(&[][..], |index| &stored.segments[index..]);

    let is_same_log = identity == stored.identity && formats::is_log(&file.path);
    let is_unverified = !verifies_all && is_same_log && reader.has_only_grown(candidates)?;
    let unchanged_count = if is_unverified { candidates.len() } else { reader.count_unchanged(candidates)? };
    // The last stored segment ended with the file, and not at a block's last line break.
    let complete = &candidates[..unchanged_count.min(candidates.len().saturating_sub(1))];
    let kept = &complete[..complete.partition_point(|(_, segment)| segment.block_index < reader.get_last_block())];

    let previous = match kept.last() {
        Some((_, segment)) => segment.clone(),
        None => reader.get_position_before(first_block)?,
    };
    let next_block = first_block + kept.len() as u64;
    Ok(FileUpdate {
        title: None,
        identity,
        kept_ids: kept.iter().map(|(id, _)| *id).collect(),
        added: reader.read_segments(format, previous, next_block, kept.is_empty())?,
        is_append: !candidates.is_empty() && unchanged_count == candidates.len(),
        is_unverified,
    })
}

struct SegmentReader<'a> {
    file: File,
    /// As listed, so that what is read agrees with the file's stamp.
    size: u64,
    form: Form,
    cancelled: &'a CancellationToken,
}

impl<'a> SegmentReader<'a> {
    fn open(listed: &Listed, cancelled: &'a CancellationToken) -> io::Result<Self> {
        let reader = Self { file: open_exactly(&listed.real)?, size: listed.size, form: Form::of(&[]), cancelled };
        Ok(Self { form: Form::of(&reader.read_range(0..PRESCAN_BYTES as u64)?), ..reader })
    }

    fn get_last_block(&self) -> u64 {
        self.size / BLOCK_BYTES
    }

    fn has_only_grown(&self, segments: &[(i64, SegmentPosition)]) -> io::Result<bool> {
        let [_, .., _, (_, last)] = segments else { return Ok(false) };
        Ok(self.size > last.end.max(LARGE_FILE_BYTES)
            && self.count_unchanged(&segments[..1])? == 1
            && self.count_unchanged(&segments[segments.len() - 2..])? == 2)
    }

    /// How many of the first `segments` still match the file.
    fn count_unchanged(&self, segments: &[(i64, SegmentPosition)]) -> io::Result<usize> {
        for (index, (_, segment)) in segments.iter().enumerate() {
            if Sha256::digest(self.read_range(segment.start..segment.end)?)[..] != segment.digest {
                return Ok(index);
            }
        }
        Ok(segments.len())
    }

    /// Stands for the unindexed start of the file, up to the segment of `block_index`.
    fn get_position_before(&self, block_index: u64) -> io::Result<SegmentPosition> {
        let Some(previous_block) = block_index.checked_sub(1) else {
            let start = self.form.start as u64;
            return Ok(SegmentPosition { start, end: start, next_line: Some(1), ..SegmentPosition::default() });
        };
        let end = self.find_segment_end(previous_block)?;
        let next_line = if end <= MAX_COUNTED_BYTES { Some(self.count_lines(end)? + 1) } else { None };
        Ok(SegmentPosition { start: previous_block * BLOCK_BYTES, end, next_line, ..SegmentPosition::default() })
    }

    fn count_lines(&self, end: u64) -> io::Result<u32> {
        let mut line_count = 0;
        for start in (0..end).step_by(LARGE_FILE_BYTES as usize) {
            line_count +=
                self.form.line_ends(&self.read_range(start..end.min(start + LARGE_FILE_BYTES))?).count() as u32;
        }
        Ok(line_count)
    }

    fn find_segment_end(&self, block_index: u64) -> io::Result<u64> {
        if block_index == self.get_last_block() {
            return Ok(self.size - self.size % self.form.unit() as u64);
        }
        let start = block_index * BLOCK_BYTES;
        Ok(start + self.form.find_split_offset(&self.read_range(start..start + BLOCK_BYTES)?) as u64)
    }

    fn read_segments(
        &self,
        format: Format,
        mut previous: SegmentPosition,
        first_block: u64,
        checks_is_text: bool,
    ) -> io::Result<Vec<(SegmentPosition, Vec<formats::Chunk>)>> {
        let mut previous_text = self.form.decode(&self.read_range(previous.start..previous.end)?).text;
        let mut segments = Vec::new();
        let mut all_text = String::new();
        for block_index in first_block..=self.get_last_block() {
            let (start, end) = (previous.end, self.find_segment_end(block_index)?);
            let bytes = self.read_range(start..end)?;
            let text = self.form.decode(&bytes).text;
            all_text += if checks_is_text { &text } else { "" };
            let text = formats::normalize(text);
            if secrets::begins_a_key(&previous_text, &text) || secrets::begins_a_key(&text, "") {
                return Err(io::Error::other(super::reading::HOLDS_A_KEY));
            }
            let mut chunks = formats::chunk_segment(format, &text);
            for chunk in &mut chunks {
                let shift = |((first, last), base): ((u32, u32), u32)| {
                    (base.saturating_add(first - 1), base.saturating_add(last - 1))
                };
                chunk.lines = chunk.lines.zip(previous.next_line).map(shift);
            }
            previous = SegmentPosition {
                block_index,
                start,
                end,
                digest: Sha256::digest(&bytes).to_vec(),
                next_line: previous.next_line.and_then(|line| line.checked_add(text.matches('\n').count() as u32)),
                next_passage: previous.next_passage.saturating_add(chunks.len() as u32),
            };
            segments.push((previous.clone(), chunks));
            previous_text = text;
        }
        formats::check_is_text(&all_text).map_err(io::Error::other)?;
        Ok(segments)
    }

    /// Returns fewer bytes if the file has been truncated since it was listed. Its stamp then has it read again.
    fn read_range(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        if self.cancelled.is_cancelled() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        read_range(&mut &self.file, range)
    }
}
