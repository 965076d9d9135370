//! Gives each difference from the baseline the causes with which it was recorded.
//!
//! A difference may have waited for approval for weeks, and may be the sum of several recorded
//! changes. So the observations are read backwards, until each item has its approved text again.

use chrono::NaiveDate;

use super::files::{RecordedChange, Run};
use super::identity::ServerNames;
use super::{Dataset, DatasetReader, Result};
use crate::drift::{Cause, Change, Op};
use crate::surface::{Digest, Item};

/// A difference from the baseline, with what the observations say of it.
#[derive(Debug, Clone)]
pub struct PendingChange {
    pub server: String,
    pub change: Change,
    /// The cause of the latest change to the item.
    pub cause: Cause,
    /// The cause of every change that is part of the difference, each once, oldest first.
    pub causes: Vec<Cause>,
    /// When the item's present text was first seen.
    pub first_seen: Option<NaiveDate>,
}

impl PendingChange {
    /// The cause stays `unwatched` unless an observation is found that recorded the change.
    pub fn new(server: &str, change: Change) -> Self {
        Self {
            server: server.to_owned(),
            change,
            cause: Cause::Unwatched,
            causes: vec![Cause::Unwatched],
            first_seen: None,
        }
    }

    pub fn set_cause(&mut self, cause: Cause) {
        self.cause = cause;
        self.causes = vec![cause];
    }

    /// `release, then config`.
    pub fn causes_in_order(&self) -> String {
        let names: Vec<String> = self.causes.iter().map(Cause::to_string).collect();
        names.join(", then ")
    }
}

impl Dataset {
    /// Each group holds one server's changes. `newest` is a run that may not be on disk yet.
    pub(super) fn find_causes<'c>(
        &self,
        groups: impl Iterator<Item = &'c mut [PendingChange]>,
        newest: Option<(NaiveDate, &Run)>,
    ) -> Result<()> {
        let mut searches: Vec<CauseSearch> = groups.filter_map(CauseSearch::new).collect();
        if let Some((date, run)) = newest {
            advance(&mut searches, date, run);
        }
        let mut runs = self.runs_newest_first()?;
        while !searches.iter().all(CauseSearch::is_done) {
            let Some(dated_run) = runs.next() else { break };
            let (date, run) = dated_run?;
            let is_already_read = newest.is_some_and(|(_, newest)| newest.id == run.id);
            if !is_already_read {
                advance(&mut searches, date, &run);
            }
        }
        for trail in searches.into_iter().flat_map(|search| search.trails) {
            trail.finish();
        }
        Ok(())
    }
}

fn advance(searches: &mut [CauseSearch], date: NaiveDate, run: &Run) {
    for search in searches {
        search.look_in(date, run);
    }
}

/// The search for one server's changes.
struct CauseSearch<'c> {
    names: ServerNames,
    trails: Vec<ItemTrail<'c>>,
    has_reached_first_answer: bool,
}

impl<'c> CauseSearch<'c> {
    fn new(changes: &'c mut [PendingChange]) -> Option<Self> {
        Some(Self {
            names: ServerNames::new(&changes.first()?.server),
            trails: changes.iter_mut().map(ItemTrail::new).collect(),
            has_reached_first_answer: false,
        })
    }

    fn is_done(&self) -> bool {
        self.has_reached_first_answer || self.trails.iter().all(|trail| trail.is_complete)
    }

    fn look_in(&mut self, date: NaiveDate, run: &Run) {
        if self.is_done() {
            return;
        }
        let Some((server, observation)) = self.names.follow(run) else {
            return;
        };
        let changes = run.changes.iter();
        let of_server: Vec<&RecordedChange> =
            changes.filter(|change| change.server == server).collect();
        for trail in self.trails.iter_mut().filter(|trail| !trail.is_complete) {
            if let Some(recorded) = trail.find_among(&of_server) {
                trail.step_back(recorded, date);
            }
            trail.follows_absence |= observation.returned;
            // With no earlier answer, nothing was recorded as a change, but the baseline showed a pin's move.
            if observation.previous.is_none() && observation.moved.pin.is_some() {
                trail.put_down_to_pin(date);
            }
        }
        self.has_reached_first_answer = observation.previous.is_none();
    }
}

