//! Finds the dates and times in a text, and lists what each of them could mean.

use std::ops::Range;
use std::sync::LazyLock;

use chrono::{DateTime, Datelike, Month, NaiveDate, NaiveTime, TimeDelta, Weekday};
use regex::{Captures, Regex};

use crate::text::pattern;

const MONTH: &str = "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?\
    |aug(?:ust)?|sep(?:tember|t)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";

/// The longer spellings come first, because the first one that matches is taken.
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    let day = "[0-9]{1,2}(?:st|nd|rd|th)?";
    let year = "(?:19|2[01])[0-9]{2}";
    let seconds = "[0-9]{2}(?:[.,][0-9]{1,9})?";
    let time = format!(r"[0-9]{{1,2}}:[0-9]{{2}}(?::{seconds})?(?:[\ \u202f]?[ap]m\b)?");
    let zone = r"(?:z\b|\ ?(?:gmt|utc)?[+-][0-9]{2}:?[0-9]{2}\b)";
    let source = format!(
        r"(?xi)
        (?<date> {year}[-/._][0-9]{{1,2}}[-/._][0-9]{{1,2}}
               | {year}年\ ?[0-9]{{1,2}}月\ ?[0-9]{{1,2}}日
               | [0-9]{{1,2}}[-/.][0-9]{{1,2}}[-/.](?:{year}|[0-9]{{2}})
               | {year}[-\ ]{MONTH}[-\ ][0-9]{{1,2}}
               | {day}(?:\ of\ |\.?\ |[-/]){MONTH}\b(?:\.?,?\ {year}|[-/](?:{year}|[0-9]{{2}}))?
               | {MONTH}\.?\ +{day}\b(?:,?\ {year})?
               | {year}[01][0-9][0-3][0-9]\b )
          (?:(?:t|_|,?\ (?:at\ )?)(?<time>{time}){zone}?)?
        | (?<compact>{year}[01][0-9][0-3][0-9])
          (?:[t_-](?<compact_time>[0-9]{{6}})|(?<joined_time>[0-9]{{6}})\b|[_t])
        | (?<unix>[12][0-9]{{9}}(?:[0-9]{{3}}){{0,3}})(?:\.[0-9]+)?
        | (?<week>{year}-?w[0-9]{{2}})
        | (?<quarter>{year}[-\ ]?q[1-4]|q[1-4][-\ ]{year})
        | (?<month>{MONTH}\b(?:,?\ {year})?|{year}[-/.][01][0-9]\b|{year}年[0-9]{{1,2}}月
                  |[01]?[0-9]/{year}|{year}[01][0-9]\b)
        | (?<day_and_month>[0-9]{{2}}/[0-9]{{2}}\b)
        | (?<clock>{time})
        | (?<weekday>(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b)
        | (?<number>[0-9]+)"
    );
    // Unicode word boundaries are many times slower.
    pattern(&source.replace(r"\b", r"(?-u:\b)"))
});
static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i)[0-9]+|{MONTH}")));
static ORDINAL: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)#(?:st|nd|rd|th)| +"));

/// A stretch of text that could be a date or a time.
#[derive(Debug, Clone)]
pub struct Stamp {
    pub bytes: Range<usize>,
    /// `03/04/30` has several.
    pub readings: Vec<Reading>,
}

