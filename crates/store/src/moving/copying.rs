//! Copies the rows of a table, whatever its columns.

use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Row, any::AnyRow};

use super::{
    MovedTable,
    tables::{Circumstances, Table},
};
use crate::{
    Result, Store,
    pool::Connection,
    rows::{self, Statement},
    sqlite::list_columns,
    text::escaped,
};

const MOST_BYTES_AT_ONCE: usize = 8 << 20;

/// Each with its column's name.
pub struct Record<'a>(Vec<(&'a str, Cell)>);

enum Cell {
    Number(Option<i64>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

pub async fn copy(
    source: &Store,
    transaction: &mut Connection,
    table: &Table,
    circumstances: &Circumstances<'_>,
) -> Result<MovedTable> {
    let Table { name, on_conflict, adapt } = *table;
    let mut reading = source.pool.acquire().await?;
    let columns = list_columns(&mut reading, name).await?;
    let insert = format!("INSERT INTO {name} VALUES {{rows}} {on_conflict}");
    let mut rows = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {name}"))).fetch(&mut reading);
    let (mut moved, mut is_done) = (MovedTable { name, rows: 0, superseded: 0 }, false);
    while !is_done {
        let (mut records, mut bytes) = (Vec::new(), 0);
        while records.len() < rows::MOST_AT_ONCE && bytes < MOST_BYTES_AT_ONCE {
            let Some(row) = rows.try_next().await? else {
                is_done = true;
                break;
            };
            let mut record = Record::read(&row, &columns)?;
            adapt(&mut record, circumstances)?;
            bytes += record.bytes();
            records.push(record);
        }
        let written = rows::insert(transaction, &insert, columns.len(), &records, bind).await?;
        moved.rows += records.len() as u64;
        moved.superseded += records.len() as u64 - written;
    }
    Ok(moved)
}

fn bind(statement: Statement, record: &Record<'_>) -> Statement {
    record.0.iter().fold(statement, |statement, (_, cell)| match cell {
        Cell::Number(number) => statement.bind(number),
        Cell::Text(text) => statement.bind(text),
        Cell::Bytes(bytes) => statement.bind(bytes),
    })
}

impl<'a> Record<'a> {
    /// Takes the name and the type of each column.
    fn read(row: &AnyRow, columns: &'a [(String, String)]) -> Result<Self> {
        let storable = |text: String| if text.contains('\0') { escaped(&text).into() } else { text };
        let cells = columns.iter().enumerate().map(|(index, (name, kind))| {
            let cell = match &**kind {
                "BIGINT" => Cell::Number(row.try_get(index)?),
                "BYTEA" => Cell::Bytes(row.try_get(index)?),
                _ => Cell::Text(row.try_get::<Option<String>, _>(index)?.map(storable)),
            };
            Ok((&**name, cell))
        });
        cells.collect::<Result<_>>().map(Self)
    }

    fn bytes(&self) -> usize {
        let length = |(_, cell): &(&str, Cell)| match cell {
            Cell::Text(Some(text)) => text.len(),
            Cell::Bytes(Some(bytes)) => bytes.len(),
            _ => 0,
        };
        self.0.iter().map(length).sum()
    }

    pub fn text(&self, column: &str) -> &str {
        match self.0.iter().find(|(name, _)| *name == column) {
            Some((_, Cell::Text(Some(text)))) => text,
            _ => "",
        }
    }

    pub fn set_text(&mut self, column: &str, text: String) {
        if let Some(cell) = self.cell(column) {
            *cell = Cell::Text(Some(text));
        }
    }

    /// Does nothing if there is no such column.
    pub fn add(&mut self, column: &str, more: i64) {
        if let Some(Cell::Number(Some(number))) = self.cell(column) {
            *number += more;
        }
    }

    fn cell(&mut self, column: &str) -> Option<&mut Cell> {
        self.0.iter_mut().find(|(name, _)| *name == column).map(|(_, cell)| cell)
    }
}
