//! A log of any size that takes only a few megabytes of disk, and is removed when dropped.

use anyhow::{Result, ensure};
use std::{
    fs::{self, File},
    io::{Seek, SeekFrom, Write},
    ops::Range,
    path::PathBuf,
};

const LINE_BYTES: u64 = 100;
/// The lines written at each end, 4 MB. Between them is a hole.
const REAL_LINES: u64 = 40_000;

pub struct LogFile {
    pub path: PathBuf,
    lines: u64,
}

impl LogFile {
    pub fn create(path: PathBuf, bytes: u64) -> Result<Self> {
        let log = Self { path, lines: bytes / LINE_BYTES };
        let mut file = File::create(&log.path)?;
        for part in [0..log.lines.min(REAL_LINES), log.last(REAL_LINES)] {
            file.seek(SeekFrom::Start(part.start * LINE_BYTES))?;
            file.write_all(part.map(|number| line(number) + "\n").collect::<String>().as_bytes())?;
        }
        file.sync_all()?;
        Ok(log)
    }

    /// Checks that `text` has the last `count` lines, and not the one before them.
    pub fn check_tail(&self, text: &str, count: u64) -> Result<()> {
        let tail = self.last(count);
        ensure!(!text.contains(&line(tail.start - 1)), "more than the last {count} lines: {text:.300}");
        let mut given = text.lines();
        let complete = tail.map(line).all(|wanted| given.any(|line| line.ends_with(&wanted)));
        ensure!(complete, "not the last {count} lines: {text:.300}");
        Ok(())
    }

    fn last(&self, count: u64) -> Range<u64> {
        self.lines.saturating_sub(count)..self.lines
    }
}

impl Drop for LogFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

fn line(number: u64) -> String {
    let text = format!("2026-01-01T00:00:00Z INFO request {number:012} was answered with status 200 ");
    format!("{text:.<width$}", width = LINE_BYTES as usize - 1)
}
