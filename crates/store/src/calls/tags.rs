//! Sums up the labels that can be filtered by in one number, which the index holds. A search then passes over rows
//! that do not match without reading them, whatever the mix of filters. Tags are stored, so they cannot change.

use sha2::{Digest, Sha256};

const BITS: usize = 12;
const FIELD: i64 = (1 << BITS) - 1;

/// The columns that tags stand for, in the order of their values.
pub const COLUMNS: [&str; 5] = ["server", "tool", "user_name", "key_id", "outcome"];

#[derive(Default)]
pub struct Tags {
    pub bits: i64,
    /// The bits of the values that were given.
    pub mask: i64,
}

impl Tags {
    pub fn of(values: [Option<&str>; 5]) -> Self {
        let mut tags = Self::default();
        for (place, value) in values.into_iter().enumerate() {
            let Some(digest) = value.map(Sha256::digest) else { continue };
            tags.bits |= (i64::from(u16::from_le_bytes([digest[0], digest[1]])) & FIELD) << (place * BITS);
            tags.mask |= FIELD << (place * BITS);
        }
        tags
    }
}
