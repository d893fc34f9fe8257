//! The call log. Calls are gathered in a [`CallBatch`], and those of a batch that have the same [`Labels`] share a row.

mod batch;
mod packing;
mod reading;
mod retention;
mod tags;
mod totals;
mod writing;

use std::{
    borrow::Cow,
    hash::{Hash, Hasher},
};

pub use batch::CallBatch;
pub use reading::{CallFilter, LoggedCall};
pub use retention::Retention;
pub(crate) use totals::ADD_TOTALS;
pub use totals::{Figures, Totals};
pub(crate) use writing::raise_counters;

/// What many calls have in common. One that does not apply is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels<'a> {
    pub user: Cow<'a, str>,
    pub key: Cow<'a, str>,
    pub caller: Cow<'a, str>,
    pub profile: Cow<'a, str>,
    pub kind: Cow<'a, str>,
    pub server: Cow<'a, str>,
    pub tool: Cow<'a, str>,
    pub outcome: Cow<'a, str>,
    pub approver: Cow<'a, str>,
    /// Why the call did not succeed.
    pub cause: Cow<'a, str>,
}

/// This runs for every call, so it omits `kind` and `server`, which `tool` nearly always determines.
impl Hash for Labels<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { user, key, caller, profile, tool, outcome, approver, cause, kind: _, server: _ } = self;
        (user, key, caller, profile, tool, outcome, approver, cause).hash(state);
    }
}

/// In the order of [`Labels::all`].
const LABEL_COLUMNS: &str = "user_name, key_id, caller, profile, kind, server, tool, outcome, approver, cause";
const LABEL_COUNT: usize = 10;

/// What is each call's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Measures {
    /// When it began.
    pub time: i64,
    pub micros: i64,
    pub request_bytes: i64,
    pub result_bytes: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Payload {
    pub arguments: String,
    pub result: Option<String>,
}

/// Calls that were lost, and when the first and the last of them began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    pub from: i64,
    pub to: i64,
    pub lost: i64,
}

impl Labels<'_> {
    fn all(&self) -> [&str; LABEL_COUNT] {
        let Self { user, key, caller, profile, kind, server, tool, outcome, approver, cause } = self;
        [user, key, caller, profile, kind, server, tool, outcome, approver, cause]
    }

    fn from_all(all: [String; LABEL_COUNT]) -> Self {
        let [user, key, caller, profile, kind, server, tool, outcome, approver, cause] = all.map(Cow::Owned);
        Self { user, key, caller, profile, kind, server, tool, outcome, approver, cause }
    }
}

/// One name that PostgreSQL refuses would hold up every call behind it.
fn storable(label: &str) -> String {
    crate::text::indexed(&label.replace(['\0', '\u{1}'], "\u{fffd}"))
}
