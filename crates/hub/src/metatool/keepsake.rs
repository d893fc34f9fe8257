//! The last list and its scripts, in a private folder that only the same key at the same app finds again.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;
use toolbay_store::shared_file;

use super::{
    app::App,
    listing::{Listing, script_file},
};
use crate::{Home, home::create_private};

const LIST_FILE: &str = "list.json";

#[derive(Clone)]
pub struct Keepsake {
    pub folder: PathBuf,
}

impl Keepsake {
    pub fn new(home: &Home, app: &App) -> Self {
        Self { folder: home.folder().join("metatool").join(format!("{:.32}", app.identity())) }
    }

    pub fn load(&self) -> Option<Listing> {
        serde_json::from_str(&shared_file::read(&self.folder.join(LIST_FILE)).ok()?).ok()
    }

    /// With no list, nothing is left.
    pub fn replace(&self, listing: Option<&Listing>) -> io::Result<()> {
        let Some(listing) = listing else {
            return if self.folder.exists() { fs::remove_dir_all(&self.folder) } else { Ok(()) };
        };
        create_private(&self.folder)?;
        let codes = listing.scripts.iter().filter_map(|script| script.code.as_deref());
        let scripts: Vec<_> = codes.map(|code| (script_file(&self.folder, code), code)).collect();
        scripts.iter().try_for_each(|(file, code)| self.write(file, code))?;
        self.write(&self.folder.join(LIST_FILE), &serde_json::to_string(listing)?)?;
        for file in fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()) {
            if file.extension().is_some_and(|ending| ending == "py") && scripts.iter().all(|(used, _)| *used != file) {
                let _another_was_faster = fs::remove_file(file);
            }
        }
        Ok(())
    }

    /// Whole or not at all, since other processes have the same folder.
    fn write(&self, file: &Path, text: &str) -> io::Result<()> {
        if shared_file::read(file).is_ok_and(|before| before == text) {
            return Ok(());
        }
        let mut draft = NamedTempFile::new_in(&self.folder)?;
        draft.write_all(text.as_bytes())?;
        Ok(draft.persist(file).map(drop)?)
    }
}
