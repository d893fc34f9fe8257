//! The environment of a command: the user's, without toolbay's own variables and without credentials. What a command
//! prints goes to a model, so it gets a credential only if the server's `env` names it.

use std::{ffi::OsString, path::PathBuf};

use crate::devops::{DevopsSettings, mode};

const OWN_PREFIX: &str = "TOOLBAY_";
/// GnuPG would open the terminal that `GPG_TTY` names.
const WITHHELD: [&str; 2] = [mode::VARIABLE, "GPG_TTY"];
/// A credential's name contains one of these,
const CREDENTIAL_INFIXES: [&str; 11] = [
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "SECRET",
    "_TOKEN_",
    "API_KEY",
    "PRIVATE_KEY",
    "AUTH_CONFIG",
    "WEBHOOK",
    "BW_SESSION",
    "OP_SESSION_",
];
/// or ends in one of these,
const CREDENTIAL_SUFFIXES: [&str; 11] =
    ["TOKEN", "APIKEY", "_KEY", "_PAT", "_PASS", "SSHPASS", "_PWD", "_AUTH", "_DSN", "_CONNECTION_STRING", "_HEADERS"];
/// unless it ends in one of these, which mark a credential's location.
const LOCATION_SUFFIXES: [&str; 3] = ["_FILE", "_DIR", "_PATH"];
const CREDENTIAL_PARAMETERS: [&str; 5] = ["password=", "token=", "secret=", "api_key=", "apikey="];
/// Without a terminal, ssh would ask for a password in a window, and wait.
const NO_PROMPTS: [(&str, &str); 2] = [("SSH_ASKPASS_REQUIRE", "never"), ("GIT_TERMINAL_PROMPT", "0")];

/// Where a name occurs twice, the later value counts.
pub fn for_commands(settings: &DevopsSettings) -> Vec<(OsString, OsString)> {
    let inherited = std::env::vars_os().filter_map(|(name, value)| {
        let is_model_key = settings.model_key.as_deref().is_some_and(|key| value == key);
        let value = filter_value(&name.to_string_lossy().to_ascii_uppercase(), value).filter(|_| !is_model_key)?;
        Some((name, value))
    });
    let own = settings.env.iter().map(|(name, value)| (&**name, &**value)).filter(|(name, _)| *name != mode::VARIABLE);
    inherited.chain(NO_PROMPTS.into_iter().chain(own).map(|(name, value)| (name.into(), value.into()))).collect()
}

/// Returns what a command may have of an inherited variable. `name` is in upper case.
fn filter_value(name: &str, value: OsString) -> Option<OsString> {
    if name.starts_with(OWN_PREFIX) || WITHHELD.contains(&name) || is_credential_name(name) {
        return None;
    }
    let text = value.to_string_lossy();
    match text.rsplit_once('@') {
        // Without the variable, a command would bypass the proxy.
        Some((before_host, host)) if name.ends_with("_PROXY") => {
            let scheme = before_host.split_once("://").map(|(scheme, _)| format!("{scheme}://"));
            Some((scheme.unwrap_or_default() + host).into())
        }
        _ if has_embedded_credential(&text) => None,
        _ => Some(value),
    }
}

fn is_credential_name(name: &str) -> bool {
    let ends_in = |suffixes: &[&str]| suffixes.iter().any(|suffix| name.ends_with(suffix));
    (CREDENTIAL_INFIXES.iter().any(|infix| name.contains(infix)) || ends_in(&CREDENTIAL_SUFFIXES))
        && !ends_in(&LOCATION_SUFFIXES)
}

/// As in `postgres://user:password@host`, `https://token@host` and `host=db password=…`.
fn has_embedded_credential(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    let has_secret_user_info = |url: &str| {
        let Some((scheme, rest)) = url.split_once("://") else { return false };
        let Some((user_info, _)) = rest.split_once('@') else { return false };
        // A password may hold an unescaped slash. An `@` in a path, as of an npm scope, follows one.
        (user_info.contains(':') && !user_info.ends_with('/')) || (scheme.contains("http") && !user_info.contains('/'))
    };
    value.split([' ', ',']).any(has_secret_user_info)
        || CREDENTIAL_PARAMETERS.iter().any(|parameter| value.contains(parameter))
}

/// `PATH` without its relative folders, in which an allowed name could be any program.
pub fn search_path(environment: &[(OsString, OsString)]) -> Option<OsString> {
    let (_, path) = environment.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH"))?;
    std::env::join_paths(std::env::split_paths(path).filter(|folder: &PathBuf| folder.is_absolute())).ok()
}
