//! Finds passages by their words and by their meaning. It knows nothing of files, and keeps nothing on disk but models.

pub mod embedding;
mod keywords;
mod ranker;
mod words;

pub use ranker::{Hit, Ranker};
pub use words::{is_unspaced, looks_english};
