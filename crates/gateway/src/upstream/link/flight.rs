//! One request in flight, as the link sees it: whose it is, and what has come for it.

use std::task::Waker;

use tokio::time::Instant;
use toolbay_wire::{Json, Object, Request};

use super::{Failure, Step};
use crate::call::Recipient;

pub struct Flight {
    pub owner: Owner,
    /// The server's id of the task that the request is about.
    pub task: Option<Json>,
    /// When the server last showed that it is working on this.
    pub heard: Instant,
    pub has_progress: bool,
    /// Whether the caller wants [`Step::Accepted`].
    pub reports_acceptance: bool,
    landed: bool,
    news: News,
}

pub enum Owner {
    Client(Recipient),
    /// The gateway acts for clients that it does not name, as when it subscribes for them.
    Followers,
    Gateway,
}

/// What the caller has yet to see.
#[derive(Default)]
struct News {
    is_accepted: bool,
    acknowledged: Option<Object>,
    questions: Vec<Request>,
    outcome: Option<Result<Object, Failure>>,
    waker: Option<Waker>,
}

impl Flight {
    pub fn new(owner: Owner, task: Option<Json>) -> Self {
        Self {
            owner,
            task,
            heard: Instant::now(),
            has_progress: false,
            reports_acceptance: false,
            landed: false,
            news: News::default(),
        }
    }

    pub fn recipient(&self) -> Option<&Recipient> {
        if let Owner::Client(recipient) = &self.owner { Some(recipient) } else { None }
    }

    pub fn has_landed(&self) -> bool {
        self.landed
    }

    /// Only the first outcome counts.
    pub fn land(&mut self, outcome: Result<Object, Failure>) {
        if !std::mem::replace(&mut self.landed, true) {
            self.tell(|news| news.outcome = Some(outcome));
        }
    }

    pub fn accept(&mut self) {
        if self.reports_acceptance {
            self.tell(|news| news.is_accepted = true);
        }
    }

    pub fn acknowledge(&mut self, granted: Object) {
        self.tell(|news| news.acknowledged = Some(granted));
    }

    pub fn add_question(&mut self, question: Request) {
        self.tell(|news| news.questions.push(question));
    }

    pub fn open_questions(&self) -> usize {
        self.news.questions.len()
    }

    pub fn take_questions(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.news.questions)
    }

    /// What has happened since the last look. If nothing has, `waker` is woken when something does.
    pub fn poll(&mut self, waker: &Waker) -> Option<Step> {
        if let Some(granted) = self.news.acknowledged.take() {
            Some(Step::Acknowledged(granted))
        } else if let Some(outcome) = self.news.outcome.take() {
            Some(Step::Done(outcome))
        } else if std::mem::take(&mut self.news.is_accepted) {
            Some(Step::Accepted)
        } else if self.open_questions() > 0 {
            Some(Step::Questions(self.take_questions()))
        } else {
            self.news.waker = Some(waker.clone());
            None
        }
    }

    fn tell(&mut self, add: impl FnOnce(&mut News)) {
        add(&mut self.news);
        if let Some(waker) = self.news.waker.take() {
            waker.wake();
        }
    }
}
