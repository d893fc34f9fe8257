//! A mock server whose one tool records the call's id, waits, and returns a payload or identifies its process.

use super::{
    payload::Payload,
    server::{Handler, MethodNotFound, Peer, TransportArgs, create_text_result, run_server},
};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{
    env,
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};
use tokio::time::sleep;
use toolbay_testkit::tool;

pub const TOOL_NAME: &str = "work";
pub const REVISION_VARIABLE: &str = "SOAK_REVISION";

#[derive(clap::Args)]
pub struct Args {
    /// Each call appends its `id` to this file, as a line
    call_log: PathBuf,
    /// The text of a result without a payload [default: the `SOAK_REVISION` variable and the working directory]
    #[arg(long)]
    identity: Option<String>,
    #[command(flatten)]
    transport: TransportArgs,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Arguments {
    pub id: usize,
    pub delay: Duration,
    /// The length of the payload in `data`.
    pub argument_bytes: usize,
    pub data: Option<String>,
    pub result_bytes: usize,
}

impl Arguments {
    pub fn create_placeholder(&self, length: usize) -> Option<String> {
        (length > 0).then(|| Payload { offset: self.id, length }.to_placeholder())
    }
}

struct Worker {
    call_log: Arc<File>,
    identity: String,
}

pub fn format_identity(revision: &str, working_directory: &Path) -> String {
    format!("[{revision} {}]", working_directory.display())
}

pub async fn run_worker(args: Args) -> Result<()> {
    let call_log = Arc::new(File::options().append(true).create(true).open(&args.call_log)?);
    let default_identity = format_identity(&env::var(REVISION_VARIABLE).unwrap_or_default(), &env::current_dir()?);
    let identity = args.identity.unwrap_or(default_identity);
    run_server(args.transport, move || Worker { call_log: call_log.clone(), identity: identity.clone() }).await
}

impl Handler for Worker {
    async fn handle_request(peer: &Peer<Self>, method: &str, params: &Value) -> Result<Value> {
        match method {
            "tools/list" => Ok(json!({ "tools": [tool(TOOL_NAME)] })),
            "resources/list" => Ok(json!({ "resources": [] })),
            "tools/call" => call_tool(peer, params).await,
            _ => Err(MethodNotFound.into()),
        }
    }
}

async fn call_tool(peer: &Peer<Worker>, params: &Value) -> Result<Value> {
    let worker = &peer.instance.handler;
    let arguments = Arguments::deserialize(&params["arguments"])?;
    worker.call_log.as_ref().write_all(format!("{}\n", arguments.id).as_bytes())?;
    let expected_data = arguments.create_placeholder(arguments.argument_bytes);
    ensure!(arguments.data == expected_data, "`data` is {:?}, expected {expected_data:?}", arguments.data);
    if let Some(token) = params["_meta"].get("progressToken") {
        peer.send_notification("progress", json!({ "progressToken": token, "progress": 0 }));
    }
    if !arguments.delay.is_zero() {
        sleep(arguments.delay).await;
    }
    Ok(create_text_result(arguments.create_placeholder(arguments.result_bytes).as_ref().unwrap_or(&worker.identity)))
}
