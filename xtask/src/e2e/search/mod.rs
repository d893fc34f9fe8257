//! The `search` suite: `toolbay docs` with the real default model, which it has to fetch for itself.

mod runbooks;
mod vectors;

use super::Report;
use crate::{install::Python, paths};
use anyhow::Result;
use std::path::{Path, PathBuf};
use tokio::process::Command;

pub async fn run(binary: &Path, python: &Python, report: &mut Report) -> Result<()> {
    let run = Run { binary, folder: paths::fresh_run("search")? };
    runbooks::check(&run, report).await?;
    report.record("search: vectors agree with onnxruntime's", vectors::agree(&run, python).await);
    Ok(())
}

struct Run<'a> {
    binary: &'a Path,
    folder: PathBuf,
}

impl Run<'_> {
    /// Empty at first.
    fn hf_home(&self) -> PathBuf {
        self.folder.join("huggingface")
    }

    fn toolbay(&self) -> Command {
        let mut command = Command::new(self.binary);
        command.env("HF_HOME", self.hf_home()).env_remove("HF_HUB_CACHE").env_remove("HUGGINGFACE_HUB_CACHE");
        command
    }
}
