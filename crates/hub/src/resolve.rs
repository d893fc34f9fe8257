//! Turns what the config says into what the gateway runs: variables expanded, paths anchored, identity worked out.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use futures_util::future::OptionFuture;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toolbay_builtins::in_home;
use toolbay_config as config;
use toolbay_gateway as gateway;
use toolbay_store::Store;
use toolbay_wire::Revision;

use crate::{
    Home,
    logins::{Login, Logins},
    printed, reach, variables,
};

pub struct Resolver<'a> {
    pub launches: Arc<LaunchResolver>,
    logins: &'a Logins,
    entries: &'a Value,
}

/// Its methods access the filesystem, so they run on a blocking thread: see [`Resolver::run_blocking`].
pub struct LaunchResolver {
    pub home: Home,
    pub store: Store,
    /// toolbay's own.
    pub program: PathBuf,
    pub model_key: Option<String>,
}

impl<'a> Resolver<'a> {
    pub fn new(
        home: &'a Home,
        store: &'a Store,
        logins: &'a Logins,
        program: &'a Path,
        config: &'a config::Config,
    ) -> Self {
        let launches = LaunchResolver {
            home: home.clone(),
            store: store.clone(),
            program: program.into(),
            model_key: config.model.api_key.clone(),
        };
        Self { launches: Arc::new(launches), logins, entries: &config.document[config::SERVERS] }
    }

    pub async fn run_blocking<T: Send + 'static>(
        &self,
        resolve: impl FnOnce(&LaunchResolver) -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        let launches = self.launches.clone();
        tokio::task::spawn_blocking(move || resolve(&launches)).await.map_err(|error| error.to_string())?
    }

    /// Its remembered catalog is left to fill in.
    pub async fn server(&self, server: config::Server) -> gateway::ServerSettings {
        let login = self.logins.resolve(&server).await;
        let is_signed_out = matches!(&login, Ok(Some(login)) if login.is_signed_out());
        let entry = server.clone();
        let (launch, facts) = match self.run_blocking(move |launches| launches.launch(&entry, login?)).await {
            Ok((launch, facts)) => (Ok(launch), facts),
            Err(cause) => (Err(cause), Value::Null),
        };
        let identity = hex::encode(Sha256::digest(json!([facts, server.protocol]).to_string()));
        let is_builtin = matches!(server.launch, config::Launch::Builtin(_));
        let is_pinned = server.is_pinned && !is_builtin;
        let accepted =
            OptionFuture::from(is_pinned.then(|| self.launches.store.pin_server(&identity, &server.name))).await;
        let accepted = accepted.map(Result::unwrap_or_default);
        // With nothing accepted, it has to start and be looked at before anything of it is listed.
        let is_unchecked = accepted.as_ref().is_some_and(Vec::is_empty);
        gateway::ServerSettings {
            remembered: None,
            is_open_to_all_users: reach::is_open_to_all_users(&server),
            forwards_baggage: server.forwards_baggage || server.is_bridged,
            is_recalled: !(server.is_bridged || is_builtin || is_unchecked || is_signed_out),
            pin: accepted.map(gateway::Pin::new),
            included_tools: server.included_tools,
            excluded_tools: server.excluded_tools,
            asked_tools: server.asked_tools,
            identity,
            conceal: printed::concealer(self.entries[&server.name].clone()),
            name: server.name,
            prefix: server.prefix,
            usual_prefix: server.usual_prefix,
            is_self_named: server.is_from_metatool,
            is_bridged: server.is_bridged,
            launch,
            scope: match server.scope {
                None => gateway::Scope::Unspecified,
                Some(config::Scope::Shared) => gateway::Scope::Shared,
                Some(config::Scope::User) => gateway::Scope::User,
                Some(config::Scope::Session) => gateway::Scope::Session,
            },
            protocol: server.protocol.and_then(Revision::parse),
            timeout: server.timeout,
            lazy: server.lazy,
            idle_timeout: server.idle_timeout,
        }
    }
}

impl LaunchResolver {
    /// A relative one starts from the config's folder.
    pub fn path(&self, written: &str) -> Result<PathBuf, String> {
        match expand(written)? {
            path if path.is_empty() => Err(format!("has the path {written:?}, which comes out empty")),
            path => Ok(self.home.config_folder().join(in_home(&path))),
        }
    }

