//! Dates and whole numbers, as spreadsheets write them.

use std::ops::Range;

use chrono::{Datelike, Days, NaiveDate};

/// The whole column must fit one of these. Two-digit years come first, as `%Y` would take them too.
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
/// A cell that lost its date format holds the days since 1899-12-30. This range starts in 2000.
const SERIAL_DATES: Range<u64> = 36_526..100_000;
const EMPTY_CELLS: [&str; 8] = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-"];
const DIGIT_SEPARATORS: [char; 7] = [',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}'];

pub enum NumberCell {
    Empty,
    Whole(usize),
    Other,
}

pub fn read_number(text: &str) -> NumberCell {
    if EMPTY_CELLS.contains(&text.to_lowercase().as_str()) {
        return NumberCell::Empty;
    }
    let number = if text.contains(['e', 'E']) {
        read_scientific(text)
    } else {
        read_grouped(text)
    };
    number.map_or(NumberCell::Other, NumberCell::Whole)
}

fn read_scientific(text: &str) -> Option<usize> {
    let number: f64 = text.replace(',', ".").parse().ok()?;
    number.to_string().parse().ok()
}

/// Counts are whole, so `1,234` and `1.234` can only be thousands, and `36.0` and `36,00` only 36.
fn read_grouped(text: &str) -> Option<usize> {
    let mut groups: Vec<&str> = text
        .trim_start_matches('+')
        .split(DIGIT_SEPARATORS)
        .collect();
    let has_zero_fraction = groups.len() > 1 && matches!(groups.last(), Some(&("0" | "00")));
    if has_zero_fraction {
        groups.pop();
    }
    if groups[1..].iter().any(|group| group.len() != 3) {
        return None;
    }
    groups.concat().parse().ok()
}

/// A cell that is no date, or that could be two.
pub struct UnclearDate {
    pub row: usize,
}

/// Reads a column in the one format that fits it all. Where several do, the known dates decide.
pub fn read_dates(
    texts: &[&str],
    known_dates: &[NaiveDate],
) -> Result<Vec<NaiveDate>, UnclearDate> {
    let mut readings: Vec<Vec<NaiveDate>> = DATE_FORMATS
        .iter()
        .filter_map(|format| texts.iter().map(|text| read_date(text, format)).collect())
        .collect();
    let known_count = |reading: &Vec<NaiveDate>| {
        reading
            .iter()
            .filter(|date| known_dates.binary_search(date).is_ok())
            .count()
    };
    let most_known = readings.iter().map(known_count).max();
    readings.retain(|reading| Some(known_count(reading)) == most_known);
    readings.dedup();

    let fits_no_format = |text: &&str| {
        DATE_FORMATS
            .iter()
            .all(|format| read_date(text, format).is_none())
    };
    let row = match readings.as_slice() {
        [only] => return Ok(only.clone()),
        [first, second, ..] => first.iter().zip(second).position(|(a, b)| a != b),
        [] => texts.iter().position(fits_no_format),
    };
    Err(UnclearDate {
        row: row.unwrap_or(0),
    })
}

fn read_date(text: &str, format: &str) -> Option<NaiveDate> {
    if let Ok(serial) = text.parse()
        && SERIAL_DATES.contains(&serial)
    {
        return NaiveDate::from_ymd_opt(1899, 12, 30)?.checked_add_days(Days::new(serial));
    }
    // A job that appends to a file that a spreadsheet saved leaves two spellings in it.
    read_formatted_date(text, format).or_else(|| read_formatted_date(text, "%Y-%m-%d"))
}

fn read_formatted_date(text: &str, format: &str) -> Option<NaiveDate> {
    let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
    let is_time_of_day = rest.starts_with([' ', 'T']) && rest.contains(':');
    let is_plausible = date.year() >= 2000 && (rest.is_empty() || is_time_of_day);
    is_plausible.then_some(date)
}
