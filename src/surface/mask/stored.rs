//! What one run leaves for the next: its masks, and the dates that it is following.

use std::ops::{Not, Range};
use std::sync::LazyLock;

use chrono::{DateTime, Utc};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::surface::Kind;
use crate::text::pattern;

/// One place in one item. The path is a JSON Pointer into the item's definition.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ItemPlace {
    pub kind: Kind,
    pub name: String,
    pub path: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mask {
    #[serde(flatten)]
    pub place: ItemPlace,
    #[serde(flatten)]
    pub varies: Varies,
    /// How many probes have agreed since the place last varied, in runs that were cut short.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub agreed: usize,
}

impl Mask {
    /// The values that the place has been seen to take, if it varies among a few.
    pub fn choices(&self) -> &[Value] {
        match &self.varies {
            Varies::Choice { values, .. } => values,
            Varies::Words { .. } | Varies::Order => &[],
        }
    }
}

pub(super) fn is_zero(count: &usize) -> bool {
    *count == 0
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "varies", rename_all = "lowercase")]
pub enum Varies {
    /// Single words of a text, or a number.
    Words { holes: Vec<Hole> },
    /// The order of an array's items or of a text's words.
    Order,
    /// The whole value, among these. With `absent`, whether it is there at all.
    Choice { values: Vec<Value>, absent: bool },
}

/// One word of the kept text that varies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hole {
    /// Its position among the text's words and punctuation, counting from 0.
    pub at: usize,
    pub holds: Filling,
    pub longest: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Filling {
    /// A date or a time that moves with the calendar.
    Today,
    /// A random number.
    Digits,
    /// Any other random word.
    Token,
}

/// How a text's words are counted for [`Hole::at`]. Stored holes depend on it, so it may never change.
static COUNTED_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xs)
        (?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?,?\ )?
        (?: [0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2} | [0-9]{1,2}[./][0-9]{1,2}[./][0-9]{4}
          | [A-Z][a-z]{2,8}\ [0-9]{1,2},?\ [0-9]{4} | [0-9]{1,2}\ [A-Z][a-z]{2,8},?\ [0-9]{4} )
        (?:(?:T|,?\ )[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]{1,9})?)?(?:Z|\ [AP]M)?)?
        | [0-9]{1,2}:[0-9]{2}:[0-9]{2} | [0-9]+\.[0-9]+(?:e-?[0-9]+)? | [A-Za-z0-9]+ | .",
    )
});

/// Converts between holes and ranges of bytes, in one text.
pub(super) struct HolePositions(Vec<Range<usize>>);

impl HolePositions {
    pub fn in_text(text: &str) -> Self {
        let words = COUNTED_WORD.find_iter(text);
        Self(words.map(|word| word.range()).collect())
    }

    pub fn hole(&self, bytes: &Range<usize>, holds: Filling) -> Hole {
        Hole {
            at: self.0.partition_point(|word| word.end <= bytes.start),
            holds,
            longest: bytes.len(),
        }
    }

    pub fn overlaps(&self, hole: &Hole, bytes: &Range<usize>) -> bool {
        let word = self.0.get(hole.at);
        word.is_some_and(|word| word.start < bytes.end && bytes.start < word.end)
    }
}

/// A date in a kept text that moves with the calendar, or is near enough to today that it might.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DateTrack {
    #[serde(flatten)]
    pub place: ItemPlace,
    /// Where it starts in the kept text, in bytes.
    pub at: usize,
    /// How it read when it was last served.
    pub served: String,
    /// The first run in which it read like that.
    pub since: DateTime<Utc>,
    /// The last such run. `None` stands for the run that recorded the track.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<DateTime<Utc>>,
    /// The ways of moving that fit all that has been seen of it. A fixed date has none.
    pub paces: Vec<Pace>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub moved: bool,
}

/// A way in which a date follows the calendar.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pace {
    /// Today, or a number of days from it.
    Day,
    /// Today's day of the month, a number of months or years away.
    SameDayOfMonth,
    Week,
    Month,
    Quarter,
    Year,
}

impl Pace {
    pub(super) const ALL: [Self; 6] = [
        Self::Day,
        Self::SameDayOfMonth,
        Self::Week,
        Self::Month,
        Self::Quarter,
        Self::Year,
    ];
}
