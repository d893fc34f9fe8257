//! Ranks passages by a weighted sum of their keyword and vector scores. Fusing ranks would let a weak side drag the
//! other down.

use std::ops::Range;

use foldhash::HashSet;

use crate::{
    embedding::Vectors,
    keywords::{Keywords, MAX_ROWS, Scores},
};

/// The share of meaning in a score, and that of the whole document in the rest.
const MEANING_WEIGHT: f32 = 0.5;
const DOCUMENT_WEIGHT: f32 = 0.5;
/// Another document's passage tells more than a second one of the same.
const REPEAT_FACTOR: f32 = 0.8;

/// Passages are rows, numbered as they are added.
#[derive(Default)]
pub struct Ranker {
    keywords: Keywords,
    vectors: Vectors,
    /// The rows of each document that is gone.
    removed: Vec<Range<usize>>,
    /// By document: the id of the source that it is a part of.
    source_ids: Vec<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub row: usize,
    /// From 0 to 1, and comparable only within one ranking.
    pub score: f32,
}

impl Ranker {
    pub fn rows(&self) -> usize {
        self.keywords.document_of.len()
    }

    /// Returns the document's rows. Passages beyond some 16 million in all are left out.
    pub fn add_document(&mut self, passages: impl IntoIterator<Item = impl AsRef<str>>) -> Range<usize> {
        self.add_part(self.source_ids.len() as u64, passages)
    }

    /// Like [`Self::add_document`], for one part of a larger source. Hits in parts with one `source_id` count as repeats.
    pub fn add_part(&mut self, source_id: u64, passages: impl IntoIterator<Item = impl AsRef<str>>) -> Range<usize> {
        let first = self.rows();
        self.source_ids.push(source_id);
        self.keywords.start_document();
        passages.into_iter().take(MAX_ROWS - first).for_each(|passage| self.keywords.add(passage.as_ref()));
        first..self.rows()
    }

    /// It goes on counting for how rare a word is, so build a new ranker once much has been removed.
    pub fn remove_document(&mut self, rows: Range<usize>) {
        if !rows.is_empty() && rows.end <= self.rows() {
            self.removed.push(rows);
        }
    }

    /// Takes what [`Vectors::pack`] gave, and says whether it fits the others.
    pub fn set_vector(&mut self, row: usize, packed: &[u8]) -> bool {
        self.vectors.set(row, packed)
    }

    /// Of the vectors, or 0 while there are none.
    pub fn width(&self) -> usize {
        self.vectors.width()
    }

    pub fn clear_vectors(&mut self) {
        self.vectors = Vectors::default();
    }

    /// The best rows, best first. Without a vector of the query, or for a row that has none, keywords alone count.
    pub fn rank(&self, query: &str, vector: Option<&[f32]>, limit: usize) -> Vec<Hit> {
        let mut similarities = Vec::new();
        vector.inspect(|vector| self.vectors.similarities(vector, &mut similarities));
        self.fuse(query, similarities, MEANING_WEIGHT, limit)
    }

    /// The same, with each row's similarity to the query given, as NaN where there is none.
    pub fn fuse(&self, query: &str, mut similarities: Vec<f32>, meaning_weight: f32, limit: usize) -> Vec<Hit> {
        let mut keywords = self.keywords.score(query);
        similarities.resize(self.rows(), f32::NAN);
        self.clear_removed(&mut keywords, &mut similarities);
        let best_passage = highest(&keywords.passages, keywords.good_match);
        let best_document = highest(&keywords.documents, keywords.good_match);
        // With the margin, the least alike of a few rows is still found.
        let least = similarities.iter().copied().fold(1.0, f32::min) - 1.0 / self.rows() as f32;
        let spread = (highest(&similarities, least) - least).max(f32::EPSILON);
        let (document_of, mut best) = (&self.keywords.document_of, Best::new(limit));
        for (row, (passage, similarity)) in keywords.passages.iter().zip(&similarities).enumerate() {
            let in_document = if *passage > 0.0 { keywords.documents[document_of[row] as usize] } else { 0.0 };
            let by_words = blend(passage / best_passage, in_document / best_document, DOCUMENT_WEIGHT);
            let by_meaning = if similarity.is_nan() { by_words } else { (similarity - least) / spread };
            best.offer(Hit { row, score: blend(by_words, by_meaning, meaning_weight) });
        }

        let (mut hits, mut seen) = (best.into_sorted(), HashSet::default());
        let repeats = hits.iter_mut().filter(|hit| !seen.insert(self.source_ids[document_of[hit.row] as usize]));
        repeats.for_each(|hit| hit.score *= REPEAT_FACTOR);
        hits.sort_by(Best::order);
        hits.truncate(limit);
        hits
    }

