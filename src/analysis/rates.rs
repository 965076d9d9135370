//! The figures of each server, of each tier, ecosystem and month, and of the whole dataset.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{Datelike, NaiveDate};
use serde::Serialize;

use super::coverage::{DayCoverage, ReleaseGaps};
use super::days::{ServerDay, server_days};
use super::figures::{DaysOfServer, Figures};
use super::filter::{Filter, tier_name};
use super::missed::MissedChanges;
use super::periods::DateRange;
use super::sizes::{SizeTotals, SurfaceSize, SurfaceSizes};
use super::stats::Interval;
use super::steps::{ReleaseStep, reconstructed_steps};
use crate::history::past::PastHistory;
use crate::history::{History, SkippedFile, Timeline};
use crate::watchlist::is_control;

#[derive(Serialize)]
pub struct Analysis<'h> {
    pub commit: &'h str,
    /// The days and steps were reconstructed, and none of them was observed.
    pub reconstructed: bool,
    /// How the reconstructed days are known, over every server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<DayCoverage>,
    pub first_date: Option<NaiveDate>,
    pub last_date: Option<NaiveDate>,
    /// The number of dates on which anything was recorded.
    pub dates: usize,
    pub filter: Filter,
    /// Every server, including the frozen controls.
    #[serde(flatten)]
    pub all: Figures,
    /// Every server but the frozen controls.
    pub headline: Figures,
    pub tiers: BTreeMap<String, Figures>,
    /// Filled in only on request, as are `months`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ecosystems: Option<BTreeMap<&'static str, Figures>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub months: Option<BTreeMap<String, MonthFigures>>,
    pub servers: BTreeMap<&'h str, ServerFigures<'h>>,
    #[serde(rename = "toolprint_until")]
    pub imported_until: Option<NaiveDate>,
    pub skipped: &'h [SkippedFile],
    /// Filled in only on request, because it needs the stored surfaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed: Option<MissedChanges>,
}

#[derive(Serialize)]
pub struct ServerFigures<'h> {
    /// The server's latest tier.
    pub tier: Option<String>,
    pub ecosystem: &'static str,
    pub first_observed: Option<NaiveDate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<DayCoverage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gaps: Option<ReleaseGaps>,
    /// Filled in only on request, because it needs the stored surfaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sizes: Option<Vec<SurfaceSize>>,
    #[serde(flatten)]
    pub figures: Figures,
    /// Oldest first.
    #[serde(skip)]
    pub days: Vec<ServerDay<'h>>,
    /// Oldest first.
    #[serde(skip)]
    pub steps: Vec<ReleaseStep>,
    #[serde(skip)]
    timeline: &'h Timeline,
}

#[derive(Serialize)]
pub struct MonthFigures {
    #[serde(flatten)]
    pub figures: Figures,
    #[serde(flatten)]
    pub sizes: SizeTotals,
}

/// What decides which groups a day or a step belongs to.
struct GroupKey<'a> {
    date: NaiveDate,
    tier: Option<&'a str>,
    ecosystem: &'static str,
}

impl ServerFigures<'_> {
    /// The tier that the server had on this date or, without such a day, its latest.
    pub fn tier_on(&self, date: NaiveDate) -> Option<&str> {
        match self.days.binary_search_by_key(&date, |day| day.date) {
            Ok(index) => self.days[index].tier.as_deref(),
            Err(_) => self.tier.as_deref(),
        }
    }

    fn part_where(&self, is_wanted: impl Fn(&GroupKey) -> bool) -> DaysOfServer<'_> {
        let is_wanted = |date, tier| {
            let ecosystem = self.ecosystem;
            is_wanted(&GroupKey {
                date,
                tier,
                ecosystem,
            })
        };
        let days = self.days.iter();
        let steps = self.steps.iter();
        DaysOfServer {
            timeline: self.timeline,
            days: days
                .filter(|it| is_wanted(it.date, it.tier.as_deref()))
                .collect(),
            steps: steps
                .filter(|it| is_wanted(it.date, self.tier_on(it.date)))
                .collect(),
        }
    }

    pub fn is_control(&self) -> bool {
        is_control(self.tier.as_deref())
    }
}

