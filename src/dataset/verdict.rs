//! A run compared with the baseline: what is still unapproved, and whether that fails the check.

use std::collections::{BTreeMap, BTreeSet};

pub use super::causes::PendingChange;
use super::files::{Baseline, Run};
use super::identity::{ServerNames, renames_in};
use super::observe::ObservedRun;
use super::standalone::{UnapprovedReason, UnapprovedServer};
use super::versions::VersionSearch;
use super::{Dataset, Result};
use crate::capture::Status;
use crate::drift::{
    Cause, Change, Exception, FailOn, GateResult, Grade, REPUBLISHED, compare, startup_grade,
};
use crate::startup::StartupChange;
use crate::surface::Surface;

pub struct Verdict<'a> {
    pub observed: &'a ObservedRun,
    pub changes: Vec<PendingChange>,
    /// Each server that was compared, with the version that its changes start from.
    pub approved_versions: BTreeMap<String, Option<String>>,
    /// Those in force.
    pub exceptions: Vec<Exception>,
    /// Servers that are in the baseline but off the list, and servers that did not answer.
    pub unseen: Vec<String>,
    /// Entries that a standalone baseline does not vouch for. Each fails any gate.
    pub unapproved_servers: Vec<UnapprovedServer>,
    /// All that the new ones among those serve, as additions. It is shown, and is not drift.
    pub arrivals: Vec<PendingChange>,
}

impl Dataset {
    pub fn verdict<'a>(
        &self,
        observed: &'a ObservedRun,
        baseline: &Baseline,
        exceptions: Vec<Exception>,
    ) -> Result<Verdict<'a>> {
        let run = &observed.run;
        let mut changes = Vec::new();
        let mut approved_versions = BTreeMap::new();
        for (name, observation) in &run.servers {
            let names = ServerNames::of_observation(name, observation);
            if observation.surface.is_some() && names.is_in(baseline) {
                let version = names
                    .entry_in(baseline)
                    .and_then(|(_, entry)| entry.whole_version());
                approved_versions.insert(name.clone(), version.map(str::to_owned));
            }
            for change in unapproved_changes(observed, baseline, &names) {
                changes.push(PendingChange::new(name, change));
            }
        }
        let by_server = changes.chunk_by_mut(|a, b| a.server == b.server);
        self.find_causes(by_server, Some((observed.date, run)))?;
        let mut searches = Vec::new();
        for (name, version) in &approved_versions {
            let mut of_server = changes.iter().filter(|it| it.server == *name).peekable();
            if of_server.peek().is_some() || *version != run.servers[name].version {
                searches.push(VersionSearch::new(name, of_server));
            }
        }
        for (name, version) in self.versions_before(searches, Some(run))? {
            approved_versions.insert(name, Some(version));
        }
        // Wording that only some starts serve is in no surface, and still needs a reader.
        changes.extend(observed.unstable.iter().cloned());
        changes.sort_by(|a, b| a.server.cmp(&b.server));
        Ok(Verdict {
            observed,
            changes,
            approved_versions,
            exceptions,
            unseen: unseen_servers(run, baseline),
            unapproved_servers: Vec::new(),
            arrivals: Vec::new(),
        })
    }
}

fn unapproved_changes(
    observed: &ObservedRun,
    baseline: &Baseline,
    names: &ServerNames,
) -> Vec<Change> {
    let name = names.current();
    let Some(surface) = observed.known_surface(name) else {
        return Vec::new();
    };
    if let Some((_, approved)) = names.entry_in(baseline) {
        compare(&approved.surface, surface, name, &observed.tool_owners)
    } else if let Some(hashes) = names.hashes_in(baseline) {
        hashes.changes(surface, name, &observed.tool_owners)
    } else {
        Vec::new()
    }
}

fn additions(observed: &ObservedRun, server: &str) -> Vec<PendingChange> {
    let served = &observed.surfaces[server];
    let mut nothing = Surface::default();
    for (kind, _) in served.parts() {
        nothing.set(kind, Vec::new());
    }
    let mut additions = Vec::new();
    for change in compare(&nothing, served, server, &observed.tool_owners) {
        let mut pending = PendingChange::new(server, change);
        pending.set_cause(Cause::Config);
        additions.push(pending);
    }
    additions
}