    /// Also returns the facts that identify the server.
    fn launch(&self, server: &config::Server, login: Option<Arc<Login>>) -> Result<(gateway::Launch, Value), String> {
        match server.launch.clone() {
            config::Launch::Process { command, args, env, cwd } => {
                let command = in_home(&expand(&command)?).to_string_lossy().into_owned();
                let args = args.iter().map(|arg| expand(arg)).collect::<Result<Vec<_>, _>>()?;
                let (env, cwd) = (expand_values(env)?, cwd.map(|cwd| self.path(&cwd)).transpose()?);
                // `node server.js` is another server in each folder, while `npx some-package` is the same in all.
                let is_local_path = |word: &String| Path::new(word).is_relative() && Path::new(word).exists();
                let depends_on_folder = args.iter().chain([&command]).any(is_local_path);
                let folder = cwd.clone().or_else(|| std::env::current_dir().ok().filter(|_| depends_on_folder));
                let facts = json!([command, args, env, folder.map(|folder| folder.to_string_lossy().into_owned())]);
                let (home, env) = (self.home.clone(), concealed(env));
                let path = Arc::new(move || home.search_path());
                Ok((gateway::Launch::Process(gateway::ProcessLaunch { command, args, env, cwd, path }), facts))
            }
            config::Launch::Remote { url, headers, transport } => {
                for value in headers.iter().map(|(_, value)| value).chain([&url]) {
                    config::reject_unknown_references(value).map_err(|error| error.to_string())?;
                }
                let (url, headers) = (expand(&url)?, expand_values(headers)?);
                let facts = json!([url, headers]);
                let transport = transport.map(|transport| match transport {
                    config::Transport::Streamable => gateway::RemoteTransport::Streamable,
                    config::Transport::Sse => gateway::RemoteTransport::Sse,
                });
                login.as_ref().and_then(|login| login.problem()).map_or(Ok(()), Err)?;
                let tokens = login.map(|login| login as _);
                let launch = gateway::RemoteLaunch { url: url.into(), headers: concealed(headers), transport, tokens };
                Ok((gateway::Launch::Remote(launch), facts))
            }
            config::Launch::Builtin(builtin) => {
                let facts = json!([builtin.name(), server.name]);
                Ok((gateway::Launch::Builtin(self.builtin(builtin, server.timeout)?), facts))
            }
        }
    }
}

pub fn profile(profile: config::Profile) -> gateway::ProfileSettings {
    let rule = |rule| match rule {
        config::Rule::Allow => gateway::Rule::Allow,
        config::Rule::Ask => gateway::Rule::Ask,
        config::Rule::Deny => gateway::Rule::Deny,
    };
    gateway::ProfileSettings {
        name: profile.name,
        servers: profile.servers,
        rules: profile.rules.into_iter().map(|(glob, own)| (glob, rule(own))).collect(),
        only: profile.only,
        renames: profile.renames,
        descriptions: profile.descriptions,
        searches: profile.searches,
        always: profile.always,
        logs_payloads: profile.logs_payloads,
        inactive_tools: profile.inactive_tools,
        gap: profile.gap,
    }
}

pub fn limits(limits: config::Limits) -> gateway::Limits {
    let config::Limits { message_bytes, buffer_bytes, spill_bytes, sessions, calls, copies, session_idle, .. } = limits;
    let allowance = gateway::Allowance { per_minute: limits.requests_per_minute, at_once: limits.requests_at_once };
    gateway::Limits { message_bytes, buffer_bytes, spill_bytes, sessions, calls, copies, session_idle, allowance }
}

pub fn expand(text: &str) -> Result<String, String> {
    config::expand(text, variables::value_of).map_err(|unset| unset.to_string())
}

pub fn expand_values(pairs: Vec<(String, String)>) -> Result<Vec<(String, String)>, String> {
    pairs.into_iter().map(|(name, value)| Ok((name, expand(&value)?))).collect()
}

fn concealed<Secret: From<String>>(pairs: Vec<(String, String)>) -> Vec<(String, Secret)> {
    pairs.into_iter().map(|(name, value)| (name, value.into())).collect()
}
