//! Sums server-days into figures, for one server or for many.

use std::collections::BTreeMap;

use serde::Serialize;

use super::counts::tools_by_effect;
use super::days::{CountedChange, DayState, ServerDay};
use super::stats::{ClusterCounts, Interval, Share, bootstrap, ratio};
use super::steps::{ReleaseStep, StepFigures};
use super::survival::{Survival, kaplan_meier, pinned_spells, spells};
use crate::assess::Severity;
use crate::assess::effect::Effect;
use crate::drift::{Cause, Impact};
use crate::history::Timeline;
use crate::surface::Kind;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Figures {
    pub observed_days: usize,
    pub changes: usize,
    pub change_days: usize,
    pub adopted_tools: usize,
    /// Change days over observed days.
    pub rate: Option<f64>,
    /// For several servers, this covers both intervals of `pooled`.
    pub interval: Option<Interval>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pooled: Option<PooledIntervals>,
    pub changes_per_observed_day: Option<f64>,
    /// Drift seen on an opening day, or on a day with a change of ours. It is in no rate.
    pub changes_outside_observed_days: usize,
    /// The rate over the days that directly follow an answer.
    pub next_day: Share,
    /// Days answered, out of days tried, inside windows.
    pub availability: Share,
    /// Releases that changed a definition, out of all releases.
    pub releases: Share,
    /// A change counts once under each of its impacts.
    pub by_impact: BTreeMap<Impact, usize>,
    pub by_kind: BTreeMap<Kind, usize>,
    pub by_rule: BTreeMap<String, usize>,
    pub by_severity: BTreeMap<Severity, usize>,
    pub by_cause: BTreeMap<Cause, usize>,
    /// Changes that are not the server's drift, by cause and severity.
    #[serde(rename = "apart")]
    pub not_drift: BTreeMap<Cause, BTreeMap<Severity, usize>>,
    pub never_approved: usize,
    /// Observed days that rest on imported records.
    pub inexact_days: usize,
    pub arrived_with: AdoptionTotals,
    pub survival: Survival,
    /// How long one version keeps serving the same surface.
    pub pinned: Survival,
    /// Change days on which there was no release, out of all change days.
    pub without_release: Share,
    /// Change days with the impact `breaking`, out of all change days.
    pub breaking_days: Share,
    /// The rate without the days on which a release that the registry lacks may have been current.
    pub without_gaps: Share,
    pub steps: StepFigures,
}

/// Two intervals for the rate of a group of servers.
#[derive(Debug, Clone, Serialize)]
pub struct PooledIntervals {
    /// The servers that have an observed day.
    pub servers: usize,
    /// Treats all server-days as independent.
    pub exact_interval: Option<Interval>,
    /// Allows for a few servers making most of the changes.
    pub bootstrap_interval: Option<Interval>,
}

/// What servers served when they were adopted.
#[derive(Debug, Clone, Default, Serialize)]
pub struct AdoptionTotals {
    pub servers: usize,
    pub tokens: usize,
    pub effects: BTreeMap<Effect, usize>,
    pub flags: BTreeMap<String, usize>,
}

impl AdoptionTotals {
    fn add(&mut self, timeline: &Timeline) {
        self.servers += 1;
        let Some(assessment) = &timeline.arrival else {
            return;
        };
        self.tokens += assessment.tokens;
        for (effect, tools) in tools_by_effect(assessment) {
            *self.effects.entry(effect).or_default() += tools;
        }
        for flag in &assessment.flags {
            *self.flags.entry(flag.id.clone()).or_default() += 1;
        }
        for (id, count) in &assessment.more_flags {
            *self.flags.entry(id.clone()).or_default() += count;
        }
    }
}

/// Some of one server's days, oldest first.
pub struct DaysOfServer<'a> {
    pub timeline: &'a Timeline,
    pub days: Vec<&'a ServerDay<'a>>,
    pub steps: Vec<&'a ReleaseStep>,
}

impl DaysOfServer<'_> {
    fn rate_counts(&self) -> ClusterCounts {
        ClusterCounts {
            count: count_days(&self.days, ServerDay::is_change_day),
            of: count_days(&self.days, ServerDay::is_observed),
        }
    }
}

fn count_days<'h>(days: &[&ServerDay<'h>], is_counted: impl Fn(&ServerDay<'h>) -> bool) -> usize {
    days.iter().filter(|day| is_counted(day)).count()
}

impl Figures {
    pub(super) fn of_server(server: DaysOfServer) -> Self {
        Self::sum(&[server])
    }

    /// Neither interval is enough for a group. The exact one ignores that servers differ, and the
    /// bootstrap is [0, 0] where nothing changed. So the group's interval covers both.
    pub(super) fn of_group(servers: &[DaysOfServer]) -> Self {
        let mut figures = Self::sum(servers);
        let observed_servers: Vec<ClusterCounts> = servers
            .iter()
            .map(DaysOfServer::rate_counts)
            .filter(|counts| counts.of > 0)
            .collect();
        let exact_interval = figures.interval;
        let bootstrap_interval = bootstrap(&observed_servers);
        if let (Some(exact), Some(resampled)) = (exact_interval, bootstrap_interval) {
            figures.interval = Some(exact.widened_to_cover(resampled));
        }
        figures.pooled = Some(PooledIntervals {
            servers: observed_servers.len(),
            exact_interval,
            bootstrap_interval,
        });
        figures
    }

