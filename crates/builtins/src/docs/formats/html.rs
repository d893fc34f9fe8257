//! The text that a web page shows. It is read tag by tag, with no tree, so that nesting of any depth costs nothing.

use html5gum::{DefaultEmitter, Token, Tokenizer};

use super::Document;
use super::draft::{Draft, Gap};

pub fn read(html: &str) -> Document {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut page = Page::default();
    let mut tokens = Tokenizer::new_with_emitter(html, emitter);
    while let Some(Ok(token)) = tokens.next() {
        match token {
            Token::StartTag(tag) if tag.self_closing && is_unseen(&tag.name) => {
                tokens.set_state(html5gum::State::Data);
            }
            Token::StartTag(tag) => page.open(&tag.name),
            Token::EndTag(tag) => page.close(&tag.name),
            Token::String(text) => page.write(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    page.draft.document(page.title)
}

#[derive(Default)]
struct Page {
    draft: Draft,
    title: Option<String>,
    /// The element whose content is being left out, and how many of its kind are open.
    unseen: Option<(Vec<u8>, usize)>,
    is_preformatted: bool,
}

impl Page {
    fn open(&mut self, tag: &[u8]) {
        if let Some((name, depth)) = &mut self.unseen {
            *depth += usize::from(name == tag);
            return;
        }
        match tag {
            _ if is_unseen(tag) => self.unseen = Some((tag.into(), 1)),
            [b'h', level @ b'1'..=b'6'] => self.draft.start_heading(level - b'0'),
            b"li" => self.draft.item(),
            b"td" | b"th" => self.draft.cell(),
            _ => self.border(tag, true),
        }
    }

    fn close(&mut self, tag: &[u8]) {
        match (&mut self.unseen, tag) {
            (Some((name, 1)), _) if name == tag => self.unseen = None,
            (Some((name, depth)), _) => *depth -= usize::from(name == tag),
            (None, [b'h', b'1'..=b'6']) => self.draft.end_heading(),
            (None, _) => self.border(tag, false),
        }
    }

    fn border(&mut self, tag: &[u8], opens: bool) {
        match tag {
            b"tr" | b"table" => self.draft.end_row(),
            b"pre" => self.is_preformatted = opens,
            // A heading that was never closed.
            b"p" if opens => self.draft.end_heading(),
            _ => {}
        }
        self.draft.gap(match tag {
            b"p" | b"pre" | b"table" | b"ul" | b"ol" | b"dl" | b"blockquote" | b"hr" | b"section" | b"article"
            | b"main" | b"aside" | b"header" | b"footer" | b"figure" | b"details" | b"form" => Gap::Paragraph,
            b"br" | b"div" | b"li" | b"dt" | b"dd" | b"caption" | b"figcaption" | b"summary" | b"address"
            | b"center" | b"legend" => Gap::Line,
            b"img" | b"input" | b"button" | b"label" | b"option" | b"textarea" => Gap::Space,
            _ => Gap::None,
        });
    }

    fn write(&mut self, text: &str) {
        match &self.unseen {
            Some((name, _)) if name == b"title" => self.title.get_or_insert_default().push_str(text),
            Some(_) => {}
            None if self.is_preformatted => self.draft.write(text),
            // The link that documentation sites put after each heading.
            None if text == "¶" => {}
            None => {
                for (index, word) in text.split(char::is_whitespace).enumerate() {
                    self.draft.gap(if index > 0 { Gap::Space } else { Gap::None });
                    self.draft.write(word);
                }
            }
        }
    }
}

/// `nav` is among them because a site's menu, being on every page, would match every query.
fn is_unseen(tag: &[u8]) -> bool {
    matches!(tag, b"title" | b"script" | b"style" | b"noscript" | b"template" | b"svg" | b"iframe" | b"nav")
}
