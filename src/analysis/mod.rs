//! Drift rates from history. `METHODOLOGY.md` defines each figure.

mod days;
mod figures;
mod missed;
pub mod releases;
pub mod stats;

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use serde::Serialize;

pub use days::{ServerDay, State};
pub use figures::Figures;
pub use missed::Missed;

use crate::assess::Severity;
use crate::dataset::files::RecordedChange;
use crate::drift::Cause;
use crate::history::{History, SkippedFile, Timeline};
use crate::watchlist::is_control;
use figures::Member;

/// The tier of a server that has none.
pub const NO_TIER: &str = "untiered";

/// Dates and tiers choose days, so they narrow the denominator too. Severity and causes choose changes only.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Filter {
    pub since: Option<NaiveDate>,
    pub until: Option<NaiveDate>,
    pub tiers: Vec<String>,
    /// This and above.
    pub severity: Option<Severity>,
    pub causes: Vec<Cause>,
}

impl Filter {
    pub fn admits_date(&self, date: NaiveDate) -> bool {
        self.since.is_none_or(|since| date >= since) && self.until.is_none_or(|until| date <= until)
    }

    fn admits_day(&self, day: &ServerDay) -> bool {
        self.admits_date(day.date)
            && (self.tiers.is_empty() || self.tiers.iter().any(|tier| tier == tier_of(day)))
    }

    fn admits(&self, change: &RecordedChange) -> bool {
        self.severity.is_none_or(|least| change.severity >= least)
            && (self.causes.is_empty() || self.causes.contains(&change.cause))
    }
}

fn tier_of<'d>(day: &'d ServerDay) -> &'d str {
    day.tier.as_deref().unwrap_or(NO_TIER)
}

#[derive(Serialize)]
pub struct Analysis<'h> {
    pub commit: &'h str,
    pub first_date: Option<NaiveDate>,
    pub last_date: Option<NaiveDate>,
    /// Dates on which anything was recorded.
    pub dates: usize,
    pub filter: Filter,
    /// Every server, controls included.
    #[serde(flatten)]
    pub all: Figures,
    /// Without the frozen controls.
    pub headline: Figures,
    pub tiers: BTreeMap<String, Figures>,
    pub servers: BTreeMap<&'h str, ServerFigures<'h>>,
    pub toolprint_until: Option<NaiveDate>,
    pub skipped: &'h [SkippedFile],
    /// Filled in on request, since it takes reading the surfaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed: Option<Missed>,
}

#[derive(Serialize)]
pub struct ServerFigures<'h> {
    /// The latest.
    pub tier: Option<String>,
    pub first_observed: Option<NaiveDate>,
    #[serde(flatten)]
    pub figures: Figures,
    #[serde(skip)]
    pub days: Vec<ServerDay<'h>>,
}

pub fn analyse<'h>(history: &'h History, filter: Filter) -> Analysis<'h> {
    let mut all: Vec<(&Timeline, Vec<ServerDay>)> = history
        .servers
        .iter()
        .map(|series| (series, days::server_days(series, &filter)))
        .collect();
    all.retain(|(series, days)| {
        filter.tiers.is_empty() && series.adopted.is_some() || !days.is_empty()
    });
    let group = |wanted: &dyn Fn(&ServerDay) -> bool| {
        let members = all
            .iter()
            .map(|(series, days)| (*series, days.iter().filter(|day| wanted(day)).collect()));
        Figures::pooled(&members.collect::<Vec<Member>>())
    };
    let tiers: BTreeSet<&str> = all.iter().flat_map(|(_, days)| days).map(tier_of).collect();
    let tiers = tiers
        .into_iter()
        .map(|tier| (tier.to_owned(), group(&|day| tier_of(day) == tier)))
        .collect();
    let (everything, headline) = (
        group(&|_| true),
        group(&|day| !is_control(day.tier.as_deref())),
    );

    let server = |(series, days): (&'h Timeline, Vec<ServerDay<'h>>)| {
        let tier = days
            .last()
            .map(|day| &day.tier)
            .or(series.looks.last().map(|look| &look.tier));
        let tier = tier.and_then(|tier| tier.as_deref()).map(str::to_owned);
        let figures = Figures::of(&[(series, days.iter().collect())]);
        (
            series.name.as_str(),
            ServerFigures {
                tier,
                first_observed: series.adopted,
                figures,
                days,
            },
        )
    };
    let dates: Vec<NaiveDate> = history
        .dates
        .iter()
        .copied()
        .filter(|date| filter.admits_date(*date))
        .collect();
    Analysis {
        commit: &history.commit,
        first_date: dates.first().copied(),
        last_date: dates.last().copied(),
        dates: dates.len(),
        filter,
        all: everything,
        headline,
        tiers,
        servers: all.into_iter().map(server).collect(),
        toolprint_until: history.toolprint_until,
        skipped: &history.skipped,
        missed: None,
    }
}
