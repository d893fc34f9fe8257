//! `toolbay key`.

use std::num::NonZeroU32;

use anyhow::Result;
use serde_json::Value;
use toolbay_hub::{Config, Home, KeyLimits, KeyRequest, Keys, key_to_json, parse_expiry, switching::has_profile};

use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Key {
    /// Print a new key. It is shown only this once.
    Create {
        /// What the key is for.
        name: String,
        /// Whose key it is [default: the local user].
        #[arg(long)]
        user: Option<String>,
        /// A profile that the key reaches; may be repeated [default: all for the local user, else `default`].
        #[arg(long = "profile", value_name = "PROFILE")]
        profiles: Vec<String>,
        /// Mark it as an administrator's key.
        #[arg(long)]
        admin: bool,
        /// Let it fetch its profile's servers, secrets and all, to run them elsewhere as MetaTool's proxy does.
        #[arg(long)]
        read_config: bool,
        /// When it stops working: after a time such as 12h or 30d, or at the start of a date (UTC).
        #[arg(long, value_name = "WHEN", value_parser = parse_expiry)]
        expires: Option<i64>,
        /// How many requests it may make in a minute [default: `limits.requestsPerMinute`, or any number].
        #[arg(long, value_name = "N")]
        requests_per_minute: Option<NonZeroU32>,
        /// How many requests it may have in flight [default: `limits.requestsAtOnce`, or any number].
        #[arg(long, value_name = "N")]
        requests_at_once: Option<NonZeroU32>,
    },
    /// List the keys, without their secrets.
    List {
        /// Print a JSON array.
        #[arg(long)]
        json: bool,
    },
    /// Stop a key from working, in running gateways too.
    Revoke {
        /// The key's name or id.
        key: String,
    },
}

impl Key {
    pub async fn run(self, home: &Home) -> Result<()> {
        let store = home.store().await?;
        let outcome = self.run_on(&Keys::new(store.clone(), home), home).await;
        store.close().await;
        outcome
    }

    async fn run_on(self, keys: &Keys, home: &Home) -> Result<()> {
        match self {
            Self::Create {
                name,
                user,
                profiles,
                admin: is_admin,
                read_config: may_read_config,
                expires: expires_at,
                requests_per_minute: per_minute,
                requests_at_once: at_once,
            } => {
                let limits = KeyLimits { per_minute, at_once };
                let request = KeyRequest { name, user, profiles, is_admin, may_read_config, expires_at, limits };
                let config = home.config().await.ok();
                config.iter().for_each(|config| report_reach(&request, config, home));
                terminal::print(&keys.create(request).await?)?;
            }
            Self::List { json: true } => {
                let config = home.config().await.ok();
                let listed: Value = keys.list().await?.iter().map(|key| key_to_json(key, config.as_ref())).collect();
                terminal::print(&listed.to_string())?
            }
            Self::List { json: false } => {
                let header = ["ID", "NAME", "USER", "PROFILES", "EXPIRES", "STATE"].map(String::from);
                terminal::print_table(std::iter::once(header).chain(keys.list().await?.iter().map(to_row)))?;
            }
            Self::Revoke { key } => {
                let key = keys.revoke(&key).await?;
                tracing::info!("revoked the key {:?} ({})", key.name, key.id);
            }
        }
        Ok(())
    }
}

/// An unknown profile is only a warning: the key may be meant for a gateway that runs on another config.
fn report_reach(request: &KeyRequest, config: &Config, home: &Home) {
    for name in request.profiles.iter().filter(|name| !has_profile(config, name)) {
        tracing::warn!("{} has no profile named {name:?}", home.config_place());
    }
    match request.list_reachable_servers(config).join(", ") {
        servers if servers.is_empty() => tracing::info!("the key reaches no server"),
        servers => tracing::info!("the key reaches these servers: {servers}"),
    }
    if !request.is_for_owner() {
        tracing::info!("another user reaches only their memory, and the servers that their profile's `servers` names");
    }
}

fn to_row(key: &toolbay_hub::Key) -> [String; 6] {
    let shown = key_to_json(key, None);
    let text = |name: &str, otherwise: &str| shown[name].as_str().unwrap_or(otherwise).to_owned();
    let rights = [key.is_admin.then_some("admin"), key.may_read_config.then_some("read-config")];
    let limits = [(key.limits.per_minute, "a minute"), (key.limits.at_once, "at once")];
    let limits = limits.map(|(limit, unit)| Some(format!("{} {unit}", limit?)));
    let rights =
        rights.map(|right| right.map(String::from)).into_iter().chain(limits).flatten().collect::<Vec<_>>().join(", ");
    let user = if rights.is_empty() { key.user.clone() } else { format!("{} ({rights})", key.user) };
    let profiles = Vec::from_iter(key.profiles.iter().map(|name| name.trim_end()));
    let profiles = if profiles.is_empty() { "all".into() } else { profiles.join(", ") };
    [key.id.clone(), key.name.clone(), user, profiles, text("expires", "never"), text("state", "")]
}
