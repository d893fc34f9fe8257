//! Turns text into vectors that lie close together when the meanings do.

mod choice;
mod encoder;
mod endpoint;
mod hub;
#[cfg(test)]
mod tests;
mod tokenizer;
mod vectors;
mod workers;

use std::{error::Error, path::PathBuf, pin::Pin};

use reqwest::{Client, Url};
use secrecy::SecretString;

pub use self::{
    choice::{Embedding, is_multilingual},
    vectors::Vectors,
};
use self::{encoder::Encoder, endpoint::Endpoint, hub::Hub, workers::Workers};

/// A model that is ready for use. Dropping any of its futures stops the work behind it.
pub struct Embedder {
    identity: String,
    backend: Backend,
}

enum Backend {
    Local(Workers),
    Remote(Endpoint),
}

/// Where a model comes from.
#[derive(Clone, Debug)]
pub enum Source {
    /// A Hugging Face repository. `endpoint` is a mirror, and wins over `HF_ENDPOINT`.
    Hub {
        model: String,
        endpoint: Option<String>,
    },
    Folder(PathBuf),
    /// An OpenAI-compatible API, by its base URL, such as `https://api.openai.com/v1`.
    Endpoint {
        url: Url,
        model: Option<String>,
        key: Option<SecretString>,
    },
}

/// Gives the client for a URL, which must follow no redirect to another origin.
pub type Http = fn(&Url) -> Pin<Box<dyn Future<Output = Result<Client, String>> + Send>>;

impl Embedder {
    /// `on_download` hears the bytes done and their total, which is 0 until it is known, and only if there is
    /// something to fetch.
    pub async fn open(
        source: &Source,
        http: Http,
        on_download: &(dyn Fn(u64, u64) + Send + Sync),
    ) -> Result<Self, String> {
        let (folder, version) = match source {
            Source::Endpoint { url, model, key } => {
                let endpoint = Endpoint::new(url, model.clone(), key.clone(), http).await?;
                return Ok(Self { identity: endpoint.identity(), backend: Backend::Remote(endpoint) });
            }
            Source::Folder(folder) => (folder.clone(), None),
            Source::Hub { model, endpoint } => {
                let hub = Hub::new(model, endpoint.as_deref(), http, |name| std::env::var(name).ok())?;
                let snapshot = hub.snapshot(on_download).await?;
                let commit = snapshot.file_name().unwrap_or_default().display();
                let version = format!("{model}@{commit}");
                (snapshot, Some(version))
            }
        };
        blocking(move || {
            let encoder = Encoder::load(&folder, version)
                .map_err(|cause| format!("the embedding model in {} cannot be used: {cause}", folder.display()))?;
            Ok(Self { identity: encoder.identity.clone(), backend: Backend::Local(Workers::new(encoder)) })
        })
        .await
    }

    /// Vectors may be compared only if this was the same when they were made.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// A unit vector for each text, or zeros for one that an endpoint refuses.
    pub async fn passages(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>, String> {
        match &self.backend {
            Backend::Local(workers) => workers.passages(texts).await,
            Backend::Remote(endpoint) => endpoint.passages(&texts).await,
        }
    }

    /// A unit vector, which never waits for passages.
    pub async fn query(&self, text: &str) -> Result<Vec<f32>, String> {
        match &self.backend {
            Backend::Local(workers) => workers.query(text.to_owned()).await,
            Backend::Remote(endpoint) => endpoint.query(text).await,
        }
    }
}

/// Keeps file work off the runtime's only thread.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, String> + Send + 'static) -> Result<T, String> {
    tokio::task::spawn_blocking(work).await.map_err(|error| error.to_string())?
}

/// `None` for a vector with no direction: empty, all zeros, or not numbers.
fn unit(mut vector: Vec<f32>) -> Option<Vec<f32>> {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    vector.iter_mut().for_each(|value| *value /= length);
    length.is_normal().then_some(vector)
}

/// The deepest cause, without the URL, which may hold a secret.
fn cause_of(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
