//! Who is calling, and what their program can do.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use futures_util::future::BoxFuture;
use serde_json::json;
use tokio_util::sync::CancellationToken;
use toolbay_wire::{Code, Fault, Json, Method, Object, Revision, meta};

use crate::{
    Allowance, Denial, Lease, Provider, approval::Conversation, backchannel::Backchannel, catalog::Profile,
    context::next_serial,
};

/// The holder of a key or of a token, or the local user.
#[derive(Clone, Default)]
pub struct Caller {
    /// Sessions, tasks and unfinished calls belong to this, and to no other key of the same user. A person's tokens
    /// all have the same.
    pub key_id: String,
    /// Who this is, in words for a person.
    pub name: String,
    pub user: String,
    /// Whether the user is the one who runs this gateway.
    pub is_owner: bool,
    pub is_admin: bool,
    /// Whether it may have the launch settings of the servers in its reach, secrets and all.
    pub may_read_config: bool,
    /// Whether a model makes the calls for the key's holder, who may therefore approve them.
    pub is_delegate: bool,
    /// The profiles in reach, the usual one first; all of them when empty.
    pub profiles: Vec<String>,
    /// Cancelled when the key stops being valid, which ends its calls and open streams.
    pub revoked: CancellationToken,
    /// Only a token's holder has one. It lapses before they are revoked, at the latest.
    pub lease: Option<Lease>,
    /// What it has in place of [`crate::Limits::allowance`].
    pub allowance: Allowance,
}

impl Caller {
    /// Whether it may see the gateway's paths, variable names and commands in an error.
    pub(crate) fn may_see_host_details(&self) -> bool {
        self.is_owner || self.is_admin
    }

    /// Waits until its calls must end.
    pub(crate) async fn cut_off(&self) {
        let term = self.lease.as_ref().map(Lease::term);
        term.as_ref().unwrap_or(&self.revoked).cancelled().await;
    }

    /// A session keeps the rights that it was opened with, so it is not for a later token with others.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        (&self.key_id, &self.profiles, self.is_admin) == (&other.key_id, &other.profiles, other.is_admin)
    }

    /// The same, but revoked when its lease lapses: for what must not wait for the next token.
    pub fn for_this_term(self: Arc<Self>) -> Arc<Self> {
        let Some(lease) = &self.lease else { return self };
        Arc::new(Self { revoked: lease.term(), lease: None, ..Self::clone(&self) })
    }
}

/// Tells who holds a key or a token.
pub trait Callers: Send + Sync {
    /// Answers from memory. Every request asks this first.
    fn known(&self, key: &str) -> Option<Arc<Caller>>;

    /// Looks up a key that is not [`Self::known`].
    fn look_up<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<Arc<Caller>>, Denial>>;

    /// Present while tokens are taken.
    fn provider(&self) -> Option<Provider> {
        None
    }
}

/// A handshake session, or a single stateless request.
pub struct Client {
    pub serial: u64,
    pub caller: Arc<Caller>,
    pub profile: Arc<Profile>,
    pub revision: Revision,
    pub capabilities: Json,
    /// Only a handshake session has one.
    pub backchannel: Option<Arc<Backchannel>>,
    pub conversation: Option<Arc<Conversation>>,
    /// Its `clientInfo.name`, if it is the user's own program and so may be the one to ask them for an approval.
    pub approval_name: Option<Box<str>>,
    pub seat: Option<Arc<Seat>>,
}

/// The place of a client that shares this gateway over its socket. It stands in for a stateless one's session.
pub struct Seat {
    pub serial: u64,
    /// The client's working directory.
    pub folder: Option<PathBuf>,
    pub ended: CancellationToken,
}

/// How a client is connected, which is all that is known of it before it speaks.
pub struct Connection {
    pub caller: Arc<Caller>,
    pub profile: Arc<Profile>,
    pub conversation: Option<Arc<Conversation>>,
    /// Whether the client started this gateway, and has it to itself.
    pub is_stdio: bool,
    pub seat: Option<Arc<Seat>>,
}

