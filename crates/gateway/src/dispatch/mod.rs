//! The one path that every request takes, whichever way it came in: find its server, apply the rules, have it
//! approved, forward, record.

mod approve;
mod builtin;
pub mod content;
mod forward;
pub mod input;
mod lists;
mod parking;
mod pinned;
mod progress;
mod record;
mod resources;
mod search;
mod tasks;

use std::sync::Arc;

pub use approve::Held;
pub use forward::MAX_ROUNDS;
use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};
pub use input::Parked;
pub use lists::instructions;
pub use parking::Parking;
pub use resources::Links;
pub use tasks::TaskIds;
use toolbay_wire::{Code, Fault, Method, Reply, mirror};

use self::{forward::Target, record::Record};
use crate::{
    Gateway, Health, Rule,
    call::{Call, required_text},
    catalog::{self, Kind, Route, View},
    client::Client,
    upstream::{Patience, Server},
};

/// How often a request starts to wait anew, because an edit has replaced the servers that it waited for.
const MAX_EDITS: usize = 8;

impl Gateway {
    pub(crate) async fn dispatch(&self, call: Call) -> Reply {
        let (caller, _in_flight) = (call.client().caller.clone(), self.requests.enter());
        tokio::select! {
            biased;
            reply = self.answer(call) => reply,
            () = caller.cut_off() => Err(Fault::invalid_request("the key or token was revoked or expired during the call")),
        }
    }

    async fn answer(&self, call: Call) -> Reply {
        // The rarer paths are boxed, to keep small the future that every tool call has to allocate.
        match &call.method {
            _ if call.is_of_search_mode() => Box::pin(self.answer_in_search_mode(call)).await,
            Method::CallTool | Method::GetPrompt | Method::ReadResource => self.answer_on_record(call).await,
            Method::Complete => Box::pin(self.complete(call)).await,
            method if method.is_about_a_task() => Box::pin(self.call_task(call)).await,
            Method::ListTasks => Box::pin(self.list_tasks(call)).await,
            method => match Kind::listed_by(method) {
                Some(kind) => Box::pin(self.list(kind, call)).await,
                None => Err(Fault::method_not_found(method)),
            },
        }
    }

    pub(crate) fn view(&self, client: &Client) -> Arc<View> {
        client.profile.view(client, &self.context)
    }

    /// Finds a tool or prompt that the client may use.
    pub(crate) async fn route(&self, client: &Client, kind: Kind, name: &str) -> Result<Arc<Route>, Fault> {
        unless_denied(self.find_route(client, kind, name).await?, client)
    }

    /// A miss first waits for the servers that might yet turn out to have it.
    async fn find_route(&self, client: &Client, kind: Kind, name: &str) -> Result<Arc<Route>, Fault> {
        match self.view(client).route(kind, name) {
            Some(route) => Ok(route),
            None => Box::pin(self.await_route(client, kind, name)).await,
        }
    }

    async fn await_route(&self, client: &Client, kind: Kind, name: &str) -> Result<Arc<Route>, Fault> {
        let mut edits = 0..MAX_EDITS;
        loop {
            let servers = client.profile.servers();
            match self.await_candidates(client, kind, name).await {
                Err(_) if !Arc::ptr_eq(&servers, &client.profile.servers()) && edits.next().is_some() => {}
                outcome => return outcome,
            }
        }
    }

    async fn await_candidates(&self, client: &Client, kind: Kind, name: &str) -> Result<Arc<Route>, Fault> {
        let candidates = client.profile.candidates_for(name);
        let listings = candidates.iter().map(|server| server.listed_for(client).listed(kind, Patience::Call));
        let mut listings: FuturesUnordered<_> = listings.collect();
        while listings.next().await.is_some() {
            if self.view(client).route(kind, name).is_some_and(|route| route.server.settings.is_self_named) {
                // One that has yet to answer may contest the prefix, and the call must not go to the faster of the two.
                let nameless = candidates.iter().filter(|server| server.is_nameless());
                join_all(nameless.map(|server| server.base.listed(kind, Patience::List))).await;
            }
            if let Some(route) = self.view(client).route(kind, name) {
                return Ok(route);
            }
        }
        let noun = if kind == Kind::Tools { "tool" } else { "prompt" };
        Err(match troubles(candidates.iter(), client) {
            Some(troubles) => Fault::internal(format!("the {noun} {name:.200} is not available: {troubles}")),
            None => Fault::invalid_params(format!("unknown {noun}: {name:.200}")),
        })
    }

