//! Results as a Markdown table, with a note below it.

use super::figures::milliseconds;
use std::fmt::{self, Display, Formatter};

pub struct Table {
    headings: Vec<&'static str>,
    rows: Vec<Vec<String>>,
    note: &'static str,
}

impl Table {
    pub fn new(headings: &[&'static str], note: &'static str) -> Self {
        Self { headings: headings.to_vec(), rows: Vec::new(), note }
    }

    /// Two columns of times, and the ratio of the second to the first.
    pub fn of_times<const ROWS: usize>(
        headings: [&'static str; 3],
        titles: [&str; ROWS],
        [first, second]: [[f64; ROWS]; 2],
        note: &'static str,
    ) -> Self {
        let mut table = Self::new(&headings, note);
        table.headings.push("Ratio");
        for ((title, first), second) in titles.into_iter().zip(first).zip(second) {
            table.row(title, [milliseconds(first), milliseconds(second), format!("{:.2}", second / first)]);
        }
        table
    }

    /// Adds a row, which may leave its last cells out.
    pub fn row(&mut self, title: &str, cells: impl IntoIterator<Item = String>) {
        let mut row = vec![title.to_owned()];
        row.extend(cells);
        row.resize(self.headings.len(), String::new());
        self.rows.push(row);
    }
}

impl Display for Table {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "| {} |", self.headings.join(" | "))?;
        writeln!(out, "|---|{}", "--:|".repeat(self.headings.len() - 1))?;
        for row in &self.rows {
            writeln!(out, "| {} |", row.join(" | "))?;
        }
        writeln!(out, "\n{}", self.note)
    }
}
