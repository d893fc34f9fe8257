//! Answers the two tools of search mode. `call_tool` only unwraps a call, which then goes the way of any other.

use std::sync::Arc;

use toolbay_wire::{Code, Fault, Json, Method, Object, Reply, result};

use super::{lists, record::Record};
use crate::{
    Gateway, Rule,
    call::Call,
    catalog::{Kind, Route, View},
    client::Client,
    search::{self, CALL_TOOL, DEFAULT_LIMIT, Found, MAX_LIMIT, SEARCH_TOOLS},
};

/// A task may come with a whole document pasted into it, and says what is wanted at its start.
const QUERY_BYTES: usize = 16 << 10;
const NOTHING_FOUND: &str = "No tool matches. Try other words.";

impl Call {
    pub(super) fn is_of_search_mode(&self) -> bool {
        let is_own = |name: &Json| name.is_str(CALL_TOOL) || name.is_str(SEARCH_TOOLS);
        self.params.get("name").is_some_and(is_own) && self.method == Method::CallTool && self.client().searches()
    }
}

impl Gateway {
    /// A slip is told in the result, since many clients keep the protocol's errors from the model.
    pub(super) async fn answer_in_search_mode(&self, mut call: Call) -> Reply {
        let is_search = call.params.get("name").is_some_and(|name| name.is_str(SEARCH_TOOLS));
        let (client, unwrapped) = (call.client().clone(), (!is_search).then(|| unwrap(&mut call)));
        if let Some(Ok(name)) = unwrapped {
            return match self.answer_on_record(call).await {
                Err(fault) if fault.code() == Code::INVALID_PARAMS => self.explain(fault, &client, &name),
                reply => reply,
            };
        }
        let mut record = Record::begin(&self.context, &call);
        record.wait_for_room().await;
        let outcome = match unwrapped {
            Some(Err(slip)) => Err(slip),
            _ => self.search(call).await,
        };
        let result = outcome.unwrap_or_else(|message| record.make_error_result(&message));
        record.end(Ok(result))
    }

    /// The names that the client may use, and may have meant by this one.
    pub(crate) fn nearest_tools(&self, client: &Client, name: &str) -> Vec<String> {
        let view = self.view(client);
        let names = view.usable_tools().map(|route| &*route.exposed);
        search::nearest(name, names).into_iter().map(String::from).collect()
    }

    fn explain(&self, fault: Fault, client: &Client, name: &str) -> Reply {
        let advice = match self.view(client).route(Kind::Tools, name) {
            Some(route) if route.rule == Rule::Deny => String::new(),
            Some(_) => return Err(fault),
            None if name == SEARCH_TOOLS => format!(". Call it directly, not through {CALL_TOOL}."),
            None => match self.nearest_tools(client, name).join(", ") {
                nearest if nearest.is_empty() => format!(". Find its name with {SEARCH_TOOLS}."),
                nearest => format!(". The nearest names: {nearest}."),
            },
        };
        Ok(result::failure(&format!("{}{advice}", fault.message())))
    }

    async fn search(&self, mut call: Call) -> Result<Object, String> {
        let (arguments, client) = (call.params.object("arguments").unwrap_or_default(), call.client().clone());
        let query = arguments.text("query").filter(|query| !query.trim().is_empty());
        let query = query.ok_or("`query` must be some words that say what to do.")?;
        let query = &query[..query.floor_char_boundary(QUERY_BYTES)];
        let limit = arguments.get("limit").filter(|limit| !limit.is_null()).map_or(Some(DEFAULT_LIMIT), read_count);
        let limit = limit.ok_or(format!("`limit` must be a number from 1 to {MAX_LIMIT}."))?.min(MAX_LIMIT);
        let searching = async {
            lists::listed(&client, Kind::Tools).await;
            let view = self.view(&client);
            let found = view.tool_index(&*self.context.ranker).find(query, limit).await?;
            Ok(report(found, &view, &client))
        };
        let reporting = call.recipient.relaying(tokio::sync::watch::channel(None).1, searching);
        self.context.stopping.run_until_cancelled(reporting).await.ok_or("toolbay was stopped.")?
    }
}

/// Makes it a call of the real tool, and returns that one's name.
fn unwrap(call: &mut Call) -> Result<String, String> {
    let mut outer = call.params.object("arguments").unwrap_or_default();
    if let Some(key) = outer.ambiguous_key(&["name", "arguments"]) {
        return Err(format!("The argument {key:.100?} is repeated, or spelled in another case."));
    }
    let name = outer.remove("name").and_then(|name| Some(name.as_str()?.into_owned()));
    let name = name.ok_or(format!("`name` must be the name of a tool, as {SEARCH_TOOLS} gives it."))?;
    let given = outer.remove("arguments").filter(|given| !given.is_null() && !given.is_str(""));
    if let Some((stray, _)) = outer.iter().next() {
        return Err(format!("`{stray:.100}` is out of place: the tool's own arguments go inside `arguments`."));
    }
    // Where a schema has no properties, some models write the object into a string.
    let unquoted = |given: Json| given.as_str().and_then(|text| Json::parse(text.into_owned()).ok()).unwrap_or(given);
    let arguments = Some(given.map_or(Json::EMPTY_OBJECT, unquoted)).filter(Json::is_object);
    call.params.set("arguments", arguments.ok_or("`arguments` must be an object.")?);
    call.params.set("name", &*name);
    // The client was never told which of the real tool's arguments go into headers.
    call.mirrored = None;
    Ok(name)
}

fn read_count(value: &Json) -> Option<usize> {
    let number: f64 = value.as_number().or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 1.0).then_some(number as usize)
}

fn report(Found { tools, note }: Found, view: &View, client: &Client) -> Object {
    let mut data = Object::new().with("tools", Json::array(tools.iter().map(brief)));
    // A built-in's came with the greeting.
    let instructions = lists::instructions_of(view, |server| {
        let is_found = tools.iter().any(|route| Arc::ptr_eq(&route.server, server));
        is_found && server.settings.builtin().is_none() && client.needs_instructions_of(server.name())
    });
    instructions.inspect(|text| data.set("instructions", &**text));
    let unlisted = view.offers.iter().filter(|(_, offer)| offer.list(Kind::Tools).len() == 0);
    let missing = super::troubles(unlisted.map(|(server, _)| server), client);
    let notes = [
        tools.is_empty().then(|| NOTHING_FOUND.into()),
        note,
        missing.map(|troubles| format!("Some tools are missing: {troubles:.600}")),
    ];
    notes.into_iter().flatten().reduce(|all, note| all + " " + &note).inspect(|note| data.set("note", &**note));
    let data = Json::from(data);
    result::of_texts([&*data.to_string()]).with("structuredContent", data)
}

fn brief(route: &Arc<Route>) -> Json {
    let mut definition = route.definition();
    let description = definition.remove("description").or_else(|| definition.remove("title"));
    let schema = definition.remove("inputSchema").unwrap_or(Json::EMPTY_OBJECT);
    let head = Object::new().with("name", &*route.exposed).with("description", description.unwrap_or("".into()));
    head.with("inputSchema", schema).into()
}
