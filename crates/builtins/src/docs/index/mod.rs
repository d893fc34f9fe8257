//! A collection's index: a database that any number of processes share, and this process's copy of it in memory.
//! All of it can be made again from the documents. Every method blocks.

mod database;
mod location;
mod mirror;
mod passage_id;
mod queries;
mod storing;

use std::{
    ops::RangeInclusive,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use file_id::{FileId, get_file_id};
use parking_lot::Mutex;
use sha2::{Digest as _, Sha256};

pub use self::passage_id::PassageId;
use self::{database::Database, mirror::Mirror};
use super::{
    DocsSettings,
    formats::Chunk,
    update::{FileUpdate, StoredFile},
    walk::Listed,
};

/// Of the text that is embedded, so that a passage which is written again keeps its vector.
pub type Digest = [u8; 16];

pub const OTHER_WIDTH: &str =
    "its vectors have another size than before. If the model was changed, give it another name";

pub struct Index {
    file: PathBuf,
    /// Of the file that is open.
    id: Mutex<Option<FileId>>,
    /// Searches read through another connection, and so never wait for a write.
    writer: Mutex<Database>,
    mirror: Mutex<Mirror>,
    counts: Mutex<Counts>,
    /// Whether the database has failed since it was last checked.
    is_suspect: AtomicBool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Counts {
    pub files: usize,
    pub chunks: usize,
    /// The passages that are not in English.
    pub foreign: usize,
    pub embedded: usize,
    /// Of the vectors.
    pub width: usize,
    /// Those for which a stored vector has yet to be looked for.
    pub unchecked: usize,
    /// Whether some stored passages are not yet in memory.
    pub is_loading: bool,
}

pub struct Passage {
    pub source: String,
    pub title: String,
    /// In its document, from 0.
    pub number: u32,
    pub chunk: Chunk,
}

#[derive(Clone, Copy)]
pub enum Place {
    Passage(u64),
    Line(u64),
    Page(u64),
    /// Of several passages with this id, the one whose number is nearest to the second field.
    Id(PassageId, u64),
}

pub enum Excerpt {
    Found {
        passages: Vec<Passage>,
        /// The numbers of all the document's passages.
        numbers: RangeInclusive<u32>,
        /// Whether the start of the file is not indexed.
        is_truncated: bool,
    },
    /// The passage with the requested id has changed or been removed.
    Gone { source: String },
}

type Result<T> = std::result::Result<T, String>;

impl Index {
    pub fn open(settings: &DocsSettings) -> Result<Self> {
        let file = location::file_of(settings, location::FORMAT);
        let (writer, mut mirror) = connect(&file)?;
        // Vectors are slow to make again, and the old copy of the text would no longer follow deletions.
        let previous_file = location::file_of(settings, location::PREVIOUS_FORMAT);
        if previous_file.is_file() {
            mirror.has_leftovers |= writer.copy_vectors_from(&previous_file).is_ok();
            database::remove(&previous_file);
        }
        let (writer, mirror, id) = (Mutex::new(writer), Mutex::new(mirror), Mutex::new(get_file_id(&file).ok()));
        Ok(Self { file, id, writer, mirror, counts: Mutex::default(), is_suspect: false.into() })
    }

    /// Does not block.
    pub fn counts(&self) -> Counts {
        *self.counts.lock()
    }

    /// Brings some of what is stored into memory, and says whether there is more.
    pub fn load_more(&self) -> Result<bool> {
        self.with_mirror(Mirror::load_more)
    }

    /// Removes the files that are not `listed`, and returns those that have to be read. With `is_thorough`, these
    /// include the unread and the unverified ones.
    pub fn keep_only(&self, listed: Vec<Listed>, is_thorough: bool) -> Result<Vec<Listed>> {
        self.with_writer(|writer| writer.keep_only(listed, is_thorough))
    }

    /// Pairs each file with what the index holds of it.
    pub fn attach_stored(&self, files: Vec<Listed>) -> Result<Vec<(Listed, StoredFile)>> {
        self.with_writer(|writer| {
            files.into_iter().map(|file| writer.get_stored(&file).map(|stored| (file, stored))).collect()
        })
    }

    /// Returns `true` if an update was skipped because another process had changed that file's segments.
    pub fn store(&self, files: &[(Listed, Result<FileUpdate>)]) -> Result<bool> {
        self.with_writer(|writer| writer.store(files))
    }

    pub fn use_model(&self, identity: String) -> Result<()> {
        self.with_mirror(|mirror| {
            mirror.use_model(identity);
            Ok(())
        })
    }

    /// Takes up some stored vectors, or else gives passages that have none. It may give nothing before it is done.
    pub fn next_to_embed(&self, most: usize) -> Result<Vec<(Digest, String)>> {
        self.with_mirror(|mirror| mirror.next_to_embed(most))
    }

    pub fn store_vectors(&self, vectors: &[(Digest, Vec<u8>)]) -> Result<()> {
        let model = self.mirror.lock().model.clone();
        self.with_writer(|writer| writer.store_vectors(&model, vectors))?;
        match self.with_mirror(|mirror| Ok(mirror.take_vectors(vectors)))? {
            true => Ok(()),
            false => Err(OTHER_WIDTH.into()),
        }
    }

    pub fn drop_unused_vectors(&self) -> Result<()> {
        let (model, has_leftovers) =
            self.with_mirror(|mirror| Ok((mirror.model.clone(), std::mem::take(&mut mirror.has_leftovers))))?;
        if has_leftovers { self.with_writer(|writer| writer.drop_unused_vectors(&model)) } else { Ok(()) }
    }

    pub fn search(&self, query: &str, vector: Option<&[f32]>, limit: usize) -> Result<Vec<(Passage, f32)>> {
        self.with_mirror(|mirror| mirror.search(query, vector, limit))
    }

    pub fn excerpt(&self, source: &str, place: Place, context: u64) -> Result<Excerpt> {
        self.with_mirror(|mirror| mirror.database.excerpt(source, place, context))?
    }

    /// Each source with the reason.
    pub fn unread(&self) -> Result<Vec<(String, String)>> {
        self.with_mirror(|mirror| mirror.database.unread())
    }

    /// Whether the multilingual model has been chosen, now or before. Each change of model has everything embedded again.
    pub fn keep_multilingual(&self, is_chosen: bool) -> Result<bool> {
        self.with_writer(|writer| writer.keep_mark("multilingual", is_chosen))
    }

    pub fn erase_deleted(&self) -> Result<()> {
        let has_deleted = self.with_writer(Database::erase_deleted)?;
        self.mirror.lock().has_leftovers |= has_deleted;
        Ok(())
    }

    /// Starts over if the file has been deleted, replaced or damaged, and says whether it did.
    pub fn mend(&self) -> Result<bool> {
        let (mut writer, mut id) = (self.writer.lock(), self.id.lock());
        if get_file_id(&self.file).ok() == *id {
            if !self.is_suspect.swap(false, Relaxed) || writer.is_sound() {
                return Ok(false);
            }
            database::remove(&self.file);
        }
        let (new_writer, mut mirror) = connect(&self.file)?;
        (*writer, *id) = (new_writer, get_file_id(&self.file).ok());
        self.with_mirror(|old| {
            mirror.model = std::mem::take(&mut old.model);
            *old = mirror;
            Ok(true)
        })
    }

    fn with_writer<T>(&self, work: impl FnOnce(&mut Database) -> rusqlite::Result<T>) -> Result<T> {
        work(&mut self.writer.lock()).inspect_err(|_| self.is_suspect.store(true, Relaxed)).map_err(failed)
    }

    fn with_mirror<T>(&self, work: impl FnOnce(&mut Mirror) -> rusqlite::Result<T>) -> Result<T> {
        let mut mirror = self.mirror.lock();
        let outcome = work(&mut mirror);
        *self.counts.lock() = mirror.counts();
        // Or the loading of a large index would keep searches out until it is done.
        parking_lot::MutexGuard::unlock_fair(mirror);
        outcome.inspect_err(|_| self.is_suspect.store(true, Relaxed)).map_err(failed)
    }
}

/// A new index takes over the vectors of its kind, so that adding a folder has only that folder embedded.
fn connect(file: &Path) -> Result<(Database, Mirror)> {
    let others = location::prepare(file).map_err(|error| format!("Cannot use {}: {error}", file.display()))?;
    let is_new = !file.exists();
    let (writer, mut mirror) =
        (Database::open(file).map_err(failed)?, Mirror::new(Database::open(file).map_err(failed)?));
    for other in others.iter().filter(|_| is_new) {
        mirror.has_leftovers |= writer.copy_vectors_from(other).is_ok();
    }
    Ok((writer, mirror))
}

/// What a passage is found by: its text, after its document's title and its headings.
fn with_context(title: &str, chunk: &Chunk) -> String {
    let first_line = chunk.text.lines().next().unwrap_or_default();
    let mut context: Vec<_> =
        std::iter::once(title).chain(chunk.heading.iter().flat_map(|path| path.split(" > "))).collect();
    context.retain(|part| first_line.trim_start_matches(['#', ' ']) != *part);
    context.dedup();
    context.into_iter().chain([&*chunk.text]).collect::<Vec<_>>().join("\n")
}

fn digest(text: &str) -> Digest {
    let whole: [u8; 32] = Sha256::digest(text).into();
    std::array::from_fn(|index| whole[index])
}

fn failed(error: rusqlite::Error) -> String {
    // SQLite's own words for this are "disk I/O error".
    let is_full = error.sqlite_error().is_some_and(|error| error.extended_code == rusqlite::ffi::SQLITE_IOERR_SHMSIZE);
    let cause = if is_full { toolbay_store::Error::DiskFull.to_string() } else { error.to_string() };
    format!("the index's database failed: {cause}")
}
