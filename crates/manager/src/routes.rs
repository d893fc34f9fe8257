//! Every route. All of the API but signing in and MetaTool's routes is behind one check.

use axum::{
    Extension, Router,
    extract::{DefaultBodyLimit, FromRequestParts, State},
    http::{StatusCode, request::Parts},
    middleware::from_extractor_with_state,
    response::{IntoResponse, Response},
    routing::{delete, get, patch, post},
};
use toolbay_hub::Entry;
use toolbay_wire::Method;

use crate::{
    Manager, approvals, assets, calls, catalog, chat,
    client::Client,
    entries,
    error::{Error, Result},
    keys, logins, markdown,
    metatool::{self, Reader},
    sign_in::{self, Admin},
    tool_changes, tools,
};

/// Enough for the longest access token.
const BEFORE_SIGN_IN_BYTES: usize = 33 << 10;
/// For every body but a tool's arguments.
const BODY_BYTES: usize = 4 << 20;

pub fn all(manager: &Manager) -> Router {
    let for_admins = running().merge(config()).merge(trying(manager)).layer(DefaultBodyLimit::max(BODY_BYTES));
    Router::new()
        .route("/", get(assets::index))
        .route("/assets/{*name}", get(assets::named))
        .route("/api/session", post(sign_in::begin).layer(DefaultBodyLimit::max(BEFORE_SIGN_IN_BYTES)))
        .route("/api/mcp-servers", get(metatool::servers))
        .route("/api/custom-mcp-servers", get(metatool::scripts))
        .route("/api/profile-capabilities", get(metatool::capabilities))
        .route("/api/tools", get(tools_by_asker))
        .nest("/api", for_admins.route_layer(from_extractor_with_state::<Admin, _>(manager.clone())))
        .fallback(async || Error::new(StatusCode::NOT_FOUND, "nothing is here: MCP is served at /mcp and /sse"))
        .with_state(manager.clone())
}

/// MetaTool has this path too. Each of the two extractors checks its own kind of caller.
async fn tools_by_asker(State(manager): State<Manager>, mut request: Parts) -> Result<Response> {
    if metatool::asks_for_inactive_tools(&request.uri) {
        let reader = Reader::from_request_parts(&mut request, &manager).await?;
        return Ok(metatool::inactive_tools(&manager, reader).await?.into_response());
    }
    tools::list(Client::from_request_parts(&mut request, &manager).await?, Extension(&[Method::ListTools])).await
}

fn running() -> Router<Manager> {
    let stop = async |State(manager): State<Manager>| {
        manager.stop_request.cancel();
        StatusCode::NO_CONTENT
    };
    Router::new()
        .route("/session", delete(sign_in::end))
        .route("/links", post(sign_in::link))
        .route("/about", get(sign_in::about))
        .route("/stop", post(stop))
        .route("/keys", get(keys::list).post(keys::create))
        .route("/keys/{id}", delete(keys::revoke))
        .route("/calls", get(calls::list))
        .route("/calls/summary", get(calls::summary))
        .route("/calls/{id}", get(calls::one))
        .route("/approvals", get(approvals::waiting))
        .route("/approvals/history", get(approvals::history))
        .route("/approvals/watch", get(approvals::watch))
        .route("/approvals/{id}", post(approvals::answer))
}

fn config() -> Router<Manager> {
    let editing = |kind: fn(String) -> Entry| patch(entries::patch).delete(entries::remove).layer(Extension(kind));
    let checking = |kind: fn(String) -> Entry| post(entries::check_patch).layer(Extension(kind));
    let model: entries::Kind = Extension(|_| Entry::Model);
    let attempt = post(logins::begin).get(logins::progress).put(logins::paste).delete(logins::cancel);
    Router::new()
        .route("/state", get(entries::state))
        .route("/servers", get(entries::servers).post(entries::add_servers))
        .route("/servers/{name}", editing(Entry::Server))
        .route("/servers/{name}/check", checking(Entry::Server))
        .route("/servers/{name}/restart", post(entries::restart))
        .route("/servers/{name}/log", get(entries::log))
        .route("/servers/{name}/login", delete(logins::end))
        .route("/servers/{name}/login/attempt", attempt)
        .route("/servers/{name}/accept", post(tool_changes::accept))
        .route("/tool-changes", get(tool_changes::list))
        .route("/profiles", get(entries::profiles).post(entries::add_profile))
        .route("/profiles/{name}", editing(Entry::Profile))
        .route("/profiles/{name}/check", checking(Entry::Profile))
        .route("/model", get(entries::model).patch(entries::patch).layer(model))
}

fn trying(manager: &Manager) -> Router<Manager> {
    let limit = DefaultBodyLimit::max(manager.hub.gateway.limits().message_bytes);
    let listing = |methods: &'static [Method]| get(tools::list).layer(Extension(methods));
    let calling = |method: Method| post(tools::call).layer((Extension(method), limit));
    Router::new()
        .route("/catalog", get(catalog::list))
        .route("/catalog/{name}", get(catalog::definition))
        .route("/tools/call", calling(Method::CallTool))
        .route("/prompts", listing(&[Method::ListPrompts]))
        .route("/prompts/get", calling(Method::GetPrompt))
        .route("/resources", listing(&[Method::ListResources, Method::ListTemplates]))
        .route("/resources/read", calling(Method::ReadResource))
        .route("/chats", post(chat::begin))
        .route("/chats/{id}/turns", post(chat::turn))
        .route("/chats/{id}/answer", post(chat::answer))
        .route("/markdown", post(markdown::render))
}
