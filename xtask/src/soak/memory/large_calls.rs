//! The calls with large arguments or results, which all start at once, and the checks of their outcomes.

use super::{REQUEST_TIMEOUT, SMALL_RESULT, format_tool_name};
use crate::{
    measuring::Table,
    soak::{
        Size, check_no_violations,
        mcp::{
            client::{Client, ClientKind, ClientOptions, ReadThrottle},
            server::Transport,
            worker::Arguments,
        },
    },
    toolbay::Toolbay,
};
use anyhow::{Result, ensure};
use clap::ValueEnum;
use futures_util::{StreamExt, stream::FuturesUnordered};
use reqwest::StatusCode;
use serde_json::json;
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Duration,
};

// These four apply to the default `limits.bufferBytes`, and are scaled in proportion to it.
const ARGUMENT_BYTES: f64 = 5e6;
const RESULT_BYTES: f64 = 40e6;
const RESPONSE_DELAY: Duration = Duration::from_secs(5);
const READ_PAUSE: Duration = Duration::from_secs(30);

const READ_BYTES_PER_SECOND: f64 = 8e6;
const KEY_COUNT: usize = 4;

pub struct LargeCalls {
    clients: Vec<Client>,
    calls: Vec<LargeCall>,
}

struct LargeCall {
    client_index: usize,
    transport: Transport,
    arguments: Arguments,
}

#[derive(PartialEq)]
enum Outcome {
    Intact,
    /// HTTP 503 that names `limits.bufferBytes`.
    Refused,
    /// A JSON-RPC error that names `limits.bufferBytes`.
    ResultDropped,
    Unexpected(String),
}

pub struct Outcomes<'a>(Vec<(&'a LargeCall, Outcome)>);

impl LargeCalls {
    /// Each slow reader has its own client. The other calls share a client of each kind for each key.
    pub async fn connect(toolbay: &Toolbay, port: u16, size: Size, scale: f64) -> Result<Self> {
        let mut keys = Vec::new();
        for _ in 0..KEY_COUNT {
            keys.push(toolbay.create_key().await?);
        }
        let sender_count = KEY_COUNT * ClientKind::ALL.len();
        let throttle =
            ReadThrottle { initial_pause: READ_PAUSE.mul_f64(scale), bytes_per_second: READ_BYTES_PER_SECOND };
        let mut clients = Vec::new();
        for index in 0..size.slow_readers + sender_count {
            let options = ClientOptions {
                request_timeout: REQUEST_TIMEOUT,
                uses_chunked_encoding: index.is_multiple_of(KEY_COUNT),
                throttle: Some(throttle),
                ..ClientOptions::new(ClientKind::ALL[index % ClientKind::ALL.len()], port, &keys[index % KEY_COUNT])
            };
            clients.push(Client::connect(options).await?);
        }
        let create_call = |(index, transport): (usize, &Transport)| {
            // The small calls have the id 0.
            let mut arguments = Arguments { id: index + 1, ..Arguments::default() };
            let mut client_index = index;
            if index < size.slow_readers {
                arguments.result_bytes = (RESULT_BYTES * scale) as usize;
            } else {
                client_index = size.slow_readers + index % sender_count;
                arguments.delay = RESPONSE_DELAY.mul_f64(scale);
                arguments.argument_bytes = (ARGUMENT_BYTES * scale) as usize;
                arguments.data = arguments.create_placeholder(arguments.argument_bytes);
            }
            LargeCall { client_index, transport: *transport, arguments }
        };
        let transports = Transport::value_variants().iter().cycle();
        let calls = (0..size.slow_readers + size.large_calls).zip(transports).map(create_call).collect();
        Ok(Self { clients, calls })
    }

    pub async fn run_all(&self) -> Outcomes<'_> {
        let calls = self.calls.iter().map(async |call| (call, call.run(&self.clients[call.client_index]).await));
        Outcomes(calls.collect::<FuturesUnordered<_>>().collect().await)
    }
}

impl LargeCall {
    async fn run(&self, client: &Client) -> Outcome {
        let Self { arguments, transport, .. } = self;
        // A progress notification makes the gateway respond with an event stream instead of JSON.
        let requests_progress = arguments.id.is_multiple_of(2);
        let response = match client.call_tool(&format_tool_name(*transport), json!(arguments), requests_progress).await
        {
            Ok(response) => response,
            Err(error) => return Outcome::Unexpected(format!("{error:#}")),
        };
        let expected_text = arguments.create_placeholder(arguments.result_bytes).unwrap_or(SMALL_RESULT.into());
        match response.get_text() {
            Ok(text) if text == expected_text => Outcome::Intact,
            Err(error) if error.contains("limits.bufferBytes") => match response.status {
                StatusCode::SERVICE_UNAVAILABLE => Outcome::Refused,
                _ => Outcome::ResultDropped,
            },
            _ => Outcome::Unexpected(format!("HTTP {}: {:.300}", response.status, response.message.to_string())),
        }
    }

    fn get_category(&self) -> &'static str {
        if self.arguments.result_bytes > 0 { "result" } else { "arguments" }
    }

    fn format_label(&self) -> String {
        format!("large {} on {}", self.get_category(), self.transport.get_name())
    }
}

impl Outcomes<'_> {
    pub fn get_count(&self) -> usize {
        self.0.len()
    }

    pub fn check_responses(&self) -> Result<()> {
        check_no_violations(self.0.iter().filter_map(|(call, outcome)| match outcome {
            Outcome::Unexpected(cause) => {
                Some(format!("call {} ({}): {cause}", call.arguments.id, call.format_label()))
            }
            _ => None,
        }))?;
        // Refusing every call must not pass.
        for category in self.0.iter().map(|(call, _)| call.get_category()).collect::<BTreeSet<_>>() {
            let has_success =
                self.0.iter().any(|(call, outcome)| call.get_category() == category && *outcome == Outcome::Intact);
            ensure!(has_success, "no call with large {category} succeeded");
        }
        Ok(())
    }

    /// `run_counts` has the number of times that a server received each call id.
    pub fn check_runs(&self, run_counts: &HashMap<String, usize>) -> Result<()> {
        check_no_violations(self.0.iter().filter_map(|(call, outcome)| {
            let id = call.arguments.id;
            let run_count = run_counts.get(&id.to_string()).copied().unwrap_or(0);
            let expected = match outcome {
                Outcome::Intact | Outcome::ResultDropped => 1..=1,
                Outcome::Refused => 0..=0,
                Outcome::Unexpected(_) => 0..=1,
            };
            let label = call.format_label();
            (!expected.contains(&run_count))
                .then(|| format!("call {id} ({label}) ran {run_count} times, expected {expected:?}"))
        }))
    }

    pub fn format_table(&self) -> String {
        let mut counts = BTreeMap::<_, [usize; 4]>::new();
        for (call, outcome) in &self.0 {
            let column_index = match outcome {
                Outcome::Intact => 0,
                Outcome::Refused => 1,
                Outcome::ResultDropped => 2,
                Outcome::Unexpected(_) => 3,
            };
            counts.entry(call.format_label()).or_default()[column_index] += 1;
        }
        let mut table = Table::new(&["Calls", "Intact", "Refused (503)", "Result dropped", "Unexpected"], "");
        for (label, row) in counts {
            table.row(&label, row.map(|count| count.to_string()));
        }
        table.to_string()
    }
}
