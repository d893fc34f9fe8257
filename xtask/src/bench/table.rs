//! The benchmark's results as a Markdown table.

use super::cases::{Case, Goal, Route};
use crate::measuring::figures::{megabytes, per_second, verdict};
use std::fmt::{self, Display, Formatter};

const REMOTE_FLOOR: &str = "With an HTTP server, the floor is the client talking straight to that server: \
                            one HTTP exchange a call, where any gateway needs two.";

/// Columns come in the order of `names`: the floor, toolbay, then any peers.
pub struct Table {
    pub names: Vec<&'static str>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub case: &'static Case,
    /// A figure for each column, or the reason why there is none.
    pub medians: Vec<Result<f64, String>>,
}

impl Display for Table {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "| Work | {} | Target | Met |", self.names.join(" | "))?;
        writeln!(out, "|---|{}---|", "--:|".repeat(self.names.len() + 1))?;
        for row in &self.rows {
            writeln!(out, "| {} | {} |", row.case.title, row.cells().join(" | "))?;
        }
        if self.rows.iter().any(|row| row.case.route == Route::HttpToHttp) {
            writeln!(out, "\n{REMOTE_FLOOR}")?;
        }
        for row in &self.rows {
            for (name, median) in self.names.iter().zip(&row.medians) {
                if let Err(reason) = median {
                    let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
                    writeln!(out, "\n{name} cannot do \"{}\": {reason:.300}", row.case.title)?;
                }
            }
        }
        Ok(())
    }
}

impl Row {
    fn cells(&self) -> Vec<String> {
        let [Ok(floor), Ok(toolbay), ..] = self.medians[..] else { return Vec::new() };
        let figure = |(column, median): (usize, &Result<f64, String>)| match (median, self.case.goal) {
            (Err(_), _) => "cannot".to_owned(),
            (Ok(resident), Goal::Memory(_)) => megabytes(*resident),
            (Ok(rate), Goal::Rate(_)) if column == 0 => per_second(*rate),
            (Ok(rate), Goal::Rate(_)) => format!("{} ({:.3})", per_second(*rate), rate / floor),
        };
        let goal = match self.case.goal {
            Goal::Rate(Some(least)) => [format!("{least:.2}"), verdict(toolbay / floor >= least)],
            Goal::Rate(None) => [String::new(), String::new()],
            Goal::Memory(most) => [format!("{most} MB"), verdict(toolbay <= most)],
        };
        self.medians.iter().enumerate().map(figure).chain(goal).collect()
    }
}
