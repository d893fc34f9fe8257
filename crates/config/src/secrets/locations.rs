//! Recognizes paths, ports and addresses. They are not secrets, and an error about one is useless with it masked.
//!
//! The checks are strict, since a base64 secret may start with `/`, and the path of a URL may contain a token.

use std::net::{IpAddr, SocketAddr};

const ROOT_DIRECTORIES: &str = "app Applications bin data etc home Library media mnt nix opt private root run snap srv \
                                tmp Users usr var Volumes work workspace workspaces";
const RELATIVE_ROOTS: [&str; 3] = [".", "..", "~"];
const SCRIPT_EXTENSIONS: [&str; 9] = ["py", "js", "mjs", "cjs", "ts", "sh", "rb", "php", "jar"];

/// Returns `true` for a filesystem path, or for `localhost` or an IP address with an optional scheme and port.
pub fn is_location(text: &str) -> bool {
    let authority = text.split_once("://").map_or(text, |(_, rest)| rest).trim_end_matches('/');
    let host = authority.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(authority, |(host, _)| host);
    is_path(text) || host == "localhost" || host.parse::<IpAddr>().is_ok() || authority.parse::<SocketAddr>().is_ok()
}

pub fn is_path(text: &str) -> bool {
    let (root, rest) = text.split_once(['/', '\\']).unwrap_or_default();
    let first_directory = rest.split('/').next().unwrap_or_default();
    let has_known_root = match root.as_bytes() {
        [] => super::is_listed(first_directory, ROOT_DIRECTORIES) || has_script_extension(rest),
        [drive, b':'] => drive.is_ascii_alphabetic(),
        _ => RELATIVE_ROOTS.contains(&root) || root.strip_circumfix("${", '}').is_some_and(has_only_path_characters),
    };
    // After a space, a shell command goes on with its flags.
    has_known_root && has_only_path_characters(rest) && !rest.contains(" -")
}

/// Returns `true` for the operands that `python -u`, `npx -p` and the like take: a script, a scoped package or a flag.
pub fn is_launcher_operand(word: &str) -> bool {
    let is_scoped_package = word.starts_with('@') && word.contains('/');
    let is_short_flag = matches!(word.as_bytes(), [b'-', letter] if letter.is_ascii_alphabetic());
    has_only_path_characters(word) && (has_script_extension(word) || is_scoped_package || is_short_flag)
}

/// Returns `true` for a port, or for Docker's `[ADDRESS:]PORT:PORT`.
pub fn is_port_mapping(word: &str) -> bool {
    word.split(':').all(|part| is_port(part) || part.parse::<IpAddr>().is_ok())
}

fn is_port(text: &str) -> bool {
    text.parse::<u16>().is_ok()
}

fn has_script_extension(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| SCRIPT_EXTENSIONS.contains(&extension))
}

fn has_only_path_characters(text: &str) -> bool {
    text.chars().all(|character| character.is_alphanumeric() || "/\\._-~@() ".contains(character))
}
