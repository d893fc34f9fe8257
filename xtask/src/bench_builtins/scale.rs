//! The `scale` case: what each memory tool costs in a database of 1,000 keys and in one of 1,000,000.

use super::{
    Bench,
    entries::{self, COMMON_WORD, Entry, Object, RARE_ENTRY, RARE_WORD, Scatter},
    fresh_folder,
    sampling::Samples,
    store,
};
use crate::{
    client::Client,
    measuring::{Table, take_turns},
};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::time::Duration;

const SIZES: [&str; 2] = ["1,000 keys", "1,000,000 keys"];
const WORK: [&str; 5] = [
    "`save_variable`, a new key",
    "`get_variable`",
    "`list_variables_by_prefix`, 10 matches",
    "`search_variables`, a word in one entry",
    "`search_variables`, a word in every entry",
];
const NOTE: &str = "Keys are scattered over the whole range, and the database is in the page cache.";

pub async fn measure(bench: &Bench) -> Result<Table> {
    let start = async |size: u64| -> Result<Database> {
        eprintln!("filling a database with {size} keys");
        let client = store::start_database(bench, &fresh_folder(&format!("scale/{size}"))?, size).await?;
        Ok(Database { client, numbers: Scatter::new(size) })
    };
    let contenders = [(SIZES[0], start(1_000).await?), (SIZES[1], start(1_000_000).await?)];
    let times = take_turns(bench.rounds, contenders, Database::round).await?;
    Ok(Table::of_times(["`toolbay memory`", SIZES[0], SIZES[1]], WORK, times, NOTE))
}

struct Database {
    client: Client,
    numbers: Scatter,
}

impl Database {
    /// A time for each line of [`WORK`].
    async fn round(&mut self) -> Result<[f64; 5]> {
        let samples = [
            Samples::take(async || self.save().await).await?,
            Samples::take(async || store::get(&mut self.client, &Entry::stored(self.numbers.pick())).await).await?,
            Samples::take(async || self.list().await).await?,
            Samples::take(async || self.search_rare().await).await?,
            Samples::take(async || self.search_common().await).await?,
        ];
        Ok(samples.map(Samples::median))
    }

    /// Deletes the key again, off the clock, so that the database keeps its size.
    async fn save(&mut self) -> Result<Duration> {
        let entry = Entry::added(self.numbers.pick());
        let took = store::save(&mut self.client, &entry).await?;
        store::get(&mut self.client, &entry).await?;
        self.client.call("delete_variable", json!({ "key": entry.key })).await?;
        Ok(took)
    }

    async fn list(&mut self) -> Result<Duration> {
        let number = self.numbers.pick();
        let prefix = entries::prefix(number);
        let (found, took) = self.find("list_variables_by_prefix", json!({ "prefix": prefix })).await?;
        ensure!(found == entries::object(entries::group(number)), "{prefix} lists {found:?}");
        Ok(took)
    }

    async fn search_rare(&mut self) -> Result<Duration> {
        let (found, took) = self.find("search_variables", json!({ "query": RARE_WORD })).await?;
        ensure!(found == entries::object([RARE_ENTRY]), "{RARE_WORD} finds {found:?}");
        Ok(took)
    }

    async fn search_common(&mut self) -> Result<Duration> {
        let (found, took) = self.find("search_variables", json!({ "query": COMMON_WORD })).await?;
        let all_match = found.values().all(|value| value.contains(COMMON_WORD));
        ensure!(!found.is_empty() && all_match, "{COMMON_WORD} finds {found:?}");
        Ok(took)
    }

    async fn find(&mut self, tool: &str, arguments: Value) -> Result<(Object, Duration)> {
        let answer = self.client.call(tool, arguments).await?;
        let found = serde_json::from_str(&answer.text).with_context(|| format!("{tool} gave {:.300}", answer.text))?;
        Ok((found, answer.took))
    }
}
