//! A text that changes whenever a file does.

use std::fs::Metadata;

/// With the time of the inode's last change, which a copy that keeps the old modification time cannot keep.
#[cfg(unix)]
pub fn stamp(file: &Metadata) -> String {
    use std::os::unix::fs::MetadataExt;
    format!("{} {}.{} {}.{}", file.len(), file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec())
}

#[cfg(windows)]
pub fn stamp(file: &Metadata) -> String {
    format!("{} {}", file.len(), std::os::windows::fs::MetadataExt::last_write_time(file))
}
