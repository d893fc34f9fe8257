//! Assertions on JSON that give an error instead of a panic.

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};

pub fn equals(actual: &Value, expected: impl Serialize) -> Result<()> {
    let expected = json!(expected);
    ensure!(*actual == expected, "expected {expected}, got {actual}");
    Ok(())
}

/// `text` occurs somewhere in the serialized value.
pub fn contains(actual: &Value, text: &str) -> Result<()> {
    let actual = actual.to_string();
    ensure!(actual.contains(text), "expected {text:?} in {actual:.500}");
    Ok(())
}

/// Exactly one item of the array has `wanted` in its `field`.
pub fn lists(items: &Value, field: &str, wanted: &str) -> Result<()> {
    let found: Vec<_> = items.as_array().into_iter().flatten().filter_map(|item| item[field].as_str()).collect();
    ensure!(found.iter().filter(|value| **value == wanted).count() == 1, "expected {wanted} once in {found:?}");
    Ok(())
}
