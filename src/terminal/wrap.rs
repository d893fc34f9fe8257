//! Styled text, broken into lines of a width. Whatever it holds stays text.

use unicode_width::UnicodeWidthChar;

use super::printable;

/// Parameters of an SGR escape sequence, each with a `;` before it.
pub type Style = &'static str;

pub const PLAIN: Style = "";
pub const BOLD: Style = ";1";
pub const DIM: Style = ";2";
pub const ITALIC: Style = ";3";
pub const STRUCK: Style = ";9";
pub const GREEN: Style = ";32";
pub const YELLOW: Style = ";33";
pub const CYAN: Style = ";36";
pub const HEADING: Style = ";1;4";

const TAB: &str = "    ";

#[derive(Clone, Default)]
pub struct Styled(Vec<(char, Style)>);

impl Styled {
    pub fn new(text: &str, style: Style) -> Self {
        Self::default().then(text, style)
    }

    #[must_use]
    pub fn then(mut self, text: &str, style: Style) -> Self {
        self.push(text, style);
        self
    }

    pub fn push(&mut self, text: &str, style: Style) {
        self.0.extend(printable(text).replace('\t', TAB).chars().map(|character| (character, style)));
    }

    pub fn append(&mut self, more: &Self) {
        self.0.extend(&more.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(character, _)| width_of(*character)).sum()
    }

    /// Breaks after spaces and around wide characters, and inside a word only if that is wider than a line.
    pub fn wrap(&self, width: usize) -> Vec<Self> {
        let mut lines = Vec::new();
        for mut rest in self.0.split(|(character, _)| *character == '\n') {
            while let fitting = fitting(rest, width)
                && fitting < rest.len()
            {
                let may_break_at = |index: &usize| {
                    let (before, after) = (rest[index - 1].0, rest[*index].0);
                    before == ' '
                        || after == ' '
                        || (width_of(before).max(width_of(after)) > 1 && !"，。、；：！？）》”".contains(after))
                };
                let (line, next) = rest.split_at((1..=fitting).rev().find(may_break_at).unwrap_or(fitting));
                lines.push(Self(line.into()));
                rest = if next[0].0 == ' ' { &next[1..] } else { next };
            }
            lines.push(Self(rest.into()));
        }
        lines
    }

    /// On one line, with an ellipsis for what does not fit.
    #[must_use]
    pub fn cut(mut self, width: usize) -> Self {
        self.0.iter_mut().filter(|(character, _)| *character == '\n').for_each(|cell| cell.0 = ' ');
        if fitting(&self.0, width) < self.0.len() {
            self.0.truncate(fitting(&self.0, width.saturating_sub(1)));
            self.0.push(('…', DIM));
        }
        self
    }

    pub fn render(&self, with_styles: bool) -> String {
        let run = |run: &[(char, Style)]| {
            let text: String = run.iter().map(|(character, _)| character).collect();
            if with_styles && run[0].1 != PLAIN { format!("\x1b[0{}m{text}\x1b[0m", run[0].1) } else { text }
        };
        self.0.chunk_by(|a, b| a.1 == b.1).map(run).collect::<String>().trim_end_matches(' ').into()
    }
}

fn width_of(character: char) -> usize {
    character.width().unwrap_or(0)
}

/// How many characters fit a width. At least one does, so that wrapping always ends.
fn fitting(text: &[(char, Style)], width: usize) -> usize {
    let mut used = 0;
    let fits = |(character, _): &&(char, Style)| {
        used += width_of(*character);
        used <= width
    };
    text.iter().take_while(fits).count().max(text.len().min(1))
}
