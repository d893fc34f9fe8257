//! Holds a call until it is approved or refused. Nothing runs before its decision is stored.

use std::{
    future,
    ops::ControlFlow::{self, Break, Continue},
    time::Instant,
};

use toolbay_wire::{Fault, Json, Method, Object, Reply, result};

use super::{
    forward::Target,
    input::{self, INPUT_RESPONSES, REQUEST_STATE},
    parking::{Ticket, bad_ticket, describe_changed_server},
    record::Record,
};
use crate::{
    Gateway,
    approval::{
        Decision, Kind, Pending, Proposal, Request, Review, Verdict,
        elicitation::{self, FormAnswer},
    },
    call::{Call, Recipient},
    catalog::{self, Route, ToolId},
    client::Client,
};

/// The most that a person is asked to look at.
const LARGEST_SUBJECT: usize = 1 << 20;
/// The key of our question among a stateless client's `inputRequests`.
const QUESTION: &str = "toolbay-approval";
const NOBODY: &str = "this needs a person's approval, and nobody is watching. The user can run `toolbay approve --watch` \
                      in a terminal, or open the manager with `toolbay open`, and then have the call made again";

pub enum Approval {
    Given,
    /// With what to tell the model.
    Refused(String),
    /// With the result that puts the question to a stateless client.
    Asking(Object),
}

/// An approval that waits for a stateless client to come back.
pub struct Held {
    tool: ToolId,
    stage: Stage,
}

enum Stage {
    Asked {
        shown: Proposal,
        pending: Box<dyn Pending>,
        asked_at: Instant,
    },
    /// The call has begun, and its server has a question of its own.
    Given {
        by: Option<String>,
    },
}

impl Gateway {
    /// Calls a server's tool whose rule is `ask`.
    pub(super) async fn forward_if_approved(&self, mut call: Call, route: &Route, record: &mut Record<'_>) -> Reply {
        let review = review_of(&call);
        match self.approve(&mut call, route, review, record).await? {
            Approval::Given => {}
            Approval::Refused(why) => return Ok(result::failure(&why)),
            Approval::Asking(question) => return Ok(question),
        }
        let forwarded = call.clone();
        call.release_arguments().await;
        let mut result = self.forward(forwarded, Target::by(route)).await?;
        if input::is_required(&result) {
            // A server's ticket can be used twice, and an approval must not be.
            let given = Held { tool: route.get_tool_id(), stage: Stage::Given { by: record.approver.clone() } };
            let ticket = Ticket { parked: Some(self.held.put(&call, given)?), inner: result.remove(REQUEST_STATE) };
            result.set(REQUEST_STATE, self.seal_ticket(&call, &route.server, ticket));
        }
        Ok(result)
    }

    pub(super) async fn approve(
        &self,
        call: &mut Call,
        route: &Route,
        review: Review,
        record: &mut Record<'_>,
    ) -> Result<Approval, Fault> {
        let client = call.client().clone();
        let request = Request {
            user: client.caller.user.clone(),
            key_id: client.caller.key_id.clone(),
            caller: client.caller.name.clone(),
            tool: route.exposed.clone(),
            proposal: review.proposal,
            may_extend: client.conversation.is_some(),
            is_delegated: client.caller.is_delegate,
        };
        if request.proposal.subject.len() > LARGEST_SUBJECT {
            let why = format!("this needs a person's approval, and is over the {LARGEST_SUBJECT} bytes that are shown");
            let decision = Decision::failing(&why);
            record.decided(&decision);
            return Ok(Approval::Refused(refusal(&decision)));
        }
        let held = self.open_ticket(call, &route.server)?.map(|id| self.held.take(&id)).transpose()?;
        let tool = route.get_tool_id();
        if held.as_ref().is_some_and(|held| held.tool != tool) {
            return Err(describe_changed_server(&route.server));
        }
        let stage = held.map(|held| held.stage);
        if let Some(Stage::Given { by }) = stage {
            record.approver = by;
            return Ok(Approval::Given);
        }
        // Whatever else a server would act on was not shown to the person.
        call.params.remove(REQUEST_STATE);
        let answer = call.params.remove(INPUT_RESPONSES).and_then(|all| all.member(QUESTION)?.as_object());

        let decision = match stage {
            Some(Stage::Asked { shown, .. }) if shown != request.proposal => {
                return Err(bad_ticket("was for something that has changed since"));
            }
            Some(Stage::Asked { pending, asked_at, .. }) => {
                let answer = elicitation::parse_answer(&answer.unwrap_or_default(), &client, asked_at.elapsed());
                match self.accept_answer(answer).await {
                    Some(decision) => self.conclude(&request, &*pending, decision).await,
                    None => self.wait(&request, &*pending, &mut call.recipient).await,
                }
            }
            _ => match self.decide_or_open(&client, &tool, &request, review.ruling).await {
                Break(decision) => decision,
                Continue(pending) if client.can_approve() && client.backchannel.is_none() => {
                    return self.ask_stateless(call, route, &request, pending).map(Approval::Asking);
                }
                Continue(pending) => self.wait(&request, &*pending, &mut call.recipient).await,
            },
        };
        record.decided(&decision);
        match (decision.verdict, &client.conversation) {
            (Verdict::No, _) => return Ok(Approval::Refused(refusal(&decision))),
            (Verdict::Session, Some(conversation)) => conversation.extend(&tool, &request.proposal),
            _ => {}
        }
        // The tool may have been denied, removed or replaced during the wait.
        let now = self.find_route(&client, catalog::Kind::Tools, &route.exposed).await?;
        record.routed(Some(&now));
        if super::unless_denied(now, &client)?.get_tool_id() != tool {
            return Err(describe_changed_server(&route.server));
        }
        Ok(Approval::Given)
    }

