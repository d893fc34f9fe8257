//! The tool `read_local_file`.

mod excerpt;
mod holes;
mod open;

use std::sync::Arc;

use serde_json::json;
use toolbay_gateway::{
    Job,
    approval::{Kind, Proposal, Review},
};
use toolbay_wire::{Json, Object};

pub use self::open::open_exactly;
use self::{
    excerpt::{Excerpt, MAX_BYTES, Span},
    open::Opened,
};
use super::{Devops, Places};
use crate::{
    arguments::Arguments,
    blocking::blocking,
    definition::{Effect, Tool, answer, field},
};

pub const NAME: &str = "read_local_file";
const OPTIONS: [&str; 3] = ["offset", "limit", "tail"];

pub fn definition() -> Json {
    let description = "Read a text file on the user's machine (in any common encoding), or some of its lines. For a log, \
                       use `tail`, which is quick at any size. A long result is cut, and says how to go on. Secret \
                       files, and those outside the allowed folders, need a person's approval.";
    let lines = |name, least: u8, description| field(name, "integer", description).with("minimum", least).optional();
    let input = &[
        field("filepath", "string", "An absolute path, or one from the server's working directory."),
        lines("offset", 0, "How many lines to skip: from the start, or with `tail` from the end."),
        lines("limit", 1, "The most lines to return."),
        lines("tail", 1, "Return this many lines from the end."),
    ];
    let output = &[
        field("path", "string", "The real path."),
        field("content", "string", "The lines read."),
        field("lines", "integer", "How many those are."),
        field("size", "integer", "The file's size in bytes."),
        field("encoding", "string", "What it was read as."),
        field("truncated", "boolean", "Whether less was returned than was asked for."),
        field("next_offset", "integer", "The `offset` that reads on, if there is more.").optional(),
    ];
    Tool { name: NAME, title: "Read a file", description, effect: Effect::Reads, input, output }.into()
}

impl Devops {
    pub(super) async fn plan_reading(&self, arguments: &Arguments, places: Arc<Places>) -> Result<Job<'_>, String> {
        arguments.allow_only(&[&["filepath"], &OPTIONS[..]].concat())?;
        let written = arguments.text("filepath")?;
        let (limit, tail) = (arguments.count("limit", 1)?, arguments.count("tail", 1)?);
        let lines = limit.into_iter().chain(tail).min().unwrap_or(u64::MAX);
        let span = Span { skipped: arguments.count("offset", 0)?.unwrap_or(0), lines, from_end: tail.is_some() };
        let opened = blocking(move |_| open::open(&places, &written).map_err(|error| cannot_read(&written, &error)));
        let Opened { file, real, is_ordinary } = opened.await?;

        let path = real.display().to_string();
        let proposal =
            Proposal { kind: Kind::File, subject: path.clone(), folder: None, options: arguments.summary(&OPTIONS) };
        let review = Some(Review { proposal, ruling: self.mode.ruling() });
        let reading = blocking(move |abandoned| match excerpt::of_file(file, span, abandoned) {
            Ok(excerpt) => Ok((report(&path, span, &excerpt), excerpt.is_near_a_key)),
            Err(error) => Err(cannot_read(&path, &error)),
        });
        if !is_ordinary {
            return Ok(Job { review, ..Job::new(async { Ok(reading.await?.0) }) });
        }
        // Only its content can tell that an ordinary file is a secret one.
        let (result, is_secret) = reading.await?;
        Ok(Job { review: review.filter(|_| is_secret), ..Job::new(async { Ok(result) }) })
    }
}

fn cannot_read(path: &str, error: &std::io::Error) -> String {
    let cause = if error.kind() == std::io::ErrorKind::NotFound {
        "not found (no such file)".into()
    } else {
        error.to_string()
    };
    format!("Cannot read {path:.4096}: {cause}.")
}

fn report(path: &str, span: Span, excerpt: &Excerpt) -> Object {
    let lines = excerpt.text.lines().count() as u64;
    let next_offset = excerpt.has_more.then(|| span.skipped + lines.max(1));
    let is_cut = excerpt.is_part_of_a_line || (excerpt.has_more && lines < span.lines);
    let mut notes = Vec::new();
    if excerpt.is_part_of_a_line {
        notes.push(format!("This line is cut at {MAX_BYTES} bytes; a shell command can show the rest of it."));
    }
    match next_offset {
        Some(next) if span.from_end && is_cut => {
            notes.push(format!("Cut to the last {lines}. For the lines before, call again with `tail` and offset={next}."));
        }
        Some(next) if !span.from_end => notes.push(format!(
            "The file goes on after line {next}, to {} bytes. For more, call again with offset={next}, or with `tail` for the end.",
            excerpt.size
        )),
        None if lines == 0 && span.skipped > 0 => notes.push(format!("No lines are left after an offset of {}.", span.skipped)),
        _ => {}
    }
    let note = (!notes.is_empty()).then(|| format!("\n[{}]", notes.join(" ")));
    let mut data = json!({
        "path": path, "content": excerpt.text, "lines": lines,
        "size": excerpt.size, "encoding": excerpt.encoding, "truncated": is_cut,
    });
    if let Some(next) = next_offset {
        data["next_offset"] = next.into();
    }
    answer([&*(excerpt.text.clone() + &note.unwrap_or_default())], data)
}
