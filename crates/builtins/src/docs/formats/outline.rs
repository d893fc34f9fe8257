//! A text and its headings as chunks, none of which spans two sections.

use std::ops::Range;

use super::split::{self, Style};
use super::{Chunk, Document};

/// In characters. Every chunk repeats its headings, so they must not be of any length.
const LONGEST_NAME: usize = 200;

pub struct Heading {
    /// Where it stands in the text, with its markup.
    pub place: Range<usize>,
    pub level: u8,
    pub name: String,
}

pub struct Outline<'a> {
    pub text: &'a str,
    pub style: Style,
    /// Whether the text's lines are the file's.
    pub is_numbered: bool,
    /// The length of the front matter, which joins what follows it.
    pub front: usize,
    pub title: Option<String>,
    pub headings: Vec<Heading>,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str, headings: Vec<Heading>) -> Self {
        Self { text, style: Style::Prose, is_numbered: true, front: 0, title: None, headings }
    }

    pub fn document(self) -> Document {
        let mut chunks = Vec::new();
        let (mut line, mut counted) = (1u32, 0);
        let mut line_at = |position: usize| {
            let breaks = memchr::memchr_iter(b'\n', &self.text.as_bytes()[counted..position]).count();
            (line, counted) = (line.saturating_add(breaks.try_into().unwrap_or(u32::MAX)), position);
            line
        };
        for (section, heading) in self.sections() {
            for piece in split::pieces(&self.text[section.clone()], self.style) {
                let (start, end) = (section.start + piece.start, section.start + piece.end);
                let lines = self.is_numbered.then(|| (line_at(start), line_at(end)));
                chunks.push(Chunk { text: self.text[start..end].into(), heading: heading.clone(), lines, page: None });
            }
        }
        let mut titles = self.title.iter().chain(self.headings.iter().map(|heading| &heading.name));
        Document { title: titles.find_map(|title| label(title)), chunks }
    }

    /// Each with its path of headings.
    fn sections(&self) -> Vec<(Range<usize>, Option<String>)> {
        let joined = |path: &[(u8, String)]| {
            let names: Vec<_> = path.iter().map(|(_, name)| name.as_str()).collect();
            (!names.is_empty()).then(|| names.join(" > "))
        };
        let (mut sections, mut path) = (Vec::new(), Vec::new());
        let (mut start, mut body) = (0, self.front);
        for Heading { place, level, name } in &self.headings {
            if self.text.get(body..place.start).is_some_and(|text| !text.trim_start().is_empty()) {
                sections.push((start..place.start, joined(&path)));
                start = place.start;
            }
            path.retain(|(outer, _)| outer < level);
            path.extend(label(name).map(|name| (*level, name)));
            body = place.end;
        }
        sections.push((start..self.text.len(), joined(&path)));
        sections
    }
}

/// A title or heading on one short line, unless it is blank.
pub fn label(name: &str) -> Option<String> {
    let spaced = name.split_whitespace().flat_map(|word| " ".chars().chain(word.chars()));
    Some(spaced.skip(1).take(LONGEST_NAME).collect::<String>()).filter(|label| !label.is_empty())
}