    async fn recorded(&self, request: &Request, decision: Decision) -> Decision {
        let stored = self.context.approver.record(request.clone(), decision.clone()).await;
        stored.map_or_else(|cause| Decision::failing(&cause), |()| decision)
    }

    /// Decides what needs no person, or can get none. Anything else is put before whoever watches.
    async fn decide_or_open(
        &self,
        client: &Client,
        tool: &ToolId,
        request: &Request,
        ruling: Option<Decision>,
    ) -> ControlFlow<Decision, Box<dyn Pending>> {
        let approver = &self.context.approver;
        let is_covered =
            client.conversation.as_ref().is_some_and(|conversation| conversation.covers(tool, &request.proposal));
        let ruling = match ruling {
            Some(ruling) => ruling,
            None if is_covered => Decision::new(Verdict::Once, "an earlier approval"),
            None if !client.can_approve() && !approver.find_a_person().await => Decision::failing(NOBODY),
            None => {
                return approver
                    .open(request.clone())
                    .await
                    .map_or_else(|cause| Break(Decision::failing(&cause)), Continue);
            }
        };
        Break(self.recorded(request, ruling).await)
    }

    fn ask_stateless(&self, call: &Call, route: &Route, request: &Request, pending: Box<dyn Pending>) -> Reply {
        let stage = Stage::Asked { shown: request.proposal.clone(), pending, asked_at: Instant::now() };
        let ticket =
            Ticket { parked: Some(self.held.put(call, Held { tool: route.get_tool_id(), stage })?), inner: None };
        let questions = Object::new().with(QUESTION, input::question(&Method::Elicit, elicitation::form(request)));
        Ok(input::required(questions).with(REQUEST_STATE, self.seal_ticket(call, &route.server, ticket)))
    }

    /// Returns `None` for a client's automatic answer while a person is watching, who then decides instead.
    async fn accept_answer(&self, answer: FormAnswer) -> Option<Decision> {
        (!answer.is_automatic || !self.context.approver.is_watched().await).then_some(answer.decision)
    }

    async fn wait(&self, request: &Request, pending: &dyn Pending, recipient: &mut Recipient) -> Decision {
        let asked = recipient.clone();
        recipient.reporting("Waiting for a person's approval", self.wait_for_answer(request, pending, &asked)).await
    }

    /// Waits for the first answer. A session that can approve is among those asked.
    async fn wait_for_answer(&self, request: &Request, pending: &dyn Pending, recipient: &Recipient) -> Decision {
        let from_the_client = async {
            let session = recipient.client.backchannel.as_ref().filter(|_| recipient.client.can_approve());
            let Some(session) = session else { return future::pending().await };
            let asked_at = Instant::now();
            match session.ask(Method::Elicit, elicitation::form(request), recipient.outlet.as_ref()).await {
                Ok(answer) => {
                    let answer = elicitation::parse_answer(&answer, &recipient.client, asked_at.elapsed());
                    match self.accept_answer(answer).await {
                        Some(decision) => decision,
                        None => future::pending().await,
                    }
                }
                Err(_) if self.context.approver.find_a_person().await => future::pending().await,
                Err(fault) => {
                    Decision::failing(&format!("the client could not ask ({:.200}); {NOBODY}", fault.message()))
                }
            }
        };
        let decision = tokio::select! {
            biased;
            () = recipient.lost() => Decision::failing("the client went away"),
            () = self.context.stopping.cancelled() => Decision::failing("toolbay was stopped"),
            decision = pending.decision() => return decision,
            decision = from_the_client => decision,
        };
        self.conclude(request, pending, decision).await
    }

    /// The first decision stands, except that a call is never run for a caller that no longer wants it.
    async fn conclude(&self, request: &Request, pending: &dyn Pending, callers: Decision) -> Decision {
        pending.offer(callers.clone()).await;
        let first = pending.decision().await;
        if callers.verdict == Verdict::No && first.verdict != Verdict::No {
            self.recorded(request, callers).await
        } else {
            first
        }
    }
}

/// The review of a call that only its rule holds up.
pub fn review_of(call: &Call) -> Review {
    let subject = call.params.get("arguments").map_or(Json::EMPTY_OBJECT, Json::canonical).to_string();
    Review { proposal: Proposal { kind: Kind::Call, subject, folder: None, options: None }, ruling: None }
}

fn refusal(Decision { by, reason, .. }: &Decision) -> String {
    format!("Refused by {by}{}", reason.as_ref().map_or(".".into(), |reason| format!(": {reason}")))
}
