//! The end of what a server has printed, in bounded memory.

use std::collections::VecDeque;

use parking_lot::Mutex;

use super::error_line::find_error_line;

const CAPACITY: usize = 32 << 10;
const LONGEST_LINE: usize = 1000;
const START_MARK: &str = "[toolbay] starting";
const FALLBACK_MARK: &str = "[toolbay] the SSE fallback failed too; the error of Streamable HTTP was:";

#[derive(Default)]
pub struct Log(Mutex<VecDeque<u8>>);

impl Log {
    /// Takes raw output. Lines are made out only when someone looks, so a flood costs next to nothing.
    pub fn write(&self, bytes: &[u8]) {
        let kept = &bytes[bytes.len().saturating_sub(CAPACITY)..];
        let mut buffer = self.0.lock();
        let excess = (buffer.len() + kept.len()).saturating_sub(CAPACITY);
        buffer.drain(..excess);
        buffer.extend(kept);
    }

    pub fn write_line(&self, line: impl AsRef<[u8]>) {
        let line = line.as_ref();
        if self.0.lock().back().is_some_and(|last| *last != b'\n') {
            self.write(b"\n");
        }
        self.write(&line[..line.len().min(LONGEST_LINE)]);
        self.write(b"\n");
    }

    /// Sets the output of one process apart from that of the one before.
    pub fn mark_start(&self) {
        self.write_line(START_MARK);
    }

    /// Logs `lines` of the first transport again, so that they are reported instead of the fallback's.
    pub fn repeat_after_fallback(&self, lines: &[String]) {
        self.write_line(FALLBACK_MARK);
        for line in lines {
            self.write_line(line);
        }
    }

    /// The last `count` lines of the latest process alone, after the line with its error if that came earlier.
    pub fn last_words(&self, count: usize) -> Vec<String> {
        let all = self.last_lines(usize::MAX);
        let latest = all.rsplit(|line| line == START_MARK || line == FALLBACK_MARK).next().unwrap_or_default();
        let (earlier, last) = latest.split_at(latest.len().saturating_sub(count));
        let earlier_error = find_error_line(earlier).filter(|_| find_error_line(last).is_none());
        earlier_error.into_iter().chain(last).cloned().collect()
    }

    pub fn last_lines(&self, count: usize) -> Vec<String> {
        let text = String::from_utf8_lossy(self.0.lock().make_contiguous()).into_owned();
        let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        let last = &lines[lines.len().saturating_sub(count)..];
        last.iter().map(|line| line.chars().take(LONGEST_LINE).collect()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_held_to_the_capacity_and_the_last_lines_survive() {
        let log = Log::default();
        (0..100).for_each(|_| log.write(&[b'x'; 5000]));
        log.write_line("skipped banner");
        log.write("最后\r\n".as_bytes());
        assert_eq!(log.0.lock().len(), CAPACITY);
        assert_eq!(log.last_lines(3), ["x".repeat(LONGEST_LINE), "skipped banner".into(), "最后".into()]);
    }
}
