//! A handshake server's own requests: elicitation, sampling and roots.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use toolbay_wire::{Code, Fault, Message, Method, Object, Request, meta};

use super::{
    Link,
    flights::{Addressee, Attribution},
};
use crate::backchannel::Backchannel;

/// The most questions that one server may have open.
const MAX_QUESTIONS: usize = 256;

impl Link {
    pub(super) fn asked(self: &Arc<Self>, question: Request, via: Option<u64>) {
        let id = question.id.clone();
        if question.method == Method::Ping {
            return self.send(Message::response(id, Ok(Object::new())));
        }
        let method = question.method.clone();
        if let Err(refusal) = self.deliver(question, via) {
            self.instance.note(format_args!("refused {method:.100}: {refusal}"));
            self.send(Message::response(id, Err(refusal)));
        }
    }

    /// Tells the server that these questions will get no answer.
    pub fn refuse(self: &Arc<Self>, questions: impl IntoIterator<Item = Request>) {
        for question in questions {
            self.send(Message::response(question.id, Err(Fault::internal("the client did not answer"))));
        }
    }

    fn deliver(self: &Arc<Self>, question: Request, via: Option<u64>) -> Result<(), Fault> {
        let is_private = self.instance.sole_client().is_some();
        if question.method == Method::ListRoots && !is_private {
            let cause =
                r#"roots are not offered to a shared server: set "scope": "session" for it in toolbay's config"#;
            return Err(Fault::new(Code::METHOD_NOT_FOUND, cause));
        }
        let unattributed = |cause| {
            let remedy = match is_private {
                true => "a stateless client must make such calls one at a time, whatever the scope".into(),
                false => format!(r#"set "scope": "session" for server `{}`"#, self.instance.settings.name),
            };
            Fault::internal(format!("toolbay cannot tell whom this question is for, since {cause}: {remedy}"))
        };
        let addressee = match self.attribute(&question.params, via) {
            Attribution::One(addressee) => addressee,
            Attribution::SeveralUsers => {
                return Err(Fault::internal(format!(
                    "toolbay cannot tell whom this question is for, since several users share this instance: remove \
                     \"scope\": \"shared\" from server `{}`",
                    self.instance.settings.name
                )));
            }
            Attribution::Nobody => return Err(unattributed("no call is in flight")),
            Attribution::Several => {
                return Err(unattributed("the calls of several sessions or stateless requests are in flight"));
            }
        };
        let client = &addressee.recipient.client;
        // A server that has a session to itself was told that session's own capabilities, and may rely on all of them.
        if !(is_private && client.backchannel.is_some()) {
            let unsupported = |fault: Fault| Fault::new(Code::METHOD_NOT_FOUND, fault.message());
            client.check_can_answer(&question.method, &question.params).map_err(unsupported)?;
        }
        let mut flights = self.flights.lock();
        let too_many = || Fault::internal(format!("{MAX_QUESTIONS} questions are open already"));
        let Some(backchannel) = client.backchannel.clone() else {
            let flight = addressee.flight.and_then(|id| flights.get(id));
            let flight =
                flight.ok_or_else(|| Fault::internal("a stateless client can be asked only during its call"))?;
            if flight.open_questions() >= MAX_QUESTIONS {
                return Err(too_many());
            }
            flight.add_question(question);
            return Ok(());
        };
        if flights.questions.len() >= MAX_QUESTIONS {
            return Err(too_many());
        }
        let withdrawn = CancellationToken::new();
        flights.end_question(&question.id);
        flights.questions.insert(question.id.clone(), (client.serial, withdrawn.clone()));
        flights.aftermath.asked(&question.params, &addressee.recipient);
        tokio::spawn(self.clone().relay(question, addressee, backchannel, withdrawn));
        Ok(())
    }

    /// Asks a session's client, and brings its answer back. The question outlives the call that carried it, since on
    /// a shared process that may not be the call that it belongs to.
    async fn relay(
        self: Arc<Self>,
        question: Request,
        to: Addressee,
        via: Arc<Backchannel>,
        withdrawn: CancellationToken,
    ) {
        let related_task = meta::get(&question.params, meta::RELATED_TASK);
        let mut params = question.params;
        if related_task.is_some() {
            self.task_ids(&to.recipient.client).expose_related(&mut params);
        }
        tokio::select! {
            biased;
            () = withdrawn.cancelled() => {}
            _ = self.ended() => {}
            mut answer = via.ask(question.method, params, to.recipient.outlet.as_ref()) => {
                if let (Ok(result), Some(task)) = (&mut answer, related_task) {
                    meta::edit(result, |meta| meta.set(meta::RELATED_TASK, task));
                }
                self.flights.lock().end_question(&question.id);
                self.send(Message::response(question.id, answer));
            }
        }
    }
}
