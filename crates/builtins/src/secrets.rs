//! The files in which people usually keep secrets.

use std::{path::Path, sync::LazyLock};

use toolbay_config::clients::{ConfigFileMatcher, Machine};

/// Everything in these folders.
const FOLDERS: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    "gcloud",
    "keychains",
    ".password-store",
    ".mcp-auth",
    ".secrets",
    "secrets",
];
#[rustfmt::skip]
const NAMES: &[&str] = &[
    ".envrc", ".dev.vars", ".netrc", "_netrc", ".npmrc", ".yarnrc.yml", ".pypirc", ".pgpass", ".s3cfg", ".my.cnf", ".htpasswd", ".git-credentials",
    ".vault-token", ".bash_history", ".zsh_history", "shadow", "gshadow", "environ", "kubeconfig", "wp-config.php",
    "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk", "auth.json", "token.json",
    "oauth_creds.json", "mcp-oauth-tokens.json", "mcp-auth.json", ".pg_service.conf", "stored_tokens",
];
/// Names before their first dot.
const STEMS: &[&str] = &["credentials", "secret", "secrets", "client_secret"];
/// Counted after any dot, so that `.env.local` and `server.key.bak` are among them.
const EXTENSIONS: &[&str] =
    &["env", "pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "kdbx", "tfstate", "tfvars"];
/// Endings of files that stand in for a secret one, or that are code about secrets.
const HARMLESS: &[&str] = &["example", "sample", "template", "dist", "rs", "go", "md"];

const KEY_MARKS: [&str; 6] =
    ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----", "PuTTY-User-Key-File", "AGE-SECRET-KEY-", "/#signin=", "Bearer tb_"];
/// In characters: a key's first line, and how far it may be from its mark.
const SHORTEST_KEY: usize = 40;
const KEY_DISTANCE: usize = 400;

/// MCP clients' configs hold their servers' tokens.
static CLIENT_CONFIGS: LazyLock<ConfigFileMatcher> = LazyLock::new(|| ConfigFileMatcher::new(&Machine::current()));

/// The first call reads the file system.
pub fn has_secret_name(path: &Path) -> bool {
    let lowered = path.to_string_lossy().to_lowercase();
    let mut parts = lowered.rsplit(std::path::is_separator);
    let name = parts.next().unwrap_or_default();
    // In Git's config, a remote's URL may hold a token.
    let is_by_its_folder =
        matches!((parts.clone().next(), name), (Some(".git"), "config") | (Some("huggingface"), "token"));
    if is_by_its_folder || NAMES.contains(&name) || parts.any(|folder| FOLDERS.contains(&folder)) {
        return true;
    }
    if CLIENT_CONFIGS.matches(path) {
        return true;
    }
    let is_harmless = name.rsplit_once('.').is_some_and(|(_, ending)| HARMLESS.contains(&ending));
    let stem = name.trim_start_matches('.').split('.').next().unwrap_or_default();
    let mut extensions = name.split(['.', '~']).skip(1);
    !is_harmless
        && (STEMS.contains(&stem) || name.starts_with(".env") || extensions.any(|one| EXTENSIONS.contains(&one)))
}

/// Whether a text may be part of a private key, or hold a way into toolbay, as its own log may.
pub fn holds_a_key(text: &str) -> bool {
    KEY_MARKS.iter().any(|mark| text.contains(mark))
}

/// Whether a mark in the text is followed by an actual key, there or in the `next` text. A runbook only quotes the mark.
pub fn begins_a_key(text: &str, next: &str) -> bool {
    let is_material = |run: &str| run.len() >= SHORTEST_KEY && run.contains(|one: char| one.is_ascii_digit());
    KEY_MARKS.iter().flat_map(|mark| text.match_indices(mark)).any(|(at, _)| {
        let following: String = text[at..].chars().chain(['\n']).chain(next.chars()).take(KEY_DISTANCE).collect();
        following.split(|one: char| !one.is_ascii_alphanumeric() && !"+/".contains(one)).any(is_material)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_known_by_name_and_their_stand_ins_are_not() {
        let secret = ".env .ENV.local prod.env .env~ a/.ssh/config id_rsa tls.key.bak .git/config secrets.yaml secrets/a/b.yaml /proc/1/environ";
        for path in secret.split(' ') {
            assert!(has_secret_name(Path::new(path)), "{path}");
        }
        for path in ".env.example id_rsa.pub app.log src/secrets.rs config env.py key.txt keyboard.json".split(' ') {
            assert!(!has_secret_name(Path::new(path)), "{path}");
        }
    }
}
