//! Reads the lines of a client's or a server's stream.

use std::{io, sync::Arc};

use bytes::{Bytes, BytesMut};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    task::coop,
};
use toolbay_wire::{Line, LineSplitter};

use crate::budget::{Budget, ChunkSource, Intake};

pub struct LineReader<Stream> {
    pub stream: Stream,
    pub splitter: LineSplitter,
    pub intake: Intake,
    /// The line that was taken last keeps its buffer space until the next call of `take`.
    is_line_in_use: bool,
    has_ended: bool,
}

struct StreamSource<'a, Stream>(&'a mut Stream);

impl<Stream: AsyncRead + Unpin + Send> LineReader<Stream> {
    pub fn new(stream: Stream, longest_line: usize, budget: Option<&Arc<Budget>>) -> Self {
        let intake = budget.map(|budget| Intake::new(budget, b"\n", longest_line)).unwrap_or_default();
        Self { stream, splitter: LineSplitter::new(longest_line), intake, is_line_in_use: false, has_ended: false }
    }

    /// Waits for more, and says whether there may be lines to take. The last line needs no line break.
    pub async fn fill(&mut self) -> io::Result<bool> {
        if self.has_ended {
            return Ok(false);
        }
        if let Some(chunk) =
            self.intake.prepare_read(self.splitter.unfinished(), &mut StreamSource(&mut self.stream)).await?
        {
            self.splitter.buffer().extend_from_slice(&chunk);
            return Ok(true);
        }
        self.has_ended = self.stream.read_buf(self.splitter.buffer()).await? == 0;
        if self.has_ended {
            self.splitter.finish();
        }
        Ok(true)
    }

    /// The next line that has been read. One read may bring thousands, so other tasks get their turn in between.
    pub async fn take(&mut self) -> Option<Line> {
        if std::mem::take(&mut self.is_line_in_use) {
            self.intake.finish_message();
        }
        let line = self.splitter.next_line()?;
        self.is_line_in_use = true;
        coop::consume_budget().await;
        Some(line)
    }
}

impl<Stream: AsyncRead + Unpin + Send> ChunkSource for StreamSource<'_, Stream> {
    async fn read_chunk(&mut self, size_hint: usize) -> io::Result<Option<Bytes>> {
        let mut chunk = BytesMut::with_capacity(size_hint);
        Ok((self.0.read_buf(&mut chunk).await? > 0).then(|| chunk.freeze()))
    }
}
