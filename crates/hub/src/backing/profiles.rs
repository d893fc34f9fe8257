//! Detects deleted profiles, so that their keys never reach a later profile of the same name. A config file is compared
//! with the names that the database recorded at its last read, by any process.

use std::path::PathBuf;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::task::spawn_blocking;
use toolbay_config::Config;
use toolbay_gateway::DEFAULT_PROFILE;
use toolbay_store::{ProfileNames, Store};

use super::within;
use crate::{Home, editing::LOCK_TIME};

/// Omits `default`, which cannot be deleted.
pub fn get_profile_names(config: &Config) -> ProfileNames {
    config.profiles.iter().map(|profile| profile.name.clone()).filter(|name| name != DEFAULT_PROFILE).collect()
}

/// Returns `None` if the file is missing or does not parse.
pub async fn read_profile_names(file: PathBuf) -> Option<ProfileNames> {
    let config = spawn_blocking(move || file.is_file().then(|| Config::load(&file).ok())?).await.ok()??;
    Some(get_profile_names(&config))
}

/// The profiles of the config file that a gateway follows.
#[derive(Default)]
pub struct ProfileTracker {
    last_names: Mutex<ProfileNames>,
    /// Profiles that were deleted while the database could not be written.
    unrecorded_deletions: Mutex<ProfileNames>,
}

impl ProfileTracker {
    pub fn set_names(&self, config: &Config) {
        *self.last_names.lock() = get_profile_names(config);
    }

    pub fn get_names(&self) -> ProfileNames {
        self.last_names.lock().clone()
    }

    /// Returns an error if the config with these `names` must not be applied yet. A database failure delays no other.
    pub async fn record_names(&self, home: &Home, store: &Store, names: ProfileNames) -> Result<()> {
        let unrecorded = self.unrecorded_deletions.lock().clone();
        let recording = async {
            if unrecorded.is_empty() && store.get_recorded_profiles(home.get_config_source()).await? == names {
                return Ok(());
            }
            record_file(home, store, &unrecorded).await
        };
        let result = within(LOCK_TIME, recording).await;
        let mut last_names = self.last_names.lock();
        let mut unrecorded = self.unrecorded_deletions.lock();
        match result {
            Ok(()) => unrecorded.clear(),
            Err(error) if !unrecorded.is_disjoint(&names) => {
                return Err(error).context("cannot invalidate the keys of a deleted profile whose name is reused");
            }
            Err(error) => {
                tracing::warn!("cannot record the config's profiles: {error}");
                unrecorded.extend(last_names.difference(&names).cloned());
            }
        }
        *last_names = names;
        Ok(())
    }
}

impl Home {
    /// Brings keys up to date with the config file, for a command that may be the first to read it since an edit.
    pub(crate) async fn record_profiles(&self, store: &Store) -> toolbay_store::Result<()> {
        record_file(self, store, &ProfileNames::new()).await
    }
}

/// Reads the file after the record, so that a stale read never counts as a deletion. A file that is missing or does
/// not parse deletes nothing.
async fn record_file(home: &Home, store: &Store, earlier_deletions: &ProfileNames) -> toolbay_store::Result<()> {
    if home.has_fixed_config() || home.is_config_in_database() {
        return Ok(());
    }
    loop {
        let recorded = store.get_recorded_profiles(home.get_config_source()).await?;
        let current = read_profile_names(home.config_file().into()).await.unwrap_or_else(|| recorded.clone());
        let deleted = &(&recorded - &current) | earlier_deletions;
        let is_current = current == recorded && deleted.is_empty();
        if is_current || store.record_profiles(home.get_config_source(), &recorded, &current, &deleted).await? {
            return Ok(());
        }
    }
}
