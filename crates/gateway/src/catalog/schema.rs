//! Makes a tool's schemas acceptable to strict clients, changing no more than they would reject.

use toolbay_wire::{Json, Object};

use super::compilable::compiles;

/// Repairs what clients of every revision would reject, and returns the input schema.
pub fn repair_tool(tool: &mut Object) -> Result<Json, &'static str> {
    let input = amend(tool.get("inputSchema").unwrap_or(&Json::EMPTY_OBJECT), |schema| {
        let is_untyped = schema.get("type").is_none_or(Json::is_null);
        if is_untyped || schema.one_or_many("type").iter().any(|name| name.is_str("object")) {
            schema.set("type", "object");
        }
        drop_malformed_keywords(schema);
    });
    if !describes_an_object(&input) {
        return Err("its inputSchema does not take an object");
    }
    tool.set("inputSchema", input.clone());
    // Leaving out only the faulty keyword could turn a `not` or a `oneOf` against results that are right.
    match tool.get("outputSchema").map(|output| amend(output, drop_malformed_keywords)) {
        Some(output) if compiles(&output) => tool.set("outputSchema", output),
        _ => drop(tool.remove("outputSchema")),
    }
    Ok(input)
}

/// Before 2026-07-28, both schemas had to describe objects, and each of their properties had to be an object.
pub fn adapt_to_handshake(tool: &mut Object) {
    if tool.get("outputSchema").is_some_and(|output| !describes_an_object(output)) {
        tool.remove("outputSchema");
    }
    for key in ["inputSchema", "outputSchema"] {
        if let Some(schema) = tool.get(key) {
            tool.set(key, amend(schema, |schema| amend_properties(schema, Json::is_object)));
        }
    }
}

/// Changes an object, keeping its very bytes if the change comes to nothing.
fn amend(value: &Json, change: impl FnOnce(&mut Object)) -> Json {
    let original = value.as_object().unwrap_or_default();
    let mut changed = original.clone();
    change(&mut changed);
    if changed == original { value.clone() } else { changed.into() }
}

fn describes_an_object(schema: &Json) -> bool {
    schema.member("type").is_some_and(|name| name.is_str("object"))
}

fn drop_malformed_keywords(schema: &mut Object) {
    let is_name_list = |value: &Json| value.as_array().is_some_and(|names| names.iter().all(Json::is_string));
    schema.retain(|keyword, value| match keyword {
        "properties" => value.is_object(),
        "required" => is_name_list(value),
        _ => true,
    });
    amend_properties(schema, |property| property.is_object() || property.is_bool());
}

/// Replaces each property that is not `acceptable` by an object schema that admits the same.
fn amend_properties(schema: &mut Object, acceptable: impl Fn(&Json) -> bool) {
    let Some(properties) = schema.get("properties") else { return };
    let properties = amend(properties, |properties| {
        for property in properties.values_mut().filter(|property| !acceptable(property)) {
            let admits_nothing = property.is_bool() && !property.is_true();
            *property =
                if admits_nothing { Object::new().with("not", Json::EMPTY_OBJECT) } else { Object::new() }.into();
        }
    });
    schema.set("properties", properties);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repaired(schemas: &str, for_handshake: bool) -> String {
        let mut tool = Json::parse(format!("{{{schemas}}}")).unwrap().as_object().unwrap();
        repair_tool(&mut tool).unwrap();
        if for_handshake {
            adapt_to_handshake(&mut tool);
        }
        let text = Json::from(tool).to_string();
        text[1..text.len() - 1].to_owned()
    }

    #[test]
    fn sound_schemas_keep_their_bytes() {
        let schemas = r##""inputSchema":{ "type": "object" },"outputSchema":{"type":"object","properties":{"a":{"$ref":"#/$defs/a~1b"}},"$defs":{"a/b":{}}}"##;
        assert_eq!(repaired(schemas, true), schemas);
    }

    #[test]
    fn what_every_client_rejects_is_repaired() {
        let schemas = r##""inputSchema":{"properties":{"a":null},"required":true},"outputSchema":{"$ref":"#/gone"}"##;
        assert_eq!(repaired(schemas, false), r#""inputSchema":{"properties":{"a":{}},"type":"object"}"#);
    }

    #[test]
    fn only_older_clients_lose_what_only_they_reject() {
        let schemas =
            r#""inputSchema":{"type":"object","properties":{"a":true,"b":false}},"outputSchema":{"type":"array"}"#;
        assert_eq!(repaired(schemas, false), schemas);
        assert_eq!(repaired(schemas, true), r#""inputSchema":{"type":"object","properties":{"a":{},"b":{"not":{}}}}"#);
    }
}
