//! What a person is asked to approve, and what comes of it. `dispatch/approve.rs` holds the call meanwhile.

mod conversation;
pub(crate) mod elicitation;
mod wording;

pub(crate) use conversation::Conversation;
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
pub use wording::{Language, shown};

/// Keeps the record of approvals, and reaches whoever watches for them. An error says why it cannot.
pub trait Approver: Send + Sync {
    /// Whether a person is watching for requests already.
    fn is_watched(&self) -> BoxFuture<'_, bool>;

    /// Like [`Self::is_watched`], but opens the approvals page for one if it can.
    fn find_a_person(&self) -> BoxFuture<'_, bool>;

    /// Stores a request, and shows it to those who watch.
    fn open(&self, request: Request) -> BoxFuture<'_, Result<Box<dyn Pending>, String>>;

    /// Stores a request that was decided without asking.
    fn record(&self, request: Request, decision: Decision) -> BoxFuture<'_, Result<(), String>>;
}

/// A request that waits. Dropping it withdraws it.
pub trait Pending: Send + Sync {
    /// The first decision, once it is stored. Silence ends in one too.
    fn decision(&self) -> BoxFuture<'_, Decision>;

    /// Counts unless another decision came first.
    fn offer(&self, decision: Decision) -> BoxFuture<'_, ()>;
}

/// A built-in's word that a call needs approval.
pub struct Review {
    pub proposal: Proposal,
    /// The decision, if the built-in's settings make it in place of a person.
    pub ruling: Option<Decision>,
}

/// [`Request`] and [`Decision`] are stored as JSON, so a change to their fields needs a migration.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub user: String,
    pub key_id: String,
    /// Who asks, in words.
    pub caller: String,
    pub tool: String,
    #[serde(flatten)]
    pub proposal: Proposal,
    /// Whether there is a session for [`Verdict::Session`] to last for.
    pub may_extend: bool,
    /// As in [`crate::Caller::is_delegate`].
    #[serde(default)]
    pub is_delegated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Proposal {
    pub kind: Kind,
    /// The command, the file's real path, or the call's arguments.
    pub subject: String,
    /// Where a command would run.
    pub folder: Option<String>,
    /// The other arguments, which an extended approval leaves free.
    pub options: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    Command,
    File,
    Call,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Decision {
    pub verdict: Verdict,
    /// The person and where they answered, or the setting or event that decided.
    pub by: String,
    /// For the model to read, with a refusal.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Once,
    /// Also for the same subject, for the rest of the session.
    Session,
    No,
}

impl Decision {
    pub fn new(verdict: Verdict, by: impl Into<String>) -> Self {
        Self { verdict, by: by.into(), reason: None }
    }

    #[must_use]
    pub fn because(self, reason: &str) -> Self {
        Self { reason: Some(reason.trim().to_owned()).filter(|reason| !reason.is_empty()), ..self }
    }

    /// No person has said no: `cause` says what happened.
    pub fn failing(cause: &str) -> Self {
        Self::new(Verdict::No, "toolbay").because(cause)
    }
}
