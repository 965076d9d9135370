//! The result of `approve`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::dataset::approve::{ApprovalRequest, ApprovalResult, LastCheck, RecordedCheck};
use crate::dataset::update::EntryUpdate;
use crate::json::{FormatVersion, pretty};
use crate::text::{count, label};

pub struct ApprovalReport<'a> {
    pub request: &'a ApprovalRequest,
    pub check: &'a LastCheck<'a>,
    /// The check was made by this command.
    pub has_probed: bool,
    pub result: &'a ApprovalResult,
    pub updates: Vec<EntryUpdate<'a>>,
    /// The subject of each commit that was made.
    pub commits: Vec<String>,
}

impl ApprovalReport<'_> {
    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        for update in &self.updates {
            lines.push(format!("approved {}", update.subject()));
        }
        for name in &self.request.unanswered {
            lines.push(format!("accepted {} without an answer", label(name)));
        }
        for name in &self.result.dropped {
            lines.push(format!("dropped {}, which has left the list", label(name)));
        }
        let has_approved = !lines.is_empty();
        let still_unapproved = self.still_unapproved();
        lines.push(self.source(has_approved, !still_unapproved.is_empty()));
        if !still_unapproved.is_empty() {
            lines.push(format!(
                "Still unapproved: {}.",
                still_unapproved.join(", ")
            ));
        }
        let unanswered = &self.result.unanswered;
        if !unanswered.is_empty() {
            let names: Vec<String> = unanswered.iter().map(|name| label(name)).collect();
            lines.push(format!("No answer to approve: {}.", names.join(", ")));
        }
        if !has_approved && !self.has_probed && still_unapproved.is_empty() {
            let advice = "To approve what the servers list now, run `driftlog check` first, or add --refresh.";
            lines.push(match self.check.unrecorded {
                Some(_) => advice.to_owned(),
                None => format!("`check --no-record` leaves nothing to approve. {advice}"),
            });
        }
        lines.join("\n") + "\n"
    }

    /// Says which check was used.
    fn source(&self, has_approved: bool, is_anything_left: bool) -> String {
        let Some(checks) = self.describe_checks() else {
            return "Nothing to approve: no chosen server is in a recorded check.".to_owned();
        };
        if has_approved {
            format!("This is from {checks}.")
        } else if self.request.impacts.is_some() && is_anything_left {
            format!("Nothing to approve: no chosen change has only those impacts, in {checks}.")
        } else if self.request.is_for_everything() {
            format!("Nothing to approve: the baseline already holds the answers from {checks}.")
        } else {
            format!(
                "Nothing to approve among those chosen: the baseline already holds the answers from {checks}."
            )
        }
    }

    fn describe_checks(&self) -> Option<String> {
        let time = |check: &RecordedCheck| format!("{} UTC", check.at.format("%Y-%m-%d %H:%M"));
        let is_recorded = self.check.unrecorded.is_none();
        Some(match self.result.checks.as_slice() {
            [] => return None,
            [only] if is_recorded => format!("the check recorded at {}", time(only)),
            [_] if self.has_probed => "a new probe, whose review is above".to_owned(),
            [only] => format!("the check made here at {}", time(only)),
            all @ [first, .., last] => format!(
                "{} checks, recorded from {} to {}",
                all.len(),
                time(first),
                time(last)
            ),
        })
    }

    /// How many changes each server has left. A request for everything leaves none.
    fn remaining_changes(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        if !self.request.is_for_everything() {
            for pending in self.check.changes_from(&self.result.baseline) {
                *counts.entry(pending.server).or_default() += 1;
            }
        }
        counts
    }

    fn still_unapproved(&self) -> Vec<String> {
        let mut parts = Vec::new();
        for (server, changes) in self.remaining_changes() {
            parts.push(format!("{} ({})", label(&server), count(changes, "change")));
        }
        for server in self.check.new_servers(&self.result.baseline) {
            parts.push(format!("{} (new)", label(server)));
        }
        parts
    }

    pub fn json(&self) -> String {
        let mut approved: Vec<Value> = Vec::new();
        for update in &self.updates {
            approved.push(json!({
                "server": update.server,
                "kind": update.kind,
                "causes": update.causes(),
                "observed": update.after.observed,
                "from_version": update.from_version,
                "version": update.after.version,
                "changes": update.changes.len(),
            }));
        }
        pretty(&json!({
            "format": FormatVersion,
            "approved": approved,
            "checks": self.result.checks,
            "probed": self.has_probed,
            "unanswered": self.result.unanswered,
            "accepted_unanswered": self.request.unanswered,
            "dropped": self.result.dropped,
            "remaining_changes": self.remaining_changes(),
            "new_servers": self.check.new_servers(&self.result.baseline),
            "commits": self.commits,
        }))
    }
}
