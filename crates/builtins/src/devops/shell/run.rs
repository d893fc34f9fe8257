//! Runs a command until it exits, its time is up, or nobody waits for it any more.

use std::{process::ExitStatus, time::Duration};

use futures_util::future::join;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Command,
    time::sleep,
};
use tokio_util::sync::CancellationToken;
use toolbay_gateway::{Children, Pipes, Process, deadline::timeout};

use super::capture::Capture;

/// How long output may follow the exit. What the command left running may hold the pipes open for good.
const LAST_WORDS: Duration = Duration::from_millis(100);
/// Keeps what was left running from using up our time with its output.
const DISCARD_PAUSE: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub timed_out: bool,
    pub truncated: bool,
}

impl Outcome {
    pub fn never_ran(why: String) -> Self {
        Self { stderr: why, ..Self::default() }
    }
}

/// Dropping the future kills the command with all that it started.
pub async fn run(command: Command, limit: Duration, children: &Children) -> Result<Outcome, String> {
    let abandoned = CancellationToken::new();
    let _when_dropped = abandoned.clone().drop_guard();
    let spawner = children.clone();
    let running = children.attend(async move {
        let (process, pipes) = spawner.spawn(|| Ok(command)).await.map_err(|error| error.to_string())?;
        Ok(attend(process, pipes, limit, abandoned).await)
    });
    running.await.map_err(|error| error.to_string())?
}

async fn attend(mut process: Process, mut pipes: Pipes, limit: Duration, abandoned: CancellationToken) -> Outcome {
    let (mut stdout, mut stderr) = (Capture::default(), Capture::default());
    let (status, survivor) = {
        let ending = async {
            match abandoned.run_until_cancelled(timeout(limit, process.wait())).await {
                Some(Ok(status)) => (status.ok(), Some(process)),
                _ => {
                    process.kill().await;
                    (None, None)
                }
            }
        };
        let reading = join(stdout.fill(&mut pipes.stdout), stderr.fill(&mut pipes.stderr));
        let (mut ending, mut reading) = (std::pin::pin!(ending), std::pin::pin!(reading));
        tokio::select! {
            _ = &mut reading => ending.await,
            ended = &mut ending => {
                let _held_open = timeout(LAST_WORDS, reading).await;
                ended
            }
        }
    };
    let (timed_out, truncated) = (survivor.is_none(), stdout.is_cut() || stderr.is_cut());
    if let Some(process) = survivor {
        process.disown();
        // A server started with `&` would die of SIGPIPE at its next word if nobody listened.
        tokio::spawn(async move { (join(discard(pipes.stdout), discard(pipes.stderr)).await, process) });
    }
    let mut stderr = stderr.into_text();
    if timed_out {
        let seconds = limit.as_secs_f64();
        stderr += &format!(
            "\n[Timed out after {seconds} s, and was killed with all that it started. `timeout` gives it longer.]"
        );
    }
    Outcome { code: status.and_then(return_code), stdout: stdout.into_text(), stderr, timed_out, truncated }
}

async fn discard(mut stream: impl AsyncRead + Unpin) {
    let mut buffer = vec![0; 16 << 10];
    while stream.read(&mut buffer).await.is_ok_and(|count| count > 0) {
        sleep(DISCARD_PAUSE).await;
    }
}

fn return_code(status: ExitStatus) -> Option<i32> {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Some(-signal);
    }
    status.code()
}
