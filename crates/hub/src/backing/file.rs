//! The config in a file, which editors change too.

use std::{io, time::Instant};

use anyhow::Result;
use tokio::{sync::OnceCell, task::spawn_blocking};
use toolbay_config::Config;
use toolbay_store::{Store, shared_file};

use super::{
    Change, Reading, Stamp,
    profiles::{ProfileTracker, get_profile_names},
};
use crate::{
    EditError, Home,
    editing::{LOCK_TIME, changed},
};

pub struct InFile {
    pub home: Home,
    store: OnceCell<Store>,
    profiles: ProfileTracker,
}

impl InFile {
    pub async fn open(home: &Home) -> Result<Self> {
        home.ensure_not_moved().await?;
        Ok(Self { home: home.clone(), store: OnceCell::new(), profiles: ProfileTracker::default() })
    }

    pub async fn load(&self) -> Result<(Config, Reading)> {
        let home = self.home.clone();
        let (stamp, config) = spawn_blocking(move || (Stamp::of(home.config_file()), home.local_config())).await?;
        let config = config?;
        self.profiles.set_names(&config);
        Ok((config, Reading { stamp, ..Reading::default() }))
    }

    /// From the first call on, each config that is read also has its profiles recorded.
    pub async fn get_store(&self) -> Result<Store> {
        let store = self.store.get_or_try_init(|| self.home.store()).await?;
        self.profiles.record_names(&self.home, store, self.profiles.get_names()).await?;
        Ok(store.clone())
    }

    pub async fn read(&self, seen: &Stamp) -> Result<Reading> {
        let (stamp, file) = (stamp(&self.home).await?, self.home.config_file().to_owned());
        let config = if stamp == *seen { None } else { Some(spawn_blocking(move || Ok(Config::load(&file)?)).await?) };
        if let (Some(Ok(config)), Some(store)) = (&config, self.store.get()) {
            self.profiles.record_names(&self.home, store, get_profile_names(config)).await?;
        }
        Ok(Reading { stamp, config, idle_edit: None })
    }
}

pub async fn stamp(home: &Home) -> Result<Stamp> {
    let file = home.config_file().to_owned();
    Ok(spawn_blocking(move || Stamp::of(&file)).await?)
}

pub async fn edit(home: &Home, may_be_new: bool, change: impl Change) -> Result<(), EditError> {
    let (file, deadline) = (home.config_file().to_owned(), Instant::now() + LOCK_TIME);
    let write = move || {
        let mut outcome = Ok(());
        let is_late = || Instant::now() > deadline;
        shared_file::update(&file, is_late, |text| {
            let changed = changed(text, &file, may_be_new, &change);
            let new_text = changed.as_ref().ok().cloned();
            outcome = changed.map(drop);
            Ok(new_text)
        })?;
        outcome
    };
    spawn_blocking(write).await.map_err(io::Error::other)?
}
