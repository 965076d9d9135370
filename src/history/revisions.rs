//! The text of what changed: recorded changes joined with the surfaces on either side.

use chrono::NaiveDate;
use serde::Serialize;

use super::{CommittedDataset, Result, Timeline, TimelineEntry};
use crate::assess::ToolOwners;
use crate::dataset::files::{RecordedChange, Release, Releases};
use crate::dataset::layout;
use crate::drift::{Cause, Change, compare};
use crate::surface::mask::{Samples, settle};
use crate::surface::{Digest, Surface};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RevisionKind {
    /// The first answer. Its edits add everything that it served, and are no drift.
    Arrival,
    Change,
    /// The first answer after time off the list.
    Return,
}

/// One step in a server's text.
#[derive(Debug, Clone)]
pub struct Revision {
    pub server: String,
    /// When it was first seen or, if it is reconstructed, published.
    pub date: NaiveDate,
    pub occasion: RevisionKind,
    /// From a past release, not from an observation.
    pub reconstructed: bool,
    pub from_version: Option<String>,
    pub version: Option<String>,
    pub edits: Vec<Edit>,
}

#[derive(Debug, Clone)]
pub struct Edit {
    /// As it was graded and explained at the time.
    pub recorded: RecordedChange,
    /// `None` where toolprint saw it, and kept only hashes.
    pub change: Option<Change>,
}

fn edits(before: Option<&Surface>, after: &Surface, server: &str, cause: Cause) -> Vec<Edit> {
    let mut nothing = Surface::default();
    after
        .parts()
        .for_each(|(kind, _)| nothing.set(kind, Vec::new()));
    let changes = compare(
        before.unwrap_or(&nothing),
        after,
        server,
        &ToolOwners::default(),
    );
    changes
        .into_iter()
        .map(|change| Edit {
            recorded: RecordedChange::new(server, &change, cause),
            change: Some(change),
        })
        .collect()
}

impl CommittedDataset {
    /// Oldest first.
    pub fn revisions(&self, series: &Timeline) -> Result<Vec<Revision>> {
        let mut revisions = Vec::new();
        let mut last: Option<(&TimelineEntry, Option<Surface>)> = None;
        for look in series.looks.iter().filter(|look| look.answered()) {
            let (before, surface) = last.take().unzip();
            let mut surface = surface.flatten();
            let mut found = Vec::new();
            if let Some(digest) = look
                .surface
                .filter(|digest| before.is_none_or(|before| before.surface != Some(*digest)))
            {
                let after = self.surface(&look.key, digest)?;
                found = edits(surface.as_ref(), &after, &look.key, Cause::Unwatched);
                surface = Some(after);
            }
            let has_text_before = before.is_some_and(|before| before.surface.is_some());
            let text_of = |recorded: &RecordedChange| {
                let same = |edit: &&Edit| {
                    (edit.recorded.after, &edit.recorded.name) == (recorded.after, &recorded.name)
                };
                let edit = found
                    .iter()
                    .filter(|edit| edit.recorded.kind == recorded.kind)
                    .find(same);
                Edit {
                    recorded: recorded.clone(),
                    change: edit
                        .and_then(|edit| edit.change.clone())
                        .filter(|_| has_text_before),
                }
            };
            let recorded: Vec<Edit> = look.changes.iter().map(text_of).collect();
            let mut add = |occasion, edits: Vec<Edit>| {
                let version = |look: &TimelineEntry| look.version.as_deref().map(str::to_owned);
                let (server, from_version) = (series.name.clone(), before.and_then(version));
                revisions.push(Revision {
                    server,
                    date: look.date,
                    occasion,
                    reconstructed: false,
                    from_version,
                    version: version(look),
                    edits,
                });
            };
            if !recorded.is_empty() {
                add(RevisionKind::Change, recorded);
            }
            if !has_text_before && look.surface.is_some() {
                add(RevisionKind::Arrival, found);
            } else if look.changes.is_empty() && !found.is_empty() {
                add(RevisionKind::Return, found);
            }
            last = Some((look, surface));
        }
        Ok(revisions)
    }

    /// What `backfill` recorded for this server, under any of its names.
    pub fn releases(&self, series: &Timeline) -> Result<Option<Releases>> {
        let mut names: Vec<&str> = series.looks.iter().rev().map(|look| &*look.key).collect();
        names.dedup();
        for file in [series.name.as_str()]
            .into_iter()
            .chain(names)
            .map(layout::releases)
        {
            if self.bytes(&file)?.is_some() {
                return self.read(&file).map(Some);
            }
        }
        Ok(None)
    }

    pub fn reconstructed(&self, releases: &Releases) -> Result<Vec<Revision>> {
        reconstruct(releases, |digest| {
            self.read(&layout::release_surface(&releases.server, digest))
        })
    }
}

/// One revision for each release that started, oldest first, against the last one before it that did.
pub fn reconstruct<E>(
    releases: &Releases,
    mut read: impl FnMut(Digest) -> std::result::Result<Surface, E>,
) -> std::result::Result<Vec<Revision>, E> {
    let mut revisions = Vec::new();
    let mut last: Option<(&Release, Surface)> = None;
    for release in &releases.releases {
        let Some(digest) = release.surface else {
            continue;
        };
        let mut surface = read(digest)?;
        if let Some((before, known)) = &last {
            let samples = Samples {
                surfaces: vec![surface],
                probes: 1,
            };
            let noon = release
                .probed
                .and_hms_opt(12, 0, 0)
                .unwrap_or_default()
                .and_utc();
            surface = settle(&samples, Some((known, &before.masks)), noon)
                .surface
                .completed_from(known);
        }
        revisions.push(Revision {
            server: releases.server.clone(),
            date: release.published.date_naive(),
            occasion: if last.is_some() {
                RevisionKind::Change
            } else {
                RevisionKind::Arrival
            },
            reconstructed: true,
            from_version: last.as_ref().map(|(before, _)| before.version.clone()),
            version: Some(release.version.clone()),
            edits: edits(
                last.as_ref().map(|(_, known)| known),
                &surface,
                &releases.server,
                Cause::Release,
            ),
        });
        last = Some((release, surface));
    }
    Ok(revisions)
}
