//! What the index holds of one file, and a change to that. A file is stored as one or more segments.

use super::formats::{Chunk, Document};

/// Where a segment is in its file. The default stands for a whole document, and matches no bytes.
#[derive(Clone, Default)]
pub struct SegmentPosition {
    /// See `segments.rs`.
    pub block_index: u64,
    pub start: u64,
    pub end: u64,
    /// Of the bytes from `start` to `end`.
    pub digest: Vec<u8>,
    /// The number of the next segment's first line, if it is known.
    pub next_line: Option<u32>,
    /// The number of the next segment's first passage.
    pub next_passage: u32,
}

#[derive(Default)]
pub struct StoredFile {
    /// Its device and inode.
    pub identity: String,
    /// Each with its id, in the order of the file.
    pub segments: Vec<(i64, SegmentPosition)>,
}

#[derive(Default)]
pub struct FileUpdate {
    pub title: Option<String>,
    pub identity: String,
    /// The ids of the stored segments that stay, in rising order. All others are deleted.
    pub kept_ids: Vec<i64>,
    pub added: Vec<(SegmentPosition, Vec<Chunk>)>,
    /// Whether the file still has the text of the deleted segments, which then need not be erased from the disk.
    pub is_append: bool,
    /// Whether some kept segments were assumed to be unchanged without being read.
    pub is_unverified: bool,
}

impl From<Document> for FileUpdate {
    fn from(Document { title, chunks }: Document) -> Self {
        let position = SegmentPosition { next_passage: chunks.len() as u32, ..SegmentPosition::default() };
        Self { title, added: vec![(position, chunks)], ..Self::default() }
    }
}
