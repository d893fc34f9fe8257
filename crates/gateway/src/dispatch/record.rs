//! Gathers the facts of a call on its way, and hands them to the log however it ends.

use std::{
    sync::Arc,
    time::{Instant, SystemTime},
};

use futures_util::FutureExt;
use tokio_util::task::task_tracker::TaskTrackerToken;
use toolbay_wire::{Fault, Json, Method, Object, Reply, result};

use super::input;
use crate::{
    CallRecord, Gateway, Outcome, PayloadPrefix, Rule,
    approval::{Decision, Verdict},
    call::Call,
    catalog::{Kind, Route},
    client::Client,
    context::Context,
    upstream::Server,
};

/// The name in a larger request is copied, since a slice of the request would keep its whole buffer allocated.
const MAX_SHARED_REQUEST_BYTES: usize = 8 << 10;
const TOOL_ERROR_CAUSE: &str = "the tool returned a result with `isError: true`";

/// One that is dropped unfinished records a cancelled call.
pub struct Record<'a> {
    context: &'a Context,
    client: Arc<Client>,
    began: (SystemTime, Instant),
    kind: &'static str,
    subject: Option<Json>,
    request_bytes: usize,
    /// Only where the profile keeps payloads.
    arguments: Option<Box<PayloadPrefix>>,
    pub server: Option<Arc<Server>>,
    /// Whether its server has that name, which the client therefore has not made up.
    is_listed: bool,
    pub approver: Option<String>,
    /// Set when the gateway itself turns the call away, which its reply does not show.
    turned_away: Option<Outcome>,
    /// The message of an error that the gateway returns as a tool result, from which it cannot be recovered.
    cause: Option<Box<str>>,
    is_written: bool,
    _open: TaskTrackerToken,
}

impl Gateway {
    /// Answers a call of a tool, prompt or resource.
    pub(super) async fn answer_on_record(&self, call: Call) -> Reply {
        let mut record = Record::begin(&self.context, &call);
        record.wait_for_room().await;
        let reply = match call.method {
            Method::ReadResource => Box::pin(self.read_resource(call, &mut record)).await,
            _ => self.call_by_name(call, &mut record).await,
        };
        record.end(reply)
    }

    /// Records a call that a client in this process gave up on, having found that it has no such tool.
    pub(crate) fn record_miss(&self, client: &Arc<Client>, name: &str) {
        let call = Call::on_behalf_of(client, Method::CallTool, Object::new().with("name", name));
        let mut record = Record::begin(&self.context, &call);
        let route = self.view(client).route(Kind::Tools, name);
        record.routed(route.as_deref());
        let cause = match route.map(|route| super::unless_denied(route, client)) {
            Some(Err(denial)) => denial.to_string(),
            _ => super::troubles(record.server.iter(), client).unwrap_or_else(|| format!("unknown tool: {name:.200}")),
        };
        record.write(Outcome::Failed, None, Some(&cause));
    }
}

impl<'a> Record<'a> {
    pub fn begin(context: &'a Context, call: &Call) -> Self {
        let copy_arguments =
            || Box::new(PayloadPrefix::from_json(call.params.get("arguments").unwrap_or(&Json::EMPTY_OBJECT)));
        let subject = call.method.subject_key().and_then(|key| call.params.get(key));
        let request_bytes = call.params.size();
        Self {
            context,
            client: call.client().clone(),
            began: (SystemTime::now(), Instant::now()),
            kind: match call.method {
                Method::CallTool => "tool",
                Method::GetPrompt => "prompt",
                _ => "resource",
            },
            subject: if request_bytes > MAX_SHARED_REQUEST_BYTES {
                subject.and_then(copy_name)
            } else {
                subject.cloned()
            },
            request_bytes,
            arguments: call.client().profile.logs_payloads().then(copy_arguments),
            server: None,
            is_listed: false,
            approver: None,
            turned_away: None,
            cause: None,
            is_written: false,
            _open: context.open_records.token(),
        }
    }

    pub async fn wait_for_room(&self) {
        if let Some(room) = self.context.call_log.wait_for_room() {
            room.await;
        }
    }

