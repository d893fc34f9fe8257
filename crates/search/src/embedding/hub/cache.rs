//! One model's place in the cache that we share with Python's `huggingface_hub`.
//!
//! Contents lie in `blobs/ETAG`, `snapshots/COMMIT/NAME` links to them, `.no_exist/COMMIT/NAME` marks a file that
//! the repository lacks, and `refs/main` holds the commit.

use std::{
    fs::{self, DirEntry, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use super::{blob::Partial, files, is_plain_name, remote::Listing};

#[derive(Clone)]
pub struct Cache {
    pub root: PathBuf,
    folder: String,
}

/// Who is to fetch a file.
pub enum Claim {
    Present,
    /// With the lock, where the file system has them.
    Ours(Option<File>),
    Theirs {
        bytes: u64,
    },
}

impl Cache {
    pub fn locate(model: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let path = |name| {
            let path = PathBuf::from(variable(name)?);
            // No shell expands the variables in a client's config.
            Some(path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or(path))
        };
        let caches = || path("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let home = || path("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
        let root = path("HF_HUB_CACHE").or_else(|| path("HUGGINGFACE_HUB_CACHE")).or_else(|| Some(home()?.join("hub")));
        let root = root.ok_or("there is no home folder to keep the embedding model in\nhint: set HF_HOME")?;
        Ok(Self { root, folder: format!("models--{}", model.replace('/', "--")) })
    }

    /// The current snapshot, if it has all that the hub could add, or, when offline, enough to run.
    pub fn find(&self, is_offline: bool) -> Option<PathBuf> {
        let commit = fs::read_to_string(self.path("refs/main")).ok()?;
        let commit = Some(commit.trim()).filter(|commit| is_plain_name(commit))?;
        let snapshot = self.snapshot(commit);
        let has = |name: &&str| snapshot.join(name).is_file();
        let is_settled = |name: &&str| has(name) || self.path(".no_exist").join(commit).join(name).exists();
        // Python marks nothing as absent when it fetches a whole repository, the sign of which is these two.
        let is_whole = [files::MODULES, files::POOLING].iter().all(has) || files::OPTIONAL.iter().all(is_settled);
        (files::REQUIRED.iter().all(has) && (is_whole || is_offline)).then_some(snapshot)
    }

    pub fn claim(&self, commit: &str, listing: &Listing) -> io::Result<Claim> {
        let lock = self.root.join(".locks").join(&self.folder).join(format!("{}.lock", listing.etag));
        let lock = with_parent(&lock).and_then(|path| File::options().append(true).read(true).create(true).open(path));
        let lock = match lock.map(|file| (file.try_lock(), file)) {
            Ok((Ok(()), file)) => Some(file),
            Ok((Err(TryLockError::WouldBlock), _)) => {
                let sizes = self.partials(listing).filter_map(|entry| Some(entry.metadata().ok()?.len()));
                return Ok(Claim::Theirs { bytes: sizes.max().unwrap_or_default() });
            }
            _ => None,
        };
        if lock.is_some() {
            // Left by a process that was killed.
            self.partials(listing).for_each(|entry| drop(fs::remove_file(entry.path())));
        }
        let is_whole =
            |path: PathBuf| fs::metadata(path).is_ok_and(|file| listing.size.is_none_or(|size| size == file.len()));
        if is_whole(self.snapshot(commit).join(listing.name)) {
            return Ok(Claim::Present);
        }
        if is_whole(self.blob(listing)) {
            return self.link(commit, listing).map(|()| Claim::Present);
        }
        Ok(Claim::Ours(lock))
    }

    /// Puts a blob in a snapshot. Where there are no symbolic links it moves there, as with Python.
    pub fn link(&self, commit: &str, listing: &Listing) -> io::Result<()> {
        let pointer = self.snapshot(commit).join(listing.name);
        with_parent(&pointer)?;
        #[cfg(unix)]
        {
            let target = format!("{}blobs/{}", "../".repeat(2 + listing.name.matches('/').count()), listing.etag);
            let _ = fs::remove_file(&pointer);
            // It is a file already if another process has just linked it.
            if std::os::unix::fs::symlink(target, &pointer).is_ok() || pointer.is_file() {
                return Ok(());
            }
        }
        fs::rename(self.blob(listing), pointer)
    }

    pub fn note_absent(&self, commit: &str, name: &str) -> io::Result<()> {
        fs::write(with_parent(&self.path(".no_exist").join(commit).join(name))?, "")
    }

    /// Makes a finished snapshot the current one.
    pub fn publish(&self, commit: &str) -> io::Result<PathBuf> {
        // Not written in `refs`, where Python would take a leftover for a branch.
        let mut partial = Partial::create(&self.path("blobs/main"))?;
        partial.write(commit.as_bytes())?;
        partial.rename(with_parent(&self.path("refs/main"))?)?;
        Ok(self.snapshot(commit))
    }

    pub fn snapshot(&self, commit: &str) -> PathBuf {
        self.path("snapshots").join(commit)
    }

    pub fn blob(&self, listing: &Listing) -> PathBuf {
        self.path("blobs").join(&listing.etag)
    }

    pub fn unwritable(&self, error: &io::Error) -> String {
        format!("could not write in {} (HF_HOME chooses another place): {error}", self.root.display())
    }

    fn partials(&self, listing: &Listing) -> impl Iterator<Item = DirEntry> {
        let is_partial = |name: &str| name.starts_with(&listing.etag) && name.ends_with(".incomplete");
        let entries = fs::read_dir(self.path("blobs")).into_iter().flatten().flatten();
        entries.filter(move |entry| entry.file_name().to_str().is_some_and(is_partial))
    }

    fn path(&self, inside: &str) -> PathBuf {
        self.root.join(&self.folder).join(inside)
    }
}

pub fn with_parent(path: &Path) -> io::Result<&Path> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map(|()| path)
}
