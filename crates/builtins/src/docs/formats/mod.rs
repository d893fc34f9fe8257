//! Files of each format as passages that fit the encoder's window. Nothing here touches the disk.

mod docx;
mod draft;
mod html;
mod markdown;
mod names;
mod outline;
mod pdf;
mod plain;
mod size;
mod split;
#[cfg(test)]
mod tests;

pub use names::is_log;
pub use plain::{check_is_text, normalize};
use serde::{Deserialize, Serialize};

/// The most that a chunk holds, by the estimate in `size`.
pub const CHUNK_TOKENS: usize = 220;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Format {
    Markdown,
    /// Prose, which is cut at paragraphs and sentences.
    Text,
    /// Whatever is made of lines: source code, config, tables and logs.
    Code,
    Html,
    Pdf,
    Docx,
}

#[derive(Clone, Default, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Document {
    pub title: Option<String>,
    /// In order they hold all of the text once, less the white space between them.
    pub chunks: Vec<Chunk>,
}

#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Chunk {
    pub text: String,
    /// The path of headings, as in `A > B`.
    pub heading: Option<String>,
    /// The first and the last, from 1, where the text is the file's own.
    pub lines: Option<(u32, u32)>,
    pub page: Option<u32>,
}

/// The error is shown to the user beside the file's name.
pub fn read(format: Format, bytes: &[u8]) -> Result<Document, String> {
    match format {
        _ if bytes.is_empty() => Ok(Document::default()),
        Format::Markdown => Ok(markdown::read(&plain::text(bytes)?)),
        Format::Text => Ok(plain::prose(&plain::text(bytes)?)),
        Format::Code => Ok(plain::lines(&plain::text(bytes)?)),
        Format::Html => Ok(html::read(&plain::text(bytes)?)),
        Format::Pdf => pdf::read(bytes),
        Format::Docx => docx::read(bytes),
    }
}

/// The chunks of one segment of a text or log, whose lines are numbered from 1. `text` must be normalized.
pub fn chunk_segment(format: Format, text: &str) -> Vec<Chunk> {
    if format == Format::Text { plain::prose(text).chunks } else { plain::lines(text).chunks }
}

impl Format {
    /// Whether a crafted file might hang its parser or exhaust memory, so that a child process should read it.
    pub fn is_risky(self) -> bool {
        matches!(self, Self::Html | Self::Pdf | Self::Docx)
    }
}
