//! How much of a package's past is known, and what happened in it besides releases.

use chrono::NaiveDate;
use serde::Serialize;

use super::filter::Filter;
use crate::capture::Status;
use crate::dataset::files::{Attribution, Releases};
use crate::drift::{Cause, Impacts};
use crate::history::DayBasis;
use crate::history::past::PastDay;

/// Each of the `days` is counted under exactly one of the other fields.
#[derive(Debug, Clone, Default, Serialize)]
pub struct DayCoverage {
    pub from: NaiveDate,
    pub until: NaiveDate,
    pub days: usize,
    pub probed: usize,
    pub inferred: usize,
    pub sampled: usize,
    /// Probed or inferred, and the release did not start.
    pub unavailable: usize,
    pub inconclusive: usize,
    pub pending: usize,
}

impl DayCoverage {
    /// `None` where the filter admits no day.
    pub fn of(days: &[PastDay], filter: &Filter) -> Option<Self> {
        let mut days = days
            .iter()
            .filter(|day| filter.admits_date(day.date))
            .peekable();
        let mut coverage = Self {
            from: days.peek()?.date,
            ..Self::default()
        };
        for day in days {
            let counter = match day.basis {
                DayBasis::Sampled => &mut coverage.sampled,
                DayBasis::Inconclusive => &mut coverage.inconclusive,
                DayBasis::Pending => &mut coverage.pending,
                _ if day.status != Status::Ok => &mut coverage.unavailable,
                DayBasis::Probed => &mut coverage.probed,
                DayBasis::Inferred => &mut coverage.inferred,
            };
            *counter += 1;
            coverage.days += 1;
            coverage.until = day.date;
        }
        Some(coverage)
    }

    pub fn sum<'a>(mut parts: impl Iterator<Item = &'a Self>) -> Option<Self> {
        let mut sum = parts.next()?.clone();
        for part in parts {
            sum.from = sum.from.min(part.from);
            sum.until = sum.until.max(part.until);
            sum.days += part.days;
            sum.probed += part.probed;
            sum.inferred += part.inferred;
            sum.sampled += part.sampled;
            sum.unavailable += part.unavailable;
            sum.inconclusive += part.inconclusive;
            sum.pending += part.pending;
        }
        Some(sum)
    }
}

/// What the registry lacks between the releases that were picked.
#[derive(Debug, Clone, Default, Serialize)]
pub struct ReleaseGaps {
    /// The days on which the pick changed.
    pub release_days: usize,
    /// Those that skipped a release which the registry does not list.
    pub with_gap: usize,
    /// Those whose version numbers could not show a gap.
    pub unmeasured: usize,
    /// The fewest releases that are missing.
    pub missing: usize,
}

impl ReleaseGaps {
    pub fn of(file: &Releases) -> Option<Self> {
        let (listing, record) = (file.listing.as_ref()?, file.daily.last()?);
        let mut gaps = Self::default();
        for pair in record.picks.windows(2) {
            gaps.release_days += 1;
            match listing.missing_between(&pair[0].version, &pair[1].version) {
                None => gaps.unmeasured += 1,
                Some(0) => {}
                Some(missing) => {
                    gaps.with_gap += 1;
                    gaps.missing += missing;
                }
            }
        }
        Some(gaps)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PastEventKind {
    /// A dependency changed the surface.
    Changed,
    Stopped,
    Resumed,
}

#[derive(Debug, Clone, Serialize)]
pub struct PastEvent {
    pub date: NaiveDate,
    pub version: String,
    #[serde(rename = "event")]
    pub kind: PastEventKind,
    pub changes: usize,
    pub impacts: Impacts,
    /// How the start failed.
    pub detail: Option<String>,
    /// Null where a release did it, or the day before is not known.
    pub attribution: Option<Attribution>,
}

/// Oldest first.
pub fn past_events(days: &[PastDay]) -> Vec<PastEvent> {
    let mut events = Vec::new();
    for pair in days.windows(2) {
        let (before, day) = (&pair[0], &pair[1]);
        let event = |kind| PastEvent {
            date: day.date,
            version: day.version.clone(),
            kind,
            changes: 0,
            impacts: Impacts::default(),
            detail: day.detail.clone(),
            attribution: day.attribution.clone(),
        };
        match (before.status, day.status) {
            (Status::NotProbed, _) | (_, Status::NotProbed) | (Status::Ok, Status::Ok) => {}
            (Status::Ok, _) => events.push(event(PastEventKind::Stopped)),
            (_, Status::Ok) => events.push(event(PastEventKind::Resumed)),
            _ => {}
        }

        let mut changes: Vec<_> = day.edits.iter().map(|edit| &edit.recorded).collect();
        changes.retain(|change| change.cause == Cause::Dependency);
        if !changes.is_empty() {
            events.push(PastEvent {
                changes: changes.len(),
                impacts: changes.iter().flat_map(|it| it.impacts.iter()).collect(),
                attribution: day.attribution_of_changes().cloned(),
                ..event(PastEventKind::Changed)
            });
        }
    }
    events
}

/// The past days of one package that can be compared with the day before.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct PastDayCounts {
    pub compared: usize,
    /// Those with a change and a release.
    pub with_release: usize,
    /// Those with a change and no release.
    pub without_release: usize,
}

impl PastDayCounts {
    pub(super) fn of(days: &[PastDay]) -> Self {
        let mut counts = Self::default();
        for day in days.iter().filter(|day| day.is_comparable) {
            counts.compared += 1;
            let mut edits = day.edits.iter();
            if !edits.any(|edit| edit.recorded.cause.counts_as_drift()) {
                continue;
            }
            if day.from_version.as_ref() == Some(&day.version) {
                counts.without_release += 1;
            } else {
                counts.with_release += 1;
            }
        }
        counts
    }

    pub fn changed(&self) -> usize {
        self.with_release + self.without_release
    }
}
