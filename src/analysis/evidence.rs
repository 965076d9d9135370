//! The ways to say how often definitions change, and which of them has the most evidence.
//!
//! Days and releases are each counted twice, as observed and as reconstructed. The four shares
//! stand side by side, and are never added up.

use std::cmp::Reverse;

use serde::Serialize;

use super::figures::Figures;
use super::stats::Share;

/// A share with this many changes can stand as a headline.
const ENOUGH_CHANGES: usize = 10;
/// So can one with fewer, once its interval is this narrow.
const NARROW_INTERVAL: f64 = 0.02;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CountedUnit {
    Days,
    Releases,
}

/// The share of days, or of releases, that changed a definition.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct ChangeShare {
    pub unit: CountedUnit,
    pub reconstructed: bool,
    #[serde(flatten)]
    pub share: Share,
}

impl ChangeShare {
    pub(super) fn of(figures: &Figures, unit: CountedUnit, reconstructed: bool) -> Self {
        let share = match unit {
            CountedUnit::Days => Share {
                count: figures.change_days,
                of: figures.observed_days,
                share: figures.rate,
                interval: figures.interval,
            },
            CountedUnit::Releases if reconstructed => figures.steps.changed,
            CountedUnit::Releases => figures.releases,
        };
        Self {
            unit,
            reconstructed,
            share,
        }
    }

    /// Whether it rests on enough to be given as a percentage alone.
    pub fn is_well_founded(&self) -> bool {
        let interval = self.share.interval;
        let is_narrow = interval.is_some_and(|it| it.high - it.low <= NARROW_INTERVAL);
        self.share.count >= ENOUGH_CHANGES || is_narrow
    }
}

/// The shares that count anything, the best founded first.
///
/// Among the well founded, days come before releases, and observed before reconstructed. The others
/// follow, by how many changes they saw and then by how much they counted.
pub(super) fn by_evidence(observed: &Figures, past: Option<&Figures>) -> Vec<ChangeShare> {
    let mut shares = Vec::new();
    for unit in [CountedUnit::Days, CountedUnit::Releases] {
        shares.push(ChangeShare::of(observed, unit, false));
        shares.extend(past.map(|figures| ChangeShare::of(figures, unit, true)));
    }
    shares.retain(|it| it.share.of > 0);
    let (mut ordered, mut others): (Vec<_>, Vec<_>) =
        shares.into_iter().partition(ChangeShare::is_well_founded);
    others.sort_by_key(|it| Reverse((it.share.count, it.share.of)));
    ordered.extend(others);
    ordered
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each pair is a count and its denominator.
    fn figures(days: (usize, usize), releases: (usize, usize)) -> Figures {
        let rate = Share::new(days.0, days.1);
        let mut figures = Figures {
            change_days: rate.count,
            observed_days: rate.of,
            rate: rate.share,
            interval: rate.interval,
            releases: Share::new(releases.0, releases.1),
            ..Figures::default()
        };
        figures.steps.changed = figures.releases;
        figures
    }

    fn leader(observed: &Figures, past: &Figures) -> (CountedUnit, bool) {
        let first = by_evidence(observed, Some(past))[0];
        (first.unit, first.reconstructed)
    }

    #[test]
    fn a_first_quiet_day_does_not_displace_past_releases() {
        let observed = figures((0, 13), (0, 0));
        let past = figures((0, 0), (3, 5));
        assert_eq!(leader(&observed, &past), (CountedUnit::Releases, true));
    }

    #[test]
    fn observed_days_lead_once_they_have_many_changes_or_a_narrow_interval() {
        let past = figures((200, 7000), (100, 300));
        for (days, is_reconstructed) in [((9, 300), true), ((10, 300), false), ((0, 300), false)] {
            let observed = figures(days, (0, 0));
            let expected = (CountedUnit::Days, is_reconstructed);
            assert_eq!(leader(&observed, &past), expected, "{days:?}");
        }
    }
}
