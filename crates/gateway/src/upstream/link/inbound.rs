//! Sorts what a server sends. Nothing here waits, so no client can hold up a server's reader.

use std::sync::Arc;

use bytes::Bytes;
use tokio::time::Instant;
use toolbay_wire::{Code, Era, Fault, Invalid, Json, Message, Method, Notification, Object, Response, Role, meta};

use super::{
    Failure, Link,
    flights::{Addressee, Attribution},
};
use crate::{call::Recipient, catalog::Kind, client::LogLevel};

impl Link {
    /// Takes one line, body or event. `via` is the request on whose stream it came, where the transport knows.
    pub fn receive(self: &Arc<Self>, text: &Bytes, via: Option<u64>) {
        for message in Message::parse_all(text) {
            match message {
                Ok(Message::Response(response)) => self.answered(response, via),
                Ok(Message::Notification(notification)) => self.notified(notification, via),
                Ok(Message::Request(request)) => self.asked(request, via),
                Err(invalid) => {
                    self.instance.log.write_line(text);
                    if invalid.fault.code() != Code::PARSE_ERROR || !self.recover(text, via) {
                        self.reject(invalid);
                    }
                }
            }
        }
    }

    /// Takes the ends of a message that is over the size limit. `tail` is absent while it is still coming.
    pub fn receive_oversized(self: &Arc<Self>, head: &Bytes, tail: Option<&Bytes>) {
        let fault = Fault::invalid_request(self.instance.context.limits().too_large());
        let mut invalid = Invalid::salvage(head, tail.unwrap_or(&Bytes::new()), fault);
        match tail {
            None => {
                self.instance.note(format_args!("skipping a line: {}", invalid.fault));
                // Whatever this line is, it stands where the only awaited answer would.
                let is_anonymous = invalid.id.is_null() && invalid.role != Role::Request;
                if let Some(id) = self.flights.lock().only_awaited().filter(|_| is_anonymous) {
                    (invalid.id, invalid.role) = (id.into(), Role::Response);
                }
            }
            // An answer may have been joined to it, and whoever waits for that would wait in vain.
            Some(tail) if invalid.role == Role::Unknown && tail.ends_with(b"}") && !self.recover(tail, None) => {
                if self.is_in_use() {
                    self.close(format!("wrote a line that cannot be read: {}", invalid.fault));
                }
            }
            Some(_) => {}
        }
        self.reject(invalid);
    }

    /// Takes a message from behind other text, if someone is waiting for it. Anything else is more likely to be a
    /// server's debug output about a message than a message.
    fn recover(self: &Arc<Self>, line: &Bytes, via: Option<u64>) -> bool {
        match Message::parse_after_noise(line) {
            Some(Message::Response(response)) if our_id(&response.id).is_some_and(|id| self.awaits(id)) => {
                self.answered(response, via)
            }
            Some(Message::Request(question))
                if matches!(question.method, Method::Elicit | Method::Sample | Method::ListRoots) =>
            {
                self.asked(question, via);
            }
            _ => return false,
        }
        true
    }

    fn reject(self: &Arc<Self>, Invalid { id, role, fault }: Invalid) {
        match (role, our_id(&id)) {
            (Role::Response, Some(id)) => self.fail(id, Failure::Broken(format!("sent an unusable answer: {fault}"))),
            (Role::Request, _) if !id.is_null() => self.send(Message::response(id, Err(fault))),
            _ => {}
        }
    }

    fn answered(&self, Response { id, reply }: Response, via: Option<u64>) {
        let era = self.era();
        let mut flights = self.flights.lock();
        let id = match &reply {
            Err(fault) if id.is_null() => {
                via.or_else(|| flights.only_awaited().filter(|_| fault.code() == Code::PARSE_ERROR))
            }
            _ => our_id(&id),
        };
        let Some(id) = id else {
            return self.instance.note(format_args!("an answer to no request: {:?}", reply.err()));
        };
        // The arguments that a tool wants mirrored into headers have changed since we listed it.
        let headers_are_outdated =
            reply.as_ref().is_err_and(|fault| fault.code() == Code::HEADER_MISMATCH) && flights.by_id(id).is_some();
        flights.answer(id, reply, era);
        drop(flights);
        if headers_are_outdated {
            self.instance.list_changed(Kind::Tools);
        }
    }

