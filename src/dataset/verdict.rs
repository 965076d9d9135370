//! A run held against the baseline: what is still unapproved, and whether that fails the check.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::files::{Baseline, Run};
use super::observe::ObservedRun;
use super::{Dataset, Result};
use crate::capture::Status;
use crate::drift::{Cause, Change, Exception, REPUBLISHED, Severity, compare};
use crate::toolprint::compare_hashed;

/// A difference from the baseline, with what the observations say of it.
#[derive(Debug, Clone)]
pub struct PendingChange {
    pub server: String,
    pub change: Change,
    pub cause: Cause,
    pub first_seen: Option<NaiveDate>,
}

impl PendingChange {
    pub fn new(server: &str, change: Change) -> Self {
        Self {
            server: server.to_owned(),
            change,
            cause: Cause::Unwatched,
            first_seen: None,
        }
    }
}

pub struct Verdict<'a> {
    pub observed: &'a ObservedRun,
    pub changes: Vec<PendingChange>,
    /// Those in force.
    pub exceptions: Vec<Exception>,
    /// In the baseline, but off the list or silent today.
    pub unseen: Vec<String>,
}

impl Dataset {
    pub fn verdict<'a>(
        &self,
        observed: &'a ObservedRun,
        baseline: &Baseline,
        exceptions: Vec<Exception>,
    ) -> Result<Verdict<'a>> {
        let (run, mut changes) = (&observed.run, Vec::new());
        let was = |name: &str| run.servers.get(name)?.was.as_deref();
        for (name, served) in &observed.surfaces {
            let known = observed.completed.get(name).unwrap_or(served);
            let found = match (
                baseline.key_for(name, was(name)),
                baseline.hashed(name, was(name)),
            ) {
                (Some(key), _) => compare(
                    &baseline.servers[key].surface,
                    known,
                    name,
                    &observed.tool_owners,
                ),
                (None, Some((_, hashed))) => {
                    compare_hashed(hashed, known, name, &observed.tool_owners)
                }
                (None, None) => Vec::new(),
            };
            changes.extend(
                found
                    .into_iter()
                    .map(|change| PendingChange::new(name, change)),
            );
        }
        self.explain(&mut changes, Some((observed.date, run)))?;

        let approved = baseline.servers.keys().map(String::as_str);
        let approved = approved.chain(
            baseline
                .toolprint
                .keys()
                .map(|identity| crate::toolprint::key_of(identity)),
        );
        let is_renamed = |key: &str| run.servers.keys().any(|name| was(name) == Some(key));
        let dropped = approved
            .filter(|key| !run.partial && !run.servers.contains_key(*key) && !is_renamed(key));
        let silent = run
            .servers
            .iter()
            .filter(|(_, seen)| seen.surface.is_none())
            .map(|(name, _)| name.as_str());
        let mut unseen: Vec<String> = dropped.chain(silent).map(str::to_owned).collect();
        unseen.sort();
        unseen.dedup();
        Ok(Verdict {
            observed,
            changes,
            exceptions,
            unseen,
        })
    }

    /// Gives each change the cause with which it was recorded, however long ago that was.
    pub fn explain(
        &self,
        changes: &mut [PendingChange],
        unrecorded: Option<(NaiveDate, &Run)>,
    ) -> Result<()> {
        // By server: the names that it has had, and its changes that are still unexplained.
        let mut open: Vec<(Vec<String>, Vec<&mut PendingChange>)> = (changes
            .chunk_by_mut(|a, b| a.server == b.server))
        .map(|pending| {
            (
                vec![pending[0].server.clone()],
                pending.iter_mut().collect(),
            )
        })
        .collect();
        let mut runs = unrecorded
            .map(|(date, run)| Ok((date, run.clone())))
            .into_iter()
            .chain(self.runs_back()?);
        while !open.is_empty()
            && let Some((date, run)) = runs.next().transpose()?
        {
            open.retain_mut(|(names, pending)| {
                let Some((name, seen)) = names
                    .iter()
                    .find_map(|name| run.servers.get_key_value(name))
                else {
                    return true;
                };
                let mut by_item = BTreeMap::new();
                for recorded in run
                    .changes
                    .iter()
                    .filter(|recorded| recorded.server == *name)
                {
                    by_item.extend(
                        [&recorded.name]
                            .into_iter()
                            .chain(&recorded.was)
                            .map(|item| ((recorded.kind, item), recorded.cause)),
                    );
                }
                pending.retain_mut(
                    |PendingChange {
                         change,
                         cause,
                         first_seen,
                         ..
                     }| {
                        let found = [&change.name]
                            .into_iter()
                            .chain(&change.was)
                            .find_map(|item| by_item.get(&(change.kind, item)));
                        found
                            .inspect(|found| (*cause, *first_seen) = (**found, Some(date)))
                            .is_none()
                    },
                );
                names.extend(seen.was.clone().filter(|was| !names.contains(was)));
                !pending.is_empty() && !seen.returned && seen.previous.is_some()
            });
        }
        Ok(())
    }
}

impl Verdict<'_> {
    pub fn count(&self, wanted: impl Fn(Status) -> bool) -> usize {
        self.observed
            .run
            .servers
            .values()
            .filter(|seen| wanted(seen.fetch_status))
            .count()
    }

    pub fn reachable(&self) -> usize {
        self.count(|status| status == Status::Ok)
    }

    /// The percentage that answered, of those that were not skipped.
    pub fn coverage(&self) -> f64 {
        match self.count(|status| status != Status::Skipped) {
            0 => 100.0,
            tried => 100.0 * self.reachable() as f64 / tried as f64,
        }
    }

    pub fn tools(&self) -> usize {
        self.observed
            .run
            .servers
            .values()
            .filter_map(|seen| seen.tools)
            .sum()
    }

    pub fn new_servers(&self) -> Vec<&str> {
        let new = self
            .observed
            .run
            .servers
            .iter()
            .filter(|(_, seen)| seen.unadopted && seen.surface.is_some());
        new.map(|(name, _)| name.as_str()).collect()
    }

    /// The exception that silences a change: there must be one for every rule that fired.
    pub fn exception(&self, pending: &PendingChange) -> Option<&Exception> {
        let first = self.exceptions.iter().find(|one| {
            one.covers(
                &pending.server,
                Some(&pending.change),
                pending.change.rule(),
            )
        });
        first.filter(|_| self.unexcepted(pending).is_none())
    }

    fn unexcepted(&self, pending: &PendingChange) -> Option<Severity> {
        let is_excepted = |rule| {
            self.exceptions
                .iter()
                .any(|one| one.covers(&pending.server, Some(&pending.change), rule))
        };
        pending
            .change
            .hits
            .iter()
            .filter(|hit| !is_excepted(hit.rule))
            .map(|hit| hit.rule.severity)
            .max()
    }

    /// The highest severity that no exception covers.
    pub fn worst(&self) -> Option<Severity> {
        let republished = self.observed.run.alarms.iter().filter(|alarm| {
            alarm.kind == crate::dataset::files::AlarmKind::SameVersionDifferentBytes
                && !self
                    .exceptions
                    .iter()
                    .any(|one| one.covers(&alarm.server, None, REPUBLISHED))
        });
        self.changes
            .iter()
            .filter_map(|pending| self.unexcepted(pending))
            .chain(republished.map(|_| REPUBLISHED.severity))
            .max()
    }
}
