//! The frame that a date's three files share. Each of them lists the same runs.

use chrono::NaiveDate;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Damage, parse};
use crate::dataset::layout;
use crate::json::FormatVersion;
use crate::toolprint::InheritedReport;

/// What one of a date's files holds for one run.
pub trait DayRecord: Serialize + DeserializeOwned {
    const FOLDER: &'static str;
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DayFile<R> {
    format: FormatVersion,
    pub date: NaiveDate,
    pub runs: Vec<R>,
    #[serde(flatten)]
    pub inherited: InheritedReport,
}

impl<R: DayRecord> DayFile<R> {
    pub fn new(date: NaiveDate) -> Self {
        Self {
            format: FormatVersion,
            date,
            runs: Vec::new(),
            inherited: InheritedReport::default(),
        }
    }

    /// Reads driftlog's format, or one that it can take over.
    pub fn parse(bytes: &[u8], date: NaiveDate) -> Result<Self, Damage> {
        match parse::<Self>(bytes) {
            Ok(day) if day.date == date => Ok(day),
            Ok(day) => Err(Damage::Content(format!("it holds the date {}", day.date))),
            Err(damage) => match parse(bytes).ok().and_then(InheritedReport::from_file) {
                Some(inherited) => Ok(Self {
                    inherited,
                    ..Self::new(date)
                }),
                None => Err(damage),
            },
        }
    }

    pub fn path(&self) -> String {
        layout::day(R::FOLDER, self.date)
    }
}
