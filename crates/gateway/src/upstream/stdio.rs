//! A server that runs as our child, and speaks in lines on its standard streams.

use std::{io, pin::pin, sync::Arc, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::{ChildStderr, ChildStdin, ChildStdout},
    task::JoinHandle,
    time::timeout,
};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::task::AbortOnDropHandle;
use toolbay_wire::{Framing, Line, Message, mirror::MirroredParam};

use super::{Failure, Instance, Link, launch, link::Transport};
use crate::{
    ProcessLaunch,
    budget::Output,
    client::Client,
    lines::LineReader,
    outbox::Outbox,
    process::{self, Pipes, Process},
};

/// How much may wait for a server that has stopped reading.
const INPUT_BUDGET: usize = 256 << 20;
const MIN_STALL_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the exit status and the end of the output wait for one another.
const LAST_WORDS: Duration = Duration::from_millis(200);
/// A line that goes on for this many times the size limit is taken to have no end.
const ENDLESS: usize = 4;
const LEAST_ENDLESS_LINE: usize = 64 << 20;
/// An unfinished line of this size shows that the pipe's usual size is too small for this server.
const LARGE_LINE: usize = 32 << 10;

struct Input(Outbox);

impl Transport for Input {
    fn send(&self, _: &Arc<Link>, message: Message, _: &[MirroredParam]) -> Result<Option<JoinHandle<()>>, Failure> {
        let full = || Failure::Broken(format!("is not reading its input, of which {} MiB wait", INPUT_BUDGET >> 20));
        self.0.offer(&message).then_some(None).ok_or_else(full)
    }
}

/// Messages are queued until the process has been spawned. If that fails, the link is closed with the cause.
pub fn connect(instance: &Arc<Instance>, launch: &ProcessLaunch) -> Arc<Link> {
    instance.log.mark_start();
    let input = Outbox::new(Framing::Lines, INPUT_BUDGET, None);
    let link = Link::new(instance, Input(input.clone()));
    instance.context.children.attend(spawn_process(link.clone(), launch.clone(), input));
    link
}

async fn spawn_process(link: Arc<Link>, launch: ProcessLaunch, input: Outbox) {
    let instance = link.instance();
    let working_directory = instance.sole_client().as_deref().and_then(Client::folder).map(Into::into);
    let spawned = launch::start(launch, working_directory, &instance.context.children).await;
    instance.state.send_modify(|state| state.has_spawn_failed = spawned.is_err());
    match spawned {
        Ok((process, pipes)) => attend(link, process, pipes, input).await,
        Err(cause) => link.close(cause),
    }
}

/// Owns the process and its pipes from start to end.
async fn attend(link: Arc<Link>, mut process: Process, pipes: Pipes, input: Outbox) {
    let Pipes { stdin, stdout, stderr } = pipes;
    let mut writer = AbortOnDropHandle::new(tokio::spawn(write_messages(link.clone(), input.clone(), stdin)));
    let mut reader = AbortOnDropHandle::new(tokio::spawn(read_messages(link.clone(), stdout)));
    let mut drainer = AbortOnDropHandle::new(tokio::spawn(drain(link.instance().clone(), stderr)));
    let cause = tokio::select! {
        cause = link.ended() => Err(cause),
        exit = exit_of(&mut process) => Ok(exit),
        _ = &mut reader => timeout(LAST_WORDS, exit_of(&mut process)).await.map_err(|_| "closed its output".into()),
        _ = &mut writer => timeout(LAST_WORDS, exit_of(&mut process)).await.map_err(|_| "closed its input".into()),
    };
    if cause.is_ok() {
        // A grandchild may hold the pipes open, so their end cannot be waited for.
        let last_words = async {
            for task in [&mut reader, &mut drainer].into_iter().filter(|task| !task.is_finished()) {
                let _aborted = task.await;
            }
        };
        let _held_open = timeout(LAST_WORDS, last_words).await;
    }
    link.close(cause.unwrap_or_else(|cause| cause));
    process.stop(|| input.close()).await;
}

async fn exit_of(process: &mut Process) -> String {
    match process.wait().await {
        Ok(status) => {
            status.code().map_or_else(|| format!("exited on {status}"), |code| format!("exited with code {code}"))
        }
        Err(error) => format!("was lost: {error}"),
    }
}

/// Restarts a server that no longer reads, unless it reports on a call: its queue holds buffer space of its callers.
async fn write_messages(link: Arc<Link>, input: Outbox, stdin: Option<ChildStdin>) -> io::Result<()> {
    let mut stdin = TimeoutWriter::new(stdin.ok_or(io::ErrorKind::NotConnected)?);
    let stall_timeout = link.instance().settings.timeout.max(MIN_STALL_TIMEOUT);
    stdin.set_timeout(Some(stall_timeout));
    let mut stdin = pin!(stdin);
    while let Some(Output::Memory(mut frame)) = input.take().await {
        while let Err(error) = stdin.write_all_buf(&mut frame).await {
            if error.kind() != io::ErrorKind::TimedOut {
                return Err(error);
            }
            if !link.is_making_progress(stall_timeout) {
                link.close(format!("has not read its input for {} s", stall_timeout.as_secs()));
            }
            stdin.as_mut().set_timeout_pinned(Some(stall_timeout));
        }
        stdin.flush().await?;
    }
    Ok(())
}

async fn read_messages(link: Arc<Link>, stdout: ChildStdout) {
    let limit = link.instance().context.limits().message_bytes;
    let (mut lines, mut is_widened) = (LineReader::new(stdout, limit, Some(&link.instance().context.budget)), false);
    while let Ok(true) = lines.fill().await {
        while let Some(line) = lines.take().await {
            match line {
                Line::Whole(text) => link.receive(&text, None),
                Line::Overflowing { head } => link.receive_oversized(&head, None),
                Line::Overflowed { head, tail } => link.receive_oversized(&head, Some(&tail)),
            }
        }
        if lines.splitter.skipped() > limit.saturating_mul(ENDLESS).max(LEAST_ENDLESS_LINE) {
            link.close("wrote a line with no end");
        }
        if !is_widened && lines.splitter.unfinished() >= LARGE_LINE {
            is_widened = true;
            process::widen_pipe(&lines.stream);
        }
    }
}

async fn drain(instance: Arc<Instance>, mut stderr: ChildStderr) {
    let mut buffer = Vec::with_capacity(16 << 10);
    while stderr.read_buf(&mut buffer).await.is_ok_and(|count| count > 0) {
        tracing::debug!("server `{}`: {}", instance.settings.name, String::from_utf8_lossy(&buffer).trim_end());
        instance.log.write(&buffer);
        buffer.clear();
        tokio::task::yield_now().await;
    }
}
