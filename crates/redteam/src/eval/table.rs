//! A table, for a terminal or a spreadsheet.

use std::fmt;

/// A longer cell is shown whole, and does not widen its column.
const MAX_WIDTH: usize = 100;

/// Rows of text under a header.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(header: &[&str]) -> Self {
        Self { header: header.iter().map(|name| (*name).to_owned()).collect(), rows: Vec::new() }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().collect());
    }
}

/// The first column is set to the left, and the others to the right. A cell cannot start a line of its own.
impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let lines = || [&self.header].into_iter().chain(&self.rows);
        let width = |column: usize| lines().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
        let widths: Vec<usize> = (0..self.header.len()).filter_map(width).map(|width| width.min(MAX_WIDTH)).collect();
        for row in lines() {
            let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| match column {
                0 => format!("{cell:<width$}"),
                _ => format!("{cell:>width$}"),
            });
            writeln!(formatter, "{}", cells.collect::<Vec<_>>().join("  ").trim_end().replace('\n', " "))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Table;

    #[test]
    fn a_huge_cell_is_shown_and_pads_no_other_to_its_size() {
        let mut table = Table::new(&["family", "found"]);
        table.push(["x".repeat(70_000), "1".into()]);
        assert_eq!(table.to_string().lines().map(str::len).collect::<Vec<_>>(), [107, 70_007]);
    }
}
