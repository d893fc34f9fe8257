//! A client inside this process, such as the command line or the agent. It takes the same path as any other.

use std::sync::Arc;

use serde_json::json;
use toolbay_wire::{Fault, Framing, Json, Method, Object, Reply, Revision};

use super::stateless;
use crate::{
    Caller, Gateway, NoProfile, Rule, ServerStatus,
    approval::Conversation,
    call::Call,
    catalog::{Kind, Route},
    client::{Client, Connection},
    dispatch::{self, MAX_ROUNDS, input},
    outbox::Outbox,
};

/// It is stateless. Clones are the same client.
#[derive(Clone)]
pub struct LocalClient {
    gateway: Arc<Gateway>,
    client: Arc<Client>,
    outlet: Option<Outbox>,
}

/// The progress that a client's calls report.
pub struct Reports(Outbox);

impl Reports {
    /// The params of the latest report, once there is a new one.
    pub async fn next(&mut self) -> Option<Object> {
        loop {
            let lines = self.0.take().await?.next_frame().await.ok()??.into_bytes();
            let mut messages = lines
                .split(|byte| *byte == b'\n')
                .rev()
                .filter_map(|line| Json::parse(lines.slice_ref(line)).ok()?.as_object());
            if let Some(report) =
                messages.find(|message| message.text("method").as_deref() == Some(Method::Progress.as_str()))
            {
                return report.object("params");
            }
        }
    }
}

impl LocalClient {
    /// It declares no capabilities, so servers ask it nothing.
    pub fn new(gateway: &Arc<Gateway>, caller: Arc<Caller>, profile: Option<&str>) -> Result<Self, NoProfile> {
        let profile = gateway.profile(profile, &caller)?;
        let client = Connection::passing(caller, &profile).client(Revision::LATEST, Json::EMPTY_OBJECT, None);
        Ok(Self { gateway: gateway.clone(), client: Arc::new(client), outlet: None })
    }

    /// A new client for one conversation, for which approvals can be extended. With `has_a_person`, servers may ask it.
    #[must_use]
    pub fn conversing(&self, has_a_person: bool) -> Self {
        self.conversing_as(self.client.caller.clone(), has_a_person)
    }

    #[must_use]
    pub fn conversing_as(&self, caller: Arc<Caller>, has_a_person: bool) -> Self {
        let conversation = Some(Arc::new(Conversation::new(caller.revoked.child_token())));
        let connection = Connection { conversation, ..Connection::passing(caller, &self.client.profile) };
        let capabilities = if has_a_person { json!({ "elicitation": { "form": {}, "url": {} } }) } else { json!({}) };
        Self { client: Arc::new(connection.client(Revision::LATEST, capabilities.into(), None)), ..self.clone() }
    }

    /// Declares this the gateway's only client, so that a scoped server runs once, not as a scout and a copy.
    #[must_use]
    pub fn into_sole(self) -> Self {
        *self.gateway.context.sole_client.lock() = Some(self.client.clone());
        self
    }

    /// Starts the profile's servers, but for the lazy ones, and does not wait for them.
    pub fn start_servers(&self) {
        self.client.profile.servers().iter().for_each(|server| server.listed_for(&self.client).start_unless_listed());
    }

    pub fn with_progress(&self) -> (Self, Reports) {
        let outlet = Outbox::for_client(Framing::Lines, None);
        (Self { outlet: Some(outlet.clone()), ..self.clone() }, Reports(outlet))
    }

    pub fn caller(&self) -> &Caller {
        &self.client.caller
    }

    pub async fn tools(&self) -> Result<Vec<Json>, Fault> {
        Ok(self.tool_list().await?.as_array().unwrap_or_default())
    }

    /// The tools as one JSON array, which shares its bytes for as long as it does not change.
    pub async fn tool_list(&self) -> Result<Json, Fault> {
        let mut result =
            self.gateway.dispatch(Call::on_behalf_of(&self.client, Method::ListTools, Object::new())).await?;
        Ok(result.remove("tools").unwrap_or(Json::NULL))
    }

    /// The tools that have been listed so far, denied ones too.
    pub fn catalog(&self) -> Vec<Arc<Route>> {
        self.gateway.view(&self.client).tools().to_vec()
    }

    pub fn profile_name(&self) -> &str {
        &self.client.profile.name
    }

    /// The servers in its reach.
    pub fn servers(&self) -> Vec<ServerStatus> {
        self.client.profile.servers().iter().map(|server| server.listed_for(&self.client).get_status()).collect()
    }

