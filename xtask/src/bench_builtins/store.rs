//! Starts each kind of memory with the same entries in it, and writes and reads one entry in its own terms.

use super::{
    Bench,
    entries::{self, Entry},
};
use crate::{
    client::Client,
    install::Node,
    process::{MINUTE, run},
};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::{
    fs::{self, File},
    io::Write,
    path::Path,
    time::Duration,
};
use tokio::process::Command;

/// Copies a JSON object into toolbay's database in one transaction, where saving each key would wait for the disk.
const FILL_DATABASE: &str = r#"
import json, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
with database, open(sys.argv[2]) as entries:
    insert = "INSERT OR IGNORE INTO variables (user_name, name, value) VALUES ('local', ?, ?)"
    database.executemany(insert, json.load(entries).items())
database.close()
"#;

pub enum Store {
    Toolbay(Client),
    Official(Client),
}

impl Store {
    pub async fn save(&mut self, entry: &Entry) -> Result<Duration> {
        match self {
            Self::Toolbay(client) => save(client, entry).await,
            Self::Official(client) => {
                let entities = json!([entity(entry)]);
                let answer = client.call("create_entities", json!({ "entities": entities })).await?;
                ensure!(serde_json::from_str::<Value>(&answer.text)? == entities, "{} was not created", entry.key);
                Ok(answer.took)
            }
        }
    }

    pub async fn get(&mut self, entry: &Entry) -> Result<Duration> {
        match self {
            Self::Toolbay(client) => get(client, entry).await,
            Self::Official(client) => {
                let answer = client.call("open_nodes", json!({ "names": [entry.key] })).await?;
                let graph: Value = serde_json::from_str(&answer.text)?;
                ensure!(graph["entities"] == json!([entity(entry)]), "{} reads as {graph}", entry.key);
                Ok(answer.took)
            }
        }
    }
}

pub async fn save(toolbay: &mut Client, entry: &Entry) -> Result<Duration> {
    Ok(toolbay.call("save_variable", json!({ "key": entry.key, "value": entry.value })).await?.took)
}

pub async fn get(toolbay: &mut Client, entry: &Entry) -> Result<Duration> {
    let answer = toolbay.call("get_variable", json!({ "key": entry.key })).await?;
    ensure!(answer.text == entry.value, "{} reads as {:?}", entry.key, answer.text);
    Ok(answer.took)
}

pub async fn start_database(bench: &Bench, folder: &Path, size: u64) -> Result<Client> {
    let (home, entries) = (folder.join("home"), folder.join("entries.json"));
    let start = || Client::start(bench.builtin("memory", &home), folder);
    // toolbay creates its own tables.
    save(&mut start().await?, &Entry::stored(0)).await?;

    write_object(&entries, size)?;
    let mut fill = Command::new("python3");
    run(fill.args(["-c", FILL_DATABASE]).arg(home.join("state.db")).arg(&entries), 10 * MINUTE).await?;
    fs::remove_file(entries)?;

    let mut client = start().await?;
    get(&mut client, &Entry::stored(size - 1)).await?;
    Ok(client)
}

pub async fn start_file(bench: &Bench, folder: &Path, size: u64) -> Result<Client> {
    let file = folder.join("memory_store.json");
    write_object(&file, size)?;
    let mut command = bench.builtin("memory", &folder.join("home"));
    command.arg("--file").arg(file);
    Client::start(command, folder).await
}

pub async fn start_official(node: &Node, folder: &Path, size: u64) -> Result<Client> {
    let file = folder.join("memory.jsonl");
    let line = |number| {
        let mut entity = entity(&Entry::stored(number));
        entity["type"] = "entity".into();
        format!("{entity}\n")
    };
    write_through(&file, &(0..size).map(line).collect::<String>())?;
    let mut command = node.command(&node.program("mcp-server-memory"));
    command.env("MEMORY_FILE_PATH", file);
    Client::start(command, folder).await
}

fn entity(entry: &Entry) -> Value {
    json!({ "name": entry.key, "entityType": "", "observations": [entry.value] })
}

fn write_object(path: &Path, size: u64) -> Result<()> {
    write_through(path, &serde_json::to_string_pretty(&entries::object(0..size))?)
}

/// Waits for the disk now, so that no measured write has to.
fn write_through(path: &Path, text: &str) -> Result<()> {
    let mut file = File::create(path)?;
    file.write_all(text.as_bytes())?;
    Ok(file.sync_all()?)
}
