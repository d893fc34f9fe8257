//! The `docs` server. The real models are left to the end-to-end suite.

mod changed_files;
mod encodings;
mod growing_logs;
mod models;
mod searching;
#[path = "../../../crates/search/src/embedding/tests/tiny_model.rs"]
mod tiny_model;
mod upkeep;

use std::fs;

use crate::*;

const BY_KEYWORD: &[&str] = &["docs", "--embedding", "none"];

/// A home with these files in `./docs`.
fn home_holding(files: &[(&str, &str)]) -> Home {
    let home = home_with(json!({}));
    files.iter().for_each(|(name, text)| put(&home, name, text));
    home
}

fn put(home: &Home, name: &str, content: impl AsRef<[u8]>) {
    let path = home.work().join("docs").join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

async fn search(client: &mut Client, query: &str) -> Value {
    client.call_with("search_knowledge_base", json!({ "query": query })).await
}

/// The names of the files that are found, best first.
async fn found(client: &mut Client, query: &str) -> Vec<String> {
    let result = search(client, query).await;
    let hits = result["structuredContent"]["results"].as_array().unwrap_or_else(|| panic!("{result}"));
    hits.iter().map(|hit| name_of(&hit["source"]).into()).collect()
}

async fn refresh(client: &mut Client) -> Value {
    let mut result = client.call("refresh_knowledge_base").await;
    assert_ne!(result["isError"], true, "{result}");
    result["structuredContent"].take()
}

fn name_of(source: &Value) -> &str {
    source.as_str().unwrap().rsplit(std::path::is_separator).next().unwrap()
}
