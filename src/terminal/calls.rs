//! How logged calls look in a terminal.

use std::io;

use jiff::{Timestamp, tz::TimeZone};
use toolbay_hub::calls::{Gap, LoggedCall, WholeCall};

use super::{Columns, print, printable, table};

const HEADER: [&str; 7] = ["ID", "TIME", "USER", "OUTCOME", "TOOK", "SERVER", "TOOL"];

/// A table that can be added to.
#[derive(Default)]
pub struct CallTable {
    columns: Columns<7>,
    has_begun: bool,
}

impl CallTable {
    pub fn lines(&mut self, calls: &[LoggedCall]) -> String {
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        self.columns.lay_out(is_first.then(|| HEADER.map(String::from)).into_iter().chain(calls.iter().map(row)))
    }
}

fn row(LoggedCall { id, labels, measures, .. }: &LoggedCall) -> [String; 7] {
    [
        id.to_string(),
        local_time(measures.time),
        labels.user.to_string(),
        labels.outcome.to_string(),
        duration(measures.micros),
        if labels.server.is_empty() { "-".into() } else { labels.server.to_string() },
        // Last, since a client chooses its length.
        if labels.approver.is_empty() {
            labels.tool.to_string()
        } else {
            format!("{} (decided by {})", labels.tool, labels.approver)
        },
    ]
}

pub fn details(WholeCall { call: LoggedCall { id, labels, measures, .. }, payload }: &WholeCall) -> String {
    let facts = [
        ("id", id.to_string()),
        ("time", local_time(measures.time)),
        ("user", labels.user.to_string()),
        ("key", labels.key.to_string()),
        ("caller", labels.caller.to_string()),
        ("profile", labels.profile.to_string()),
        ("server", labels.server.to_string()),
        (&labels.kind, labels.tool.to_string()),
        ("outcome", labels.outcome.to_string()),
        ("cause", labels.cause.to_string()),
        ("approver", labels.approver.to_string()),
        ("took", duration(measures.micros)),
        ("size", format!("{} bytes in, {} out", measures.request_bytes, measures.result_bytes)),
    ];
    let facts = facts.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| [name.into(), value]);
    let kept = match payload {
        Some(payload) => {
            format!("arguments: {}\nresult: {}", payload.arguments, payload.result.as_deref().unwrap_or("none"))
        }
        None => "The arguments and the result were not kept. \"logPayloads\": true in a profile keeps them.".into(),
    };
    format!("{}\n{}", table(facts), printable(&kept))
}

/// Beside JSON they are warnings, so that stdout has one form.
pub fn print_gaps(gaps: &[Gap], is_beside_json: bool) -> io::Result<()> {
    for Gap { from, to, lost } in gaps {
        let (from, to) = (local_time(*from), local_time(*to));
        let text = format!("gap: {lost} call(s) from {from} to {to} are not in the log, which could not be written");
        if is_beside_json { tracing::warn!("{text}") } else { print(&text)? }
    }
    Ok(())
}

pub fn duration(micros: i64) -> String {
    match micros {
        ..10_000 => format!("{:.1} ms", micros as f64 / 1e3),
        10_000..1_000_000 => format!("{} ms", micros / 1000),
        _ => format!("{:.1} s", micros as f64 / 1e6),
    }
}

fn local_time(millis: i64) -> String {
    let time = Timestamp::from_millisecond(millis).unwrap_or_default();
    time.to_zoned_datetime(TimeZone::system()).strftime("%F %T").to_string()
}
