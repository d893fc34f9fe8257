//! The paragraphs, lists and tables of a Word document as plain text.

use super::super::Document;
use super::super::draft::{Draft, Gap};
use super::styles::{Properties, Role, Styles, TITLE};
use super::xml::{self, Step};

pub struct Body<'a> {
    styles: &'a Styles,
    draft: Draft,
    title: Option<String>,
    /// Of the paragraph at hand. A text box puts paragraphs inside another, so the outer ones wait here.
    paragraphs: Vec<(Properties, String)>,
    in_text: bool,
    tables: usize,
    after_item: bool,
}

impl<'a> Body<'a> {
    pub fn new(styles: &'a Styles) -> Self {
        let (draft, paragraphs) = Default::default();
        Self { styles, draft, title: None, paragraphs, in_text: false, tables: 0, after_item: false }
    }

    /// Adds one part of the archive.
    pub fn read(&mut self, source: &str) -> Result<(), &'static str> {
        xml::walk(source, |step| self.take(step))
    }

    pub fn document(self) -> Document {
        self.draft.document(self.title)
    }

    fn take(&mut self, step: Step<'_>) {
        match (step, self.paragraphs.last_mut()) {
            (Step::Open("p", _), _) => self.paragraphs.push(Default::default()),
            (Step::Close("p"), _) => self.end_paragraph(),
            (Step::Open("footnotes" | "endnotes", _), _) => self.draft.leave_sections(),
            (Step::Open("t", _), _) => self.in_text = true,
            (Step::Close("t"), _) => self.in_text = false,
            (Step::Text(words), Some((_, text))) if self.in_text => text.push_str(words),
            (Step::Open("tab" | "ptab", _), Some((_, text))) => text.push('\t'),
            (Step::Open("br" | "cr", _), Some((_, text))) => text.push(if self.tables > 0 { ' ' } else { '\n' }),
            (Step::Open("noBreakHyphen", _), Some((_, text))) => text.push('-'),
            (Step::Open("tbl", _), _) => {
                self.draft.gap(Gap::Paragraph);
                self.tables += 1;
            }
            (Step::Close("tbl"), _) => {
                self.draft.gap(Gap::Paragraph);
                self.tables = self.tables.saturating_sub(1);
            }
            (Step::Open("tc", _), _) => self.draft.cell(),
            (Step::Close("tr"), _) if self.tables == 1 => self.draft.end_row(),
            (Step::Open(name, tag), Some((properties, _))) => properties.note(name, tag),
            _ => {}
        }
    }

    fn end_paragraph(&mut self) {
        let Some((properties, text)) = self.paragraphs.pop().filter(|(_, text)| !text.trim().is_empty()) else {
            return;
        };
        let role = if self.tables > 0 { Role::Paragraph } else { self.styles.role(&properties) };
        let is_item = matches!(role, Role::Item);
        if !(std::mem::replace(&mut self.after_item, is_item) && is_item) {
            // A cell's border is gap enough.
            self.draft.gap(if self.tables > 0 { Gap::None } else { Gap::Paragraph });
        }
        match role {
            Role::Heading(level) => self.draft.start_heading(level),
            Role::Item => self.draft.item(),
            Role::Paragraph => {}
        }
        if matches!(role, Role::Heading(TITLE)) {
            self.title.get_or_insert_with(|| text.clone());
        }
        self.draft.write(text.trim_end());
        self.draft.end_heading();
        self.draft.gap(Gap::Line);
    }
}
