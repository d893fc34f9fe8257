//! Carries one call to its server and back, across the eras. `input` has the ways in which questions get answered.

use std::sync::Arc;

use toolbay_wire::{Era, Fault, Object, Reply, mirror::MirroredParam};

use super::{
    input::{self, INPUT_RESPONSES, Parked, REQUEST_STATE},
    parking::Ticket,
    tasks,
};
use crate::{
    Gateway,
    call::Call,
    catalog::Route,
    upstream::{Exchange, Failure, Link, Outgoing, Server, Step},
};

/// How often a stateless server may ask a client for more input in one call.
pub const MAX_ROUNDS: usize = 32;

pub struct Target<'a> {
    pub server: &'a Arc<Server>,
    pub mirrored: &'a [MirroredParam],
    /// For a request about a task: see [`Link::task_epoch`].
    pub task_epoch: Option<&'a str>,
}

impl<'a> Target<'a> {
    pub fn of(server: &'a Arc<Server>) -> Self {
        Self { server, mirrored: &[], task_epoch: None }
    }

    pub fn by(route: &'a Route) -> Self {
        Self { mirrored: route.mirrored(), ..Self::of(&route.server) }
    }
}

impl Gateway {
    pub(super) async fn forward(&self, mut call: Call, target: Target<'_>) -> Reply {
        let (mut resumed, permit) = match self.resume(&mut call, target.server)? {
            Some(parked) if !parked.questions.is_empty() => return self.park(&call, target.server, parked),
            Some(Parked { exchange, permit, .. }) => (Some(exchange), permit),
            None => (None, target.server.admit_call()?),
        };
        let (mut may_resend, mut rounds) = (true, 0..MAX_ROUNDS);
        loop {
            let mut exchange = match resumed.take() {
                Some(exchange) => exchange,
                None => send(&call, &target).await?,
            };
            let outcome = loop {
                match exchange.next().await {
                    Step::Done(outcome) => break outcome,
                    Step::Questions(questions) if call.method.may_require_input() => {
                        return self.park(&call, target.server, Parked::new(exchange, questions, permit));
                    }
                    Step::Questions(questions) => exchange.link().refuse(questions),
                    // A stateless server may ask for input, and then gets the arguments again from us for a session.
                    Step::Accepted
                        if exchange.link().era() == Era::Handshake || call.client().backchannel.is_none() =>
                    {
                        may_resend = false;
                        Box::pin(call.release_arguments()).await;
                    }
                    Step::Accepted | Step::Acknowledged(_) => {}
                }
            };
            let mut result = match outcome {
                Ok(result) => result,
                Err(Failure::NotSent(_)) if std::mem::take(&mut may_resend) => continue,
                Err(failure) => return Err(exchange.link().fault(failure)),
            };
            let link = exchange.link();
            if link.instance().stops_when_idle() && link.era() == Era::Stateless {
                link.instance().errands.note(&call.params, &result);
            }
            if link.era() == Era::Handshake || !input::is_required(&result) {
                return tasks::expose(&call, link, result);
            }
            if call.client().backchannel.is_none() {
                let ticket = Ticket { parked: None, inner: result.remove(REQUEST_STATE) };
                return Ok(result.with(REQUEST_STATE, self.seal_ticket(&call, target.server, ticket)));
            }
            if rounds.next().is_none() {
                return Err(target
                    .server
                    .base
                    .fault(format_args!("still wanted more input after {MAX_ROUNDS} rounds")));
            }
            Box::pin(input::ask_session(&mut call, result)).await?;
        }
    }
}

async fn send(call: &Call, target: &Target<'_>) -> Result<Exchange, Fault> {
    let instance = target.server.serving(call.client())?;
    let link = match instance.live_link() {
        Some(link) => link,
        None => Box::pin(instance.connect_for(&call.client().caller)).await?,
    };
    if target.task_epoch.is_some_and(|epoch| epoch != link.task_epoch()) {
        return Err(tasks::unknown_task());
    }
    let (method, meta, recipient) = (call.method.clone(), call.meta.clone(), call.recipient.clone());
    Ok(link.forward(Outgoing { method, params: params_for(&link, call), meta, recipient, mirrored: target.mirrored }))
}

/// Leaves out the parameters that belong to an era which one of the two sides is not in.
fn params_for(link: &Link, call: &Call) -> Object {
    let mut params = call.params.clone();
    if link.era() == Era::Stateless || call.client().revision.era() == Era::Stateless {
        params.remove("task");
    }
    if link.era() == Era::Handshake {
        params.remove(INPUT_RESPONSES);
        params.remove(REQUEST_STATE);
    }
    params
}
