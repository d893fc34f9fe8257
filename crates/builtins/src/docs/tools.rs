//! The definitions of the document tools.

use serde_json::json;
use toolbay_wire::Json;

use super::{CONTEXT, MOST_HITS, TOP_K};
use crate::definition::{Effect, Tool, field};

pub const SEARCH: &str = "search_knowledge_base";
pub const REFRESH: &str = "refresh_knowledge_base";
pub const READ: &str = "read_document";

pub fn definitions() -> Vec<Json> {
    let whole = |name, least: u8, description| field(name, "integer", description).with("minimum", least).optional();
    let count = |name, description| field(name, "integer", description);
    let (text, number) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let hit = json!({
        "type": "object",
        "properties": {
            "source": text, "score": { "type": "number" }, "text": text, "title": text, "heading": text,
            "lines": { "type": "array", "items": number }, "page": number, "passage": number, "passage_id": text,
        },
        "required": ["source", "score", "text", "title", "passage", "passage_id"],
    });
    let unread =
        json!({ "type": "object", "properties": { "source": text, "reason": text }, "required": ["source", "reason"] });
    let tools = [
        Tool {
            name: SEARCH,
            title: "Search the documents",
            description: "Search the user's runbooks, notes, logs and other documents, by keywords and by meaning, in any \
                          language. Gives the best passages with their sources.",
            effect: Effect::Reads,
            input: &[
                field("query", "string", "A question, some words, or an error message."),
                whole("top_k", 1, "How many passages to return.").with("default", TOP_K).with("maximum", MOST_HITS),
            ],
            output: &[
                field("results", "array", "The best passages, best first.").with("items", hit),
                field("mode", "string", "Whether meaning was searched too.").with("enum", ["hybrid", "keyword"]),
                field("note", "string", "Why the results may be incomplete.").optional(),
            ],
        },
        Tool {
            name: READ,
            title: "Read around a hit",
            description: "Read the text around a search hit, in an indexed document. With no place given, it reads the start.",
            effect: Effect::Reads,
            input: &[
                field("source", "string", "The hit's source."),
                field("passage_id", "string", "The hit's passage_id, which finds it even if the file has changed.")
                    .optional(),
                whole("passage", 0, "Or a passage number."),
                whole("line", 1, "Or a line."),
                whole("page", 1, "Or a page of a PDF."),
                whole("context", 0, "How many passages to add on each side.").with("default", CONTEXT),
            ],
            output: &[
                field("source", "string", "The document."),
                field("text", "string", "The passages, in order."),
                count("first_passage", "The number of the first.").optional(),
                count("last_passage", "The number of the last.").optional(),
                count("passages", "How many the document has.").optional(),
                field("note", "string", "Why `text` is empty or incomplete.").optional(),
            ],
        },
        Tool {
            name: REFRESH,
            title: "Update the index",
            description: "Bring the document index fully up to date, and report the files that could not be read. The index \
                          follows changes by itself, so this is seldom needed. The first time it may take minutes.",
            effect: Effect::Updates,
            input: &[],
            output: &[
                count("files", "The files in the index."),
                count("chunks", "Their passages."),
                count("embedded", "The passages that can be found by meaning."),
                count("newly_read", "The files that this server has had to read."),
                count("newly_embedded", "The passages that it has had to embed."),
                field("model", ["string", "null"], "The embedding model."),
                field("unread", "array", "The files that could not be read, and why.").with("items", unread),
            ],
        },
    ];
    tools.map(Json::from).into()
}
