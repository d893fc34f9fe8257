//! Sets up the agent from the flags, the config and the environment, and saves its conversations.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::future::BoxFuture;
use toolbay_agent::{Agent, Choices, Endpoint, Journal, Redactor, Settings, Surroundings};
use toolbay_builtins::{blocking, system_and_shell};
use toolbay_gateway::LocalClient;
use toolbay_store::{Conversation, Store};
use toolbay_wire::Json;

use crate::{Hub, resolve::expand};

const MAX_STEPS: u32 = 50;
const TIMEOUT: Duration = Duration::from_secs(300);

/// What goes before the config.
#[derive(Clone, Default)]
pub struct AgentOptions {
    pub choices: Choices,
    pub temperature: Option<f64>,
    pub context_window: Option<usize>,
    pub max_steps: Option<u32>,
}

struct SavedConversation {
    store: Store,
    conversation: Conversation,
}

impl Hub {
    /// With `resumes`, it goes on from the latest conversation of the client's user.
    pub async fn agent(&self, client: LocalClient, options: &AgentOptions, resumes: bool) -> Result<Agent> {
        let settings = self.build_agent_settings(options).await?;
        let mut conversation =
            Conversation::new(&client.caller().user, &settings.surroundings.folder.to_string_lossy());
        let past = if resumes { self.store.resume_conversation(&mut conversation).await? } else { Vec::new() };
        ensure!(!resumes || !past.is_empty(), "there is no conversation to continue");
        let past = past
            .into_iter()
            .map(Json::parse)
            .collect::<Result<Vec<_>, _>>()
            .context("the saved conversation is damaged")?;
        Ok(Agent::new(settings, client, Box::new(SavedConversation { store: self.store.clone(), conversation }), &past))
    }

    pub async fn build_agent_settings(&self, options: &AgentOptions) -> Result<Settings> {
        let home = self.home.clone();
        let inspected = blocking(move |_| Ok((home.commands_folder().unwrap_or_default(), system_and_shell()))).await;
        let (folder, (system, shell)) = inspected.map_err(anyhow::Error::msg)?;
        let (config, endpoint, redactor) = (self.config(), self.endpoint(options)?, self.redactor(options));
        let model = &config.model;
        self.call_writer.queue.redact(&redactor);
        Ok(Settings {
            endpoint,
            redactor,
            surroundings: Surroundings { system, shell, folder, instructions: model.instructions.clone() },
            temperature: options.temperature.or(model.temperature),
            timeout: model.timeout.unwrap_or(TIMEOUT),
            context_window: options.context_window.or(model.context_window),
            max_steps: options
                .max_steps
                .or(model.max_steps.and_then(|steps| steps.try_into().ok()))
                .unwrap_or(MAX_STEPS),
        })
    }

    pub fn endpoint(&self, options: &AgentOptions) -> Result<Endpoint> {
        Endpoint::choose(&options.choices, &self.choices(&options.choices)?, &variable).map_err(|cause| anyhow!(cause))
    }

    pub fn redactor(&self, options: &AgentOptions) -> Redactor {
        let api_key = self.config().model.api_key.as_deref().and_then(|key| expand(key).ok());
        Endpoint::redactor(&options.choices, &Choices { api_key, ..Choices::default() }, &variable)
    }

    pub async fn forget_conversations(&self, user: &str) -> Result<()> {
        Ok(self.store.forget_conversations(user).await.map(drop)?)
    }

    /// The config's. A variable that is not set matters only if no flag takes the place of its setting.
    fn choices(&self, flags: &Choices) -> Result<Choices> {
        let model = &self.config().model;
        let read =
            |name: &str, value: &Option<String>, is_replaced: bool| match value.as_deref().map(expand).transpose() {
                Err(cause) if !is_replaced => Err(anyhow!("model.{name} {cause}")),
                value => Ok(value.ok().flatten()),
            };
        let base_url = read("base_url", &model.base_url, flags.base_url.is_some())?;
        let api_key = read("api_key", &model.api_key, flags.api_key.is_some() || flags.base_url.is_some())?;
        // Without its URL, there is no telling where the key belongs.
        let api_key = api_key.filter(|_| base_url.is_some() || model.base_url.is_none());
        Ok(Choices { model: read("model", &model.model, flags.model.is_some())?, base_url, api_key })
    }
}

impl Journal for SavedConversation {
    fn append<'a>(&'a mut self, entries: &'a [String]) -> BoxFuture<'a, Result<(), String>> {
        Box::pin(async {
            self.store.extend_conversation(&mut self.conversation, entries).await.map_err(|error| error.to_string())
        })
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}
