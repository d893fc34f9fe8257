//! Tools' definitions, and the results that go with them.

use serde_json::{Value, json};
use toolbay_wire::{Json, Object, result};

pub struct Tool<'a> {
    pub name: &'a str,
    pub title: &'a str,
    pub description: &'a str,
    pub effect: Effect,
    pub input: &'a [Field],
    pub output: &'a [Field],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// It changes only what can be made again.
    Updates,
    /// It may replace or remove what was stored, and doing so twice changes nothing more.
    Overwrites,
    Anything,
}

pub struct Field {
    name: &'static str,
    schema: Value,
    is_required: bool,
}

pub fn field(name: &'static str, json_type: impl Into<Value>, description: &str) -> Field {
    Field { name, schema: json!({ "type": json_type.into(), "description": description }), is_required: true }
}

impl Field {
    pub fn optional(self) -> Self {
        Self { is_required: false, ..self }
    }

    pub fn with(mut self, keyword: &str, value: impl Into<Value>) -> Self {
        self.schema[keyword] = value.into();
        self
    }
}

impl From<Tool<'_>> for Json {
    fn from(tool: Tool<'_>) -> Self {
        let annotations = json!({
            "readOnlyHint": tool.effect == Effect::Reads,
            "destructiveHint": matches!(tool.effect, Effect::Overwrites | Effect::Anything),
            "idempotentHint": tool.effect != Effect::Anything,
            "openWorldHint": tool.effect == Effect::Anything,
        });
        let head =
            Object::new().with("name", tool.name).with("title", tool.title).with("description", tool.description);
        let schemas = head.with("inputSchema", schema(tool.input)).with("outputSchema", schema(tool.output));
        schemas.with("annotations", annotations).into()
    }
}

fn schema(fields: &[Field]) -> Object {
    let properties = fields.iter().fold(Object::new(), |all, field| all.with(field.name, field.schema.clone()));
    let required = fields.iter().filter(|field| field.is_required).map(|field| field.name.into());
    Object::new().with("type", "object").with("properties", properties).with("required", Json::array(required))
}

/// A result: text for models, and the same as data for programs.
pub fn answer<'a>(texts: impl IntoIterator<Item = &'a str>, data: Value) -> Object {
    result::of_texts(texts).with("structuredContent", data)
}

pub fn no_such_tool(name: &str) -> String {
    format!("There is no tool `{name}`.")
}
