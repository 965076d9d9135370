//! A baseline that is kept without recorded days, as a gate in an application's repository.
//!
//! A watch lets servers come, go and fail, and counts what answers. A gate must not: whatever is on
//! the list will be used. So each entry has to answer as approved, or be accepted without an answer.

use serde::Serialize;

use super::files::{Baseline, Observation};
use super::identity::ServerNames;
use super::observe::ObservedRun;
use super::{Dataset, DatasetReader, Result, layout};
use crate::capture::Status;
use crate::watchlist::{Entry, Watchlist};

/// An entry that the baseline does not vouch for, whatever its definitions are.
#[derive(Debug, Clone, Serialize)]
pub struct UnapprovedServer {
    pub server: String,
    pub reason: UnapprovedReason,
    pub from_version: Option<String>,
    pub version: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum UnapprovedReason {
    /// It answered, and the baseline does not have it.
    New,
    NewWithoutAnswer,
    EditedWithoutAnswer,
    /// Its entry is the approved one.
    StoppedAnswering,
}

impl Dataset {
    pub fn has_recorded_days(&self) -> Result<bool> {
        Ok(!self.dates(layout::OBSERVATIONS)?.is_empty())
    }

    /// A baseline that cannot be read is reported by whatever needs it next.
    pub fn is_standalone(&self) -> Result<bool> {
        if self.has_recorded_days()? {
            return Ok(false);
        }
        let baseline = self.baseline().ok().flatten();
        Ok(baseline.is_some_and(|baseline| baseline.standalone.is_some()))
    }
}

pub fn unapproved_servers(
    observed: &ObservedRun,
    baseline: &Baseline,
    watchlist: &Watchlist,
) -> Vec<UnapprovedServer> {
    let mut unapproved = Vec::new();
    for (name, observation) in &observed.run.servers {
        let Some(entry) = watchlist.get(name) else {
            continue;
        };
        let Some(reason) = why_unapproved(entry, observation, baseline) else {
            continue;
        };
        let approved = ServerNames::of_entry(entry).entry_in(baseline);
        let from_version = approved.and_then(|(_, approved)| approved.whole_version());
        unapproved.push(UnapprovedServer {
            server: name.clone(),
            reason,
            from_version: from_version.map(str::to_owned),
            version: observation.version.clone(),
        });
    }
    unapproved
}

fn why_unapproved(
    entry: &Entry,
    observation: &Observation,
    baseline: &Baseline,
) -> Option<UnapprovedReason> {
    if observation.surface.is_some() {
        return observation.unadopted.then_some(UnapprovedReason::New);
    }
    let accepted_entry = baseline.entry_accepted_unanswered(&entry.name);
    if entry.disabled || accepted_entry == Some(entry.digest()) {
        return None;
    }
    if accepted_entry.is_some() {
        return Some(UnapprovedReason::EditedWithoutAnswer);
    }
    if observation.unadopted {
        return Some(UnapprovedReason::NewWithoutAnswer);
    }

    let approved = ServerNames::of_entry(entry).entry_in(baseline);
    let answer = approved.and_then(|(_, approved)| approved.answer.as_ref());
    if answer.is_some_and(|answer| answer.capture.entry != entry.digest()) {
        Some(UnapprovedReason::EditedWithoutAnswer)
    } else if observation.fetch_status == Status::Skipped {
        None
    } else {
        Some(UnapprovedReason::StoppedAnswering)
    }
}
