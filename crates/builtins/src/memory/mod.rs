//! The `memory` server: values that a model keeps under keys, from one conversation to the next.

mod document;
mod file;
mod search;
mod shelf;
mod tools;

use std::{ops::ControlFlow, path::PathBuf, sync::Arc};

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use toolbay_gateway::{Builtin, Invocation, Job};
use toolbay_store::Store;
use toolbay_wire::{Json, Object};

use self::{file::JsonFile, search::Search, shelf::Shelf};
use crate::{
    arguments::Arguments,
    blocking::blocking,
    definition::{answer, no_such_tool},
};

const INSTRUCTIONS: &str = "Memory lasts between conversations. Search it before asking the user for something that they \
                            may have said before, and save what will be of use again, under keys such as project.db.host.";
const LONGEST_KEY: usize = 1024;
const LONGEST_VALUE: usize = 1 << 20;
/// How much of a listing a model is given at once.
const PAGE_BYTES: usize = 32 << 10;
/// Roughly what JSON adds to each entry.
const ENTRY_BYTES: usize = 10;
/// The rest of a longer query is ignored.
const MAX_QUERY_BYTES: usize = 16 << 10;
const MATCHES: usize = 20;
const MATCH_CHARACTERS: usize = 1000;

pub struct Memory {
    shelf: Arc<Shelf>,
    /// A search reads everything, so several at once would take every connection to the database.
    searching: Mutex<()>,
}

impl Memory {
    pub fn in_database(store: Store) -> Self {
        Self { shelf: Shelf::Database(store).into(), searching: Mutex::default() }
    }

    /// All who reach this server share the file.
    pub fn in_file(path: PathBuf) -> Self {
        Self { shelf: Shelf::File(JsonFile::new(path)).into(), searching: Mutex::default() }
    }

    async fn call(&self, user: &str, tool: &str, arguments: Arguments) -> Result<Object, String> {
        let after = || arguments.optional_text("after");
        match tool {
            tools::SAVE => self.save(user, &key(&arguments)?, arguments.text_or_json("value")?).await,
            tools::GET => self.get(user, &key(&arguments)?).await,
            tools::DELETE => self.delete(user, &key(&arguments)?).await,
            tools::LIST => self.list(user, &arguments.text("prefix")?, after()?).await,
            tools::EXPORT => self.list(user, "", after()?).await,
            tools::SEARCH => self.search(user, &arguments.text("query")?).await,
            other => Err(no_such_tool(other)),
        }
    }

    async fn save(&self, user: &str, key: &str, value: String) -> Result<Object, String> {
        // A key in a person's file can have spaces around it, and its value must then be replaced.
        let exists_untrimmed = key != key.trim() && self.shelf.get(user, &[key]).await?.iter().any(Option::is_some);
        let key = if exists_untrimmed { key } else { key.trim() };
        for (name, length, limit) in [("key", key.len(), LONGEST_KEY), ("value", value.len(), LONGEST_VALUE)] {
            if length > limit {
                return Err(format!("Not saved: `{name}` is over the limit of {limit} bytes."));
            }
        }
        self.shelf.save(user, key, value).await?;
        Ok(answer([&*format!("Saved key '{key}'.")], json!({ "key": key, "saved": true })))
    }

    async fn get(&self, user: &str, key: &str) -> Result<Object, String> {
        let values = self.shelf.get(user, &spellings(key)).await?;
        let value = values.into_iter().flatten().next().ok_or_else(|| not_found(key))?;
        Ok(answer([&*value], json!({ "key": key, "value": value })))
    }

    async fn delete(&self, user: &str, key: &str) -> Result<Object, String> {
        for key in spellings(key) {
            if self.shelf.delete(user, key).await? {
                return Ok(answer([&*format!("Deleted key '{key}'.")], json!({ "key": key, "deleted": true })));
            }
        }
        Err(not_found(key))
    }

