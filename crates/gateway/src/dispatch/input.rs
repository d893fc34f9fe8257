//! How a server's question reaches a client when at least one of the two is stateless.
//!
//! - Both stateless: the question passes, and the server's state travels inside a sealed [`Ticket`].
//! - Only the client: the live call is [`Parked`], and the ticket names it.
//! - Only the server: the gateway asks the session, and retries with the answers.

use std::{sync::Arc, time::Duration};

use futures_util::future::try_join_all;
use toolbay_wire::{Fault, Json, Message, Method, Object, Reply, Request};

use super::parking::Ticket;
use crate::{
    Gateway,
    call::{Call, required_text},
    context::next_serial,
    quota::Permit,
    seal::random_id,
    upstream::{Exchange, Link, Server},
};

pub const INPUT_REQUESTS: &str = "inputRequests";
pub const INPUT_RESPONSES: &str = "inputResponses";
pub const REQUEST_STATE: &str = "requestState";
/// The pause before a retry for which the server asked nothing, as when it sheds load.
const BARE_RETRY_PAUSE: Duration = Duration::from_millis(500);

pub fn is_required(result: &Object) -> bool {
    result.get("resultType").is_some_and(|kind| kind.is_str("input_required"))
}

/// The result with which a stateless client is asked these questions.
pub fn required(questions: Object) -> Object {
    Object::new().with("resultType", "input_required").with(INPUT_REQUESTS, questions)
}

pub fn question(method: &Method, params: impl Into<Json>) -> Object {
    Object::new().with("method", method.as_str()).with("params", params)
}

/// A call on a handshake server that waits for a stateless client to come back with answers.
pub struct Parked {
    pub exchange: Exchange,
    pub questions: Questions,
    pub permit: Permit,
}

/// Each under the key that the client knows it by. Those still here at the end are refused, so the server goes on.
pub struct Questions {
    open: Vec<(String, Request)>,
    link: Arc<Link>,
}

impl Parked {
    pub fn new(exchange: Exchange, questions: Vec<Request>, permit: Permit) -> Self {
        let open = questions.into_iter().map(|question| (format!("q{}", next_serial()), question)).collect();
        Self { questions: Questions { open, link: exchange.link().clone() }, exchange, permit }
    }
}

impl Questions {
    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    fn answer(&mut self, answers: &Object) {
        for (key, question) in std::mem::take(&mut self.open) {
            match answers.object(&key) {
                Some(answer) => self.link.send(Message::response(question.id, Ok(answer))),
                None => self.open.push((key, question)),
            }
        }
    }
}

impl Drop for Questions {
    fn drop(&mut self) {
        self.link.refuse(self.open.drain(..).map(|(_, question)| question));
    }
}

impl Gateway {
    /// Opens the ticket of a retry. Its parked call gets the answers; a stateless server gets its own state back.
    pub(super) fn resume(&self, call: &mut Call, server: &Server) -> Result<Option<Parked>, Fault> {
        let Some(id) = self.open_ticket(call, server)? else { return Ok(None) };
        let mut parked = self.parking.take(&id)?;
        parked.exchange.resume_for(call.recipient.clone());
        parked.questions.answer(&call.params.object(INPUT_RESPONSES).unwrap_or_default());
        Ok(Some(parked))
    }

    pub(super) fn park(&self, call: &Call, server: &Server, parked: Parked) -> Reply {
        let mut questions = Object::new();
        for (key, Request { method, params, .. }) in &parked.questions.open {
            questions.set_named(key, question(method, params.clone()));
        }
        let ticket = Ticket { parked: Some(self.parking.put(call, parked)?), inner: None };
        Ok(required(questions).with(REQUEST_STATE, self.seal_ticket(call, server, ticket)))
    }
}

/// Puts a stateless server's questions to a handshake client, and readies the call for its retry.
pub async fn ask_session(call: &mut Call, result: Object) -> Result<(), Fault> {
    let asked = call.clone();
    answer_all(&mut call.params, result, |question| ask_one(&asked, question)).await
}

/// Has each question of an `input_required` result answered, and readies the params for the retry.
pub async fn answer_all<Answer: Future<Output = Reply>>(
    params: &mut Object,
    mut result: Object,
    ask: impl Fn(Json) -> Answer,
) -> Result<(), Fault> {
    let questions = result.object(INPUT_REQUESTS).unwrap_or_default();
    if questions.is_empty() {
        tokio::time::sleep(BARE_RETRY_PAUSE).await;
    }
    let asking: Vec<_> = questions.iter().map(|(_, question)| ask(question.clone())).collect();
    let (answers, mut responses) = (try_join_all(asking).await?, Object::new());
    questions.iter().zip(answers).for_each(|((key, _), answer)| responses.set_named(&key, answer));
    params.set_unless_empty(INPUT_RESPONSES, responses);
    match result.remove(REQUEST_STATE) {
        Some(state) => params.set(REQUEST_STATE, state),
        None => drop(params.remove(REQUEST_STATE)),
    }
    Ok(())
}

async fn ask_one(call: &Call, question: Json) -> Reply {
    let question = question.as_object().unwrap_or_default();
    let method = Method::from(&*required_text(&question, "method")?);
    let mut params = question.object("params").unwrap_or_default();
    let unanswered =
        |cause: Fault| Fault::internal(format!("the server asked for {method:.100}, and got no answer: {cause}"));
    call.client().check_can_answer(&method, &params).map_err(unanswered)?;
    if params.get("mode").is_some_and(|mode| mode.is_str("url")) && !params.contains("elicitationId") {
        params.set("elicitationId", &*random_id()?);
    }
    let backchannel = call.client().backchannel.as_ref().ok_or_else(|| Fault::internal("the client has no session"))?;
    backchannel.ask(method.clone(), params, call.recipient.outlet.as_ref()).await.map_err(unanswered)
}
