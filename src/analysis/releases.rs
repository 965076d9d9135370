//! What a package's reconstructed releases changed. None of this enters a daily rate.

use serde::Serialize;

use super::stats::Share;
use crate::dataset::files::{Release, Releases};
use crate::drift::Change;
use crate::history::Revision;

/// A version such as 2026.7.4 is a date, and its last number promises nothing.
const FIRST_CALENDAR_MAJOR: u64 = 1000;

/// One release against the one published just before it. Both started.
#[derive(Debug, Clone, Serialize)]
pub struct ReleaseStep {
    pub from: String,
    pub to: String,
    pub is_patch: bool,
    pub changes: usize,
    pub breaks_schema: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct ReleaseFigures {
    pub releases: usize,
    pub started: usize,
    /// Steps that changed a definition, of all steps.
    pub changed: Share,
    pub broke_schema: Share,
    pub patches_changed: Share,
    pub patches_broke_schema: Share,
}

/// Across a release that did not start, nobody can say which one made a change, so that is no step.
pub fn steps(releases: &Releases, revisions: &[Revision]) -> Vec<ReleaseStep> {
    let step = |revision: &Revision| {
        let (from, to) = revision
            .from_version
            .clone()
            .zip(revision.version.clone())?;
        releases
            .releases
            .iter()
            .find(|release| release.version == to && release.follows.as_ref() == Some(&from))?;
        let breaks_schema = revision
            .edits
            .iter()
            .flat_map(|edit| &edit.change)
            .any(Change::breaks_schema);
        Some(ReleaseStep {
            is_patch: is_patch(&from, &to),
            from,
            to,
            changes: revision.edits.len(),
            breaks_schema,
        })
    };
    revisions.iter().filter_map(step).collect()
}

fn is_patch(from: &str, to: &str) -> bool {
    semver::Version::parse(from)
        .ok()
        .zip(semver::Version::parse(to).ok())
        .is_some_and(|(from, to)| {
            (from.major, from.minor) == (to.major, to.minor)
                && to.patch > from.patch
                && to.major < FIRST_CALENDAR_MAJOR
        })
}

impl ReleaseFigures {
    pub fn of(releases: &[Release], steps: &[ReleaseStep]) -> Self {
        let share = |patches_only: bool, counts: fn(&&ReleaseStep) -> bool| {
            let among = || steps.iter().filter(|step| step.is_patch || !patches_only);
            Share::new(among().filter(counts).count(), among().count())
        };
        Self {
            releases: releases.len(),
            started: releases
                .iter()
                .filter(|release| release.surface.is_some())
                .count(),
            changed: share(false, |step| step.changes > 0),
            broke_schema: share(false, |step| step.breaks_schema),
            patches_changed: share(true, |step| step.changes > 0),
            patches_broke_schema: share(true, |step| step.breaks_schema),
        }
    }
}
