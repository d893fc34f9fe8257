//! The requests in flight on one link, and whose a message is when it does not say.

use std::time::Duration;

use foldhash::HashMap;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use toolbay_wire::{Era, Json, Reply};

use super::{
    Failure,
    aftermath::{Aftermath, RunningTask},
    flight::{Flight, Owner},
};
use crate::call::Recipient;

pub struct Flights {
    pub aftermath: Aftermath,
    /// The questions that sessions are being asked, by the server's id: whom, and how to withdraw each.
    pub questions: HashMap<Json, (u64, CancellationToken)>,
    flying: HashMap<u64, Flight>,
    last_id: u64,
    last_used: Option<Instant>,
    first_user: Option<String>,
    has_several_users: bool,
}

/// Whom a message is for.
#[derive(Clone)]
pub struct Addressee {
    pub recipient: Recipient,
    /// The request that can carry the message, and whose clock it restarts.
    pub flight: Option<u64>,
}

pub enum Attribution {
    One(Addressee),
    Nobody,
    Several,
    /// A late message cannot be told from one about a call in flight, so it could be for any user of this link.
    SeveralUsers,
}

impl Flights {
    pub fn new() -> Self {
        // Ids start far from 1, so that a server which logs its own JSON-RPC traffic does not seem to answer us. They
        // leave room below 2^31 for servers that keep them in 32 bits.
        let last_id = 10_000_000 + u64::from(getrandom::u32().unwrap_or(0) % 10_000_000);
        Self {
            aftermath: Aftermath::default(),
            questions: HashMap::default(),
            flying: HashMap::default(),
            last_id,
            last_used: None,
            first_user: None,
            has_several_users: false,
        }
    }

    pub fn record_user(&mut self, user: &str) {
        self.has_several_users |= self.first_user.get_or_insert_with(|| user.into()) != user;
    }

    pub fn board(&mut self, flight: Flight) -> u64 {
        if let Some(recipient) = flight.recipient() {
            self.record_user(&recipient.client.caller.user);
        }
        self.last_id += 1;
        self.flying.insert(self.last_id, flight);
        self.last_id
    }

    pub fn get(&mut self, id: u64) -> Option<&mut Flight> {
        self.flying.get_mut(&id)
    }

    pub fn awaits(&self, id: u64) -> bool {
        self.flying.get(&id).is_some_and(|flight| !flight.has_landed())
    }

    /// The one request that awaits an answer, if there is just one.
    pub fn only_awaited(&self) -> Option<u64> {
        let mut awaited = self.awaited().map(|(id, _)| id);
        awaited.next().filter(|_| awaited.next().is_none())
    }

    pub fn answer(&mut self, id: u64, reply: Reply, era: Era) {
        let Some(flight) = self.flying.get_mut(&id) else { return self.aftermath.answered_late(id) };
        if era == Era::Handshake {
            self.aftermath.answered(id, flight, &reply);
        }
        flight.land(reply.map_err(Failure::Refused));
    }

    pub fn fail_all(&mut self, failure: &Failure) {
        self.flying.values_mut().for_each(|flight| flight.land(Err(failure.clone())));
        self.aftermath.clear();
    }

    /// Takes a request off the table. One that has not been answered still counts for a while.
    pub fn remove(&mut self, id: u64) -> Option<Flight> {
        let flight = self.flying.remove(&id)?;
        if let Some(recipient) = flight.recipient() {
            self.last_used = Some(Instant::now());
            if !flight.has_landed() {
                self.aftermath.abandon(id, recipient);
            }
        }
        Some(flight)
    }

    pub fn has_calls(&self) -> bool {
        self.flying.values().any(|flight| flight.recipient().is_some())
    }

    /// Whether a request in flight has had progress within `interval`.
    pub fn has_progress_within(&self, interval: Duration) -> bool {
        self.awaited().any(|(_, flight)| flight.has_progress && flight.heard.elapsed() < interval)
    }

