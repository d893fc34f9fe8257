//! Where the sources are, and where under `target/` everything else goes.

use anyhow::{Context, Result};
use std::{
    env, fs,
    path::{Path, PathBuf},
};

pub fn root() -> PathBuf {
    let mut root = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    root.pop();
    root
}

pub fn e2e_sources() -> PathBuf {
    root().join("e2e")
}

pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// The folder of an installed tool.
pub fn tool(name: &str) -> PathBuf {
    target().join("tools").join(name)
}

/// The folder of a run, as the last one of that name left it.
pub fn kept_run(name: &str) -> PathBuf {
    target().join("runs").join(name)
}

/// An empty folder for the state and logs of one run, which stays until the next run of that name.
pub fn fresh_run(name: &str) -> Result<PathBuf> {
    let folder = kept_run(name);
    recreate(&folder)?;
    Ok(folder)
}

pub fn recreate(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

pub fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    recreate(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            copy_tree(&entry.path(), &to.join(entry.file_name()))?;
        } else {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
