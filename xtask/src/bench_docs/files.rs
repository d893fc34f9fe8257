//! Documents as Markdown files, each named by its position, so that a name tells nothing of the content.

use anyhow::{Context, Result};
use std::{fs, path::Path};

pub fn markdown(title: &str, text: &str) -> String {
    if title.is_empty() { format!("{text}\n") } else { format!("# {title}\n\n{text}\n") }
}

/// Leaves alone each file that is already right, since toolbay would read it again.
pub fn write(folder: &Path, documents: impl IntoIterator<Item = String>) -> Result<()> {
    fs::create_dir_all(folder)?;
    for (position, document) in documents.into_iter().enumerate() {
        let file = folder.join(format!("{position:05}.md"));
        if !fs::read_to_string(&file).is_ok_and(|kept| kept == document) {
            fs::write(file, document)?;
        }
    }
    Ok(())
}

pub fn position(file: &Path) -> Result<usize> {
    let position = file.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
    position.with_context(|| format!("{} is none of the documents", file.display()))
}