#[derive(Debug, Clone)]
pub struct Reading {
    /// Two readings are comparable only if they are spelled alike.
    pub spelling: Spelling,
    /// The first day of what it names. A time alone has today's date.
    pub date: NaiveDate,
    pub time: Option<NaiveTime>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Spelling {
    pub unit: CalendarUnit,
    fields: &'static [DateField],
    punctuation: String,
}

/// What a stamp names.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CalendarUnit {
    TimeOfDay,
    UnixTime,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum DateField {
    Year,
    Month,
    Day,
}

const DATE_ORDERS: [&[DateField]; 5] = [
    &[DateField::Year, DateField::Month, DateField::Day],
    &[DateField::Month, DateField::Day, DateField::Year],
    &[DateField::Day, DateField::Month, DateField::Year],
    &[DateField::Month, DateField::Day],
    &[DateField::Day, DateField::Month],
];
const MONTH_ORDERS: [&[DateField]; 3] = [
    &[DateField::Year, DateField::Month],
    &[DateField::Month, DateField::Year],
    &[DateField::Month],
];

/// What a stamp leaves unsaid, such as its year, is taken from around `today`.
/// `path` is where the text lies: it can say that a small number is a month.
pub fn find_stamps(text: &str, path: &str, today: NaiveDate) -> Vec<Stamp> {
    let mut stamps = Vec::new();
    for found in STAMP.captures_iter(text) {
        let bytes = found.get_match().range();
        if is_part_of_a_word(text, &found) {
            continue;
        }
        let label = label_of(&text[..bytes.start], path);
        let readings = read(&found, &label, today);
        // `day 25` can be read only near that day, and is still a stamp in a text kept since then.
        let is_labelled = ["day", "week", "month"]
            .iter()
            .any(|unit| label.ends_with(unit));
        if !readings.is_empty() || is_labelled {
            stamps.push(Stamp { bytes, readings });
        }
    }
    stamps
}

fn is_part_of_a_word(text: &str, found: &Captures) -> bool {
    let whole = found.get_match();
    let before = text[..whole.start()].chars().next_back();
    let after = text[whole.end()..].chars().next();
    // A whole date is plain enough even between letters, as in `2030-01-01to2030-02-01`.
    let is_whole_date = found.name("date").is_some() || found.name("compact").is_some();
    let mut neighbours = before.into_iter().chain(after);
    if is_whole_date {
        neighbours.any(|neighbour| neighbour.is_ascii_digit())
    } else {
        neighbours.any(|neighbour| neighbour.is_ascii_alphanumeric())
    }
}

/// The word before a stamp or, at the start of a text, the name of the field that holds it.
fn label_of(text_before: &str, path: &str) -> String {
    let source = if text_before.is_empty() {
        path.trim_end_matches("/default").trim_end_matches("/const")
    } else {
        text_before.trim_end_matches([' ', ':', '='])
    };
    let source = source.trim_end_matches(" is");
    let letters = source.bytes().rev().take(12);
    let length = letters.take_while(u8::is_ascii_alphabetic).count();
    source[source.len() - length..].to_lowercase()
}

fn read(found: &Captures, label: &str, today: NaiveDate) -> Vec<Reading> {
    let part = |name| found.name(name).map(|part| part.as_str());
    if let Some(date) = part("date").or(part("compact")).or(part("day_and_month")) {
        let time = part("time")
            .or(part("compact_time"))
            .or(part("joined_time"));
        let mut readings = read_fields(date, CalendarUnit::Day, &DATE_ORDERS, today);
        for reading in &mut readings {
            reading.time = time.and_then(read_time);
        }
        return readings;
    }
    if let Some(month) = part("month") {
        return read_fields(month, CalendarUnit::Month, &MONTH_ORDERS, today);
    }
    let reading = if let Some(digits) = part("unix") {
        read_unix_time(digits)
    } else if let Some(week) = part("week") {
        read_week(week)
    } else if let Some(quarter) = part("quarter") {
        read_quarter(quarter)
    } else if let Some(time) = part("clock") {
        read_time_of_day(time, today)
    } else if let Some(weekday) = part("weekday") {
        read_weekday(weekday, today)
    } else {
        read_number(found.get_match().as_str(), label, today)
    };
    reading.into_iter().collect()
}

impl Reading {
    fn new(unit: CalendarUnit, punctuation: &str, date: NaiveDate) -> Self {
        Self {
            spelling: Spelling {
                unit,
                fields: &[],
                punctuation: punctuation.to_owned(),
            },
            date,
            time: None,
        }
    }

