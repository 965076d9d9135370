//! Checks what a run says about its changes and answers, as far as that can be worked out again.
//!
//! Rules improve, so a grade that today's rules would not give is no fault. Only what has held in
//! every release is required: that a severity is that of the worst rule listed, and that a change
//! is put down to us only where something of ours has changed.

use super::Verifier;
use super::links::EarlierAnswer;
use crate::assess::ToolOwners;
use crate::capture::CaptureBlock;
use crate::dataset::files::{FindingsRun, Observation, RecordedChange, Run};
use crate::dataset::runs::RunKey;
use crate::dataset::{DatasetReader, layout};
use crate::drift::{Cause, Change, compare, rule};
use crate::text::{count, label};

/// Whether our side of a server's answers has ever changed.
pub struct OurSide {
    first: CaptureBlock,
    has_entry_changed: bool,
    has_environment_changed: bool,
}

impl OurSide {
    fn add(&mut self, capture: &CaptureBlock) {
        self.has_entry_changed |= capture.entry != self.first.entry;

        // With all that is the server's or the entry's made equal, the rest is the environment.
        let mut rest = capture.clone();
        rest.entry = self.first.entry;
        rest.package = self.first.package.clone();
        rest.dependencies = self.first.dependencies;
        if let (Some(session), Some(first)) = (&mut rest.session, &self.first.session) {
            session.server_version = first.server_version.clone();
        }
        self.has_environment_changed |= rest != self.first;
    }

    fn allows(&self, cause: Cause) -> bool {
        match cause {
            Cause::Config => self.has_entry_changed,
            Cause::Environment => self.has_environment_changed,
            _ => true,
        }
    }
}

impl Verifier<'_> {
    pub(super) fn check_grades(&mut self, key: &RunKey, run: &Run, findings: Option<&FindingsRun>) {
        for (name, finding) in findings.iter().flat_map(|findings| &findings.servers) {
            if finding.capture.session.is_some() {
                let side = self
                    .our_sides
                    .entry(name.clone())
                    .or_insert_with(|| OurSide {
                        first: finding.capture.clone(),
                        has_entry_changed: false,
                        has_environment_changed: false,
                    });
                side.add(&finding.capture);
            }
        }

        let file = layout::day(layout::OBSERVATIONS, key.date);
        for change in &run.changes {
            let item = format!("{}/{}", label(&change.server), label(&change.name));
            if !has_severity_of_its_rules(change) {
                let severity = change.severity.as_str();
                let problem = format!("grades {item} {severity}, which its rules do not give");
                self.report_run(key, &file, problem);
            }
            if !self.is_cause_possible(change, run.servers.get(&change.server)) {
                let cause = change.cause;
                let problem = format!("gives {item} the cause {cause}, which no finding supports");
                self.report_run(key, &file, problem);
            }
        }
    }

    fn is_cause_possible(&self, change: &RecordedChange, seen: Option<&Observation>) -> bool {
        let Some(previous) = seen.and_then(|observation| observation.previous) else {
            return true;
        };
        // The evidence may lie under a former name, or in a run that a merge left out.
        let was_renamed = self.names_of(&change.server).iter().count() > 1;
        if was_renamed || self.replaced_dates.contains(&previous) {
            return true;
        }
        let side = self.our_sides.get(&change.server);
        side.is_none_or(|side| side.allows(change.cause))
    }

    /// Collects the changes that today's rules would grade higher than they are recorded.
    pub(super) fn regrade(
        &mut self,
        before: &EarlierAnswer,
        after: &EarlierAnswer,
        recorded: &[RecordedChange],
    ) {
        if recorded.is_empty() {
            return;
        }
        let surface = |answer: &EarlierAnswer| self.dataset.surface(&answer.server, answer.surface);
        let (Ok(old), Ok(new)) = (surface(before), surface(after)) else {
            return;
        };
        for change in compare(&old, &new, &after.server, &ToolOwners::default()) {
            if recorded.iter().any(|old| is_graded_lower(old, &change)) {
                let item = format!("{}/{}", label(&after.server), label(&change.name));
                self.regraded.push(format!("{item} on {}", after.date));
            }
        }
    }

    pub(super) fn note_regraded(&mut self) {
        if let Some(latest) = self.regraded.last() {
            let changes = count(self.regraded.len(), "change");
            self.note(format!(
                "today's rules would give {changes} a higher severity than the recorded one, most \
                 recently {latest}. Either the rules or the record changed since"
            ));
        }
    }
}

fn is_graded_lower(recorded: &RecordedChange, today: &Change) -> bool {
    let is_same_change = recorded.kind == today.kind && recorded.name == today.name;
    is_same_change && recorded.op == today.op && recorded.severity < today.severity()
}

/// A rule's severity never changes. A rule from a later release cannot be judged.
fn has_severity_of_its_rules(change: &RecordedChange) -> bool {
    let mut worst = None;
    for id in &change.rules {
        let Some(rule) = rule(id) else {
            return true;
        };
        worst = worst.max(Some(rule.severity));
    }
    worst == Some(change.severity)
}
