//! What waits here for a stateless client to come back, and the sealed ticket by which the client claims it.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;
use toolbay_wire::{Fault, Json, Object};

use super::input::REQUEST_STATE;
use crate::{
    Gateway,
    backchannel::ANSWER_TIME,
    call::Call,
    context::unix_seconds,
    seal::{Seal, random_id, unchecked_content},
    upstream::Server,
};

/// The member of a ticket that identifies the server's launch settings.
const SERVER_TAG: &str = "server";

pub struct Parking<T>(Arc<Mutex<HashMap<String, Place<T>>>>);

struct Place<T> {
    parked: T,
    /// The serial of the client that it waits for.
    owner: u64,
    _timer: AbortOnDropHandle<()>,
}

impl<T: Send + 'static> Parking<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    /// Returns the id under which it can be taken, once.
    pub fn put(&self, call: &Call, parked: T) -> Result<String, Fault> {
        let id = random_id()?;
        let (table, timed_id) = (self.0.clone(), id.clone());
        let timer = tokio::spawn(async move {
            tokio::time::sleep(ANSWER_TIME).await;
            let _given_up = table.lock().remove(&timed_id);
        });
        self.0
            .lock()
            .insert(id.clone(), Place { parked, owner: call.client().serial, _timer: AbortOnDropHandle::new(timer) });
        Ok(id)
    }

    pub fn take(&self, id: &str) -> Result<T, Fault> {
        self.0
            .lock()
            .remove(id)
            .map(|place| place.parked)
            .ok_or_else(|| bad_ticket("has been used, or its call waits in another toolbay process"))
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    fn has(&self, id: &str) -> bool {
        self.0.lock().contains_key(id)
    }

    /// Drops what waits for a client that will not come back for it.
    pub fn abandon(&self, client: u64) {
        let _dropped_unlocked: Vec<_> = self.0.lock().extract_if(|_, place| place.owner == client).collect();
    }
}

/// What a stateless client's `requestState` holds.
pub struct Ticket {
    /// The id of what is parked.
    pub parked: Option<String>,
    /// The state of whoever comes next on the way to the server.
    pub inner: Option<Json>,
}

impl Gateway {
    pub(super) fn seal_ticket(&self, call: &Call, server: &Server, ticket: Ticket) -> Json {
        let mut content = Object::new().with("until", unix_seconds() + ANSWER_TIME.as_secs());
        content.set(SERVER_TAG, self.tag_server(server));
        if let Some(id) = ticket.parked {
            content.set("parked", &*id);
        }
        if let Some(inner) = ticket.inner.filter(|inner| !inner.is_null()) {
            content.set("inner", inner);
        }
        self.ticket_seal(call, server).wrap(&content.into())
    }

    /// Puts the inner state in place of a retry's ticket, and returns the id of what was parked for it.
    pub(super) fn open_ticket(&self, call: &mut Call, server: &Server) -> Result<Option<String>, Fault> {
        let Some(token) = call.params.remove(REQUEST_STATE).filter(|token| !token.is_null()) else { return Ok(None) };
        let content = self.ticket_seal(call, server).open(&token).and_then(|content| content.as_object());
        let mut content = content.ok_or_else(|| bad_ticket("was not issued for this caller and this call"))?;
        if content.get("until").and_then(Json::as_number).is_none_or(|until: u64| until < unix_seconds()) {
            return Err(bad_ticket("has expired"));
        }
        if content.get(SERVER_TAG) != Some(&self.tag_server(server)) {
            // Nothing can resume it any more.
            let _cancelled = content.text("parked").map(|id| (self.held.take(&id), self.parking.take(&id)));
            return Err(describe_changed_server(server));
        }
        if let Some(inner) = content.remove("inner") {
            call.params.set(REQUEST_STATE, inner);
        }
        Ok(content.text("parked").map(Into::into))
    }

    pub(crate) fn has_parked_for(&self, params: &Object) -> bool {
        let content = params.get(REQUEST_STATE).and_then(|token| unchecked_content(token)?.as_object());
        content.unwrap_or_default().text("parked").is_some_and(|id| self.parking.has(&id) || self.held.has(&id))
    }

    /// The identity is an unkeyed digest of secrets, so a client sees only its MAC.
    fn tag_server(&self, server: &Server) -> Json {
        self.context.seal.bound_to(&[server.settings.identity.as_bytes()]).wrap(&Json::NULL)
    }

    /// A ticket is good for one caller, one server, and one call with the very same arguments.
    fn ticket_seal(&self, call: &Call, server: &Server) -> Seal {
        let subject =
            call.method.subject_key().and_then(|key| call.params.get(key)).map_or(Json::NULL, Json::canonical);
        self.context.seal.bound_to(&[
            REQUEST_STATE.as_bytes(),
            call.client().caller.key_id.as_bytes(),
            server.name().as_bytes(),
            call.method.as_str().as_bytes(),
            subject.bytes(),
            &call.digest_arguments(),
        ])
    }
}

pub fn describe_changed_server(server: &Server) -> Fault {
    server
        .base
        .fault("changed while the call waited for an approval or an answer, so the call was stopped; make it again")
}

pub fn bad_ticket(why: &str) -> Fault {
    Fault::invalid_params(format!("`requestState` {why}: make the call again without it"))
}
