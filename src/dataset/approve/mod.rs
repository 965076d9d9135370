//! Moves what the last check saw into the baseline. Nothing is probed, so nothing unseen gets in.
//!
//! `latest` reads what the last check saw, and `kept` stores a check that no day records.
//! `request` is what was asked for, `select` works out its servers and items with `pattern`, and
//! `merge` applies those to an approved surface. `unrecorded` adds what a standalone baseline keeps
//! besides. This file writes and commits the result.
//! `waiting` finds the renames that are recorded and not yet approved.

mod kept;
mod latest;
mod merge;
mod pattern;
mod request;
mod select;
mod unrecorded;
mod waiting;

use std::collections::{BTreeMap, BTreeSet};

use super::Lock;
use super::commit::Committer;
use super::files::{Baseline, BaselineEntry};
use crate::assess::ToolOwners;
use crate::drift::compare;
pub use kept::{CheckMismatch, CheckStore};
use latest::LatestObservation;
pub use latest::{LastCheck, RecordedCheck};
pub use request::{ApprovalRequest, ApproveError};
use select::Scope;

pub struct ApprovalResult {
    pub baseline: Baseline,
    /// The size of the new `baseline.json`; `None` where the baseline did not change.
    pub bytes_written: Option<usize>,
    /// The checks that the chosen servers' observations come from, oldest first.
    pub checks: Vec<RecordedCheck>,
    /// The servers that had no answer to approve: those of `only`, and any that a gate will stop.
    pub unanswered: Vec<String>,
    /// The servers that a standalone baseline lost, because they have left the list.
    pub dropped: Vec<String>,
}

impl Lock<'_> {
    /// Writes the new baseline, and commits it where there is a committer.
    ///
    /// Uncommitted records are committed first, so that no commit approves what history lacks.
    pub fn approve(
        &self,
        before: Option<&Baseline>,
        check: &LastCheck,
        request: &ApprovalRequest,
        mut committer: Option<&mut Committer>,
    ) -> Result<ApprovalResult, ApproveError> {
        let empty = Baseline::default();
        let mut result = apply(before.unwrap_or(&empty), check, request)?;
        let baseline = &result.baseline;

        if let Some(committer) = &mut committer {
            if check.unrecorded.is_none() {
                committer.records()?;
            }
            // An earlier approval that was never committed gets commits of its own.
            if let Some(before) = before {
                committer.baseline(before, None)?;
            }
        }
        if before == Some(baseline) {
            return Ok(result);
        }

        let size = self.write_baseline(before.unwrap_or(&empty), baseline)?;
        if let Some(committer) = committer {
            committer.baseline(baseline, check.unrecorded)?;
        }
        result.bytes_written = Some(size);
        Ok(result)
    }
}

fn apply(
    before: &Baseline,
    check: &LastCheck,
    request: &ApprovalRequest,
) -> Result<ApprovalResult, ApproveError> {
    let latest = &check.servers;
    let tool_owners = check.tool_owners(before);
    let mut baseline = before.clone();
    baseline.inherited.mark_converted();
    let selection = select::select(request, latest, &baseline)?;

    // A server whose key is still held by a renamed server goes after that one.
    let mut in_order: Vec<(&String, &Scope)> = selection.iter().collect();
    in_order.sort_by_key(|(name, _)| baseline.unapproved_renames.contains_key(*name));
    let mut checks = BTreeSet::new();
    for (name, scope) in in_order {
        let observation = &latest[name];
        checks.insert(observation.check.clone());
        // Adopting a server takes all of its text, whatever the impacts of that would be.
        if request.impacts.is_some() && observation.names.entry_in(&baseline).is_none() {
            continue;
        }
        if observation.surface.is_some() {
            vacate_key(&mut baseline, name, latest);
        }
        approve_server(&mut baseline, observation, scope, request, &tool_owners)?;
    }

    let mut dropped = Vec::new();
    match check.unrecorded {
        Some(observed) => {
            unrecorded::keep_answers(&mut baseline, before, observed, &selection, request);
            unrecorded::accept_unanswered(&mut baseline, observed, &selection, request)?;
            if request.is_for_everything() && !observed.run.partial {
                dropped = unrecorded::drop_unlisted(&mut baseline, observed);
            }
            checks.extend(latest.values().map(|latest| latest.check.clone()));
        }
        None => baseline.standalone = None,
    }

    let has_answered = |name: &String| latest.get(name).is_some_and(|it| it.surface.is_some());
    let mut expected = request.only.clone().unwrap_or_default();
    if let Some(observed) = check.unrecorded {
        expected.extend(unrecorded::failed_servers(&baseline, observed));
    }
    Ok(ApprovalResult {
        baseline,
        bytes_written: None,
        checks: checks.into_iter().collect(),
        unanswered: expected
            .into_iter()
            .filter(|name| !has_answered(name))
            .collect(),
        dropped,
    })
}

/// Where `key` holds the entry of a server that is now watched under another name, moves that
/// entry there with its text as it is. It would otherwise be lost.
fn vacate_key(baseline: &mut Baseline, key: &str, latest: &BTreeMap<String, LatestObservation>) {
    let Some(new_key) = baseline.unapproved_renames.remove(key) else {
        return;
    };
    let Some(mut entry) = baseline.servers.remove(key) else {
        return;
    };
    if latest.contains_key(&new_key) {
        vacate_key(baseline, &new_key, latest);
        entry.was = Some(key.to_owned());
        baseline.servers.insert(new_key, entry);
    }
}

fn approve_server(
    baseline: &mut Baseline,
    latest: &LatestObservation,
    scope: &Scope,
    request: &ApprovalRequest,
    tool_owners: &ToolOwners,
) -> Result<(), ApproveError> {
    let Some(served) = &latest.surface else {
        return Ok(());
    };
    let name = latest.names.current();
    let mut entry = BaselineEntry {
        surface: served.clone(),
        observed: latest.date,
        adopted: latest.date,
        version: latest.version.clone(),
        was: None,
        approved_by: request.by.clone(),
        note: request.note.clone(),
        answer: None,
    };

    if let Some((key, old)) = latest.names.entry_in(baseline) {
        let changes = compare(&old.surface, served, name, tool_owners);
        entry.surface = merge::merge(&old.surface, served, changes, scope, request);
        entry.adopted = old.adopted;
        entry.answer.clone_from(&old.answer);
        if entry.surface == old.surface {
            // A release that changes no definition leaves the baseline alone.
            entry = old.clone();
        }
        entry.was = if key == name {
            old.was.clone()
        } else {
            Some(key.to_owned())
        };
        let key = key.to_owned();
        baseline.servers.remove(&key);
        baseline.unapproved_renames.remove(&key);
    } else if *scope != Scope::WholeServer {
        return Err(ApproveError::NotAdopted(name.to_owned()));
    }

    for known_name in latest.names.iter() {
        baseline.inherited.remove_server(known_name);
    }
    baseline.servers.insert(name.to_owned(), entry);
    Ok(())
}
