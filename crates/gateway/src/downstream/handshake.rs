//! A session of 2024-11-05 to 2025-11-25: what it keeps between requests, and results as its revision can read them.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use toolbay_wire::{Era, Fault, Json, Message, Method, Notification, Object, Reply, Revision, meta, result};

use super::stateless::MAX_FOLLOWED;
use crate::{
    Gateway,
    backchannel::Backchannel,
    call::{Call, required_text},
    client::{Client, Connection, LogLevel},
    context::introduction,
    dispatch::content::edit_blocks,
    listeners::{Listener, Registration},
    upstream::{Following, Link},
};

pub struct Handshake {
    pub client: Arc<Client>,
    registration: Registration,
    following: Mutex<HashMap<String, Following>>,
}

impl Handshake {
    /// Takes the params of `initialize`. A revision that we do not know is answered with the latest that we do.
    pub fn new(
        gateway: &Gateway,
        hello: &Object,
        connection: &Connection,
        backchannel: &Arc<Backchannel>,
    ) -> Result<Self, Fault> {
        let wanted = Revision::parse(&required_text(hello, "protocolVersion")?);
        let revision = wanted.filter(|revision| revision.era() == Era::Handshake).unwrap_or(Revision::LATEST_HANDSHAKE);
        // Writing it anew lets go of the buffer that the request came in.
        let capabilities = hello.object("capabilities").unwrap_or_default().into();
        let client = connection.client(revision, capabilities, hello.get("clientInfo"));
        let client = Arc::new(Client { backchannel: Some(backchannel.clone()), ..client });
        let registration = gateway.context.listeners.register(Listener::for_session(&client));
        Ok(Self { client, registration, following: Mutex::default() })
    }

    pub async fn answer(&self, gateway: &Gateway, call: Call) -> Reply {
        let done = Ok(Object::new());
        match call.method {
            Method::Initialize => {
                let description = Box::pin(gateway.describe(&self.client)).await;
                Ok(description
                    .with("protocolVersion", self.client.revision.as_str())
                    .with("serverInfo", introduction()))
            }
            Method::SetLevel => {
                let level = LogLevel::parse(call.params.get("level").unwrap_or(&Json::NULL))?;
                self.client.backchannel.iter().for_each(|backchannel| backchannel.set_log_level(level));
                // The others are told with the next call, before which this session hears nothing from them.
                self.private_links().for_each(|link| link.log_everything());
                done
            }
            Method::Subscribe => {
                Box::pin(self.subscribe(gateway, &required_text(&call.params, "uri")?)).await.and(done)
            }
            Method::Unsubscribe => {
                self.following.lock().remove(&*required_text(&call.params, "uri")?);
                done
            }
            _ => gateway.dispatch(call).await.map(|result| adapt(result, self.client.revision)),
        }
    }

    /// Passes a notification on to the servers that have this session to themselves. To the others it means nothing.
    pub fn pass_on(&self, notification: &Notification) {
        self.private_links().for_each(|link| link.send(Message::Notification(notification.clone())));
    }

    fn private_links(&self) -> impl Iterator<Item = Arc<Link>> {
        let instances: Vec<_> = self.client.profile.servers().iter().map(|one| one.listed_for(&self.client)).collect();
        let private = instances.into_iter().filter(|instance| instance.sole_client().is_some());
        private.filter_map(|instance| instance.live_link()).filter(|link| link.era() == Era::Handshake)
    }

    async fn subscribe(&self, gateway: &Gateway, uri: &str) -> Result<(), Fault> {
        let following = gateway.follow_resource(&self.registration.listener, uri).await?;
        let mut all = self.following.lock();
        if all.len() >= MAX_FOLLOWED && !all.contains_key(uri) {
            return Err(Fault::invalid_params(format!("one session may follow at most {MAX_FOLLOWED} resources")));
        }
        all.insert(uri.into(), following);
        Ok(())
    }
}

/// Recasts what a strict client of this revision would reject, keeping the data in a form that it knows.
fn adapt(mut result: Object, revision: Revision) -> Object {
    if result.remove("resultType").is_some() && result.contains(meta::META) {
        meta::edit(&mut result, |meta| meta.remove(meta::SERVER_INFO));
    }
    if let Some(structured) = result.get("structuredContent").filter(|value| !value.is_object()).cloned() {
        result.remove("structuredContent");
        if result.items("content").is_empty() && !structured.is_null() {
            result.set("content", Json::array([text_block(&structured).into()]));
        }
    }
    if !revision.has_resource_links() {
        edit_blocks(&mut result, "resource_link", |link| Some(text_block(&link.into())));
    }
    if !revision.has_audio() {
        edit_blocks(&mut result, "audio", |audio| {
            let resource = Object::new().with("uri", "audio:clip").with("blob", audio.get("data")?.clone());
            let resource = resource.with("mimeType", audio.get("mimeType")?.clone());
            Some(Object::new().with("type", "resource").with("resource", resource))
        });
    }
    result
}

fn text_block(value: &Json) -> Object {
    result::text_block(&value.to_string())
}
