//! Finds a model in Hugging Face's cache, and fetches what is missing.

mod blob;
mod cache;
mod remote;

use std::{path::PathBuf, time::Duration};

use futures_util::future::try_join_all;
use reqwest::Url;
use tokio::time::{Instant, sleep};

use self::{
    blob::Writer,
    cache::{Cache, Claim},
    remote::{Listing, Remote},
};
use super::{
    Http, blocking,
    encoder::{Settings, files},
};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const MIRROR_HINT: &str = "hint: to use a mirror such as https://hf-mirror.com, set HF_ENDPOINT, or `hf_endpoint` in \
                           the docs server's entry or `toolSearch`";
const STALL_TIME: Duration = Duration::from_secs(30);
const LOCK_POLL: Duration = Duration::from_millis(100);

pub struct Hub {
    model: String,
    endpoint: String,
    cache: Cache,
    remote: Remote,
    is_offline: bool,
}

type Progress<'a> = &'a (dyn Fn(u64, u64) + Send + Sync);

impl Hub {
    /// `variable` reads the environment.
    pub fn new(
        model: &str,
        endpoint: Option<&str>,
        http: Http,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, String> {
        if model.split('/').count() > 2 || !model.split('/').all(is_plain_name) {
            return Err(format!("`{model}` is not the name of a Hugging Face model, which looks like `owner/model`"));
        }
        let variable =
            |name: &str| variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let endpoint = endpoint.map(str::to_owned).or_else(|| variable("HF_ENDPOINT"));
        let is_on = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
        let stall_time = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok());
        let endpoint = endpoint.unwrap_or_else(|| DEFAULT_ENDPOINT.to_owned());
        let token_variable = choose_token_variable(&endpoint);
        Ok(Self {
            model: model.to_owned(),
            endpoint,
            cache: Cache::locate(model, variable)?,
            remote: Remote {
                http,
                token: variable(token_variable).map(Into::into),
                token_variable,
                stall_time: stall_time.map_or(STALL_TIME, |seconds| Duration::from_secs(seconds.into())),
            },
            is_offline: variable("HF_HUB_OFFLINE").or_else(|| variable("TRANSFORMERS_OFFLINE")).is_some_and(is_on),
        })
    }

    /// The folder with the model's files, which is named after their commit.
    pub async fn snapshot(&self, on_download: Progress<'_>) -> Result<PathBuf, String> {
        let (model, is_offline) = (&self.model, self.is_offline);
        if let Some(snapshot) = self.on_disk(move |cache| Ok(cache.find(is_offline))).await? {
            return Ok(snapshot);
        }
        if is_offline {
            return Err(format!(
                "the embedding model {model} is not in {}, and offline mode is on\n\
                 hint: unset HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE once, or set `embedding` to a folder with the model",
                self.cache.root.display()
            ));
        }
        on_download(0, 0);
        let failed = |cause| format!("could not download the embedding model {model}: {cause}\n{MIRROR_HINT}");
        let (commit, mut listings) = self.list().await.map_err(failed)?;
        let total = listings.iter().filter_map(|listing| listing.size).fold(0, u64::saturating_add);
        let mut done = 0;
        // The settings come first, so that a model which cannot run is refused before its large files are fetched.
        listings
            .sort_by_key(|listing| [files::TOKENIZER, files::WEIGHTS].iter().position(|&name| name == listing.name));
        for listing in listings {
            if listing.name == files::TOKENIZER {
                let snapshot = self.cache.snapshot(&commit);
                let settings = blocking(move || Settings::read(&snapshot)).await;
                settings.map_err(|cause| format!("the embedding model {model} cannot be used: {cause}"))?;
            }
            let report = |bytes: u64| on_download(bytes.saturating_add(done).min(total), total);
            self.fetch(&commit, &listing, &report)
                .await
                .map_err(|cause| failed(format!("{}: {cause}", listing.name)))?;
            done = done.saturating_add(listing.size.unwrap_or_default());
        }
        on_download(total, total);
        self.on_disk(move |cache| cache.publish(&commit)).await
    }

    /// The newest commit, and those of its files that the encoder reads.
    async fn list(&self) -> Result<(String, Vec<Listing>), String> {
        let unknown = "the hub has no such model";
        let commit = self.remote.list(self.url("main", files::CONFIG)?, files::CONFIG).await?.ok_or(unknown)?.commit;
        let names = [files::REQUIRED.as_slice(), &files::OPTIONAL].concat();
        let list = async |name| self.remote.list(self.url(&commit, name)?, name).await;
        let found = try_join_all(names.iter().copied().map(list).collect::<Vec<_>>()).await?;
        let mut listings = Vec::new();
        for (name, listing) in names.into_iter().zip(found) {
            match listing {
                Some(listing) => listings.push(listing),
                None if files::REQUIRED.contains(&name) => return Err(format!("it has no {name}")),
                None => {
                    let commit = commit.clone();
                    self.on_disk(move |cache| cache.note_absent(&commit, name)).await?;
                }
            }
        }
        Ok((commit, listings))
    }

    async fn fetch(&self, commit: &str, listing: &Listing, report: &(dyn Fn(u64) + Sync)) -> Result<(), String> {
        let (mut seen, mut grew) = (0, Instant::now());
        let lock = loop {
            let (commit, listing) = (commit.to_owned(), listing.clone());
            match self.on_disk(move |cache| cache.claim(&commit, &listing)).await? {
                Claim::Present => return Ok(()),
                Claim::Ours(lock) => break lock,
                Claim::Theirs { bytes } if bytes != seen => (seen, grew) = (bytes, Instant::now()),
                // The other process may be suspended. The lock only saves work, so it is safe to go on without it.
                Claim::Theirs { .. } if grew.elapsed() > self.remote.stall_time => break None,
                Claim::Theirs { .. } => {}
            }
            report(seen);
            sleep(LOCK_POLL).await;
        };
        let writer = Writer::start(self.cache.clone(), commit.to_owned(), listing.clone(), lock);
        self.remote.download(listing, &writer, report).await?;
        writer.finish().await
    }

    fn url(&self, revision: &str, name: &str) -> Result<Url, String> {
        let url =
            Url::parse(&format!("{}/{}/resolve/{revision}/{name}", self.endpoint.trim_end_matches('/'), self.model));
        let url = url.ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        url.ok_or_else(|| "the hub's address must be a URL that starts with https:// or http://".into())
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Cache) -> std::io::Result<T> + Send + 'static,
    ) -> Result<T, String> {
        let cache = self.cache.clone();
        blocking(move || work(&cache).map_err(|error| cache.unwritable(&error))).await
    }
}

/// `HF_TOKEN` is a credential for Hugging Face's account, which a mirror must not get.
pub(super) fn choose_token_variable(endpoint: &str) -> &'static str {
    let is_hugging_face = Url::parse(endpoint).is_ok_and(|url| url.origin().ascii_serialization() == DEFAULT_ENDPOINT);
    if is_hugging_face { "HF_TOKEN" } else { "TOOLBAY_HF_MIRROR_TOKEN" }
}

/// Whether it is safe as one part of a path or a URL.
fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
}
