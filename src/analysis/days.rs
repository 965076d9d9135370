//! The unit of counting: one server on one date. Every figure is a sum over these.

use std::rc::Rc;

use chrono::NaiveDate;
use serde::Serialize;

use super::Filter;
use crate::capture::Status;
use crate::dataset::files::RecordedChange;
use crate::drift::Cause;
use crate::history::{Timeline, TimelineEntry};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It answered inside a window. Only these days are in a rate's denominator.
    Observed,
    /// The answer that opens a window has nothing to be compared with.
    Opening,
    /// It answered, but a change of ours makes the day tell nothing about the server.
    Ours,
    /// It was tried, and did not answer.
    Silent,
    /// It was on the list, and was skipped or its capture lost.
    NotTried,
    /// No window is open: it is not adopted yet, or has not answered since its return.
    Outside,
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone)]
pub struct ServerDay<'h> {
    pub date: NaiveDate,
    pub tier: Option<Rc<str>>,
    pub state: State,
    pub status: Status,
    /// It also answered on the date before, in the same window.
    pub follows_answer: bool,
    /// Those inside its windows that pass the filter, whoever's they are.
    pub changes: Vec<Counted<'h>>,
    pub releases: usize,
    pub releases_with_changes: usize,
    pub is_adoption: bool,
    pub is_imported: bool,
}

#[derive(Debug, Clone)]
pub struct Counted<'h> {
    pub change: &'h RecordedChange,
    pub version: Option<&'h str>,
    /// Some commit to the baseline took it in.
    pub approved: bool,
}

impl ServerDay<'_> {
    /// The changes that are the server's own.
    pub fn drift(&self) -> impl Iterator<Item = &Counted<'_>> {
        self.changes
            .iter()
            .filter(|counted| counted.change.cause.counts_as_drift())
    }

    pub fn is_change_day(&self) -> bool {
        self.state == State::Observed && self.drift().next().is_some()
    }
}

pub fn server_days<'h>(series: &'h Timeline, filter: &Filter) -> Vec<ServerDay<'h>> {
    let (mut days, mut is_open, mut last_answer, mut has_opened) = (Vec::new(), false, None, false);
    for looks in series.looks.chunk_by(|a, b| a.date == b.date) {
        let (date, latest) = (looks[0].date, &looks[looks.len() - 1]);
        let tried = looks
            .iter()
            .rfind(|look| !matches!(look.status, Status::Skipped | Status::NotProbed));
        let mut day = ServerDay {
            date,
            tier: latest.tier.clone(),
            state: State::Outside,
            status: looks
                .iter()
                .find(|look| look.answered())
                .or(tried)
                .unwrap_or(latest)
                .status,
            follows_answer: last_answer.is_some() && last_answer == date.pred_opt(),
            changes: Vec::new(),
            releases: 0,
            releases_with_changes: 0,
            is_adoption: false,
            is_imported: looks.iter().all(TimelineEntry::is_imported),
        };
        for look in looks {
            is_open &= !look.follows_absence;
            if !look.answered() || series.adopted.is_none_or(|adopted| date < adopted) {
                continue;
            }
            // Runs before the adopted one, on its date, are still outside the window.
            let is_compared = is_open && !(look.unadopted && Some(date) == series.adopted);
            if day.state == State::Outside {
                day.state = if is_open {
                    State::Observed
                } else {
                    State::Opening
                };
                day.is_adoption = !std::mem::replace(&mut has_opened, true);
            }
            if is_compared {
                day.add(look, series, filter);
            }
            (is_open, last_answer) = (true, Some(date));
        }
        if day.state == State::Outside && is_open {
            day.state = if tried.is_some() {
                State::Silent
            } else {
                State::NotTried
            };
        }
        days.extend(filter.admits_day(&day).then_some(day));
    }
    days
}

impl<'h> ServerDay<'h> {
    fn add(&mut self, look: &'h TimelineEntry, series: &Timeline, filter: &Filter) {
        if self.state == State::Observed && look.changes.iter().any(|change| change.cause.is_ours())
        {
            self.state = State::Ours;
        }
        let admitted = || look.changes.iter().filter(|change| filter.admits(change));
        self.releases += usize::from(look.is_release);
        self.releases_with_changes +=
            usize::from(look.is_release && admitted().any(|change| change.cause == Cause::Release));
        self.changes.extend(admitted().map(|change| Counted {
            change,
            version: look.version.as_deref(),
            approved: look.is_imported() || is_approved(change, look.date, series),
        }));
    }
}

fn is_approved(change: &RecordedChange, seen: NaiveDate, series: &Timeline) -> bool {
    series
        .approvals
        .iter()
        .filter(|approval| approval.observed >= seen)
        .any(|approval| {
            let holds = |digest| approval.items.binary_search(&digest).is_ok();
            change
                .after
                .map_or_else(|| !change.before.is_some_and(holds), holds)
        })
}