    fn clear_removed(&self, keywords: &mut Scores, similarities: &mut [f32]) {
        for rows in &self.removed {
            keywords.documents[self.keywords.document_of[rows.start] as usize] = 0.0;
            keywords.passages[rows.clone()].fill(0.0);
            similarities[rows.clone()].fill(f32::NAN);
        }
    }
}

fn blend(first: f32, second: f32, share_of_second: f32) -> f32 {
    first * (1.0 - share_of_second) + second * share_of_second
}

fn highest(scores: &[f32], least: f32) -> f32 {
    scores.iter().copied().fold(least, f32::max)
}

/// Keeps the best of many hits, and some to spare for when repeats are marked down.
struct Best {
    hits: Vec<Hit>,
    kept: usize,
    to_beat: f32,
}

impl Best {
    fn new(limit: usize) -> Self {
        Self { hits: Vec::new(), kept: limit.saturating_mul(4).clamp(100, MAX_ROWS), to_beat: 0.0 }
    }

    fn offer(&mut self, hit: Hit) {
        if hit.score > self.to_beat {
            self.hits.push(hit);
            if self.hits.len() > self.kept * 2 {
                self.to_beat = self.hits.select_nth_unstable_by(self.kept, Self::order).1.score;
                self.hits.truncate(self.kept);
            }
        }
    }

    fn into_sorted(mut self) -> Vec<Hit> {
        self.hits.sort_by(Self::order);
        self.hits
    }

    fn order(a: &Hit, b: &Hit) -> std::cmp::Ordering {
        b.score.total_cmp(&a.score).then(a.row.cmp(&b.row))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NORTH: &[f32] = &[1.0, 0.0];
    const NORTH_EAST: &[f32] = &[0.8, 0.6];
    const EAST: &[f32] = &[0.0, 1.0];

    /// Each document is one passage, and those given are followed by others that match nothing.
    fn ranker(documents: &[(&str, &[f32])]) -> Ranker {
        let mut ranker = Ranker::default();
        for (text, vector) in documents.iter().chain(&[("filler text", EAST); 30]) {
            let row = ranker.add_document([text]).start;
            assert!(ranker.set_vector(row, &Vectors::pack(vector)));
        }
        ranker
    }

    fn rows(hits: Vec<Hit>) -> Vec<usize> {
        hits.iter().map(|hit| hit.row).collect()
    }

    #[test]
    fn words_and_meaning_together_beat_either_alone() {
        let ranker = ranker(&[("disk full", EAST), ("no room", NORTH), ("disks full", NORTH_EAST)]);
        assert_eq!(rows(ranker.rank("full disk", Some(NORTH), 3))[0], 2);
        assert_eq!(rows(ranker.rank("full disk", None, 9)), [0, 2]);
        assert_eq!(rows(ranker.rank("storage", Some(NORTH), 2)), [1, 2]);
    }

    #[test]
    fn among_words_that_no_document_has_a_code_wins_and_a_stray_number_does_not() {
        let ranker = ranker(&[("no room", NORTH), ("see E507", &[0.3, 0.95]), ("in 2015", &[0.3, 0.95])]);
        assert_eq!(rows(ranker.rank("启动的时候报了E507", Some(NORTH), 1)), [1]);
        assert_eq!(rows(ranker.rank("启动的时候是2015", Some(NORTH), 1)), [0]);
    }

    #[test]
    fn the_only_passage_is_found_by_meaning() {
        let mut ranker = Ranker::default();
        assert!(ranker.rank("storage", Some(NORTH), 3).is_empty());
        ranker.add_document(["no room"]);
        ranker.set_vector(0, &Vectors::pack(NORTH_EAST));
        assert_eq!(rows(ranker.rank("storage", Some(NORTH), 3)), [0]);
    }

    #[test]
    fn a_removed_document_is_found_by_neither() {
        let mut ranker = ranker(&[("disk", NORTH), ("disk", NORTH_EAST)]);
        ranker.remove_document(0..1);
        assert!(!rows(ranker.rank("disk", Some(NORTH), 100)).contains(&0));
    }

    #[test]
    fn the_best_of_many_are_kept_and_a_second_passage_gives_way() {
        let mut ranker = Ranker::default();
        for _ in 0..1000 {
            ranker.add_document(["disk and some other words"]);
        }
        let (pair, single) = (ranker.add_document(["disk full"; 2]), ranker.add_document(["disk full"]));
        assert_eq!(rows(ranker.rank("disk full", None, 4)), [pair.start, single.start, pair.start + 1, 0]);
    }
}
