//! Whether a client can compile a JSON Schema. The TypeScript SDK compiles every output schema while it lists tools,
//! and one that its validator rejects fails the whole list.

use toolbay_wire::{Json, Object};

const TYPES: [&str; 7] = ["object", "array", "string", "number", "integer", "boolean", "null"];
/// Regular expressions are parsed by recursion, so a long one is not tried.
const LONGEST_PATTERN: usize = 2000;

pub fn compiles(schema: &Json) -> bool {
    is_schema(schema, schema)
}

fn is_schema(value: &Json, root: &Json) -> bool {
    value.is_bool()
        || value
            .as_object()
            .is_some_and(|schema| schema.iter().all(|(keyword, value)| is_sound(&keyword, value, &schema, root)))
}

fn is_sound(keyword: &str, value: &Json, schema: &Object, root: &Json) -> bool {
    let each_item = |test: &dyn Fn(&Json) -> bool| value.as_array().is_some_and(|items| items.iter().all(test));
    let each_member = |test: &dyn Fn(&str, &Json) -> bool| {
        value.as_object().is_some_and(|all| all.iter().all(|(key, value)| test(&key, value)))
    };
    let is_subschema = |value: &Json| is_schema(value, root);
    let is_type = |name: &Json| TYPES.iter().any(|known| name.is_str(known));
    match keyword {
        "type" => is_type(value) || each_item(&is_type),
        "enum" => value.as_array().is_some_and(|choices| !choices.is_empty()),
        "required" => each_item(&Json::is_string),
        "pattern" => value.as_str().is_some_and(|pattern| is_pattern(&pattern)),
        "format" => value.is_string(),
        "uniqueItems" => value.is_bool(),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" | "minLength" | "maxLength" => {
            value.is_number()
        }
        "minItems" | "maxItems" | "minProperties" | "maxProperties" => value.is_number(),
        "not" | "if" | "then" | "else" | "contains" | "propertyNames" | "additionalProperties" | "additionalItems" => {
            is_subschema(value)
        }
        "items" => is_subschema(value) || each_item(&is_subschema),
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => each_item(&is_subschema),
        "properties" | "$defs" | "definitions" => each_member(&|_, value| is_subschema(value)),
        "patternProperties" => each_member(&|pattern, value| is_pattern(pattern) && is_subschema(value)),
        "$ref" => value.as_str().is_some_and(|target| resolves(&target, root)),
        // OpenAPI's keyword, which that validator takes only beside a type that it does not contradict.
        "nullable" => {
            schema.get("type").is_some_and(|types| value.is_true() || (value.is_bool() && !types.mentions("null")))
        }
        // Draft 4's spelling of `$id`.
        "id" => false,
        _ => true,
    }
}

/// JSON Schema takes JavaScript's dialect, which has no `(?P<name>` and no needless escapes.
fn is_pattern(pattern: &str) -> bool {
    pattern.len() <= LONGEST_PATTERN && regress::Regex::with_flags(pattern, "u").is_ok()
}

fn resolves(target: &str, root: &Json) -> bool {
    let step = |value: Json, name: &str| match value.as_object() {
        Some(object) => object.get_named(&name.replace("~1", "/").replace("~0", "~")).cloned(),
        None => value.as_array()?.get(name.parse::<usize>().ok()?).cloned(),
    };
    // A target that is named by an anchor or an id gets the benefit of the doubt, if the schema has any.
    match percent_encoding::percent_decode_str(target).decode_utf8_lossy().strip_prefix("#/") {
        Some(pointer) => pointer.split('/').try_fold(root.clone(), step).is_some(),
        None => {
            target == "#" || root.mentions(r#""$id""#) || (target.starts_with('#') && root.mentions(r#""$anchor""#))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compiles_with(property: &str) -> bool {
        compiles(
            &Json::parse(format!(r#"{{"properties":{{"id":{{"anyOf":[{property}]}}}},"$defs":{{"a b":true}}}}"#))
                .unwrap(),
        )
    }

    #[test]
    fn sound_schemas_compile() {
        for property in [
            r#"{"type":["string","null"],"pattern":"^(?<n>\\p{L}+)\\.[\\w-]$","default":{"id":1,"type":"int"}}"#,
            r#"{"type":"number","exclusiveMinimum":0,"nullable":true,"x-novel":[]}"#,
            r##"{"items":{"$ref":"#/$defs/a%20b"},"additionalProperties":false}"##,
        ] {
            assert!(compiles_with(property), "{property}");
        }
    }

    #[test]
    fn what_the_typescript_sdk_rejects_does_not() {
        for property in [
            r#"{"pattern":"^(?P<major>\\d+)$"}"#,
            r#"{"pattern":"^[\\w\\_]+$"}"#,
            r#"{"type":"int"}"#,
            r#"{"nullable":true}"#,
            r#"{"required":true}"#,
            r#"{"exclusiveMinimum":true}"#,
            r#"{"enum":[]}"#,
            r#"{"id":"a"}"#,
            r##"{"$ref":"#/$defs/gone"}"##,
            r#"{"$ref":"https://example.com/schema"}"#,
        ] {
            assert!(!compiles_with(property), "{property}");
        }
    }

    #[test]
    fn a_deeply_nested_pattern_does_not_overflow_the_stack() {
        let depth = LONGEST_PATTERN / 2;
        assert!(!is_pattern(&"(".repeat(depth * 2)));
    }
}