    pub fn is_weekday(&self) -> bool {
        self.spelling.punctuation == WEEKDAY
    }
}

fn read_fields(
    text: &str,
    unit: CalendarUnit,
    orders: &[&'static [DateField]],
    today: NaiveDate,
) -> Vec<Reading> {
    let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    let values: Vec<&str> = match text.len() {
        8 if is_digits => vec![&text[..4], &text[4..6], &text[6..]],
        6 if is_digits => vec![&text[..4], &text[4..]],
        _ => FIELD.find_iter(text).map(|field| field.as_str()).collect(),
    };
    let outline = FIELD.replace_all(text, "#");
    let punctuation = ORDINAL.replace_all(&outline, "").replace('#', "");

    let mut readings = Vec::new();
    for fields in orders.iter().filter(|fields| fields.len() == values.len()) {
        if let Some(date) = date_from(fields, &values, today) {
            let mut reading = Reading::new(unit, &punctuation, date);
            reading.spelling.fields = fields;
            readings.push(reading);
        }
    }
    readings
}

fn date_from(fields: &[DateField], values: &[&str], today: NaiveDate) -> Option<NaiveDate> {
    let mut years = today.year() - 1..=today.year() + 1;
    let mut month = 1;
    let mut day = 1;
    for (field, value) in fields.iter().zip(values) {
        match field {
            DateField::Year => {
                let written: i32 = value.parse().ok()?;
                let century = if value.len() == 2 { 2000 } else { 0 };
                years = century + written..=century + written;
            }
            DateField::Month => month = month_number(value)?,
            DateField::Day => day = value.parse().ok()?,
        }
    }
    years
        .filter_map(|year| NaiveDate::from_ymd_opt(year, month, day))
        .min_by_key(|date| (*date - today).abs())
}

fn month_number(text: &str) -> Option<u32> {
    if let Ok(number) = text.parse() {
        return Some(number);
    }
    let month: Month = text.get(..3)?.parse().ok()?;
    Some(month.number_from_month())
}

fn read_time(text: &str) -> Option<NaiveTime> {
    let lower_case = text.to_lowercase();
    let mut digits: String = text.chars().filter(char::is_ascii_digit).collect();
    if text.find(':') == Some(1) {
        digits.insert(0, '0');
    }
    let field = |index: usize| digits.get(2 * index..2 * index + 2)?.parse::<u32>().ok();
    let mut hour = field(0)?;
    if lower_case.ends_with("am") {
        hour %= 12;
    } else if lower_case.ends_with("pm") {
        hour = hour % 12 + 12;
    }
    NaiveTime::from_hms_opt(hour, field(1)?, field(2).unwrap_or(0))
}

fn read_time_of_day(text: &str, today: NaiveDate) -> Option<Reading> {
    let mut reading = Reading::new(CalendarUnit::TimeOfDay, "", today);
    reading.time = Some(read_time(text)?);
    Some(reading)
}

/// In seconds, or in thousandths, millionths or billionths of one.
fn read_unix_time(digits: &str) -> Option<Reading> {
    let (seconds, fraction) = digits.split_at(10);
    let instant = DateTime::from_timestamp(seconds.parse().ok()?, 0)?;
    let precision = "0".repeat(fraction.len());
    let mut reading = Reading::new(CalendarUnit::UnixTime, &precision, instant.date_naive());
    reading.time = Some(instant.time());
    Some(reading)
}

fn read_week(text: &str) -> Option<Reading> {
    let year = text[..4].parse().ok()?;
    let week = text[text.len() - 2..].parse().ok()?;
    let monday = NaiveDate::from_isoywd_opt(year, week, Weekday::Mon)?;
    Some(Reading::new(CalendarUnit::Week, "W", monday))
}

fn read_quarter(text: &str) -> Option<Reading> {
    let mut numbers: Vec<u32> = FIELD
        .find_iter(text)
        .filter_map(|field| field.as_str().parse().ok())
        .collect();
    numbers.sort_unstable();
    let [quarter, year] = numbers[..] else {
        return None;
    };
    let start = NaiveDate::from_ymd_opt(year.try_into().ok()?, 3 * quarter - 2, 1)?;
    Some(Reading::new(CalendarUnit::Quarter, "Q", start))
}

const WEEKDAY: &str = "weekday";

/// The nearest day of that name.
fn read_weekday(name: &str, today: NaiveDate) -> Option<Reading> {
    let weekday: Weekday = name.get(..3)?.parse().ok()?;
    let days_ahead = i64::from((weekday.days_since(today.weekday()) + 3) % 7) - 3;
    let date = today.checked_add_signed(TimeDelta::days(days_ahead))?;
    Some(Reading::new(CalendarUnit::Day, WEEKDAY, date))
}

/// A bare number can be a year. It is a month, a week or a day only if its label says so.
fn read_number(digits: &str, label: &str, today: NaiveDate) -> Option<Reading> {
    let number: u32 = digits.parse().ok()?;
    if (1900..2200).contains(&number) {
        let start = NaiveDate::from_ymd_opt(number.try_into().ok()?, 1, 1)?;
        return Some(Reading::new(CalendarUnit::Year, "", start));
    }
    let mut nearby = [0, -1, 1]
        .into_iter()
        .filter_map(|days| today.checked_add_signed(TimeDelta::days(days)));
    if label.ends_with("month") {
        let date = nearby.find(|date| date.month() == number)?;
        Some(Reading::new(CalendarUnit::Month, label, date.with_day(1)?))
    } else if label.ends_with("week") {
        let date = nearby.find(|date| date.iso_week().week() == number)?;
        let monday = date.week(Weekday::Mon).checked_first_day()?;
        Some(Reading::new(CalendarUnit::Week, label, monday))
    } else if label == "day" {
        let date = nearby.find(|date| date.day() == number)?;
        Some(Reading::new(CalendarUnit::Day, label, date))
    } else {
        None
    }
}
