//! What a search needs of the index, in memory: terms and vectors, but no text. It follows the database, whoever writes that.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    hash::{BuildHasher, RandomState},
    ops::Range,
};

use rusqlite::Result;
use toolbay_search::{Ranker, looks_english};

use super::{Counts, Digest, Passage, database::Database, with_context};

/// How much is done at a time, between which searches get their turn.
const LOADED_SEGMENTS: u32 = 256;
const CHECKED_ROWS: usize = 4096;

pub struct Mirror {
    pub database: Database,
    /// The identity of the model whose vectors count.
    pub model: String,
    /// Whether vectors may be stored that nothing uses any more.
    pub has_leftovers: bool,
    has_embedded: bool,
    held: Held,
}

#[derive(Default)]
struct Held {
    ranker: Ranker,
    /// By id.
    segments: BTreeMap<i64, Segment>,
    last_segment: i64,
    /// By the id of their file.
    segment_counts: HashMap<i64, usize>,
    /// Whether all that was stored has been loaded at least once.
    is_loaded: bool,
    rows: Vec<Row>,
    /// The rows for which the database may have a vector, and those for which it had none.
    unchecked: Vec<usize>,
    missing: Vec<usize>,
    chunks: usize,
    foreign: usize,
}

struct Segment {
    file: i64,
    rows: Range<usize>,
    foreign: usize,
}

struct Row {
    segment: i64,
    number: u32,
    digest: Digest,
}

impl Mirror {
    pub fn new(database: Database) -> Self {
        Self { database, model: String::new(), has_leftovers: false, has_embedded: false, held: Held::default() }
    }

    pub fn counts(&self) -> Counts {
        let Held { ranker, segment_counts, unchecked, missing, chunks, foreign, is_loaded, .. } = &self.held;
        let embedded = chunks - unchecked.len() - missing.len();
        Counts {
            files: segment_counts.len(),
            chunks: *chunks,
            foreign: *foreign,
            embedded,
            width: ranker.width(),
            unchecked: unchecked.len(),
            is_loading: !is_loaded,
        }
    }

    pub fn load_more(&mut self) -> Result<bool> {
        let new = self.database.list_segments_after(self.held.last_segment, LOADED_SEGMENTS)?;
        if new.is_empty() {
            self.held.is_loaded = true;
            return self.forget_removed();
        }
        for (id, file, name) in new {
            let (passages, held) = (self.database.passages(id, 0..=u32::MAX)?, &mut self.held);
            let rows = held.ranker.add_part(
                file.cast_unsigned(),
                passages.iter().map(|(passage, _)| format!("{name}\n{}", with_context(&passage.title, &passage.chunk))),
            );
            let passages = &passages[..rows.len()];
            let foreign = passages.iter().filter(|(passage, _)| !looks_english(&passage.chunk.text)).count();
            held.rows.extend(passages.iter().map(|(passage, digest)| Row {
                segment: id,
                number: passage.number,
                digest: *digest,
            }));
            held.unchecked.extend(rows.clone());
            (held.chunks, held.foreign, held.last_segment) = (held.chunks + rows.len(), held.foreign + foreign, id);
            held.segments.insert(id, Segment { file, rows, foreign });
            *held.segment_counts.entry(file).or_default() += 1;
        }
        Ok(true)
    }

    pub fn use_model(&mut self, identity: String) {
        (self.has_leftovers, self.model) = (self.has_leftovers || !self.model.is_empty(), identity);
        self.held.ranker.clear_vectors();
        self.held.missing.clear();
        self.held.unchecked = self.held.segments.values().flat_map(|segment| segment.rows.clone()).collect();
    }

