//! The results of the document tools, as text and as data.

use std::path::PathBuf;

use serde_json::{Value, json};
use toolbay_wire::Object;

use super::{
    collection::{Found, Refreshed},
    index::{Excerpt, Passage, PassageId},
};
use crate::definition::answer;

/// In the text. The data has them all.
const NAMED_UNREAD: usize = 50;
const PASSAGE_GONE: &str = "The passage has changed or been removed since the search. Search again.";
const START_NOT_INDEXED: &str = "The file is too large for the text before this to be indexed.";

pub fn nothing_indexed(paths: &[PathBuf]) -> String {
    let searched: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    let why = if paths.is_empty() {
        "no folder is set".into()
    } else {
        format!("no readable document is in {}", searched.join(", "))
    };
    format!(
        "The knowledge base is empty: {why}. Add a folder with `toolbay add docs --path DIR`, or under \"paths\" in the \
         docs server's entry of toolbay's config."
    )
}

pub fn found(found: &Found, paths: &[PathBuf]) -> Object {
    let entries = found.hits.iter().zip(1..).map(|((passage, score), rank)| {
        format!(
            "[{rank}] source={} score={score:.4} {}\n{}",
            passage.source.replace('\n', " "),
            place(passage),
            passage.chunk.text
        )
    });
    let empty_note = found.is_empty.then(|| nothing_indexed(paths));
    let text = entries.reduce(|all, entry| all + "\n\n---\n\n" + &entry).or_else(|| empty_note.clone());
    let text = text.unwrap_or_else(|| "No relevant content found.".into());
    let results: Value = found.hits.iter().map(|(passage, score)| hit(passage, *score)).collect();
    let mut data = json!({ "results": results, "mode": if found.is_hybrid { "hybrid" } else { "keyword" } });
    let note = Some(found.notes.join(" ")).filter(|note| !note.is_empty());
    if let Some(note) = note.clone().or(empty_note) {
        data["note"] = note.into();
    }
    answer([&*append_note(text, note.as_deref())], data)
}

pub fn excerpt(excerpt: &Excerpt) -> Object {
    let (passages, numbers, is_truncated) = match excerpt {
        Excerpt::Found { passages, numbers, is_truncated } => (passages, numbers, is_truncated),
        Excerpt::Gone { source } => {
            return answer([PASSAGE_GONE], json!({ "source": source, "text": "", "note": PASSAGE_GONE }));
        }
    };
    let text = passages.iter().map(|passage| &*passage.chunk.text).collect::<Vec<_>>().join("\n\n");
    let (source, first) = passages.first().map_or(("", 0), |passage| (&*passage.source, passage.number));
    let last = passages.last().map_or(0, |passage| passage.number);
    let head =
        format!("source={source} passages {first} to {last}, of {} to {}\n{text}", numbers.start(), numbers.end());
    let count = numbers.clone().count();
    let mut data =
        json!({ "source": source, "text": text, "first_passage": first, "last_passage": last, "passages": count });
    let note = (*is_truncated && first == *numbers.start()).then_some(START_NOT_INDEXED);
    if let Some(note) = note {
        data["note"] = note.into();
    }
    answer([&*append_note(head, note)], data)
}

fn append_note(text: String, note: Option<&str>) -> String {
    text + &note.map(|note| format!("\n\n[{note}]")).unwrap_or_default()
}

pub fn refreshed(Refreshed { status, unread }: &Refreshed, paths: &[PathBuf]) -> Object {
    let (counts, failure) = (status.counts, status.model_failure());
    let mut lines = vec![format!(
        "Knowledge base refreshed. files={}, chunks={}, embedded={}, unread={}",
        counts.files,
        counts.chunks,
        counts.embedded,
        unread.len()
    )];
    lines.extend(unread.iter().take(NAMED_UNREAD).map(|(source, reason)| format!("Not read: {source}: {reason}")));
    lines.extend((unread.len() > NAMED_UNREAD).then(|| format!("… and {} more.", unread.len() - NAMED_UNREAD)));
    lines.extend((counts.chunks == 0).then(|| nothing_indexed(paths)));
    lines.extend(failure.map(|cause| format!("Only keyword search works, since the embedding model failed: {cause}")));
    let unread: Value = unread.iter().map(|(source, reason)| json!({ "source": source, "reason": reason })).collect();
    let data = json!({
        "files": counts.files, "chunks": counts.chunks, "embedded": counts.embedded, "model": status.model_name,
        "newly_read": status.newly_read, "newly_embedded": status.newly_embedded, "unread": unread,
    });
    answer([&*lines.join("\n")], data)
        .with("isError", failure.is_some() || (counts.files == 0 && !status.unlisted.is_empty()))
}

fn place(passage: &Passage) -> String {
    let lines = passage.chunk.lines.map(|(first, last)| format!("lines={first}-{last} "));
    let page = passage.chunk.page.map(|page| format!("page={page} "));
    let id = PassageId::from_chunk(&passage.chunk);
    format!("{}passage={} passage_id={id}", lines.or(page).unwrap_or_default(), passage.number)
}

fn hit(Passage { source, title, number, chunk }: &Passage, score: f32) -> Value {
    let score = (f64::from(score) * 1e4).round() / 1e4;
    let members = [
        ("source", json!(source)),
        ("score", json!(score)),
        ("text", json!(chunk.text)),
        ("title", json!(title)),
        ("heading", json!(chunk.heading)),
        ("lines", json!(chunk.lines)),
        ("page", json!(chunk.page)),
        ("passage", json!(number)),
        ("passage_id", json!(PassageId::from_chunk(chunk).to_string())),
    ];
    members.into_iter().filter(|(_, value)| !value.is_null()).collect()
}
