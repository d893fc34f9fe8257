//! Changes to the config. Each is made on the document as it then stands, and only if the result is valid.

mod entry;
mod removal;
mod warnings;

use std::{io, path::Path, sync::atomic::Ordering, time::Duration};

use serde_json::Value;
use toolbay_config::{self as config, Config, Draft, Members, PROFILES};

pub use self::entry::{Entry, Shown, Versions, check_name};
use self::removal::ServerRemoval;
use crate::{Home, Hub, backing::Backing, metatool};

pub const LOCK_TIME: Duration = Duration::from_secs(10);
/// What a new config starts as where the servers come from MetaTool.
const WITHOUT_BUILTINS: &str = "{\n  \"mcpServers\": {}\n}\n";

type Result<T> = std::result::Result<T, EditError>;

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("there is no {0}")]
    Missing(String),
    #[error("there is a {0} already")]
    Taken(String),
    #[error("{0} was changed by somebody else meanwhile")]
    Outdated(String),
    #[error("{0}")]
    Invalid(String),
    #[error("the config has to be mended first: {0}")]
    Broken(config::Problem),
    #[error("the server was removed, but its login was not: {0:#}")]
    LoginKept(anyhow::Error),
    #[error("cannot change the config: {0}")]
    Io(#[from] io::Error),
}

impl Hub {
    pub fn show(&self, entry: &Entry, config: &Config) -> Shown {
        let value = entry.path().iter().fold(&config.document, |value, key| &value[key]);
        let shown = match entry {
            _ if value.is_null() => Members::new().into(),
            Entry::Profile(_) => value.clone(),
            Entry::Server(_) | Entry::Model => config::conceal(value).entry,
        };
        Shown { entry: shown, version: self.versions.of(value) }
    }

    /// All of them, or none.
    pub async fn add_entries(&self, entries: Vec<(Entry, Members)>) -> Result<()> {
        self.edit(move |draft| add_all(&entries, draft)).await
    }

    pub async fn patch_entry(&self, entry: Entry, patch: Members, version: Option<String>) -> Result<()> {
        self.check_is_editable(&entry)?;
        let versions = self.versions;
        self.edit(move |draft| {
            let before = entry.find_as_seen(draft, version.as_deref(), versions)?;
            entry.patch(draft, &before, patch.clone())?;
            let after = draft.value(&entry.path());
            // A key must not follow a URL to another provider.
            for (url, key) in [("base_url", "api_key"), ("embedding", "embedding_key")] {
                let is_kept = patch.get(key).is_none_or(|sent| sent == config::MASK);
                if before[url] != after[url] && !after[key].is_null() && is_kept {
                    return Err(EditError::Invalid(format!("a new `{url}` needs its `{key}` anew, or none")));
                }
            }
            Ok(())
        })
        .await
    }

    pub async fn remove_entry(&self, entry: Entry, version: Option<String>) -> Result<()> {
        self.check_is_editable(&entry)?;
        let versions = self.versions;
        if let Entry::Server(name) = entry {
            // In a task of its own, so that a caller that disconnects cannot leave the login behind.
            return tokio::spawn(self.clone().remove_server(name, version)).await.map_err(io::Error::other)?;
        }
        self.edit(move |draft| {
            entry.find_as_seen(draft, version.as_deref(), versions)?;
            match &entry {
                Entry::Profile(name) if !entry.always_exists() => draft.remove(PROFILES, name),
                _ => return Err(EditError::Invalid("this one always exists".into())),
            }
            Ok(())
        })
        .await
    }

    async fn remove_server(self, name: String, version: Option<String>) -> Result<()> {
        let removal = ServerRemoval::new(&self.home, vec![name.clone()]);
        let (entry, versions, edit) = (Entry::Server(name.clone()), self.versions, removal.clone());
        self.edit(move |draft| entry.find_as_seen(draft, version.as_deref(), versions).and_then(|_| edit.apply(draft)))
            .await?;
        if let Some(attempt) = self.login_attempt(&name) {
            attempt.cancel().await;
        }
        removal.take_logins().delete(&self.store, &self.home).await.map_err(EditError::LoginKept)
    }

