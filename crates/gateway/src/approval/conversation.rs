//! What lasts from one call of a client to its next: over stdio, even if its requests are stateless.

use std::collections::HashSet;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::Proposal;
use crate::{catalog::ToolId, search::SearchState};

pub struct Conversation {
    pub ended: CancellationToken,
    pub(crate) search: SearchState,
    /// The approvals that were extended, by tool.
    extended: Mutex<HashSet<(ToolId, Proposal)>>,
}

impl Conversation {
    pub fn new(ended: CancellationToken) -> Self {
        Self { ended, search: SearchState::default(), extended: Mutex::default() }
    }

    pub fn extend(&self, tool: &ToolId, proposal: &Proposal) {
        self.extended.lock().insert(scope_of(tool, proposal));
    }

    pub fn covers(&self, tool: &ToolId, proposal: &Proposal) -> bool {
        self.extended.lock().contains(&scope_of(tool, proposal))
    }
}

fn scope_of(tool: &ToolId, proposal: &Proposal) -> (ToolId, Proposal) {
    (tool.clone(), Proposal { options: None, ..proposal.clone() })
}
