//! `observations.csv`: one row a date. People open it in spreadsheets and save it again, so it is read in
//! their spellings and in toolprint's, and always written in one.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::{Damage, DayFile, Run, refuse_conflict};
use crate::watchlist::Source;

const COUNTS: [&str; 4] = ["watched", "reachable", "tools", "drift_changes"];
/// The whole column must fit one of these. Two-digit years come first, since `%Y` would take them too.
const DATE_FORMATS: [&str; 16] = [
    "%m/%d/%y",
    "%d/%m/%y",
    "%d.%m.%y",
    "%d-%b-%y",
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d-%b-%Y",
    "%d %B %Y",
    "%B %d, %Y",
];

#[derive(Debug, Clone, PartialEq)]
pub struct DailyCounts {
    pub date: NaiveDate,
    /// In the order of `watched`, `reachable`, `tools` and `drift_changes`. toolprint left some empty.
    pub counts: [Option<usize>; 4],
    /// Cells of columns that someone added.
    pub extra: Vec<String>,
}

impl DailyCounts {
    /// The changes that are a server's own, of servers that the baseline holds.
    pub fn drift_in(run: &Run) -> usize {
        let is_adopted = |server: &str| run.servers.get(server).is_some_and(|seen| !seen.unadopted);
        run.changes
            .iter()
            .filter(|one| one.cause.counts_as_drift() && is_adopted(&one.server))
            .count()
    }

