//! Paths as people write them.

use std::path::{Path, PathBuf};

/// Reads a leading `~` as the user's home folder.
pub fn in_home(path: &str) -> PathBuf {
    let in_home = Path::new(path).strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| path.into())
}
