//! Whether to believe a clock that is far ahead of the dataset.

use chrono::NaiveDate;

use super::Result;
use crate::dataset::{ClockSource, Dataset};

pub fn require_believable(dataset: &Dataset, today: NaiveDate) -> Result<()> {
    let setting = |name| std::env::var(name).unwrap_or_default();
    if setting("DRIFTLOG_CONFIRM_DATE") == today.to_string() {
        return Ok(());
    }
    let clock = if setting("DRIFTLOG_NOW").is_empty() {
        ClockSource::System
    } else {
        ClockSource::Setting
    };
    // GitHub keeps its runners' clocks right, and a paused schedule must resume by itself.
    if clock == ClockSource::System && setting("GITHUB_ACTIONS") == "true" {
        return Ok(());
    }
    Ok(dataset.check_not_far_ahead(today, clock)?)
}
