//! The routes of the MetaTool app. They reveal secrets, so they are for keys made with `--read-config` and nobody else.

use std::sync::Arc;

use axum::{
    Json,
    extract::{FromRequestParts, Query, State},
    http::{HeaderMap, StatusCode, Uri, header, request::Parts},
};
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_gateway::{Caller, bearer_token};
use toolbay_hub::INSTANCE_HEADER;

use crate::{
    Manager,
    error::{Error, Result},
};

/// All that mcp-server-metatool says of itself. One entry without a `command` costs it the whole list, and it
/// ignores inactive tools.
const STDIO_ONLY_AGENT: &str = "python-httpx/";

pub struct Reader(Arc<Caller>);

#[derive(Deserialize)]
struct ToolFilter {
    status: String,
}

impl FromRequestParts<Manager> for Reader {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, manager: &Manager) -> Result<Self> {
        if request.headers.get(INSTANCE_HEADER).is_some_and(|instance| manager.hub.is_instance(instance.as_bytes())) {
            return Err(Error::new(StatusCode::LOOP_DETECTED, "this toolbay is asking itself"));
        }
        match manager.key_holder(bearer_token(&request.headers).unwrap_or_default()).await? {
            Some(caller) if caller.may_read_config => Ok(Self(caller)),
            Some(_) => Err(Error::new(StatusCode::FORBIDDEN, "this key was not made with --read-config")),
            None => Err(Error::new(StatusCode::UNAUTHORIZED, "this needs a valid key, made with --read-config")),
        }
    }
}

pub async fn servers(
    State(manager): State<Manager>,
    Reader(caller): Reader,
    headers: HeaderMap,
) -> Result<Json<Value>> {
    let is_original_proxy =
        headers.get(header::USER_AGENT).is_some_and(|agent| agent.as_bytes().starts_with(STDIO_ONLY_AGENT.as_bytes()));
    let mut servers = manager.hub.handout(caller, is_original_proxy).await?.servers;
    if is_original_proxy {
        servers.retain(|server| server["command"].is_string());
    }
    Ok(Json(servers.into()))
}

/// A config holds no code.
pub async fn scripts(_: Reader) -> Json<Value> {
    Json(json!([]))
}

/// Without this, mcp-server-metamcp would not ask for the inactive tools.
pub async fn capabilities(_: Reader) -> Json<Value> {
    Json(json!({ "profileCapabilities": ["TOOLS_MANAGEMENT"] }))
}

/// Tells a proxy's request for `/api/tools` from an administrator's.
pub fn asks_for_inactive_tools(uri: &Uri) -> bool {
    Query::try_from_uri(uri).is_ok_and(|Query(ToolFilter { status })| status == "INACTIVE")
}

pub async fn inactive_tools(manager: &Manager, Reader(caller): Reader) -> Result<Json<Value>> {
    Ok(Json(json!({ "results": manager.hub.handout(caller, false).await?.inactive_tools })))
}
