//! Files that are text already: prose, logs and code.

use super::Document;
use super::outline::{Heading, Outline};
use super::split::Style;

/// The text of a file, with LF line ends.
pub fn text(bytes: &[u8]) -> Result<String, String> {
    let text = crate::text::decode(bytes);
    check_is_text(&text)?;
    Ok(normalize(text))
}

pub fn check_is_text(text: &str) -> Result<(), String> {
    let cause = "it is a binary file, not text (or it is UTF-16 without a byte-order mark)";
    if is_binary(text) { Err(cause.into()) } else { Ok(()) }
}

/// Removes NUL characters, and converts line endings to LF.
pub fn normalize(mut text: String) -> String {
    if text.contains('\0') {
        text.retain(|character| character != '\0');
    }
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// Text has the odd control character, above all a terminal's, but far fewer than other data. A run of zeros counts
/// once, since a crash or a rotation leaves such a hole in a log.
fn is_binary(text: &str) -> bool {
    let zeros = text.bytes().zip(text.bytes().skip(1)).filter(|pair| *pair == (0, 0)).count();
    let controls = text.bytes().filter(|byte| matches!(byte, 0..=6 | 0x10..=0x19)).count();
    (controls - zeros) * 50 > text.len() - zeros
}

pub fn lines(text: &str) -> Document {
    Outline { style: Style::Lines, ..Outline::of(text, Vec::new()) }.document()
}

pub fn prose(text: &str) -> Document {
    Outline::of(text, underlined(text)).document()
}

/// Headings as in reStructuredText and many a README. Each kind of line is a level, in the order of first use.
fn underlined(text: &str) -> Vec<Heading> {
    let (mut headings, mut kinds) = (Vec::new(), Vec::new());
    // The first lines of the paragraph at hand.
    let (mut opening, mut start, mut end) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        if line.trim_start().is_empty() {
            opening.clear();
            start = end;
        } else if opening.len() < 3 {
            opening.push(line.trim_end());
            let (name, kind) = match (&opening[..], rule(line.trim_end())) {
                (&[name, under], Some(sign)) if fits(name, under) => (name, (sign, false)),
                (&[over, name, under], Some(sign)) if over == under && fits(name, under) => (name, (sign, true)),
                _ => continue,
            };
            let level = kinds.iter().position(|known| *known == kind).unwrap_or(kinds.len());
            kinds.extend((level == kinds.len()).then_some(kind));
            headings.push(Heading { place: start..end, level: level as u8, name: name.into() });
            opening.clear();
            start = end;
        }
    }
    headings
}

fn rule(line: &str) -> Option<u8> {
    let sign = line.bytes().next().filter(|sign| b"=-~^*#".contains(sign))?;
    (line.len() >= 3 && line.bytes().all(|byte| byte == sign)).then_some(sign)
}

fn fits(name: &str, rule: &str) -> bool {
    name.contains(char::is_alphanumeric) && name.chars().count() <= rule.len()
}
