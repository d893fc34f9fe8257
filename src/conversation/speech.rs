//! The text of one of the model's replies as lines for the screen, while it grows.

use crate::terminal::{
    markdown,
    wrap::{PLAIN, Styled},
};

pub const MARGIN: usize = 2;

#[derive(Default)]
pub struct Speech {
    /// From the start of the last block.
    text: String,
    /// How many lines of that block are drawn for good, since they have scrolled away.
    scrolled: usize,
    /// The rest of them, and the width and height that they were laid out for.
    open: Vec<Styled>,
    laid_out_for: Option<(usize, usize)>,
    has_finished_a_block: bool,
    /// How many lines in all are drawn for good.
    pub lasting_lines: usize,
}

impl Speech {
    pub fn push(&mut self, text: &str) {
        self.text += text;
        self.laid_out_for = None;
    }

    /// Returns the lines that will change no more, and those that may.
    pub fn lay_out(&mut self, width: usize, height: usize) -> (Vec<Styled>, &[Styled]) {
        if self.laid_out_for.replace((width, height)) == Some((width, height)) {
            return (Vec::new(), &self.open);
        }
        let settled: String = self.text.drain(..markdown::settled_length(&self.text)).collect();
        let mut lasting = self.lines_of(&settled, width);
        if !settled.trim().is_empty() {
            (self.scrolled, self.has_finished_a_block) = (0, true);
        }
        self.open = self.lines_of(&self.text, width);
        let scrolling = self.open.len().saturating_sub(height);
        self.scrolled += scrolling;
        lasting.extend(self.open.drain(..scrolling));
        self.lasting_lines += lasting.len();
        (lasting, &self.open)
    }

    /// The lines that are not yet drawn for good.
    pub fn finish(self, width: usize) -> Vec<Styled> {
        self.lines_of(&self.text, width)
    }

    fn lines_of(&self, block: &str, width: usize) -> Vec<Styled> {
        let lines = markdown::render(block, width.saturating_sub(MARGIN));
        let gap = (!lines.is_empty()).then(Styled::default);
        let lead = |index| if index == 0 && !self.has_finished_a_block { "● " } else { "  " };
        let with_margin = lines.iter().enumerate().map(|(index, line)| after(lead(index), line));
        gap.into_iter().chain(with_margin).skip(self.scrolled).collect()
    }
}

pub fn after(lead: &str, text: &Styled) -> Styled {
    let mut line = Styled::new(lead, PLAIN);
    line.append(text);
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_rendered_again_only_for_new_text_or_a_new_size() {
        let mut speech = Speech::default();
        speech.push("one");
        let mut is_rendered = |piece: Option<&str>, width| {
            speech.open.clear();
            piece.inspect(|piece| speech.push(piece));
            !speech.lay_out(width, 20).1.is_empty()
        };
        assert!(is_rendered(None, 80) && !is_rendered(None, 80));
        assert!(is_rendered(Some(" two"), 80) && is_rendered(None, 40));
    }
}
