//! Reading from the index on the disk.

use std::ops::RangeInclusive;

use rusqlite::{OptionalExtension, Result, Row, params};

use super::{Digest, Excerpt, Passage, PassageId, Place, database::Database};
use crate::docs::formats::Chunk;

const NAMED_CHOICES: usize = 5;
const CHUNKS: &str = "chunks JOIN segments ON segments.id = segment";

impl Database {
    pub fn count_segments_up_to(&self, id: i64) -> Result<usize> {
        let mut query = self.connection.prepare_cached("SELECT COUNT(*) FROM segments WHERE id <= ?")?;
        query.query_row([id], |row| row.get::<_, u32>(0)).map(|count| count as usize)
    }

    /// The id of each, in rising order, with the id and the name of its file.
    pub fn list_segments_after(&self, id: i64, limit: u32) -> Result<Vec<(i64, i64, String)>> {
        let sql = "SELECT segments.id, file, name FROM segments JOIN files ON files.id = file
                   WHERE segments.id > ? ORDER BY segments.id LIMIT ?";
        let mut query = self.connection.prepare_cached(sql)?;
        query.query_map(params![id, limit], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?.collect()
    }

    /// None if the segment is gone.
    pub fn passages(&self, segment: i64, numbers: RangeInclusive<u32>) -> Result<Vec<(Passage, Digest)>> {
        self.select_passages("segment", segment, numbers)
    }

    fn select_passages(
        &self,
        id_column: &str,
        id: i64,
        numbers: RangeInclusive<u32>,
    ) -> Result<Vec<(Passage, Digest)>> {
        let sql = format!(
            "SELECT source, title, number, heading, first_line, last_line, page, text, digest
             FROM {CHUNKS} JOIN files ON files.id = file WHERE {id_column} = ? AND number BETWEEN ? AND ? ORDER BY number"
        );
        let read = |row: &Row<'_>| {
            let lines = row.get::<_, Option<u32>>(4)?.zip(row.get(5)?);
            let chunk = Chunk { heading: row.get(3)?, lines, page: row.get(6)?, text: row.get(7)? };
            Ok((Passage { source: row.get(0)?, title: row.get(1)?, number: row.get(2)?, chunk }, row.get(8)?))
        };
        self.connection.prepare_cached(&sql)?.query_map(params![id, numbers.start(), numbers.end()], read)?.collect()
    }

    pub fn vector(&self, digest: &Digest, model: &str) -> Result<Option<Vec<u8>>> {
        let mut query = self.connection.prepare_cached("SELECT vector FROM vectors WHERE digest = ? AND model = ?")?;
        query.query_row(params![digest, model], |row| row.get(0)).optional()
    }

    pub fn unread(&self) -> Result<Vec<(String, String)>> {
        let mut query = self
            .connection
            .prepare_cached("SELECT source, unread FROM files WHERE unread IS NOT NULL ORDER BY source")?;
        query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    }

    /// `source` may also be the end of one. The inner error is for the model to read.
    pub fn excerpt(&self, source: &str, place: Place, context: u64) -> Result<std::result::Result<Excerpt, String>> {
        let sql = "SELECT id, source, unread FROM files WHERE source = ?1 OR substr(source, -length(?2)) = ?2 ORDER BY source <> ?1, source";
        let ending = format!("{}{}", std::path::MAIN_SEPARATOR, source.trim_start_matches("./"));
        let mut query = self.connection.prepare_cached(sql)?;
        let matches =
            query.query_map([source, &ending], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?.take(NAMED_CHOICES);
        let matches: Vec<(i64, String, Option<String>)> = matches.collect::<Result<_>>()?;
        let file = match &matches[..] {
            [] if matches!(place, Place::Id(..)) => return Ok(Ok(Excerpt::Gone { source: source.into() })),
            [] => {
                return Ok(Err(format!("{source:.500} is not an indexed document. Give the source of a search hit.")));
            }
            [(_, first, _), _, ..] if first != source => {
                let names: Vec<_> = matches.iter().map(|(_, source, _)| &**source).collect();
                return Ok(Err(format!("Several documents are named so: {}", names.join(", "))));
            }
            [(_, source, Some(reason)), ..] => return Ok(Err(format!("{source} is not indexed: {reason}"))),
            [(id, _, None), ..] => *id,
        };
        let sql = format!("SELECT MIN(number), MAX(number), MIN(block_index) > 0 FROM {CHUNKS} WHERE file = ?");
        let (first, last, is_truncated): (Option<u32>, Option<u32>, Option<bool>) =
            self.connection.query_row(&sql, [file], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
        let numbers = first.unwrap_or(0)..=last.unwrap_or(0);
        let middle = match place {
            Place::Passage(number) => self.find_first_reaching(file, "number", number)?,
            Place::Line(line) => self.find_first_reaching(file, "last_line", line)?,
            Place::Page(page) => self.find_first_reaching(file, "page", page)?,
            Place::Id(id, old_number) => match self.find_by_id(file, id, old_number)? {
                None => return Ok(Ok(Excerpt::Gone { source: source.into() })),
                number => number,
            },
        };
        let Some(middle) = middle else {
            let (count, first) = (last.map_or(0, |_| numbers.clone().count()), numbers.start());
            return Ok(Err(format!("The document has no such place. It has {count} passages, numbered from {first}.")));
        };
        let context = u32::try_from(context).unwrap_or(u32::MAX);
        let passages =
            self.select_passages("file", file, middle.saturating_sub(context)..=middle.saturating_add(context))?;
        let passages = passages.into_iter().map(|(passage, _)| passage).collect();
        Ok(Ok(Excerpt::Found { passages, numbers, is_truncated: is_truncated == Some(true) }))
    }

    /// The number of the first passage whose `column` is at least `value`.
    fn find_first_reaching(&self, file: i64, column: &str, value: u64) -> Result<Option<u32>> {
        let sql = format!("SELECT MIN(number) FROM {CHUNKS} WHERE file = ? AND {column} >= ?");
        self.connection.query_row(&sql, [file, i64::try_from(value).unwrap_or(i64::MAX)], |row| row.get(0))
    }

    fn find_by_id(&self, file: i64, id: PassageId, old_number: u64) -> Result<Option<u32>> {
        let sql = format!("SELECT number, heading, text FROM {CHUNKS} WHERE file = ?1 AND (?2 IS NULL OR number = ?2)");
        let mut query = self.connection.prepare_cached(&sql)?;
        // The passage has usually not moved, and the whole file need not be read.
        for number_filter in [u32::try_from(old_number).ok(), None] {
            let mut rows = query.query(params![file, number_filter])?;
            let mut numbers = Vec::new();
            while let Some(row) = rows.next()? {
                if id.matches(row.get::<_, Option<String>>(1)?.as_deref(), &row.get::<_, String>(2)?) {
                    numbers.push(row.get::<_, u32>(0)?);
                }
            }
            if let Some(number) = numbers.into_iter().min_by_key(|number| old_number.abs_diff((*number).into())) {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }
}
