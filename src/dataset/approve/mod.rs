//! Moves what the last check saw into the baseline. Nothing is probed, so nothing unseen gets in.
//!
//! `latest` reads what the last check saw, `select` works out which servers and items were asked
//! for, and `merge` applies those to an approved surface. This file writes and commits the result.

mod latest;
mod merge;
mod select;

use std::collections::BTreeMap;

use super::commit::{CommitError, Committer};
use super::files::{Baseline, BaselineEntry, BaselineText};
use super::{DatasetError, Lock};
use crate::text::label;
use latest::LatestObservation;
use select::Scope;

#[derive(Debug, thiserror::Error)]
pub enum ApproveError {
    #[error(transparent)]
    Dataset(#[from] DatasetError),
    #[error(transparent)]
    Commit(#[from] CommitError),
    #[error("no check is recorded, so there is nothing to approve. Run `driftlog check` first")]
    NoCheck,
    #[error("the last check did not list a server {:?}. It listed: {}", label(.0), .1.join(", "))]
    UnknownServer(String, Vec<String>),
    #[error("{} did not answer the last check, so there is nothing of it to approve", label(.0))]
    NoAnswer(String),
    #[error("no tool {:?} was seen or approved. Write --tool SERVER/TOOL", label(.0))]
    UnknownTool(String),
    #[error("{} has no text in the baseline yet, so it can be approved only as a whole", label(.0))]
    NotAdopted(String),
}

#[derive(Default)]
pub struct ApprovalRequest {
    /// Empty for every server that answered.
    pub servers: Vec<String>,
    /// Each is `SERVER`, `SERVER/TOOL` or the bare name of a tool.
    pub tools: Vec<String>,
    pub by: Option<String>,
    pub note: Option<String>,
}

pub struct ApprovalResult {
    pub baseline: Baseline,
    /// The size of the new file; `None` where the baseline did not change.
    pub bytes_written: Option<usize>,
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
        let baseline = apply(before.cloned().unwrap_or_default(), &latest, request)?;

        if let Some(committer) = &mut committer {
            committer.records()?;
            // An earlier approval that was never committed gets commits of its own.
            if let Some(before) = before {
                committer.baseline(before)?;
            }
        }
        if before == Some(&baseline) {
            return Ok(ApprovalResult {
                baseline,
                bytes_written: None,
            });
        }

        let text = BaselineText::of(&baseline).render(&baseline.inherited);
        self.write_baseline(&text)?;
        if let Some(committer) = committer {
            committer.baseline(&baseline)?;
        }
        Ok(ApprovalResult {
            baseline,
            bytes_written: Some(text.len()),
        })
    }
}

fn apply(
    mut baseline: Baseline,
    latest: &BTreeMap<String, LatestObservation>,
    request: &ApprovalRequest,
) -> Result<Baseline, ApproveError> {
    baseline.inherited.mark_converted();
    for (name, scope) in select::select(request, latest, &baseline)? {
        approve_server(&mut baseline, &latest[&name], &scope, request)?;
    }
    Ok(baseline)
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
    } else if *scope != Scope::WholeServer {
        return Err(ApproveError::NotAdopted(name.to_owned()));
    }

    for known_name in latest.names.iter() {
        baseline.inherited.remove_server(known_name);
    }
    baseline.servers.insert(name.to_owned(), entry);
    Ok(())
}