    /// For the same provider's other host, to which the key may go.
    pub async fn save_base_url(&self, url: String) -> Result<()> {
        let patch = Members::from_iter([("base_url".into(), url.into())]);
        self.edit(move |draft| Entry::Model.patch(draft, &Value::Null, patch.clone())).await
    }

    fn check_is_editable(&self, entry: &Entry) -> Result<()> {
        let Entry::Server(name) = entry else { return Ok(()) };
        match self.config().server(name).is_some_and(|server| server.is_from_metatool) {
            true => Err(EditError::Invalid(format!("the server {name:?} comes from MetaTool: change it there"))),
            false => Ok(()),
        }
    }

    /// The change is in effect when this returns. It is made whole even if the caller stops waiting.
    async fn edit(&self, change: impl Fn(&Draft) -> Result<()> + Send + Sync + 'static) -> Result<()> {
        self.live.backing.edit(!self.live.has_had_file.load(Ordering::Relaxed), change).await?;
        let _followed_later_then = self.reload().await;
        Ok(())
    }
}

/// For commands that run no gateway. Any that is running finds the change by itself.
impl Home {
    /// All of them, or none.
    pub async fn add_entries(&self, entries: Vec<(Entry, Members)>) -> Result<()> {
        self.edit(move |draft| add_all(&entries, draft)).await
    }

    pub async fn patch_entry(&self, entry: Entry, patch: Members) -> Result<()> {
        self.edit(move |draft| entry.patch(draft, &entry.find(draft)?, patch.clone())).await
    }

    pub async fn remove_servers(&self, names: Vec<String>) -> Result<()> {
        let removal = ServerRemoval::new(self, names);
        let edit = removal.clone();
        self.edit(move |draft| edit.apply(draft)).await?;
        let logins = removal.take_logins();
        if logins.is_empty() {
            return Ok(());
        }
        let store = self.store().await.map_err(EditError::LoginKept)?;
        let outcome = logins.delete(&store, self).await;
        store.close().await;
        outcome.map_err(EditError::LoginKept)
    }

    /// A gateway takes it for an error if `--config` names no file.
    pub async fn create_named_config(&self) -> Result<()> {
        if self.lacks_named_config() { self.edit(|_| Ok(())).await } else { Ok(()) }
    }

    async fn edit(&self, change: impl Fn(&Draft) -> Result<()> + Send + Sync + 'static) -> Result<()> {
        self.create().map_err(io::Error::other)?;
        let backing = Backing::open(self).await.map_err(|error| io::Error::other(format!("{error:#}")))?;
        let outcome = backing.edit(!self.config_file().exists(), change).await;
        backing.close().await;
        outcome
    }
}

fn add_all(entries: &[(Entry, Members)], draft: &Draft) -> Result<()> {
    entries.iter().try_for_each(|(entry, members)| entry.add(draft, members))
}

pub fn changed(text: &str, file: &Path, may_be_new: bool, change: impl Fn(&Draft) -> Result<()>) -> Result<String> {
    let text = if text.is_empty() && metatool::key().is_some() { WITHOUT_BUILTINS } else { text };
    if text.is_empty() && !may_be_new {
        let cause = "the file is missing or empty".into();
        return Err(EditError::Broken(config::Problem { file: file.into(), line: None, cause }));
    }
    let problem_before = || Config::parse(text, file).err().filter(|_| !text.is_empty());
    let invalid = |cause| problem_before().map_or(EditError::Invalid(cause), EditError::Broken);
    let draft = Draft::parse(text).map_err(invalid)?;
    change(&draft)?;
    let text = draft.to_string();
    Config::parse(&text, file).map(|_| text).map_err(|problem| invalid(problem.cause))
}
