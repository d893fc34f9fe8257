//! The folder that holds the config and all state.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};
use tokio::task::spawn_blocking;
use toolbay_config::Config;
use toolbay_store::{KEY_VARIABLE, Store, Vault, ensure_not_moved};

use crate::metatool;

pub(crate) const DATABASE_VARIABLE: &str = "TOOLBAY_DATABASE_URL";

#[derive(Clone)]
pub struct Home {
    folder: PathBuf,
    config_file: PathBuf,
    config_source: String,
    config_was_named: bool,
    folder_was_named: bool,
    /// Takes the place of the file.
    fixed_config: Option<Arc<Config>>,
}

impl Home {
    /// `TOOLBAY_HOME`, or the platform's folder for a user's settings. `config_file` replaces the config in it.
    pub fn locate(config_file: Option<&Path>) -> Result<Self> {
        let variable = std::env::var_os("TOOLBAY_HOME").filter(|folder| !folder.is_empty());
        let folder = match &variable {
            Some(folder) => std::path::absolute(folder)?,
            None => {
                let platform = etcetera::base_strategy::choose_native_strategy().context("set TOOLBAY_HOME")?;
                // On macOS the folder for settings is for property lists; Application Support is the one for data.
                if cfg!(target_os = "macos") { platform.data_dir() } else { platform.config_dir() }.join("toolbay")
            }
        };
        let named = config_file.map(std::path::absolute).transpose()?;
        let named_file = named.as_deref().map(resolve_directory);
        let other_file = named_file.filter(|file| *file != resolve_directory(&folder.join("config.json")));
        let config_source = other_file.map(|file| hex::encode(Sha256::digest(file.as_os_str().as_encoded_bytes())));
        Ok(Self {
            config_source: config_source.unwrap_or_default(),
            config_was_named: named.is_some(),
            folder_was_named: variable.is_some(),
            config_file: named.unwrap_or_else(|| folder.join("config.json")),
            folder,
            fixed_config: None,
        })
    }

    pub(crate) fn with_fixed_config(self, config: Config) -> Self {
        Self { fixed_config: Some(Arc::new(config)), ..self }
    }

    pub(crate) fn has_fixed_config(&self) -> bool {
        self.fixed_config.is_some()
    }

    pub fn config_file(&self) -> &Path {
        &self.config_file
    }

    /// Distinguishes the config files that share this home. Empty for its own, and for a config in PostgreSQL.
    pub(crate) fn get_config_source(&self) -> &str {
        if self.is_config_in_database() { "" } else { &self.config_source }
    }

    /// Identifies a server's entry across edits of its launch settings.
    pub(crate) fn get_config_entry(&self, server_name: &str) -> String {
        hex::encode(Sha256::digest(format!("{}/{server_name}", self.get_config_source())))
    }

    /// Whether `--config` chose it.
    pub fn is_config_named(&self) -> bool {
        self.config_was_named
    }

    /// For a person to paste into a shell, with this config.
    pub fn command_line(&self, words: &[&str]) -> String {
        let file = self.config_file.to_string_lossy();
        let flag = self.config_was_named.then_some(["--config", &*file]).into_iter().flatten();
        ["toolbay"].into_iter().chain(words.iter().copied()).chain(flag).map(quoted).collect::<Vec<_>>().join(" ")
    }