    async fn list(&self, user: &str, prefix: &str, after: Option<String>) -> Result<Object, String> {
        let after = after.filter(|after| !after.is_empty());
        let first = after.as_deref().unwrap_or_default().max(prefix).to_owned();
        let (prefix, mut bytes) = (prefix.to_owned(), 0);
        let take = move |(page, is_cut): &mut (Vec<(String, String)>, bool), key: String, value: String| {
            if after.as_ref() == Some(&key) {
                return ControlFlow::Continue(());
            }
            let value = if value.len() > PAGE_BYTES { shortened(value) } else { value };
            bytes += key.len() + value.len() + ENTRY_BYTES;
            *is_cut = key.starts_with(&prefix) && bytes > PAGE_BYTES && !page.is_empty();
            if *is_cut || !key.starts_with(&prefix) {
                return ControlFlow::Break(());
            }
            page.push((key, value));
            ControlFlow::Continue(())
        };
        let (page, is_cut) = self.shelf.scan(user, &first, Vec::new(), (Vec::new(), false), take).await?;

        let last = page.last().filter(|_| is_cut).map(|(key, _)| json!(key));
        let note = last
            .as_ref()
            .map(|last| format!("[Cut after {} variables. For more, call again with after={last}.]", page.len()));
        let mut data = json!({ "variables": page.iter().cloned().collect::<Value>(), "truncated": is_cut });
        if let Some(last) = last {
            data["next_after"] = last;
        }
        Ok(answer([&*as_object(&page)].into_iter().chain(note.as_deref()), data))
    }

    async fn search(&self, user: &str, query: &str) -> Result<Object, String> {
        let query = &query[..query.floor_char_boundary(MAX_QUERY_BYTES)];
        let search = Search::new(query).ok_or("`query` is empty: give some words to look for.")?;
        let wider = search.by_single_characters();
        let (keys, total) = match (self.best_matches(user, search).await?, wider) {
            ((_, 0), Some(wider)) => self.best_matches(user, wider).await?,
            (matches, _) => matches,
        };
        let values = self.shelf.get(user, &keys).await?;
        let found: Vec<_> =
            keys.into_iter().zip(values).filter_map(|(key, value)| Some((key, shortened(value?)))).collect();

        let note = match total {
            0 => Some("[Nothing matches. Try other words, or list the variables.]".into()),
            total if total > MATCHES => {
                Some(format!("[The best {MATCHES} of {total} matches. More words narrow them down.]"))
            }
            _ => None,
        };
        let results: Value = found.iter().map(|(key, value)| json!({ "key": key, "value": value })).collect();
        Ok(answer(
            [&*as_object(&found)].into_iter().chain(note.as_deref()),
            json!({ "results": results, "total": total }),
        ))
    }

    async fn best_matches(&self, user: &str, search: Search) -> Result<(Vec<String>, usize), String> {
        let (_turn, clues) = (self.searching.lock().await, search.clues());
        let consider = |search: &mut Search, key, value: String| {
            search.consider(key, &value);
            ControlFlow::Continue(())
        };
        let search = self.shelf.scan(user, "", clues, search, consider).await?;
        blocking(|_| Ok(search.best(MATCHES))).await
    }
}

impl Builtin for Memory {
    fn instructions(&self) -> &str {
        INSTRUCTIONS
    }

    fn tools(&self) -> Vec<Json> {
        tools::definitions()
    }

    fn plan<'a>(
        &'a self,
        Invocation { tool, arguments, user, .. }: Invocation<'a>,
    ) -> BoxFuture<'a, Result<Job<'a>, String>> {
        Box::pin(std::future::ready(Ok(Job::new(self.call(user, tool, Arguments(arguments))))))
    }
}

fn key(arguments: &Arguments) -> Result<String, String> {
    Some(arguments.text("key")?).filter(|key| !key.trim().is_empty()).ok_or_else(|| "`key` is empty.".into())
}

/// A key is saved without the spaces around it, but a person's file may have them.
fn spellings(key: &str) -> Vec<&str> {
    let mut spellings = vec![key, key.trim()];
    spellings.dedup();
    spellings
}

fn not_found(key: &str) -> String {
    format!("Not found: '{key:.LONGEST_KEY$}'. {} finds a key from a few words.", tools::SEARCH)
}

/// JSON with one member a line, in the order given.
fn as_object(members: &[(String, String)]) -> String {
    let lines = members.iter().map(|(key, value)| format!("  {}: {}", json!(key), json!(value)));
    if members.is_empty() { "{}".into() } else { format!("{{\n{}\n}}", lines.collect::<Vec<_>>().join(",\n")) }
}

fn shortened(value: String) -> String {
    match value.char_indices().nth(MATCH_CHARACTERS) {
        Some((end, _)) => format!("{}… [cut: {} gives it whole]", &value[..end], tools::GET),
        None => value,
    }
}
