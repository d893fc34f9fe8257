//! What an endpoint says of its models: which there are, and how much one takes in.

use std::time::Duration;

use reqwest::Method;
use toolbay_wire::{Json, Object};

use super::{Body, Failure, Kind, Provider};

const LIST_TIME: Duration = Duration::from_secs(10);
const NAMED_CHOICES: usize = 40;
/// As vLLM, DeepSeek, OpenRouter and Ollama, and llama.cpp (under `meta`) name it.
const WINDOW_KEYS: [&str; 4] = ["max_model_len", "context_window", "context_length", "n_ctx"];

#[derive(Clone, Copy)]
pub struct ReportedWindow {
    pub tokens: usize,
    /// Whether the endpoint is Ollama, which truncates a longer prompt where others return an error.
    pub truncates_prompts: bool,
}

impl Provider {
    /// The model that was named, or else the endpoint's only one.
    pub async fn model(&mut self) -> Result<String, Failure> {
        if let Some(model) = &self.endpoint.model {
            return Ok(model.clone());
        }
        let hint = "hint: name one with --model, or as `model` under `model` in the config";
        let mut names = self.model_names().await?;
        names.sort();
        let cause = match &names[..] {
            [only] => return Ok(self.endpoint.model.insert(only.clone()).clone()),
            [] => format!("lists no models\n{hint}"),
            _ if names.len() > NAMED_CHOICES => {
                format!("has {} models: {}, …\n{hint}", names.len(), names[..NAMED_CHOICES].join(", "))
            }
            _ => format!("has several models: {}\n{hint}", names.join(", ")),
        };
        Err(Failure::new(Kind::Final, format!("{} {cause}", self.endpoint.shown())))
    }

    pub async fn model_names(&self) -> Result<Vec<String>, Failure> {
        let listed = self.list("models", "data").await.map_err(|failure| self.explained(failure))?;
        Ok(listed.iter().filter_map(|model| Some(model.text("id")?.into_owned())).collect())
    }

    /// The context window, if the endpoint tells it. Ollama does only for a model that it has loaded.
    pub async fn window(&self) -> Option<ReportedWindow> {
        let model = self.endpoint.model.as_deref().filter(|_| !self.endpoint.is_a_vendors())?;
        let is_named = |entry: &&Object| {
            ["id", "name"]
                .into_iter()
                .filter_map(|key| entry.text(key))
                .any(|name| name.trim_end_matches(":latest") == model.trim_end_matches(":latest"))
        };
        let window_in = |all: &[Object]| {
            // A server with one model takes any name for it.
            let entry = all.iter().find(is_named).or(all.first().filter(|_| all.len() == 1))?;
            let places = [entry.clone(), entry.object("meta").unwrap_or_default()];
            places
                .iter()
                .flat_map(|place| WINDOW_KEYS.map(|key| place.get(key)?.as_number::<u64>()))
                .flatten()
                .find(|tokens| *tokens > 0)
        };
        let listed = self.list("models", "data").await.ok()?;
        let may_be_ollama = listed.iter().any(|entry| entry.text("id").is_some_and(|id| id.contains(':')));
        let (tokens, truncates_prompts) = match window_in(&listed) {
            None if may_be_ollama => (window_in(&self.list("/api/ps", "models").await.ok()?)?, true),
            tokens => (tokens?, false),
        };
        Some(ReportedWindow { tokens: usize::try_from(tokens.min(u32::MAX.into())).ok()?, truncates_prompts })
    }

    async fn list(&self, path: &str, key: &str) -> Result<Vec<Object>, Failure> {
        let response = self.send(self.request(Method::GET, path).await?.timeout(LIST_TIME), LIST_TIME).await?;
        let listing = toolbay_reply::object(Body::new(response).whole().await?)?;
        Failure::within(&listing)
            .map_or_else(|| Ok(listing.items(key).iter().filter_map(Json::as_object).collect()), Err)
    }
}
