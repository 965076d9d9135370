//! Which words of a text vary, and what may stand in their place.

use std::sync::LazyLock;

use chrono::{DateTime, Datelike, NaiveDate, TimeDelta, Utc};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::text::pattern;

/// A date with its time is one word, since two probes differ only in its seconds.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xs)
        (?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?,?\ )?
        (?<date> [0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2} | [0-9]{1,2}[./][0-9]{1,2}[./][0-9]{4}
               | [A-Z][a-z]{2,8}\ [0-9]{1,2},?\ [0-9]{4} | [0-9]{1,2}\ [A-Z][a-z]{2,8},?\ [0-9]{4} )
        (?:(?:T|,?\ )[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]{1,9})?)?(?:Z|\ [AP]M)?)?
        | [0-9]{1,2}:[0-9]{2}:[0-9]{2} | [0-9]+\.[0-9]+(?:e-?[0-9]+)? | [A-Za-z0-9]+ | .",
    )
});
const DATE_FORMATS: [&str; 7] = [
    "%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%B %d %Y", "%d %B %Y",
];
/// A random number may be a few digits longer than the ones seen.
const LENGTH_SLACK: usize = 4;

pub fn split(text: &str) -> Vec<&str> {
    WORD.find_iter(text).map(|word| word.as_str()).collect()
}

/// The dates that a server could call today during a run, which may cross midnight.
#[derive(Clone, Copy)]
pub struct Today([NaiveDate; 2]);

impl Today {
    pub fn at(now: DateTime<Utc>) -> Self {
        Self(
            [
                now,
                now.checked_add_signed(TimeDelta::hours(2)).unwrap_or(now),
            ]
            .map(|time| time.date_naive()),
        )
    }

    /// Text that every spelling of today holds: the year, or the start of a Unix time.
    pub fn traces(self) -> Vec<String> {
        let of = |date: NaiveDate| {
            let midnight = date.and_time(Default::default()).and_utc().timestamp();
            [
                i64::from(date.year()),
                midnight / 100_000,
                midnight / 100_000 + 1,
            ]
            .map(|trace| trace.to_string())
        };
        self.0.into_iter().flat_map(of).collect()
    }

    pub fn is_echoed_by(self, word: &str) -> bool {
        let whole = word.split('.').next().unwrap_or(word);
        let unix_time = match (whole.len(), whole.parse()) {
            (10, Ok(seconds)) => DateTime::from_timestamp(seconds, 0),
            (13, Ok(millis)) => DateTime::from_timestamp_millis(millis),
            _ => None,
        };
        if let Some(time) = unix_time {
            return self.0.contains(&time.date_naive());
        }
        let Some(date) = WORD.captures(word).and_then(|found| found.name("date")) else {
            return false;
        };
        let date = date.as_str().replace(',', "");
        DATE_FORMATS.iter().any(|format| {
            NaiveDate::parse_from_str(&date, format).is_ok_and(|d| self.0.contains(&d))
        })
    }
}

/// One word that varies, by its position among the text's words and punctuation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hole {
    pub at: usize,
    pub holds: Filling,
    pub longest: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Filling {
    /// Today's date or time.
    Today,
    /// Decimal or hex digits.
    Digits,
    /// Random letters. These could spell something, so they are masked only on days when they vary.
    Token,
}

impl Hole {
    /// What explains these different words at one position, unless they are just different words.
    pub fn learn(at: usize, words: &[&str]) -> Option<Self> {
        let longest = words.iter().map(|word| word.len()).max()?;
        let is_random = words
            .iter()
            .all(|word| word.bytes().all(|byte| byte.is_ascii_alphanumeric()))
            && (words
                .iter()
                .any(|word| word.contains(|c: char| c.is_ascii_digit()))
                || words
                    .iter()
                    .all(|word| word.len() == longest && longest >= 8));
        let holds = match words.iter().all(|word| is_digits(word)) {
            true => Filling::Digits,
            false => is_random.then_some(Filling::Token)?,
        };
        Some(Self { at, holds, longest })
    }

    /// Whether today's words at this position are only other values of the word that was recorded.
    pub fn explains(&self, recorded: &str, words: &[&str], today: Today) -> bool {
        let fits = |word: &str| word.len() <= self.longest + LENGTH_SLACK;
        match self.holds {
            Filling::Today => today.is_echoed_by(words[0]),
            Filling::Digits => [recorded, words[0]]
                .iter()
                .all(|word| is_digits(word) && fits(word)),
            Filling::Token => {
                let (start, end) = fixed_ends(words);
                words.iter().any(|word| *word != words[0])
                    && recorded.len().abs_diff(self.longest) <= LENGTH_SLACK
                    && (recorded.len() < 8 || !is_digits(recorded))
                    && recorded.as_bytes().starts_with(start)
                    && recorded.as_bytes().ends_with(end)
            }
        }
    }
}

fn is_digits(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_hexdigit())
        && word
            .chars()
            .all(|c| c.is_ascii_hexdigit() || ".:-".contains(c))
}

/// The start and the end that all the words share, where that is too much for chance.
fn fixed_ends<'a>(words: &[&'a str]) -> (&'a [u8], &'a [u8]) {
    let first = words[0].as_bytes();
    let shared = |holds: &dyn Fn(&[u8], usize) -> bool| {
        let length = (1..=first.len().min(64))
            .take_while(|n| words.iter().all(|w| holds(w.as_bytes(), *n)))
            .count();
        if length >= 4 { length } else { 0 }
    };
    let start = shared(&|word, n| word.starts_with(&first[..n]));
    let end = shared(&|word, n| word.ends_with(&first[first.len() - n..]));
    (&first[..start], &first[first.len() - end..])
}