fn unseen_servers(run: &Run, baseline: &Baseline) -> Vec<String> {
    let mut unseen = BTreeSet::new();
    for (name, observation) in &run.servers {
        if observation.surface.is_none() {
            unseen.insert(name.as_str());
        }
    }
    // A partial run says nothing about the servers that it leaves out.
    if !run.partial {
        let former_names: BTreeSet<&str> = renames_in(run).map(|rename| rename.from).collect();
        for name in baseline.server_names() {
            if !run.servers.contains_key(name) && !former_names.contains(name) {
                unseen.insert(name);
            }
        }
    }
    unseen.into_iter().map(str::to_owned).collect()
}

impl Verdict<'_> {
    pub fn add_unapproved_servers(&mut self, servers: Vec<UnapprovedServer>) {
        for unapproved in servers {
            if unapproved.reason == UnapprovedReason::New {
                self.arrivals
                    .extend(additions(self.observed, &unapproved.server));
                self.approved_versions
                    .insert(unapproved.server.clone(), None);
            }
            self.unapproved_servers.push(unapproved);
        }
    }

    /// All that a person has to review.
    pub fn changes_and_arrivals(&self) -> impl Iterator<Item = &PendingChange> {
        self.changes.iter().chain(&self.arrivals)
    }

    /// How many servers this gate stops, apart from their changes.
    pub fn stopped_servers(&self, gate: &FailOn) -> usize {
        if gate.is_off() {
            return 0;
        }
        self.unapproved_servers.len()
    }

    /// How many servers ended in one of the wanted statuses.
    pub fn count(&self, is_wanted: impl Fn(Status) -> bool) -> usize {
        let observations = self.observed.run.servers.values();
        observations
            .filter(|observation| is_wanted(observation.fetch_status))
            .count()
    }

    pub fn reachable(&self) -> usize {
        self.count(|status| status == Status::Ok)
    }

    /// The percentage that answered, of those that were not skipped.
    pub fn coverage(&self) -> f64 {
        let tried = self.count(|status| status != Status::Skipped);
        if tried == 0 {
            return 100.0;
        }
        100.0 * self.reachable() as f64 / tried as f64
    }

    pub fn tools(&self) -> usize {
        let observations = self.observed.run.servers.values();
        observations
            .filter_map(|observation| observation.tools)
            .sum()
    }

    pub fn new_servers(&self) -> Vec<&str> {
        let servers = self.observed.run.servers.iter();
        servers
            .filter(|(_, observation)| observation.unadopted && observation.surface.is_some())
            .map(|(name, _)| name.as_str())
            .collect()
    }

    /// The exception that silences a change. Every one of its grades must have one.
    pub fn exception(&self, pending: &PendingChange) -> Option<&Exception> {
        let grades = pending.change.grades();
        let exception_for =
            |grade| self.exception_for(&pending.server, Some(&pending.change), grade);
        let exceptions: Vec<&Exception> = grades
            .into_iter()
            .map(exception_for)
            .collect::<Option<_>>()?;
        exceptions.first().copied()
    }

    pub fn unexcepted_grades(&self, pending: &PendingChange) -> Vec<Grade> {
        let mut grades = pending.change.grades();
        grades.retain(|grade| {
            self.exception_for(&pending.server, Some(&pending.change), *grade)
                .is_none()
        });
        grades
    }

    /// New bytes under one version count as a change here, and so does a newly opened credential
    /// file, although no definition need differ.
    pub fn apply_gate(&self, gate: &FailOn) -> GateResult {
        let mut result = GateResult::new(gate);
        for pending in &self.changes {
            result.add(&self.unexcepted_grades(pending));
        }
        let republished = Grade {
            rule: REPUBLISHED,
            impact: REPUBLISHED.impact,
        };
        for server in self.republished_servers() {
            if self.exception_for(server, None, republished).is_none() {
                result.add(&[republished]);
            }
        }
        for change in &self.observed.run.startup_changes {
            if self.startup_exception(change).is_none() {
                result.add(startup_grade(change).as_slice());
            }
        }
        result
    }

    pub fn startup_exception(&self, change: &StartupChange) -> Option<&Exception> {
        let mut exceptions = self.exceptions.iter();
        exceptions.find(|exception| exception.excuses_startup(change))
    }

    pub fn republished_servers(&self) -> impl Iterator<Item = &str> {
        self.observed.run.republished_servers()
    }

    fn exception_for(
        &self,
        server: &str,
        change: Option<&Change>,
        grade: Grade,
    ) -> Option<&Exception> {
        self.exceptions
            .iter()
            .find(|exception| exception.excuses(server, change, grade.rule, grade.impact))
    }
}