    fn notified(self: &Arc<Self>, notification: Notification, via: Option<u64>) {
        let Notification { method, params } = &notification;
        match method {
            Method::Progress => self.progressed(notification),
            Method::Log => self.logged(notification, via),
            Method::ToolsChanged | Method::PromptsChanged | Method::ResourcesChanged => {
                let changed = Kind::ALL.into_iter().filter(|kind| kind.change_notification() == *method);
                changed.for_each(|kind| self.instance.list_changed(kind));
            }
            Method::ResourceUpdated | Method::TaskUpdated => {
                self.instance.topics.publish(&self.instance.settings.name, &notification)
            }
            Method::Acknowledged => {
                let stream = meta::get(params, meta::SUBSCRIPTION_ID);
                let mut flights = self.flights.lock();
                if let Some(flight) = stream.as_ref().and_then(our_id).or(via).and_then(|id| flights.get(id)) {
                    flight.acknowledge(params.object("notifications").unwrap_or_default());
                }
            }
            Method::Cancelled => self.cancelled(params.get("requestId").unwrap_or(&Json::NULL)),
            Method::TaskStatus => {
                let Some(task) = params.get("taskId") else { return };
                let addressee = self.flights.lock().by_task(task);
                self.flights.lock().aftermath.task_reported(params);
                self.pass_on(addressee, notification);
            }
            Method::ElicitationComplete => {
                let recipient =
                    params.get("elicitationId").and_then(|id| self.flights.lock().aftermath.elicitation_completed(id));
                self.pass_on(recipient.map(|recipient| Addressee { recipient, flight: None }), notification);
            }
            _ => {
                if let Attribution::One(addressee) = self.attribute(params, via) {
                    self.pass_on(Some(addressee), notification);
                }
            }
        }
    }

    fn progressed(&self, mut notification: Notification) {
        let id = notification.params.get(meta::PROGRESS_TOKEN).and_then(our_id);
        let addressee = id.and_then(|id| self.flights.lock().by_id(id));
        let addressee = addressee.filter(|addressee| !addressee.recipient.is_past(&notification.params));
        if let Some(token) = addressee.as_ref().and_then(|addressee| addressee.recipient.progress_token.clone()) {
            notification.params.set(meta::PROGRESS_TOKEN, token);
            self.pass_on(addressee, notification);
        }
    }

    fn logged(&self, notification: Notification, via: Option<u64>) {
        let Attribution::One(addressee) = self.attribute(&notification.params, via) else {
            return self.instance.log.write_line(Json::from(notification.params).bytes());
        };
        let level = notification.params.get("level").and_then(|level| LogLevel::parse(level).ok()).unwrap_or_default();
        if addressee.recipient.least_log_level().is_some_and(|least| level >= least) {
            addressee.recipient.notify(notification.method, self.with_exposed_tasks(notification.params, &addressee));
        }
    }

    /// A handshake server withdraws its question; a stateless one ends our subscription.
    fn cancelled(&self, id: &Json) {
        match (self.era(), our_id(id)) {
            (Era::Handshake, _) => self.flights.lock().end_question(id),
            (Era::Stateless, Some(id)) => self.fail(id, Failure::Broken("cancelled the request".into())),
            (Era::Stateless, None) => {}
        }
    }

    fn pass_on(&self, addressee: Option<Addressee>, Notification { method, params }: Notification) {
        let Some(addressee) = addressee else { return };
        if let Some(id) = addressee.flight.filter(|_| matches!(method, Method::Progress | Method::TaskStatus))
            && let Some(flight) = self.flights.lock().get(id)
        {
            flight.heard = Instant::now();
            flight.has_progress = true;
        }
        addressee.recipient.notify(method, self.with_exposed_tasks(params, &addressee));
    }

    fn with_exposed_tasks(&self, mut params: Object, addressee: &Addressee) -> Object {
        if params.contains("taskId") || params.contains(meta::META) {
            self.task_ids(&addressee.recipient.client).expose_in(&mut params);
        }
        params
    }

    /// Whom a question or a log message is for: going by its stream, by its task, or by who is being served.
    pub(super) fn attribute(&self, params: &Object, via: Option<u64>) -> Attribution {
        let sole_session = self.instance.sole_client().filter(|client| client.backchannel.is_some());
        let flights = self.flights.lock();
        let related = meta::get(params, meta::RELATED_TASK).and_then(|task| task.member("taskId"));
        let named = match (via, related) {
            (_, Some(task)) => flights.by_task(&task).or_else(|| flights.by_id(via?)),
            (Some(id), None) => flights.by_id(id),
            (None, None) if sole_session.is_some() => flights.newest(),
            (None, None) => return flights.attribute(),
        };
        let outside_calls = |client| Addressee { recipient: Recipient::outside_calls(&client), flight: None };
        named.or_else(|| sole_session.map(outside_calls)).map_or(Attribution::Nobody, Attribution::One)
    }
}

/// One of our ids or progress tokens, which some servers hand back as a string.
fn our_id(id: &Json) -> Option<u64> {
    id.as_number().or_else(|| id.as_str()?.parse().ok())
}
