//! A child that is stopped when dropped; on Unix, together with all that it started.

use anyhow::{Context, Result};
use tokio::process::{Child, Command};

pub const METATOOL_KEY: &str = "METATOOL_API_KEY";

pub struct ProcessGroup {
    pub leader: Child,
    pub id: u32,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        #[cfg(unix)]
        command.process_group(0);
        // A child's errors are quoted in ours, where a backtrace would bury them. Panics keep theirs.
        command.env("RUST_LIB_BACKTRACE", "0");
        // The key of whoever runs this would add their own servers to every gateway.
        if command.as_std().get_envs().all(|(name, _)| name != METATOOL_KEY) {
            command.env_remove(METATOOL_KEY);
        }
        let spawned = command.kill_on_drop(true).spawn();
        let leader = spawned.with_context(|| format!("cannot start {}", command.as_std().get_program().display()))?;
        let id = leader.id().context("a new process has no id")?;
        Ok(Self { leader, id })
    }
}

#[cfg(unix)]
impl Drop for ProcessGroup {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        use std::time::{Duration, Instant};

        let Some(group) = Pid::from_raw(self.id.cast_signed()) else { return };
        if kill_process_group(group, Signal::TERM).is_err() {
            return;
        }
        // A gateway needs a moment to stop the servers that it keeps in other groups.
        let deadline = Instant::now() + Duration::from_secs(10);
        while matches!(self.leader.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
        let _ = kill_process_group(group, Signal::KILL);
    }
}
