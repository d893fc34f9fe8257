//! Where a path really leads, and what may be done there. Links are followed anew each time, since they change.
//! Every method but `new` may block on the file system.

use std::{
    io,
    path::{Component, Path, PathBuf, Prefix},
};

use file_id::get_file_id;

use super::DevopsSettings;
use crate::{in_home, secrets::has_secret_name};

pub struct Places {
    folder: PathBuf,
    /// When absent, `folder` unless it holds the user's home.
    roots: Option<Vec<PathBuf>>,
    forbidden: Vec<PathBuf>,
}

impl Places {
    pub fn new(settings: &DevopsSettings) -> Self {
        Self { folder: settings.folder.clone(), roots: settings.roots.clone(), forbidden: settings.forbidden.clone() }
    }

    /// The absolute path, with its links still in it.
    pub fn anchor(&self, written: &str) -> PathBuf {
        self.folder.join(in_home(written))
    }

    pub fn resolve(&self, written: &str) -> io::Result<PathBuf> {
        let path = self.anchor(written);
        // Merely looking at `\\host\share` has Windows send the user's credentials to that host.
        let is_local = |prefix: Prefix<'_>| matches!(prefix, Prefix::Disk(_) | Prefix::VerbatimDisk(_));
        let is_remote = matches!(path.components().next(), Some(Component::Prefix(first)) if !is_local(first.kind()));
        if is_remote && !self.roots.iter().flatten().chain([&self.folder]).any(|place| path.starts_with(place)) {
            return Err(io::Error::other("a network or device path must be under one of the `roots`"));
        }
        dunce::canonicalize(path)
    }

    pub fn is_in_a_root(&self, real: &Path) -> bool {
        match &self.roots {
            Some(roots) => is_under_any(real, roots),
            None => is_under_any(real, self.resolve_default_root().as_slice()),
        }
    }

    pub fn is_forbidden(&self, real: &Path) -> bool {
        is_under_any(real, &self.forbidden)
    }

    /// Whether a command's `argument` names an existing file or directory that is secret or forbidden: as a whole, or
    /// after a separator, as in `--file=PATH`, `@PATH` and `HEAD:PATH`.
    pub fn is_secret_argument(&self, argument: &str) -> bool {
        let suffixes = argument.match_indices(['=', ':', '@']).map(|(index, _)| &argument[index + 1..]);
        // As in `-fPATH`.
        let option_value = argument.strip_prefix('-').and_then(|option| option.get(1..));
        let mut candidates = [argument].into_iter().chain(suffixes).chain(option_value).filter(|path| !path.is_empty());
        candidates.any(|written| {
            self.resolve(written).is_ok_and(|real| {
                let is_secret_directory = || real.is_dir() && has_secret_name(&real.join("file"));
                self.is_forbidden(&real)
                    || has_secret_name(&real)
                    || has_secret_name(Path::new(written))
                    || is_secret_directory()
            })
        })
    }

    fn resolve_default_root(&self) -> Option<PathBuf> {
        let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
        let is_narrow =
            |real: &PathBuf| real.parent().is_some() && !home.as_ref().is_some_and(|home| home.starts_with(real));
        dunce::canonicalize(&self.folder).ok().filter(is_narrow)
    }
}

/// Goes by what each file is and not by its name, of which a hard link or a second mount gives it another.
pub fn is_under_any(real: &Path, places: &[PathBuf]) -> bool {
    let places: Vec<_> = places.iter().filter_map(|place| get_file_id(place).ok()).collect();
    real.ancestors().any(|ancestor| get_file_id(ancestor).is_ok_and(|id| places.contains(&id)))
}
