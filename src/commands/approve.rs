//! `toolbay approve`.

use anyhow::Result;
use serde_json::Value;
use toolbay_gateway::approval::{Decision, Language, Verdict, shown};
use toolbay_hub::{Approval, Approvals, Home, Waiting};

use crate::{
    signals::StopRequests,
    terminal::{self, console::Console, prompt},
};

const PLACE: &str = "toolbay approve";
const SUBJECT_CHARS: usize = 60;

/// With no arguments, lists the calls that are waiting.
#[derive(clap::Args)]
pub struct Approve {
    /// Approve the call with this id.
    #[arg(conflicts_with_all = ["watch", "history", "json"])]
    id: Option<String>,
    /// Refuse it instead.
    #[arg(long, requires = "id")]
    deny: bool,
    /// With --deny: why, for the model to read.
    #[arg(long, requires = "deny")]
    reason: Option<String>,
    /// Also approve the same command or file for the rest of the caller's session.
    #[arg(long, requires = "id", conflicts_with = "deny")]
    session: bool,
    /// Stay, and ask about each call as it comes. Without a terminal, or with --json, print each instead.
    #[arg(long)]
    watch: bool,
    /// List the latest decisions, and who made each.
    #[arg(long, value_name = "COUNT", num_args = 0..=1, default_missing_value = "50", conflicts_with = "watch")]
    history: Option<u32>,
    /// Print JSON: an array, or with --watch one object a line.
    #[arg(long)]
    json: bool,
}

impl Approve {
    pub async fn run(self, home: &Home) -> Result<()> {
        let store = home.store().await?;
        let approvals = Approvals::new(store.clone())?;
        let outcome = match (&self.id, self.history) {
            (Some(id), _) => self.answer(&approvals, id).await,
            (None, Some(count)) => self.list_history(&approvals, count).await,
            (None, None) if self.watch => self.watch(&approvals).await,
            (None, None) => self.list_waiting(&approvals).await,
        };
        approvals.close().await;
        store.close().await;
        outcome
    }

    async fn answer(&self, approvals: &Approvals, id: &str) -> Result<()> {
        let verdict = match (self.deny, self.session) {
            (true, _) => Verdict::No,
            (false, true) => Verdict::Session,
            (false, false) => Verdict::Once,
        };
        let decision =
            Decision::new(verdict, prompt::person(PLACE)).because(self.reason.as_deref().unwrap_or_default());
        approvals.answer(id, decision, None).await?;
        tracing::info!("{} {id}", if self.deny { "refused" } else { "approved" });
        Ok(())
    }

    async fn list_waiting(&self, approvals: &Approvals) -> Result<()> {
        let waiting = approvals.waiting().await?;
        if self.json {
            return print_json(&waiting);
        }
        waiting.iter().try_for_each(|approval| terminal::print(&in_full(approval)))?;
        match waiting.is_empty() {
            true => tracing::info!(
                "Nothing is waiting. A call waits only while somebody watches: `toolbay approve --watch`."
            ),
            false => {
                tracing::info!("Answer with `toolbay approve ID`, or `toolbay approve ID --deny [--reason TEXT]`.")
            }
        }
        Ok(())
    }

    async fn list_history(&self, approvals: &Approvals, count: u32) -> Result<()> {
        let decided = approvals.history(count).await?;
        if self.json {
            return print_json(&decided);
        }
        let header = ["TIME", "ANSWER", "BY", "FROM", "TOOL", "SUBJECT"].map(String::from);
        Ok(terminal::print_table(std::iter::once(header).chain(decided.iter().filter_map(to_row)))?)
    }

    async fn watch(&self, approvals: &Approvals) -> Result<()> {
        let mut stop_requests = StopRequests::listen()?;
        let waiting = approvals.watch().await?;
        tracing::info!("Watching for calls that need approval. Ctrl-C stops.");
        let watching = async {
            match Console::open().filter(|_| !self.json) {
                Some(console) => prompt::ask_all(&console, approvals, waiting, PLACE).await,
                None => self.print_each(waiting).await,
            }
        };
        tokio::select! {
            outcome = watching => Ok(outcome?),
            () = stop_requests.next() => Ok(()),
        }
    }

    async fn print_each(&self, mut waiting: Waiting) -> std::io::Result<()> {
        let mut printed = Vec::new();
        loop {
            let current = waiting.borrow_and_update().clone();
            for approval in current.iter().filter(|approval| !printed.contains(&approval.id)) {
                terminal::print(&if self.json { approval.to_json().to_string() } else { in_full(approval) })?;
            }
            printed = current.into_iter().map(|approval| approval.id).collect();
            if waiting.changed().await.is_err() {
                return Ok(());
            }
        }
    }
}

fn print_json(approvals: &[Approval]) -> Result<()> {
    Ok(terminal::print(&approvals.iter().map(Approval::to_json).collect::<Value>().to_string())?)
}

/// What is to be answered is never shortened.
fn in_full(Approval { id, request, .. }: &Approval) -> String {
    let language = Language::of_locale();
    format!("{id}  {}{}", request.warning(language), request.details(language))
}

fn to_row(approval: &Approval) -> Option<[String; 6]> {
    let (request, (decision, at)) = (&approval.request, approval.decision.as_ref()?);
    let answer = match decision.verdict {
        Verdict::Once => "yes",
        Verdict::Session => "yes, for the session",
        Verdict::No => "no",
    };
    let reason = decision.reason.as_ref().map(|reason| format!(" ({})", terminal::summary(reason, SUBJECT_CHARS / 2)));
    let subject = terminal::summary(&shown(&request.proposal.subject).replace('\n', ""), SUBJECT_CHARS);
    let by = decision.by.clone() + &reason.unwrap_or_default();
    Some([format!("{at:.0}"), answer.into(), by, request.caller.clone(), request.tool.clone(), subject])
}
