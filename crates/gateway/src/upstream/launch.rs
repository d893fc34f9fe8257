//! Starts a server's process, with a short list of harmless variables and its own `env`.

use std::{
    ffi::{OsStr, OsString},
    io,
    path::{Path, PathBuf},
    process::Stdio,
};

use secrecy::ExposeSecret;
use tokio::process::Command;

use crate::{Children, Pipes, Process, ProcessLaunch};

/// Compared in upper case, since Windows ignores case and the proxy variables come in both.
#[rustfmt::skip]
const INHERITED: &[&str] = &[
    // Home and user
    "HOME", "USER", "LOGNAME", "SHELL", "TERM",
    "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR",
    // Locale, with all of `LC_*`, and temp
    "LANG", "LANGUAGE", "TZ", "TMPDIR", "TMP", "TEMP",
    // Proxy and certificates
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
    // Display
    "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
    // Windows
    "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMW6432", "COMSPEC", "PATHEXT",
    "SYSTEMDRIVE", "SYSTEMROOT", "WINDIR", "HOMEDRIVE", "HOMEPATH", "USERPROFILE", "USERNAME", "PROCESSOR_ARCHITECTURE",
];

/// `clients_folder` is where it runs if it has no `cwd`.
pub async fn start(
    launch: ProcessLaunch,
    clients_folder: Option<PathBuf>,
    children: &Children,
) -> Result<(Process, Pipes), String> {
    let spawned =
        children.spawn(move || build_command(&launch, clients_folder.as_deref()).map_err(io::Error::other)).await;
    spawned.map_err(|error| format!("could not be started: {error}"))
}

/// Blocks on the filesystem.
fn build_command(launch: &ProcessLaunch, clients_folder: Option<&Path>) -> Result<Command, String> {
    let cwd = launch.cwd.as_deref().or(clients_folder);
    let environment = environment(launch);
    let path = environment.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, value)| value);
    let folder = match cwd {
        Some(folder) if !folder.is_dir() => {
            return Err(format!("its cwd {} is not a folder", folder.display()));
        }
        Some(folder) => folder.into(),
        None => std::env::current_dir().unwrap_or_default(),
    };
    let program = which::which_in(&launch.command, path, folder).map_err(|_| not_found(launch, path))?;
    let mut command = Command::new(&program);
    command.args(&launch.args).env_clear().envs(environment).stdin(Stdio::piped());
    if let Some(folder) = cwd {
        command.current_dir(folder);
    }
    Ok(command)
}

fn not_found(launch: &ProcessLaunch, path: Option<&OsString>) -> String {
    // Clients are told this, and what follows a space may be a secret.
    let (command, hint) = match launch.command.split_once(' ') {
        Some((first, _)) => (format!("{first} …"), " (its arguments belong in `args`)"),
        None => (launch.command.clone(), ""),
    };
    if command.contains(std::path::is_separator) {
        return format!("`{command}` does not exist or is not executable{hint}");
    }
    format!("`{command}` was not found{hint} in PATH: {}", path.map(|path| path.to_string_lossy()).unwrap_or_default())
}

pub fn is_harmless_variable(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_uppercase();
    name.starts_with("LC_") || INHERITED.contains(&&*name)
}

/// Where a name occurs twice, the later value counts.
fn environment(launch: &ProcessLaunch) -> Vec<(OsString, OsString)> {
    let inherited = std::env::vars_os().filter(|(name, _)| is_harmless_variable(name));
    let own = launch.env.iter().map(|(name, value)| (name.into(), value.expose_secret().into()));
    inherited.chain([("PATH".into(), (launch.path)())]).chain(own).collect()
}
