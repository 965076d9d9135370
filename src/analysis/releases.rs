//! What a package's reconstructed releases changed. None of this enters a daily rate.
//!
//! A *step* is a release together with the one published just before it, where both started. A
//! difference across a missing or failed release is not a step, because either release may have
//! made it.

use std::collections::BTreeMap;

use semver::Version;
use serde::Serialize;

use super::counts::distinct_impacts;
use super::stats::Share;
use crate::assess;
use crate::dataset::files::{Release, Releases};
use crate::drift::{Change, Impact, Impacts};
use crate::history::Revision;
use crate::surface::{Item, Kind};

/// A version such as 2026.7.4 is a date, so its last number does not mean a patch.
const FIRST_CALENDAR_MAJOR: u64 = 1000;

#[derive(Debug, Clone, Serialize)]
pub struct ReleaseStep {
    pub from: String,
    pub to: String,
    pub is_patch: bool,
    pub changes: usize,
    /// Those of all its changes.
    pub impacts: Impacts,
    /// A schema accepts or promises less, whether or not a sensible call is affected.
    pub breaks_schema: bool,
}

impl ReleaseStep {
    fn is_breaking(&self) -> bool {
        self.impacts.contains(Impact::Breaking)
    }
}

/// The steps among the `revisions` that were reconstructed from `releases`.
pub fn steps(releases: &Releases, revisions: &[Revision]) -> Vec<ReleaseStep> {
    revisions
        .iter()
        .filter_map(|revision| as_step(revision, &releases.releases))
        .collect()
}

fn as_step(revision: &Revision, releases: &[Release]) -> Option<ReleaseStep> {
    let from = revision.from_version.as_ref()?;
    let to = revision.version.as_ref()?;
    let are_consecutive = releases
        .iter()
        .any(|release| release.version == *to && release.follows.as_ref() == Some(from));
    if !are_consecutive {
        return None;
    }
    Some(ReleaseStep {
        from: from.clone(),
        to: to.clone(),
        is_patch: is_patch(from, to),
        changes: revision.edits.len(),
        impacts: distinct_impacts(revision),
        breaks_schema: changes_in(revision).any(Change::breaks_schema),
    })
}

fn changes_in(revision: &Revision) -> impl Iterator<Item = &Change> {
    let edits = revision.edits.iter();
    edits.filter_map(|edit| edit.change.as_ref())
}

fn is_patch(from: &str, to: &str) -> bool {
    let (Ok(from), Ok(to)) = (Version::parse(from), Version::parse(to)) else {
        return false;
    };
    let is_same_minor = from.major == to.major && from.minor == to.minor;
    let is_calendar_version = to.major >= FIRST_CALENDAR_MAJOR;
    is_same_minor && to.patch > from.patch && !is_calendar_version
}

#[derive(Debug, Clone, Serialize)]
pub struct ReleaseFigures {
    pub releases: usize,
    pub started: usize,
    /// Steps that changed a definition, out of all steps.
    pub changed: Share,
    /// Steps with the impact `breaking`, which includes removed and renamed tools.
    pub breaking: Share,
    pub broke_schema: Share,
    /// Patch steps that changed a definition, out of all patch steps.
    pub patches_changed: Share,
    pub patches_breaking: Share,
    pub patches_broke_schema: Share,
    /// A step counts once under each of its impacts.
    pub by_impact: BTreeMap<Impact, usize>,
}

impl ReleaseFigures {
    pub fn of(releases: &[Release], steps: &[ReleaseStep]) -> Self {
        let started = releases.iter().filter(|release| release.surface.is_some());
        let all: Vec<&ReleaseStep> = steps.iter().collect();
        let patches: Vec<&ReleaseStep> = steps.iter().filter(|step| step.is_patch).collect();
        let mut by_impact = BTreeMap::new();
        for impact in steps.iter().flat_map(|step| step.impacts.iter()) {
            *by_impact.entry(impact).or_default() += 1;
        }
        Self {
            releases: releases.len(),
            started: started.count(),
            changed: share_of(&all, |step| step.changes > 0),
            breaking: share_of(&all, ReleaseStep::is_breaking),
            broke_schema: share_of(&all, |step| step.breaks_schema),
            patches_changed: share_of(&patches, |step| step.changes > 0),
            patches_breaking: share_of(&patches, ReleaseStep::is_breaking),
            patches_broke_schema: share_of(&patches, |step| step.breaks_schema),
            by_impact,
        }
    }
}