/// What the frozen controls add to the headline figures.
pub struct ControlCounts {
    pub changes: usize,
    pub observed_days: usize,
}

/// A server that has an observed day, and therefore a rate.
pub struct RatedServer<'a> {
    pub name: &'a str,
    pub rate: f64,
    pub interval: Interval,
    pub change_days: usize,
    pub observed_days: usize,
    pub is_control: bool,
}

impl Analysis<'_> {
    pub fn recorded_range(&self) -> Option<DateRange> {
        Some(DateRange {
            first: self.first_date?,
            last: self.last_date?,
        })
    }

    pub fn has_rates(&self) -> bool {
        self.all.observed_days > 0
    }

    pub fn controls(&self) -> ControlCounts {
        ControlCounts {
            changes: self.all.changes - self.headline.changes,
            observed_days: self.all.observed_days - self.headline.observed_days,
        }
    }

    /// The days of every server, without those that it spent as a frozen control.
    pub fn headline_days(&self) -> impl Iterator<Item = &ServerDay<'_>> {
        self.servers
            .values()
            .flat_map(|server| &server.days)
            .filter(|day| !day.is_control())
    }

    /// Highest rate first.
    pub fn rated_servers(&self) -> Vec<RatedServer<'_>> {
        let mut rated = Vec::new();
        for (name, server) in &self.servers {
            let figures = &server.figures;
            if let (Some(rate), Some(interval)) = (figures.rate, figures.interval) {
                rated.push(RatedServer {
                    name,
                    rate,
                    interval,
                    change_days: figures.change_days,
                    observed_days: figures.observed_days,
                    is_control: server.is_control(),
                });
            }
        }
        rated.sort_by(|a, b| b.rate.total_cmp(&a.rate));
        rated
    }

    pub fn unrated_server_count(&self) -> usize {
        let servers = self.servers.values();
        servers
            .filter(|server| server.figures.rate.is_none())
            .count()
    }
}

/// The age of the newest observation, whatever the filter.
pub fn days_since_last_record(history: &History, today: NaiveDate) -> Option<i64> {
    let last = history.dates.last()?;
    Some((today - *last).num_days())
}

pub fn analyse(history: &History, filter: Filter) -> Analysis<'_> {
    let mut servers = Vec::new();
    for timeline in &history.servers {
        let days = server_days(timeline, &filter);
        // An adopted server is listed even without a day, unless only some tiers are wanted.
        let is_always_listed = timeline.adopted.is_some() && filter.tiers.is_empty();
        if is_always_listed || !days.is_empty() {
            let steps = days.iter().flat_map(|day| day.steps.clone()).collect();
            let tier = match days.last() {
                Some(day) => day.tier.clone(),
                None => timeline.entries.last().and_then(|it| it.tier.clone()),
            };
            servers.push(ServerFigures::new(timeline, tier.as_deref(), days, steps));
        }
    }
    Analysis::of(history, filter, servers)
}

/// The same figures, from reconstructed days. The steps are those that `backfill` counts, so they
/// include releases from before the first reconstructed day.
pub fn analyse_past(past: &PastHistory, filter: Filter) -> Analysis<'_> {
    let mut servers = Vec::new();
    for timeline in &past.history.servers {
        let tier = past.tiers.get(&timeline.name).map(AsRef::as_ref);
        if let Some(package) = past.packages.get(&timeline.name)
            && filter.admits_tier(tier_name(tier))
        {
            let days = server_days(timeline, &filter);
            let steps = reconstructed_steps(package, &filter);
            let mut server = ServerFigures::new(timeline, tier, days, steps);
            server.coverage = DayCoverage::of(&package.days, &filter);
            server.gaps = ReleaseGaps::of(&package.file);
            servers.push(server);
        }
    }
    let coverage = DayCoverage::sum(servers.iter().filter_map(|it| it.coverage.as_ref()));
    Analysis {
        reconstructed: true,
        coverage,
        ..Analysis::of(&past.history, filter, servers)
    }
}

