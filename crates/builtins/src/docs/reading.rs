//! Reads one file into passages. A format whose parser could hang or crash is read by a child process.

use std::{
    ffi::OsString,
    io::{self, Read},
    path::Path,
    process::Stdio,
    time::Duration,
};

use tokio::{io::AsyncWriteExt, process::Command, time::timeout};

use super::{
    formats::{self, Document, Format},
    segments::{self, MAX_INDEXED_BYTES},
    update::{FileUpdate, StoredFile},
    walk::Listed,
};
use crate::{blocking::blocking, devops::open_exactly, secrets};

pub const HOLDS_A_KEY: &str = "it holds a private key or an access key";
/// Pictures make up most of such a file.
const LARGEST_PACKED: u64 = 200 << 20;
const CHILD_TIME: Duration = Duration::from_secs(60);
#[cfg(unix)]
const CHILD_BYTES: u64 = 4 << 30;
/// A file that is written again within one tick of the file system's clock keeps its stamp.
const CLOCK_TICK: Duration = Duration::from_millis(20);

fn reject_secrets(document: Document) -> Result<FileUpdate, String> {
    let texts = || document.chunks.iter().map(|chunk| &*chunk.text);
    let is_secret = texts().zip(texts().skip(1).chain([""])).any(|(text, next)| secrets::begins_a_key(text, next));
    if is_secret { Err(HOLDS_A_KEY.into()) } else { Ok(document.into()) }
}

/// The child's side: takes the file's name and, on stdin, its bytes. Gives JSON.
pub fn read_as_child(name: &Path) -> io::Result<String> {
    // These also end a child whose parent was killed.
    #[cfg(unix)]
    for (resource, limit) in [
        (rustix::process::Resource::Cpu, CHILD_TIME.as_secs()),
        (rustix::process::Resource::Data, CHILD_BYTES),
        (rustix::process::Resource::Core, 0),
    ] {
        let _lower_already = rustix::process::setrlimit(
            resource,
            rustix::process::Rlimit { current: Some(limit), maximum: Some(limit) },
        );
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    Ok(serde_json::to_string(&format_of(name).and_then(|format| formats::read(format, &bytes)))?)
}

/// With `verifies_all`, no stored segment is assumed to be unchanged.
pub async fn read(
    file: &Listed,
    stored: StoredFile,
    verifies_all: bool,
    reader: &[OsString],
) -> Result<FileUpdate, String> {
    let format = format_of(&file.path)?;
    if let Some(age) = file.modified.and_then(|time| time.elapsed().ok()).filter(|age| *age < CLOCK_TICK) {
        tokio::time::sleep(CLOCK_TICK - age).await;
    }
    if segments::is_segmented(file, format) {
        let file = file.clone();
        return blocking(move |cancelled| {
            segments::read_update(&file, format, &stored, verifies_all, cancelled).map_err(|error| error.to_string())
        })
        .await;
    }
    let (limit, real) = (largest(format), file.real.clone());
    if file.size > limit {
        return Err(format!("it is over the limit of {} MB", limit >> 20));
    }
    let bytes = move || {
        let mut bytes = Vec::new();
        open_exactly(&real)
            .and_then(|file| file.take(limit).read_to_end(&mut bytes))
            .map(|_| bytes)
            .map_err(|error| error.to_string())
    };
    if !format.is_risky() {
        return blocking(move |_| reject_secrets(formats::read(format, &bytes()?)?)).await;
    }
    let bytes = blocking(move |_| bytes()).await?;
    let late = |_| format!("reading it took over {} s", CHILD_TIME.as_secs());
    let output = timeout(CHILD_TIME, in_child(reader, &file.path, bytes)).await.map_err(late)?;
    let output = output.map_err(|error| format!("its reader could not be run: {error}"))?;
    blocking(move |_| {
        serde_json::from_slice(&output)
            .unwrap_or_else(|_| Err("it is damaged, or too complex: its reader crashed".into()))
            .and_then(reject_secrets)
    })
    .await
}

async fn in_child(reader: &[OsString], name: &Path, bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    let (program, arguments) = reader.split_first().ok_or(io::ErrorKind::NotFound)?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .arg(name)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true);
    // Or Ctrl-C in a chat would crash it, and the file would be taken for damaged.
    #[cfg(unix)]
    command.process_group(0);
    let mut child = tokio::task::spawn_blocking(move || command.spawn()).await??;
    let mut stdin = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let (_it_has_crashed, output) =
        tokio::join!(async move { stdin.write_all(&bytes).await }, child.wait_with_output());
    Ok(output?.stdout)
}

#[derive(Clone, Copy, Default)]
pub struct OversizedCounts {
    pub skipped: usize,
    /// Those of which only the end is indexed.
    pub truncated: usize,
}

pub fn count_oversized(files: &[Listed]) -> OversizedCounts {
    let mut counts = OversizedCounts::default();
    for file in files.iter().filter(|file| file.size > MAX_INDEXED_BYTES) {
        match Format::of(&file.path) {
            Some(format) if segments::is_segmented(file, format) => counts.truncated += 1,
            Some(format) if file.size > largest(format) => counts.skipped += 1,
            _ => {}
        }
    }
    counts
}

fn largest(format: Format) -> u64 {
    if matches!(format, Format::Pdf | Format::Docx) { LARGEST_PACKED } else { MAX_INDEXED_BYTES }
}

fn format_of(path: &Path) -> Result<Format, String> {
    Format::of(path).ok_or_else(|| Format::unsupported(path).unwrap_or("it is no document").into())
}
