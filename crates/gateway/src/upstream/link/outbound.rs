//! Sends to a server: requests go out under our own ids, and as its era wants them.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use toolbay_wire::{Era, Json, Message, Method, Object, Revision, meta, mirror::MirroredParam};

use super::{
    Exchange, Failure, Link, Step,
    flight::{Flight, Owner},
};
use crate::{
    call::Recipient,
    client::{Client, LogLevel},
    context::introduction,
    trace::BAGGAGE,
};

/// How long the gateway waits for the answer to a request of its own.
const OWN_TIMEOUT: Duration = Duration::from_secs(120);

/// Larger arguments are worth an extra wake-up of the call, to release them before the response.
const LARGE_ARGUMENTS_BYTES: usize = 64 << 10;

/// A client's request, as it goes to the server.
pub struct Outgoing<'a> {
    pub method: Method,
    pub params: Object,
    pub meta: Object,
    pub recipient: Recipient,
    pub mirrored: &'a [MirroredParam],
}

impl Link {
    /// Sends a client's request.
    pub fn forward(self: &Arc<Self>, outgoing: Outgoing<'_>) -> Exchange {
        let Outgoing { method, mut params, mut meta, recipient, mirrored } = outgoing;
        if self.era() == Era::Stateless {
            describe_client(&mut meta, stateless_capabilities(&recipient.client));
            if let Some(level) = recipient.least_log_level() {
                meta.set(meta::LOG_LEVEL, level.as_str());
            }
        } else if recipient.chosen_log_level().is_some() {
            self.log_everything();
        }
        if self.instance.settings.is_remote() && !self.instance.settings.forwards_baggage {
            meta.remove(BAGGAGE);
        }
        let wants_progress = recipient.progress_token.is_some();
        let task = method.is_about_a_task().then(|| params.get("taskId").cloned()).flatten();
        let has_large_arguments =
            params.get("arguments").is_some_and(|arguments| arguments.bytes().len() > LARGE_ARGUMENTS_BYTES);
        let mut flight = Flight::new(Owner::Client(recipient), task);
        flight.reports_acceptance = has_large_arguments;
        let id = self.flights.lock().board(flight);
        if wants_progress {
            meta.set(meta::PROGRESS_TOKEN, id);
        }
        params.set_unless_empty(meta::META, meta);
        let exchange = self.launch(id, method, params, mirrored, self.instance.settings.timeout);
        if has_large_arguments && !exchange.has_transfer() {
            self.accept(id);
        }
        exchange
    }

    /// Sends a request of the gateway's own.
    pub fn ask(self: &Arc<Self>, method: Method, mut params: Object) -> Exchange {
        if self.era() == Era::Stateless {
            meta::edit(&mut params, |meta| describe_client(meta, Json::EMPTY_OBJECT));
        }
        let owner =
            if matches!(method, Method::Subscribe | Method::Unsubscribe) { Owner::Followers } else { Owner::Gateway };
        let id = self.flights.lock().board(Flight::new(owner, None));
        self.launch(id, method, params, &[], OWN_TIMEOUT)
    }

    /// Opens a `subscriptions/listen` stream, and returns it with the part of the filter that the server granted.
    pub async fn listen(self: &Arc<Self>, filter: Object) -> Result<(Exchange, Object), Failure> {
        let mut stream = self.ask(Method::Listen, Object::new().with("notifications", filter));
        match stream.next().await {
            Step::Acknowledged(granted) => Ok((stream.without_timeout(), granted)),
            Step::Done(Err(failure)) => Err(failure),
            Step::Done(Ok(_)) | Step::Accepted | Step::Questions(_) => {
                Err(Failure::Broken("did not acknowledge the subscription".into()))
            }
        }
    }

    /// Sends a notification or an answer. If it is lost, the link's end is what reports that.
    pub fn send(self: &Arc<Self>, message: Message) {
        let _detached = self.transport.send(self, message, &[]);
    }

    /// Like [`Self::send`], for a message that must arrive before the next.
    pub async fn send_and_wait(self: &Arc<Self>, message: Message) {
        if let Ok(Some(transfer)) = self.transport.send(self, message, &[]) {
            let _aborted = transfer.await;
        }
    }

    /// A handshake server has one log level for all its clients, so it gets the lowest, and each client's is applied here.
    pub fn log_everything(self: &Arc<Self>) {
        if !self.logs_everything.swap(true, Ordering::Relaxed) && self.instance.offer().declares(&["logging"]) {
            let mut request = self.ask(Method::SetLevel, Object::new().with("level", LogLevel::default().as_str()));
            tokio::spawn(async move { request.outcome().await });
        }
    }

    fn launch(
        self: &Arc<Self>,
        id: u64,
        method: Method,
        params: Object,
        mirrored: &[MirroredParam],
        timeout: Duration,
    ) -> Exchange {
        let may_cancel = !matches!(method, Method::Initialize | Method::Discover);
        let sent = match self.end.get() {
            Some(cause) => Err(Failure::NotSent(cause.clone())),
            None => self.transport.send(self, Message::request(id, method, params), mirrored),
        };
        let transfer = sent.unwrap_or_else(|failure| {
            self.fail(id, failure);
            None
        });
        Exchange::new(self.clone(), id, transfer, timeout, may_cancel)
    }
}

fn describe_client(meta: &mut Object, capabilities: Json) {
    meta.set(meta::PROTOCOL_VERSION, Revision::LATEST.as_str());
    meta.set(meta::CLIENT_CAPABILITIES, capabilities);
    meta.set(meta::CLIENT_INFO, introduction());
}

/// A client's capabilities as a stateless server may use them: tasks do not cross from one era to the other.
fn stateless_capabilities(client: &Client) -> Json {
    if client.revision.era() == Era::Stateless {
        return client.capabilities.clone();
    }
    let mut capabilities = client.capabilities.as_object().unwrap_or_default();
    let mut extensions = capabilities.object("extensions").unwrap_or_default();
    extensions.remove(meta::TASKS_EXTENSION);
    capabilities.set_unless_empty("extensions", extensions);
    capabilities.remove("tasks");
    capabilities.into()
}
