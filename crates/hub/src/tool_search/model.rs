//! Opens the embedding models, and gives texts their vectors, which the database keeps.

use std::{sync::Arc, time::Duration};

use sha2::{Digest, Sha256};
use tokio::sync::Mutex;
use toolbay_gateway::web;
use toolbay_search::embedding::{Embedder, Embedding, Source, Vectors};
use toolbay_store::Store;

use super::{attempt::Attempt, run_blocking, wording::Meaning};

const OPENING_WAIT: Duration = Duration::from_secs(15);
const BATCH: usize = 64;
/// Beside 1 for the description. In one text, a name would be lost in a long description and rule a short one.
const NAME_WEIGHT: f32 = 0.5;

pub struct Models {
    choice: Result<Embedding, String>,
    store: Store,
    /// For English, and for every language.
    opened: [Attempt<Model>; 2],
}

pub struct Model {
    pub embedder: Embedder,
    store: Store,
    /// Keeps two profiles from embedding the same tools.
    turn: Mutex<()>,
}

impl Models {
    pub fn new(choice: Result<Embedding, String>, store: Store) -> Self {
        Self { choice, store, opened: Default::default() }
    }

    pub fn go_by_language(&self) -> bool {
        matches!(self.choice, Ok(Embedding::Automatic { .. }))
    }

    /// Nothing if there is to be no model.
    pub async fn open(&self, is_multilingual: bool) -> Result<Option<Arc<Model>>, String> {
        let Some(source) = self.choice.as_ref()?.source(is_multilingual) else { return Ok(None) };
        let name = source.name();
        let opening =
            self.opened[usize::from(is_multilingual)].outcome(OPENING_WAIT, || Model::open(source, self.store.clone()));
        opening.await.unwrap_or_else(|| Err(format!("the model {name} is still being fetched"))).map(Some)
    }
}

impl Model {
    async fn open(source: Source, store: Store) -> Result<Self, String> {
        let (name, announced) = (source.name(), std::sync::Once::new());
        let on_download = |_, _| announced.call_once(|| tracing::info!("fetching {name}, for tool search"));
        let opened = Embedder::open(&source, web::client_for, &on_download).await;
        let embedder = opened.inspect_err(|cause| tracing::warn!("tool search goes by keywords alone: {cause}"))?;
        Ok(Self { embedder, store, turn: Mutex::default() })
    }

    /// Takes each tool with its row. Without the database it is only slower.
    pub async fn vectors_of(self: Arc<Self>, tools: Vec<(usize, Arc<Meaning>)>) -> Result<Vectors, String> {
        let (_turn, model) = (self.turn.lock().await, self.embedder.identity());
        let kept = self.store.tool_vectors(model).await.unwrap_or_default();
        let with_digest = |(row, tool): (usize, Arc<Meaning>)| {
            (row, hex::encode(&Sha256::digest(format!("{}\0{}", tool.name, tool.description))[..16]), tool)
        };
        let load_stored = move || {
            let mut vectors = Vectors::default();
            let missing: Vec<_> = tools
                .into_iter()
                .map(with_digest)
                .filter(|(row, digest, _)| !kept.get(digest).is_some_and(|packed| vectors.set(*row, packed)))
                .collect();
            (vectors, missing)
        };
        let (mut vectors, missing) = run_blocking(load_stored).await?;
        for batch in missing.chunks(BATCH) {
            let texts = batch.iter().flat_map(|(.., tool)| [tool.description.clone(), tool.name.clone()]);
            let made = self.embedder.passages(texts.collect()).await?;
            let mut packed = Vec::new();
            for ((row, digest, _), [description, name]) in batch.iter().zip(made.as_chunks().0) {
                let both = description.iter().zip(name).map(|(description, name)| description + NAME_WEIGHT * name);
                let vector = Vectors::pack(&both.collect::<Vec<_>>());
                packed.extend(vectors.set(*row, &vector).then(|| (digest.clone(), vector)));
            }
            let _made_again_next_time = self.store.save_tool_vectors(model, &packed).await;
        }
        if !missing.is_empty() {
            let _trimmed_next_time = self.store.trim_tool_vectors().await;
        }
        Ok(vectors)
    }
}
