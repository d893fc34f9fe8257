//! One client's connection: a pair of standard streams, an SSE stream, or an HTTP session id. It serves each
//! request in the era that it came in.

use std::{path::PathBuf, pin::pin, sync::Arc, time::Duration};

use futures_util::{
    FutureExt,
    future::{Abortable, BoxFuture, join_all, ready},
};
use parking_lot::Mutex;
use toolbay_wire::{Era, Fault, Framing, Json, Message, Method, Notification, Object, Packet, Received, Reply};

use super::{
    handshake::Handshake,
    running::{Running, Upload},
    stateless,
};
use crate::{
    Caller, Gateway, Scope,
    approval::Conversation,
    backchannel::Backchannel,
    budget::{Account, Reservation, UNRESERVED_STREAM_BYTES, discard_results},
    call::{Call, Incoming},
    catalog::Profile,
    client::{Client, Connection, Seat},
    context::next_serial,
    outbox::Outbox,
};

/// The answer to a line or a body. There is none for a request that was cancelled.
pub type Answer = BoxFuture<'static, Option<Packet>>;

pub struct Session {
    pub connection: Connection,
    pub backchannel: Arc<Backchannel>,
    gateway: Arc<Gateway>,
    handshake: Mutex<Option<Arc<Handshake>>>,
    running: Running,
}

impl Session {
    pub fn new(gateway: &Arc<Gateway>, caller: Arc<Caller>, profile: Arc<Profile>, framing: Framing) -> Self {
        let backchannel =
            Arc::new(Backchannel::new(framing, gateway.open_account(&caller), caller.revoked.child_token()));
        let (handshake, running) = (Mutex::default(), Running::new());
        let conversation = Some(Arc::new(Conversation::new(backchannel.ended.clone())));
        let connection = Connection { caller, profile, conversation, is_stdio: false, seat: None };
        Self { connection, backchannel, gateway: gateway.clone(), handshake, running }
    }

    pub fn over_stdio(mut self) -> Self {
        self.connection.is_stdio = true;
        self
    }

    pub fn seated(mut self, folder: Option<PathBuf>) -> Self {
        let ended = self.backchannel.ended.clone();
        self.connection.seat = Some(Arc::new(Seat { serial: next_serial(), folder, ended }));
        self
    }

    pub fn is_initialized(&self) -> bool {
        self.handshake.lock().is_some()
    }

    pub fn begin_upload(&self) -> Upload {
        self.running.begin_upload()
    }

    pub fn touch(&self) {
        self.running.touch();
    }

    /// Whether it has ended, or has had no request and no open stream for this long.
    pub fn has_expired(&self, idle: Duration) -> bool {
        let is_unused = self.running.has_been_idle_for(idle) && !self.backchannel.has_reader();
        is_unused || self.backchannel.ended.is_cancelled()
    }

    /// The client will send nothing more, so it can neither answer a question nor end a stream.
    pub fn end_input(&self) {
        self.backchannel.ended.cancel();
        self.running.cancel_streams();
    }

    /// Cancels everything that the session has going.
    pub fn end(&self) {
        self.backchannel.ended.cancel();
        self.backchannel.outbox.close();
        self.running.cancel_all();
        *self.handshake.lock() = None;
    }

    /// Takes in a line or a body at once, in order, and returns the work of answering it, if it needs an answer.
    /// What servers say meanwhile goes to `outlet`.
    pub fn receive(&self, packet: Packet<Received>, outlet: Option<&Outbox>) -> Option<Answer> {
        let batch = match packet {
            Packet::One(message) => return self.start(message, outlet),
            Packet::Batch(batch) => batch,
        };
        let revision = self.handshake.lock().as_ref().map(|handshake| handshake.client.revision);
        if !revision.is_some_and(|revision| revision.allows_batches()) {
            let fault =
                Fault::invalid_request("batches are allowed only after `initialize`, up to revision 2025-03-26");
            return Some(at_once(Json::NULL, Err(fault)));
        }
        let account = self.gateway.open_account(&self.connection.caller);
        let answers = batch.into_iter().filter_map(|message| self.start(message, outlet));
        let requests: Vec<_> = answers.map(|answer| hold_for_batch(answer, account.clone())).collect();
        let gather = |answers: Vec<Option<(Packet, Option<Reservation>)>>| {
            let alone = |answer| if let Some((Packet::One(message), _)) = answer { Some(message) } else { None };
            let answers: Vec<_> = answers.into_iter().filter_map(alone).collect();
            (!answers.is_empty()).then_some(Packet::Batch(answers))
        };
        (!requests.is_empty()).then(|| join_all(requests).map(gather).boxed())
    }

    /// Like [`Self::receive`], where everything goes out on the session's one stream.
    pub fn receive_on_stream(&self, packet: Packet<Received>) -> Option<impl Future<Output = ()> + use<>> {
        let outbox = self.backchannel.outbox.clone();
        let answer = self.receive(packet, Some(&outbox))?;
        Some(answer.map(move |answer| answer.iter().for_each(|packet| outbox.deliver(packet))))
    }

