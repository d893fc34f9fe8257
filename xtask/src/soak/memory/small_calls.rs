//! A client that makes small calls to every server. It has its own thread, so its latencies exclude the load generator.

use super::{REQUEST_TIMEOUT, SMALL_RESULT, format_tool_name};
use crate::soak::mcp::{
    client::{Client, ClientKind, ClientOptions},
    server::Transport,
    worker::Arguments,
};
use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde_json::json;
use std::time::{Duration, Instant};
use tokio::{
    runtime,
    sync::oneshot,
    task::{JoinHandle, spawn_blocking},
    time::timeout,
};

const CALL_INTERVAL: Duration = Duration::from_millis(50);

pub struct SmallCalls {
    /// Dropping it stops the calls.
    stop_sender: oneshot::Sender<()>,
    thread: JoinHandle<Result<Vec<f64>>>,
}

impl SmallCalls {
    /// Returns once every server has answered a call.
    pub async fn start(port: u16, key: &str) -> Result<Self> {
        let options =
            ClientOptions { request_timeout: REQUEST_TIMEOUT, ..ClientOptions::new(ClientKind::Session, port, key) };
        call_each_server(&Client::connect(options.clone()).await?).await?;
        let (stop_sender, mut stop_receiver) = oneshot::channel();
        let make_calls = async move {
            let client = Client::connect(options).await?;
            let mut latencies = call_each_server(&client).await?;
            while timeout(CALL_INTERVAL, &mut stop_receiver).await.is_err() {
                latencies.extend(call_each_server(&client).await?);
            }
            Ok(latencies)
        };
        let thread =
            spawn_blocking(|| runtime::Builder::new_current_thread().enable_all().build()?.block_on(make_calls));
        Ok(Self { stop_sender, thread })
    }

    /// Returns each call's latency in seconds, or the first failure.
    pub async fn stop(self) -> Result<Vec<f64>> {
        drop(self.stop_sender);
        self.thread.await?
    }
}

async fn call_each_server(client: &Client) -> Result<Vec<f64>> {
    let mut latencies = Vec::new();
    for tool_name in Transport::value_variants().iter().copied().map(format_tool_name) {
        let start_time = Instant::now();
        let response = client.call_tool(&tool_name, json!(Arguments::default()), false).await?;
        latencies.push(start_time.elapsed().as_secs_f64());
        ensure!(response.get_text() == Ok(SMALL_RESULT), "{tool_name} returned {}", response.message);
    }
    Ok(latencies)
}
