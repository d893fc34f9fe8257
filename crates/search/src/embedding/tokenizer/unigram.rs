//! SentencePiece's way with a word: of all the ways to cut it into known pieces, take the likeliest.

use std::collections::HashMap;

use super::ModelEntry;

/// Stands for the space before a word.
const WORD_START: char = '▁';
/// How much less likely than the rarest piece an unknown character is.
const UNKNOWN_PENALTY: f32 = 10.0;

pub struct Unigram {
    pieces: HashMap<Box<str>, Piece>,
    unknown: Piece,
    /// In characters.
    longest_piece: usize,
}

#[derive(Clone, Copy)]
struct Piece {
    id: u32,
    log_probability: f32,
}

/// The last piece of the best cut up to some place.
#[derive(Clone, Copy)]
struct Step {
    start: usize,
    id: u32,
    total: f64,
}

impl Unigram {
    pub(super) fn new(entry: ModelEntry<'_>) -> Result<Self, String> {
        let list: Vec<(Box<str>, f32)> = serde_json::from_str(entry.vocab.get()).map_err(|error| error.to_string())?;
        let rarest = list.iter().map(|piece| piece.1).fold(0.0, f32::min);
        let id = entry.unk_id.ok_or("it has no token for unknown characters")?;
        Ok(Self {
            unknown: Piece { id, log_probability: rarest - UNKNOWN_PENALTY },
            longest_piece: list.iter().map(|piece| piece.0.chars().count()).fold(1, usize::max),
            pieces: (list.into_iter().zip(0..))
                .map(|((text, log_probability), id)| (text, Piece { id, log_probability }))
                .collect(),
        })
    }

    pub fn push(&self, word: &str, tokens: &mut Vec<u32>) {
        let word = format!("{WORD_START}{}", word.strip_prefix(WORD_START).unwrap_or(word));
        let mut best: Vec<Option<Step>> = vec![None; word.len() + 1];
        for (start, _) in word.char_indices() {
            let before = best[start].map_or(0.0, |step| step.total);
            for (at, c) in word[start..].char_indices().take(self.longest_piece) {
                let end = start + at + c.len_utf8();
                let Some(piece) = self.pieces.get(&word[start..end]).or((at == 0).then_some(&self.unknown)) else {
                    continue;
                };
                let total = before + f64::from(piece.log_probability);
                if best[end].is_none_or(|step| total > step.total) {
                    best[end] = Some(Step { start, id: piece.id, total });
                }
            }
        }
        let steps = std::iter::successors(best[word.len()], |step| best[step.start]);
        let mut ids: Vec<u32> = steps.map(|step| step.id).collect();
        ids.dedup_by(|a, b| a == b && *a == self.unknown.id);
        tokens.extend(ids.iter().rev());
    }
}