    pub fn end(&mut self, reply: Reply) -> Reply {
        match &reply {
            Err(fault) => self.write(Outcome::Failed, None, Some(&describe_fault(fault, self.arguments.is_some()))),
            Ok(result) if input::is_required(result) => self.write(Outcome::Asking, Some(result), None),
            Ok(result) if result::is_failure(result) => {
                let cause = self.cause.take();
                self.write(Outcome::Error, Some(result), Some(cause.as_deref().unwrap_or(TOOL_ERROR_CAUSE)));
            }
            Ok(result) => self.write(Outcome::Ok, Some(result), None),
        }
        reply
    }

    /// Returns the gateway's own error as a result with `isError: true`, and logs `message` as the cause.
    pub fn make_error_result(&mut self, message: &str) -> Object {
        self.cause = Some(message.into());
        result::failure(message)
    }

    /// A name with no route counts for a server if it could be no other's, so that one which never started has errors.
    pub fn routed(&mut self, route: Option<&Route>) {
        let sole_candidate = || {
            let mut candidates = self.client.profile.candidates_for(&self.subject.as_ref()?.as_str()?);
            candidates.pop().filter(|_| candidates.is_empty())
        };
        self.server = route.map(|route| route.server.clone()).or_else(sole_candidate);
        self.is_listed = route.is_some();
        self.turned_away = route.is_some_and(|route| route.rule == Rule::Deny).then_some(Outcome::Denied);
    }

    pub fn decided(&mut self, decision: &Decision) {
        self.approver = Some(decision.by.clone());
        self.turned_away = (decision.verdict == Verdict::No).then_some(Outcome::Refused);
        if decision.verdict == Verdict::No {
            let reason = decision.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            self.cause = Some(format!("refused by {}{reason}", decision.by).into());
        }
        let tally = &mut *self.context.tally.lock();
        *if decision.verdict == Verdict::No { &mut tally.refused } else { &mut tally.approved } += 1;
    }

    fn write(&mut self, outcome: Outcome, result: Option<&Object>, cause: Option<&str>) {
        self.is_written = true;
        let (outcome, took) = (self.turned_away.unwrap_or(outcome), self.began.1.elapsed());
        let subject = &*self.subject.as_ref().and_then(Json::as_str_lossy).unwrap_or_default();
        match &self.server {
            Some(server) => server.base.tally.lock().count(if self.is_listed { subject } else { "" }, outcome, took),
            None => self.context.tally.lock().unrouted.count("", outcome, took),
        }
        let result_prefix = result.filter(|_| self.arguments.is_some()).map(PayloadPrefix::from_object);
        self.context.call_log.record(CallRecord {
            began: self.began.0,
            took,
            caller: &self.client.caller,
            profile: &self.client.profile.name,
            kind: self.kind,
            server: self.server.as_ref().map(|server| server.name().as_str()),
            subject,
            outcome,
            approver: self.approver.as_deref(),
            cause,
            request_bytes: self.request_bytes,
            result_bytes: result.map_or(0, Object::size),
            payload: self.arguments.as_deref().map(|arguments| (arguments, result_prefix.as_ref())),
        });
    }
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        if !self.is_written {
            let cause = match self.client.caller.cut_off().now_or_never() {
                Some(()) => "the key or token was revoked or expired during the call",
                None if self.context.stopping.is_cancelled() => "toolbay was stopped during the call",
                None => "the client cancelled the call or disconnected",
            };
            self.write(Outcome::Cancelled, None, Some(cause));
        }
    }
}

#[cold]
fn copy_name(name: &Json) -> Option<Json> {
    let name = name.as_str_lossy()?;
    Some(name[..name.floor_char_boundary(MAX_SHARED_REQUEST_BYTES)].into())
}

/// The message of a server's error can quote the arguments, so it is included only if `logs_payloads`.
#[cold]
fn describe_fault(fault: &Fault, logs_payloads: bool) -> String {
    let (code, message) = (fault.code().0, fault.message());
    match (fault.is_from_peer(), logs_payloads) {
        (false, _) => format!("{message:.8192}"),
        (true, false) => format!("the server returned JSON-RPC error {code}"),
        (true, true) => format!("the server returned JSON-RPC error {code}: {message:.8192}"),
    }
}
