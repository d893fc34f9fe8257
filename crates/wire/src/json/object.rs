//! An object opened one level deep: its members can be read and replaced, and their values stay bytes.

use std::{borrow::Cow, collections::HashSet};

use bytes::Bytes;

use super::{Json, Rebinder, Scanner, SyntaxError, string};
use crate::Frame;

/// Members in their original order. Keys are held with the fewest escapes, so `"n\u0061me"` is found as `name`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Object {
    members: Vec<(Bytes, Json)>,
}

impl Object {
    pub const fn new() -> Self {
        Self { members: Vec::new() }
    }

    /// Checks and opens it in one pass. The array under `key` is given apart, each item both whole and opened.
    pub fn parse_with_items(text: &Bytes, key: &str) -> Result<(Self, Vec<(Json, Self)>), SyntaxError> {
        Scanner::read_all(text, |scanner| scanner.object_with_items(key))
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The number of bytes that it is written in.
    pub fn size(&self) -> usize {
        let members = self.members.iter().map(|(key, value)| r#""":,"#.len() + key.len() + value.bytes().len());
        members.sum::<usize>().max(1) + 1
    }

    pub fn contains(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The value under a key. Of repeated keys the last counts, as in JavaScript and Python.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.members.iter().rfind(|(own, _)| own == key.as_bytes()).map(|(_, value)| value)
    }

    /// Like [`Self::get`], for a key from outside, which may hold characters that JSON escapes.
    pub fn get_named(&self, name: &str) -> Option<&Json> {
        self.iter().filter(|(own, _)| own == name).last().map(|(_, value)| value)
    }

    pub fn text(&self, key: &str) -> Option<Cow<'_, str>> {
        self.get(key)?.as_str()
    }

    pub fn object(&self, key: &str) -> Option<Self> {
        self.get(key)?.as_object()
    }

    /// The items of an array member; none if it is missing or of another type.
    pub fn items(&self, key: &str) -> Vec<Json> {
        self.get(key).and_then(Json::as_array).unwrap_or_default()
    }

    /// How many [`Self::items`] there are. It takes no memory, where they may take sixteen times that of their text.
    pub fn count_items(&self, key: &str) -> usize {
        let items = self.get(key).and_then(|value| Scanner::new(value.bytes()).array(Scanner::skip_value).ok());
        items.map_or(0, |items| items.len())
    }

    /// The items of a member that may hold one value or an array of them, as a schema's `type` does.
    pub fn one_or_many(&self, key: &str) -> Vec<Json> {
        self.get(key).map(|value| value.as_array().unwrap_or_else(|| vec![value.clone()])).unwrap_or_default()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Cow<'_, str>, &Json)> {
        self.members.iter().map(|(key, value)| (key_text(key), value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Json> {
        self.members.iter_mut().map(|(_, value)| value)
    }

    /// Replaces a member where it stands, or appends it.
    pub fn set(&mut self, key: &'static str, value: impl Into<Json>) {
        self.set_escaped(Bytes::from_static(key.as_bytes()), value.into());
    }

    /// Like [`Self::set`], for a key from outside, which may hold characters that JSON escapes.
    pub fn set_named(&mut self, name: &str, value: impl Into<Json>) {
        self.set_escaped(escaped(name), value.into());
    }

    #[must_use]
    pub fn with(mut self, key: &'static str, value: impl Into<Json>) -> Self {
        self.set(key, value);
        self
    }

    /// Stores an object under a key, or removes the key if the object is empty.
    pub fn set_unless_empty(&mut self, key: &'static str, value: Self) {
        if value.is_empty() {
            self.remove(key);
        } else {
            self.set(key, value);
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Json> {
        // Mostly it is not there, which is quicker found out.
        self.get(key)?;
        self.members.extract_if(.., |(own, _)| own == key.as_bytes()).last().map(|(_, value)| value)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str, &Json) -> bool) {
        self.members.retain(|(key, value)| keep(&key_text(key), value));
    }

    /// A key that another parser could read differently from us: one that is repeated, or that differs from one of
    /// `guarded` only in case (Go's decoder ignores case, and folds `ſ` to `s`).
    pub fn ambiguous_key(&self, guarded: &[&str]) -> Option<Cow<'_, str>> {
        const FEW: usize = 16;
        let mut seen = HashSet::new();
        let mut keys = self.members.iter().map(|(key, _)| key).enumerate();
        let (_, found) = keys.find(|&(index, key)| {
            let repeated = if self.members.len() <= FEW {
                self.members[..index].iter().any(|(earlier, _)| earlier == key)
            } else {
                !seen.insert(key)
            };
            repeated || resembles(key, guarded)
        })?;
        Some(key_text(found))
    }

    pub(super) fn canonical(mut self) -> Self {
        self.members.sort_by(|(a, _), (b, _)| a.cmp(b));
        self.values_mut().for_each(|value| *value = value.canonical());
        self
    }

    /// Appends a member under a key as it stood between its quotes.
    pub(super) fn push_scanned(&mut self, key: Bytes, value: Json) {
        let plain = key.contains(&b'\\').then(|| string::unescape(&key).map(|name| escaped(&name))).flatten();
        self.members.push((plain.unwrap_or(key), value));
    }

    pub(crate) fn rebind(&mut self, rebinder: &mut Rebinder) {
        for (key, value) in &mut self.members {
            rebinder.rebind_bytes(key);
            rebinder.rebind_value(value);
        }
    }

    pub(crate) fn write(&self, frame: &mut Frame) {
        frame.copy(b"{");
        for (index, (key, value)) in self.members.iter().enumerate() {
            frame.copy(if index == 0 { b"\"" } else { b",\"" });
            frame.copy(key);
            frame.copy(b"\":");
            frame.share(value.bytes());
        }
        frame.copy(b"}");
    }

    fn set_escaped(&mut self, key: Bytes, value: Json) {
        match self.members.iter_mut().rfind(|(own, _)| *own == key) {
            Some((_, slot)) => *slot = value,
            None => self.members.push((key, value)),
        }
    }
}

fn escaped(name: &str) -> Bytes {
    let quoted = string::quote(name);
    quoted.slice(1..quoted.len() - 1)
}

fn key_text(key: &[u8]) -> Cow<'_, str> {
    string::unescape(key).unwrap_or_else(|| String::from_utf8_lossy(key))
}

fn resembles(key: &[u8], guarded: &[&str]) -> bool {
    if guarded.iter().any(|name| name.as_bytes() == key) {
        return false;
    }
    let folded = String::from_utf8_lossy(key).to_lowercase().to_uppercase();
    guarded.iter().any(|name| name.eq_ignore_ascii_case(&folded))
}
