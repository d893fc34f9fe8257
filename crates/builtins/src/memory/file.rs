//! Variables in a JSON object that people read and edit too. It is read anew for each call, and replaced at once.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
};

use tokio_util::sync::CancellationToken;
use toolbay_store::shared_file::{read, update};

use super::document::Document;
use crate::blocking::blocking;

pub struct JsonFile {
    path: PathBuf,
    /// Has this process's writers queue here, and not each on a thread.
    writing: tokio::sync::Mutex<()>,
}

impl JsonFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, writing: Default::default() }
    }

    pub async fn get(&self, keys: Vec<String>) -> Result<Vec<Option<String>>, String> {
        self.with_file(move |path, _| {
            let text = read(path)?;
            let document = parse(&text)?;
            Ok(keys.iter().map(|key| document.get(key).map(Into::into)).collect())
        })
        .await
    }

    /// All whose keys sort at or after `first`.
    pub async fn from(&self, first: String) -> Result<BTreeMap<String, String>, String> {
        self.with_file(move |path, _| {
            let text = read(path)?;
            Ok(parse(&text)?
                .iter()
                .filter(|(key, _)| **key >= *first)
                .map(|(key, value)| (key.into(), value.into()))
                .collect())
        })
        .await
    }

    /// Saves a value or deletes a key, and says whether the key was there.
    pub async fn set(&self, key: String, value: Option<String>) -> Result<bool, String> {
        let _turn = self.writing.lock().await;
        self.with_file(move |path, abandoned| {
            let mut was_there = false;
            let change = |text: &str| {
                let document = parse(text)?;
                was_there = document.get(&key).is_some();
                Ok(match &value {
                    Some(value) => Some(document.with(&key, value)),
                    None => was_there.then(|| document.without(&key)),
                })
            };
            update(path, || abandoned.is_cancelled(), change)?;
            Ok(was_there)
        })
        .await
    }

    async fn with_file<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Path, &CancellationToken) -> io::Result<T> + Send + 'static,
    ) -> Result<T, String> {
        let path = self.path.clone();
        let outcome = blocking(move |abandoned| work(&path, abandoned).map_err(|error| error.to_string())).await;
        outcome.map_err(|cause| format!("Cannot use the memory file {}: {cause}", self.path.display()))
    }
}

fn parse(text: &str) -> io::Result<Document<'_>> {
    let damaged = |error| format!("it is damaged ({error}). It was left as it is, for a person to mend");
    Document::parse(text).map_err(|error| io::Error::other(damaged(error)))
}