impl Connection {
    /// For a request that belongs to no session.
    pub fn passing(caller: Arc<Caller>, profile: &Arc<Profile>) -> Self {
        Self { caller, profile: profile.clone(), conversation: None, is_stdio: false, seat: None }
    }

    /// The client that introduces itself so, as yet without a backchannel.
    pub fn client(&self, revision: Revision, capabilities: Json, info: Option<&Json>) -> Client {
        let read_name = || {
            let name = info.and_then(|info| info.member("name"));
            format!("{:.64}", name.as_ref().and_then(Json::as_str_lossy).unwrap_or_default()).into_boxed_str()
        };
        // Another toolbay would pass the question on to its own caller, who may be anyone.
        let approval_name = (self.is_stdio || self.seat.is_some()).then(read_name).filter(|name| &**name != "toolbay");
        Client {
            serial: next_serial(),
            caller: self.caller.clone(),
            profile: self.profile.clone(),
            revision,
            capabilities,
            backchannel: None,
            conversation: self.conversation.clone(),
            approval_name,
            seat: self.seat.clone(),
        }
    }
}

impl Client {
    pub fn folder(&self) -> Option<&Path> {
        self.seat.as_ref()?.folder.as_deref()
    }

    /// Cancelled when it has gone for good, where that can be told.
    pub fn ended(&self) -> Option<&CancellationToken> {
        self.backchannel.as_ref().map(|session| &session.ended).or(self.seat.as_ref().map(|seat| &seat.ended))
    }

    pub fn has_roots(&self) -> bool {
        self.capabilities.member("roots").is_some()
    }

    pub fn can_approve(&self) -> bool {
        self.approval_name.is_some() && self.check_can_answer(&Method::Elicit, &Object::new()).is_ok()
    }

    pub fn check_has_tasks(&self) -> Result<(), Fault> {
        let declared = self.capabilities.member("extensions").and_then(|all| all.member(meta::TASKS_EXTENSION));
        declared.map(drop).ok_or_else(|| missing_capability("extensions", &json!({ meta::TASKS_EXTENSION: {} })))
    }

    /// Checks that the client declared what it takes to answer a server's question.
    pub fn check_can_answer(&self, method: &Method, params: &Object) -> Result<(), Fault> {
        let (capability, feature) = match method {
            Method::Elicit if params.get("mode").is_some_and(|mode| mode.is_str("url")) => ("elicitation", Some("url")),
            Method::Elicit => ("elicitation", Some("form")),
            Method::Sample => ("sampling", params.contains("tools").then_some("tools")),
            Method::ListRoots => ("roots", None),
            _ => return Err(Fault::method_not_found(method)),
        };
        let declared = self.capabilities.member(capability).and_then(|value| value.as_object());
        let supported = declared.is_some_and(|declared| match feature {
            // Forms came first, so declaring elicitation with no mode means forms.
            Some("form") => declared.contains("form") || !declared.contains("url"),
            Some(feature) => declared.contains(feature),
            None => true,
        });
        if supported {
            return Ok(());
        }
        Err(missing_capability(capability, &feature.map_or_else(|| json!({}), |feature| json!({ feature: {} }))))
    }
}

fn missing_capability(capability: &str, features: &serde_json::Value) -> Fault {
    Fault::new(Code::MISSING_CAPABILITY, format!("this needs the client to support {capability}: {features}"))
        .with_data(json!({ "requiredCapabilities": { capability: features } }))
}

/// The severity of a log message; a higher one is more severe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LogLevel(usize);

impl LogLevel {
    const NAMES: [&str; 8] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

    pub fn parse(name: &Json) -> Result<Self, Fault> {
        let unknown = || Fault::invalid_params(format!("a log level is one of {}", Self::NAMES.join(", ")));
        Self::NAMES.iter().position(|own| name.is_str(own)).map(Self).ok_or_else(unknown)
    }

    pub fn as_str(self) -> &'static str {
        Self::NAMES[self.0]
    }
}
