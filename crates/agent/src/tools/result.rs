//! A tool's result as text for a model.

use toolbay_wire::{Object, result::Part};

use crate::Redactor;

/// No word, path or hash is this long.
const SHORTEST_BASE64: usize = 500;

pub fn for_model(result: &Object, redactor: &Redactor) -> String {
    let parts = Part::all_of(result);
    let has_text = parts.iter().any(|part| matches!(part, Part::Text(text) if !text.trim().is_empty()));
    let texts = parts.into_iter().map(|part| match part {
        Part::Text(text) => text,
        Part::Other(what) => format!("[{what}: not shown]"),
    });
    let data = result.get("structuredContent").filter(|data| !has_text && !data.is_null()).map(|data| data.to_string());
    // Keys go first: a part of one may pass for base64, and the rest would no longer be recognized.
    let text = without_base64(&redactor.apply(texts.chain(data).collect::<Vec<_>>().join("\n")));
    // Some providers reject an empty result.
    if text.trim().is_empty() { "(no output)".into() } else { text }
}

/// Servers also put images into text and structured data, where they fill the window and tell the model nothing.
fn without_base64(text: &str) -> String {
    let is_in_alphabet = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let (mut kept, mut position) = (String::with_capacity(text.len()), 0);
    for run in text.as_bytes().chunk_by(|a, b| is_in_alphabet(a) == is_in_alphabet(b)) {
        let kinds = [u8::is_ascii_lowercase, u8::is_ascii_uppercase];
        if run.len() >= SHORTEST_BASE64 && is_in_alphabet(&run[0]) && kinds.into_iter().all(|kind| run.iter().any(kind))
        {
            kept += &format!("[{} characters of base64: not shown]", run.len());
        } else {
            kept += &text[position..position + run.len()];
        }
        position += run.len();
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_key_that_looks_like_base64_is_left() {
        let key = format!("eyJhbGci.{}.signature", "aB".repeat(SHORTEST_BASE64));
        let result = Object::new().with("structuredContent", Object::new().with("key", &*key));
        assert_eq!(for_model(&result, &Redactor::new([key])), r#"{"key":"[redacted key]"}"#);
    }
}
