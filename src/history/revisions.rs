//! The text of what changed: recorded changes, joined with the surfaces on either side of them.

use chrono::NaiveDate;
use serde::Serialize;

use super::timeline::{Timeline, TimelineEntry};
use super::{CommittedDataset, Result};
use crate::assess::ToolOwners;
use crate::dataset::DatasetReader;
use crate::dataset::files::{Attribution, RecordedChange, Releases};
use crate::drift::{Cause, Change, Impacts, compare, rule};
use crate::surface::Surface;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RevisionKind {
    /// The first answer. Its edits add everything that it served, and are not drift.
    Arrival,
    Change,
    /// The first answer after some time off the list.
    Return,
}

/// One move in the history of a server's text.
#[derive(Debug, Clone)]
pub struct Revision {
    pub server: String,
    /// When it was first seen or, if it is reconstructed, when it was published.
    pub date: NaiveDate,
    pub occasion: RevisionKind,
    /// `None` where it was observed.
    pub past: Option<PastRevision>,
    pub from_version: Option<String>,
    pub version: Option<String>,
    pub edits: Vec<Edit>,
}

/// What a reconstructed revision stands for.
#[derive(Debug, Clone)]
pub enum PastRevision {
    /// A release, against the one before it in the series.
    Step,
    /// A release whose predecessor did not start, or was not probed.
    Uncompared,
    /// A release that was never the latest.
    Side,
    /// What a dependency changed on one day, with no release.
    Dependency(Option<Attribution>),
}

impl Revision {
    pub fn is_reconstructed(&self) -> bool {
        self.past.is_some()
    }

    /// Keeps only the record of each edit, which takes far less memory.
    pub fn drop_text(&mut self) {
        for edit in &mut self.edits {
            edit.change = None;
        }
    }

    /// Whether it leads from one release to the next.
    pub fn is_step(&self) -> bool {
        match &self.past {
            Some(past) => matches!(past, PastRevision::Step),
            None => self.occasion == RevisionKind::Change && self.from_version != self.version,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Edit {
    /// The change as it was graded and explained at the time.
    pub recorded: RecordedChange,
    /// `None` where only hashes of the earlier text were kept.
    pub change: Option<Change>,
}

/// With no earlier surface, every item is an addition.
pub(super) fn edits_between(
    before: Option<&Surface>,
    after: &Surface,
    server: &str,
    cause: Cause,
) -> Vec<Edit> {
    let mut empty = Surface::default();
    for (kind, _) in after.parts() {
        empty.set(kind, Vec::new());
    }
    let mut edits = Vec::new();
    for change in compare(
        before.unwrap_or(&empty),
        after,
        server,
        &ToolOwners::default(),
    ) {
        let recorded = RecordedChange::new(server, &change, cause);
        edits.push(Edit {
            recorded,
            change: Some(change),
        });
    }
    edits
}

/// Finds the text of a recorded change among the edits between two stored surfaces.
fn with_text(recorded: &RecordedChange, from_surfaces: &[Edit]) -> Edit {
    let mut changes = from_surfaces.iter().filter_map(|edit| edit.change.as_ref());
    let change = changes.find(|change| recorded.describes(change));
    Edit {
        recorded: recorded.clone(),
        change: change.map(|change| recorded.with_its_context(change)),
    }
}

/// The revisions that one answer makes. `from_surfaces` is how its surface differs from the last.
fn revisions_of_answer(
    server: &str,
    previous: Option<&TimelineEntry>,
    entry: &TimelineEntry,
    from_surfaces: Vec<Edit>,
) -> Vec<Revision> {
    let version_of = |entry: &TimelineEntry| entry.version.as_deref().map(str::to_owned);
    let revision = |occasion, edits| Revision {
        server: server.to_owned(),
        date: entry.date,
        occasion,
        past: None,
        from_version: previous.and_then(version_of),
        version: version_of(entry),
        edits,
    };
    let has_earlier_text = previous.is_some_and(|previous| previous.surface.is_some());

    let mut revisions = Vec::new();
    if !entry.changes.is_empty() {
        let texts = if has_earlier_text {
            from_surfaces.as_slice()
        } else {
            &[]
        };
        let edits = entry
            .changes
            .iter()
            .map(|recorded| with_text(recorded, texts))
            .collect();
        revisions.push(revision(RevisionKind::Change, edits));
    }
    if !has_earlier_text && entry.surface.is_some() {
        revisions.push(revision(RevisionKind::Arrival, from_surfaces));
    } else if entry.changes.is_empty() && !from_surfaces.is_empty() {
        revisions.push(revision(RevisionKind::Return, from_surfaces));
    }
    revisions
}

impl CommittedDataset {
    /// A server's observed revisions, oldest first.
    pub fn revisions(&self, timeline: &Timeline) -> Result<Vec<Revision>> {
        let mut revisions = Vec::new();
        let mut previous: Option<&TimelineEntry> = None;
        let mut last_surface: Option<Surface> = None;
        for entry in timeline.answers() {
            let mut edits = Vec::new();
            if let Some(digest) = entry.surface
                && previous.and_then(|previous| previous.surface) != Some(digest)
            {
                let surface = self.surface(&entry.key, digest)?;
                edits = edits_between(
                    last_surface.as_ref(),
                    &surface,
                    &entry.key,
                    Cause::Unwatched,
                );
                last_surface = Some(surface);
            }
            revisions.extend(revisions_of_answer(&timeline.name, previous, entry, edits));
            previous = Some(entry);
        }
        Ok(revisions)
    }

    /// What `backfill` recorded for this server, under any of its names.
    pub fn releases(&self, timeline: &Timeline) -> Result<Option<Releases>> {
        self.releases_of(&timeline.names())
    }
}

impl CommittedDataset {
    /// Works out the impacts of changes that were recorded without them.
    /// `previous` is the answer that the entry's changes were found against.
    pub(super) fn add_missing_impacts(
        &self,
        entry: &mut TimelineEntry,
        previous: Option<&TimelineEntry>,
    ) {
        if entry
            .changes
            .iter()
            .all(|recorded| !recorded.impacts.is_empty())
        {
            return;
        }
        let changes = previous
            .and_then(|previous| self.changes_between(previous, entry))
            .unwrap_or_default();
        for recorded in entry
            .changes
            .iter_mut()
            .filter(|recorded| recorded.impacts.is_empty())
        {
            recorded.impacts = match changes.iter().find(|change| recorded.describes(change)) {
                Some(change) => recorded.with_its_context(change).impacts(),
                None => usual_impacts(recorded),
            };
        }
    }

    /// `None` where a surface is not stored or cannot be read. That must not cost the rates.
    fn changes_between(
        &self,
        previous: &TimelineEntry,
        entry: &TimelineEntry,
    ) -> Option<Vec<Change>> {
        let before = self.surface(&previous.key, previous.surface?).ok()?;
        let after = self.surface(&entry.key, entry.surface?).ok()?;
        Some(compare(&before, &after, &entry.key, &ToolOwners::default()))
    }
}

/// Without the text, each rule that fired stands for its usual impact.
fn usual_impacts(recorded: &RecordedChange) -> Impacts {
    recorded
        .rules
        .iter()
        .filter_map(|id| rule(id))
        .map(|rule| rule.impact)
        .collect()
}
