//! `toolbay logs`.

use std::{io, time::Duration};

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, RangedU64ValueParser};
use serde_json::Value;
use toolbay_gateway::Outcome;
use toolbay_hub::{
    Home,
    calls::{CallFilter, Calls, LoggedCall, call_to_json, parse_since, parse_until},
};

use crate::{
    signals::StopRequests,
    terminal::{self, calls::CallTable},
};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(250);
/// How many ids are looked at in one go when following.
const WINDOW: u16 = 5000;

#[derive(clap::Args)]
pub struct Logs {
    /// Show this call in full: why it failed, and its arguments and result if they were kept.
    #[arg(conflicts_with_all = ["limit", "follow", "Filters"])]
    id: Option<i64>,
    /// How many calls to list.
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 50)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(..=1_000_000))]
    limit: usize,
    /// Stay, and print each new call.
    #[arg(short, long, conflicts_with_all = ["until", "before"])]
    follow: bool,
    /// Print JSON: an array, or with --follow one object a line.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filters: Filters,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
struct Filters {
    /// Calls to this server.
    #[arg(long)]
    server: Option<String>,
    /// Calls of this tool, prompt or URI, as the client named it. A name without a prefix matches under any prefix.
    #[arg(long)]
    tool: Option<String>,
    /// Calls by this user.
    #[arg(long)]
    user: Option<String>,
    /// Calls with this key, by the id that `toolbay key list` shows.
    #[arg(long, value_name = "ID")]
    key: Option<String>,
    /// Calls that ended so.
    #[arg(long, value_parser = PossibleValuesParser::new(Outcome::ALL.map(Outcome::as_str)))]
    outcome: Option<String>,
    /// Calls that began then or later: an age such as 2h or 7d, a date, or a time such as "2030-01-31 08:00".
    #[arg(long, value_name = "TIME", value_parser = parse_since)]
    since: Option<i64>,
    /// Calls that began earlier. A date without a time includes that day.
    #[arg(long, value_name = "TIME", value_parser = parse_until)]
    until: Option<i64>,
    /// Calls with a higher id.
    #[arg(long, value_name = "ID")]
    after: Option<i64>,
    /// Calls with a lower id.
    #[arg(long, value_name = "ID")]
    before: Option<i64>,
}

struct Listing<'a> {
    calls: &'a Calls,
    form: Form,
}

enum Form {
    Table(CallTable),
    JsonArray,
    JsonLines,
}

impl Logs {
    pub async fn run(self, home: &Home) -> Result<()> {
        let store = home.store().await?;
        let calls = Calls::new(store.clone());
        let outcome = match self.id {
            Some(id) => self.show(&calls, id).await,
            None => self.list(&calls).await,
        };
        store.close().await;
        outcome
    }

    async fn show(&self, calls: &Calls, id: i64) -> Result<()> {
        let call = calls.whole(id).await?.with_context(|| format!("the log has no call {id}"))?;
        let text = if self.json { call.to_json().to_string() } else { terminal::calls::details(&call) };
        Ok(terminal::print(&text)?)
    }

    async fn list(self, calls: &Calls) -> Result<()> {
        let Filters { server, tool, user, key, outcome, since, until, after, before } = self.filters;
        let filter = CallFilter { after, before, since, until, server, tool, user, key, outcome };
        let form = match (self.json, self.follow) {
            (false, _) => Form::Table(CallTable::default()),
            (true, false) => Form::JsonArray,
            (true, true) => Form::JsonLines,
        };
        let mut listing = Listing { calls, form };
        if !self.follow {
            return listing.print(filter, self.limit).await;
        }
        let mut stop_requests = StopRequests::listen()?;
        tokio::select! {
            outcome = listing.follow(filter, self.limit) => outcome,
            () = stop_requests.next() => Ok(()),
        }
    }
}

impl Listing<'_> {
    async fn follow(&mut self, filter: CallFilter, limit: usize) -> Result<()> {
        let mut seen = self.calls.last_id().await?;
        self.print(CallFilter { before: Some(seen + 1), ..filter.clone() }, limit).await?;
        while !terminal::has_lost_its_reader() {
            let through = self.calls.last_id().await?.min(seen + i64::from(WINDOW));
            if through <= seen {
                tokio::time::sleep(FOLLOW_INTERVAL).await;
                continue;
            }
            let (after, before) = (filter.after.max(Some(seen)), Some(through + 1));
            self.print(CallFilter { after, before, ..filter.clone() }, WINDOW.into()).await?;
            seen = through;
        }
        Ok(())
    }

    /// Prints the latest calls, and the gaps among them.
    async fn print(&mut self, filter: CallFilter, limit: usize) -> Result<()> {
        let (mut calls, next) = self.calls.page(&filter, limit).await?;
        calls.reverse();
        self.form.print(&calls)?;
        let after = next.map(|oldest| oldest - 1).or(filter.after);
        let gaps = self.calls.gaps(&CallFilter { after, ..filter }).await?;
        Ok(terminal::calls::print_gaps(&gaps, !matches!(self.form, Form::Table(_)))?)
    }
}

impl Form {
    fn print(&mut self, calls: &[LoggedCall]) -> io::Result<()> {
        let as_json = calls.iter().map(call_to_json).map(|call: Value| call.to_string());
        let text = match self {
            Self::Table(table) => table.lines(calls),
            Self::JsonArray => format!("[{}]", as_json.collect::<Vec<_>>().join(",")),
            Self::JsonLines => as_json.map(|line| line + "\n").collect(),
        };
        if text.is_empty() { Ok(()) } else { terminal::print(&text) }
    }
}
