//! Where to cut a text that is too large for one chunk.

use std::cmp::Reverse;
use std::ops::Range;

use super::{CHUNK_TOKENS, size};

const FULL: usize = CHUNK_TOKENS * size::TOKEN;
/// Prose aims lower, which leaves room to finish a sentence.
const AIM: usize = FULL * 9 / 10;
/// Only this much of the end of a text is shared out evenly, so that appending to it changes nothing further up.
const EVEN_END: usize = 5 * AIM;
const DEEPEST_INDENT: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Pieces of about equal size, cut at paragraphs or sentences.
    Prose,
    /// Full pieces, cut at lines. None but the last depends on what follows it.
    Lines,
}

/// Places to cut, the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seam {
    Sign,
    Word,
    Clause,
    /// A line break that may be in the middle of a sentence.
    Wrap,
    Sentence,
    Line,
    Paragraph,
    /// A blank line before code that is not indented.
    Definition,
}

/// Ranges that cover all but the white space between them.
pub fn pieces(text: &str, style: Style) -> Vec<Range<usize>> {
    let text = text.trim_end();
    let (mut pieces, mut end) = (Vec::new(), 0);
    // The size of the rest, which only prose needs.
    let mut left = if style == Style::Prose { size::of(text) } else { 0 };
    while end < text.len() {
        let start = end + blank_start(&text[end..]);
        let length = first_piece(&text[start..], style, left);
        let next = start + text[start..start + length].trim_end().len();
        if style == Style::Prose {
            left = left.saturating_sub(size::of(&text[end..next]));
        }
        pieces.push(start..next);
        end = next;
    }
    pieces
}

/// How much white space to skip. Indentation stays, as it has a meaning in code and lists.
fn blank_start(text: &str) -> usize {
    let blank = text.len() - text.trim_start().len();
    let line = text[..blank].trim_end_matches([' ', '\t']);
    if line.ends_with('\n') && blank - line.len() <= DEEPEST_INDENT { line.len() } else { blank }
}

fn first_piece(text: &str, style: Style, left: usize) -> usize {
    let full = size::reach(text, FULL);
    if full == text.len() {
        return full;
    }
    // Over so short a stretch, bytes are a fair measure of size.
    let (least, aim, most) = match style {
        Style::Lines => (full / 2, full, full),
        Style::Prose => {
            let left = left.max(FULL);
            let share = if left > EVEN_END { AIM } else { left / left.div_ceil(AIM) };
            let aim = size::reach(text, share);
            (aim * 3 / 5, aim, full.min(aim * 7 / 5))
        }
    };
    let best = |within| seams(text, within, style).max_by_key(|&(at, seam)| (seam, Reverse(at.abs_diff(aim))));
    let whole = if style == Style::Lines { Seam::Line } else { Seam::Wrap };
    let near = best(least..most + 1);
    // An uneven piece is better than half a line or sentence, though a heading alone is not.
    let shortest = if style == Style::Lines { 0 } else { aim / 3 };
    let chosen = match near {
        Some((_, seam)) if seam >= whole => near,
        _ => best(shortest..full + 1).filter(|(_, seam)| *seam >= whole).or(near),
    };
    let first_character = text.ceil_char_boundary(text.len() - text.trim_start().len() + 1);
    chosen.map_or(aim, |(at, _)| at).max(first_character)
}

/// The positions where a piece could end.
fn seams(text: &str, within: Range<usize>, style: Style) -> impl Iterator<Item = (usize, Seam)> {
    within.filter_map(move |at| {
        if text.as_bytes().get(at.checked_sub(1)?..=at)?.iter().all(u8::is_ascii_alphanumeric) {
            return None;
        }
        let (before, after) = text.split_at_checked(at)?;
        Some((at, seam(before, after, style)?))
    })
}

fn seam(before: &str, after: &str, style: Style) -> Option<Seam> {
    const CLOSERS: [char; 12] = ['"', '\'', ')', ']', '*', '”', '’', '」', '』', '）', '》', '】'];
    let last = before.chars().next_back().filter(|last| !last.is_whitespace())?;
    let next = after.trim_start();
    let gap = &after[..after.len() - next.len()];
    if gap.is_empty() && (last.is_alphanumeric() || next.starts_with(CLOSERS) || next.starts_with(['！', '？'])) {
        return None;
    }
    let mark = before.chars().rev().take(4).find(|c| !CLOSERS.contains(c)).unwrap_or(last);
    let ends_sentence = match mark {
        '。' | '！' | '？' | '；' => true,
        '.' | '!' | '?' | '।' | '؟' => !gap.is_empty() && !next.starts_with(char::is_lowercase) && !is_short(before),
        _ => false,
    };
    Some(match gap.bytes().filter(|byte| *byte == b'\n').count() {
        0 if ends_sentence => Seam::Sentence,
        0 if matches!(mark, '，' | '、' | '：') => Seam::Clause,
        0 if gap.is_empty() => Seam::Sign,
        0 if matches!(mark, ',' | ';' | ':' | '.') => Seam::Clause,
        0 => Seam::Word,
        1 if style == Style::Lines || ends_sentence || starts_item(next) => Seam::Line,
        1 => Seam::Wrap,
        _ if style == Style::Lines && gap.ends_with('\n') => Seam::Definition,
        _ => Seam::Paragraph,
    })
}

/// Whether the full stop at the end is that of an abbreviation, an initial or an item's number.
fn is_short(before: &str) -> bool {
    const WORDS: [&str; 9] = ["e.g", "i.e", "vs", "al", "Fig", "No", "Dr", "Mr", "Mrs"];
    let Some(before) = before.strip_suffix('.') else { return false };
    let tail = &before[before.ceil_char_boundary(before.len().saturating_sub(5))..];
    let word = tail.rsplit([' ', '\n', '(']).next().unwrap_or(tail);
    let is_number = word.bytes().all(|byte| byte.is_ascii_digit()) && tail[..tail.len() - word.len()].ends_with('\n');
    is_number || WORDS.contains(&word) || matches!(word.as_bytes(), [b'A'..=b'Z'])
}

/// An item of a list, a row of a table or a record with a date.
fn starts_item(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[&str] = match line.len() - rest.len() {
        0 => &["- ", "* ", "+ ", "|"],
        1 | 2 => &[". ", ") ", "、"],
        4 => &["-", "/"],
        _ => &[],
    };
    marks.iter().any(|mark| rest.starts_with(mark))
}
