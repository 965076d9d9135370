//! The figures of each server, of each tier and of the whole dataset.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use serde::Serialize;

use super::days::{ServerDay, server_days};
use super::figures::{DaysOfServer, Figures};
use super::filter::Filter;
use super::missed::MissedChanges;
use super::periods::DateRange;
use super::stats::Interval;
use crate::history::{History, SkippedFile, Timeline};
use crate::watchlist::is_control;

#[derive(Serialize)]
pub struct Analysis<'h> {
    pub commit: &'h str,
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
    pub first_observed: Option<NaiveDate>,
    #[serde(flatten)]
    pub figures: Figures,
    /// Oldest first.
    #[serde(skip)]
    pub days: Vec<ServerDay<'h>>,
}

impl ServerFigures<'_> {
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
    let servers = select_servers(history, &filter);

    let tier_names: BTreeSet<&str> = servers
        .iter()
        .flat_map(|server| &server.days)
        .map(ServerDay::tier_name)
        .collect();
    let mut tiers = BTreeMap::new();
    for tier in tier_names {
        let figures = group_figures(&servers, |day| day.tier_name() == tier);
        tiers.insert(tier.to_owned(), figures);
    }
    let all = group_figures(&servers, |_| true);
    let headline = group_figures(&servers, |day| !day.is_control());

    let mut by_server = BTreeMap::new();
    for server in servers {
        by_server.insert(server.timeline.name.as_str(), server.into_figures());
    }

    let mut dates = history.dates.clone();
    dates.retain(|date| filter.admits_date(*date));
    Analysis {
        commit: &history.commit,
        first_date: dates.first().copied(),
        last_date: dates.last().copied(),
        dates: dates.len(),
        filter,
        all,
        headline,
        tiers,
        servers: by_server,
        imported_until: history.imported_until,
        skipped: &history.skipped,
        missed: None,
    }
}

/// A server in the analysis, with the days that the filter admits.
struct SelectedServer<'h> {
    timeline: &'h Timeline,
    days: Vec<ServerDay<'h>>,
}

fn select_servers<'h>(history: &'h History, filter: &Filter) -> Vec<SelectedServer<'h>> {
    let mut selected = Vec::new();
    for timeline in &history.servers {
        let days = server_days(timeline, filter);
        // An adopted server is listed even without a day, unless only some tiers are wanted.
        let is_always_listed = timeline.adopted.is_some() && filter.tiers.is_empty();
        if is_always_listed || !days.is_empty() {
            selected.push(SelectedServer { timeline, days });
        }
    }
    selected
}

fn group_figures(servers: &[SelectedServer], is_in_group: impl Fn(&ServerDay) -> bool) -> Figures {
    let group: Vec<DaysOfServer> = servers
        .iter()
        .map(|server| server.days_where(&is_in_group))
        .collect();
    Figures::of_group(&group)
}

impl<'h> SelectedServer<'h> {
    fn days_where(&self, is_wanted: impl Fn(&ServerDay) -> bool) -> DaysOfServer<'_> {
        DaysOfServer {
            timeline: self.timeline,
            days: self.days.iter().filter(|day| is_wanted(day)).collect(),
        }
    }

    fn latest_tier(&self) -> Option<&str> {
        match self.days.last() {
            Some(day) => day.tier.as_deref(),
            None => self.timeline.entries.last()?.tier.as_deref(),
        }
    }

    fn into_figures(self) -> ServerFigures<'h> {
        let tier = self.latest_tier().map(str::to_owned);
        let figures = Figures::of_server(self.days_where(|_| true));
        ServerFigures {
            tier,
            first_observed: self.timeline.adopted,
            figures,
            days: self.days,
        }
    }
}
