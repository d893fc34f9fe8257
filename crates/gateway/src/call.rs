//! A client's request as it travels inside the gateway, the same whichever era it came from.

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use futures_util::future::OptionFuture;
use http::HeaderMap;
use sha2::{Digest, Sha256};
use tokio::task::spawn_blocking;
use toolbay_wire::{Fault, Json, Message, Method, Object, Request, meta};

use crate::{
    client::{Client, LogLevel},
    outbox::Outbox,
};

/// The parameters that routing and rules depend on.
const GUARDED: [&str; 8] = ["name", "arguments", meta::META, "uri", "ref", "taskId", "requestState", "task"];

/// A request with its `_meta` opened.
pub struct Incoming {
    pub id: Json,
    pub method: Method,
    pub params: Object,
    pub meta: Object,
}

impl From<Request> for Incoming {
    fn from(Request { id, method, mut params }: Request) -> Self {
        let meta = params.object(meta::META).unwrap_or_default();
        params.remove(meta::META);
        Self { id, method, params, meta }
    }
}

#[derive(Clone)]
pub struct Call {
    pub method: Method,
    /// Without `_meta`.
    pub params: Object,
    /// The members of `_meta` that are the server's business.
    pub meta: Object,
    pub recipient: Recipient,
    /// The `Mcp-Param-*` headers, where the transport has them and they must agree with the arguments.
    pub mirrored: Option<HeaderMap>,
    /// Present once the arguments have been released.
    arguments_digest: Option<[u8; 32]>,
}

/// Where whatever a server says during a call goes.
#[derive(Clone)]
pub struct Recipient {
    pub client: Arc<Client>,
    /// The stream of the call itself.
    pub outlet: Option<Outbox>,
    pub progress_token: Option<Json>,
    /// What a stateless request asked for. A session keeps its level in its backchannel.
    pub log_level: Option<LogLevel>,
    /// Where a request that can be cancelled by a notification is given that notification's `reason`.
    pub cancel_reason: Option<Arc<OnceLock<Json>>>,
    /// The last progress that the gateway itself reported.
    pub own_progress: f64,
}

impl Call {
    pub fn new(request: Incoming, client: Arc<Client>, outlet: Option<Outbox>) -> Result<Self, Fault> {
        let Incoming { method, params, mut meta, .. } = request;
        if let Some(key) = params.ambiguous_key(&GUARDED) {
            return Err(Fault::invalid_params(format!(
                "the parameter {key:?} is repeated, or spelled in another case"
            )));
        }
        let progress_token = meta.remove(meta::PROGRESS_TOKEN).filter(|token| !token.is_null());
        let log_level = meta.remove(meta::LOG_LEVEL).as_ref().map(LogLevel::parse).transpose()?;
        // With a related task, a client could name one of another's by the server's own id.
        for key in [meta::PROTOCOL_VERSION, meta::CLIENT_CAPABILITIES, meta::CLIENT_INFO, meta::RELATED_TASK] {
            meta.remove(key);
        }
        let recipient = Recipient { client, outlet, progress_token, log_level, cancel_reason: None, own_progress: 0.0 };
        Ok(Self { method, params, meta, recipient, mirrored: None, arguments_digest: None })
    }

    /// A request that the gateway makes in a client's name, of which the client hears nothing.
    pub fn on_behalf_of(client: &Arc<Client>, method: Method, params: Object) -> Self {
        Self {
            method,
            params,
            meta: Object::new(),
            recipient: Recipient::outside_calls(client),
            mirrored: None,
            arguments_digest: None,
        }
    }

    pub fn client(&self) -> &Arc<Client> {
        &self.recipient.client
    }

    /// Identifies the arguments in a `requestState`, whatever their spelling.
    pub fn digest_arguments(&self) -> [u8; 32] {
        self.arguments_digest.unwrap_or_else(|| digest_value(self.params.get("arguments").unwrap_or(&Json::NULL)))
    }

    /// Frees the arguments of a call that cannot be sent again. Only a stateless client may yet need their digest.
    pub async fn release_arguments(&mut self) {
        if let Some(arguments) = self.params.remove("arguments")
            && self.client().backchannel.is_none()
        {
            self.arguments_digest = spawn_blocking(move || digest_value(&arguments)).await.ok();
        }
    }
}

impl Recipient {
    pub fn outside_calls(client: &Arc<Client>) -> Self {
        let client = client.clone();
        Self { client, outlet: None, progress_token: None, log_level: None, cancel_reason: None, own_progress: 0.0 }
    }

    /// The level that the client named, if it named one.
    pub fn chosen_log_level(&self) -> Option<LogLevel> {
        self.client.backchannel.as_ref().map_or(self.log_level, |backchannel| backchannel.log_level())
    }

    /// The least severe log message to pass on. A session hears all until it says otherwise; a stateless request, none.
    pub fn least_log_level(&self) -> Option<LogLevel> {
        self.chosen_log_level().or(self.client.backchannel.is_some().then(LogLevel::default))
    }

    /// Waits until there is no way left to answer the call.
    pub async fn lost(&self) {
        let conversation = OptionFuture::from(self.client.conversation.as_ref().map(|own| own.ended.cancelled()));
        tokio::select! {
            Some(()) = conversation => {}
            Some(()) = OptionFuture::from(self.outlet.as_ref().map(Outbox::closed)) => {}
            else => std::future::pending().await,
        }
    }

    pub fn notify(&self, method: Method, params: Object) {
        let message = Message::notification(method, params);
        match (&self.client.backchannel, &self.outlet) {
            (Some(backchannel), outlet) => backchannel.send(&message, outlet.as_ref()),
            (None, outlet) => outlet.as_ref().is_some_and(|outlet| outlet.offer(&message)),
        };
    }
}

fn digest_value(value: &Json) -> [u8; 32] {
    Sha256::digest(value.canonical().bytes()).into()
}

pub fn required_text<'a>(params: &'a Object, key: &str) -> Result<Cow<'a, str>, Fault> {
    params.text(key).ok_or_else(|| Fault::invalid_params(format!("`{key}` must be a string")))
}