    /// Picks at random, so that processes which embed the same index share the work with no word between them.
    pub fn next_to_embed(&mut self, most: usize) -> Result<Vec<(Digest, String)>> {
        if !self.held.unchecked.is_empty() {
            for _ in 0..CHECKED_ROWS {
                let Some(&row) = self.held.unchecked.last() else { break };
                if !self.load_vector(row)? {
                    self.held.missing.push(row);
                }
                self.held.unchecked.pop();
            }
            return Ok(Vec::new());
        }
        let (random, mut batch, mut picked) = (RandomState::new(), HashMap::new(), 0);
        // The picked rows gather at the end, where `take_vectors` looks for them.
        while let left @ 1.. = self.held.missing.len() - picked
            && batch.len() < most
        {
            self.held.missing.swap(random.hash_one((left, picked)) as usize % left, left - 1);
            let row = self.held.missing[left - 1];
            let passage = if self.load_vector(row)? { None } else { self.passage(row)? };
            match passage {
                Some(passage) => {
                    batch.insert(self.held.rows[row].digest, with_context(&passage.title, &passage.chunk));
                    picked += 1;
                }
                None => drop(self.held.missing.remove(left - 1)),
            }
        }
        // An earlier process may have ended before it dropped its unused vectors.
        self.has_leftovers |= !batch.is_empty() && !std::mem::replace(&mut self.has_embedded, true);
        Ok(batch.into_iter().collect())
    }

    /// Says whether they fit the others.
    pub fn take_vectors(&mut self, vectors: &[(Digest, Vec<u8>)]) -> bool {
        let (held, by_digest) =
            (&mut self.held, vectors.iter().map(|(digest, vector)| (digest, vector)).collect::<HashMap<_, _>>());
        while let Some(&row) = held.missing.last()
            && let Some(vector) = by_digest.get(&held.rows[row].digest)
        {
            if !held.ranker.set_vector(row, vector) {
                return false;
            }
            held.missing.pop();
        }
        true
    }

    pub fn search(&self, query: &str, vector: Option<&[f32]>, limit: usize) -> Result<Vec<(Passage, f32)>> {
        let hits = self.held.ranker.rank(query, vector, limit).into_iter();
        hits.filter_map(|hit| self.passage(hit.row).map(|passage| Some((passage?, hit.score))).transpose()).collect()
    }

    /// Says whether all must now be loaded again, which it must once the removed rows outnumber the others.
    fn forget_removed(&mut self) -> Result<bool> {
        let held = &mut self.held;
        if self.database.count_segments_up_to(held.last_segment)? == held.segments.len() {
            return Ok(false);
        }
        let stored: HashSet<_> =
            self.database.list_segments_after(0, u32::MAX)?.into_iter().map(|(id, ..)| id).collect();
        for (_, Segment { file, rows, foreign }) in held.segments.extract_if(.., |id, _| !stored.contains(id)) {
            (held.chunks, held.foreign) = (held.chunks - rows.len(), held.foreign - foreign);
            held.ranker.remove_document(rows);
            held.segment_counts.entry(file).and_modify(|count| *count -= 1);
        }
        held.segment_counts.retain(|_, count| *count > 0);
        for rows in [&mut held.unchecked, &mut held.missing] {
            rows.retain(|row| held.segments.contains_key(&held.rows[*row].segment));
        }
        let is_mostly_removed = held.rows.len() > held.chunks * 2;
        if is_mostly_removed {
            // Dropping vectors reads the whole index, so those that appends leave unused are dropped only now.
            self.has_leftovers = true;
            self.held = Held::default();
        }
        Ok(is_mostly_removed)
    }

    fn load_vector(&mut self, row: usize) -> Result<bool> {
        let vector = self.database.vector(&self.held.rows[row].digest, &self.model)?;
        Ok(vector.is_some_and(|vector| self.held.ranker.set_vector(row, &vector)))
    }

    /// Nothing if another process has just removed it.
    fn passage(&self, row: usize) -> Result<Option<Passage>> {
        let Row { segment, number, .. } = self.held.rows[row];
        Ok(self.database.passages(segment, number..=number)?.pop().map(|(passage, _)| passage))
    }
}
