//! Who may use the API: the holder of an admin key, or of a session that such a key or a one-time link began.
//!
//! A session's token travels as a bearer token, never as a cookie: browsers send a cookie to every port of a host.

use std::{sync::Arc, time::Duration};

use axum::{
    Json,
    extract::{FromRequestParts, State},
    http::{HeaderMap, StatusCode, request::Parts},
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{task::spawn_blocking, time::timeout};
use toolbay_gateway::{Caller, bearer_token};
use toolbay_hub::switching::is_in_cache;

use crate::{
    Manager,
    error::{Body, Error, Result},
};

/// For a link that goes to a browser, whose command line is there for every user to see.
pub const OPENED_LINK_TIME: Duration = Duration::from_secs(120);
const FILESYSTEM_TIMEOUT: Duration = Duration::from_secs(2);

/// The caller of a request that is signed in.
pub struct Admin(pub Arc<Caller>);

impl FromRequestParts<Manager> for Admin {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, manager: &Manager) -> Result<Self> {
        let token = bearer_token(&request.headers).unwrap_or_default();
        match manager.session_holder(token).await? {
            Some(caller) => Ok(Self(caller)),
            None => manager.admin_key(token).await.map(Self),
        }
    }
}

impl Manager {
    pub(crate) async fn key_holder(&self, key: &str) -> Result<Option<Arc<Caller>>> {
        let callers = self.hub.callers();
        let caller = match callers.known(key) {
            Some(caller) => Some(caller),
            None => callers.look_up(key).await.map_err(|denial| Error::new(denial.status(), denial))?,
        };
        Ok(caller.map(Caller::for_this_term))
    }

    pub(crate) async fn admin_key(&self, key: &str) -> Result<Arc<Caller>> {
        match self.key_holder(key).await? {
            Some(caller) if caller.is_admin => Ok(caller),
            Some(_) => Err(Error::new(
                StatusCode::FORBIDDEN,
                "this key was not made with --admin, or this token is no admin's",
            )),
            None => Err(Error::new(
                StatusCode::UNAUTHORIZED,
                "sign in with an unused link that toolbay printed, or with an admin key",
            )),
        }
    }
}

#[derive(Deserialize)]
pub struct Credential {
    token: String,
}

pub async fn begin(State(manager): State<Manager>, body: Body<Credential>) -> Result<Json<Value>> {
    let Json(Credential { token }) = body?;
    Ok(Json(json!({ "token": manager.begin_session(token.trim()).await? })))
}

/// It signs in whoever asks for it, as who they are.
pub async fn link(State(manager): State<Manager>, Admin(caller): Admin, headers: HeaderMap) -> Result<Json<Value>> {
    let token = bearer_token(&headers).unwrap_or_default();
    Ok(Json(json!({ "token": manager.invite_again(caller, token, OPENED_LINK_TIME).await? })))
}

pub async fn end(State(manager): State<Manager>, headers: HeaderMap) -> Result<StatusCode> {
    manager.end_session(bearer_token(&headers).unwrap_or_default()).await.map(|()| StatusCode::NO_CONTENT)
}

pub async fn about(State(manager): State<Manager>, Admin(caller): Admin) -> Json<Value> {
    let hub = &manager.hub;
    let program = hub.program().to_owned();
    let is_in_cache = timeout(FILESYSTEM_TIMEOUT, spawn_blocking(move || is_in_cache(&program))).await;
    Json(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "user": caller.user,
        "profiles": hub.gateway.profiles_of(&caller),
        "program": hub.program().to_string_lossy(),
        "isProgramInCache": matches!(is_in_cache, Ok(Ok(true))),
        "home": hub.home.named_folder().map(|folder| folder.to_string_lossy()),
        "configFile": hub.home.config_file().to_string_lossy(),
        "isConfigNamed": hub.home.is_config_named(),
        "publicUrl": manager.public_url,
        "isConfigInDatabase": hub.home.is_config_in_database(),
        "alone": hub.config().is_narrowed(),
    }))
}
