//! Applies updates of files to the index. Another process may be applying its own update of the same file.

use std::path::Path;

use rusqlite::{Connection, Result, Row, TransactionBehavior::Immediate, params};

use super::{database::Database, digest, with_context};
use crate::docs::{
    update::{FileUpdate, SegmentPosition, StoredFile},
    walk::{Listed, shown},
};

impl Database {
    pub fn get_stored(&self, file: &Listed) -> Result<StoredFile> {
        let sql = "SELECT identity, segments.id, block_index, start_offset, end_offset, content_digest, next_line, next_passage
                   FROM files JOIN segments ON file = files.id WHERE path = ? ORDER BY block_index";
        let mut query = self.connection.prepare_cached(sql)?;
        let mut rows = query.query([file.path.as_os_str().as_encoded_bytes()])?;
        let mut stored = StoredFile::default();
        while let Some(row) = rows.next()? {
            stored.identity = row.get(0)?;
            stored.segments.push((row.get(1)?, read_position(row)?));
        }
        Ok(stored)
    }

    /// Returns `true` if an update was skipped because the segments that it keeps are no longer stored.
    pub fn store(&mut self, files: &[(Listed, std::result::Result<FileUpdate, String>)]) -> Result<bool> {
        let transaction = self.connection.transaction_with_behavior(Immediate)?;
        let (no_update, mut has_conflict) = (FileUpdate::default(), false);
        for (file, outcome) in files {
            let update = outcome.as_ref().unwrap_or(&no_update);
            if is_up_to_date(&transaction, file, update)? {
                continue;
            }
            if !are_all_stored(&transaction, &update.kept_ids)? {
                has_conflict = true;
                continue;
            }
            let title = update.title.clone().unwrap_or_else(|| title_by_name(&shown(&file.path)));
            let sql = "INSERT INTO files VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (path) DO UPDATE
                       SET stamp = ?3, title = ?5, unread = ?6, identity = ?7, is_unverified = ?8 RETURNING id";
            let (path, unread) = (file.path.as_os_str().as_encoded_bytes(), outcome.as_ref().err());
            let values = params![
                path,
                shown(&file.path),
                file.stamp,
                file.name,
                title,
                unread,
                update.identity,
                update.is_unverified
            ];
            let file_id: i64 = transaction.prepare_cached(sql)?.query_row(values, |row| row.get(0))?;
            let [first_kept, last_kept] = get_bounds(&update.kept_ids);
            let mut delete =
                transaction.prepare_cached("DELETE FROM segments WHERE file = ? AND id NOT BETWEEN ? AND ?")?;
            self.has_deleted |= delete.execute([file_id, first_kept, last_kept])? > 0 && !update.is_append;
            insert_segments(&transaction, file_id, &title, update)?;
        }
        transaction.commit().map(|()| has_conflict)
    }
}

/// Whether another process has stored this version of the file, and verified it no less.
fn is_up_to_date(connection: &Connection, file: &Listed, update: &FileUpdate) -> Result<bool> {
    let sql = "SELECT 1 FROM files WHERE path = ? AND stamp = ? AND unread IS NULL AND is_unverified <= ?";
    connection.prepare_cached(sql)?.exists(params![
        file.path.as_os_str().as_encoded_bytes(),
        file.stamp,
        update.is_unverified
    ])
}

/// Segments are deleted only from the ends of a file, and ids are never reused, so the two bounds stand for all.
fn are_all_stored(connection: &Connection, segment_ids: &[i64]) -> Result<bool> {
    let mut query = connection.prepare_cached("SELECT 1 FROM segments WHERE id = ?")?;
    let [first, last] = get_bounds(segment_ids);
    Ok(segment_ids.is_empty() || (query.exists([first])? && query.exists([last])?))
}

/// The first and the last id, or zeros, which no segment has.
fn get_bounds(segment_ids: &[i64]) -> [i64; 2] {
    [segment_ids.first(), segment_ids.last()].map(|id| id.copied().unwrap_or(0))
}

fn insert_segments(connection: &Connection, file_id: i64, title: &str, update: &FileUpdate) -> Result<()> {
    let mut insert_segment = connection.prepare_cached("INSERT INTO segments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?;
    let mut insert_chunk = connection.prepare_cached("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
    for (position, chunks) in &update.added {
        let [block_index, start, end] = [position.block_index, position.start, position.end].map(u64::cast_signed);
        let values =
            params![file_id, block_index, start, end, position.digest, position.next_line, position.next_passage];
        let segment_id = insert_segment.insert(values)?;
        for (chunk, number) in chunks.iter().zip(position.next_passage - chunks.len() as u32..position.next_passage) {
            let (first_line, last_line) = chunk.lines.unzip();
            let digest = digest(&with_context(title, chunk));
            insert_chunk.execute(params![
                segment_id,
                number,
                digest,
                chunk.heading,
                first_line,
                last_line,
                chunk.page,
                chunk.text
            ])?;
        }
    }
    Ok(())
}

fn read_position(row: &Row<'_>) -> Result<SegmentPosition> {
    let get_u64 = |column: usize| row.get(column).map(i64::cast_unsigned);
    Ok(SegmentPosition {
        block_index: get_u64(2)?,
        start: get_u64(3)?,
        end: get_u64(4)?,
        digest: row.get(5)?,
        next_line: row.get(6)?,
        next_passage: row.get(7)?,
    })
}

/// A log that is rotated keeps its title, and so its passages keep their vectors.
fn title_by_name(source: &str) -> String {
    let stem = Path::new(source).file_stem().unwrap_or_default().to_string_lossy();
    stem.split(".log").next().unwrap_or_default().into()
}
