//! Identifies a passage by its content, since its number changes whenever text is added or removed above it.

use std::{fmt, str::FromStr};

use super::digest;
use crate::docs::formats::Chunk;

/// It includes the text's length, so that it still matches the last passage of a log after lines are appended.
#[derive(Clone, Copy, PartialEq)]
pub struct PassageId {
    hash: u32,
    length: u32,
}

impl PassageId {
    pub fn from_chunk(chunk: &Chunk) -> Self {
        Self::from_text(chunk.heading.as_deref(), &chunk.text)
    }

    pub fn matches(self, heading: Option<&str>, text: &str) -> bool {
        text.get(..self.length as usize).is_some_and(|prefix| Self::from_text(heading, prefix) == self)
    }

    fn from_text(heading: Option<&str>, text: &str) -> Self {
        let [a, b, c, d, ..] = digest(&[heading.unwrap_or_default(), text].join("\n"));
        Self { hash: u32::from_be_bytes([a, b, c, d]), length: text.len() as u32 }
    }
}

impl fmt::Display for PassageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}-{}", self.hash, self.length)
    }
}

impl FromStr for PassageId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |(hash, length): (&str, &str)| {
            Some(Self { hash: u32::from_str_radix(hash, 16).ok()?, length: length.parse().ok()? })
        };
        let id = text.trim().split_once('-').and_then(parse);
        id.ok_or_else(|| format!("`passage_id` must be copied from a search hit, and {text:.100?} is not such an id."))
    }
}
