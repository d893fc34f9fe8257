//! Searches `e2e/search/runbooks` by meaning: first with a model just fetched, then offline after a restart.

use super::{Report, Run};
use crate::{
    docs::{Docs, ENGLISH_MODEL, Mode},
    paths,
};
use anyhow::{Result, ensure};
use std::{collections::HashSet, fs, path::PathBuf};

/// Each runbook, with a query that shares no word with it.
const QUERIES: [(&str, &str); 5] = [
    ("rb-1.md", "hard drive out of storage capacity"),
    ("rb-2.md", "browser warns about insecure https site"),
    ("rb-3.md", "forgot my login credentials"),
    ("rb-4.md", "undo broken software update"),
    ("rb-5.md", "datacenter overheating"),
];

pub async fn check(run: &Run<'_>, report: &mut Report) -> Result<()> {
    let mut docs = Docs::start_from(run.toolbay(), &folder(), None, &run.folder).await?;
    report.record("search: fetches the default model", fetches_the_model(&mut docs, run).await);
    report.record("search: finds by meaning", finds_by_meaning(&mut docs).await);
    drop(docs);

    let mut offline = run.toolbay();
    offline.env("HF_HUB_OFFLINE", "1");
    let mut docs = Docs::start_from(offline, &folder(), None, &run.folder).await?;
    report.record("search: restarts offline and embeds nothing again", keeps_its_index(&mut docs).await);
    report.record("search: finds by meaning offline", finds_by_meaning(&mut docs).await);
    Ok(())
}

async fn fetches_the_model(docs: &mut Docs, run: &Run<'_>) -> Result<()> {
    let refreshed = docs.refresh(QUERIES.len()).await?;
    ensure!(refreshed.model.as_deref() == Some(ENGLISH_MODEL), "another model: {refreshed:?}");
    let is_all_new = (refreshed.newly_read, refreshed.newly_embedded) == (refreshed.files, refreshed.chunks);
    ensure!(is_all_new, "not everything counts as new: {refreshed:?}");
    let cached = run.hf_home().join(format!("hub/models--{}", ENGLISH_MODEL.replace('/', "--")));
    ensure!(cached.is_dir(), "the model is not in {}", cached.display());
    Ok(())
}

async fn keeps_its_index(docs: &mut Docs) -> Result<()> {
    let refreshed = docs.refresh(QUERIES.len()).await?;
    ensure!(refreshed.embedded > 0 && refreshed.newly_read + refreshed.newly_embedded == 0, "{refreshed:?}");
    Ok(())
}

async fn finds_by_meaning(docs: &mut Docs) -> Result<()> {
    for (name, query) in QUERIES {
        let runbook = folder().join(name).canonicalize()?;
        ensure!(words(query).is_disjoint(&words(&fs::read_to_string(&runbook)?)), "{name} has a word of {query:?}");
        let found = docs.search_as(Mode::Hybrid, query, 3).await?;
        ensure!(
            found.results.first().is_some_and(|hit| hit.source == runbook),
            "{query:?} finds {:?}, not {name} first",
            found.results
        );
    }
    Ok(())
}

fn words(text: &str) -> HashSet<String> {
    text.split(|character: char| !character.is_alphanumeric()).map(str::to_lowercase).collect()
}

fn folder() -> PathBuf {
    paths::e2e_sources().join("search/runbooks")
}
