//! A session's requests in flight, so that they can be counted and cancelled.

use std::{
    collections::VecDeque,
    sync::{Arc, OnceLock},
    time::Duration,
};

use foldhash::HashMap;
use futures_util::future::{AbortHandle, AbortRegistration};
use parking_lot::Mutex;
use tokio::time::Instant;
use toolbay_wire::{Json, Method, Object};

use crate::call::Call;

const MAX_EARLY_CANCELLATIONS: usize = 1024;
const MAX_REMEMBERED_ID_BYTES: usize = 256;

#[derive(Clone)]
pub struct Running(Arc<Mutex<Table>>);

struct Table {
    /// By a number of our own, since careless clients use one id twice at a time.
    requests: HashMap<u64, Request>,
    last_number: u64,
    last_active: Instant,
    upload_count: usize,
    /// Cancellations that may be for a request that is still being uploaded, or waiting for buffer space.
    early_cancellations: VecDeque<Json>,
}

/// While one exists, a cancellation of an unknown request is remembered for its arrival.
pub struct Upload(Running);

struct Request {
    id: Json,
    is_stream: bool,
    abort: AbortHandle,
    cancel_reason: Arc<OnceLock<Json>>,
}

/// Keeps a request in the table until it is dropped.
pub struct Entry {
    running: Running,
    number: u64,
}

impl Running {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Table {
            requests: HashMap::default(),
            last_number: 0,
            last_active: Instant::now(),
            upload_count: 0,
            early_cancellations: VecDeque::new(),
        })))
    }

    pub fn count(&self) -> usize {
        self.0.lock().requests.len()
    }

    pub fn begin_upload(&self) -> Upload {
        self.0.lock().upload_count += 1;
        Upload(self.clone())
    }

    pub fn touch(&self) {
        self.0.lock().last_active = Instant::now();
    }

    pub fn has_been_idle_for(&self, time: Duration) -> bool {
        let table = self.0.lock();
        table.requests.is_empty() && table.last_active.elapsed() >= time
    }

    /// Also returns what the request's future must be made abortable with.
    pub fn enter(&self, id: &Json, call: &mut Call) -> (Entry, AbortRegistration) {
        let (abort, registration) = AbortHandle::new_pair();
        let cancel_reason = call.recipient.cancel_reason.insert(Arc::default()).clone();
        let request = Request { id: id.clone(), is_stream: call.method == Method::Listen, abort, cancel_reason };
        let mut table = self.0.lock();
        if let Some(index) = table.early_cancellations.iter().position(|cancelled| is_same_id(id, cancelled)) {
            table.early_cancellations.remove(index);
            request.abort.abort();
        }
        table.last_number += 1;
        let number = table.last_number;
        table.requests.insert(number, request);
        (Entry { running: self.clone(), number }, registration)
    }

    /// Takes the params of `notifications/cancelled`.
    pub fn cancel(&self, params: &Object) {
        let Some(id) = params.get("requestId") else { return };
        let reason = params.get("reason").filter(|reason| reason.is_string());
        let mut table = self.0.lock();
        let mut is_known = false;
        for request in table.requests.values().filter(|request| is_same_id(&request.id, id)) {
            if let Some(reason) = reason {
                request.cancel_reason.get_or_init(|| reason.clone());
            }
            request.abort.abort();
            is_known = true;
        }
        if !is_known && table.upload_count > 0 && id.bytes().len() <= MAX_REMEMBERED_ID_BYTES {
            table.early_cancellations.truncate(MAX_EARLY_CANCELLATIONS - 1);
            // A copy does not keep the notification's buffer alive.
            if let Ok(id) = Json::parse(id.to_string()) {
                table.early_cancellations.push_front(id);
            }
        }
    }

    pub fn cancel_streams(&self) {
        self.0.lock().requests.values().filter(|request| request.is_stream).for_each(|request| request.abort.abort());
    }

    pub fn cancel_all(&self) {
        self.0.lock().requests.values().for_each(|request| request.abort.abort());
    }
}

fn is_same_id(first: &Json, second: &Json) -> bool {
    first == second || second.as_str().is_some_and(|text| first.is_str(&text))
}

impl Drop for Upload {
    fn drop(&mut self) {
        let mut table = self.0.0.lock();
        table.upload_count -= 1;
        if table.upload_count == 0 {
            table.early_cancellations = VecDeque::new();
        }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let mut table = self.running.0.lock();
        table.requests.remove(&self.number);
        table.last_active = Instant::now();
    }
}
