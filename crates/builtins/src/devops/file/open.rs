//! Opens a file and judges it by its real path. What is read later is this very file, whatever links change meanwhile.

use std::{
    fs::{File, Metadata, OpenOptions},
    io,
    path::{Path, PathBuf},
};

use crate::{devops::places::Places, secrets};

pub struct Opened {
    pub file: File,
    pub real: PathBuf,
    /// Whether it is under a root, and has no secret's name.
    pub is_ordinary: bool,
}

pub fn open(places: &Places, written: &str) -> io::Result<Opened> {
    let real = places.resolve(written)?;
    if places.is_forbidden(&real) {
        return Err(io::Error::other("toolbay's own home and config are never read"));
    }
    // Merely opening a device can set it going.
    check_is_regular(&real.metadata()?)?;
    let file = open_exactly(&real)?;
    check_is_regular(&file.metadata()?)?;
    let is_ordinary =
        places.is_in_a_root(&real) && !secrets::has_secret_name(&real) && !secrets::has_secret_name(Path::new(written));
    Ok(Opened { file, real, is_ordinary })
}

fn check_is_regular(metadata: &Metadata) -> io::Result<()> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(()),
        kind if kind.is_dir() => Err(io::Error::other("it is a directory, not a file")),
        _ => Err(io::Error::other("it is a pipe, socket or device, and only regular files are read")),
    }
}

/// Fails if a link has taken the place of some part of the path since it was resolved.
pub fn open_exactly(real: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY;
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, flags.bits().cast_signed());
    }
    let file = options.read(true).open(real)?;
    #[cfg(target_os = "linux")]
    let reached = std::fs::read_link(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file)));
    #[cfg(not(target_os = "linux"))]
    let reached = dunce::canonicalize(real);
    if reached.is_ok_and(|reached| reached != real) {
        return Err(io::Error::other("it was moved while it was being opened"));
    }
    Ok(file)
}