    pub fn not_drift_by_cause(&self) -> BTreeMap<Cause, usize> {
        self.not_drift
            .iter()
            .map(|(cause, by_severity)| (*cause, by_severity.values().sum()))
            .collect()
    }

    pub fn not_drift_total(&self) -> usize {
        self.not_drift_by_cause().values().sum()
    }

    fn sum(servers: &[DaysOfServer]) -> Self {
        let mut figures = Self::default();
        let mut all_days = Vec::new();
        let mut all_spells = Vec::new();
        let mut all_pinned_spells = Vec::new();
        for server in servers {
            if server.days.iter().any(|day| day.is_adoption) {
                figures.adopted_tools += server.timeline.adopted_tools;
                figures.arrived_with.add(server.timeline);
            }
            all_days.extend_from_slice(&server.days);
            all_spells.extend(spells(&server.days));
            all_pinned_spells.extend(pinned_spells(&server.days));
        }
        for day in &all_days {
            for counted in &day.changes {
                figures.add_change(day, counted);
            }
        }
        figures.set_rates(&all_days);
        figures.set_shares(servers);
        figures.survival = kaplan_meier(all_spells);
        figures.pinned = kaplan_meier(all_pinned_spells);
        let steps: Vec<_> = servers.iter().map(|server| server.steps.clone()).collect();
        figures.steps = StepFigures::of(&steps);
        figures
    }

    fn add_change(&mut self, day: &ServerDay, counted: &CountedChange) {
        let change = counted.change;
        if !change.cause.counts_as_drift() {
            let by_severity = self.not_drift.entry(change.cause).or_default();
            *by_severity.entry(change.severity).or_default() += 1;
            return;
        }
        self.changes += 1;
        if !day.is_observed() {
            self.changes_outside_observed_days += 1;
        }
        if counted.approved == Some(false) {
            self.never_approved += 1;
        }
        *self.by_kind.entry(change.kind).or_default() += 1;
        *self.by_severity.entry(change.severity).or_default() += 1;
        *self.by_cause.entry(change.cause).or_default() += 1;
        for impact in change.impacts.iter() {
            *self.by_impact.entry(impact).or_default() += 1;
        }
        for rule in &change.rules {
            *self.by_rule.entry(rule.clone()).or_default() += 1;
        }
    }

    /// Sets the rate and its like. The changes must have been added first.
    fn set_rates(&mut self, days: &[&ServerDay]) {
        self.observed_days = count_days(days, ServerDay::is_observed);
        self.change_days = count_days(days, ServerDay::is_change_day);
        self.inexact_days = count_days(days, |day| day.is_imported && day.is_observed());

        let rate = Share::new(self.change_days, self.observed_days);
        self.rate = rate.share;
        self.interval = rate.interval;

        let changes_on_observed_days = self.changes - self.changes_outside_observed_days;
        self.changes_per_observed_day = ratio(changes_on_observed_days, self.observed_days);
    }

    fn set_shares(&mut self, servers: &[DaysOfServer]) {
        let of_days = |is_among: fn(&ServerDay) -> bool, is_counted: fn(&ServerDay) -> bool| {
            share_over(servers, |day| ClusterCounts {
                count: usize::from(is_among(day) && is_counted(day)),
                of: usize::from(is_among(day)),
            })
        };
        self.next_day = of_days(
            |day| day.follows_answer && day.is_observed(),
            |day| day.is_change_day(),
        );
        self.availability = of_days(
            |day| {
                matches!(
                    day.state,
                    DayState::Observed | DayState::Ours | DayState::Silent
                )
            },
            |day| day.state != DayState::Silent,
        );
        self.without_release = of_days(
            |day| day.is_change_day(),
            |day| day.is_change_day_without_release(),
        );
        self.breaking_days = of_days(|day| day.is_change_day(), |day| day.is_breaking_day());
        self.without_gaps = of_days(
            |day| day.is_observed() && !day.is_in_gap(),
            |day| day.is_change_day(),
        );
        self.releases = share_over(servers, |day| ClusterCounts {
            count: day.releases_with_changes,
            of: day.releases,
        });
    }
}

fn share_over(servers: &[DaysOfServer], counts_of: impl Fn(&ServerDay) -> ClusterCounts) -> Share {
    let mut clusters = Vec::new();
    for server in servers {
        let mut sum = ClusterCounts { count: 0, of: 0 };
        for day in &server.days {
            let counts = counts_of(day);
            sum.count += counts.count;
            sum.of += counts.of;
        }
        clusters.push(sum);
    }
    Share::clustered(&clusters)
}
