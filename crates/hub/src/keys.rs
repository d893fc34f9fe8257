//! Creating, listing and revoking keys.

use anyhow::{Context, Result, bail, ensure};
use jiff::{Span, Timestamp, civil::Date, tz::TimeZone};
use serde_json::{Value, json};
use toolbay_gateway::{Allowance, DEFAULT_PROFILE};
use toolbay_store::{FEED_INTERVAL, Key, KeyLimits, NewKey, Store};

use crate::{Config, Home, oidc::USER_MARK, reach::list_reachable_servers};

/// The user who owns this toolbay.
pub const LOCAL_USER: &str = "local";
const FIRST_KEY_NAME: &str = "first";

#[derive(Default)]
pub struct KeyRequest {
    pub name: String,
    /// The local user when absent.
    pub user: Option<String>,
    /// When empty, the local user's key reaches every profile, and anyone else's the default one.
    pub profiles: Vec<String>,
    pub is_admin: bool,
    pub may_read_config: bool,
    /// Milliseconds since 1970.
    pub expires_at: Option<i64>,
    pub limits: KeyLimits,
}

pub struct Keys {
    store: Store,
    home: Home,
}

impl KeyRequest {
    pub fn list_reachable_servers(&self, config: &Config) -> Vec<String> {
        let profiles = self.get_effective_profiles();
        list_reachable_servers(config, (!profiles.is_empty()).then_some(&profiles), self.is_for_owner())
    }

    pub fn is_for_owner(&self) -> bool {
        self.user.as_ref().is_none_or(|user| user == LOCAL_USER)
    }

    fn get_effective_profiles(&self) -> Vec<String> {
        if self.profiles.is_empty() && !self.is_for_owner() {
            vec![DEFAULT_PROFILE.into()]
        } else {
            self.profiles.clone()
        }
    }
}

impl Keys {
    pub fn new(store: Store, home: &Home) -> Self {
        Self { store, home: home.clone() }
    }

    /// Returns the key itself, which cannot be had again.
    pub async fn create(&self, request: KeyRequest) -> Result<String> {
        let profiles = request.get_effective_profiles();
        let KeyRequest { name, user, profiles: _, is_admin, may_read_config, expires_at, limits } = request;
        let user = user.unwrap_or_else(|| LOCAL_USER.into());
        ensure!(!name.trim().is_empty() && !user.trim().is_empty(), "a key's name and its user must not be empty");
        ensure!(!user.starts_with(USER_MARK), "users whose names start with {USER_MARK:?} sign in, and have no keys");

        // A deletion that is recorded later would apply to this key too.
        self.home.record_profiles(&self.store).await?;
        let config_source = self.home.get_config_source().into();
        let key = NewKey { name, user, profiles, is_admin, may_read_config, expires_at, limits, config_source };
        Ok(self.store.create_key(key).await?)
    }

    /// A key for the local user, unless there has ever been one.
    pub async fn create_first(&self) -> Result<Option<String>> {
        if !self.list().await?.is_empty() {
            return Ok(None);
        }
        self.create(KeyRequest { name: FIRST_KEY_NAME.into(), ..KeyRequest::default() }).await.map(Some)
    }

    pub async fn list(&self) -> Result<Vec<Key>> {
        self.home.record_profiles(&self.store).await?;
        Ok(self.store.keys().await?)
    }

    /// Takes an id, or a name that only one key has. Returns once running gateways have had time to hear of it.
    pub async fn revoke(&self, id_or_name: &str) -> Result<Key> {
        let mut keys = self.list().await?;
        keys.retain(|key| key.revoked_at.is_none() && (key.id == id_or_name || key.name == id_or_name));
        let key = match &keys[..] {
            [key] => key.clone(),
            [] => bail!("there is no key {id_or_name:?} to revoke\nhint: `toolbay key list` shows them"),
            several => {
                let ids: Vec<_> = several.iter().map(|key| &*key.id).collect();
                bail!("several keys are named {id_or_name:?}\nhint: give one of their ids: {}", ids.join(", "))
            }
        };
        self.store.revoke_key(&key.id).await?;
        tokio::time::sleep(FEED_INTERVAL * 2).await;
        Ok(key)
    }
}

/// Gives milliseconds since 1970.
pub fn parse_expiry(text: &str) -> Result<i64> {
    let now = Timestamp::now();
    let after = || now.to_zoned_datetime(TimeZone::UTC).checked_add(text.parse::<Span>().ok()?).ok();
    let at = || text.parse::<Date>().ok()?.to_zoned_datetime(TimeZone::UTC).ok();
    let expiry = text.parse().ok().or_else(|| after().or_else(at).map(|time| time.timestamp()));
    let expiry = expiry.context("give a time such as 12h or 30d, or a date such as 2030-01-31")?;
    ensure!(expiry > now, "that is not in the future");
    Ok(expiry.as_millisecond())
}

pub fn allowance(KeyLimits { per_minute, at_once }: KeyLimits) -> Allowance {
    let [per_minute, at_once] = [per_minute, at_once].map(|limit| Some(limit?.get() as usize));
    Allowance { per_minute, at_once }
}

fn state(key: &Key) -> &'static str {
    match key.revoked_at {
        Some(_) => "revoked",
        None if key.is_orphaned() => "invalid",
        None if !key.is_valid() => "expired",
        None => "valid",
    }
}

fn time(millis: i64) -> Option<String> {
    Timestamp::from_second(millis / 1000).ok().map(|time| time.to_string())
}

/// As `toolbay key list --json` and the API give it. Without a `config`, `servers` is null.
pub fn key_to_json(key: &Key, config: Option<&Config>) -> Value {
    let profiles = (!key.profiles.is_empty()).then(|| Vec::from_iter(key.get_remaining_profiles().map(String::from)));
    let servers = config.map(|config| list_reachable_servers(config, profiles.as_deref(), key.user == LOCAL_USER));
    json!({
        "id": key.id,
        "name": key.name,
        "user": key.user,
        "profiles": profiles,
        "servers": servers,
        "deletedProfiles": Vec::from_iter(key.get_deleted_profiles()),
        "admin": key.is_admin,
        "readConfig": key.may_read_config,
        "requestsPerMinute": key.limits.per_minute,
        "requestsAtOnce": key.limits.at_once,
        "created": time(key.created_at),
        "expires": key.expires_at.and_then(time),
        "state": state(key),
    })
}
