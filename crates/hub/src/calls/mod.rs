//! The call log as people read it. `queue` takes the calls of this process in, and `writer` stores them.

mod queue;
mod time_filter;
mod writer;

use jiff::Timestamp;
use queue::CallQueue;
use serde_json::{Value, json};
pub use time_filter::{InvalidTime, parse_since, parse_until};
pub use toolbay_store::calls::{CallFilter, Figures, Gap, LoggedCall};
use toolbay_store::{
    Result, Store,
    calls::{Payload, Totals},
    now,
};
pub(crate) use writer::CallWriter;

use crate::{AgentOptions, Hub};

/// The calls of every process that has this database.
pub struct Calls {
    store: Store,
}

pub struct Summary {
    pub totals: Totals,
    pub gaps: Vec<Gap>,
}

/// A call with its arguments and result, if they were kept.
pub struct WholeCall {
    pub call: LoggedCall,
    pub payload: Option<Payload>,
}

impl Hub {
    pub fn calls(&self) -> Calls {
        Calls::new(self.store.clone())
    }

    /// Follows the config that is in effect.
    pub(crate) fn configure_call_log(&self) {
        self.call_writer.retain(&self.config().limits);
        self.call_writer.queue.redact(&self.redactor(&AgentOptions::default()));
    }
}

impl Calls {
    pub fn new(store: Store) -> Self {
        Self { store }
    }

    /// The newest that pass the filter, newest first, and the `before` of the next page if there is one.
    pub async fn page(&self, filter: &CallFilter, limit: usize) -> Result<(Vec<LoggedCall>, Option<i64>)> {
        let mut calls = self.store.calls(filter, limit.saturating_add(1)).await?;
        let has_more = calls.len() > limit;
        calls.truncate(limit);
        let next = calls.last().filter(|_| has_more).map(|oldest| oldest.id);
        Ok((calls, next))
    }

    pub async fn whole(&self, id: i64) -> Result<Option<WholeCall>> {
        let (after, before) = (Some(id.saturating_sub(1)), Some(id.saturating_add(1)));
        let Some(call) = self.store.calls(&CallFilter { after, before, ..CallFilter::default() }, 1).await?.pop()
        else {
            return Ok(None);
        };
        Ok(Some(WholeCall { call, payload: self.store.call_payload(id).await? }))
    }

    /// Any call that is yet to be written gets a higher one.
    pub async fn last_id(&self) -> Result<i64> {
        self.store.last_call_id().await
    }

    /// Those within the filter's ids and times, oldest first.
    pub async fn gaps(&self, filter: &CallFilter) -> Result<Vec<Gap>> {
        self.store.call_gaps(filter).await
    }

    pub async fn summary(&self, hours: u16) -> Result<Summary> {
        let totals = self.store.call_totals(hours, now()).await?;
        let since = totals.buckets.keys().next().copied();
        Ok(Summary { gaps: self.gaps(&CallFilter { since, ..CallFilter::default() }).await?, totals })
    }
}

impl Summary {
    pub fn to_json(&self) -> Value {
        let Totals { all, span, buckets, servers } = &self.totals;
        let bucket = |(start, figures): (&i64, _)| with_figures(json!({ "time": time(*start) }), figures);
        let server = |(name, figures)| with_figures(json!({ "name": name }), figures);
        let gap = |gap: &Gap| json!({ "from": time(gap.from), "to": time(gap.to), "lost": gap.lost });
        json!({
            "total": with_figures(json!({}), all),
            "bucketSeconds": span / 1000,
            "buckets": buckets.iter().map(bucket).collect::<Value>(),
            "servers": servers.iter().map(server).collect::<Value>(),
            "gaps": self.gaps.iter().map(gap).collect::<Value>(),
        })
    }
}

impl WholeCall {
    pub fn to_json(&self) -> Value {
        let (mut json, payload) = (call_to_json(&self.call), self.payload.as_ref());
        json["arguments"] = json!(payload.map(|payload| &payload.arguments));
        json["result"] = json!(payload.map(|payload| &payload.result));
        json
    }
}

/// As `toolbay logs --json` and the API give it.
pub fn call_to_json(LoggedCall { id, labels, measures, has_payload }: &LoggedCall) -> Value {
    let unless_empty = |label: &str| json!((!label.is_empty()).then_some(label));
    json!({
        "id": id,
        "time": time(measures.time),
        "user": labels.user,
        "key": unless_empty(&labels.key),
        "caller": labels.caller,
        "profile": labels.profile,
        "kind": labels.kind,
        "server": unless_empty(&labels.server),
        "tool": labels.tool,
        "ms": millis(measures.micros),
        "requestBytes": measures.request_bytes,
        "resultBytes": measures.result_bytes,
        "outcome": labels.outcome,
        "cause": unless_empty(&labels.cause),
        "approver": unless_empty(&labels.approver),
        "hasPayload": has_payload,
    })
}

/// Adds the figures to a JSON object.
pub fn with_figures(mut object: Value, figures: &Figures) -> Value {
    (object["calls"], object["errors"]) = (figures.calls.into(), figures.errors.into());
    (object["meanMs"], object["maxMs"]) = (millis(figures.mean_micros()).into(), millis(figures.max_micros).into());
    object
}

fn millis(micros: i64) -> f64 {
    micros as f64 / 1000.0
}

/// Always with three decimals, so that times sort as text.
fn time(millis: i64) -> String {
    format!("{:.3}", Timestamp::from_millisecond(millis).unwrap_or_default())
}
