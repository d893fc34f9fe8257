//! The text of a memory file. A change is spliced in, so that all else stays as a person wrote it, byte for byte.

use std::{borrow::Cow, fmt, ops::Range};

use serde::{
    Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

pub struct Document<'a> {
    text: &'a str,
    /// Keys and values as they stand in the text. Of repeated keys the last counts.
    members: Vec<(&'a str, &'a str)>,
}

impl<'a> Document<'a> {
    /// A blank text holds nothing.
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        let mut reader = serde_json::Deserializer::from_str(text);
        let members = reader.deserialize_map(Members)?;
        reader.end().map(|()| Self { text, members })
    }

    pub fn get(&self, key: &str) -> Option<Cow<'a, str>> {
        self.position(key).map(|index| as_text(self.members[index].1))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)> {
        self.members.iter().map(|(key, value)| (as_text(key), as_text(value)))
    }

    /// The text with a key's value replaced, or with the key added at the end.
    pub fn with(&self, key: &str, value: &str) -> String {
        if let Some(index) = self.position(key) {
            let old_json = self.members[index].1;
            return self.spliced(self.place_of(old_json), &self.encode_replacement(old_json, value));
        }
        let (key_json, value) = (Value::from(key), Value::from(value));
        let Some((last_key, last_value)) = self.members.last() else {
            let newline = self.get_newline();
            return self.spliced(self.inside_braces(), &format!("{newline}  {key_json}: {value}{newline}"));
        };
        let before = &self.text[..self.place_of(last_key).start];
        let (spacing, end) = (&before[before.trim_end().len()..], self.place_of(last_value).end);
        self.spliced(end..end, &format!(",{spacing}{key_json}: {value}"))
    }

    /// The text without a key, however often it stood there.
    pub fn without(&self, key: &str) -> String {
        let end_of = |index: usize| self.place_of(self.members[index].1).end;
        let (inside, mut kept) = (self.inside_braces(), String::new());
        for index in (0..self.members.len()).filter(|index| as_text(self.members[*index].0) != key) {
            // Each member is taken with the comma before it, which the first must not have.
            let member = &self.text[index.checked_sub(1).map_or(inside.start, end_of)..end_of(index)];
            kept += if kept.is_empty() { member.trim_start().strip_prefix(',').unwrap_or(member) } else { member };
        }
        let end = self.members.len().checked_sub(1).filter(|_| !kept.is_empty()).map_or(inside.end, end_of);
        self.spliced(inside.start..end, &kept)
    }

    /// Inverts [`as_text`]: a member that is not a string keeps its type if `value` is JSON of that type.
    fn encode_replacement(&self, old_json: &str, value: &str) -> String {
        if as_text(old_json) == value {
            return old_json.into();
        }
        match serde_json::from_str::<&RawValue>(value).map(RawValue::get) {
            Ok(json) if !json.starts_with('"') && get_json_type(json) == get_json_type(old_json) => {
                json.lines().collect::<Vec<_>>().join(self.get_newline())
            }
            _ => Value::from(value).to_string(),
        }
    }

    fn get_newline(&self) -> &'static str {
        if self.text.contains('\r') { "\r\n" } else { "\n" }
    }

    fn position(&self, key: &str) -> Option<usize> {
        self.members.iter().rposition(|(own, _)| as_text(own) == key)
    }

    fn place_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    fn inside_braces(&self) -> Range<usize> {
        let object = self.place_of(self.text.trim());
        object.start + 1..object.end - 1
    }

    fn spliced(&self, place: Range<usize>, new: &str) -> String {
        [&self.text[..place.start], new, &self.text[place.end..]].concat()
    }
}

/// A value that a person wrote as a number or an object is given as its JSON text.
fn as_text(json: &str) -> Cow<'_, str> {
    match json.strip_circumfix('"', '"') {
        Some(plain) if !plain.contains('\\') => plain.into(),
        _ => serde_json::from_str(json).unwrap_or_else(|_| json.replace("\r\n", "\n")).into(),
    }
}

/// The first byte of valid JSON, made the same for all numbers and for both booleans.
fn get_json_type(json: &str) -> Option<u8> {
    json.bytes().next().map(|byte| match byte {
        b'-' | b'0'..=b'9' => b'0',
        b'f' => b't',
        other => other,
    })
}

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(&'a str, &'a str)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let raw = std::iter::from_fn(|| members.next_entry::<&RawValue, &RawValue>().transpose());
        raw.map(|member| member.map(|(key, value)| (key.get(), value.get()))).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_change_follows_the_layout_that_is_there() {
        let document = Document::parse("{\r\n\t\"a\" : 1.50,\r\n\t\"\\u4e2d\": \"x\"\r\n}").unwrap();
        assert_eq!(document.with("中", "\"y\""), "{\r\n\t\"a\" : 1.50,\r\n\t\"\\u4e2d\": \"\\\"y\\\"\"\r\n}");
        assert_eq!(document.with("b", ""), "{\r\n\t\"a\" : 1.50,\r\n\t\"\\u4e2d\": \"x\",\r\n\t\"b\": \"\"\r\n}");
        assert_eq!(document.without("a"), "{\r\n\t\"\\u4e2d\": \"x\"\r\n}");
        assert_eq!(document.without("中"), "{\r\n\t\"a\" : 1.50\r\n}");
    }

    proptest! {
        #[test]
        fn edits_agree_with_a_map(
            start in prop::sample::select(&["", " { } ", r#"{"a":"1" , "b":"2","a":"3"}"#, "{\n  \",\": \"}\"\n}\n"][..]),
            edits in prop::collection::vec(("[ab,\"好]", prop::option::of("[x,}\\\\\"\n]{0,3}")), 0..12),
        ) {
            let (mut text, mut map) = (start.to_owned(), serde_json::from_str::<BTreeMap<String, String>>(start).unwrap_or_default());
            for (key, value) in edits {
                let document = Document::parse(&text).unwrap();
                assert_eq!(document.get(&key).as_deref(), map.get(&key).map(String::as_str));
                text = value.as_ref().map_or_else(|| document.without(&key), |value| document.with(&key, value));
                match value {
                    Some(value) => map.insert(key, value),
                    None => map.remove(&key),
                };
                assert_eq!(serde_json::from_str::<BTreeMap<String, String>>(&text).unwrap(), map);
            }
        }
    }
}
