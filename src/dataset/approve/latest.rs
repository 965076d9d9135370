//! What the last check saw of each server.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, NaiveDate, Utc};
use serde::Serialize;

use super::request::ApproveError;
use crate::assess::ToolOwners;
use crate::dataset::files::{Baseline, Run};
use crate::dataset::identity::{ServerNames, renames_in};
use crate::dataset::observe::ObservedRun;
use crate::dataset::{Dataset, DatasetReader, PendingChange};
use crate::drift::compare;
use crate::startup::StartupChange;
use crate::surface::Surface;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RecordedCheck {
    pub at: DateTime<Utc>,
    /// The run's id.
    pub run: String,
}

pub struct LatestObservation {
    pub check: RecordedCheck,
    pub names: ServerNames,
    pub date: NaiveDate,
    pub version: Option<String>,
    /// `None` where it did not answer on that date.
    pub surface: Option<Surface>,
    pub is_republished: bool,
    pub startup_changes: Vec<StartupChange>,
}

impl LatestObservation {
    fn new(name: &str, date: NaiveDate, run: &Run, surface: Option<Surface>) -> Self {
        let observation = &run.servers[name];
        Self {
            check: RecordedCheck {
                at: run.at,
                run: run.id.clone(),
            },
            names: ServerNames::of_observation(name, observation),
            date,
            version: observation.version.clone(),
            surface,
            is_republished: run.republished_servers().any(|server| server == name),
            startup_changes: run.startup_changes_of(name),
        }
    }
}

/// What there is to approve from.
pub struct LastCheck<'r> {
    pub(super) servers: BTreeMap<String, LatestObservation>,
    /// The check itself, where no day records it.
    pub unrecorded: Option<&'r ObservedRun>,
}

impl<'r> LastCheck<'r> {
    pub fn recorded(dataset: &Dataset) -> Result<Self, ApproveError> {
        Ok(Self {
            servers: read(dataset)?,
            unrecorded: None,
        })
    }

    pub fn unrecorded(observed: &'r ObservedRun) -> Self {
        let mut servers = BTreeMap::new();
        for name in observed.run.servers.keys() {
            let surface = observed.known_surface(name).cloned();
            let latest = LatestObservation::new(name, observed.date, &observed.run, surface);
            servers.insert(name.clone(), latest);
        }
        Self {
            servers,
            unrecorded: Some(observed),
        }
    }

    /// Some impacts depend on the other servers' tools, as they did in the check.
    pub(super) fn tool_owners(&self, baseline: &Baseline) -> ToolOwners {
        let mut surfaces = Vec::new();
        for (name, latest) in &self.servers {
            let approved = baseline.servers.get(name).map(|entry| &entry.surface);
            if let Some(surface) = latest.surface.as_ref().or(approved) {
                surfaces.push((name.as_str(), surface));
            }
        }
        ToolOwners::new(surfaces)
    }

    /// What differs from this baseline. The changes have no causes.
    pub fn changes_from(&self, baseline: &Baseline) -> Vec<PendingChange> {
        let tool_owners = self.tool_owners(baseline);
        let mut pending = Vec::new();
        for (name, latest) in &self.servers {
            let Some(served) = &latest.surface else {
                continue;
            };
            let changes = if let Some((_, entry)) = latest.names.entry_in(baseline) {
                compare(&entry.surface, served, name, &tool_owners)
            } else if let Some(hashes) = latest.names.hashes_in(baseline) {
                hashes.changes(served, name, &tool_owners)
            } else {
                Vec::new()
            };
            pending.extend(changes.into_iter().map(|it| PendingChange::new(name, it)));
        }
        pending
    }

    /// The servers that answered, and that this baseline does not have.
    pub fn new_servers(&self, baseline: &Baseline) -> Vec<&str> {
        let is_new = |it: &&LatestObservation| it.surface.is_some() && !it.names.is_in(baseline);
        let new = self.servers.values().filter(is_new);
        new.map(|latest| latest.names.current()).collect()
    }

    pub fn startup_changes(&self) -> impl Iterator<Item = &StartupChange> {
        self.servers.values().flat_map(|it| &it.startup_changes)
    }

    pub fn republished_servers(&self) -> impl Iterator<Item = &str> {
        let republished = self.servers.values().filter(|it| it.is_republished);
        republished.map(|latest| latest.names.current())
    }
}

/// Covers every server that the last full check listed, or that has been probed since. Each has
/// its last answer on the last date that it was tried.
fn read(dataset: &Dataset) -> Result<BTreeMap<String, LatestObservation>, ApproveError> {
    let mut latest = BTreeMap::<String, LatestObservation>::new();
    let mut former_names = BTreeSet::new();
    let mut last_full_check = None;
    for dated_run in dataset.runs_newest_first()? {
        let (date, run) = dated_run?;
        if last_full_check.is_some_and(|full_check| date < full_check) {
            break;
        }
        for (name, observation) in &run.servers {
            let is_wanted = match latest.get(name) {
                // A later failure on the same date does not hide an answer.
                Some(newer) => {
                    newer.date == date && newer.surface.is_none() && observation.surface.is_some()
                }
                None => last_full_check.is_none() && !former_names.contains(name),
            };
            if !is_wanted {
                continue;
            }
            let surface = match observation.known_surface() {
                Some(digest) => Some(dataset.surface(name, digest)?),
                None => None,
            };
            latest.insert(
                name.clone(),
                LatestObservation::new(name, date, &run, surface),
            );
        }
        former_names.extend(renames_in(&run).map(|rename| rename.from.to_owned()));
        if !run.partial {
            last_full_check.get_or_insert(date);
        }
    }
    if latest.is_empty() {
        return Err(ApproveError::NoCheck);
    }
    Ok(latest)
}
