//! The keys and values that every memory holds, made from their numbers so that any answer can be checked.

use std::collections::BTreeMap;

/// In every value.
pub const COMMON_WORD: &str = "cluster";
/// In the value of [`RARE_ENTRY`] alone.
pub const RARE_WORD: &str = "zeppelin";
pub const RARE_ENTRY: u64 = 777;
/// How many entries share a prefix.
const GROUP_SIZE: u64 = 10;

pub type Object = BTreeMap<String, String>;

pub struct Entry {
    pub key: String,
    pub value: String,
}

impl Entry {
    /// One of those that a memory starts with: a key of 20 bytes and a value of 100.
    pub fn stored(number: u64) -> Self {
        let service = if number == RARE_ENTRY { RARE_WORD } else { "checkout" };
        Self {
            key: format!("{}item{}", prefix(number), number % GROUP_SIZE),
            value: format!(
                "Build {number:07} of the {service} service went to the staging {COMMON_WORD}, \
                 and all its health checks passed."
            ),
        }
    }

    /// One that no memory starts with, whose key sorts right after the stored one's.
    pub fn added(number: u64) -> Self {
        let stored = Self::stored(number);
        Self { key: stored.key + "b", ..stored }
    }
}

/// The stored entries with these numbers.
pub fn object(numbers: impl IntoIterator<Item = u64>) -> Object {
    numbers.into_iter().map(Entry::stored).map(|entry| (entry.key, entry.value)).collect()
}

pub fn prefix(number: u64) -> String {
    format!("project/{:06}/", number / GROUP_SIZE)
}

/// The numbers of the entries that share this one's prefix.
pub fn group(number: u64) -> impl Iterator<Item = u64> {
    (number - number % GROUP_SIZE..).take(GROUP_SIZE as usize)
}

/// Jumps all over `0..size`, the same way on every run, and repeats no number until it has given them all.
pub struct Scatter {
    size: u64,
    last: u64,
}

impl Scatter {
    pub fn new(size: u64) -> Self {
        Self { size, last: 0 }
    }

    pub fn pick(&mut self) -> u64 {
        const PRIME: u64 = 2_654_435_761;
        self.last = (self.last + PRIME) % self.size;
        self.last
    }
}