    /// Those of the servers that have been listed.
    pub fn instructions(&self) -> Option<String> {
        dispatch::instructions(&self.gateway.view(&self.client), &self.client)
    }

    /// The profile's rules that match none of the tools listed so far, perhaps by a slip.
    pub fn idle_rules(&self) -> Vec<String> {
        self.gateway.view(&self.client).idle_rules()
    }

    /// One tool's definition. This starts only the servers that may have it, and none if it is remembered.
    pub async fn tool(&self, name: &str) -> Reply {
        match self.search_definitions().into_iter().find(|tool| tool.text("name").as_deref() == Some(name)) {
            Some(definition) => Ok(definition),
            None => Ok(self.gateway.route(&self.client, Kind::Tools, name).await?.definition()),
        }
    }

    /// The definition of a tool that it may use, if that has been listed.
    pub fn known_tool(&self, name: &str) -> Option<Object> {
        let route = self.gateway.view(&self.client).route(Kind::Tools, name);
        route.filter(|route| route.rule != Rule::Deny).map(|route| route.definition())
    }

    /// The tools that may have been meant by a wrong name, the nearest first.
    pub fn nearest_tools(&self, name: &str) -> Vec<String> {
        self.gateway.nearest_tools(&self.client, name)
    }

    pub fn searches(&self) -> bool {
        self.client.searches()
    }

    /// Those of search mode's two tools, if it is in that mode.
    pub fn search_definitions(&self) -> Vec<Object> {
        let both = self.searches().then(|| self.client.search_definitions());
        both.iter().flatten().filter_map(Json::as_object).collect()
    }

    /// Puts a conversation into search mode, whatever its profile says.
    pub fn start_searching(&self) {
        self.client.conversation.iter().for_each(|conversation| conversation.search.choose());
    }

    /// Logs a call that is given up because there is no such tool to call.
    pub fn record_miss(&self, name: &str) {
        self.gateway.record_miss(&self.client, name);
    }

    pub async fn call(&self, name: &str, arguments: Json) -> Reply {
        self.call_asking(name, arguments, |_| std::future::ready(None)).await
    }

    /// `ask` takes the params of `elicitation/create`, and gives its result, or nothing to cancel it.
    pub async fn call_asking<Answer>(&self, name: &str, arguments: Json, ask: impl Fn(Object) -> Answer) -> Reply
    where
        Answer: Future<Output = Option<Object>>,
    {
        self.request_asking(Method::CallTool, Object::new().with("name", name).with("arguments", arguments), ask).await
    }

    pub async fn request(&self, method: Method, params: Object) -> Reply {
        self.request_asking(method, params, |_| std::future::ready(None)).await
    }

    /// Cancels the calls whose questions will now get no answer.
    pub fn abandon_questions(&self) {
        self.gateway.parking.abandon(self.client.serial);
        self.gateway.held.abandon(self.client.serial);
    }

    async fn request_asking<Answer>(&self, method: Method, params: Object, ask: impl Fn(Object) -> Answer) -> Reply
    where
        Answer: Future<Output = Option<Object>>,
    {
        let name = method.subject_key().and_then(|key| params.text(key)).unwrap_or_default().into_owned();
        let needs_more = || Fault::internal(format!("{name} needs input that only an MCP client can give"));
        let mut call = Call::on_behalf_of(&self.client, method, params);
        // Even if nobody sees the progress, it keeps a long call from timing out.
        (call.recipient.progress_token, call.recipient.outlet) = (Some(Json::from(0)), self.outlet.clone());
        let answer = async |question: Json| {
            let params = question.member("params").and_then(|params| params.as_object()).unwrap_or_default();
            let is_elicitation = question.member("method").is_some_and(|method| method.is_str(Method::Elicit.as_str()));
            if !is_elicitation || self.client.check_can_answer(&Method::Elicit, &params).is_err() {
                return Err(needs_more());
            }
            Ok(ask(params).await.unwrap_or_else(|| Object::new().with("action", "cancel")))
        };
        let mut rounds = 0..MAX_ROUNDS;
        loop {
            let mut result = stateless::answer(&self.gateway, &Json::NULL, call.clone()).await?;
            if !input::is_required(&result) {
                return result
                    .remove("resultType")
                    .filter(|kind| kind.is_str("complete"))
                    .map(|_| result)
                    .ok_or_else(needs_more);
            }
            if rounds.next().is_none() {
                return Err(Fault::internal(format!("{name} still wanted more input after {MAX_ROUNDS} rounds")));
            }
            input::answer_all(&mut call.params, result, &answer).await?;
        }
    }
}
