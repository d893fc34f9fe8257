//! Lists the documents in the folders: not ignored, hidden or secret files, and nothing that a link leads to.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs::{self, Metadata},
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use file_id::{FileId, get_file_id};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{DocsSettings, formats::Format};
use crate::{devops::is_under_any, secrets::has_secret_name, stamp, text};

/// Other people's code, in a folder that has no `.gitignore` to say so.
const SKIPPED_FOLDERS: [&str; 3] = ["node_modules", "__pycache__", "site-packages"];
const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];
const DEEPEST: usize = 200;

#[derive(Clone)]
pub struct Listed {
    /// As it is found in its folder.
    pub path: PathBuf,
    pub real: PathBuf,
    /// The part of its path below the folder, by which it is found too.
    pub name: String,
    pub size: u64,
    pub modified: Option<SystemTime>,
    /// Changes whenever the file does.
    pub stamp: String,
}

#[derive(Default)]
struct Walk {
    forbidden: Vec<PathBuf>,
    forbidden_ids: Vec<FileId>,
    root: PathBuf,
    /// One for each folder from the root down. Those above it may well ignore the very files that the user has asked for.
    ignores: Vec<Gitignore>,
    files: BTreeMap<OsString, Listed>,
    unlisted: Vec<(String, String)>,
}

/// Also returns what could not be listed, and why.
pub fn list(settings: &DocsSettings) -> (Vec<Listed>, Vec<(String, String)>) {
    let forbidden: Vec<_> = settings.forbidden.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect();
    let forbidden_ids = forbidden.iter().filter_map(|path| get_file_id(path).ok()).collect();
    let mut walk = Walk { forbidden, forbidden_ids, ..Walk::default() };
    for path in &settings.paths {
        let outcome = walk.start_at(path);
        walk.note(path, outcome);
    }
    (walk.files.into_values().collect(), walk.unlisted)
}

/// An archive from another system may bring names in that system's encoding.
pub fn shown(path: &Path) -> String {
    let decode = |part: &std::ffi::OsStr| text::decode(part.as_encoded_bytes());
    path.to_str().map_or_else(|| path.iter().map(decode).collect::<PathBuf>().display().to_string(), Into::into)
}

impl Walk {
    fn start_at(&mut self, path: &Path) -> io::Result<()> {
        self.root = dunce::canonicalize(path)?;
        if is_under_any(&self.root, &self.forbidden) {
            return Err(io::Error::other("toolbay's own home is never read"));
        }
        let root = self.root.clone();
        if root.is_dir() { self.enter(&root) } else { self.take(root, false) }
    }

    fn enter(&mut self, folder: &Path) -> io::Result<()> {
        if self.ignores.len() >= DEEPEST {
            return Err(io::Error::other(format!("it is more than {DEEPEST} folders deep")));
        }
        let entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
        let has = |name: &&str| entries.iter().any(|entry| entry.file_name() == *name);
        self.ignores.push(read_ignores(folder, IGNORE_FILES.into_iter().filter(has))?);
        for entry in entries {
            let path = entry.path();
            let outcome = entry.file_type().and_then(|kind| match kind.is_dir() {
                is_folder if self.skips(&path, is_folder) => Ok(()),
                true => self.enter(&path),
                false => self.take(path.clone(), kind.is_symlink()),
            });
            // What has just been deleted is not missed.
            self.note(&path, outcome.or_else(|error| (error.kind() == io::ErrorKind::NotFound).ok_or(error)));
        }
        self.ignores.pop();
        Ok(())
    }

    fn skips(&self, path: &Path, is_folder: bool) -> bool {
        let name = path.file_name().unwrap_or_default();
        let mut verdicts = self.ignores.iter().rev().map(|rules| rules.matched(path, is_folder));
        name.as_encoded_bytes().starts_with(b".")
            || SKIPPED_FOLDERS.iter().any(|skipped| name == *skipped)
            || self.forbidden.iter().any(|forbidden| forbidden == path)
            || verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    fn take(&mut self, path: PathBuf, is_link: bool) -> io::Result<()> {
        let with_root = path.strip_prefix(self.root.parent().unwrap_or(&self.root)).unwrap_or(&path);
        if (Format::of(&path).is_none() && Format::unsupported(&path).is_none()) || has_secret_name(with_root) {
            return Ok(());
        }
        let Some(real) = (if is_link { mounted_file(&path) } else { Some(path.clone()) }) else { return Ok(()) };
        let metadata = real.metadata()?;
        let is_forbidden =
            is_hard_link(&metadata) && get_file_id(&real).is_ok_and(|id| self.forbidden_ids.contains(&id));
        if metadata.is_file() && !is_forbidden {
            let name = shown(&with_root.with_extension(""));
            let (size, modified, stamp) = (metadata.len(), metadata.modified().ok(), stamp(&metadata));
            self.files.insert(path.clone().into(), Listed { path, real, name, size, modified, stamp });
        }
        Ok(())
    }

    fn note(&mut self, path: &Path, outcome: io::Result<()>) {
        self.unlisted.extend(outcome.err().map(|error| (shown(path), error.to_string())));
    }
}

/// They are decoded as documents are: the library's own reader would silently stop at a comment in GBK.
fn read_ignores<'a>(folder: &Path, names: impl Iterator<Item = &'a str>) -> io::Result<Gitignore> {
    let mut rules = GitignoreBuilder::new(folder);
    for name in names.filter(|name| folder.join(name).is_file()) {
        let unread = |error| io::Error::other(format!("its {name} cannot be read: {error}"));
        for line in text::decode(&fs::read(folder.join(name)).map_err(unread)?).lines() {
            let _git_passes_over_it_too = rules.add_line(None, line);
        }
    }
    rules.build().map_err(io::Error::other)
}

/// Any other link leads outside, or to a file that is listed or skipped in its own right. Kubernetes mounts each file
/// as a link to its namesake in a folder beside it, whose name starts with two dots.
fn mounted_file(link: &Path) -> Option<PathBuf> {
    let real = dunce::canonicalize(link).ok()?;
    let folder = real.parent()?;
    let is_mounted = folder.file_name()?.as_encoded_bytes().starts_with(b"..") && folder.parent() == link.parent();
    (is_mounted && real.file_name() == link.file_name()).then_some(real)
}

fn is_hard_link(file: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(file) > 1;
    // It cannot be told from here, so it is taken to be one.
    #[cfg(windows)]
    file.is_file()
}
