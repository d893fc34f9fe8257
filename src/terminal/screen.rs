//! Lines that stay, and below them a few that are drawn over and over.

use std::io::{self, IsTerminal, Write};

use terminal_size::{Height, Width, terminal_size};

use super::wrap::Styled;

const USUAL_SIZE: (usize, usize) = (80, 24);
/// Lines are hard to read beyond this.
const WIDEST: usize = 120;
/// A terminal that takes an emoji to be wider than we do must not wrap, or the count of lines would be off.
const NO_WRAP: [&str; 2] = ["\x1b[?7l", "\x1b[?7h"];

pub struct Screen {
    stream: Box<dyn Write>,
    /// Whether the cursor can be moved.
    is_live: bool,
    has_styles: bool,
    drawn: Vec<String>,
}

impl Screen {
    pub fn on(stream: impl Write + IsTerminal + 'static) -> Self {
        let is_live = stream.is_terminal() && can_move_the_cursor();
        let has_styles = is_live && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Self { stream: Box::new(stream), is_live, has_styles, drawn: Vec::new() }
    }

    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// The width and the height.
    pub fn size(&self) -> (usize, usize) {
        let size = terminal_size().filter(|_| self.is_live);
        size.map_or(USUAL_SIZE, |(Width(width), Height(height))| ((usize::from(width) - 1).min(WIDEST), height.into()))
    }

    /// Has the next drawing wipe out the last lines that were added for good. Says whether all are still in reach.
    pub fn take_back(&mut self, count: usize) -> bool {
        // The top line is spared: tmux would keep a screen that is cleared from there in its history.
        let in_reach = count.min(self.size().1.saturating_sub(self.drawn.len() + 2));
        // No line that is drawn equals this one.
        self.drawn.splice(..0, std::iter::repeat_n("\n".to_owned(), in_reach));
        in_reach == count
    }

    /// Adds lines for good, and puts `passing` in place of the last passing ones. Only what changed is written.
    pub fn draw(&mut self, lasting: &[Styled], passing: &[Styled]) -> io::Result<()> {
        let passing = if self.is_live { &passing[passing.len().saturating_sub(self.size().1 - 1)..] } else { &[] };
        let mut lines: Vec<_> = lasting.iter().chain(passing).map(|line| line.render(self.has_styles)).collect();
        let same = lines.iter().zip(&self.drawn).take_while(|(new, old)| new == old).count();
        let mut output: String = lines[same..].iter().map(|line| format!("{line}\n")).collect();
        if self.is_live && !output.is_empty() {
            output = NO_WRAP.join(&output);
        }
        if self.drawn.len() > same {
            output = format!("\x1b[{}F\x1b[J{output}", self.drawn.len() - same);
        }
        self.drawn = lines.split_off(lasting.len());
        super::write(&mut self.stream, &output)
    }
}

fn can_move_the_cursor() -> bool {
    #[cfg(windows)]
    return crossterm::ansi_support::supports_ansi();
    #[cfg(unix)]
    std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}
