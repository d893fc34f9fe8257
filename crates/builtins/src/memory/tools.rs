//! The definitions of the memory tools.

use serde_json::json;
use toolbay_wire::Json;

use crate::definition::{Effect, Tool, field};

pub const SAVE: &str = "save_variable";
pub const GET: &str = "get_variable";
pub const DELETE: &str = "delete_variable";
pub const LIST: &str = "list_variables_by_prefix";
pub const EXPORT: &str = "export_variables";
pub const SEARCH: &str = "search_variables";

pub fn definitions() -> Vec<Json> {
    let key = || field("key", "string", "The variable's name.");
    let value = || field("value", "string", "The variable's text.");
    let after = || field("after", "string", "To go on from a listing that was cut: its last key.").optional();
    let text = json!({ "type": "string" });
    let listing = &[
        field("variables", "object", "Values by key.").with("additionalProperties", text.clone()),
        field("truncated", "boolean", "Whether there are more."),
        field("next_after", "string", "The `after` that lists them.").optional(),
    ];
    let one_match =
        json!({ "type": "object", "properties": { "key": text, "value": text }, "required": ["key", "value"] });
    let tools = [
        Tool {
            name: SAVE,
            title: "Remember a value",
            description: "Save a value under a key, for this and later conversations. It replaces the key's old value.",
            effect: Effect::Overwrites,
            input: &[key(), value()],
            output: &[key(), field("saved", "boolean", "True: it is on the disk.")],
        },
        Tool {
            name: GET,
            title: "Recall a value",
            description: "Get the value saved under an exact key. If unsure of the key, use search_variables.",
            effect: Effect::Reads,
            input: &[key()],
            output: &[key(), value()],
        },
        Tool {
            name: DELETE,
            title: "Forget a value",
            description: "Delete a key and its value for good.",
            effect: Effect::Overwrites,
            input: &[key()],
            output: &[key(), field("deleted", "boolean", "True: it is gone.")],
        },
        Tool {
            name: LIST,
            title: "List values by prefix",
            description: "List the variables whose keys start with a prefix, as a JSON object sorted by key.",
            effect: Effect::Reads,
            input: &[field("prefix", "string", "Matched literally, and in the same case."), after()],
            output: listing,
        },
        Tool {
            name: EXPORT,
            title: "List all values",
            description: "List all variables, as a JSON object sorted by key. A long listing is cut, and says how to go on.",
            effect: Effect::Reads,
            input: &[after()],
            output: listing,
        },
        Tool {
            name: SEARCH,
            title: "Search the memory",
            description: "Find variables by words in their keys or values, in any language. The best matches come first.",
            effect: Effect::Reads,
            input: &[field("query", "string", "A few words. Not all of them need to match.")],
            output: &[
                field("results", "array", "The best matches, with long values cut.").with("items", one_match),
                field("total", "integer", "How many variables match."),
            ],
        },
    ];
    tools.map(Json::from).into()
}
