//! `toolbay docs` on a folder of documents, through its MCP tools.

use crate::{client::Client, process::MINUTE, toolbay::HOME_VARIABLE};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;
use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};
use tokio::process::Command;

/// The default for English documents, and the model of every script in `e2e/search`.
pub const ENGLISH_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
pub const NO_MODEL: &str = "none";

pub struct Docs(Client);

#[derive(Deserialize, Debug)]
pub struct Refreshed {
    pub files: usize,
    pub chunks: usize,
    pub embedded: usize,
    pub newly_read: usize,
    pub newly_embedded: usize,
    pub model: Option<String>,
}

#[derive(Deserialize, Debug)]
pub struct Found {
    pub results: Vec<Hit>,
    pub mode: Mode,
    #[serde(skip)]
    pub took: Duration,
}

#[derive(Deserialize, Debug)]
pub struct Hit {
    pub source: PathBuf,
}

#[derive(Deserialize, Clone, Copy, PartialEq, Debug)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Hybrid,
    Keyword,
}

impl Docs {
    /// Starts a server whose home and log are in `state`.
    pub async fn start(binary: &Path, documents: &Path, embedding: Option<&str>, state: &Path) -> Result<Self> {
        Self::start_from(Command::new(binary), documents, embedding, state).await
    }

    /// The same, from a command that names the binary and may set its environment.
    pub async fn start_from(
        mut toolbay: Command,
        documents: &Path,
        embedding: Option<&str>,
        state: &Path,
    ) -> Result<Self> {
        fs::create_dir_all(state)?;
        toolbay.env(HOME_VARIABLE, state.join("home")).args(["docs", "--path"]).arg(documents);
        toolbay.args(embedding.into_iter().flat_map(|model| ["--embedding", model]));
        Client::start(toolbay, state).await.map(Self)
    }

    pub fn process(&self) -> u32 {
        self.0.server.id
    }

    /// Fails unless that many files are indexed and, if there is a model, every chunk has its vector.
    pub async fn refresh(&mut self, files: usize) -> Result<Refreshed> {
        let answer = self.0.call_within(30 * MINUTE, "refresh_knowledge_base", json!({})).await?;
        let refreshed = Refreshed::deserialize(&answer.structured).with_context(|| answer.structured.to_string())?;
        ensure!(refreshed.files == files, "expected {files} files: {}", answer.text);
        ensure!(
            refreshed.model.is_none() || refreshed.embedded == refreshed.chunks,
            "vectors are missing: {refreshed:?}"
        );
        Ok(refreshed)
    }

    pub async fn search(&mut self, query: &str, top_k: usize) -> Result<Found> {
        let answer = self.0.call("search_knowledge_base", json!({ "query": query, "top_k": top_k })).await?;
        let found = Found::deserialize(&answer.structured).with_context(|| answer.structured.to_string())?;
        Ok(Found { took: answer.took, ..found })
    }

    /// Fails if the server searched in another way.
    pub async fn search_as(&mut self, mode: Mode, query: &str, top_k: usize) -> Result<Found> {
        let found = self.search(query, top_k).await?;
        ensure!(found.mode == mode, "the search for {query:?} was {:?}, not {mode:?}", found.mode);
        Ok(found)
    }
}
