//! A child process, with everything that it starts in turn: a server, or a command of a built-in.

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::{
    ffi::OsString,
    io,
    process::{ExitStatus, Stdio},
    sync::Arc,
    time::Duration,
};

use platform::Watchdog;
pub use platform::{reap, widen_pipe};
use process_wrap::tokio::ChildWrapper;
use tokio::{
    process::{ChildStderr, ChildStdin, ChildStdout, Command},
    sync::Semaphore,
};
use tokio_util::task::TaskTracker;

/// How long a server has to exit by itself once its input is closed.
const EXIT_TIME: Duration = Duration::from_secs(1);
/// After this a spawn goes ahead without a permit, whose holders may be stuck on a slow filesystem.
const SPAWN_QUEUE_TIMEOUT: Duration = Duration::from_secs(1);

/// Keeps hundreds of servers that start together from taking a thread each.
static SPAWN_PERMITS: Semaphore = Semaphore::const_new(8);

/// Starts processes that have no terminal, and that end with this one even if it is killed.
#[derive(Clone)]
pub struct Children {
    watchdog: Arc<Watchdog>,
    tasks: TaskTracker,
}

pub struct Process {
    child: Box<dyn ChildWrapper>,
    root: platform::Root,
    watchdog: Arc<Watchdog>,
}

pub struct Pipes {
    /// Present if the command asked for it.
    pub stdin: Option<ChildStdin>,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

impl Children {
    pub(crate) fn new(reaper: Vec<OsString>, tasks: TaskTracker) -> Self {
        Self { watchdog: Arc::new(Watchdog::new(reaper)), tasks }
    }

    /// Builds and spawns a command on a blocking thread, since both access the filesystem. Await it within
    /// [`Self::attend`]: if the future is dropped, nobody stops the process.
    pub async fn spawn(
        &self,
        build_command: impl FnOnce() -> io::Result<Command> + Send + 'static,
    ) -> io::Result<(Process, Pipes)> {
        let _permit = tokio::time::timeout(SPAWN_QUEUE_TIMEOUT, SPAWN_PERMITS.acquire()).await;
        let children = self.clone();
        tokio::task::spawn_blocking(move || children.spawn_blocking(build_command()?)).await?
    }

    fn spawn_blocking(&self, mut command: Command) -> io::Result<(Process, Pipes)> {
        command.stdout(Stdio::piped());
        let program = command.as_std().get_program().to_owned();
        let name_program = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", program.display()));
        let (mut child, root) = platform::spawn(command, &self.watchdog).map_err(name_program)?;
        let (stdin, Some(stdout), Some(stderr)) = (child.stdin().take(), child.stdout().take(), child.stderr().take())
        else {
            return Err(io::Error::other("it has no pipes"));
        };
        Ok((Process { child, root, watchdog: self.watchdog.clone() }, Pipes { stdin, stdout, stderr }))
    }

    /// Runs the task that owns a process. A gateway that is stopping waits for it.
    pub fn attend<T: Send + 'static>(
        &self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> tokio::task::JoinHandle<T> {
        self.tasks.spawn(task)
    }
}

impl Process {
    /// Waits for the process itself, not for what it started.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.inner_mut().wait().await
    }

    /// Ends the whole tree: first by `close_input`, which is the protocol's way, then by force.
    pub(crate) async fn stop(mut self, close_input: impl FnOnce()) {
        let tree = platform::Tree::of(self.root).await;
        close_input();
        let _still_running = tokio::time::timeout(EXIT_TIME, self.wait()).await;
        self.end(tree).await;
    }

    /// Ends the whole tree by force.
    pub async fn kill(self) {
        let tree = platform::Tree::of(self.root).await;
        self.end(tree).await;
    }

    /// Lets whatever the process has left running live on.
    pub fn disown(&self) {
        self.watchdog.release(self.root);
    }

    async fn end(mut self, tree: platform::Tree) {
        tree.end(&mut *self.child).await;
        self.disown();
    }
}
