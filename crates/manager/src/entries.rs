//! Shows and changes the config's servers, profiles and model.

use axum::{
    Json,
    extract::{Path, Query, State},
    http::StatusCode,
};
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_gateway::DEFAULT_PROFILE;
use toolbay_hub::{AgentOptions, Entry, Members, ServerReport, Shown, servers_in};

use crate::{
    Manager,
    error::{Body, Error, Parameters, Result},
};

const LOG_LINES: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Addition {
    name: Option<String>,
    entry: Option<Members>,
    text: Option<String>,
}

#[derive(Deserialize)]
pub struct Precondition {
    version: Option<String>,
}

/// Gives the kind of entry that a route is about.
pub type Kind = axum::Extension<fn(String) -> Entry>;

pub async fn state(State(manager): State<Manager>) -> Json<Value> {
    let tool_changes = manager.hub.tool_changes_version().await;
    let state = manager.hub.config_state();
    let warnings: Vec<_> = state.config.warnings.iter().map(ToString::to_string).collect();
    Json(json!({
        "config": state.version,
        "catalog": manager.hub.gateway.generation(),
        "toolChanges": tool_changes,
        "problem": state.problem,
        "warnings": warnings,
        "notices": manager.hub.notices().into_iter().chain(state.idle_edit).collect::<Value>(),
    }))
}

pub async fn servers(State(manager): State<Manager>) -> Json<Value> {
    Json(json!({ "servers": manager.hub.servers().iter().map(ServerReport::to_json).collect::<Value>() }))
}

pub async fn add_servers(State(manager): State<Manager>, body: Body<Addition>) -> Result<(StatusCode, Json<Value>)> {
    let servers = match body?.0 {
        Addition { name: Some(name), entry: Some(entry), text: None } => vec![(name, entry)],
        Addition { name, entry: None, text: Some(text) } => {
            servers_in(&text, name.as_deref().filter(|name| !name.is_empty())).map_err(Error::bad_request)?
        }
        _ => return Err(Error::bad_request("give `name` and `entry`, or `text`")),
    };
    let added: Vec<_> = servers.iter().map(|(name, _)| name.clone()).collect();
    manager.hub.add_entries(servers.into_iter().map(|(name, entry)| (Entry::Server(name), entry)).collect()).await?;
    Ok((StatusCode::CREATED, Json(json!({ "added": added }))))
}

pub async fn restart(State(manager): State<Manager>, Path(name): Path<String>) -> Result<StatusCode> {
    manager.hub.restart(&name).await.map_err(|error| Error::new(StatusCode::NOT_FOUND, error))?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn log(State(manager): State<Manager>, Path(name): Path<String>) -> Result<Json<Value>> {
    let unknown = || Error::new(StatusCode::NOT_FOUND, format!("there is no server named {name:?}"));
    Ok(Json(json!({ "lines": manager.hub.server_log(&name, LOG_LINES).ok_or_else(unknown)? })))
}

pub async fn profiles(State(manager): State<Manager>) -> Json<Value> {
    let config = manager.hub.config();
    let others = config.profiles.iter().map(|profile| &*profile.name).filter(|name| *name != DEFAULT_PROFILE);
    let describe = |name: &str| {
        let Shown { entry, version } = manager.hub.show(&Entry::Profile(name.into()), &config);
        json!({ "name": name, "entry": entry, "version": version })
    };
    let profiles: Value = [DEFAULT_PROFILE].into_iter().chain(others).map(describe).collect();
    Json(json!({ "profiles": profiles }))
}

pub async fn add_profile(State(manager): State<Manager>, body: Body<Addition>) -> Result<(StatusCode, Json<Value>)> {
    let Json(Addition { name: Some(name), entry, text: None }) = body? else {
        return Err(Error::bad_request("give `name` and `entry`"));
    };
    manager.hub.add_entries(vec![(Entry::Profile(name.clone()), entry.unwrap_or_default())]).await?;
    Ok((StatusCode::CREATED, Json(json!({ "added": [name] }))))
}

pub async fn model(State(manager): State<Manager>) -> Json<Value> {
    let Shown { entry, version } = manager.hub.show(&Entry::Model, &manager.hub.config());
    let problem = manager.hub.endpoint(&AgentOptions::default()).err().map(|error| error.to_string());
    Json(json!({ "entry": entry, "version": version, "problem": problem }))
}

pub async fn patch(
    State(manager): State<Manager>,
    kind: Kind,
    name: Option<Path<String>>,
    query: Parameters<Precondition>,
    body: Body<Members>,
) -> Result<StatusCode> {
    let (entry, Query(Precondition { version })) = (kind(name.map(|name| name.0).unwrap_or_default()), query?);
    manager.hub.patch_entry(entry, body?.0, version).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn check_patch(
    State(manager): State<Manager>,
    kind: Kind,
    Path(name): Path<String>,
    body: Body<Members>,
) -> Result<Json<Value>> {
    Ok(Json(json!({ "warnings": manager.hub.check_patch(&kind(name), body?.0)? })))
}

pub async fn remove(
    State(manager): State<Manager>,
    kind: Kind,
    Path(name): Path<String>,
    query: Parameters<Precondition>,
) -> Result<StatusCode> {
    manager.hub.remove_entry(kind(name), query?.0.version).await?;
    Ok(StatusCode::NO_CONTENT)
}
