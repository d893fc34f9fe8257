//! Finds calls, newest first, among rows whose ids interleave.

use std::{cmp::Reverse, sync::Arc};

use sqlx::{AssertSqlSafe, Row, any::AnyRow};

use super::{
    Gap, LABEL_COLUMNS, LABEL_COUNT, Labels, Measures, Payload,
    batch::MOST_CALLS,
    packing::unpack,
    storable,
    tags::{self, Tags},
};
use crate::{Result, Store};

const COLUMNS: &str = "last_id, first_id, measures, CASE WHEN arguments IS NULL THEN 0 ELSE 1 END AS has_payload";
const PREFIX_SEPARATOR: &str = "__";
/// One row may hold a whole page, so few are asked for at first.
const FIRST_ROWS: usize = 4;
const MOST_ROWS: usize = 256;

/// `after` and `before` are ids, and leave those out. `since` takes in its own time, and `until` does not.
#[derive(Clone, Debug, Default)]
pub struct CallFilter {
    pub after: Option<i64>,
    pub before: Option<i64>,
    pub since: Option<i64>,
    pub until: Option<i64>,
    pub server: Option<String>,
    /// A value without `__` also matches that name under any prefix: `echo` matches `s__echo`.
    pub tool: Option<String>,
    pub user: Option<String>,
    pub key: Option<String>,
    pub outcome: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoggedCall {
    pub id: i64,
    pub labels: Arc<Labels<'static>>,
    pub measures: Measures,
    pub has_payload: bool,
}

impl Store {
    /// The newest calls that pass the filter, newest first.
    pub async fn calls(&self, filter: &CallFilter, limit: usize) -> Result<Vec<LoggedCall>> {
        let mut found: Vec<LoggedCall> = Vec::new();
        // A row that ends after `before` may have begun before it.
        let mut below = filter.before.unwrap_or(i64::MAX).saturating_add(MOST_CALLS);
        let mut count = FIRST_ROWS;
        loop {
            let rows = self.call_rows(filter, below, count).await?;
            for row in &rows {
                below = row.try_get("last_id")?;
                found.extend(calls_in(row, filter, limit)?);
            }
            found.sort_by_key(|call| Reverse(call.id));
            found.truncate(limit);
            let is_settled = found.len() == limit && found.last().is_none_or(|oldest| oldest.id >= below);
            if is_settled || rows.len() < count {
                return Ok(found);
            }
            count = MOST_ROWS.min(count * 4);
        }
    }

    pub async fn call_payload(&self, id: i64) -> Result<Option<Payload>> {
        let query = sqlx::query_as("SELECT arguments, result FROM calls WHERE last_id = $1 AND arguments IS NOT NULL");
        Ok(query.bind(id).fetch_optional(&self.pool).await?.map(|(arguments, result)| Payload { arguments, result }))
    }

    /// Every call up to this one has been written, and any that is yet to come gets a higher id.
    pub async fn last_call_id(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT last_id FROM call_counters").fetch_one(&self.pool).await?)
    }

    /// Those within the filter's ids and times, oldest first. A gap has the id of the call before it.
    pub async fn call_gaps(&self, filter: &CallFilter) -> Result<Vec<Gap>> {
        let sql = "SELECT earliest, latest, lost FROM call_gaps
                   WHERE after_id > $1 AND after_id < $2 AND latest >= $3 AND earliest < $4 ORDER BY after_id";
        let query = sqlx::query_as(sql).bind(filter.after.unwrap_or(0)).bind(filter.before.unwrap_or(i64::MAX));
        let query = query.bind(filter.since.unwrap_or(i64::MIN)).bind(filter.until.unwrap_or(i64::MAX));
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(|(from, to, lost)| Gap { from, to, lost }).collect())
    }

    /// Only the conditions that were asked for are in the statement, since each may be tried on every row of the index.
    async fn call_rows(&self, filter: &CallFilter, below: i64, count: usize) -> Result<Vec<AnyRow>> {
        let bare_tool = filter.tool.as_ref().filter(|tool| !tool.contains(PREFIX_SEPARATOR));
        let exact_tool = filter.tool.as_ref().filter(|_| bare_tool.is_none());
        let labels =
            [filter.server.as_ref(), exact_tool, filter.user.as_ref(), filter.key.as_ref(), filter.outcome.as_ref()];
        let labels = labels.map(|label| label.map(|label| storable(label)));
        let Tags { bits, mask } = Tags::of(labels.each_ref().map(Option::as_deref));
        let by_tags = format!("(tags & {mask}) =");
        let numbers = [
            ("last_id <", Some(below)),
            ("last_id >", filter.after),
            (&by_tags, (mask != 0).then_some(bits)),
            ("latest >=", filter.since),
            ("earliest <", filter.until),
            ("first_id <", filter.before),
        ];
        let tests = numbers.iter().filter(|(_, number)| number.is_some()).map(|(test, _)| test.to_string());
        let named = tags::COLUMNS.iter().zip(&labels).filter(|(_, label)| label.is_some());
        let tests = tests.chain(named.map(|(column, _)| format!("{column} =")));
        // Not LIKE, which ignores case in SQLite only.
        let tool_suffix = bare_tool.map(|tool| format!("{PREFIX_SEPARATOR}{}", storable(tool)));
        let suffix_test = tool_suffix.as_ref().map(|suffix| {
            let prefixed = format!("'{PREFIX_SEPARATOR}' || tool");
            format!("substr({prefixed}, length({prefixed}) + 1 - {}) =", suffix.chars().count())
        });
        let tests: Vec<_> = tests.chain(suffix_test).zip(1..).map(|(test, place)| format!("{test} ${place}")).collect();
        let sql = format!(
            "SELECT {LABEL_COLUMNS}, {COLUMNS} FROM calls WHERE {} ORDER BY last_id DESC LIMIT {count}",
            tests.join(" AND ")
        );

        let query = sqlx::query(AssertSqlSafe(sql)).persistent(false);
        let query = numbers.iter().filter_map(|(_, number)| *number).fold(query, |query, number| query.bind(number));
        let query = labels.into_iter().flatten().chain(tool_suffix).fold(query, |query, label| query.bind(label));
        Ok(query.fetch_all(&self.pool).await?)
    }
}

impl CallFilter {
    fn admits(&self, id: i64, time: i64) -> bool {
        self.after.is_none_or(|after| id > after)
            && self.before.is_none_or(|before| id < before)
            && self.since.is_none_or(|since| time >= since)
            && self.until.is_none_or(|until| time < until)
    }
}

/// The newest of a row's calls that the filter admits.
fn calls_in(row: &AnyRow, filter: &CallFilter, limit: usize) -> Result<impl Iterator<Item = LoggedCall>> {
    let mut labels: [String; LABEL_COUNT] = Default::default();
    for (column, label) in labels.iter_mut().enumerate() {
        *label = row.try_get(column)?;
    }
    let (labels, has_payload) = (Arc::new(Labels::from_all(labels)), row.try_get::<i64, _>("has_payload")? != 0);
    let packed: Vec<u8> = row.try_get("measures")?;
    let calls = unpack(row.try_get("first_id")?, &packed).filter(|(id, measures)| filter.admits(*id, measures.time));
    let newest = calls.collect::<Vec<_>>().into_iter().rev().take(limit);
    Ok(newest.map(move |(id, measures)| LoggedCall { id, labels: labels.clone(), measures, has_payload }))
}
