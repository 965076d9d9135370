//! Corrects an observation that a merge, a rebase or a revert has put after a different answer.
//!
//! Each observation lists its changes against the answer that came before it when it was recorded.
//! If another answer precedes it in the committed history, those changes would count twice, or not
//! at all. That answer may even have the same date, so the test is whether the recorded changes are
//! the difference between the two surfaces. If not, they are worked out again.

use std::rc::Rc;

use super::timeline::TimelineEntry;
use super::{CommittedDataset, Result, skip_if_damaged};
use crate::assess::ToolOwners;
use crate::dataset::files::{Finding, Observation, RecordedChange};
use crate::dataset::outline::SurfaceOutline;
use crate::dataset::{DatasetReader, layout};
use crate::drift::{Cause, CauseEvidence, compare};
use crate::surface::Digest;

/// The outline that was read last for a server. Its next change starts from that surface.
pub struct KnownOutline {
    surface: Digest,
    outline: Rc<SurfaceOutline>,
}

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
        if observation.returned {
            return Ok(());
        }

        if entry.version == last_answer.version {
            entry.is_release = false;
        } else if !entry.is_release {
            let findings = self.findings_of(last_answer, entry)?;
            entry.is_release = evidence(&findings).is_some_and(|evidence| evidence.is_release());
        }

        if before == after {
            entry.changes.clear();
            return Ok(());
        }
        let old_outline = self.outline(&last_answer.key, before)?;
        let new_outline = self.outline(&entry.key, after)?;
        if let Some((old, new)) = old_outline.zip(new_outline)
            && !old.becomes(&new, &entry.changes)
        {
            entry.changes = self.recompute_changes(last_answer, before, entry, after)?;
        }
        Ok(())
    }

    /// `None` where the file is lost or damaged. The recorded changes are then all that is known.
    fn outline(&self, server: &Rc<str>, surface: Digest) -> Result<Option<Rc<SurfaceOutline>>> {
        if let Some(known) = self.outlines.borrow().get(server)
            && known.surface == surface
        {
            return Ok(Some(Rc::clone(&known.outline)));
        }
        let file = self.read(&layout::surface(server, surface));
        let Some(outline) = skip_if_damaged(file, &mut Vec::new())? else {
            return Ok(None);
        };
        let outline = Rc::new(outline);
        let known = KnownOutline {
            surface,
            outline: Rc::clone(&outline),
        };
        self.outlines.borrow_mut().insert(Rc::clone(server), known);
        Ok(Some(outline))
    }

    fn findings_of(
        &self,
        last_answer: &TimelineEntry,
        entry: &TimelineEntry,
    ) -> Result<Option<[Finding; 2]>> {
        let before = skip_if_damaged(self.finding(last_answer), &mut Vec::new())?.flatten();
        let now = skip_if_damaged(self.finding(entry), &mut Vec::new())?.flatten();
        Ok(before.zip(now).map(<[Finding; 2]>::from))
    }

    /// A change that was recorded keeps its grade and its cause.
    fn recompute_changes(
        &self,
        last_answer: &TimelineEntry,
        before: Digest,
        entry: &TimelineEntry,
        after: Digest,
    ) -> Result<Vec<RecordedChange>> {
        let findings = self.findings_of(last_answer, entry)?;
        let evidence = evidence(&findings);
        let before = self.surface(&last_answer.key, before)?;
        let after = self.surface(&entry.key, after)?;
        let mut changes = Vec::new();
        for change in compare(&before, &after, &entry.key, &ToolOwners::default()) {
            let mut all_recorded = entry.changes.iter();
            let same_item = all_recorded
                .find(|recorded| recorded.kind == change.kind && recorded.name == change.name);
            let cause = match (same_item, &evidence) {
                (Some(recorded), _) => recorded.cause,
                (None, Some(evidence)) => evidence.cause(&change, false),
                (None, None) => Cause::Unwatched,
            };
            let fresh = RecordedChange::new(&entry.key, &change, cause);
            changes.push(match same_item {
                Some(old) if old.before == fresh.before && old.after == fresh.after => old.clone(),
                _ => fresh,
            });
        }
        Ok(changes)
    }
}

fn evidence(findings: &Option<[Finding; 2]>) -> Option<CauseEvidence<'_>> {
    let [before, now] = findings.as_ref()?;
    Some(CauseEvidence {
        before: &before.capture,
        now: &now.capture,
        control: None,
    })
}
