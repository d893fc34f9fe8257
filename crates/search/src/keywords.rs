//! BM25 over passages, and over the documents that they make up.

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};

use crate::words;

const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;
/// How many other words a code in the query counts for.
const CODE_WEIGHT: f32 = 2.0;
/// A posting holds a row in its upper bits, and in these how often the term is there.
const COUNT_BITS: u32 = 8;
const MAX_COUNT: u32 = (1 << COUNT_BITS) - 1;
pub const MAX_ROWS: usize = 1 << (u32::BITS - COUNT_BITS);
const STOP_WORDS: &str = "a an and are as at be but by can do does for from has have how i if in into is it its me my of on or \
                          our so such that the their then there these they this to was we were what when where which who why \
                          will with you your";

/// The number of a term. A stop word has none.
type Term = Option<u32>;

#[derive(Default)]
pub struct Keywords {
    /// Each word as it was written, which saves stemming it again.
    spellings: HashMap<Box<str>, Term>,
    stems: HashMap<Box<str>, u32>,
    /// By term, in the order of the rows.
    postings: Vec<Vec<u32>>,
    passages: Lengths,
    documents: Lengths,
    /// By row. A document's rows are neighbours.
    pub document_of: Vec<u32>,
}

/// In terms.
#[derive(Default)]
struct Lengths {
    each: Vec<f32>,
    total: f64,
}

/// By row and by document.
pub struct Scores {
    pub passages: Vec<f32>,
    pub documents: Vec<f32>,
    /// The score of half the query's terms, or of two unique ones if that is less. Even the best row matches only
    /// weakly if it scores below this.
    pub good_match: f32,
}

impl Keywords {
    pub fn start_document(&mut self) {
        self.documents.each.push(0.0);
    }

    /// Adds a row to the latest document.
    pub fn add(&mut self, text: &str) {
        let (row, mut length) = ((self.document_of.len() as u32) << COUNT_BITS, 0.0);
        words::split(text, |word| {
            let Some(term) = self.spellings.get(word).copied().unwrap_or_else(|| self.learn(word)) else { return };
            let postings = &mut self.postings[term as usize];
            match postings.last_mut().filter(|last| **last > row) {
                Some(last) => *last += u32::from(*last & MAX_COUNT < MAX_COUNT),
                None => postings.push(row | 1),
            }
            length += 1.0;
        });
        self.passages.each.push(0.0);
        self.passages.lengthen_last(length);
        self.documents.lengthen_last(length);
        self.document_of.push(self.documents.each.len().saturating_sub(1) as u32);
    }

    pub fn score(&self, query: &str) -> Scores {
        let mut terms = Vec::new();
        words::split(query, |word| terms.extend(stem(word)));
        terms.sort();
        terms.dedup();
        let mut scores = Scores { passages: self.passages.zeros(), documents: self.documents.zeros(), good_match: 0.0 };
        let mut in_documents: Vec<(u32, u32)> = Vec::new();
        for term in terms {
            let postings = self.stems.get(&*term).map_or(&[][..], |term| &self.postings[*term as usize]);
            let in_passages = postings.iter().map(|posting| (posting >> COUNT_BITS, posting & MAX_COUNT));
            in_documents.clear();
            for (row, count) in in_passages.clone() {
                let document = self.document_of[row as usize];
                match in_documents.last_mut().filter(|(last, _)| *last == document) {
                    Some((_, total)) => *total += count,
                    None => in_documents.push((document, count)),
                }
            }
            let weight = if words::is_code(&term) { CODE_WEIGHT } else { 1.0 };
            scores.good_match += self.passages.add_scores(in_passages, weight, &mut scores.passages) / 2.0;
            self.documents.add_scores(in_documents.iter().copied(), weight, &mut scores.documents);
        }
        scores.good_match = scores.good_match.min(2.0 * self.passages.rarity(1)).max(f32::EPSILON);
        scores
    }

    fn learn(&mut self, word: &str) -> Term {
        let term = stem(word).map(|stem| {
            *self.stems.entry(stem.into()).or_insert_with(|| {
                self.postings.push(Vec::new());
                self.postings.len() as u32 - 1
            })
        });
        self.spellings.insert(word.into(), term);
        term
    }
}

impl Lengths {
    fn count(&self) -> usize {
        self.each.len()
    }

    /// Of a term that so many hold.
    fn rarity(&self, holders: usize) -> f32 {
        ((self.count() as f32 - holders as f32 + 0.5) / (holders as f32 + 0.5)).ln_1p()
    }

    fn zeros(&self) -> Vec<f32> {
        vec![0.0; self.count()]
    }

    fn lengthen_last(&mut self, terms: f32) {
        self.each.last_mut().into_iter().for_each(|last| *last += terms);
        self.total += f64::from(terms);
    }

    /// Takes where one term is and how often, and returns what it adds to an average text that has it once.
    fn add_scores(&self, counts: impl ExactSizeIterator<Item = (u32, u32)>, weight: f32, scores: &mut [f32]) -> f32 {
        let (all, rarity) = (self.count() as f32, weight * self.rarity(counts.len()));
        let (fixed, per_term) =
            (SATURATION * (1.0 - LENGTH_WEIGHT), SATURATION * LENGTH_WEIGHT * all / self.total.max(1.0) as f32);
        for (index, count) in counts.map(|(index, count)| (index as usize, count as f32)) {
            scores[index] += rarity * count * (SATURATION + 1.0) / (count + fixed + per_term * self.each[index]);
        }
        rarity
    }
}

fn stem(word: &str) -> Option<String> {
    let word = word.to_lowercase();
    if !word.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return Some(word);
    }
    (!STOP_WORDS.split(' ').any(|stop| stop == word))
        .then(|| Stemmer::create(Algorithm::English).stem(&word).into_owned())
}
