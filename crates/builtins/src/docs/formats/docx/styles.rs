//! What a paragraph is, by its style. Ids differ with Word's language (`Heading1` is `1` in Chinese); names do not.

use std::collections::HashMap;

use quick_xml::events::BytesStart;

use super::xml::{self, Step};

/// The title stands above every heading.
pub const TITLE: u8 = 0;
/// Styles may be based on each other in a circle.
const LONGEST_CHAIN: usize = 16;

#[derive(Default)]
pub struct Styles(HashMap<String, Properties>);

/// Of a style or of a single paragraph. What is None is inherited.
#[derive(Default)]
pub struct Properties {
    base: Option<String>,
    level: Option<u8>,
    is_item: Option<bool>,
}

pub enum Role {
    Heading(u8),
    Item,
    Paragraph,
}

impl Styles {
    pub fn read(source: &str) -> Result<Self, &'static str> {
        let (mut styles, mut open) = (HashMap::new(), None);
        xml::walk(source, |step| match (step, &mut open) {
            (Step::Open("style", tag), _) => open = xml::attribute(tag, "styleId").zip(Some(Properties::default())),
            (Step::Open(name, tag), Some((_, properties))) => properties.note(name, tag),
            (Step::Close("style"), _) => styles.extend(open.take()),
            _ => {}
        })?;
        Ok(Self(styles))
    }

    pub fn role(&self, own: &Properties) -> Role {
        let chain = || std::iter::successors(Some(own), |style| self.0.get(style.base.as_ref()?)).take(LONGEST_CHAIN);
        // Some programs use the English ids without defining them.
        let level = chain().find_map(|style| style.level).or_else(|| level_of(own.base.as_ref()?));
        match level {
            // The tenth level is that of ordinary text.
            Some(level @ ..10) => Role::Heading(level),
            _ if chain().find_map(|style| style.is_item) == Some(true) => Role::Item,
            _ => Role::Paragraph,
        }
    }
}

impl Properties {
    pub fn note(&mut self, name: &str, tag: &BytesStart<'_>) {
        let value = || xml::attribute(tag, "val");
        match name {
            "pStyle" | "basedOn" => self.base = value(),
            "name" => self.level = value().and_then(|name| level_of(&name)),
            "outlineLvl" if self.level.is_none() => {
                self.level = value().and_then(|level| level.parse::<u8>().ok()?.checked_add(1));
            }
            "numId" => self.is_item = value().map(|list| list != "0"),
            _ => {}
        }
    }
}

fn level_of(name: &str) -> Option<u8> {
    match name.to_lowercase().as_str() {
        "title" => Some(TITLE),
        // It is often based on the title.
        "subtitle" => Some(u8::MAX),
        name => name.strip_prefix("heading")?.trim().parse().ok(),
    }
}
