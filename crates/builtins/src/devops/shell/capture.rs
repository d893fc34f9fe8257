//! Keeps the start and the end of a stream, however long it is.

use std::collections::VecDeque;

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::text::Form;

/// Of each of the two ends.
const KEPT: usize = 16 << 10;
const READ_SIZE: usize = 64 << 10;

#[derive(Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    skipped: u64,
}

impl Capture {
    /// Reads to the end. It can be dropped and called again without loss.
    pub async fn fill(&mut self, mut stream: impl AsyncRead + Unpin) {
        let mut buffer = Vec::with_capacity(READ_SIZE);
        while stream.read_buf(&mut buffer).await.is_ok_and(|count| count > 0) {
            self.push(&buffer);
            buffer.clear();
            // Endless output must leave the thread to other calls.
            tokio::task::yield_now().await;
        }
    }

    pub fn is_cut(&self) -> bool {
        self.skipped > 0
    }

    pub fn into_text(mut self) -> String {
        let (form, is_cut) = (Form::of(&self.head), self.is_cut());
        let (head, tail) = (&self.head[form.start..], &*self.tail.make_contiguous());
        if !is_cut {
            return form.decode(&[head, tail].concat()).text;
        }
        let whole_lines = form.line_ends(head).next_back().filter(|end| *end > KEPT / 2);
        let head = &head[..whole_lines.unwrap_or(head.len())];
        let tail = &tail[(self.skipped % form.unit() as u64) as usize..];
        let whole_lines = form.line_ends(tail).next().filter(|start| *start < KEPT / 2);
        let tail = &tail[whole_lines.unwrap_or_else(|| form.first_character(tail))..];
        let left_out = self.skipped + (2 * KEPT - form.start - head.len() - tail.len()) as u64;
        let (head, tail) = (form.decode(head).text, form.decode(tail).text);
        let head = head.trim_end_matches(['\n', char::REPLACEMENT_CHARACTER]);
        format!("{head}\n[{left_out} bytes cut here. To see them, send the output to a file and read that.]\n{tail}")
    }

    fn push(&mut self, bytes: &[u8]) {
        let (first, rest) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend(first);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(KEPT);
        self.tail.drain(..excess);
        self.skipped += excess as u64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn captured(bytes: &[u8]) -> String {
        let mut capture = Capture::default();
        bytes.chunks(1001).for_each(|chunk| capture.push(chunk));
        capture.into_text()
    }

    #[test]
    fn a_cut_never_falls_inside_a_character() {
        for (line, extra) in [("数据库连接失败\n", ""), ("数据库连接失败", "!"), ("数据库连接失败", "!!")]
        {
            let text = format!("开始{}结束{extra}", line.repeat(9000));
            let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
            let gbk = line.ends_with('\n').then(|| encoding_rs::GBK.encode(&text).0.into_owned());
            for bytes in [text.clone().into_bytes(), utf16].into_iter().chain(gbk) {
                let shown = captured(&bytes);
                let (head, rest) = shown.split_once("\n[").unwrap();
                let tail = rest.split_once("]\n").unwrap().1;
                assert!(
                    head.len() > KEPT / 2 && text.starts_with(head) && tail.len() > KEPT / 2 && text.ends_with(tail)
                );
            }
        }
    }

    #[test]
    fn output_that_fits_is_whole() {
        let text = "好".repeat(2 * KEPT / 3);
        assert_eq!(captured(text.as_bytes()), text);
    }
}
