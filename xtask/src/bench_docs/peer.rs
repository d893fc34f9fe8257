//! Runs a peer in `e2e/search`, which reads its work from a JSON file and prints its figures as JSON.

use crate::{
    install::Python,
    process::{MINUTE, run},
};
use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::{fs, path::Path};

pub async fn measure<T: DeserializeOwned>(python: &Python, script: &str, work: &Value, folder: &Path) -> Result<T> {
    let file = folder.join("peer.json");
    fs::write(&file, work.to_string())?;
    let output = run(python.command(script).arg(file), 10 * MINUTE).await?;
    serde_json::from_str(&output).with_context(|| format!("{script} printed {output:.300}"))
}
