//! JSON that stays bytes: checked once, then sliced and spliced, so numbers and unknown fields are never altered.

mod object;
mod rebind;
mod scanner;
mod string;

use std::{borrow::Cow, fmt, str::FromStr};

use bytes::Bytes;

pub use object::Object;
pub(crate) use rebind::Rebinder;
pub(crate) use scanner::Scanner;
pub use scanner::{MAX_DEPTH, SyntaxError};
pub(crate) use string::unescape_bytes;

/// One valid JSON value, on one line. Cloning shares the bytes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Json(Bytes);

impl Json {
    pub const NULL: Self = Self(Bytes::from_static(b"null"));
    pub const TRUE: Self = Self(Bytes::from_static(b"true"));
    pub const FALSE: Self = Self(Bytes::from_static(b"false"));
    pub const EMPTY_OBJECT: Self = Self(Bytes::from_static(b"{}"));

    pub fn parse(text: impl Into<Bytes>) -> Result<Self, SyntaxError> {
        Scanner::read_all(&text.into(), |scanner| scanner.value())
    }

    pub fn array(items: impl IntoIterator<Item = Self>) -> Self {
        let mut text = vec![b'['];
        for item in items {
            if text.len() > 1 {
                text.push(b',');
            }
            text.extend_from_slice(&item.0);
        }
        text.push(b']');
        Self(text.into())
    }

    pub fn bytes(&self) -> &Bytes {
        &self.0
    }

    /// Whether the raw text holds `clue`: a cheap way to rule a value out without opening it.
    pub fn mentions(&self, clue: &str) -> bool {
        memchr::memmem::find(&self.0, clue.as_bytes()).is_some()
    }

    pub fn is_null(&self) -> bool {
        *self == Self::NULL
    }

    pub fn is_true(&self) -> bool {
        *self == Self::TRUE
    }

    pub fn is_bool(&self) -> bool {
        matches!(self.0.first(), Some(b't' | b'f'))
    }

    pub fn is_number(&self) -> bool {
        matches!(self.0.first(), Some(b'-' | b'0'..=b'9'))
    }

    pub fn is_string(&self) -> bool {
        self.0.starts_with(b"\"")
    }

    pub fn is_object(&self) -> bool {
        self.0.starts_with(b"{")
    }

    /// The text of a string. A string with half a surrogate pair is not text, and gives `None`.
    pub fn as_str(&self) -> Option<Cow<'_, str>> {
        string::unescape(self.0.strip_circumfix(b"\"", b"\"")?)
    }

    /// Like [`Self::as_str`], with a replacement character for half a surrogate pair, which a cut text may end in.
    pub fn as_str_lossy(&self) -> Option<Cow<'_, str>> {
        self.as_str().or_else(|| string::unescape_lossy(&self.0).map(Cow::Owned))
    }

    /// The text of a string, and of anything else its JSON.
    pub fn to_text(&self) -> Cow<'_, str> {
        self.as_str().unwrap_or_else(|| String::from_utf8_lossy(&self.0))
    }

    pub fn is_str(&self, text: &str) -> bool {
        let content = self.0.strip_circumfix(b"\"", b"\"");
        content.and_then(unescape_bytes).is_some_and(|own| *own == *text.as_bytes())
    }

    pub fn as_number<T: FromStr>(&self) -> Option<T> {
        self.is_number().then(|| str::from_utf8(&self.0).ok()?.parse().ok())?
    }

    pub fn as_object(&self) -> Option<Object> {
        self.is_object().then(|| Scanner::new(&self.0).object().ok())?
    }

    pub fn as_array(&self) -> Option<Vec<Self>> {
        self.0.starts_with(b"[").then(|| Scanner::new(&self.0).array(Scanner::value).ok())?
    }

    /// One member of an object. This scans the value: take [`Self::as_object`] to read several.
    pub fn member(&self, key: &str) -> Option<Self> {
        self.as_object()?.remove(key)
    }

    /// The same value with sorted keys, no spaces and plain escapes, so that two spellings of it compare equal.
    /// A large value stays as it is, since the work grows with size times depth.
    pub fn canonical(&self) -> Self {
        if self.0.len() > 256 << 10 {
            self.clone()
        } else if let Some(object) = self.as_object() {
            object.canonical().into()
        } else if let Some(items) = self.as_array() {
            Self::array(items.iter().map(Self::canonical))
        } else {
            self.as_str().map_or_else(|| self.clone(), |text| text.as_ref().into())
        }
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self(string::quote(text))
    }
}

impl From<bool> for Json {
    fn from(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }
}

impl From<u64> for Json {
    fn from(number: u64) -> Self {
        Self(Bytes::copy_from_slice(itoa::Buffer::new().format(number).as_bytes()))
    }
}

impl From<serde_json::Value> for Json {
    fn from(value: serde_json::Value) -> Self {
        Self(value.to_string().into())
    }
}

impl From<Object> for Json {
    fn from(object: Object) -> Self {
        let mut frame = crate::Frame::default();
        object.write(&mut frame);
        Self(frame.into_bytes())
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
