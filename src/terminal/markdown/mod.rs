//! Markdown as lines for a terminal.

#[cfg(test)]
mod dialect_tests;
mod table;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use toolbay_agent::markdown::{self as dialect, OPTIONS};

use self::table::Table;
use super::wrap::{BOLD, CYAN, DIM, HEADING, ITALIC, PLAIN, STRUCK, Style, Styled};

/// However deep the nesting, text gets this much.
const NARROWEST: usize = 10;

pub fn render(markdown: &str, width: usize) -> Vec<Styled> {
    let mut renderer = Renderer { width, ..Renderer::default() };
    dialect::read(markdown, |event| renderer.take(event));
    renderer.end_line();
    renderer.lines
}

/// How much of a text that is still growing will render the same whatever follows: all before its last block.
pub fn settled_length(markdown: &str) -> usize {
    let whole_lines = &markdown[..markdown.rfind('\n').unwrap_or(0)];
    let (mut depth, mut last_start) = (0, 0);
    for (event, place) in Parser::new_ext(whole_lines, OPTIONS).into_offset_iter() {
        if depth == 0 {
            last_start = place.start;
        }
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
    }
    whole_lines[..last_start].rfind('\n').map_or(0, |end| end + 1)
}

#[derive(Default)]
struct Renderer {
    width: usize,
    lines: Vec<Styled>,
    line: Styled,
    styles: Vec<Style>,
    /// What each open quote, item and code block puts before its next line.
    margins: Vec<String>,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    /// Where each open link leads, unless its text says so.
    links: Vec<String>,
    table: Table,
}

impl Renderer {
    fn take(&mut self, event: Event<'_>) {
        let style = self.styles.last().copied().unwrap_or(PLAIN);
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) => {
                self.links.last_mut().filter(|target| **target == *text).map(std::mem::take);
                self.line.push(&text, style);
            }
            Event::Code(text) => self.line.push(&text, CYAN),
            // Models mean their line breaks.
            Event::SoftBreak | Event::HardBreak => self.line.push("\n", PLAIN),
            Event::TaskListMarker(is_done) => self.line.push(if is_done { "[x] " } else { "[ ] " }, DIM),
            Event::Rule => {
                self.start_block();
                self.line.push(&"─".repeat(self.room().min(40)), DIM);
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        match &tag {
            Tag::Paragraph
            | Tag::Heading { .. }
            | Tag::BlockQuote(_)
            | Tag::CodeBlock(_)
            | Tag::HtmlBlock
            | Tag::List(_)
            | Tag::Table(_) => {
                self.start_block();
            }
            Tag::Item => self.end_line(),
            _ => {}
        }
        let style = match tag {
            Tag::Heading { .. } => Some(HEADING),
            Tag::Strong | Tag::TableHead => Some(BOLD),
            Tag::Emphasis => Some(ITALIC),
            Tag::Strikethrough => Some(STRUCK),
            Tag::CodeBlock(_) => Some(CYAN),
            _ => None,
        };
        self.styles.push(style.or(self.styles.last().copied()).unwrap_or(PLAIN));
        match tag {
            Tag::BlockQuote(_) => self.margins.push("│ ".into()),
            Tag::CodeBlock(_) => self.margins.push("  ".into()),
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let number = self.lists.last_mut().and_then(|next| next.replace((*next)?.saturating_add(1)));
                self.margins.push(number.map_or("• ".into(), |number| format!("{number}. ")));
            }
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => self.links.push(dest_url.into_string()),
            Tag::Table(alignments) => self.table = Table::new(alignments),
            Tag::TableHead | Tag::TableRow => self.table.start_row(),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Item => {
                self.end_line();
                self.margins.pop();
            }
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::Link | TagEnd::Image => {
                self.links
                    .pop()
                    .filter(|target| !target.is_empty())
                    .inspect(|target| self.line.push(&format!(" ({target})"), DIM));
            }
            TagEnd::TableCell => self.table.add_cell(std::mem::take(&mut self.line)),
            TagEnd::Table => self.table.lines(self.room()).iter().for_each(|line| self.add_line(line)),
            _ => {}
        }
    }

    /// Blocks have a blank line between them, but not inside a list or at the start of a quote.
    fn start_block(&mut self) {
        self.end_line();
        if self.margins.is_empty() && !self.lines.is_empty() {
            self.lines.push(Styled::default());
        }
    }

    fn end_line(&mut self) {
        let mut lines = std::mem::take(&mut self.line).wrap(self.room());
        lines.pop_if(|last| last.is_empty());
        lines.iter().for_each(|line| self.add_line(line));
    }

    fn add_line(&mut self, text: &Styled) {
        let mut line = Styled::new(&self.margins.concat(), DIM).cut(self.width.saturating_sub(NARROWEST));
        line.append(text);
        self.lines.push(line);
        // An item's marker stands only before its first line.
        for margin in self.margins.iter_mut().filter(|margin| !margin.starts_with('│')) {
            *margin = " ".repeat(margin.chars().count());
        }
    }

    fn room(&self) -> usize {
        self.width.saturating_sub(self.margins.iter().map(|margin| margin.chars().count()).sum()).max(NARROWEST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "# 原因\nThe **disk** is `full`, see [docs](http://a/b) &#27;[2J\n\n1. one two three four five six seven eight\n   - 数据库连接超时，请检查网络，然后再重试一次。\n2. two\n\n\
                          > quoted\n\n```sh\ndf\t-h\n\nexit\n```\n| 名称 | n |\n|---|--:|\n| a | 100 |\n| a cell that is too long for a line | 2 |\n";

    fn plain(markdown: &str) -> String {
        render(markdown, 30).iter().map(|line| line.render(false) + "\n").collect()
    }

    #[test]
    fn blocks_are_laid_out_within_the_width() {
        insta::assert_snapshot!(plain(SAMPLE), @r"
        原因

        The disk is full, see docs
        (http://a/b) \u{1b}[2J

        1. one two three four five six
           seven eight
           • 数据库连接超时，请检查网
             络，然后再重试一次。
        2. two

        │ quoted

          df    -h

          exit

        名称                         n
        ─────────────────────────  ───
        a                          100
        a cell that is too long      2
        for a line
        ");
    }

    #[test]
    fn a_text_renders_the_same_whole_and_in_its_settled_parts() {
        let (mut pending, mut parts) = (String::new(), Vec::new());
        for character in SAMPLE.chars() {
            pending.push(character);
            parts.push(plain(pending.drain(..settled_length(&pending)).as_str()));
        }
        parts.retain(|part| !part.is_empty());
        assert!(parts.len() > 3);
        assert_eq!(parts.join("\n") + "\n" + &plain(&pending), plain(SAMPLE));
    }
}
