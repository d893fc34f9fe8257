//! BERT's way with a word: split it at punctuation, then take the longest known piece again and again.

use std::collections::HashMap;

use icu_properties::props::GeneralCategoryGroup;

use super::{ModelEntry, normalizer::category};

pub struct WordPiece {
    starts: HashMap<Box<str>, u32>,
    continuations: HashMap<Box<str>, u32>,
    unknown: u32,
    longest_word: usize,
}

impl WordPiece {
    pub(super) fn new(entry: ModelEntry<'_>) -> Result<Self, String> {
        let starts: HashMap<Box<str>, u32> =
            serde_json::from_str(entry.vocab.get()).map_err(|error| error.to_string())?;
        let prefix = entry.continuing_subword_prefix.as_deref().unwrap_or("##");
        let continuations = starts.iter().filter_map(|(piece, &id)| Some((piece.strip_prefix(prefix)?.into(), id)));
        let unknown = entry.unk_token.and_then(|token| starts.get(token.as_str()).copied());
        Ok(Self {
            continuations: continuations.collect(),
            unknown: unknown.ok_or("it has no token for unknown words")?,
            longest_word: entry.max_input_chars_per_word.unwrap_or(100),
            starts,
        })
    }

    pub fn push(&self, word: &str, tokens: &mut Vec<u32>) {
        let mut start = 0;
        for (at, mark) in word.match_indices(is_punctuation) {
            self.push_part(&word[start..at], tokens);
            self.push_part(mark, tokens);
            start = at + mark.len();
        }
        self.push_part(&word[start..], tokens);
    }

    /// A part with any unknown piece is unknown as a whole.
    fn push_part(&self, part: &str, tokens: &mut Vec<u32>) {
        if part.chars().count() > self.longest_word {
            return tokens.push(self.unknown);
        }
        let (before, mut rest, mut pieces) = (tokens.len(), part, &self.starts);
        while !rest.is_empty() {
            let mut ends = rest.char_indices().rev().map(|(at, c)| at + c.len_utf8());
            let Some((end, &id)) = ends.find_map(|end| Some((end, pieces.get(&rest[..end])?))) else {
                tokens.truncate(before);
                return tokens.push(self.unknown);
            };
            tokens.push(id);
            (rest, pieces) = (&rest[end..], &self.continuations);
        }
    }
}

fn is_punctuation(c: char) -> bool {
    c.is_ascii_punctuation() || GeneralCategoryGroup::Punctuation.contains(category(c))
}