    fn start(&self, message: Received, outlet: Option<&Outbox>) -> Option<Answer> {
        let refuse = |id, fault| Some(at_once(id, Err(fault)));
        let request = match message {
            Ok(Message::Request(request)) => Incoming::from(request),
            Ok(Message::Notification(notification)) => {
                self.notified(notification);
                return None;
            }
            Ok(Message::Response(response)) => {
                self.backchannel.answered(response);
                return None;
            }
            Err(invalid) => {
                self.backchannel.answered_badly(&invalid);
                return refuse(invalid.id_to_answer(), invalid.fault);
            }
        };
        let id = request.id.clone();
        if request.method == Method::Ping && !stateless::is_stateless(&request.meta) {
            self.touch();
            return Some(at_once(id, Ok(Object::new())));
        }
        let (handshake, mut call) = match self.admit(request, outlet) {
            Ok(admitted) => admitted,
            Err(fault) => return refuse(id, fault),
        };
        let (entry, aborted) = self.running.enter(&id, &mut call);
        let gateway = self.gateway.clone();
        // The work is some kilobytes, so it is built where it stays, and not moved through wrappers.
        Some(Box::pin(async move {
            let (_entry, gateway) = (entry, &*gateway);
            let reply = {
                let work = pin!(async {
                    match &handshake {
                        Some(handshake) => handshake.answer(gateway, call).await,
                        None => stateless::answer(gateway, &id, call).await,
                    }
                });
                Abortable::new(work, aborted).await.ok()?
            };
            Some(Message::response(id, reply).into())
        }))
    }

    /// Decides a request's era. It has no handshake if it is stateless.
    fn admit(&self, request: Incoming, outlet: Option<&Outbox>) -> Result<(Option<Arc<Handshake>>, Call), Fault> {
        let current = self.handshake.lock().clone();
        // Each server has its own limit. This one bounds the requests that have yet to reach a server.
        let limit = self.gateway.context.limits().calls.saturating_mul(self.connection.profile.servers().len() + 1);
        if self.running.count() >= limit {
            return Err(Fault::internal(format!(
                "this session has {limit} requests in flight, which is its limit (limits.calls)"
            )));
        }
        let (handshake, client) = match current {
            _ if request.method == Method::Initialize => {
                let handshake = Handshake::new(&self.gateway, &request.params, &self.connection, &self.backchannel)?;
                let handshake = Arc::new(handshake);
                *self.handshake.lock() = Some(handshake.clone());
                (Some(handshake.clone()), handshake.client.clone())
            }
            _ if stateless::is_stateless(&request.meta) => (None, stateless::identify(&request, &self.connection)?),
            Some(handshake) => {
                self.backchannel.set_ready();
                (Some(handshake.clone()), handshake.client.clone())
            }
            None => {
                let cause =
                    "send `initialize` first, or name revision 2026-07-28 and the client's capabilities in `_meta`";
                return Err(Fault::invalid_params(cause));
            }
        };
        self.introduce(&client);
        if request.method == Method::ListTools && client.seat.is_some() {
            start_unknown_copies(&client);
        }
        Ok((handshake, Call::new(request, client, outlet.cloned())?))
    }

    /// The servers of a gateway with one client start only now, so that they can be told that client's capabilities.
    fn introduce(&self, client: &Arc<Client>) {
        if !self.connection.is_stdio {
            return;
        }
        let mut sole_client = self.gateway.context.sole_client.lock();
        // A client may probe first, and then open a session after all.
        if sole_client.as_ref().is_some_and(|sole| sole.backchannel.is_some() || client.backchannel.is_none()) {
            return;
        }
        *sole_client = Some(client.clone());
        drop(sole_client);
        for server in &*self.connection.profile.servers() {
            if let Some(link) = server.base.live_link().filter(|link| link.era() == Era::Handshake) {
                link.close("is restarted, to be told the client's capabilities");
            }
            server.start_unless_lazy();
        }
    }

    fn notified(&self, notification: Notification) {
        self.touch();
        match notification.method {
            Method::Initialized => self.backchannel.set_ready(),
            Method::Cancelled => self.running.cancel(&notification.params),
            // Its token is one server's, and we cannot tell whose.
            Method::Progress => {}
            _ => {
                let handshake = self.handshake.lock().clone();
                handshake.inspect(|handshake| handshake.pass_on(&notification));
            }
        }
    }
}

/// A server of `session` scope may start only in its client's folder. Then only the client's own copy can list it.
fn start_unknown_copies(client: &Arc<Client>) {
    for server in &*client.profile.servers() {
        if server.settings.scope == Scope::Session && server.base.offer().about.is_none() {
            let _over_the_limit = server.serving(client);
        }
    }
}

/// A result stays in memory until the slowest call of its batch ends.
async fn hold_for_batch(answer: Answer, account: Account) -> Option<(Packet, Option<Reservation>)> {
    let packet = answer.await?;
    let size = packet.payload_size();
    match account.reserve_now(size) {
        None if size > UNRESERVED_STREAM_BYTES => {
            Some((discard_results(&packet, "a result in a batch cannot be spilled")?, None))
        }
        reservation => Some((packet, reservation)),
    }
}

fn at_once(id: Json, reply: Reply) -> Answer {
    ready(Some(Message::response(id, reply).into())).boxed()
}
