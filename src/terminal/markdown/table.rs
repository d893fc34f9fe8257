//! A Markdown table in aligned columns, the widest of which give way to the terminal's width.

use pulldown_cmark::Alignment;

use crate::terminal::wrap::{DIM, PLAIN, Styled};

const GAP: usize = 2;
const NARROWEST: usize = 4;

#[derive(Default)]
pub struct Table {
    alignments: Vec<Alignment>,
    rows: Vec<Vec<Styled>>,
}

impl Table {
    pub fn new(alignments: Vec<Alignment>) -> Self {
        Self { alignments, rows: Vec::new() }
    }

    pub fn start_row(&mut self) {
        self.rows.push(Vec::new());
    }

    pub fn add_cell(&mut self, cell: Styled) {
        self.rows.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
    }

    pub fn lines(&self, room: usize) -> Vec<Styled> {
        let widths = self.widths(room);
        let rule: Vec<_> = widths.iter().map(|width| Styled::new(&"─".repeat(*width), DIM)).collect();
        let rows = self.rows.iter().take(1).chain([&rule]).chain(self.rows.iter().skip(1));
        // Too many columns for any width still must not run over it.
        rows.flat_map(|row| self.lines_of(row, &widths)).flat_map(|line| line.wrap(room)).collect()
    }

    fn widths(&self, room: usize) -> Vec<usize> {
        let widest = |column| self.rows.iter().filter_map(|row| row.get(column)).map(Styled::width).max().unwrap_or(0);
        let natural: Vec<usize> = (0..self.alignments.len()).map(widest).collect();
        let fits = |most: &usize| natural.iter().map(|width| width.min(most) + GAP).sum::<usize>() <= room + GAP;
        let most = (NARROWEST..=room).rev().find(fits).unwrap_or(NARROWEST);
        natural.iter().map(|width| *width.min(&most)).collect()
    }

    fn lines_of(&self, row: &[Styled], widths: &[usize]) -> Vec<Styled> {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| cell.wrap(*width)).collect();
        let line = |index: usize| {
            let (mut line, mut end) = (Styled::default(), 0);
            for ((cell, width), alignment) in cells.iter().zip(widths).zip(&self.alignments) {
                let text = cell.get(index).cloned().unwrap_or_default();
                let start = end + if *alignment == Alignment::Right { width.saturating_sub(text.width()) } else { 0 };
                line.push(&" ".repeat(start.saturating_sub(line.width())), PLAIN);
                line.append(&text);
                end += width + GAP;
            }
            line
        };
        (0..cells.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
    }
}
