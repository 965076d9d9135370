//! Corrects an observation that a merge or a revert has put after a different answer.
//!
//! Each observation lists its changes against the answer that came before it when it was recorded.
//! If another answer precedes it in the committed history, those changes would count twice, or not
//! at all. They are then worked out again from the stored surfaces.

use super::timeline::TimelineEntry;
use super::{CommittedDataset, Result};
use crate::assess::ToolOwners;
use crate::dataset::DatasetReader;
use crate::dataset::files::{Observation, RecordedChange};
use crate::drift::{Cause, CauseEvidence, compare};

impl CommittedDataset {
    pub(super) fn reconcile(
        &self,
        entry: &mut TimelineEntry,
        observation: &Observation,
        last_answer: &TimelineEntry,
    ) -> Result<()> {
        let (Some(before), Some(after)) = (last_answer.surface, entry.surface) else {
            return Ok(());
        };
        let follows_its_previous_answer = observation.previous == Some(last_answer.date);
        if follows_its_previous_answer || observation.returned {
            return Ok(());
        }

        entry.is_release = entry.version != last_answer.version;
        let recorded = std::mem::take(&mut entry.changes);
        if before == after {
            return Ok(());
        }
        let findings = self.finding(last_answer)?.zip(self.finding(entry)?);
        let evidence = findings.as_ref().map(|(before, now)| CauseEvidence {
            before: &before.capture,
            now: &now.capture,
            control: None,
        });
        let before = self.surface(&last_answer.key, before)?;
        let after = self.surface(&entry.key, after)?;
        for change in compare(&before, &after, &entry.key, &ToolOwners::default()) {
            let same_item = recorded
                .iter()
                .find(|recorded| recorded.kind == change.kind && recorded.name == change.name);
            let cause = match (same_item, &evidence) {
                (Some(recorded), _) => recorded.cause,
                (None, Some(evidence)) => evidence.cause(&change, false),
                (None, None) => Cause::Unwatched,
            };
            entry
                .changes
                .push(RecordedChange::new(&entry.key, &change, cause));
        }
        Ok(())
    }
}
