//! The `tail` case: the last lines of a small log and of a huge one, beside the official `server-filesystem`.

use super::{Bench, fresh_folder, log_file::LogFile, sampling::Samples};
use crate::{
    client::Client,
    install::Node,
    measuring::{Table, take_turns},
};
use anyhow::Result;
use serde_json::json;

const LINES: u64 = 100;
const NAMES: [&str; 2] = ["`server-filesystem`", "`toolbay devops`"];
const NOTE: &str = "The 10 GB log is sparse: 4 MB of real lines at each end, and a hole between them.";

enum Reader {
    Official(Client),
    Toolbay(Client),
}

pub async fn measure(bench: &Bench) -> Result<Table> {
    let node = Node::install().await?;
    let data = fresh_folder("tail/data")?;
    let small = LogFile::create(data.join("small.log"), 100_000)?;
    let huge = LogFile::create(data.join("huge.log"), 10_000_000_000)?;

    let mut official = node.command(&node.program("mcp-server-filesystem"));
    official.arg(&data);
    let contenders = [
        (NAMES[0], Reader::Official(Client::start(official, &fresh_folder("tail/official")?).await?)),
        (NAMES[1], Reader::Toolbay(bench.devops(&fresh_folder("tail/toolbay")?, &data).await?)),
    ];
    let round = async |reader: &mut Reader| Ok([reader.time(&small).await?, reader.time(&huge).await?]);
    let times = take_turns(bench.rounds, contenders, round).await?;
    Ok(Table::of_times(["The last 100 lines", NAMES[0], NAMES[1]], ["100 KB log", "10 GB log"], times, NOTE))
}

impl Reader {
    async fn time(&mut self, log: &LogFile) -> Result<f64> {
        let (client, tool, arguments) = match self {
            // It counts the nothing after the last line break as a line.
            Self::Official(client) => (client, "read_text_file", json!({ "path": log.path, "tail": LINES + 1 })),
            Self::Toolbay(client) => (client, "read_local_file", json!({ "filepath": log.path, "tail": LINES })),
        };
        let samples = Samples::take(async || {
            let answer = client.call(tool, arguments.clone()).await?;
            log.check_tail(&answer.text, LINES)?;
            Ok(answer.took)
        });
        Ok(samples.await?.median())
    }
}
