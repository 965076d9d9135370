//! How long a surface stays valid, by the Kaplan-Meier estimator.

use chrono::NaiveDate;
use serde::Serialize;

use super::days::{DayState, ServerDay};
use crate::capture::Status;
use crate::drift::Cause;

/// One half, with room for the rounding errors of a long product.
const HALF: f64 = 0.5 + 1e-12;

/// A stretch of days for which a surface stayed valid.
#[derive(Debug, Clone, Copy)]
pub struct Spell {
    days: i64,
    /// A change ended it. Otherwise it is *censored*: the surface was still valid when last seen.
    ended_in_change: bool,
}

/// A spell whose end has not been reached.
struct OpenSpell {
    start: NaiveDate,
    last_answer: NaiveDate,
}

impl OpenSpell {
    fn starting(date: NaiveDate) -> Self {
        Self {
            start: date,
            last_answer: date,
        }
    }

    fn end(&self, ended_in_change: bool) -> Spell {
        Spell {
            days: (self.last_answer - self.start).num_days(),
            ended_in_change,
        }
    }
}

/// Cuts one server's days into spells. A spell runs from an answer to the next change day. A new
/// window, a change of ours or the end of the data censors it at its last answer.
pub fn spells(days: &[&ServerDay]) -> Vec<Spell> {
    let mut spells = Vec::new();
    let mut current: Option<OpenSpell> = None;
    for day in days {
        if !matches!(
            day.state,
            DayState::Observed | DayState::Opening | DayState::Ours
        ) {
            continue;
        }
        let Some(open) = &mut current else {
            current = Some(OpenSpell::starting(day.date));
            continue;
        };
        if day.is_observed() {
            open.last_answer = day.date;
        }
        let ends_spell = day.is_change_day() || !day.is_observed();
        if ends_spell {
            spells.push(open.end(day.is_change_day()));
            *open = OpenSpell::starting(day.date);
        }
    }
    if let Some(open) = current {
        spells.push(open.end(false));
    }
    spells.retain(|spell| spell.days > 0);
    spells
}

/// One spell for each version, as if it had been pinned. It runs from the version's first answer
/// until its surface changes, or until it fails on two days running. The next version censors it.
pub fn pinned_spells(days: &[&ServerDay]) -> Vec<Spell> {
    let mut spells = Vec::new();
    let mut version = None;
    let mut current: Option<OpenSpell> = None;
    for (index, day) in days.iter().enumerate() {
        let is_new_version = day.status == Status::Ok && day.version != version;
        let is_silent = |day: &ServerDay| day.state == DayState::Silent;
        let has_stopped = is_silent(day)
            && day.version == version
            && days.get(index + 1).is_some_and(|next| is_silent(next));
        let has_changed =
            day.is_observed() && day.drift().any(|it| it.change.cause != Cause::Release);
        let is_cut_off = is_new_version || matches!(day.state, DayState::Opening | DayState::Ours);

        if let Some(open) = &mut current {
            if has_stopped || has_changed || (day.is_observed() && !is_new_version) {
                open.last_answer = day.date;
            }
            if has_stopped || has_changed || is_cut_off {
                spells.push(open.end(has_stopped || has_changed));
                current = None;
            }
        }
        if is_new_version && day.version.is_some() {
            version = day.version;
            current = Some(OpenSpell::starting(day.date));
        }
    }
    spells.extend(current.map(|open| open.end(false)));
    spells.retain(|spell| spell.days > 0);
    spells
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Survival {
    pub spells: usize,
    pub censored: usize,
    /// `None` while more than half of the surfaces are still valid.
    pub median_days: Option<i64>,
    /// The curve says nothing of greater ages.
    pub longest_days: i64,
    pub curve: Vec<SurvivalPoint>,
}

impl Survival {
    /// The estimated share that is still valid at this age, if any spell lasted so long.
    pub fn valid_after(&self, days: i64) -> Option<f64> {
        let point = self.curve.iter().rfind(|point| point.days <= days);
        (days <= self.longest_days).then(|| point.map_or(1.0, |point| point.valid))
    }
}

/// An age at which at least one spell ended in a change.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SurvivalPoint {
    pub days: i64,
    /// The spells that lasted at least this long.
    pub at_risk: usize,
    pub changed: usize,
    /// The estimated share of surfaces that are still valid after this many days.
    pub valid: f64,
}

pub fn kaplan_meier(mut spells: Vec<Spell>) -> Survival {
    spells.sort_by_key(|spell| spell.days);
    let mut curve = Vec::new();
    let mut at_risk = spells.len();
    let mut valid = 1.0;
    for same_length in spells.chunk_by(|a, b| a.days == b.days) {
        let changed = count_changed(same_length);
        if changed > 0 {
            valid *= 1.0 - changed as f64 / at_risk as f64;
            curve.push(SurvivalPoint {
                days: same_length[0].days,
                at_risk,
                changed,
                valid,
            });
        }
        at_risk -= same_length.len();
    }
    let median = curve.iter().find(|point| point.valid <= HALF);
    Survival {
        spells: spells.len(),
        censored: spells.len() - count_changed(&spells),
        median_days: median.map(|point| point.days),
        longest_days: spells.last().map_or(0, |spell| spell.days),
        curve,
    }
}

fn count_changed(spells: &[Spell]) -> usize {
    spells.iter().filter(|spell| spell.ended_in_change).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spells_of(lengths: [i64; 5], ended_in_change: bool) -> [Spell; 5] {
        lengths.map(|days| Spell {
            days,
            ended_in_change,
        })
    }

    /// The expected values come from SciPy's `ecdf` of `CensoredData`.
    #[test]
    fn kaplan_meier_matches_scipy() {
        let changed = spells_of([1, 3, 3, 7, 12], true);
        let censored = spells_of([2, 3, 9, 20, 20], false);
        let survival = kaplan_meier([changed, censored].concat());

        let valid_per_thousand: Vec<_> = survival
            .curve
            .iter()
            .map(|point| (point.days, (point.valid * 1000.0).round()))
            .collect();
        assert_eq!(
            valid_per_thousand,
            [(1, 900.0), (3, 675.0), (7, 540.0), (12, 360.0)]
        );
        assert_eq!(survival.median_days, Some(12));
        assert_eq!(survival.censored, 5);
    }
}
