//! The `docs` server: search in the user's documents. Until it is first called, it reads and fetches nothing.

mod collection;
mod embedding;
mod formats;
mod index;
mod reading;
mod report;
mod scanning;
mod segments;
mod status;
mod tools;
mod update;
mod walk;
mod watcher;

use std::{ffi::OsString, path::PathBuf};

pub use embedding::embed_passages;
use futures_util::future::BoxFuture;
pub use reading::read_as_child;
use tokio::sync::OnceCell;
use toolbay_gateway::{Builtin, Invocation, Job, Progress};
use toolbay_search::embedding::Embedding;
use toolbay_wire::{Json, Object};

use self::{collection::Running, index::Place};
use crate::{arguments::Arguments, definition::no_such_tool};

const INSTRUCTIONS: &str = "These are the user's own runbooks, notes and logs. Search them before you answer from general \
                            knowledge, for an error message or code above all, and name the source that you used.";
const TOP_K: u64 = 3;
const MOST_HITS: u64 = 100;
/// Of a query. A whole stack trace fits.
const LONGEST_QUERY: usize = 16 << 10;
const CONTEXT: u64 = 2;
const MOST_CONTEXT: u64 = 20;

#[derive(Clone)]
pub struct DocsSettings {
    /// Folders, or single files.
    pub paths: Vec<PathBuf>,
    /// Files and folders that are never read.
    pub forbidden: Vec<PathBuf>,
    pub index_folder: PathBuf,
    pub embedding: Embedding,
    /// A command that calls [`read_as_child`] with its further argument.
    pub reader: Vec<OsString>,
}

pub struct Docs {
    settings: DocsSettings,
    running: OnceCell<Running>,
}

impl Docs {
    pub fn new(settings: DocsSettings) -> Self {
        Self { settings, running: OnceCell::new() }
    }

    async fn call(&self, tool: &str, arguments: Arguments, progress: Progress) -> Result<Object, String> {
        match tool {
            tools::SEARCH => self.search(&arguments).await,
            tools::REFRESH => {
                Ok(report::refreshed(&self.running().await?.refresh(&progress).await?, &self.settings.paths))
            }
            tools::READ => self.read(&arguments).await,
            other => Err(no_such_tool(other)),
        }
    }

    async fn search(&self, arguments: &Arguments) -> Result<Object, String> {
        let (query, top_k) = (arguments.text("query")?, arguments.count("top_k", 1)?.unwrap_or(TOP_K).min(MOST_HITS));
        match query.trim() {
            "" => Err("The query is empty: give some words to look for.".into()),
            query if query.len() > LONGEST_QUERY => {
                Err(format!("The query is over the limit of {LONGEST_QUERY} bytes."))
            }
            query => {
                Ok(report::found(&self.running().await?.search(query, top_k as usize).await?, &self.settings.paths))
            }
        }
    }

    async fn read(&self, arguments: &Arguments) -> Result<Object, String> {
        let id = arguments.optional_text("passage_id")?.filter(|id| !id.is_empty());
        let place = match (id, arguments.count("passage", 0)?, arguments.count("line", 1)?, arguments.count("page", 1)?)
        {
            (Some(id), passage, ..) => Place::Id(id.parse()?, passage.unwrap_or(0)),
            (None, None, Some(line), _) => Place::Line(line),
            (None, None, None, Some(page)) => Place::Page(page),
            (None, passage, ..) => Place::Passage(passage.unwrap_or(0)),
        };
        let (source, context) =
            (arguments.text("source")?, arguments.count("context", 0)?.unwrap_or(CONTEXT).min(MOST_CONTEXT));
        Ok(report::excerpt(&self.running().await?.read(source, place, context).await?))
    }

    async fn running(&self) -> Result<&Running, String> {
        if self.settings.paths.is_empty() {
            return Err(report::nothing_indexed(&[]));
        }
        self.running.get_or_try_init(|| Running::start(self.settings.clone())).await
    }
}

impl Builtin for Docs {
    fn instructions(&self) -> &str {
        if self.settings.paths.is_empty() { "" } else { INSTRUCTIONS }
    }

    fn tools(&self) -> Vec<Json> {
        tools::definitions()
    }

    fn plan<'a>(
        &'a self,
        Invocation { tool, arguments, progress, .. }: Invocation<'a>,
    ) -> BoxFuture<'a, Result<Job<'a>, String>> {
        Box::pin(std::future::ready(Ok(Job::new(self.call(tool, Arguments(arguments), progress)))))
    }
}