/// One item's way from its present text back to its approved text. A digest of `None` stands for
/// an item that is absent, or whose text is not known.
struct ItemTrail<'c> {
    pending: &'c mut PendingChange,
    /// Every name that the item is known to have had.
    names: Vec<String>,
    /// Newest first.
    steps: Vec<TrailStep>,
    /// The item before the oldest step.
    reached: Option<Digest>,
    /// Just before the oldest step, the server was off the list, and nothing was compared.
    follows_absence: bool,
    is_complete: bool,
}

struct TrailStep {
    after: Option<Digest>,
    cause: Cause,
    date: Option<NaiveDate>,
}

impl<'c> ItemTrail<'c> {
    fn new(pending: &'c mut PendingChange) -> Self {
        let change = &pending.change;
        let mut names = vec![change.name.clone()];
        names.extend(change.was.clone());
        Self {
            names,
            steps: Vec::new(),
            reached: change.after.as_ref().map(Item::digest),
            follows_absence: false,
            is_complete: false,
            pending,
        }
    }

    /// A server may list several items of one name. The one with the expected text is preferred.
    fn find_among<'r>(&self, changes: &[&'r RecordedChange]) -> Option<&'r RecordedChange> {
        let of_item = changes.iter().copied().filter(|it| self.is_about_item(it));
        of_item.max_by_key(|recorded| recorded.after == self.reached)
    }

    fn is_about_item(&self, recorded: &RecordedChange) -> bool {
        let mut names = std::iter::once(&recorded.name).chain(&recorded.was);
        recorded.kind == self.pending.change.kind && names.any(|name| self.names.contains(name))
    }

    fn step_back(&mut self, recorded: &RecordedChange, date: NaiveDate) {
        let approved = self.pending.change.before.as_ref().map(Item::digest);
        let is_new_item = self.pending.change.op == Op::Added;
        if self.follows_absence && recorded.after != self.reached {
            self.add_step(recorded.after, Cause::Unwatched, None);
        }
        self.follows_absence = false;

        let led_to_approved_text = recorded.after == approved && self.reached != recorded.after;
        let is_approved_text_known = approved.is_some() || is_new_item;
        if is_approved_text_known && (led_to_approved_text || self.reached == approved) {
            self.is_complete = true;
            return;
        }

        self.add_step(recorded.before, recorded.cause, Some(date));
        self.names.extend(recorded.was.clone());
        let took_its_name = is_new_item && recorded.op == Op::Renamed;
        self.is_complete = recorded.before == approved || took_its_name;
    }

    fn put_down_to_pin(&mut self, date: NaiveDate) {
        let approved = self.pending.change.before.as_ref().map(Item::digest);
        if !self.is_complete && self.reached != approved {
            self.add_step(approved, Cause::Config, Some(date));
            self.is_complete = true;
        }
    }

    /// Changes that a later one undid are no part of the difference, and are dropped.
    fn add_step(&mut self, before: Option<Digest>, cause: Cause, date: Option<NaiveDate>) {
        self.steps.push(TrailStep {
            after: self.reached,
            cause,
            date,
        });
        // Digests round very large integers, so a real change can leave one as it was.
        if before != self.reached
            && let Some(undoing) = self.steps.iter().position(|step| step.after == before)
        {
            self.steps.truncate(undoing);
        }
        self.reached = before;
    }

    fn finish(self) {
        let Some(latest) = self.steps.first() else {
            return;
        };
        self.pending.cause = latest.cause;
        self.pending.first_seen = latest.date;

        let mut causes = Vec::new();
        if self.follows_absence && !self.is_complete {
            causes.push(Cause::Unwatched);
        }
        for step in self.steps.iter().rev() {
            if !causes.contains(&step.cause) {
                causes.push(step.cause);
            }
        }
        self.pending.causes = causes;
    }
}
