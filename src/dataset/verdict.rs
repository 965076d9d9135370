//! A run compared with the baseline: what is still unapproved, and whether that fails the check.

use std::collections::BTreeSet;

pub use super::causes::PendingChange;
use super::files::{AlarmKind, Baseline, Run};
use super::identity::{ServerNames, renames_in};
use super::observe::ObservedRun;
use super::{Dataset, Result};
use crate::capture::Status;
use crate::drift::{Change, Exception, REPUBLISHED, Rule, Severity, compare};

pub struct Verdict<'a> {
    pub observed: &'a ObservedRun,
    pub changes: Vec<PendingChange>,
    /// Those in force.
    pub exceptions: Vec<Exception>,
    /// Servers that are in the baseline but off the list, and servers that did not answer.
    pub unseen: Vec<String>,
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
        for (name, observation) in &run.servers {
            let names = ServerNames::of_observation(name, observation);
            for change in unapproved_changes(observed, baseline, &names) {
                changes.push(PendingChange::new(name, change));
            }
        }
        let by_server = changes.chunk_by_mut(|a, b| a.server == b.server);
        self.find_causes(by_server, Some((observed.date, run)))?;
        Ok(Verdict {
            observed,
            changes,
            exceptions,
            unseen: unseen_servers(run, baseline),
        })
    }
}

fn unapproved_changes(
    observed: &ObservedRun,
    baseline: &Baseline,
    names: &ServerNames,
) -> Vec<Change> {
    let name = names.current();
    let Some(surface) = observed.completed.get(name).or(observed.surfaces.get(name)) else {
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

    /// The exception that silences a change. There must be one for every rule that fired.
    pub fn exception(&self, pending: &PendingChange) -> Option<&Exception> {
        if self.worst_unexcepted(pending).is_some() {
            return None;
        }
        self.exception_for(
            &pending.server,
            Some(&pending.change),
            pending.change.rule(),
        )
    }

    /// The highest severity that no exception covers.
    pub fn worst(&self) -> Option<Severity> {
        let mut worst = self
            .changes
            .iter()
            .filter_map(|pending| self.worst_unexcepted(pending))
            .max();
        for alarm in &self.observed.run.alarms {
            let is_republished = alarm.kind == AlarmKind::SameVersionDifferentBytes;
            if is_republished
                && self
                    .exception_for(&alarm.server, None, REPUBLISHED)
                    .is_none()
            {
                worst = worst.max(Some(REPUBLISHED.severity));
            }
        }
        worst
    }

    fn exception_for(
        &self,
        server: &str,
        change: Option<&Change>,
        rule: &Rule,
    ) -> Option<&Exception> {
        self.exceptions
            .iter()
            .find(|exception| exception.covers(server, change, rule))
    }

    fn worst_unexcepted(&self, pending: &PendingChange) -> Option<Severity> {
        let rules = pending.change.hits.iter().map(|hit| hit.rule);
        rules
            .filter(|rule| {
                self.exception_for(&pending.server, Some(&pending.change), rule)
                    .is_none()
            })
            .map(|rule| rule.severity)
            .max()
    }
}
