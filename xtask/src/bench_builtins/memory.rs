//! The `memory` case: rates of writes and reads at 10,000 entries, beside the official `server-memory`.

use super::{
    Bench,
    entries::{Entry, Scatter},
    fresh_folder,
    sampling::Samples,
    store::{self, Store},
};
use crate::{
    install::Node,
    measuring::{
        Table,
        figures::{per_second, verdict},
        take_turns,
    },
};
use anyhow::Result;
use std::{fs::File, io::Write, path::Path, time::Instant};

const SIZE: u64 = 10_000;
/// The least multiple of `server-memory`'s rate of writes.
const TARGET: f64 = 10.0;
const NOTE: &str = "Each rate is followed by its ratio to server-memory's. A write adds one key and a read fetches one, \
                    for server-memory with `create_entities` and `open_nodes`. It does not fsync.";

enum Contender {
    Database,
    File,
    Official,
    Floor,
}

pub async fn measure(bench: &Bench) -> Result<Table> {
    let node = Node::install().await?;
    let contenders = [
        ("`toolbay memory`", Contender::Database),
        ("`toolbay memory --file`", Contender::File),
        ("`server-memory`", Contender::Official),
        ("A bare append and fsync", Contender::Floor),
    ];
    let names = contenders.each_ref().map(|(name, _)| *name);
    let [database, file, official, [floor, _]] = take_turns(bench.rounds, contenders, async |contender| {
        let folder = fresh_folder("memory")?;
        let store = match contender {
            Contender::Database => Store::Toolbay(store::start_database(bench, &folder, SIZE).await?),
            Contender::File => Store::Toolbay(store::start_file(bench, &folder, SIZE).await?),
            Contender::Official => Store::Official(store::start_official(&node, &folder, SIZE).await?),
            Contender::Floor => return Ok([durable_appends(&folder).await?, f64::NAN]),
        };
        writes_and_reads(store).await
    })
    .await?;

    let beside = |rate: f64, official: f64| format!("{} ({:.1})", per_second(rate), rate / official);
    let rates = |[writes, reads]: [f64; 2]| [beside(writes, official[0]), beside(reads, official[1])];
    let goal = [format!("{TARGET:.1}"), verdict(database[0] / official[0] >= TARGET)];
    let mut table = Table::new(&["Memory at 10,000 entries", "Writes", "Reads", "Target for writes", "Met"], NOTE);
    table.row(names[0], rates(database).into_iter().chain(goal));
    table.row(names[1], rates(file));
    table.row(names[2], official.map(per_second));
    table.row(names[3], [beside(floor, official[0])]);
    Ok(table)
}

async fn writes_and_reads(mut store: Store) -> Result<[f64; 2]> {
    let (mut numbers, mut added) = (Scatter::new(SIZE), Vec::new());
    let reads = Samples::take(async || store.get(&Entry::stored(numbers.pick())).await).await?;
    let writes = Samples::take(async || store.save(added.push_mut(Entry::added(numbers.pick()))).await).await?;
    for entry in &added {
        store.get(entry).await?;
    }
    Ok([writes.rate(), reads.rate()])
}

/// The rate at which the disk alone makes one more entry durable.
async fn durable_appends(folder: &Path) -> Result<f64> {
    let mut file = File::create(folder.join("appends"))?;
    let Entry { key, value } = Entry::added(0);
    let bytes = key + &value;
    let appends = Samples::take(async || {
        let start = Instant::now();
        file.write_all(bytes.as_bytes())?;
        file.sync_all()?;
        Ok(start.elapsed())
    });
    Ok(appends.await?.rate())
}
