//! Where an index is kept. Other folders, another model or another format each give another file.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use super::{database, digest};
use toolbay_search::embedding::Embedding;

use crate::docs::{DocsSettings, formats::CHUNK_TOKENS};

/// Raise this with any change to the tables, to how documents are read and cut, or to how vectors are packed.
pub const FORMAT: u32 = 2;
/// The last one before [`FORMAT`], as long as its vectors are packed the same way.
pub const PREVIOUS_FORMAT: u32 = 1;
/// An index that has not been used for this long belongs to settings that are gone.
const KEPT_TIME: Duration = Duration::from_secs(60 * 24 * 3600);

/// Its name is that of its kind, a dash, and that of its folders.
pub fn file_of(settings: &DocsSettings, format: u32) -> PathBuf {
    let real = |path: &PathBuf| dunce::canonicalize(path).unwrap_or_else(|_| path.components().collect());
    let mut paths: Vec<_> = settings.paths.iter().map(real).collect();
    paths.sort();
    let model = if let Embedding::Chosen(source) = &settings.embedding { source.name() } else { String::new() };
    let parts = [format!("{format} {CHUNK_TOKENS} {model}"), format!("{paths:?}")];
    settings.index_folder.join(parts.map(|part| hex::encode(&digest(&part)[..8])).join("-")).with_extension("db")
}

/// Makes way for an index, and returns the others of its kind.
pub fn prepare(file: &Path) -> io::Result<Vec<PathBuf>> {
    let (folder, mut builder) = (file.parent().unwrap_or(file), fs::DirBuilder::new());
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;

    // The mark is a file of its own, since closing a database's file would drop SQLite's locks on it.
    fs::File::create(file.with_extension("used"))?.set_modified(SystemTime::now())?;
    let kind_of = |path: &Path| Some(path.file_name()?.to_str()?.split_once('-')?.0.to_owned());
    let (paths, mut others) = (fs::read_dir(folder)?.flatten().map(|entry| entry.path()), Vec::new());
    for mark in paths.filter(|path| path.extension().is_some_and(|ending| ending == "used")) {
        let age = mark.metadata().and_then(|mark| mark.modified()).ok().and_then(|time| time.elapsed().ok());
        let other = mark.with_extension("db");
        if age > Some(KEPT_TIME) {
            database::remove(&other);
            let _another_was_faster = fs::remove_file(mark);
        } else if other != file && kind_of(&other) == kind_of(file) && other.is_file() {
            others.push(other);
        }
    }
    Ok(others)
}
