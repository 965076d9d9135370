//! `observations.csv`: one row for each date.
//!
//! People open it in spreadsheets and save it again. So `read` accepts their spellings, with
//! `cells` for dates and numbers, and this file always writes the plain one.

mod cells;
mod read;

use chrono::NaiveDate;

use crate::text::csv;

const COUNT_COLUMNS: [&str; 4] = ["watched", "reachable", "tools", "drift_changes"];

/// What one date's runs add up to.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct DailyCounts {
    pub watched: usize,
    pub reachable: usize,
    pub tools: usize,
    pub drift_changes: usize,
}

/// A row as the file has it. Inherited rows may have empty cells.
#[derive(Debug, Clone, PartialEq)]
pub struct CountsRow {
    pub date: NaiveDate,
    pub watched: Option<usize>,
    pub reachable: Option<usize>,
    pub tools: Option<usize>,
    pub drift_changes: Option<usize>,
    /// The cells of columns that someone added.
    extra: Vec<String>,
}

impl CountsRow {
    /// `None` where a cell is empty.
    pub fn counts(&self) -> Option<DailyCounts> {
        Some(DailyCounts {
            watched: self.watched?,
            reachable: self.reachable?,
            tools: self.tools?,
            drift_changes: self.drift_changes?,
        })
    }

    fn cells(&self) -> Vec<String> {
        let mut cells = vec![self.date.to_string()];
        for count in [self.watched, self.reachable, self.tools, self.drift_changes] {
            cells.push(count.map(|count| count.to_string()).unwrap_or_default());
        }
        cells.extend_from_slice(&self.extra);
        cells
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct CountsTable {
    /// Sorted by date.
    pub rows: Vec<CountsRow>,
    extra_columns: Vec<String>,
}

impl CountsTable {
    /// The last row for a date.
    pub fn get(&self, date: NaiveDate) -> Option<&CountsRow> {
        let end = self.rows.partition_point(|row| row.date <= date);
        self.rows[..end].last().filter(|row| row.date == date)
    }

    /// Replaces a date's counts, and keeps its cells in added columns.
    pub fn set(&mut self, date: NaiveDate, counts: DailyCounts) {
        let extra = match self.get(date) {
            Some(old) => old.extra.clone(),
            None => vec![String::new(); self.extra_columns.len()],
        };
        let row = CountsRow {
            date,
            watched: Some(counts.watched),
            reachable: Some(counts.reachable),
            tools: Some(counts.tools),
            drift_changes: Some(counts.drift_changes),
            extra,
        };
        self.rows.retain(|old| old.date != date);
        let position = self.rows.partition_point(|old| old.date < date);
        self.rows.insert(position, row);
    }

    pub fn render(&self) -> Vec<u8> {
        let mut header = vec!["date".to_owned()];
        header.extend(COUNT_COLUMNS.map(str::to_owned));
        header.extend_from_slice(&self.extra_columns);
        csv(std::iter::once(header).chain(self.rows.iter().map(CountsRow::cells)))
    }
}

#[cfg(test)]
mod tests;
