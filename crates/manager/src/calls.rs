//! Reads the call log.

use axum::{
    Json,
    extract::{Path, State, rejection::PathRejection},
    http::StatusCode,
};
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_gateway::Outcome;
use toolbay_hub::calls::{CallFilter, InvalidTime, call_to_json, parse_since, parse_until};

use crate::{
    Manager,
    error::{Error, Parameters, Result},
};

const USUAL_LIMIT: usize = 100;
const HIGHEST_LIMIT: usize = 1000;
const USUAL_HOURS: u16 = 24;
const MOST_HOURS: u16 = 720;

#[derive(Deserialize)]
pub struct Search {
    limit: Option<usize>,
    before: Option<i64>,
    after: Option<i64>,
    since: Option<String>,
    until: Option<String>,
    server: Option<String>,
    tool: Option<String>,
    user: Option<String>,
    key: Option<String>,
    outcome: Option<String>,
}

#[derive(Deserialize)]
pub struct Period {
    hours: Option<u16>,
}

pub async fn list(State(manager): State<Manager>, search: Parameters<Search>) -> Result<Json<Value>> {
    let Search { limit, before, after, since, until, server, tool, user, key, outcome } = search?.0;
    // A form sends the fields that were left empty too.
    let [since, until, server, tool, user, key, outcome] =
        [since, until, server, tool, user, key, outcome].map(|text| text.filter(|text| !text.is_empty()));
    let outcomes = Outcome::ALL.map(Outcome::as_str);
    if outcome.as_deref().is_some_and(|outcome| !outcomes.contains(&outcome)) {
        return Err(Error::bad_request(format!("outcome must be one of {}", outcomes.join(", "))));
    }
    let since = parse_time("since", since, parse_since).await?;
    let until = parse_time("until", until, parse_until).await?;
    let filter = CallFilter { after, before, since, until, server, tool, user, key, outcome };
    let limit = limit.unwrap_or(USUAL_LIMIT).clamp(1, HIGHEST_LIMIT);
    let (calls, next) = manager.hub.calls().page(&filter, limit).await?;
    Ok(Json(json!({ "calls": calls.iter().map(call_to_json).collect::<Value>(), "next": next })))
}

pub async fn one(
    State(manager): State<Manager>,

    id: std::result::Result<Path<i64>, PathRejection>,
) -> Result<Json<Value>> {
    let not_found = || Error::new(StatusCode::NOT_FOUND, "the log has no call with this id");
    let Path(id) = id.map_err(|_| not_found())?;
    Ok(Json(manager.hub.calls().whole(id).await?.ok_or_else(not_found)?.to_json()))
}

pub async fn summary(State(manager): State<Manager>, period: Parameters<Period>) -> Result<Json<Value>> {
    let hours = period?.hours.unwrap_or(USUAL_HOURS);
    if !(1..=MOST_HOURS).contains(&hours) {
        return Err(Error::bad_request(format!("hours must be from 1 to {MOST_HOURS}")));
    }
    Ok(Json(manager.hub.calls().summary(hours).await?.to_json()))
}

async fn parse_time(
    name: &str,
    text: Option<String>,
    parse: fn(&str) -> std::result::Result<i64, InvalidTime>,
) -> Result<Option<i64>> {
    let Some(text) = text else { return Ok(None) };
    // The plus of an offset turns into a space unless it is percent-encoded.
    let parsing = tokio::task::spawn_blocking(move || parse(&text).or_else(|_| parse(&text.replace(' ', "+"))));
    let time = parsing.await.map_err(|error| Error::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    time.map(Some).map_err(|error| Error::bad_request(format!("invalid `{name}`: {error}")))
}
