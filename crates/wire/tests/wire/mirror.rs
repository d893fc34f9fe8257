use toolbay_wire::mirror::{self, MirroredParam};

use crate::json;

#[test]
fn values_that_a_header_cannot_carry_are_encoded() {
    for (value, header) in [
        (r#""eu-1""#, "eu-1"),
        ("-7", "-7"),
        ("true", "true"),
        (r#""中""#, "=?base64?5Lit?="),
        (r#"" a""#, "=?base64?IGE=?="),
        (r#""a\r\nb""#, "=?base64?YQ0KYg==?="),
        (r#""=?base64??=""#, "=?base64?PT9iYXNlNjQ/Pz0=?="),
    ] {
        assert_eq!(mirror::encode(&json(value)), header);
        assert!(mirror::agrees(header.as_bytes(), &json(value)), "{value}");
        assert!(!mirror::agrees(b"other", &json(value)), "{value}");
    }
    assert!(mirror::agrees(b"42.0", &json("42")));
}

#[test]
fn a_nested_mark_reads_its_argument() {
    let schema = json(r#"{"properties":{"a":{"properties":{"b":{"type":"string","x-mcp-header":"Region"}}}}}"#);
    let [param] = &MirroredParam::all_in(&schema).unwrap()[..] else { panic!("not one mark") };
    let value =
        |arguments: &str| param.value_in(&json(&format!(r#"{{"arguments":{arguments}}}"#)).as_object().unwrap());
    assert_eq!(param.header, "mcp-param-region");
    assert_eq!(value(r#"{"a":{"b":"eu"}}"#), Some("eu".into()));
    assert_eq!(value(r#"{"a":{"b":null}}"#), None);
}

#[test]
fn invalid_marks_are_named() {
    for (properties, cause) in [
        (r#""a":{"type":"string","x-mcp-header":"a b"}"#, "not a valid header name"),
        (r#""a":{"type":"number","x-mcp-header":"A"}"#, "not on a string, integer or boolean"),
        (r#""a":{"items":{"type":"string","x-mcp-header":"A"}}"#, "not on a plain property"),
        (r#""a":{"type":"string","x-mcp-header":"A"},"b":{"type":"string","x-mcp-header":"a"}"#, "used twice"),
    ] {
        let error = MirroredParam::all_in(&json(&format!(r#"{{"properties":{{{properties}}}}}"#))).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
