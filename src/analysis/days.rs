//! The unit of counting: one server on one date. Every daily figure is a sum over these.
//!
//! A server is counted only inside its *windows*. The first opens with the answer that was adopted
//! into the baseline. A window closes when the server leaves the watchlist, and the next opens with
//! its first answer after it returns.

use std::rc::Rc;

use chrono::NaiveDate;

use super::filter::{Filter, tier_name};
use super::steps::ReleaseStep;
use crate::capture::Status;
use crate::dataset::files::RecordedChange;
use crate::drift::{Cause, Impact};
use crate::history::{Approval, DayBasis, MovedDependencies, PastSource, Timeline, TimelineEntry};
use crate::watchlist::is_control;

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum DayState {
    /// The server answered inside a window. Only these days are in a rate's denominator.
    Observed,
    /// Its answer opened a window, or follows reconstructed days that are not settled. So what
    /// differs from an earlier answer cannot be dated.
    Opening,
    /// It answered, but we had changed its entry or its environment, so the day is not comparable.
    Ours,
    /// It was probed, and did not answer.
    Silent,
    /// It was on the watchlist, but was skipped or its capture was lost.
    NotTried,
    /// No window is open: it is not adopted yet, or has not answered since its return.
    Outside,
}

#[derive(Debug, Clone)]
pub struct ServerDay<'h> {
    pub date: NaiveDate,
    pub tier: Option<Rc<str>>,
    pub state: DayState,
    pub status: Status,
    /// The server answered on the date before this one.
    pub follows_answer: bool,
    /// The changes that the filter admits, including those that are not drift.
    pub changes: Vec<CountedChange<'h>>,
    pub releases: usize,
    pub releases_with_changes: usize,
    /// The server's first window opened on this date.
    pub is_adoption: bool,
    /// All of the date's records were imported from another tool.
    pub is_imported: bool,
    /// At the date's last answer or, without one, its last try.
    pub version: Option<&'h str>,
    /// The releases that were observed on this date.
    pub(super) steps: Vec<ReleaseStep>,
    /// `None` where the day was observed.
    pub past: Option<PastSource>,
}

#[derive(Debug, Clone)]
pub struct CountedChange<'h> {
    pub change: &'h RecordedChange,
    /// The server's version when the change was seen.
    pub version: Option<&'h str>,
    /// Its version at the answer before.
    pub from_version: Option<&'h str>,
    /// Only for a change with the cause `dependency`.
    pub dependencies: Option<&'h MovedDependencies>,
    /// Some commit took the change into the baseline. `None` for a reconstructed change.
    pub approved: Option<bool>,
}

impl<'h> ServerDay<'h> {
    /// The changes that are the server's own.
    pub fn drift(&self) -> impl Iterator<Item = &CountedChange<'h>> {
        self.changes
            .iter()
            .filter(|counted| counted.change.cause.counts_as_drift())
    }

    pub fn drift_count(&self) -> usize {
        self.drift().count()
    }

    /// Whether the day is in a rate's denominator.
    pub fn is_observed(&self) -> bool {
        self.state == DayState::Observed
    }

    /// Whether the day is in a rate's numerator.
    pub fn is_change_day(&self) -> bool {
        self.is_observed() && self.drift().next().is_some()
    }

    pub(super) fn is_change_day_without_release(&self) -> bool {
        let mut changes = self.drift();
        self.is_change_day()
            && self.releases == 0
            && changes.all(|it| it.change.cause != Cause::Release)
    }

    pub(super) fn is_breaking_day(&self) -> bool {
        let mut changes = self.drift();
        self.is_observed() && changes.any(|it| it.change.impacts.contains(Impact::Breaking))
    }

    pub fn is_in_gap(&self) -> bool {
        self.past.is_some_and(|past| past.is_in_gap)
    }

    /// Whether this change, one of the day's, counts towards a rate.
    pub fn is_in_rate(&self, change: &RecordedChange) -> bool {
        self.is_observed() && change.cause.counts_as_drift()
    }

    pub(super) fn is_control(&self) -> bool {
        is_control(self.tier.as_deref())
    }

    pub(super) fn tier_name(&self) -> &str {
        tier_name(self.tier.as_deref())
    }
}

/// The server's days that the filter admits, oldest first.
pub fn server_days<'h>(timeline: &'h Timeline, filter: &Filter) -> Vec<ServerDay<'h>> {
    let mut tracker = WindowTracker {
        timeline,
        filter,
        is_open: false,
        has_ever_opened: false,
        last_answer: None,
        last_version: None,
        later_entries: &timeline.entries,
    };
    let mut days = Vec::new();
    for entries in timeline.entries.chunk_by(|a, b| a.date == b.date) {
        // A date that the filter leaves out can still open or close a window.
        let day = tracker.next_day(entries);
        if filter.admits_date(day.date) && filter.admits_tier(day.tier_name()) {
            days.push(day);
        }
    }
    days
}

/// Follows one server's windows through its timeline, one date at a time.
struct WindowTracker<'h, 'f> {
    timeline: &'h Timeline,
    filter: &'f Filter,
    is_open: bool,
    has_ever_opened: bool,
    /// The date of the last answer since the adoption.
    last_answer: Option<NaiveDate>,
    last_version: Option<&'h str>,
    /// The entries after the one that is being read.
    later_entries: &'h [TimelineEntry],
}

