//! The charset that an HTML or XML document declares.

use encoding_rs::Encoding;
use html5gum::{Token, Tokenizer};

/// Reads `<meta charset>`, `<meta content="…; charset=…">` or `<?xml encoding?>`, if `beginning` starts with markup.
pub fn parse_declaration(beginning: &[u8]) -> Option<&'static Encoding> {
    if !beginning.trim_ascii_start().starts_with(b"<") {
        return None;
    }
    let encoding = Tokenizer::new(beginning).flatten().find_map(|token| match token {
        Token::StartTag(tag) if tag.name == b"meta" => match tag.attributes.get(&b"charset"[..]) {
            Some(label) => Encoding::for_label(label),
            None => parse_parameter(tag.attributes.get(&b"content"[..])?, "charset"),
        },
        // To an HTML tokenizer, an XML declaration is a comment.
        Token::Comment(text) if text.starts_with(b"?xml") => parse_parameter(&text, "encoding"),
        _ => None,
    });
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    encoding.map(Encoding::output_encoding)
}

fn parse_parameter(text: &[u8], name: &str) -> Option<&'static Encoding> {
    let text = String::from_utf8_lossy(text).to_ascii_lowercase();
    let label = text.split_once(name)?.1.split([' ', '=', '"', '\'', ';']).find(|part| !part.is_empty())?;
    Encoding::for_label(label.as_bytes())
}
