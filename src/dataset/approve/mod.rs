//! Moves what the last check saw into the baseline. Nothing is probed, so nothing unseen gets in.
//!
//! `latest` reads what the last check saw, `select` works out which servers and items were asked
//! for, and `merge` applies those to an approved surface. This file writes and commits the result.
//! `waiting` finds the renames that are recorded and not yet approved.

mod latest;
mod merge;
mod select;
mod waiting;

use std::collections::{BTreeMap, BTreeSet};

use super::commit::{CommitError, Committer};
use super::files::{Baseline, BaselineEntry, BaselineText};
use super::{DatasetError, Lock};
use crate::text::label;
use latest::LatestObservation;
pub use latest::RecordedCheck;
use select::Scope;

#[derive(Debug, thiserror::Error)]
pub enum ApproveError {
    #[error(transparent)]
    Dataset(#[from] DatasetError),
    #[error(transparent)]
    Commit(#[from] CommitError),
    #[error(
        "no check is recorded, so there is nothing to approve. Run `driftlog check` first, without \
         --no-record"
    )]
    NoCheck,
    #[error("the last recorded check did not list a server {:?}. It listed: {}", label(.0), .1.join(", "))]
    UnknownServer(String, Vec<String>),
    #[error("{} did not answer the last check, so there is nothing of it to approve", label(.0))]
    NoAnswer(String),
    #[error("no tool {:?} was seen or approved. Write --tool SERVER/TOOL", label(.0))]
    UnknownTool(String),
    #[error("{} has no text in the baseline yet, so it can be approved only as a whole", label(.0))]
    NotAdopted(String),
    #[error("{} is named, but --only or --changed-from leaves it out. Drop one of the two", label(.0))]
    LeftOut(String),
}

#[derive(Default)]
pub struct ApprovalRequest {
    /// Empty for every server that answered.
    pub servers: Vec<String>,
    /// Each is `SERVER`, `SERVER/TOOL` or the bare name of a tool.
    pub tools: Vec<String>,
    /// Where it is given, no other server is approved.
    pub only: Option<BTreeSet<String>>,
    pub by: Option<String>,
    pub note: Option<String>,
}

impl ApprovalRequest {
    pub fn is_for_everything(&self) -> bool {
        self.servers.is_empty() && self.tools.is_empty() && self.only.is_none()
    }

    fn allows(&self, server: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(server))
    }
}

pub struct ApprovalResult {
    pub baseline: Baseline,
    /// The size of the new file; `None` where the baseline did not change.
    pub bytes_written: Option<usize>,
    /// The checks that the chosen servers' observations come from, oldest first.
    pub checks: Vec<RecordedCheck>,
    /// The servers of `only` that had no answer to approve.
    pub unanswered: Vec<String>,
}

impl Lock<'_> {
    /// Writes the new baseline, and commits it where there is a committer.
    ///
    /// Uncommitted records are committed first, so that no commit approves what history lacks.
    pub fn approve(
        &self,
        before: Option<&Baseline>,
        request: &ApprovalRequest,
        mut committer: Option<&mut Committer>,
    ) -> Result<ApprovalResult, ApproveError> {
        let latest = latest::read(self.dataset)?;
        let mut result = apply(before.cloned().unwrap_or_default(), &latest, request)?;
        let baseline = &result.baseline;

        if let Some(committer) = &mut committer {
            committer.records()?;
            // An earlier approval that was never committed gets commits of its own.
            if let Some(before) = before {
                committer.baseline(before)?;
            }
        }
        if before == Some(baseline) {
            return Ok(result);
        }

        let text = BaselineText::of(baseline).render(&baseline.inherited);
        self.write_baseline(&text)?;
        if let Some(committer) = committer {
            committer.baseline(baseline)?;
        }
        result.bytes_written = Some(text.len());
        Ok(result)
    }
}

fn apply(
    mut baseline: Baseline,
    latest: &BTreeMap<String, LatestObservation>,
    request: &ApprovalRequest,
) -> Result<ApprovalResult, ApproveError> {
    baseline.inherited.mark_converted();
    let selection = select::select(request, latest, &baseline)?;

    // A server whose key is still held by a renamed server goes after that one.
    let mut in_order: Vec<(&String, &Scope)> = selection.iter().collect();
    in_order.sort_by_key(|(name, _)| baseline.unapproved_renames.contains_key(*name));
    let mut checks = BTreeSet::new();
    for (name, scope) in in_order {
        let observation = &latest[name];
        if observation.surface.is_some() {
            vacate_key(&mut baseline, name, latest);
        }
        approve_server(&mut baseline, observation, scope, request)?;
        checks.insert(observation.check.clone());
    }

    let has_answered = |name: &String| latest.get(name).is_some_and(|it| it.surface.is_some());
    let only = request.only.iter().flatten();
    Ok(ApprovalResult {
        baseline,
        bytes_written: None,
        checks: checks.into_iter().collect(),
        unanswered: only.filter(|name| !has_answered(name)).cloned().collect(),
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
    };

    if let Some((key, old)) = latest.names.entry_in(baseline) {
        entry.surface = merge::merge(&old.surface, served, scope);
        entry.adopted = old.adopted;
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
