//! How long a surface stays valid, by the Kaplan-Meier estimator.

use chrono::NaiveDate;
use serde::Serialize;

use super::days::{DayState, ServerDay};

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

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Survival {
    pub spells: usize,
    pub censored: usize,
    /// `None` while more than half of the surfaces are still valid.
    pub median_days: Option<i64>,
    pub curve: Vec<SurvivalPoint>,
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
