//! Which release was picked on each day, and which days are probed before any bisection.

use chrono::{Datelike, Days, NaiveDate, Weekday};

use super::releases::WantedRelease;
use super::{Backfill, BackfillError, OnEvent, end_of, package_of};
use crate::dataset::DatasetReader;
use crate::dataset::files::{DailyRecord, Pick, ProbeReason, Releases};
use crate::package::Catalog;
use crate::watchlist::is_control;

const DAYS_IN_YEAR: u64 = 365;

#[derive(Clone, Copy)]
pub struct DaySelection {
    /// Without it, a year before `until` or, for a frozen control, its first release.
    pub since: Option<NaiveDate>,
    pub until: NaiveDate,
    /// A package with more picks than this in a year is probed weekly.
    pub weekly_above: usize,
    /// Also try again what is recorded as not starting, or as inconclusive.
    pub retry: bool,
}

/// What is left to do for one package.
pub struct DailyPlan {
    pub(super) record: DailyRecord,
    pub(super) releases: Vec<WantedRelease>,
    pub(super) retry: bool,
}

impl DailyPlan {
    /// The probes that are known to be needed. Bisections and trials come on top.
    pub fn probe_count(&self) -> usize {
        let probes = self.record.probes_of_picks();
        let mut planned = planned_days(&self.record);
        planned.retain(|(date, _)| !probes.iter().any(|probe| probe.date == *date));
        self.releases.len() + planned.len()
    }
}

impl Backfill<'_> {
    /// Records the period and its picks, so that the days which are still to do can be counted.
    pub async fn plan_days(
        &self,
        selection: DaySelection,
        on_event: OnEvent<'_>,
    ) -> Result<DailyPlan, BackfillError> {
        let stop = |reason: &str| BackfillError::Stopped(reason.to_owned());
        let (Some(spec), Some(catalog)) = (package_of(self.entry), self.catalog().await?) else {
            return Err(stop(
                "an image has no dependencies to follow; leave out --daily",
            ));
        };
        let stored = self.dataset.releases_of(&self.names)?;
        let earlier = stored.as_ref().and_then(|file| self.own_record(file));

        let mut from = self.first_wanted_day(&catalog, selection);
        let mut until = selection.until;
        if let Some(earlier) = earlier {
            from = from.min(earlier.from);
            until = until.max(earlier.until);
        }
        let picks = picks_between(&catalog, earlier, from, until);
        let Some(first_pick) = picks.first() else {
            return Err(stop(&format!("it has no release by {until}")));
        };

        let years = ((until - from).num_days() as f64 / DAYS_IN_YEAR as f64).max(1.0);
        let release_days = picks.len() - 1;
        let record = DailyRecord {
            entry: self.entry.digest(),
            ecosystem: spec.ecosystem,
            tier: self.entry.tier.clone(),
            from: first_pick.from,
            until,
            weekly: release_days as f64 / years > selection.weekly_above as f64
                && earlier.is_none_or(|earlier| earlier.weekly),
            picks,
            probes: earlier.map(|it| it.probes.clone()).unwrap_or_default(),
            attributions: earlier
                .map(|it| it.attributions.clone())
                .unwrap_or_default(),
        };
        self.record_listing(&catalog, on_event)?;
        self.write(on_event, None, &[], |file| file.set_daily(record.clone()))?;
        Ok(DailyPlan {
            releases: self.wanted_for_days(&catalog, &record, selection.retry)?,
            record,
            retry: selection.retry,
        })
    }

    /// Another entry may serve another surface, so its probes are never mixed with this one's.
    fn own_record<'f>(&self, file: &'f Releases) -> Option<&'f DailyRecord> {
        let entry = self.entry.digest();
        file.daily.iter().find(|record| record.entry == entry)
    }

    fn first_wanted_day(&self, catalog: &Catalog, selection: DaySelection) -> NaiveDate {
        let published = catalog.releases.iter().map(|release| release.at);
        let first_release = published
            .min()
            .map_or(selection.until, |at| at.date_naive());
        let wanted = match selection.since {
            Some(since) => since,
            None if is_control(self.entry.tier.as_deref()) => first_release,
            // The first day has none before it to compare with, so this leaves a full year.
            None => selection.until - Days::new(DAYS_IN_YEAR),
        };
        wanted.max(first_release)
    }
}

fn picks_between(
    catalog: &Catalog,
    earlier: Option<&DailyRecord>,
    from: NaiveDate,
    until: NaiveDate,
) -> Vec<Pick> {
    let is_listed = |version: &str| catalog.releases.iter().any(|it| it.version == version);
    let mut picks: Vec<Pick> = Vec::new();
    for date in from.iter_days().take_while(|date| *date <= until) {
        let recorded = earlier.filter(|record| date <= record.until);
        // A release that has been withdrawn since an earlier run was still the pick of its days.
        let version = match recorded.and_then(|record| record.pick_on(date)) {
            Some(version) if !is_listed(version) => Some(version),
            _ => catalog.pick(end_of(date)).map(|it| it.version.as_str()),
        };
        if let Some(version) = version
            && picks.last().is_none_or(|last| last.version != version)
        {
            picks.push(Pick {
                from: date,
                version: version.to_owned(),
            });
        }
    }
    picks
}

/// Oldest first. They follow the calendar, so that a longer period needs the same ones again.
pub(super) fn planned_days(record: &DailyRecord) -> Vec<(NaiveDate, ProbeReason)> {
    let starts_pick = |date| record.picks.iter().any(|pick| pick.from == date);
    let mut planned = Vec::new();
    for date in record.from.iter_days() {
        if date > record.until {
            break;
        }
        let is_last = date == record.until;
        if record.weekly {
            if date == record.from || is_last || date.weekday() == Weekday::Mon {
                planned.push((date, ProbeReason::Weekly));
            }
        } else if starts_pick(date) {
            planned.push((date, ProbeReason::FirstDay));
        } else if is_last || date.succ_opt().is_some_and(starts_pick) {
            planned.push((date, ProbeReason::LastDay));
        } else if date.day() == 1 {
            planned.push((date, ProbeReason::Monthly));
        }
    }
    planned
}
