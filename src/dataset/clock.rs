//! Refuses to record a date that a wrong clock is likely to have given.

use std::path::Path;

use chrono::NaiveDate;

use super::git::{GitRepository, shell_word};
use super::{Dataset, DatasetError, DatasetReader, Result, layout};

/// Where the time of a run came from.
#[derive(Clone, Copy, PartialEq)]
pub enum ClockSource {
    System,
    /// `DRIFTLOG_NOW`, with which people step through years on purpose.
    Setting,
}

impl ClockSource {
    /// The longest pause that is believed without confirmation. For the system's clock it is under
    /// a year, so that a wrong year is caught.
    fn max_pause_days(self) -> i64 {
        match self {
            Self::System => 300,
            Self::Setting => 5 * 365,
        }
    }
}

impl Dataset {
    /// One day recorded far ahead would block every day before it.
    pub fn check_not_far_ahead(&self, date: NaiveDate, clock: ClockSource) -> Result<()> {
        match self.dates(layout::OBSERVATIONS)?.last() {
            Some(&newest) if (date - newest).num_days() > clock.max_pause_days() => {
                Err(DatasetError::FarAhead { date, newest })
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_in_order(&self, date: NaiveDate) -> Result<()> {
        match self.dates(layout::OBSERVATIONS)?.last() {
            Some(&newest) if newest > date => Err(DatasetError::OutOfOrder {
                date,
                newest,
                command: self.command_to_drop_after(date),
            }),
            _ => Ok(()),
        }
    }

    fn command_to_drop_after(&self, date: NaiveDate) -> String {
        let word = |path: &Path| shell_word(&path.to_string_lossy());
        let mut command = format!("driftlog correct --drop-after {date} --reason 'wrong clock'");
        if self.folder != Path::new(".") {
            command += &format!(" -C {}", word(&self.folder));
        }
        if self.baseline_path != self.folder.join(layout::BASELINE) {
            let path = std::path::absolute(&self.baseline_path).unwrap_or_default();
            command += &format!(" --baseline {}", word(&path));
        }
        if self.has_committed_days() {
            command += " --commit";
        }
        command
    }

    fn has_committed_days(&self) -> bool {
        let Ok(repository) = GitRepository::around(&self.folder) else {
            return false;
        };
        let folder = format!("{}{}", repository.prefix, layout::OBSERVATIONS);
        matches!(repository.find_at_head(&folder), Ok(Some(_)))
    }
}
