//! A model's Markdown as a tree of a few harmless elements, from which the page builds its nodes.

use axum::Json;
use pulldown_cmark::{Event, Tag, TagEnd};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::{Body, Result};

/// What is nested deeper keeps its text, and loses its form.
const DEEPEST: usize = 32;
const LINK_SCHEMES: [&str; 3] = ["http://", "https://", "mailto:"];

#[derive(Deserialize)]
pub struct Source {
    text: String,
}

pub async fn render(body: Body<Source>) -> Result<Json<Value>> {
    Ok(Json(json!({ "nodes": nodes_of(&body?.text) })))
}

fn nodes_of(markdown: &str) -> Vec<Value> {
    let mut tree = Tree::default();
    toolbay_agent::markdown::read(markdown, |event| tree.take(event));
    tree.top
}

#[derive(Default)]
struct Tree {
    top: Vec<Value>,
    /// The elements that have begun, outermost first, each with its children so far.
    open: Vec<(Value, Vec<Value>)>,
    /// How many have begun beyond the deepest.
    flattened: usize,
    is_in_head: bool,
}

impl Tree {
    fn take(&mut self, event: Event<'_>) {
        let node = match event {
            Event::Start(_) if self.open.len() >= DEEPEST => return self.flattened += 1,
            Event::End(_) if self.flattened > 0 => return self.flattened -= 1,
            Event::Start(tag) => {
                self.is_in_head |= tag == Tag::TableHead;
                return self.open.push((self.element(tag), Vec::new()));
            }
            Event::End(tag) => {
                self.is_in_head &= tag != TagEnd::TableHead;
                let Some((mut element, children)) = self.open.pop() else { return };
                element["children"] = children.into();
                element
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => json!(*text),
            Event::Code(text) => json!({ "tag": "code", "children": [*text] }),
            Event::SoftBreak | Event::HardBreak => json!({ "tag": "br", "children": [] }),
            Event::Rule => json!({ "tag": "hr", "children": [] }),
            Event::TaskListMarker(is_done) => json!(if is_done { "☑ " } else { "☐ " }),
            _ => return,
        };
        self.open.last_mut().map_or(&mut self.top, |(_, children)| children).push(node);
    }

    fn element(&self, tag: Tag<'_>) -> Value {
        let name = match tag {
            Tag::Link { dest_url, .. } if LINK_SCHEMES.iter().any(|scheme| dest_url.starts_with(scheme)) => {
                return json!({ "tag": "a", "href": *dest_url });
            }
            Tag::List(Some(start)) => return json!({ "tag": "ol", "start": start }),
            Tag::Heading { level, .. } => return json!({ "tag": level.to_string() }),
            Tag::Paragraph => "p",
            Tag::BlockQuote(_) => "blockquote",
            Tag::CodeBlock(_) | Tag::HtmlBlock => "pre",
            Tag::List(None) => "ul",
            Tag::Item => "li",
            Tag::Table(_) => "table",
            Tag::TableHead | Tag::TableRow => "tr",
            Tag::TableCell if self.is_in_head => "th",
            Tag::TableCell => "td",
            Tag::Emphasis => "em",
            Tag::Strong => "strong",
            Tag::Strikethrough => "del",
            _ => "span",
        };
        json!({ "tag": name })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(nodes: &[Value]) -> String {
        let show = |node: &Value| match node.as_str() {
            Some(text) => text.to_owned(),
            None => {
                let (tag, link) = (node["tag"].as_str().unwrap(), node["href"].as_str().unwrap_or_default());
                format!("{tag}{link}({})", shown(node["children"].as_array().unwrap()))
            }
        };
        nodes.iter().map(show).collect()
    }

    #[test]
    fn form_is_kept_and_what_could_act_is_text() {
        for (markdown, expected) in [
            ("## A\n\n- **注意：**这 `x`", "h2(A)ul(li(strong(注意：)这 code(x)))"),
            ("|a|\n|-|\n|b|", "table(tr(th(a))tr(td(b)))"),
            ("[a](https://e.x) [b](javascript:f()) ![c](https://e.x/i) <b>", "p(ahttps://e.x(a) span(b) span(c) <b>)"),
        ] {
            assert_eq!(shown(&nodes_of(markdown)), expected);
        }
    }

    #[test]
    fn endless_nesting_keeps_its_text() {
        let tree = shown(&nodes_of(&(">".repeat(100_000) + " deep")));
        assert_eq!(tree, format!("{}deep{}", "blockquote(".repeat(DEEPEST), ")".repeat(DEEPEST)));
    }
}
