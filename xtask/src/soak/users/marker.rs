//! Markers identify the user and the client that caused some data: `marker-USER-CLIENT-SEQUENCE`.

const PREFIX: &str = "marker-";
/// The label of the local user, whose keys are created without `--user`.
pub const OWNER: &str = "owner";

pub fn format_marker(user: &str, client_index: usize, sequence_number: usize) -> String {
    format!("{PREFIX}{user}-{client_index}-{sequence_number}")
}

/// Returns the user of each marker in `text`.
pub fn find_users(text: &str) -> impl Iterator<Item = &str> {
    text.split(PREFIX).skip(1).filter_map(|suffix| suffix.split('-').next())
}

pub fn get_user(marker: &str) -> &str {
    find_users(marker).next().unwrap_or_default()
}

/// Returns `marker` without its sequence number.
pub fn get_client(marker: &str) -> &str {
    marker.rsplit_once('-').map_or(marker, |(client, _)| client)
}
