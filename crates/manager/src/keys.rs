//! Creates, lists and revokes keys.

use std::num::NonZeroU32;

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
};
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_gateway::Caller;
use toolbay_hub::{KeyLimits, KeyRequest, key_to_json, parse_expiry};

use crate::{
    Manager,
    error::{Body, Error, Result},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Wanted {
    name: String,
    user: Option<String>,
    profiles: Option<Vec<String>>,
    #[serde(default)]
    admin: bool,
    #[serde(default)]
    read_config: bool,
    expires: Option<String>,
    requests_per_minute: Option<NonZeroU32>,
    requests_at_once: Option<NonZeroU32>,
}

pub async fn list(State(manager): State<Manager>) -> Result<Json<Value>> {
    let config = manager.hub.config();
    let keys: Value = manager.hub.keys().list().await?.iter().map(|key| key_to_json(key, Some(&config))).collect();
    Ok(Json(json!({ "keys": keys })))
}

pub async fn create(State(manager): State<Manager>, body: Body<Wanted>) -> Result<(StatusCode, Json<Value>)> {
    let Json(Wanted { name, user, profiles, admin, read_config, expires, requests_per_minute, requests_at_once }) =
        body?;
    if profiles.as_ref().is_some_and(Vec::is_empty) {
        return Err(Error::bad_request("`profiles` is empty: name some, or leave it out"));
    }
    let (profiles, known) = (profiles.unwrap_or_default(), manager.hub.gateway.profiles_of(&Caller::default()));
    if let Some(unknown) = profiles.iter().find(|name| !known.contains(name)) {
        return Err(Error::bad_request(format!("there is no profile named {unknown:?}")));
    }
    let expires_at = expires.as_deref().map(parse_expiry).transpose()?;
    let limits = KeyLimits { per_minute: requests_per_minute, at_once: requests_at_once };
    let request =
        KeyRequest { name, user, profiles, is_admin: admin, may_read_config: read_config, expires_at, limits };
    let servers = request.list_reachable_servers(&manager.hub.config());
    let key = manager.hub.keys().create(request).await?;
    Ok((StatusCode::CREATED, Json(json!({ "key": key, "servers": servers }))))
}

pub async fn revoke(State(manager): State<Manager>, Path(id): Path<String>) -> Result<StatusCode> {
    manager.hub.keys().revoke(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}
