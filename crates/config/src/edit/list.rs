//! Replaces the items of a list, so that each comment stays with its item when that is kept, moved or corrected.

use jsonc_parser::cst::{CstArray, CstContainerNode, CstLeafNode, CstNode};
use serde_json::Value;

use super::{alignment::align_items, input};
use crate::as_text;

/// With `detects_corrections`, a new item that replaces a removed one takes over its comments.
pub fn replace_items(list: &CstArray, items: &[Value], detects_corrections: bool) {
    let elements = list.elements();
    let old_values: Vec<_> = elements.iter().map(|element| element.to_serde_value().unwrap_or_default()).collect();
    let to_texts = |values: &[Value]| values.iter().map(as_text).collect::<Vec<_>>();
    let targets = align_items(&to_texts(&old_values), &to_texts(items), detects_corrections);

    // The index in `items` of each element that is in `list`.
    let mut order = Vec::new();
    for ((element, old_value), target) in elements.into_iter().zip(&old_values).zip(targets) {
        match target {
            Some(index) if items[index] != *old_value => replace_value(element, &items[index]),
            Some(_) => {}
            None => element.remove(),
        }
        order.extend(target);
    }
    list.sort_elements().by_key(|element| order.get(element.element_index()?).copied());
    order.sort_unstable();
    for (index, item) in items.iter().enumerate().filter(|(index, _)| order.binary_search(index).is_err()) {
        list.insert(index, input(item));
    }
}

fn replace_value(element: CstNode, value: &Value) {
    let value = input(value);
    let _replacement = match element {
        CstNode::Leaf(CstLeafNode::StringLit(node)) => node.replace_with(value),
        CstNode::Leaf(CstLeafNode::NumberLit(node)) => node.replace_with(value),
        CstNode::Leaf(CstLeafNode::BooleanLit(node)) => node.replace_with(value),
        CstNode::Leaf(CstLeafNode::NullKeyword(node)) => node.replace_with(value),
        CstNode::Container(CstContainerNode::Array(node)) => node.replace_with(value),
        CstNode::Container(CstContainerNode::Object(node)) => node.replace_with(value),
        _ => None,
    };
}