    /// From all of a date's runs. A renamed server is one server.
    pub fn of(day: &DayFile<Run>) -> Self {
        let (mut tools, mut changes) = (BTreeMap::<&str, Option<usize>>::new(), 0);
        for run in &day.runs {
            for (name, seen) in &run.servers {
                let earlier = seen
                    .was
                    .as_deref()
                    .and_then(|was| tools.remove(was))
                    .or(tools.get(&**name).copied());
                tools.insert(name, seen.tools.or(earlier.flatten()));
            }
            changes += Self::drift_in(run);
        }
        let answers = || tools.values().flatten();
        Self {
            date: day.date,
            counts: [tools.len(), answers().count(), answers().sum(), changes].map(Some),
            extra: Vec::new(),
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct CountsTable {
    pub rows: Vec<DailyCounts>,
    extra_columns: Vec<String>,
}

impl CountsTable {
    /// `known` are the dates that have an observation file. They decide whether 01/02 is in January.
    pub fn parse(bytes: &[u8], known: &[NaiveDate]) -> Result<Self, Damage> {
        let text = Source::decode(bytes)
            .replace("\r\n", "\n")
            .replace('\r', "\n")
            .replace('\u{1a}', "");
        refuse_conflict(text.as_bytes())?;
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let headerless = || Damage::Csv {
            line: 1,
            problem: format!("no header `date,{}`", COUNTS.join(",")),
        };
        let (header, records) = b",;\t|"
            .iter()
            .find_map(|delimiter| table(&text, *delimiter))
            .ok_or_else(headerless)?;
        let column = |name: &str| header.iter().position(|cell| column_name(cell) == name);
        let (date_at, counts_at) = (column("date").ok_or_else(headerless)?, COUNTS.map(column));
        let cell = |cells: &[String], at: usize| cells.get(at).cloned().unwrap_or_default();
        let width = records
            .iter()
            .map(|(_, cells)| cells.len())
            .chain([header.len()])
            .max()
            .unwrap_or(0);
        let is_used = |at: usize| {
            !cell(&header, at).is_empty()
                || records.iter().any(|(_, cells)| !cell(cells, at).is_empty())
        };
        let extra_at: Vec<usize> = (0..width)
            .filter(|&at| at != date_at && !counts_at.contains(&Some(at)) && is_used(at))
            .collect();

        let dates = dates(
            &records
                .iter()
                .map(|(line, cells)| (*line, cell(cells, date_at)))
                .collect::<Vec<_>>(),
            known,
        )?;
        let mut rows = Vec::new();
        for ((line, cells), date) in records.iter().zip(dates) {
            let mut counts = [None; 4];
            for ((count, at), name) in counts.iter_mut().zip(counts_at).zip(COUNTS) {
                let text = at.map(|at| cell(cells, at)).unwrap_or_default();
                let problem = || Damage::Csv {
                    line: *line,
                    problem: format!("{name} is {text:?}, not a whole number"),
                };
                *count = whole_number(&text).ok_or_else(problem)?;
            }
            rows.push(DailyCounts {
                date,
                counts,
                extra: extra_at.iter().map(|at| cell(cells, *at)).collect(),
            });
        }
        rows.sort_by_key(|row| row.date);
        Ok(Self {
            rows,
            extra_columns: extra_at.iter().map(|at| cell(&header, *at)).collect(),
        })
    }

    pub fn get(&self, date: NaiveDate) -> Option<&DailyCounts> {
        self.rows[..self.rows.partition_point(|row| row.date <= date)]
            .last()
            .filter(|row| row.date == date)
    }

    pub fn set(&mut self, mut row: DailyCounts) {
        row.extra = self
            .get(row.date)
            .map_or(vec![String::new(); self.extra_columns.len()], |old| {
                old.extra.clone()
            });
        self.rows.retain(|old| old.date != row.date);
        self.rows
            .insert(self.rows.partition_point(|old| old.date < row.date), row);
    }

    pub fn render(&self) -> Vec<u8> {
        let header = ["date"]
            .into_iter()
            .chain(COUNTS)
            .map(str::to_owned)
            .chain(self.extra_columns.clone())
            .collect();
        let cells = |row: &DailyCounts| {
            let counts = row
                .counts
                .map(|count| count.map(|count| count.to_string()).unwrap_or_default());
            [row.date.to_string()]
                .into_iter()
                .chain(counts)
                .chain(row.extra.clone())
                .collect()
        };
        crate::text::csv(std::iter::once(header).chain(self.rows.iter().map(cells)))
    }
}

type Record = (usize, Vec<String>);

/// The header and the rows below it, where this delimiter gives a header at all.
fn table(text: &str, delimiter: u8) -> Option<(Vec<String>, Vec<Record>)> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let clean = |cell: &str| cell.trim().trim_matches(['"', '\'']).trim().to_owned();
    let mut records = reader.records().flatten().map(|record| {
        (
            record.position().map_or(0, |at| at.line() as usize),
            record.iter().map(clean).collect::<Vec<_>>(),
        )
    });
    let is_header = |cells: &[String]| {
        ["date", "tools"]
            .iter()
            .all(|name| cells.iter().any(|cell| column_name(cell) == *name))
    };
    let (_, header) = records.find(|(_, cells)| is_header(cells))?;
    let is_row = |cells: &[String]| {
        cells.iter().any(|cell| !cell.is_empty()) && !is_header(cells) && !cells[0].starts_with('#')
    };
    Some((header, records.filter(|(_, cells)| is_row(cells)).collect()))
}

fn column_name(cell: &str) -> String {
    match cell.to_lowercase().replace([' ', '-'], "_").as_str() {
        "servers" => "watched".to_owned(),
        "driftchanges" => "drift_changes".to_owned(),
        other => other.to_owned(),
    }
}

/// Counts are whole, so `1,234` and `1.234` can only be thousands, and `36.0` and `36,00` only 36.
fn whole_number(text: &str) -> Option<Option<usize>> {
    if ["", "na", "n/a", "#n/a", "nan", "null", "none", "-"].contains(&&*text.to_lowercase()) {
        return Some(None);
    }
    if text.contains(['e', 'E']) {
        let number: f64 = text.replace(',', ".").parse().ok()?;
        return number.to_string().parse().ok().map(Some);
    }
    let mut groups: Vec<&str> = text
        .trim_start_matches('+')
        .split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}'])
        .collect();
    if groups.len() > 1 && matches!(groups.last(), Some(&("0" | "00"))) {
        groups.pop();
    }
    groups[1..]
        .iter()
        .all(|group| group.len() == 3)
        .then(|| groups.concat().parse().ok().map(Some))?
}

fn dates(cells: &[(usize, String)], known: &[NaiveDate]) -> Result<Vec<NaiveDate>, Damage> {
    let read = |text: &str, format: &str| {
        // A cell that lost its date format holds the days since the spreadsheets' epoch.
        if let Ok(serial @ 36_526..100_000) = text.parse() {
            return NaiveDate::from_ymd_opt(1899, 12, 30)?
                .checked_add_days(chrono::Days::new(serial));
        }
        // A job that appends to a file that a spreadsheet saved leaves two spellings in it.
        let (date, time) = [format, "%Y-%m-%d"].iter().find_map(|format| {
            NaiveDate::parse_and_remainder(text, format)
                .ok()
                .filter(|(date, rest)| {
                    chrono::Datelike::year(date) >= 2000
                        && (rest.is_empty() || rest.starts_with([' ', 'T']))
                })
        })?;
        (time.is_empty() || time.contains(':')).then_some(date)
    };
    let column = |format: &&str| {
        cells
            .iter()
            .map(|(_, text)| read(text, format))
            .collect::<Option<Vec<_>>>()
    };
    let mut readings: Vec<Vec<NaiveDate>> = DATE_FORMATS.iter().filter_map(column).collect();
    let matches = |reading: &Vec<NaiveDate>| {
        reading
            .iter()
            .filter(|date| known.binary_search(date).is_ok())
            .count()
    };
    let best = readings.iter().map(matches).max();
    readings.retain(|reading| Some(matches(reading)) == best);
    readings.dedup();
    let doubted = match &readings[..] {
        [_] => return Ok(readings.remove(0)),
        [one, other, ..] => (0..cells.len()).find(|&at| one[at] != other[at]),
        [] => cells.iter().position(|(_, text)| {
            DATE_FORMATS
                .iter()
                .all(|format| read(text, format).is_none())
        }),
    };
    let (line, text) = &cells[doubted.unwrap_or(0)];
    Err(Damage::Csv {
        line: *line,
        problem: format!("the date {text:?} is not clear; write it as YYYY-MM-DD"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: &str = "date,watched,reachable,tools,drift_changes\n2030-01-02,36,,1486,0\n2030-01-03,36,33,486,2\n";

    #[test]
    fn every_spelling_reads_as_the_same_rows() {
        let known = ["2030-01-03".parse().unwrap()];
        for saved in [
            PLAIN,
            "date,watched,reachable,tools,drift_changes\n47485,3.6E+01,,1.486E+03,0\n47486,36,33,486,2\n",
            "date,servers,tools,reachable,drift_changes\n2030-01-02,36,1486,,0\n2030-01-03,36,486,33,2",
            "\u{feff}sep=;\r\nDate;Watched;Reachable;Tools;Drift changes;\r\n02.01.2030;36,0;;1.486;0;\r\n;;;;;\r\n03.01.2030;36;33;486;2;\r\n",
            "Watch\n\ndate,watched,reachable,tools,drift_changes\n1/3/30,36,33,486,2\n1/2/30,36.0,NA,\"1,486\",0\n",
            "date\twatched\treachable\ttools\tdrift_changes\r02/01/2030 00:00\t36\t\t1486\t0\r03/01/2030 00:00\t36\t33\t486\t2\r",
        ] {
            assert_eq!(
                CountsTable::parse(saved.as_bytes(), &known)
                    .unwrap()
                    .render(),
                PLAIN.as_bytes(),
                "{saved}"
            );
        }
    }

    #[test]
    fn doubt_is_an_error_that_names_the_line() {
        for (row, expected) in [
            ("01/02/2030,1,1,1,0", "line 2: the date \"01/02/2030\""),
            ("2030-01-02,1,1,1.5,0", "line 2: tools"),
        ] {
            let saved = format!("date,watched,reachable,tools,drift_changes\n{row}\n");
            assert!(
                CountsTable::parse(saved.as_bytes(), &[])
                    .unwrap_err()
                    .to_string()
                    .contains(expected),
                "{row}"
            );
        }
    }

    #[test]
    fn an_added_column_is_kept() {
        let mut tally = CountsTable::parse(
            b"note,date,watched,reachable,tools,drift_changes\nhi,2030-01-02,1,1,1,0\n",
            &[],
        )
        .unwrap();
        tally.set(DailyCounts {
            counts: [Some(2); 4],
            extra: Vec::new(),
            ..tally.rows[0]
        });
        assert_eq!(
            tally.render(),
            b"date,watched,reachable,tools,drift_changes,note\n2030-01-02,2,2,2,2,hi\n"
        );
    }

    #[test]
    fn whatever_survives_damage_is_written_readably() {
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let mut bytes = PLAIN.as_bytes().to_vec();
            let at = rng.usize(..bytes.len());
            bytes[at] = *rng.choice(b",;\"\n\r/ .09\0\xff").unwrap();
            if let Ok(tally) = CountsTable::parse(&bytes, &[]) {
                assert_eq!(
                    CountsTable::parse(&tally.render(), &[]).unwrap().rows.len(),
                    tally.rows.len()
                );
            }
        }
    }
}
