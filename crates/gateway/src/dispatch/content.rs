//! The content blocks of a tool's or a prompt's result.

use toolbay_wire::{Json, Object};

/// Replaces each block of this `type` for which `change` gives another. A result without any is not taken apart.
pub fn edit_blocks(result: &mut Object, block_type: &str, mut change: impl FnMut(Object) -> Option<Object>) {
    let mut edit_block = |block: &Json| {
        let block = block.as_object().filter(|block| block.get("type").is_some_and(|own| own.is_str(block_type)))?;
        change(block).map(Json::from)
    };
    edit_items(result, "content", block_type, &mut edit_block);
    // A finished stateless task carries its tool's result.
    if let Some(mut inner) = result.object("result").filter(|_| result.contains("taskId")) {
        edit_items(&mut inner, "content", block_type, &mut edit_block);
        result.set("result", inner);
    }
    edit_items(result, "messages", block_type, |message| {
        let message = message.as_object()?;
        let block = edit_block(message.get("content")?)?;
        Some(message.with("content", block).into())
    });
}

fn edit_items(result: &mut Object, key: &'static str, clue: &str, change: impl FnMut(&Json) -> Option<Json>) {
    if result.get(key).is_some_and(|items| items.mentions(clue)) {
        replace_items(result, key, change);
    }
}

/// Replaces each item of an array for which `change` gives another.
pub fn replace_items(result: &mut Object, key: &'static str, change: impl FnMut(&Json) -> Option<Json>) {
    let items = result.items(key);
    let changed: Vec<_> = items.iter().map(change).collect();
    if changed.iter().any(Option::is_some) {
        result.set(key, Json::array(changed.into_iter().zip(items).map(|(new, old)| new.unwrap_or(old))));
    }
}
