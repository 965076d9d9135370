//! Finds the header and the rows in the file, however a spreadsheet laid them out.

use chrono::NaiveDate;

use super::cells::{self, NumberCell};
use super::{COUNT_COLUMNS, CountsRow, CountsTable};
use crate::dataset::files::{Damage, refuse_conflict};
use crate::watchlist::Source;

const DELIMITERS: &[u8] = b",;\t|";
/// DOS ended a text file with this character, and some exporters still do.
const END_OF_FILE_MARK: char = '\u{1a}';

impl CountsTable {
    /// `known_dates` are those with an observation file. They decide whether 01/02 is in January.
    pub fn parse(bytes: &[u8], known_dates: &[NaiveDate]) -> Result<Self, Damage> {
        let text = Source::decode(bytes)
            .replace("\r\n", "\n")
            .replace('\r', "\n")
            .replace(END_OF_FILE_MARK, "");
        refuse_conflict(text.as_bytes())?;
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let Some(sheet) = DELIMITERS
            .iter()
            .find_map(|delimiter| Sheet::split(&text, *delimiter))
        else {
            let problem = format!("no header `date,{}`", COUNT_COLUMNS.join(","));
            return Err(Damage::Csv { line: 1, problem });
        };

        let extra_columns = sheet.extra_columns();
        let mut rows = Vec::new();
        for (line, date) in sheet.lines.iter().zip(sheet.dates(known_dates)?) {
            rows.push(CountsRow {
                date,
                watched: sheet.count(line, "watched")?,
                reachable: sheet.count(line, "reachable")?,
                tools: sheet.count(line, "tools")?,
                drift_changes: sheet.count(line, "drift_changes")?,
                extra: line.cells_at(&extra_columns),
            });
        }
        rows.sort_by_key(|row| row.date);
        Ok(Self {
            rows,
            extra_columns: sheet.header.cells_at(&extra_columns),
        })
    }
}

struct SheetLine {
    number: usize,
    cells: Vec<String>,
}

impl SheetLine {
    fn from_record(record: csv::StringRecord) -> Self {
        let unquote = |cell: &str| cell.trim().trim_matches(['"', '\'']).trim().to_owned();
        Self {
            number: record
                .position()
                .map_or(0, |position| position.line() as usize),
            cells: record.iter().map(unquote).collect(),
        }
    }

    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn cells_at(&self, columns: &[usize]) -> Vec<String> {
        columns
            .iter()
            .map(|column| self.cell(*column).to_owned())
            .collect()
    }

    fn column(&self, name: &str) -> Option<usize> {
        self.cells.iter().position(|cell| column_name(cell) == name)
    }

    fn is_header(&self) -> bool {
        self.column("date").is_some() && self.column("tools").is_some()
    }

    fn is_data(&self) -> bool {
        let is_blank = self.cells.iter().all(String::is_empty);
        let is_comment = self.cell(0).starts_with('#');
        !is_blank && !is_comment && !self.is_header()
    }
}

/// The header and the lines of data below it.
struct Sheet {
    header: SheetLine,
    lines: Vec<SheetLine>,
}

impl Sheet {
    /// `None` where this delimiter gives no header. Title lines above the header are dropped.
    fn split(text: &str, delimiter: u8) -> Option<Self> {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut lines = reader.records().flatten().map(SheetLine::from_record);
        let header = lines.find(SheetLine::is_header)?;
        Some(Self {
            header,
            lines: lines.filter(SheetLine::is_data).collect(),
        })
    }

    /// An empty cell where the file lacks the column.
    fn cell<'l>(&self, line: &'l SheetLine, name: &str) -> &'l str {
        self.header
            .column(name)
            .map_or("", |column| line.cell(column))
    }

    /// The columns that are not ours and are not wholly empty.
    fn extra_columns(&self) -> Vec<usize> {
        let all_lines = || std::iter::once(&self.header).chain(&self.lines);
        let width = all_lines().map(|line| line.cells.len()).max().unwrap_or(0);
        let our_names = std::iter::once("date").chain(COUNT_COLUMNS);
        let ours: Vec<usize> = our_names
            .filter_map(|name| self.header.column(name))
            .collect();
        let is_used = |column: usize| all_lines().any(|line| !line.cell(column).is_empty());
        (0..width)
            .filter(|column| !ours.contains(column) && is_used(*column))
            .collect()
    }

    fn dates(&self, known_dates: &[NaiveDate]) -> Result<Vec<NaiveDate>, Damage> {
        let texts: Vec<&str> = self
            .lines
            .iter()
            .map(|line| self.cell(line, "date"))
            .collect();
        cells::read_dates(&texts, known_dates).map_err(|unclear| Damage::Csv {
            line: self.lines[unclear.row].number,
            problem: format!(
                "the date {:?} is not clear; write it as YYYY-MM-DD",
                texts[unclear.row]
            ),
        })
    }

    fn count(&self, line: &SheetLine, name: &str) -> Result<Option<usize>, Damage> {
        let text = self.cell(line, name);
        match cells::read_number(text) {
            NumberCell::Empty => Ok(None),
            NumberCell::Whole(number) => Ok(Some(number)),
            NumberCell::Other => Err(Damage::Csv {
                line: line.number,
                problem: format!("{name} is {text:?}, not a whole number"),
            }),
        }
    }
}

fn column_name(cell: &str) -> String {
    match cell.to_lowercase().replace([' ', '-'], "_").as_str() {
        "servers" => "watched".to_owned(),
        "driftchanges" => "drift_changes".to_owned(),
        other => other.to_owned(),
    }
}