    /// The folder, if `TOOLBAY_HOME` chose it.
    pub fn named_folder(&self) -> Option<&Path> {
        self.folder_was_named.then_some(&self.folder)
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// The lines that were typed into `toolbay chat`.
    pub fn chat_history_file(&self) -> PathBuf {
        self.folder.join("chat-history.txt")
    }

    /// Where a gateway runs that no client's folder may matter to. It is empty, so a server given `.` reaches nothing.
    pub fn neutral_folder(&self) -> PathBuf {
        self.folder.join("work")
    }

    /// Where commands run by default: the working directory, or the user's home in place of the neutral folder.
    pub(crate) fn commands_folder(&self) -> io::Result<PathBuf> {
        let current = std::env::current_dir()?;
        let is_neutral = fs::canonicalize(self.neutral_folder()).ok() == Some(fs::canonicalize(&current)?);
        Ok(std::env::home_dir().filter(|_| is_neutral).unwrap_or(current))
    }

    pub(crate) fn index_folder(&self) -> PathBuf {
        self.folder.join("index")
    }

    pub(crate) fn vault(&self) -> Vault {
        let given = std::env::var_os(KEY_VARIABLE).map(|key| key.to_string_lossy().into_owned());
        Vault::new(given, self.key_file())
    }

    pub(crate) fn key_file(&self) -> PathBuf {
        self.folder.join("secret.key")
    }

    pub fn database_file(&self) -> PathBuf {
        self.folder.join("state.db")
    }

    /// What another toolbay needs to have the same config.
    pub(crate) fn config_variables(&self) -> impl Iterator<Item = String> {
        let is_needed = |name: &&str| self.is_config_in_database() && std::env::var_os(name).is_some();
        [DATABASE_VARIABLE, KEY_VARIABLE].into_iter().filter(is_needed).map(Into::into)
    }

    /// What no tool may read.
    pub(crate) fn private_paths(&self) -> Vec<PathBuf> {
        vec![self.folder.clone(), self.folder.join("config.json"), self.config_file.clone()]
    }

    pub(crate) fn config_folder(&self) -> &Path {
        self.config_file.parent().unwrap_or(&self.folder)
    }

    /// What this machine has, whether or not a database takes its place.
    pub(crate) fn local_config(&self) -> Result<Config> {
        if let Some(config) = &self.fixed_config {
            return Ok(Config::clone(config));
        }
        if self.config_was_named { Ok(Config::load(&self.config_file)?) } else { self.own_config() }
    }

    /// A file that `--config` names counts even if it is missing, so that this is an error.
    pub(crate) fn has_local_config(&self) -> bool {
        self.config_was_named || !is_absent(&self.config_file)
    }

    /// Whether `--config` names a file that an edit would create.
    pub(crate) fn lacks_named_config(&self) -> bool {
        self.config_was_named && !self.config_file.exists() && !self.is_config_in_database()
    }

    /// For a command that would create a missing one.
    pub async fn config_or_initial(&self) -> Result<Config> {
        if self.lacks_named_config() { Ok(unconfigured()) } else { self.config().await }
    }

    /// A config that was here last time is waited for, since some editors remove a file for a moment as they save it.
    fn own_config(&self) -> Result<Config> {
        let mark = self.folder.join("config.seen");
        if is_absent(&self.config_file) && is_absent(&mark) {
            return Ok(unconfigured());
        }
        let config = Config::load(&self.config_file);
        if config.is_err() && is_absent(&self.config_file) {
            let _another_was_faster = fs::remove_file(&mark);
            return Ok(unconfigured());
        }
        let _there_already = fs::File::create_new(&mark);
        Ok(config?)
    }

    pub fn create(&self) -> Result<()> {
        create_private(&self.folder).with_context(|| format!("cannot use the folder {}", self.folder.display()))
    }

    /// A team's, in place of the one in this folder.
    pub fn database_url() -> Option<String> {
        std::env::var_os(DATABASE_VARIABLE).map(|url| url.to_string_lossy().into_owned()).filter(|url| !url.is_empty())
    }

    /// Returns an error after `toolbay db move`, which leaves the config file as stale as `state.db`.
    pub(crate) async fn ensure_not_moved(&self) -> toolbay_store::Result<()> {
        if Self::database_url().is_some() { Ok(()) } else { ensure_not_moved(&self.database_file()).await }
    }

    pub(crate) async fn open_store(&self) -> Result<Store> {
        let home = self.clone();
        spawn_blocking(move || home.create()).await??;
        if let Some(url) = Self::database_url() {
            return Box::pin(Store::open_url(&url, self.vault()))
                .await
                .with_context(|| format!("cannot open the database of {DATABASE_VARIABLE}"));
        }
        let file = self.database_file();
        Store::open_file(&file).await.with_context(|| format!("cannot open {}", file.display()))
    }
}

/// Resolves symlinks in the directory only: the file itself may be a symlink whose target changes with each edit.
pub(crate) fn resolve_directory(file: &Path) -> PathBuf {
    let directory = file.parent().and_then(|directory| fs::canonicalize(directory).ok());
    directory.map_or_else(|| file.into(), |directory| directory.join(file.file_name().unwrap_or_default()))
}

fn is_absent(file: &Path) -> bool {
    fs::symlink_metadata(file).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

fn quoted(word: &str) -> String {
    match cfg!(windows) {
        true if word.contains(' ') => format!("\"{word}\""),
        true => word.into(),
        false => shlex::try_quote(word).unwrap_or_default().into(),
    }
}

/// Standing in for MetaTool's proxy must not hand a client a shell that it never had.
fn unconfigured() -> Config {
    if metatool::key().is_some() { Config::default() } else { Config::of_builtins() }
}

#[cfg(unix)]
pub(crate) fn create_private(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    const STICKY: u32 = 0o1000;

    fs::create_dir_all(folder)?;
    let mode = fs::metadata(folder)?.permissions().mode();
    // A sticky folder, like /tmp, is meant for everyone, and somebody else's cannot be changed. Our own files in either
    // are private all the same.
    if mode & 0o077 != 0 && mode & STICKY == 0 {
        let _not_ours = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
    }
    Ok(())
}

/// A folder in the user's profile inherits access for that user alone.
#[cfg(windows)]
pub(crate) fn create_private(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}
