//! Sums server-days into figures, for one server or for many.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;

use super::days::{ServerDay, State};
use super::stats::{Interval, Share, Spell, Survival, bootstrap, kaplan_meier, ratio};
use crate::assess::Severity;
use crate::assess::effect::Effect;
use crate::drift::Cause;
use crate::history::Timeline;
use crate::surface::Kind;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Figures {
    pub observed_days: usize,
    pub changes: usize,
    pub change_days: usize,
    pub adopted_tools: usize,
    pub rate: Option<f64>,
    /// For several servers, wide enough to hold both intervals of `pooled`.
    pub interval: Option<Interval>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pooled: Option<Pooled>,
    pub changes_per_observed_day: Option<f64>,
    /// The server's own changes on an opening day, or on a day with a change of ours. They are in no rate.
    pub changes_outside_observed_days: usize,
    /// The rate over days that directly follow an answer.
    pub next_day: Share,
    /// Days answered, of days tried, inside windows.
    pub availability: Share,
    /// Releases that changed a definition, of releases.
    pub releases: Share,
    pub by_kind: BTreeMap<Kind, usize>,
    pub by_rule: BTreeMap<String, usize>,
    pub by_severity: BTreeMap<Severity, usize>,
    pub by_cause: BTreeMap<Cause, usize>,
    /// Changes that are not the server's drift, by cause and severity.
    pub apart: BTreeMap<Cause, BTreeMap<Severity, usize>>,
    pub never_approved: usize,
    /// Observed days that rest on toolprint's records.
    pub inexact_days: usize,
    pub arrived_with: Arrivals,
    pub survival: Survival,
}

#[derive(Debug, Clone, Serialize)]
pub struct Pooled {
    pub servers: usize,
    /// As if all server-days were independent.
    pub exact_interval: Option<Interval>,
    /// Allows for a few servers making most of the changes.
    pub bootstrap_interval: Option<Interval>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Arrivals {
    pub servers: usize,
    pub tokens: usize,
    pub effects: BTreeMap<Effect, usize>,
    pub flags: BTreeMap<String, usize>,
}

impl Arrivals {
    fn add(&mut self, series: &Timeline) {
        self.servers += 1;
        let Some(assessment) = &series.arrival else {
            return;
        };
        self.tokens += assessment.tokens;
        for (effect, by_evidence) in &assessment.effects {
            *self.effects.entry(*effect).or_default() +=
                by_evidence.values().map(|tools| tools.count).sum::<usize>();
        }
        let listed = assessment.flags.iter().map(|flag| (&flag.id, 1));
        for (id, count) in
            listed.chain(assessment.more_flags.iter().map(|(id, count)| (id, *count)))
        {
            *self.flags.entry(id.clone()).or_default() += count;
        }
    }
}

/// One server's days, oldest first.
pub type Member<'a, 'h> = (&'a Timeline, Vec<&'a ServerDay<'h>>);

impl Figures {
    pub fn of(members: &[Member]) -> Self {
        let mut figures = Self::default();
        for (series, days) in members {
            days.iter().for_each(|day| figures.add_changes(day));
            if days.iter().any(|day| day.is_adoption) {
                figures.adopted_tools += series.adopted_tools;
                figures.arrived_with.add(series);
            }
        }
        let sum = |of: &dyn Fn(&ServerDay) -> usize| {
            members
                .iter()
                .flat_map(|(_, days)| days)
                .map(|day| of(day))
                .sum::<usize>()
        };
        let days = |wanted: &dyn Fn(&ServerDay) -> bool| sum(&|day| usize::from(wanted(day)));
        let is_observed = |day: &ServerDay| day.state == State::Observed;

        let rate = Share::new(days(&|day| day.is_change_day()), days(&is_observed));
        let answered = days(&|day| matches!(day.state, State::Observed | State::Ours));
        Self {
            observed_days: rate.of,
            change_days: rate.count,
            rate: rate.share,
            interval: rate.interval,
            changes_per_observed_day: ratio(
                figures.changes - figures.changes_outside_observed_days,
                rate.of,
            ),
            next_day: Share::new(
                days(&|day| day.follows_answer && day.is_change_day()),
                days(&|day| day.follows_answer && is_observed(day)),
            ),
            availability: Share::new(answered, answered + days(&|day| day.state == State::Silent)),
            releases: Share::new(
                sum(&|day| day.releases_with_changes),
                sum(&|day| day.releases),
            ),
            inexact_days: days(&|day| day.is_imported && is_observed(day)),
            survival: kaplan_meier(members.iter().flat_map(|(_, days)| spells(days)).collect()),
            ..figures
        }
    }

    /// The exact interval ignores that servers differ, and the bootstrap is [0, 0] where nothing changed.
    pub fn pooled(members: &[Member]) -> Self {
        let figures = Self::of(members);
        let counts = |(_, days): &Member| {
            let observed = days.iter().filter(|day| day.state == State::Observed);
            (
                observed.clone().filter(|day| day.is_change_day()).count(),
                observed.count(),
            )
        };
        let counts: Vec<(usize, usize)> = members.iter().map(counts).collect();
        let (exact, redrawn) = (figures.interval, bootstrap(&counts));
        let servers = counts.iter().filter(|(_, days)| *days > 0).count();
        Self {
            interval: exact
                .zip(redrawn)
                .map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])])
                .or(exact),
            pooled: Some(Pooled {
                servers,
                exact_interval: exact,
                bootstrap_interval: redrawn,
            }),
            ..figures
        }
    }

    fn add_changes(&mut self, day: &ServerDay) {
        for counted in &day.changes {
            let change = counted.change;
            if !change.cause.counts_as_drift() {
                *self
                    .apart
                    .entry(change.cause)
                    .or_default()
                    .entry(change.severity)
                    .or_default() += 1;
                continue;
            }
            self.changes += 1;
            self.changes_outside_observed_days += usize::from(day.state != State::Observed);
            self.never_approved += usize::from(!counted.approved);
            *self.by_kind.entry(change.kind).or_default() += 1;
            *self.by_severity.entry(change.severity).or_default() += 1;
            *self.by_cause.entry(change.cause).or_default() += 1;
            change
                .rules
                .iter()
                .for_each(|rule| *self.by_rule.entry(rule.clone()).or_default() += 1);
        }
    }
}

/// A spell runs from an answer to the next change day. A new window, a change of ours or the end of the data
/// censors it at the last answer before that.
fn spells(days: &[&ServerDay]) -> Vec<Spell> {
    let (mut spells, mut open) = (Vec::new(), None::<(NaiveDate, NaiveDate)>);
    let censored = |(start, last): (NaiveDate, NaiveDate)| Spell {
        days: (last - start).num_days(),
        changed: false,
    };
    for day in days {
        match (day.state, open) {
            (State::Observed, Some((start, _))) if !day.is_change_day() => {
                open = Some((start, day.date))
            }
            (State::Observed, Some((start, _))) => {
                spells.push(Spell {
                    days: (day.date - start).num_days(),
                    changed: true,
                });
                open = Some((day.date, day.date));
            }
            (State::Observed | State::Opening | State::Ours, _) => {
                spells.extend(open.replace((day.date, day.date)).map(censored))
            }
            _ => {}
        }
    }
    spells.extend(open.map(censored));
    spells.retain(|spell| spell.days > 0);
    spells
}
