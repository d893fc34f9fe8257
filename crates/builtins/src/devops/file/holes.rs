//! NUL bytes. A log that was truncated under its writer, or that a crash hit, has long runs of them: holes. A binary
//! file has short ones too.

use std::io;

use crate::text::Form;

const SHORTEST_HOLE: usize = 64;
/// Enough of a hole to know it by, in any encoding.
pub const MARK: [u8; SHORTEST_HOLE * 2] = [0; SHORTEST_HOLE * 2];

/// How much of a hole at the start of `bytes` can be skipped, leaving its [`MARK`].
pub fn skippable<'a>(bytes: impl Iterator<Item = &'a u8>, form: Form) -> Option<u64> {
    let zeros = bytes.take_while(|byte| **byte == 0).count().saturating_sub(MARK.len());
    Some((zeros - zeros % form.unit()) as u64).filter(|length| *length > 0)
}

pub fn without_holes(text: &str) -> String {
    let (hole, mut rest, mut kept) = ("\0".repeat(SHORTEST_HOLE), text, String::new());
    while let Some((before, after)) = rest.split_once(&hole) {
        kept += before;
        rest = after.trim_start_matches('\0');
    }
    kept + rest
}

/// Text may have a stray NUL. A binary file has those, and other control characters, all over.
pub fn check_is_text(text: &str) -> io::Result<()> {
    let text = without_holes(text);
    let controls = text.bytes().filter(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31)).count();
    if text.contains('\0') && controls * 100 > text.len() {
        return Err(io::Error::other("it is a binary file, or UTF-16 without a byte-order mark (it holds NUL bytes)"));
    }
    Ok(())
}
