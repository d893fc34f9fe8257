//! Word's XML as a series of steps, without the parts that a reader of the document does not see.

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};

use super::DAMAGED;

/// Deleted and moved text, earlier formatting, second copies for old programs, tab stops and phonetic guides.
const UNSEEN: [&str; 6] = ["del", "moveFrom", "pPrChange", "Fallback", "tabs", "rt"];

/// Names are without their prefix.
pub enum Step<'a> {
    Open(&'a str, &'a BytesStart<'a>),
    Close(&'a str),
    Text(&'a str),
}

pub fn walk(xml: &str, mut visit: impl FnMut(Step<'_>)) -> Result<(), &'static str> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut depth = 0usize;
    loop {
        match reader.read_event().map_err(|_| DAMAGED)? {
            Event::Start(tag) if UNSEEN.contains(&tag.local_name().as_ref()) => {
                reader.read_to_end(tag.name()).map_err(|_| DAMAGED)?;
            }
            Event::Start(tag) => {
                depth += 1;
                visit(Step::Open(tag.local_name().as_ref(), &tag));
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                visit(Step::Close(tag.local_name().as_ref()));
            }
            Event::Text(text) => visit(Step::Text(&text.xml10_content())),
            Event::CData(text) => visit(Step::Text(&text.xml10_content())),
            Event::GeneralRef(name) => match name.resolve_char_ref() {
                Ok(Some(character)) => visit(Step::Text(character.encode_utf8(&mut [0; 4]))),
                _ => visit(Step::Text(resolve_xml_entity(&name).unwrap_or_default())),
            },
            Event::Eof if depth > 0 => return Err(DAMAGED),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

pub fn attribute(tag: &BytesStart<'_>, name: &str) -> Option<String> {
    let mut attributes = tag.attributes();
    let found = attributes.with_checks(false).map_while(Result::ok).find(|one| one.key.local_name().as_ref() == name);
    Some(found?.value.into_owned())
}
