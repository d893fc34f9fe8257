//! The config in a team's database. The local file gives it its start, and after that counts only when it is pushed.

use std::{io, path::Path, time::Duration};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use tokio::{task::spawn_blocking, time::timeout};
use toolbay_config::{Config, Problem};
use toolbay_store::{Store, StoredConfig, Topic};

use super::{Change, Reading, Stamp, file, profiles::get_profile_names};
use crate::{
    EditError, Home,
    editing::{LOCK_TIME, changed},
};

pub const PLACE: &str = "the config in the database";
const DIGEST_BYTES: usize = 32;
/// A copy from longer ago passes for one that has been edited.
const KEPT_DIGESTS: usize = 1000;

pub struct InDatabase {
    pub home: Home,
    pub store: Store,
}

impl InDatabase {
    pub async fn open(home: &Home) -> Result<Self> {
        Ok(Self { home: home.clone(), store: home.open_store().await? })
    }

    /// Of processes that race to do this, the first wins.
    pub async fn seed(&self) -> Result<()> {
        if within(LOCK_TIME, self.store.has_config()).await? {
            return Ok(());
        }
        let local =
            self.read_local().await.context("the database has no config yet, and cannot start with this one")?;
        let (file, has_file) = (self.home.config_file(), local.is_some());
        let document = local.map_or_else(initial, Ok)?;
        if self.save(StoredConfig { pushed: document.clone(), ..StoredConfig::default() }, document).await? {
            let source = if has_file { file.display().to_string() } else { "the initial config".into() };
            tracing::info!("copied {source} into the database. From now on that copy counts: see `toolbay config`");
        }
        Ok(())
    }

    /// Returns the content of the local config file, or `None` if there is none. An invalid one is an error.
    async fn read_local(&self) -> Result<Option<Vec<u8>>> {
        let home = self.home.clone();
        let read_valid = move || {
            let Some(file) = home.has_local_config().then(|| home.config_file()) else { return Ok(None) };
            let document = Config::read(file)?;
            Config::from_bytes(&document, file)?;
            Ok(Some(document))
        };
        spawn_blocking(read_valid).await?
    }

    /// For a home that has moved in. Its config takes the place of one that only a replica without a file has given.
    pub async fn take_in_local(&self) -> Result<()> {
        let (stored, file) = (self.seeded().await?, self.home.config_file());
        if stored.revision == 1
            && stored.document == initial()?
            && let Some(document) = self.read_local().await?
            && document != stored.document
            && self.save(StoredConfig { pushed: document.clone(), ..stored }, document).await?
        {
            tracing::info!("copied {} into the database, in place of the initial config", file.display());
        }
        self.reading_of(&self.seeded().await?).await.idle_edit.inspect(|warning| tracing::warn!("{warning}"));
        Ok(())
    }

    pub async fn stored(&self) -> toolbay_store::Result<Option<StoredConfig>> {
        within(LOCK_TIME, self.store.config(&self.home.vault())).await
    }

    pub async fn seeded(&self) -> Result<StoredConfig> {
        self.seed().await?;
        self.stored()
            .await
            .transpose()
            .context("the database has lost its config")?
            .context(format!("cannot read {PLACE}"))
    }

    /// Puts `document` in the place of the one in `stored`, unless another writer has been faster.
    pub async fn save(&self, mut stored: StoredConfig, document: Vec<u8>) -> toolbay_store::Result<bool> {
        stored.digests.splice(..0, Sha256::digest(&document));
        stored.digests.truncate(KEPT_DIGESTS * DIGEST_BYTES);
        let deleted_profiles = match (parse(&stored.document), parse(&document)) {
            (Ok(before), Ok(after)) => &get_profile_names(&before) - &get_profile_names(&after),
            _ => Default::default(),
        };
        let config = StoredConfig { document, ..stored };
        within(LOCK_TIME, self.store.save_config(&config, &deleted_profiles, &self.home.vault())).await
    }

    pub async fn load(&self) -> Result<(Config, Reading)> {
        let stored = self.seeded().await?;
        Ok((parse(&stored.document)?, self.reading_of(&stored).await))
    }

    pub async fn news(&self) -> Result<Stamp> {
        let version = within(LOCK_TIME, self.store.version(Topic::Config)).await?;
        Ok(Stamp(Some(format!("{version} {:?}", file::stamp(&self.home).await?.0))))
    }

    pub async fn read(&self, seen: &Stamp) -> Result<Reading> {
        let stored = match self.stored().await {
            Ok(Some(stored)) => stored,
            Ok(None) => return Ok(unusable("the database has lost its config: `toolbay config push` gives it one")),
            Err(error @ toolbay_store::Error::SealingKey { .. }) => return Ok(unusable(error)),
            Err(error) => return Err(error.into()),
        };
        let reading = self.reading_of(&stored).await;
        Ok(Reading { config: (reading.stamp != *seen).then(|| Ok(parse(&stored.document)?)), ..reading })
    }

    pub async fn edit(&self, change: impl Change) -> Result<(), EditError> {
        let trying = async {
            loop {
                let stored = self.seeded().await.map_err(|error| io::Error::other(format!("{error:#}")))?;
                let text = Config::decode(&stored.document, Path::new(PLACE)).map_err(EditError::Broken)?;
                let text = changed(&text, Path::new(PLACE), false, &change)?;
                if self.save(stored, text.into()).await.map_err(io::Error::other)? {
                    return Ok(());
                }
            }
        };
        timeout(LOCK_TIME, trying).await.map_err(|_| too_slow(LOCK_TIME))?
    }

    async fn reading_of(&self, stored: &StoredConfig) -> Reading {
        let file = self.home.config_file().to_owned();
        let local = spawn_blocking(move || file.is_file().then(|| Config::read(&file).ok())?).await.ok().flatten();
        let idle_edit = local.filter(|local| !has_held(stored, local)).map(|_| {
            let (file, push) = (self.home.config_file().display(), self.home.command_line(&["config", "push"]));
            format!("what is in {file} has no effect, since the config is in the database. `{push}` puts it there")
        });
        Reading { stamp: Stamp(Some(hex::encode(Sha256::digest(&stored.document)))), config: None, idle_edit }
    }
}

fn initial() -> Result<Vec<u8>> {
    Ok(changed("", Path::new(PLACE), true, |_| Ok(()))?.into_bytes())
}

pub fn parse(document: &[u8]) -> Result<Config, Problem> {
    Config::from_bytes(document, Path::new(PLACE))
}

/// Whether the config has ever been this very document, which therefore has no edits of its own.
pub fn has_held(stored: &StoredConfig, document: &[u8]) -> bool {
    let digest = Sha256::digest(document);
    stored.digests.chunks(DIGEST_BYTES).any(|held| *held == digest[..])
}

/// For a query, which a database that has gone silent would never end.
pub async fn within<T>(
    time: Duration,
    query: impl Future<Output = toolbay_store::Result<T>>,
) -> toolbay_store::Result<T> {
    timeout(time, query).await.map_err(|_| too_slow(time))?
}

fn too_slow(time: Duration) -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, format!("the database has not answered in {} s", time.as_secs()))
}

fn unusable(cause: impl std::fmt::Display) -> Reading {
    Reading { config: Some(Err(anyhow::anyhow!("{cause}"))), ..Reading::default() }
}
