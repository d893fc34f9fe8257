//! Writes a batch: its rows, its share of the totals and its gap, all or nothing.

use std::sync::atomic::Ordering::Relaxed;

use super::{CallBatch, Gap, LABEL_COLUMNS, LABEL_COUNT, Labels, batch::Group, tags::Tags, totals};
use crate::{
    Result, Store,
    pool::Connection,
    rows::{self, Statement},
};

const COLUMNS: usize = 9 + LABEL_COUNT;

impl Store {
    /// Returns the size that the log now has. After a failure the batch may be given again, and is stored only once.
    pub async fn add_calls(&self, batch: &CallBatch) -> Result<u64> {
        let (_turn, mut transaction) = (self.writing.lock().await, self.unsynced.begin().await?);
        if is_written(&mut transaction, batch).await? {
            let (_, size) = raise_counters(&mut transaction, 0, 0).await?;
            return transaction.commit().await.map(|()| size);
        }
        let (last_id, size) = raise_counters(&mut transaction, batch.calls, batch.bytes as i64).await?;
        let bind = |statement, group: &Group| bind_group(statement, group, last_id - batch.calls);
        let sql = format!(
            "INSERT INTO calls (last_id, first_id, tags, earliest, latest, bytes, {LABEL_COLUMNS}, measures, arguments, result)
             VALUES {{rows}}"
        );
        rows::insert(&mut transaction, &sql, COLUMNS, &batch.groups, bind).await?;
        totals::add(&mut transaction, batch).await?;
        if let Some(Gap { from, to, lost }) = batch.gap {
            let query = sqlx::query("INSERT INTO call_gaps VALUES ($1, $2, $3, $4)");
            query.bind(last_id).bind(from).bind(to).bind(lost).execute(&mut *transaction).await?;
        }
        let outcome = transaction.commit().await;
        batch.perhaps_written_as.store(if outcome.is_err() { last_id } else { 0 }, Relaxed);
        outcome.map(|()| size)
    }
}

/// If that write failed, its ids may have gone to another process's calls, which began and took other times.
async fn is_written(transaction: &mut Connection, batch: &CallBatch) -> Result<bool> {
    let last_id = batch.perhaps_written_as.load(Relaxed);
    let Some(last) = batch.groups.iter().find(|group| last_id != 0 && group.last == batch.calls) else {
        return Ok(false);
    };
    let query = sqlx::query("SELECT last_id FROM calls WHERE last_id = $1 AND measures = $2").bind(last_id);
    Ok(query.bind(&last.packer.bytes).fetch_optional(transaction).await?.is_some())
}

/// Returns the last id and the log's size. Other writers wait from here to the end of the transaction.
pub async fn raise_counters(transaction: &mut Connection, calls: i64, bytes: i64) -> Result<(i64, u64)> {
    let sql = "UPDATE call_counters SET last_id = last_id + $1, bytes = bytes + $2 RETURNING last_id, bytes";
    let (last_id, size): (i64, i64) = sqlx::query_as(sql).bind(calls).bind(bytes).fetch_one(transaction).await?;
    Ok((last_id, size.try_into().unwrap_or(0)))
}

fn bind_group(statement: Statement, group: &Group, base_id: i64) -> Statement {
    let Labels { server, tool, user, key, outcome, .. } = &group.labels;
    let tags = Tags::of([server, tool, user, key, outcome].map(|label| Some(&**label))).bits;
    let numbers = [base_id + group.last, base_id + group.first, tags, group.earliest, group.latest, group.bytes as i64];
    let statement = numbers.into_iter().fold(statement, Statement::bind);
    let payload = group.payload.as_ref();
    (group.labels.all().into_iter().fold(statement, Statement::bind))
        .bind(&group.packer.bytes)
        .bind(payload.map(|payload| &payload.arguments))
        .bind(payload.and_then(|payload| payload.result.as_ref()))
}
