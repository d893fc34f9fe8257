//! Requests to the MetaTool app. The key goes nowhere else, and into no message.

use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::{StatusCode, Url};
use serde_json::Value;
use toolbay_config::MASK;
use toolbay_gateway::web;
use toolbay_store::random_hex;

use super::hex_digest;

/// Holds a value by which a toolbay knows its own request, whatever name or proxy has led it back.
pub const INSTANCE_HEADER: &str = "toolbay-instance";
pub const DEFAULT_URL: &str = "http://localhost:12005";
const REQUEST_TIME: Duration = Duration::from_secs(10);
const MAX_BYTES: usize = 16 << 20;

pub struct App {
    base: Url,
    key: String,
    pub instance: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// With whatever reason the app gave.
    #[error("{0}")]
    Refused(String),
    #[error("it is this toolbay itself")]
    IsOurselves,
    #[error("it has no /api/mcp-servers; check METATOOL_API_BASE_URL")]
    NoSuchRoute,
    #[error("{0}")]
    Down(String),
}

pub fn key() -> Option<String> {
    variable("METATOOL_API_KEY")
}

impl App {
    /// Nothing unless a key is set.
    pub fn from_variables() -> Result<Option<Self>> {
        key().map(|key| Self::new(variable("METATOOL_API_BASE_URL").as_deref().unwrap_or(DEFAULT_URL), key)).transpose()
    }

    pub fn new(base: &str, key: String) -> Result<Self> {
        let base =
            web::parse_url(base).context("METATOOL_API_BASE_URL must be a URL that starts with http:// or https://")?;
        Ok(Self { base, key, instance: random_hex::<16>()? })
    }

    /// Its name in messages, without the parts of its URL that may be secret.
    pub fn title(&self) -> String {
        format!("MetaTool at {}", self.base.origin().ascii_serialization())
    }

    /// The same for one key at one app, and for no other.
    pub fn identity(&self) -> String {
        hex_digest(&format!("{} {}", self.base, self.key))
    }

    pub fn is_on_local_port(&self, port: u16) -> bool {
        self.base.host_str().is_some_and(web::is_loopback) && self.base.port_or_known_default() == Some(port)
    }

    /// The array at `pointer` in the reply.
    pub async fn list(&self, route: &str, pointer: &str) -> Result<Vec<Value>, Failure> {
        let (status, mut body) = self.get(route).await.map_err(Failure::Down)?;
        match status {
            StatusCode::OK => match body.pointer_mut(pointer).map(Value::take) {
                Some(Value::Array(items)) => Ok(items),
                _ => Err(Failure::Down(format!("its answer to /api/{route} is no list"))),
            },
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(Failure::Refused(self.reason(status, &body))),
            StatusCode::LOOP_DETECTED => Err(Failure::IsOurselves),
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => Err(Failure::NoSuchRoute),
            _ => Err(Failure::Down(format!("it answers /api/{route} with {status}"))),
        }
    }

    /// A body that is not JSON comes as null.
    async fn get(&self, route: &str) -> Result<(StatusCode, Value), String> {
        let url = format!("{}/api/{route}", self.base.as_str().trim_end_matches('/'));
        let request = web::client_for(&self.base).await?.get(url).bearer_auth(&self.key).timeout(REQUEST_TIME);
        let response = request.header(INSTANCE_HEADER, &self.instance).send().await.map_err(web::cause_of)?;
        Ok((
            response.status(),
            serde_json::from_slice(&web::read_whole(response, MAX_BYTES).await?).unwrap_or_default(),
        ))
    }

    fn reason(&self, status: StatusCode, body: &Value) -> String {
        let Some(words) = body["error"].as_str() else { return status.to_string() };
        format!("{status}: {:.200}", words.replace(&self.key, MASK).replace(char::is_control, " "))
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