    pub fn is_in_use(&self) -> bool {
        self.has_calls() || self.aftermath.tasks().next().is_some()
    }

    pub fn last_used(&self) -> Option<Instant> {
        self.is_in_use().then(Instant::now).or(self.last_used)
    }

    /// When a request's clock last restarted. It stands still while its client is being asked anything, since any of
    /// that client's requests may be the one that waits for the answer.
    pub fn last_heard(&self, id: u64) -> Option<Instant> {
        let flight = self.flying.get(&id)?;
        let client = flight.recipient().map(|recipient| recipient.client.serial);
        let is_asking = self.questions.values().any(|(asked, _)| Some(*asked) == client);
        Some(if is_asking { Instant::now() } else { flight.heard })
    }

    /// Ends a question, withdrawing it if it is still open, and restarts its client's clocks.
    pub fn end_question(&mut self, id: &Json) {
        let Some((client, withdraw)) = self.questions.remove(id) else { return };
        withdraw.cancel();
        let is_theirs = |flight: &&mut Flight| flight.recipient().is_some_and(|own| own.client.serial == client);
        self.flying.values_mut().filter(is_theirs).for_each(|flight| flight.heard = Instant::now());
    }

    /// The client whose request has this id, which is also its progress token.
    pub fn by_id(&self, id: u64) -> Option<Addressee> {
        let flying =
            self.flying.get(&id).filter(|flight| !flight.has_landed()).and_then(|flight| addressee((id, flight)));
        flying
            .or_else(|| self.aftermath.tasks().find(|running| running.created_by == id).map(|task| self.of_task(task)))
    }

    pub fn by_task(&self, task: &Json) -> Option<Addressee> {
        let created = || self.aftermath.tasks().find(|running| running.task == *task).map(|task| self.of_task(task));
        self.waiting_for(task).or_else(created)
    }

    /// The newest request of any client.
    pub fn newest(&self) -> Option<Addressee> {
        self.awaited().filter(|(_, flight)| flight.recipient().is_some()).max_by_key(|(id, _)| *id).and_then(addressee)
    }

    /// The one client that the server is working for. Guessing would show one user's prompt to another.
    pub fn attribute(&self) -> Attribution {
        if self.has_several_users {
            return Attribution::SeveralUsers;
        }
        let serves_followers = self.awaited().any(|(_, flight)| matches!(flight.owner, Owner::Followers));
        let Some(lingering) = self.aftermath.clients().filter(|_| !serves_followers) else {
            return Attribution::Several;
        };
        let flying = self.awaited().filter_map(|(_, flight)| Some(flight.recipient()?.client.serial));
        let mut clients = flying.chain(lingering);
        let first = clients.next();
        if clients.any(|other| Some(other) != first) {
            return Attribution::Several;
        }
        let with_a_task = || self.aftermath.tasks().next().map(|task| self.of_task(task));
        self.newest().or_else(with_a_task).map_or(Attribution::Nobody, Attribution::One)
    }

    fn of_task(&self, running: &RunningTask) -> Addressee {
        let flight = self.waiting_for(&running.task).and_then(|waiting| waiting.flight);
        Addressee { recipient: running.recipient.clone(), flight }
    }

    /// The oldest request about a task is the `tasks/result` that waits for its end; a poll is over too soon to matter.
    fn waiting_for(&self, task: &Json) -> Option<Addressee> {
        self.awaited()
            .filter(|(_, flight)| flight.task.as_ref() == Some(task))
            .min_by_key(|(id, _)| *id)
            .and_then(addressee)
    }

    fn awaited(&self) -> impl Iterator<Item = (u64, &Flight)> {
        self.flying.iter().filter(|(_, flight)| !flight.has_landed()).map(|(id, flight)| (*id, flight))
    }
}

fn addressee((id, flight): (u64, &Flight)) -> Option<Addressee> {
    Some(Addressee { recipient: flight.recipient()?.clone(), flight: Some(id) })
}
