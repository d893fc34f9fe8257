//! The scripted provider, which notes when each request arrived and each response left.
//!
//! It has to cost next to nothing in a debug build. So responses are made beforehand, requests are kept to be parsed
//! afterwards, and each connection has a blocking thread, which spends its time in the optimised standard library.

use super::{
    http::{self, Connection},
    script::{MODEL, Script},
};
use crate::measuring::usage::peak_megabytes;
use anyhow::{Context, Result, bail};
use serde_json::json;
use std::{
    mem,
    net::{Ipv4Addr, TcpStream},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};
use tokio::{net::TcpListener, task::JoinSet};

pub struct Provider {
    listener: TcpListener,
    shared: Arc<Shared>,
}

#[derive(Default)]
pub struct Record {
    pub exchanges: Vec<Exchange>,
    pub peak_megabytes: f64,
}

pub struct Exchange {
    pub request: Vec<u8>,
    /// After the last byte of the request had been read.
    pub arrived: Instant,
    /// Before the one write of the response, which may hand the processor to the agent.
    pub answered: Instant,
}

struct Shared {
    models: Vec<u8>,
    responses: Vec<Vec<u8>>,
    record: Mutex<Record>,
}

impl Provider {
    pub async fn bind(script: Script) -> Result<Self> {
        let models = json!({ "object": "list", "data": [{ "id": MODEL, "object": "model" }] });
        let shared = Shared {
            models: http::response("application/json", &models.to_string()),
            responses: (0..script.requests()).map(|n| http::response("text/event-stream", &script.events(n))).collect(),
            record: Mutex::default(),
        };
        Ok(Self { listener: TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, shared: Arc::new(shared) })
    }

    pub fn base_url(&self) -> Result<String> {
        Ok(format!("http://{}/v1", self.listener.local_addr()?))
    }

    /// Answers the agent with that process id until `exit` is ready.
    pub async fn serve<T>(self, agent: u32, exit: impl Future<Output = Result<T>>) -> Result<(T, Record)> {
        let mut connections = JoinSet::new();
        tokio::pin!(exit);
        loop {
            tokio::select! {
                outcome = &mut exit => return Ok((outcome?, mem::take(&mut *self.shared.record()))),
                accepted = self.listener.accept() => {
                    let (stream, shared) = (accepted?.0.into_std()?, self.shared.clone());
                    connections.spawn_blocking(move || shared.answer_all(stream, agent));
                }
                Some(closed) = connections.join_next() => closed?.context("the provider failed")?,
            }
        }
    }
}

impl Shared {
    fn answer_all(&self, stream: TcpStream, agent: u32) -> Result<()> {
        let mut connection = Connection::new(stream)?;
        while let Some((target, body)) = connection.receive()? {
            let response = match target {
                "POST /v1/chat/completions" => self.next_response(body, agent)?,
                "GET /v1/models" => &self.models,
                _ => bail!("the agent asked for {target}"),
            };
            connection.send(response)?;
        }
        Ok(())
    }

    fn next_response(&self, request: &[u8], agent: u32) -> Result<&[u8]> {
        let arrived = Instant::now();
        let mut record = self.record();
        let step = record.exchanges.len();
        let response = self.responses.get(step).context("a request came after the answer")?;
        if step + 1 == self.responses.len() {
            record.peak_megabytes = peak_megabytes(agent)?;
        }
        record.exchanges.push(Exchange { request: request.to_vec(), arrived, answered: Instant::now() });
        Ok(response)
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
