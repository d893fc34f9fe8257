//! Bytes as text and as lines, for files and for the output of commands alike.

mod charset;
#[cfg(test)]
mod tests;

use std::{
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
};

use compact_enc_det::{DetectHints, detect_encoding};
use encoding_rs::{BIG5, Encoding, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE};

/// How much of the start of a text [`Form::of`] reads. HTML requires a charset declaration to be within this.
pub const PRESCAN_BYTES: usize = 1024;
/// The detector ignores input past this length.
const MAX_DETECTED_BYTES: usize = 256 << 10;

/// What the start of a file or stream says about all of it.
#[derive(Clone, Copy)]
pub struct Form {
    /// By the byte-order mark.
    declared: Option<&'static Encoding>,
    /// By HTML or XML markup, which is often left as it was when a file is saved in another encoding.
    markup_charset: Option<&'static Encoding>,
    /// The length of the byte-order mark.
    pub start: usize,
}

/// A whole text, such as one that was piped in.
pub fn decode(bytes: &[u8]) -> String {
    let form = Form::of(bytes);
    let (mut rest, mut text) = (&bytes[form.start..], String::new());
    while form.declared.is_none() && rest.len() > MAX_DETECTED_BYTES {
        let (piece, after) = rest.split_at(form.find_split_offset(&rest[..MAX_DETECTED_BYTES]));
        text += &form.decode(piece).text;
        rest = after;
    }
    text + &form.decode(rest).text
}

pub struct Decoded {
    pub text: String,
    pub encoding: &'static Encoding,
}

impl Form {
    pub fn of(beginning: &[u8]) -> Self {
        let (declared, start) = Encoding::for_bom(beginning).unzip();
        let markup_charset = charset::parse_declaration(&beginning[..beginning.len().min(PRESCAN_BYTES)]);
        Self { declared, markup_charset, start: start.unwrap_or(0) }
    }

    /// Decodes a piece that starts with a whole character. Each invalid sequence becomes U+FFFD.
    pub fn decode(self, piece: &[u8]) -> Decoded {
        let encoding = self.declared.unwrap_or_else(|| {
            // The detector would take a log's NUL runs and escape sequences for UTF-16 and ISO-2022.
            let sample: Vec<_> = piece.iter().copied().filter(|byte| *byte >= b' ' || *byte == b'\n').collect();
            let meta_charset_hint = self.markup_charset.unwrap_or(UTF_8).name();
            get_decoder(
                &detect_encoding(&sample, DetectHints { meta_charset_hint, ..DetectHints::default() }).mime_name,
            )
        });
        Decoded { text: encoding.decode_without_bom_handling(piece).0.into_owned(), encoding }
    }

    /// The offset after the last line break of `block`, or if it has none, that of a character near its middle.
    pub fn find_split_offset(self, block: &[u8]) -> usize {
        let middle = block.len() / 4 * 2;
        self.line_ends(block).next_back().unwrap_or_else(|| middle + self.first_character(&block[middle..]))
    }

    /// The size of a code unit. A piece must start at a multiple of it.
    pub fn unit(self) -> usize {
        self.newline().len()
    }

    /// The position after each line break in a piece.
    pub fn line_ends(self, piece: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
        let newline = self.newline();
        memchr::memchr_iter(b'\n', piece).filter_map(move |position| {
            let start = position & !(newline.len() - 1);
            (newline.len() == 1 || piece[start..].starts_with(newline)).then_some(start + newline.len())
        })
    }

    /// Where a piece that was cut out of the middle of a line has its first whole character.
    pub fn first_character(self, piece: &[u8]) -> usize {
        const NEARBY: usize = 1024;
        if self.unit() > 1 {
            return 0;
        }
        // No encoding has a space or a punctuation mark of ASCII inside a character.
        let unmistakable = piece.iter().take(NEARBY).position(|byte| *byte < b'0');
        unmistakable.unwrap_or_else(|| piece.iter().take(3).take_while(|byte| matches!(byte, 0x80..0xC0)).count())
    }

    fn newline(self) -> &'static [u8] {
        match self.declared {
            Some(encoding) if encoding == UTF_16LE => b"\n\0",
            Some(encoding) if encoding == UTF_16BE => b"\0\n",
            _ => b"\n",
        }
    }
}

/// Translates the detector's name for an encoding. Lines are split at ASCII bytes, so the result must be ASCII-compatible.
fn get_decoder(mime_name: &str) -> &'static Encoding {
    match mime_name {
        "CP932" => SHIFT_JIS,
        "BIG5-CP950" => BIG5,
        "US-ASCII" => UTF_8,
        label => {
            Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.is_ascii_compatible()).unwrap_or(UTF_8)
        }
    }
}

/// Returns fewer bytes if the input ends within `range`.
pub fn read_range(reader: &mut (impl Read + Seek), range: Range<u64>) -> io::Result<Vec<u8>> {
    const MAX_RESERVED_BYTES: u64 = 64 << 10;
    let length = range.end.saturating_sub(range.start);
    let mut bytes = Vec::with_capacity(length.min(MAX_RESERVED_BYTES) as usize);
    reader.seek(SeekFrom::Start(range.start))?;
    reader.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