fn share_of(steps: &[&ReleaseStep], is_counted: fn(&ReleaseStep) -> bool) -> Share {
    let count = steps.iter().filter(|step| is_counted(step)).count();
    Share::new(count, steps.len())
}

/// The reconstructed releases of one server's package.
#[derive(Serialize)]
pub struct PackageReleases {
    pub figures: ReleaseFigures,
    pub steps: Vec<ReleaseStep>,
    pub releases: Vec<Release>,
}

/// The result of `backfill`: each package, and the figures of them all.
#[derive(Serialize)]
pub struct BackfillSummary {
    /// Always true. It tells a script that these figures were not observed.
    pub reconstructed: bool,
    #[serde(flatten)]
    pub figures: ReleaseFigures,
    pub servers: BTreeMap<String, PackageReleases>,
}

impl BackfillSummary {
    pub fn new(servers: BTreeMap<String, PackageReleases>) -> Self {
        let mut releases = Vec::new();
        let mut steps = Vec::new();
        for package in servers.values() {
            releases.extend_from_slice(&package.releases);
            steps.extend_from_slice(&package.steps);
        }
        Self {
            reconstructed: true,
            figures: ReleaseFigures::of(&releases, &steps),
            servers,
        }
    }
}

/// One release, with what it changed and what its tools cost.
pub struct PastRelease {
    pub release: Release,
    /// Against the last release that started before it. `None` where it would not start itself.
    pub revision: Option<Revision>,
    /// `None` where it would not start.
    pub tokens: Option<usize>,
    is_step: bool,
}

impl PastRelease {
    /// Its revision, if that is a step.
    pub(super) fn step(&self) -> Option<&Revision> {
        self.revision.as_ref().filter(|_| self.is_step)
    }
}

/// `revisions` has one revision for each release that started, in the same order.
pub(super) fn past_releases(releases: Releases, revisions: Vec<Revision>) -> Vec<PastRelease> {
    let steps = steps(&releases, &revisions);
    let mut revisions = revisions.into_iter();
    // The earliest revision adds every definition, so a running total is each release's cost.
    let mut tokens = 0;
    let mut past = Vec::new();
    for release in releases.releases {
        let has_started = release.surface.is_some();
        let revision = if has_started { revisions.next() } else { None };
        if let Some(revision) = &revision {
            tokens = tokens_after(revision, tokens);
        }
        past.push(PastRelease {
            is_step: steps.iter().any(|step| step.to == release.version),
            tokens: revision.is_some().then_some(tokens),
            release,
            revision,
        });
    }
    past
}

fn tokens_after(revision: &Revision, tokens_before: usize) -> usize {
    let mut tokens = tokens_before;
    for change in changes_in(revision) {
        tokens += tool_tokens(change.after.as_ref());
        tokens = tokens.saturating_sub(tool_tokens(change.before.as_ref()));
    }
    tokens
}

fn tool_tokens(item: Option<&Item>) -> usize {
    match item {
        Some(item) if item.kind() == Kind::Tool => assess::tokens(item),
        _ => 0,
    }
}

/// How the reconstructed releases of one package, or of several, came out.
#[derive(Clone, Copy, Default)]
pub struct ReleaseCounts {
    pub changed: usize,
    pub unchanged: usize,
    /// Releases that started, but whose predecessor failed or was not probed.
    pub uncompared: usize,
    pub failed: usize,
}

impl ReleaseCounts {
    pub(super) fn of<'a>(releases: impl IntoIterator<Item = &'a PastRelease>) -> Self {
        let mut counts = Self::default();
        for past in releases {
            match past.step() {
                Some(step) if step.edits.is_empty() => counts.unchanged += 1,
                Some(_) => counts.changed += 1,
                None if past.revision.is_some() => counts.uncompared += 1,
                None => counts.failed += 1,
            }
        }
        counts
    }

    pub fn compared(&self) -> usize {
        self.changed + self.unchanged
    }
}
