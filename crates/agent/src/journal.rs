//! Saves a conversation as it goes. A failure to save never stops the work, and the next try makes up for it.

use futures_util::future::BoxFuture;

use crate::{Redactor, history::History};

/// Well within the number of values that a database takes in one statement.
const BATCH: usize = 100;

/// Keeps a conversation from one run to the next.
pub trait Journal: Send + Sync {
    /// Adds JSON documents after those saved before: all of them, or none.
    fn append<'a>(&'a mut self, entries: &'a [String]) -> BoxFuture<'a, Result<(), String>>;
}

pub struct Saver {
    journal: Box<dyn Journal>,
    redactor: Redactor,
    is_failing: bool,
}

impl Saver {
    pub fn new(journal: Box<dyn Journal>, redactor: Redactor) -> Self {
        Self { journal, redactor, is_failing: false }
    }

    pub fn set_redactor(&mut self, redactor: Redactor) {
        self.redactor = redactor;
    }

    pub async fn save(&mut self, history: &mut History) {
        while !history.unsaved.is_empty() {
            let batch = history.unsaved.iter().take(BATCH).map(|entry| self.redactor.apply(entry.to_string()));
            let batch: Vec<_> = batch.collect();
            let outcome = self.journal.append(&batch).await;
            let was_failing = std::mem::replace(&mut self.is_failing, outcome.is_err());
            match outcome {
                Ok(()) => drop(history.unsaved.drain(..batch.len())),
                Err(_) if was_failing => return,
                Err(cause) => return tracing::warn!("the conversation could not be saved: {cause}"),
            }
        }
    }
}
