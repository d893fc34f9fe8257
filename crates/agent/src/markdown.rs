//! Reads Markdown as models write it. They leave paths and commands outside backticks, where CommonMark would eat their
//! punctuation, and they write bold in Chinese, where it needs spaces that Chinese does not have.

use std::ops::Range;

use pulldown_cmark::{CowStr, Event, Options, Parser, Tag, TagEnd};

pub const OPTIONS: Options =
    Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_TASKLISTS);
/// A noncharacter, which the parser takes for a letter.
const FILLER: char = '\u{fdd0}';

pub fn read(markdown: &str, mut take: impl FnMut(Event<'_>)) {
    let source = &with_fillers(markdown);
    let (mut text_end, mut is_in_cell) = (0, false);
    for (event, place) in Parser::new_ext(source, OPTIONS).into_offset_iter() {
        match event {
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Strikethrough)
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough) => {
                take(literal_mark(&event, source, place).map_or(event, |mark| Event::Text(mark.into())));
            }
            Event::Start(Tag::TableCell) | Event::End(TagEnd::TableCell) => {
                is_in_cell = !is_in_cell;
                take(event);
            }
            Event::Text(text) => {
                let is_escaped = place.start > text_end && source[..place.start].ends_with('\\');
                if is_escaped && !(is_in_cell && text.starts_with('|')) {
                    take(Event::Text("\\".into()));
                }
                text_end = place.end;
                take(Event::Text(without_fillers(text)));
            }
            Event::HardBreak if source[place].starts_with('\\') => take(Event::Text("\\\n".into())),
            Event::Code(text) => take(Event::Code(without_fillers(text))),
            Event::Html(text) | Event::InlineHtml(text) => take(Event::Html(without_fillers(text))),
            event => take(event),
        }
    }
}

/// The mark at either end of a span, if it is more likely part of a name, a pattern or a sum.
fn literal_mark<'a>(event: &Event<'_>, source: &'a str, span: Range<usize>) -> Option<&'a str> {
    let (before, whole, after) = (&source[..span.start], &source[span.clone()], &source[span.end..]);
    let is_strong = matches!(event, Event::Start(Tag::Strong) | Event::End(TagEnd::Strong));
    let width = if is_strong || whole.starts_with("~~") { 2 } else { 1 };
    let (mark, inside) = (whole.get(..width)?, whole.get(width..whole.len().checked_sub(width)?)?);
    let in_a_word = |character: char| character.is_ascii_alphanumeric() || "/\\".contains(character);
    let is_literal = match mark {
        "~~" => false,
        "**" => {
            let is_glob =
                inside.starts_with('/') && (before.ends_with('/') || after.starts_with('/') || inside.ends_with('/'));
            is_glob || (before.ends_with(|last: char| last.is_ascii_digit()) && after.starts_with(in_a_word))
        }
        "*" => {
            let is_quoted = ['\'', '"'].into_iter().any(|quote| before.ends_with(quote) && after.starts_with(quote));
            let has_extension = after.strip_prefix('.').is_some_and(|rest| rest.starts_with(in_a_word));
            let is_joined = before.ends_with(in_a_word) || after.starts_with(in_a_word) || has_extension;
            is_quoted || is_joined || inside.starts_with(['.', '/']) || inside.ends_with(['/', '\\'])
        }
        _ => true,
    };
    is_literal.then_some(mark)
}

/// Puts a letter between `**` and punctuation next to it, where Chinese text touches the other side.
fn with_fillers(markdown: &str) -> String {
    let is_punctuation =
        |character: char| !character.is_alphanumeric() && !character.is_whitespace() && !"*\\".contains(character);
    let mut filled = String::with_capacity(markdown.len());
    for (index, part) in markdown.split("**").enumerate() {
        if index > 0 {
            let (last, next) = (filled.chars().next_back().unwrap_or(' '), part.chars().next().unwrap_or(' '));
            let needs_filler = |inner: char, outer: char| {
                is_punctuation(inner) && outer.is_alphanumeric() && !(inner.is_ascii() && outer.is_ascii())
            };
            filled.extend(needs_filler(last, next).then_some(FILLER));
            filled += "**";
            filled.extend(needs_filler(next, last).then_some(FILLER));
        }
        filled += part;
    }
    filled
}

fn without_fillers(text: CowStr<'_>) -> CowStr<'_> {
    if text.contains(FILLER) { text.replace(FILLER, "").into() } else { text }
}
