//! A dataset's history as values: one timeline for each server, under whatever names it has had.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use chrono::NaiveDate;
use serde::Serialize;

use super::SkippedFile;
use super::approvals::Approval;
use crate::assess::Assessment;
use crate::capture::Status;
use crate::dataset::files::{RecordedChange, Run};
use crate::dataset::identity::{Renames, ServerNames};
use crate::startup::StartupChange;
use crate::surface::Digest;
use crate::watchlist::launcher::Ecosystem;

pub struct History {
    pub commit: String,
    /// Sorted by name.
    pub servers: Vec<Timeline>,
    /// Every date on which anything was recorded, oldest first.
    pub dates: Vec<NaiveDate>,
    /// The last of the imported dates, where there are any.
    pub imported_until: Option<NaiveDate>,
    pub skipped: Vec<SkippedFile>,
}

#[derive(Default)]
pub struct Timeline {
    /// The server's latest name.
    pub name: String,
    /// Oldest first.
    pub entries: Vec<TimelineEntry>,
    /// The date of the first observation that a commit adopted.
    pub adopted: Option<NaiveDate>,
    pub adopted_tools: usize,
    /// Its assessment on that date.
    pub arrival: Option<Assessment>,
    /// Where it came from at its adoption: `npm`, `pypi`, `oci`, `hosted` or `local`.
    pub ecosystem: Option<&'static str>,
    pub approvals: Vec<Approval>,
    /// Oldest first.
    pub startup_events: Vec<StartupEvent>,
    /// `None` where no observation lists the server.
    names: Option<ServerNames>,
}

impl Timeline {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }

    /// The entries in which it answered, oldest first.
    pub fn answers(&self) -> impl DoubleEndedIterator<Item = &TimelineEntry> {
        self.entries.iter().filter(|entry| entry.answered())
    }

    pub fn last_answer(&self) -> Option<&TimelineEntry> {
        self.answers().next_back()
    }

    /// The names that it has had, as the files in `releases/` spell them.
    pub fn names(&self) -> ServerNames {
        let names = self.names.clone();
        names.unwrap_or_else(|| ServerNames::new(&self.name))
    }
}

/// What one run saw a server do for the first time as it started.
#[derive(Debug, Clone)]
pub struct StartupEvent {
    /// The server's latest name.
    pub server: String,
    pub date: NaiveDate,
    /// That of its previous answer.
    pub from_version: Option<Rc<str>>,
    pub version: Option<Rc<str>>,
    pub changes: Vec<StartupChange>,
}

/// How a reconstructed day is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DayBasis {
    /// It was probed, or it resolves just as a day that was.
    Probed,
    /// It lies between two probes of one release that agree.
    Inferred,
    /// Its package was probed once a week.
    Sampled,
    /// It could not be reconstructed, for a reason that may be the machine's or the registry's.
    Inconclusive,
    /// It has not been reconstructed yet.
    Pending,
}

/// Where a timeline's entry comes from.
#[derive(Debug, Clone)]
pub enum EntrySource {
    /// The id of one of driftlog's runs.
    Run(Rc<str>),
    /// A day from before driftlog took the dataset over.
    Imported,
    /// A day that `backfill` reconstructed. It is never in one history with the others.
    Reconstructed(PastSource),
}

#[derive(Debug, Clone, Copy)]
pub struct PastSource {
    pub basis: DayBasis,
    /// Every day since the previous answer is settled.
    pub is_comparable: bool,
    /// The registry lacks a release from between the picks around this day.
    pub is_in_gap: bool,
}

/// The dependencies behind a day's changes.
#[derive(Debug, Clone)]
pub struct MovedDependencies {
    pub names: Vec<String>,
    /// Moving these alone was seen to make the changes. Otherwise, they are all that moved.
    pub is_confirmed: bool,
}