impl<'h> WindowTracker<'h, '_> {
    /// `entries` holds one entry for each run of the next date, and is not empty.
    fn next_day(&mut self, entries: &'h [TimelineEntry]) -> ServerDay<'h> {
        let latest = &entries[entries.len() - 1];
        let date = latest.date;
        let answer = entries.iter().find(|entry| entry.answered());
        let last_answer = entries.iter().rfind(|entry| entry.answered());
        let last_attempt = entries.iter().rfind(|entry| was_tried(entry));
        let mut day = ServerDay {
            date,
            tier: latest.tier.clone(),
            state: DayState::Outside,
            status: answer.or(last_attempt).unwrap_or(latest).status,
            follows_answer: self.last_answer.is_some() && self.last_answer == date.pred_opt(),
            changes: Vec::new(),
            releases: 0,
            releases_with_changes: 0,
            is_adoption: false,
            is_imported: entries.iter().all(TimelineEntry::is_imported),
            version: last_answer
                .or(last_attempt)
                .unwrap_or(latest)
                .version
                .as_deref(),
            steps: Vec::new(),
            past: latest.past_source(),
        };

        let is_adopted = self.timeline.adopted.is_some_and(|adopted| date >= adopted);
        for entry in entries {
            self.later_entries = &self.later_entries[1..];
            if entry.follows_absence {
                self.is_open = false;
            }
            if is_adopted && entry.answered() {
                self.add_answer(&mut day, entry);
            }
            if entry.answered() {
                self.last_version = entry.version.as_deref();
            }
        }

        let is_unanswered_in_window = self.is_open && day.state == DayState::Outside;
        if is_unanswered_in_window {
            day.state = if last_attempt.is_some() {
                DayState::Silent
            } else {
                DayState::NotTried
            };
        }
        day
    }

    fn add_answer(&mut self, day: &mut ServerDay<'h>, entry: &'h TimelineEntry) {
        let is_first_answer_of_day = day.state == DayState::Outside;
        if is_first_answer_of_day {
            let is_comparable = day.past.is_none_or(|past| past.is_comparable);
            day.state = if self.is_open && is_comparable {
                DayState::Observed
            } else {
                DayState::Opening
            };
            day.is_adoption = !self.has_ever_opened;
        }

        // On the date of the adoption, the runs up to the adopted one are outside the window.
        let precedes_adoption = entry.unadopted && self.timeline.adopted == Some(entry.date);
        if self.is_open && !precedes_adoption {
            self.add_changes(day, entry);
        }

        self.is_open = true;
        self.has_ever_opened = true;
        self.last_answer = Some(entry.date);
    }

    fn add_changes(&self, day: &mut ServerDay<'h>, entry: &'h TimelineEntry) {
        let has_change_of_ours = entry.changes.iter().any(|change| change.cause.is_ours());
        if has_change_of_ours && day.is_observed() {
            day.state = DayState::Ours;
        }

        for change in &entry.changes {
            if !self.filter.admits_change(change) {
                continue;
            }
            let is_approved = entry.is_imported() || is_approved(change, entry.date, self.timeline);
            let dependencies = entry.dependencies.as_deref();
            day.changes.push(CountedChange {
                change,
                version: entry.version.as_deref(),
                from_version: self.last_version,
                dependencies: dependencies.filter(|_| change.cause == Cause::Dependency),
                approved: day.past.is_none().then_some(is_approved),
            });
        }

        if entry.is_release {
            let mut changes = self.changes_of_release(entry);
            // Where a change of ours hides what a release did, it is on neither side of the share.
            let is_hidden = has_change_of_ours && changes.is_empty();
            if is_hidden {
                return;
            }
            changes.retain(|change| self.filter.admits_change(change));
            day.releases += 1;
            day.releases_with_changes += usize::from(!changes.is_empty());
            let from = self.last_version.unwrap_or_default();
            let to = entry.version.as_deref().unwrap_or_default();
            day.steps
                .push(ReleaseStep::new(entry.date, from, to, &changes));
        }
    }

    fn changes_of_release(&self, release: &'h TimelineEntry) -> Vec<&'h RecordedChange> {
        // A hosted server has no package to examine, so the changes that come with its new version
        // keep the cause `hosted`.
        let mut changes: Vec<&RecordedChange> = release.changes.iter().collect();
        changes.retain(|change| matches!(change.cause, Cause::Release | Cause::Hosted));

        // A release that is rolled out gradually has its change recorded on a later day.
        let is_of_release = |it: &&TimelineEntry| !it.is_release && it.past_source().is_none();
        for later in self.later_entries.iter().take_while(is_of_release) {
            changes.extend(later.changes.iter().filter(|it| it.cause == Cause::Release));
        }
        changes
    }
}

fn was_tried(entry: &TimelineEntry) -> bool {
    let source = entry.past_source();
    let is_sampled = source.is_some_and(|source| source.basis == DayBasis::Sampled);
    !is_sampled && !matches!(entry.status, Status::Skipped | Status::NotProbed)
}

fn is_approved(change: &RecordedChange, first_seen: NaiveDate, timeline: &Timeline) -> bool {
    timeline
        .approvals
        .iter()
        .any(|approval| approval.observed >= first_seen && includes_change(approval, change))
}

/// Whether the approved surface has the new definition or, for a removal, lacks the old one.
fn includes_change(approval: &Approval, change: &RecordedChange) -> bool {
    let has_item = |digest| approval.items.binary_search(&digest).is_ok();
    match change.after {
        Some(after) => has_item(after),
        None => !change.before.is_some_and(has_item),
    }
}
