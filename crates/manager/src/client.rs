//! The gateway as the signed-in caller reaches it, through the profile that the query names.

use axum::{
    extract::{FromRequestParts, Query},
    http::request::Parts,
};
use serde::Deserialize;
use toolbay_gateway::LocalClient;

use crate::{
    Manager,
    error::{Error, Result},
    sign_in::Admin,
};

pub struct Client(pub LocalClient);

#[derive(Deserialize)]
struct Choice {
    profile: Option<String>,
}

impl FromRequestParts<Manager> for Client {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, manager: &Manager) -> Result<Self> {
        let Admin(caller) = Admin::from_request_parts(request, manager).await?;
        let Query(Choice { profile }) = Query::try_from_uri(&request.uri)?;
        Ok(Self(LocalClient::new(&manager.hub.gateway, caller, profile.as_deref())?))
    }
}