pub fn ecosystem_name(ecosystem: Ecosystem) -> &'static str {
    match ecosystem {
        Ecosystem::Npm => "npm",
        Ecosystem::Pypi => "pypi",
        Ecosystem::Oci => "oci",
    }
}

/// One server in one run.
#[derive(Debug, Clone)]
pub struct TimelineEntry {
    pub date: NaiveDate,
    pub source: EntrySource,
    /// The server's name at the time.
    pub key: Rc<str>,
    pub tier: Option<Rc<str>>,
    pub status: Status,
    /// The server was off the list at some time since its previous entry.
    pub follows_absence: bool,
    pub unadopted: bool,
    pub version: Option<Rc<str>>,
    pub is_release: bool,
    /// Any part that could not be listed is as it was last seen.
    pub surface: Option<Digest>,
    pub changes: Vec<RecordedChange>,
    /// Boxed, because few of the many entries have any.
    pub dependencies: Option<Box<MovedDependencies>>,
}

impl TimelineEntry {
    pub fn answered(&self) -> bool {
        self.status == Status::Ok
    }

    pub fn is_imported(&self) -> bool {
        matches!(self.source, EntrySource::Imported)
    }

    pub fn run_id(&self) -> Option<&str> {
        match &self.source {
            EntrySource::Run(id) => Some(id),
            EntrySource::Imported | EntrySource::Reconstructed(_) => None,
        }
    }

    /// `None` where it was observed.
    pub fn past_source(&self) -> Option<PastSource> {
        match self.source {
            EntrySource::Reconstructed(source) => Some(source),
            EntrySource::Run(_) | EntrySource::Imported => None,
        }
    }
}

/// The timelines while they are being collected, oldest run first.
#[derive(Default)]
pub struct Timelines {
    pub by_name: BTreeMap<String, Timeline>,
    /// Servers that the last full run did not list.
    pub absent: HashSet<String>,
    renames: Renames,
    texts: HashSet<Rc<str>>,
}

impl Timelines {
    /// Years of entries repeat a few names, tiers and versions, so each is held once.
    pub fn intern(&mut self, text: &str) -> Rc<str> {
        if let Some(known) = self.texts.get(text) {
            return Rc::clone(known);
        }
        let text = Rc::<str>::from(text);
        self.texts.insert(Rc::clone(&text));
        text
    }

    pub fn timeline(&mut self, name: &str) -> &mut Timeline {
        self.by_name
            .entry(name.to_owned())
            .or_insert_with(|| Timeline::new(name))
    }

    /// To be called for each run, before its entries are added.
    pub fn follow_renames(&mut self, date: NaiveDate, run: &Run) {
        for rename in self.renames.add_run(date, run).to_vec() {
            self.rename(&rename.from, &rename.to);
        }
    }

    pub fn finish(self) -> Vec<Timeline> {
        let mut timelines = Vec::new();
        for (name, mut timeline) in self.by_name {
            timeline.names = Some(self.renames.release_names(&ServerNames::new(&name)));
            for event in &mut timeline.startup_events {
                event.server.clone_from(&name);
            }
            timelines.push(timeline);
        }
        timelines
    }

    fn rename(&mut self, from: &str, to: &str) {
        let Some(mut timeline) = self.by_name.remove(from) else {
            return;
        };
        let was_absent = self.absent.remove(from);
        if let Some(mut under_new_name) = self.by_name.remove(to) {
            // `was` was added late. The server's first answer under its new name was compared
            // with nothing, just as after an absence.
            if let Some(first) = under_new_name.entries.first_mut() {
                first.follows_absence = true;
            }
            timeline.entries.extend(under_new_name.entries);
            timeline.entries.sort_by_key(|entry| entry.date);
            timeline
                .startup_events
                .extend(under_new_name.startup_events);
        } else if was_absent {
            self.absent.insert(to.to_owned());
        }
        timeline.name = to.to_owned();
        self.by_name.insert(to.to_owned(), timeline);
    }
}