impl<'h> ServerFigures<'h> {
    fn new(
        timeline: &'h Timeline,
        tier: Option<&str>,
        days: Vec<ServerDay<'h>>,
        steps: Vec<ReleaseStep>,
    ) -> Self {
        let mut server = Self {
            tier: tier.map(str::to_owned),
            ecosystem: timeline.ecosystem.unwrap_or("unknown"),
            first_observed: timeline.adopted,
            coverage: None,
            gaps: None,
            sizes: None,
            figures: Figures::default(),
            days,
            steps,
            timeline,
        };
        server.figures = Figures::of_server(server.part_where(|_| true));
        server
    }
}

impl<'h> Analysis<'h> {
    fn of(history: &'h History, filter: Filter, servers: Vec<ServerFigures<'h>>) -> Self {
        let mut dates = history.dates.clone();
        dates.retain(|date| filter.admits_date(*date));
        let by_name = servers
            .into_iter()
            .map(|server| (server.timeline.name.as_str(), server));
        let mut analysis = Self {
            commit: &history.commit,
            reconstructed: false,
            coverage: None,
            first_date: dates.first().copied(),
            last_date: dates.last().copied(),
            dates: dates.len(),
            filter,
            all: Figures::default(),
            headline: Figures::default(),
            tiers: BTreeMap::new(),
            ecosystems: None,
            months: None,
            servers: by_name.collect(),
            imported_until: history.imported_until,
            skipped: &history.skipped,
            missed: None,
        };
        analysis.all = analysis.group(|_| true);
        analysis.headline = analysis.group(|key| !is_control(key.tier));
        for tier in analysis.group_names(|key| Some(tier_name(key.tier).to_owned())) {
            let figures = analysis.group(|key| tier_name(key.tier) == tier);
            analysis.tiers.insert(tier, figures);
        }
        analysis
    }

    pub fn add_ecosystems(&mut self) {
        let mut ecosystems = BTreeMap::new();
        for name in self.group_names(|key| self.is_in_breakdown(key).then_some(key.ecosystem)) {
            let figures = self.group(|key| self.is_in_breakdown(key) && key.ecosystem == name);
            ecosystems.insert(name, figures);
        }
        self.ecosystems = Some(ecosystems);
    }

    pub fn add_sizes(&mut self, mut sizes: SurfaceSizes) {
        for (name, server) in &mut self.servers {
            server.sizes = sizes.remove(*name);
        }
    }

    /// The sizes must have been added first.
    pub fn add_months(&mut self) {
        let month_of = |key: &GroupKey| {
            let month = (key.date.year(), key.date.month());
            self.is_in_breakdown(key).then_some(month)
        };
        let mut months = BTreeMap::new();
        for (year, month) in self.group_names(month_of) {
            let is_in_month = |key: &GroupKey| month_of(key) == Some((year, month));
            let mut sizes = SizeTotals::default();
            for server in self.servers.values() {
                let of_server = server.sizes.as_deref().unwrap_or_default();
                sizes.add(of_server, &server.part_where(is_in_month).days);
            }
            let figures = self.group(is_in_month);
            months.insert(
                format!("{year}-{month:02}"),
                MonthFigures { figures, sizes },
            );
        }
        self.months = Some(months);
    }

    /// Like the headline, months and ecosystems leave out the frozen controls, unless the filter
    /// chooses the tiers.
    fn is_in_breakdown(&self, key: &GroupKey) -> bool {
        !self.filter.tiers.is_empty() || !is_control(key.tier)
    }

    fn group(&self, is_in_group: impl Fn(&GroupKey) -> bool) -> Figures {
        let servers = self.servers.values();
        let group: Vec<DaysOfServer> = servers.map(|it| it.part_where(&is_in_group)).collect();
        Figures::of_group(&group)
    }

    /// The groups that have a day or a step.
    fn group_names<N: Ord>(&self, name_of: impl Fn(&GroupKey) -> Option<N>) -> BTreeSet<N> {
        let mut names = BTreeSet::new();
        for server in self.servers.values() {
            let day_dates = server.days.iter().map(|day| day.date);
            for date in day_dates.chain(server.steps.iter().map(|step| step.date)) {
                names.extend(name_of(&GroupKey {
                    date,
                    tier: server.tier_on(date),
                    ecosystem: server.ecosystem,
                }));
            }
        }
        names
    }
}