    async fn call_by_name(&self, mut call: Call, record: &mut Record<'_>) -> Reply {
        let kind = if call.method == Method::CallTool { Kind::Tools } else { Kind::Prompts };
        let mut found = self.find_route(call.client(), kind, &required_text(&call.params, "name")?).await;
        if let Ok(route) = &found
            && route.server.settings.pin.is_some()
            && kind == Kind::Tools
            && route.rule != Rule::Deny
        {
            found = Box::pin(self.confirm_pinned(call.client(), route)).await;
        }
        record.routed(found.as_deref().ok());
        let route = unless_denied(found?, call.client())?;
        check_mirrored(&call, &route)?;
        call.params.set("name", route.original());
        let client = call.client().clone();
        let mut result = match (route.server.settings.builtin(), route.rule) {
            (Some(builtin), _) => return Box::pin(self.call_builtin(call, &route, builtin, record)).await,
            (None, Rule::Ask) => Box::pin(self.forward_if_approved(call, &route, record)).await?,
            (None, _) => self.forward(call, Target::by(&route)).await?,
        };
        self.adopt_links(&client, &route.server, &mut result);
        Ok(result)
    }

    async fn complete(&self, mut call: Call) -> Reply {
        let reference =
            call.params.object("ref").filter(|reference| reference.ambiguous_key(&["type", "name", "uri"]).is_none());
        let mut reference =
            reference.ok_or_else(|| Fault::invalid_params("`ref` must be an object with distinct keys"))?;
        let server = if required_text(&reference, "type")? == "ref/prompt" {
            let route = self.route(call.client(), Kind::Prompts, &required_text(&reference, "name")?).await?;
            reference.set("name", route.original());
            route.server.clone()
        } else {
            let located = self.locate(call.client(), &required_text(&reference, "uri")?).await?;
            reference.set("uri", &*located.uri);
            located.server
        };
        call.params.set("ref", reference);
        match self.forward(call, Target::of(&server)).await {
            // We advertise completions if any server has them. For the others, the true answer is that there are none.
            Err(fault) if fault.code() == Code::METHOD_NOT_FOUND => {
                Ok(toolbay_wire::Object::new().with("completion", serde_json::json!({ "values": [] })))
            }
            reply => reply,
        }
    }
}

/// Why these servers, or others that belong in the profile, have not been heard from.
fn troubles<'a>(servers: impl Iterator<Item = &'a Arc<Server>>, client: &Client) -> Option<String> {
    let troubles = servers.filter_map(|server| {
        let instance = server.listed_for(client);
        match instance.health() {
            Health::Failed(trouble) => Some(format!(
                "server `{}` {}",
                server.name(),
                instance.redact_failure(&client.caller).unwrap_or(&trouble.cause)
            )),
            Health::Starting => Some(format!("server `{}` is still starting", server.name())),
            Health::Idle | Health::Ready => None,
        }
    });
    troubles.chain(client.profile.gap()).reduce(|all, trouble| all + "; " + &trouble)
}

fn unless_denied(route: Arc<Route>, client: &Client) -> Result<Arc<Route>, Fault> {
    if route.rule == Rule::Deny {
        return Err(Fault::invalid_params(catalog::refusal(&route, &client.profile.name)));
    }
    Ok(route)
}

/// What stands between us and the client may have acted on the headers, so they must say what the arguments say.
fn check_mirrored(call: &Call, route: &Route) -> Result<(), Fault> {
    let Some(headers) = &call.mirrored else { return Ok(()) };
    let disagreeing =
        route.mirrored().iter().find(|param| match (headers.get(&param.header), param.value_in(&call.params)) {
            (Some(header), Some(value)) => !mirror::agrees(header.as_bytes(), &value),
            (None, None) => false,
            _ => true,
        });
    disagreeing.map_or(Ok(()), |param| {
        Err(Fault::new(Code::HEADER_MISMATCH, format!("the header {} does not match its argument", param.header)))
    })
}
