//! Groups server-days into periods of equal length, such as days or weeks, and counts each period.

use std::collections::BTreeMap;

use chrono::{Days, NaiveDate};

use super::days::{DayState, ServerDay};
use crate::assess::Severity;

/// Both ends are included.
#[derive(Debug, Clone, Copy)]
pub struct DateRange {
    pub first: NaiveDate,
    pub last: NaiveDate,
}

impl DateRange {
    /// From the earliest of the dates to the latest. `None` where there are none.
    pub fn covering(dates: impl Iterator<Item = NaiveDate> + Clone) -> Option<Self> {
        Some(Self {
            first: dates.clone().min()?,
            last: dates.max()?,
        })
    }

    pub fn has_several_days(self) -> bool {
        self.first < self.last
    }

    pub fn day_count(self) -> usize {
        self.days_until(self.last) + 1
    }

    pub fn dates(self) -> impl Iterator<Item = NaiveDate> {
        self.first.iter_days().take(self.day_count())
    }

    /// Counts from zero. A date outside the range gets the index of the nearer end.
    pub fn day_index(self, date: NaiveDate) -> usize {
        self.days_until(date.min(self.last))
    }

    fn days_until(self, date: NaiveDate) -> usize {
        (date - self.first).num_days().max(0) as usize
    }
}

/// A range of dates, cut into periods of equal length. The last period may be cut short.
#[derive(Debug, Clone, Copy)]
pub struct Periods {
    pub range: DateRange,
    pub days_each: usize,
}

impl Periods {
    pub fn count(self) -> usize {
        self.range.day_count().div_ceil(self.days_each)
    }

    pub fn index_of(self, date: NaiveDate) -> usize {
        self.range.day_index(date) / self.days_each
    }

    pub fn dates_of(self, index: usize) -> DateRange {
        let date_at = |day: usize| (self.range.first + Days::new(day as u64)).min(self.range.last);
        DateRange {
            first: date_at(index * self.days_each),
            last: date_at((index + 1) * self.days_each - 1),
        }
    }
}

/// The drift of any number of servers in one period.
#[derive(Clone, Default)]
pub struct PeriodDrift {
    pub by_severity: BTreeMap<Severity, usize>,
    /// Without an observed day, a count of zero does not mean that nothing changed.
    pub has_observed_day: bool,
}

impl PeriodDrift {
    pub fn total(&self) -> usize {
        self.by_severity.values().sum()
    }
}

pub fn drift_by_period<'a>(
    days: impl Iterator<Item = &'a ServerDay<'a>>,
    periods: Periods,
) -> Vec<PeriodDrift> {
    let mut by_period = vec![PeriodDrift::default(); periods.count()];
    for day in days {
        let drift = &mut by_period[periods.index_of(day.date)];
        drift.has_observed_day |= day.is_observed();
        for counted in day.drift() {
            let severity = counted.change.severity;
            *drift.by_severity.entry(severity).or_default() += 1;
        }
    }
    by_period
}

/// What is known of one server in one period.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PeriodState {
    /// The period lies before the server's first record, or after its last.
    NotWatched,
    /// It has a change day.
    Changed,
    /// Nothing changed, and no day went unobserved.
    Quiet,
    /// Nothing changed on its observed days, but other days went unobserved.
    PartlyObserved,
    /// It has no observed day, but an answer opened a window.
    Opening,
    Unobserved,
}

/// One server's days in one period, counted.
#[derive(Clone, Copy, Default)]
struct PeriodDays {
    watched: usize,
    observed: usize,
    opening: usize,
    changed: usize,
}

impl PeriodDays {
    fn state(&self) -> PeriodState {
        let answered = self.observed + self.opening;
        if self.watched == 0 {
            PeriodState::NotWatched
        } else if self.changed > 0 {
            PeriodState::Changed
        } else if answered == 0 {
            PeriodState::Unobserved
        } else if self.observed == 0 {
            PeriodState::Opening
        } else if answered < self.watched {
            PeriodState::PartlyObserved
        } else {
            PeriodState::Quiet
        }
    }
}

/// `days` are one server's.
pub fn state_by_period(days: &[ServerDay], periods: Periods) -> Vec<PeriodState> {
    let mut by_period = vec![PeriodDays::default(); periods.count()];
    // A date on which nothing ran has no server-day, and must still count as unobserved.
    if let Some(watched) = DateRange::covering(days.iter().map(|day| day.date)) {
        for date in watched.dates() {
            by_period[periods.index_of(date)].watched += 1;
        }
    }
    for day in days {
        let counts = &mut by_period[periods.index_of(day.date)];
        counts.observed += usize::from(day.is_observed());
        counts.opening += usize::from(day.state == DayState::Opening);
        counts.changed += usize::from(day.is_change_day());
    }
    by_period.iter().map(PeriodDays::state).collect()
}
