//! Plain text under construction, for formats in which markup says where headings, paragraphs and cells are.

use super::Document;
use super::outline::{Heading, Outline};

/// What may come between two pieces of text. Of several in a row, the widest counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    #[default]
    None,
    Space,
    Line,
    Paragraph,
}

#[derive(Default)]
pub struct Draft {
    text: String,
    gap: Gap,
    /// Bullets and the borders of cells, which are written only once text follows.
    marks: String,
    in_row: bool,
    headings: Vec<Heading>,
    /// The start and level of an unfinished heading.
    open: Option<(usize, u8)>,
}

impl Draft {
    pub fn write(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        let gap = std::mem::take(&mut self.gap);
        self.text.push_str(["", " ", "\n", "\n\n"][gap as usize]);
        self.text.extend(self.marks.drain(..));
        self.text.push_str(text);
    }

    /// A row of a table stays on one line, whatever its cells hold.
    pub fn gap(&mut self, gap: Gap) {
        self.gap = self.gap.max(if self.in_row { gap.min(Gap::Space) } else { gap });
    }

    /// Opens an item of a list.
    pub fn item(&mut self) {
        self.gap(Gap::Line);
        if !self.in_row {
            self.marks = "- ".into();
        }
    }

    pub fn cell(&mut self) {
        if self.in_row {
            self.gap(Gap::Space);
        }
        self.in_row = true;
        self.marks.push_str("| ");
    }

    pub fn end_row(&mut self) {
        self.in_row = false;
        self.marks.clear();
        self.gap(Gap::Line);
    }

    /// This ends a row too: a table with headings in it is there for the layout.
    pub fn start_heading(&mut self, level: u8) {
        self.end_heading();
        self.end_row();
        self.gap(Gap::Paragraph);
        self.open = Some((self.text.len(), level));
    }

    pub fn end_heading(&mut self) {
        let Some((start, level)) = self.open.take() else { return };
        let name = self.text[start..].trim();
        if !name.is_empty() {
            self.headings.push(Heading { place: start..self.text.len(), level, name: name.into() });
        }
        self.gap(Gap::Paragraph);
    }

    /// What follows is under no heading.
    pub fn leave_sections(&mut self) {
        let end = self.text.len();
        self.headings.push(Heading { place: end..end, level: 0, name: String::new() });
    }

    pub fn document(mut self, title: Option<String>) -> Document {
        self.end_heading();
        Outline { title, is_numbered: false, ..Outline::of(&self.text, self.headings) }.document()
    }
}
