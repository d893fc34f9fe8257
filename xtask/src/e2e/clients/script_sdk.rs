//! An SDK in another language, behind a driver script that answers each line of JSON with one.

use super::sdk::{Operation, Sdk, Setup};
use crate::process_group::ProcessGroup;
use anyhow::{Context, Error, Result, bail, ensure};
use serde_json::Value;
use std::{fs::File, path::PathBuf, process::Stdio};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{ChildStdin, ChildStdout, Command},
};

pub struct ScriptSdk {
    operations: ChildStdin,
    replies: Lines<BufReader<ChildStdout>>,
    driver: ProcessGroup,
    log: PathBuf,
}

impl ScriptSdk {
    pub fn start(mut command: Command, setup: &Setup) -> Result<Self> {
        let log = setup.folder.join("driver.log");
        command.arg(serde_json::to_string(setup)?);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&log)?);
        let mut driver = ProcessGroup::spawn(&mut command)?;
        let operations = driver.leader.stdin.take().context("no stdin")?;
        let replies = BufReader::new(driver.leader.stdout.take().context("no stdout")?).lines();
        Ok(Self { operations, replies, driver, log })
    }
}

impl Sdk for ScriptSdk {
    async fn perform(&mut self, operation: Operation) -> Result<Value> {
        let line = serde_json::to_string(&operation)? + "\n";
        let sent = self.operations.write_all(line.as_bytes()).await;
        let (Ok(()), Some(reply)) = (sent, self.replies.next_line().await?) else {
            bail!("the driver stopped: see {}", self.log.display());
        };
        serde_json::from_str::<Result<Value, String>>(&reply)?.map_err(Error::msg)
    }

    async fn close(mut self) -> Result<()> {
        drop(self.operations);
        let status = self.driver.leader.wait().await?;
        ensure!(status.success(), "{status}: see {}", self.log.display());
        Ok(())
    }
}
