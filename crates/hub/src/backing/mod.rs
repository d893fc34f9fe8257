//! Where the config document is kept: in a file, or in a team's database. Every reader and writer goes through here.

mod database;
mod file;
mod profiles;
mod settings;
mod transfer;

use std::path::Path;

use anyhow::Result;
use toolbay_config::{Config, Draft};
use toolbay_store::Store;

use self::{database::PLACE, file::InFile};
pub use self::{
    database::{InDatabase, within},
    profiles::read_profile_names,
    settings::with_secrets,
    transfer::{ConfigCopy, Pushed},
};
use crate::{EditError, Home};

pub enum Backing {
    File(InFile),
    Database(InDatabase),
}

/// Changes whenever what it is taken of does. A missing file has none.
#[derive(Clone, Default, PartialEq)]
pub struct Stamp(Option<String>);

/// The document as it stands.
#[derive(Default)]
pub struct Reading {
    pub stamp: Stamp,
    /// Absent if the reader has seen this stamp.
    pub config: Option<Result<Config>>,
    /// Says that the local file has been edited, where that has no effect.
    pub idle_edit: Option<String>,
}

impl Stamp {
    /// Two saves in one tick of the clock may have the same size and times, but the second is a new file.
    fn of(file: &Path) -> Self {
        let stamp = |metadata| format!("{} {:?}", toolbay_builtins::stamp(&metadata), file_id::get_file_id(file).ok());
        Self(std::fs::metadata(file).ok().map(stamp))
    }

    pub fn exists(&self) -> bool {
        self.0.is_some()
    }
}

impl Backing {
    pub async fn open(home: &Home) -> Result<Self> {
        Ok(match home.is_config_in_database() {
            true => Self::Database(InDatabase::open(home).await?),
            false => Self::File(InFile::open(home).await?),
        })
    }

    /// The home's, of which a process needs only one.
    pub async fn store(&self) -> Result<Store> {
        match self {
            Self::File(file) => file.get_store().await,
            Self::Database(database) => Ok(database.store.clone()),
        }
    }

    /// The first reading, with its warnings logged, and with the config taken out of it.
    pub async fn load(&self) -> Result<(Config, Reading)> {
        let (config, reading) = match self {
            Self::File(file) => file.load().await?,
            Self::Database(database) => database.load().await?,
        };
        config.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        reading.idle_edit.iter().for_each(|warning| tracing::warn!("{warning}"));
        Ok((config, reading))
    }

    /// Cheap. While it stays the same, there is nothing new to read.
    pub async fn news(&self) -> Result<Stamp> {
        match self {
            Self::File(file) => file::stamp(&file.home).await,
            Self::Database(database) => database.news().await,
        }
    }

    /// It fails only if it cannot look. What is wrong with the document is in the reading.
    pub async fn read(&self, seen: &Stamp) -> Result<Reading> {
        match self {
            Self::File(file) => file.read(seen).await,
            Self::Database(database) => database.read(seen).await,
        }
    }

    /// Makes the change on the document as it then stands, which may take several tries.
    pub async fn edit(&self, may_be_new: bool, change: impl Change) -> Result<(), EditError> {
        match self {
            Self::File(file) => file::edit(&file.home, may_be_new, change).await,
            Self::Database(database) => database.edit(change).await,
        }
    }

    pub async fn close(self) {
        if let Self::Database(database) = self {
            database.store.close().await;
        }
    }
}

pub trait Change: Fn(&Draft) -> Result<(), EditError> + Send + Sync + 'static {}

impl<F: Fn(&Draft) -> Result<(), EditError> + Send + Sync + 'static> Change for F {}

impl Home {
    pub fn is_config_in_database(&self) -> bool {
        Self::database_url().is_some() && !self.has_fixed_config()
    }

    /// For messages.
    pub fn config_place(&self) -> String {
        if self.is_config_in_database() { PLACE.into() } else { self.config_file().display().to_string() }
    }

    /// Reads the config and logs its warnings. Only the home's own file may be missing.
    pub async fn config(&self) -> Result<Config> {
        Ok(self.read_config().await?.0)
    }

    pub(crate) async fn read_config(&self) -> Result<(Config, Reading)> {
        let backing = Backing::open(self).await?;
        let loaded = backing.load().await;
        backing.close().await;
        loaded
    }

    /// A team's database gets its config from whichever command is the first, even one that needs none.
    pub async fn store(&self) -> Result<Store> {
        if !self.is_config_in_database() {
            return self.open_store().await;
        }
        let database = InDatabase::open(self).await?;
        if let Err(error) = database.seed().await {
            tracing::warn!("{error:#}");
        }
        Ok(database.store)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_that_are_saved_in_one_tick_have_different_stamps() {
        for _ in 0..20 {
            let files = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
            assert!(Stamp::of(files[0].path()) != Stamp::of(files[1].path()));
        }
    }
}
