//! The results of the `scale` case as a table.

use crate::measuring::{
    Table,
    figures::{megabytes, milliseconds, verdict},
};

/// The most that toolbay's median query may take of the peer's, in the larger collection.
const QUERY_SHARE: f64 = 0.5;
const HEADINGS: [&str; 6] = ["Work", "Smaller", "Larger", "Growth", "Target", "Met"];
const NOTE: &str = "A chunk is a distinct run of 25 words from scifact, under a heading of its own, ten to a file: \
                    short, so that toolbay can embed them all with its default model in minutes. Longer chunks would \
                    give both sides more keyword work. The queries are scifact's, for 10 results, one at a time. \
                    toolbay's times include MCP over stdio and fetching each hit's text. The peer is bm25s, f32 \
                    onnxruntime and numpy, timed in its own process: it encodes the query, scores the same texts and \
                    as many random unit vectors, and adds the min-max scaled scores. Starts count from the launch of \
                    the process, with the files and the model in the page cache; a first result may come from a part \
                    of the index. Memory is toolbay's, after the restart and the queries.";

/// The peer's median query and 95th percentile, then a figure for each of [`ROWS`].
pub type Figures = [f64; 2 + ROWS.len()];

type Unit = fn(f64) -> String;

const ROWS: [(&str, Unit); 8] = [
    ("Query, median", milliseconds),
    ("Query, 95th percentile", milliseconds),
    ("No index: first result", seconds),
    ("No index: whole keyword index, `--embedding none`", seconds),
    ("Restart: first result", seconds),
    ("Restart: first hybrid result", seconds),
    ("Resident memory", megabytes),
    ("Peak memory", megabytes),
];

/// What is known of a collection besides its medians.
pub struct Size {
    pub chunks: usize,
    /// How long the first refresh took, if it was this run that embedded everything.
    pub embedding_seconds: Option<f64>,
    /// Files and chunks, over all restarts.
    pub read_again: usize,
    pub embedded_again: usize,
}

pub fn table([(small, of_small), (large, of_large)]: [(Size, Figures); 2]) -> Table {
    let growth = large.chunks as f64 / small.chunks as f64;
    let pair = |unit: Unit, [small, large]: [f64; 2]| vec![unit(small), unit(large), format!("{:.1}", large / small)];
    let judged = |unit, [small, large]: [f64; 2]| {
        [pair(unit, [small, large]), vec![format!("{growth:.0} or less"), verdict(large / small <= growth)]].concat()
    };
    let figure = |position: usize| [of_small[position], of_large[position]];

    let mut table = Table::new(&HEADINGS, NOTE);
    table.row("Chunks", pair(|count| count.to_string(), [small.chunks as f64, large.chunks as f64]));
    table.row("Peer's query, median", pair(milliseconds, figure(0)));
    table.row("Peer's query, 95th percentile", pair(milliseconds, figure(1)));
    let [small_share, share] = [of_small, of_large].map(|[peer, _, toolbay, ..]| toolbay / peer);
    let goal = [String::new(), format!("{QUERY_SHARE:.2} in the larger"), verdict(share <= QUERY_SHARE)];
    table.row(
        "Median query, toolbay's share of the peer's",
        [format!("{small_share:.2}"), format!("{share:.2}")].into_iter().chain(goal),
    );
    for ((title, unit), position) in ROWS.into_iter().zip(2..) {
        table.row(title, judged(unit, figure(position)));
    }
    if let Some(both) = small.embedding_seconds.zip(large.embedding_seconds) {
        table.row("No index: everything embedded, timed once", judged(seconds, both.into()));
    }
    for (title, small, large) in [
        ("Restart: files read again", small.read_again, large.read_again),
        ("Restart: chunks embedded again", small.embedded_again, large.embedded_again),
    ] {
        table
            .row(title, [small.to_string(), large.to_string(), String::new(), "0".into(), verdict(small + large == 0)]);
    }
    table
}

fn seconds(amount: f64) -> String {
    format!("{amount:.2} s")
}
