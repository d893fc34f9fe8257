//! How far the index has got, and what a search or a refresh says of that.

use std::time::{Duration, Instant};

use super::{index::Counts, reading::OversizedCounts, segments::MAX_INDEXED_BYTES};

/// How many unreadable paths a search names.
const MAX_NAMED_PATHS: usize = 3;

#[derive(Clone, Default)]
pub struct Status {
    /// How many scans have been asked for, have been made, and have had their passages embedded or given up.
    pub asked: u64,
    pub scanned: u64,
    pub embedded: u64,
    /// The scan that a refresh asked for last. It tries again what failed before.
    pub thorough: u64,
    /// Whether the watcher has seen a change since the last scan began.
    pub has_changed: bool,
    pub is_watched: bool,
    /// When the last scan ended, and how long it took.
    pub last_scan: Option<(Instant, Duration)>,
    /// Of the changed files in the scan under way: how many are read, of how many.
    pub reading: (usize, usize),
    /// Why the last scan failed.
    pub fault: Option<String>,
    /// The folders that could not be listed, and why.
    pub unlisted: Vec<(String, String)>,
    pub oversized: OversizedCounts,
    pub model: Model,
    pub model_name: Option<String>,
    pub counts: Counts,
    pub newly_read: usize,
    pub newly_embedded: usize,
}

#[derive(Clone, Default, PartialEq)]
pub enum Model {
    #[default]
    Unopened,
    /// Bytes so far, and in all.
    Downloading(u64, u64),
    Ready,
    Failed(String),
    /// The settings say to use none.
    Off,
}

impl Status {
    pub fn model_failure(&self) -> Option<&str> {
        if let Model::Failed(cause) = &self.model { Some(cause) } else { None }
    }

    /// Whether a search does better to answer now than to wait for vectors, which it does if `few` are missing.
    pub fn is_worth_searching(&self, few: usize) -> bool {
        match self.model {
            _ if self.embedded >= self.scanned => true,
            Model::Unopened => false,
            Model::Ready => self.counts.unchecked == 0 && self.counts.chunks - self.counts.embedded > few,
            Model::Downloading(..) | Model::Failed(_) | Model::Off => true,
        }
    }

    pub fn is_indexing(&self) -> bool {
        self.scanned == 0 || self.reading.0 < self.reading.1 || self.counts.is_loading
    }

    /// What the index leaves out of the configured paths, as sentences.
    pub fn list_omissions(&self) -> Vec<String> {
        let named = self.unlisted.iter().take(MAX_NAMED_PATHS);
        let mut notes: Vec<_> = named.map(|(path, cause)| format!("Cannot read {path}: {cause}.")).collect();
        if let unnamed_count @ 1.. = self.unlisted.len().saturating_sub(MAX_NAMED_PATHS) {
            notes.push(format!("Other unreadable paths: {unnamed_count}. refresh_knowledge_base names them."));
        }
        let OversizedCounts { skipped, truncated } = self.oversized;
        if skipped > 0 {
            notes.push(format!("Files left out for their size: {skipped}. refresh_knowledge_base names them."));
        }
        if truncated > 0 {
            notes.push(format!("Files of which only the last {} MB is indexed: {truncated}.", MAX_INDEXED_BYTES >> 20));
        }
        notes
    }

    /// Why a search may have missed something that is in the index, or about to be.
    pub fn caveat(&self) -> Option<String> {
        let Counts { chunks, embedded, .. } = self.counts;
        Some(match (&self.fault, &self.model) {
            (Some(fault), _) => format!("The index may be out of date: {fault}"),
            _ if self.is_indexing() => "The documents are still being indexed, so these results are partial.".into(),
            _ if chunks == 0 => return None,
            (_, Model::Failed(cause)) if embedded == 0 => {
                format!("Keyword search only, since the embedding model failed: {cause}")
            }
            (_, Model::Failed(cause)) => {
                format!("Some passages were searched by keyword only, since the embedding model failed: {cause}")
            }
            (_, Model::Downloading(..)) => "Keyword search only, while the embedding model is being downloaded.".into(),
            (_, Model::Unopened) => "Keyword search only, while the embedding model is being loaded.".into(),
            (_, Model::Ready) if embedded < chunks => {
                format!(
                    "{embedded} of {chunks} passages are embedded so far; the rest were searched by keyword only. refresh_knowledge_base waits for them."
                )
            }
            (_, Model::Ready | Model::Off) => return None,
        })
    }

    /// Out of 100, with what is going on.
    pub fn progress(&self, scan: u64) -> (f64, String) {
        let share = |done: u64, total: u64| done as f64 / total.max(1) as f64;
        let ((read, changed), Counts { chunks, embedded, .. }) = (self.reading, self.counts);
        match self.model {
            _ if self.scanned < scan => {
                (5.0 * share(read as u64, changed as u64), format!("Reading files: {read} of {changed}"))
            }
            Model::Downloading(done, total) => (
                5.0 + 15.0 * share(done, total),
                format!("Downloading the model: {} of {} MB", done >> 20, total >> 20),
            ),
            Model::Ready => (
                20.0 + 80.0 * share(embedded as u64, chunks as u64),
                format!("Embedding passages: {embedded} of {chunks}"),
            ),
            _ => (5.0, "Loading the model".into()),
        }
    }
}
