//! What a server may still be doing for a client after the request is over: work that we gave up on, tasks, and URL
//! elicitations. All of it is bounded in number and in time.

use std::{collections::VecDeque, time::Duration};

use tokio::time::Instant;
use toolbay_wire::{Code, Json, Object, Reply};

use super::flight::Flight;
use crate::call::Recipient;

/// How long a request that we gave up on is still taken to be at work, unless the server answers it.
const GRACE: Duration = Duration::from_secs(30);
/// How long a task is taken to be at work when nobody sees it end, unless its `ttl` is shorter.
pub const TASK_TIME: Duration = Duration::from_secs(3600);
const MAX_KEPT: usize = 1024;

#[derive(Default)]
pub struct Aftermath {
    abandoned: VecDeque<Abandoned>,
    tasks: VecDeque<RunningTask>,
    /// Who was sent each URL elicitation, to be told when it completes.
    elicitations: VecDeque<(Json, Recipient)>,
    /// Until then, something that there was no room to keep may be at work.
    untracked_until: Option<Instant>,
}

struct Abandoned {
    id: u64,
    client: u64,
    since: Instant,
}

/// A handshake-era task.
pub struct RunningTask {
    pub task: Json,
    /// The id of the request that created it, which stays its progress token.
    pub created_by: u64,
    pub recipient: Recipient,
    until: Instant,
}

impl Aftermath {
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    pub fn abandon(&mut self, id: u64, Recipient { client, .. }: &Recipient) {
        let abandoned = Abandoned { id, client: client.serial, since: Instant::now() };
        let pushed_out = push_bounded(&mut self.abandoned, abandoned).map(|old| old.since + GRACE);
        self.untracked_until = self.untracked_until.max(pushed_out);
    }

    pub fn answered_late(&mut self, id: u64) {
        self.abandoned.retain(|abandoned| abandoned.id != id);
    }

    /// Notes the tasks and URL elicitations that a handshake server's answer starts or ends.
    pub fn answered(&mut self, id: u64, flight: &Flight, reply: &Reply) {
        let Some(recipient) = flight.recipient() else { return };
        match (reply, &flight.task) {
            (Err(fault), _) if fault.code() == Code::URL_ELICITATION_REQUIRED => {
                let elicitations = fault.data().unwrap_or_default().items("elicitations");
                elicitations.iter().filter_map(Json::as_object).for_each(|params| self.asked(&params, recipient));
            }
            // A task's own error or result, or word that it is over or unknown.
            (Err(_), Some(task)) => self.end_task(task),
            (Ok(result), Some(task)) if result.contains("content") || has_ended(result) => self.end_task(task),
            (Ok(result), None) => {
                if let Some(task) = result.object("task") {
                    self.start_task(id, &task, recipient);
                }
            }
            _ => {}
        }
    }

    /// Takes the params of a task's status notification.
    pub fn task_reported(&mut self, status: &Object) {
        if let Some(task) = status.get("taskId").filter(|_| has_ended(status)) {
            self.end_task(task);
        }
    }

    /// Takes the params of any question.
    pub fn asked(&mut self, question: &Object, recipient: &Recipient) {
        if let Some(id) = question.get("elicitationId") {
            push_bounded(&mut self.elicitations, (id.clone(), Recipient::outside_calls(&recipient.client)));
        }
    }

    pub fn elicitation_completed(&mut self, id: &Json) -> Option<Recipient> {
        let index = self.elicitations.iter().position(|(own, _)| own == id)?;
        self.elicitations.remove(index).map(|(_, recipient)| recipient)
    }

    pub fn tasks(&self) -> impl Iterator<Item = &RunningTask> {
        let now = Instant::now();
        self.tasks.iter().filter(move |running| running.until > now)
    }

    /// The serials of the clients that the server may still be working for; `None` if that is not known.
    pub fn clients(&self) -> Option<impl Iterator<Item = u64>> {
        let now = Instant::now();
        let abandoned = self.abandoned.iter().filter(move |abandoned| abandoned.since + GRACE > now);
        let with_tasks = self.tasks().map(|running| running.recipient.client.serial);
        let clients = abandoned.map(|abandoned| abandoned.client).chain(with_tasks);
        self.untracked_until.is_none_or(|until| until <= now).then_some(clients)
    }

    fn start_task(&mut self, created_by: u64, task: &Object, recipient: &Recipient) {
        let Some(id) = task.get("taskId").filter(|_| !has_ended(task)) else { return };
        let ttl = task.get("ttl").and_then(Json::as_number).map_or(TASK_TIME, Duration::from_millis);
        let (recipient, until) = (Recipient { outlet: None, ..recipient.clone() }, Instant::now() + ttl.min(TASK_TIME));
        let pushed_out = push_bounded(&mut self.tasks, RunningTask { task: id.clone(), created_by, recipient, until });
        self.untracked_until = self.untracked_until.max(pushed_out.map(|running| running.until));
    }

    fn end_task(&mut self, task: &Json) {
        self.tasks.retain(|running| running.task != *task);
    }
}

pub fn has_ended(task: &Object) -> bool {
    task.text("status").is_some_and(|status| matches!(&*status, "completed" | "failed" | "cancelled"))
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T) -> Option<T> {
    queue.push_back(item);
    (queue.len() > MAX_KEPT).then(|| queue.pop_front())?
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use toolbay_wire::Revision;

    use super::*;
    use crate::{catalog::Profile, client::Connection};

    #[tokio::test(start_paused = true)]
    async fn an_abandoned_call_counts_as_running_for_the_grace_period() {
        let connection = Connection::passing(Arc::default(), &Arc::new(Profile::empty("p", true)));
        let client = Arc::new(connection.client(Revision::LATEST, Json::EMPTY_OBJECT, None));
        let mut aftermath = Aftermath::default();
        aftermath.abandon(1, &Recipient::outside_calls(&client));
        assert_eq!(Vec::from_iter(aftermath.clients().unwrap()), [client.serial]);
        tokio::time::advance(GRACE).await;
        assert_eq!(aftermath.clients().unwrap().count(), 0);
    }
}
