//! What `backfill` and the site say of a package's reconstructed releases.

use std::collections::BTreeMap;

use serde::Serialize;

use super::coverage::{DayCoverage, PastEvent, ReleaseGaps, past_events};
use super::filter::Filter;
use super::steps::{ReleaseStep, StepFigures, reconstructed_steps};
use crate::assess;
use crate::dataset::files::{PastOutcome, Release};
use crate::history::past::PackagePast;
use crate::history::{PastRevision, Revision};

#[derive(Debug, Clone, Serialize)]
pub struct ReleaseFigures {
    pub releases: usize,
    pub started: usize,
    #[serde(flatten)]
    pub steps: StepFigures,
}

impl ReleaseFigures {
    fn of(packages: &[(&[Release], &[ReleaseStep])]) -> Self {
        let releases = packages.iter().flat_map(|(releases, _)| *releases);
        let steps: Vec<Vec<&ReleaseStep>> = packages
            .iter()
            .map(|(_, steps)| steps.iter().collect())
            .collect();
        Self {
            releases: releases.clone().count(),
            started: releases.filter(|it| it.surface.is_some()).count(),
            steps: StepFigures::of(&steps),
        }
    }
}

/// What was reconstructed of one server's package.
#[derive(Serialize)]
pub struct PackageReleases {
    pub figures: ReleaseFigures,
    pub steps: Vec<ReleaseStep>,
    pub releases: Vec<Release>,
    pub side_releases: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub days: Option<DayCoverage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gaps: Option<ReleaseGaps>,
    pub events: Vec<PastEvent>,
}

impl PackageReleases {
    pub fn new(past: PackagePast) -> Self {
        let steps = reconstructed_steps(&past, &Filter::default());
        let versions = past.file.releases.iter().map(|it| it.version.clone());
        Self {
            figures: ReleaseFigures::of(&[(&past.file.releases, &steps)]),
            steps,
            side_releases: versions
                .filter(|it| past.file.is_side_release(it))
                .collect(),
            days: DayCoverage::of(&past.days, &Filter::default()),
            gaps: ReleaseGaps::of(&past.file),
            events: past_events(&past.days),
            releases: past.file.releases,
        }
    }
}

/// The result of `backfill`: each package, and the figures of them all.
#[derive(Serialize)]
pub struct BackfillSummary {
    /// Always true. It tells a script that these figures were not observed.
    pub reconstructed: bool,
    #[serde(flatten)]
    pub figures: ReleaseFigures,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub days: Option<DayCoverage>,
    pub servers: BTreeMap<String, PackageReleases>,
}

impl BackfillSummary {
    pub fn new(servers: BTreeMap<String, PackageReleases>) -> Self {
        let packages: Vec<(&[Release], &[ReleaseStep])> = servers
            .values()
            .map(|package| (package.releases.as_slice(), package.steps.as_slice()))
            .collect();
        Self {
            reconstructed: true,
            figures: ReleaseFigures::of(&packages),
            days: DayCoverage::sum(servers.values().filter_map(|it| it.days.as_ref())),
            servers,
        }
    }
}

/// One release, with what it changed and what its tools cost.
pub struct PastRelease {
    pub release: Release,
    /// Against the last release that started before it. `None` where it would not start itself.
    pub revision: Option<Revision>,
    /// `None` where it would not start, or is a side release.
    pub tokens: Option<usize>,
}

impl PastRelease {
    /// Its revision, if that is a step.
    pub(super) fn step(&self) -> Option<&Revision> {
        self.revision.as_ref().filter(|revision| revision.is_step())
    }
}

pub(super) fn past_releases(past: &PackagePast) -> Vec<PastRelease> {
    let mut revisions: Vec<&Revision> = past.revisions.iter().collect();
    revisions.retain(|revision| !matches!(revision.past, Some(PastRevision::Dependency(_))));
    let mut releases = Vec::new();
    for release in &past.file.releases {
        let version = &release.version;
        let revision = revisions
            .iter()
            .find(|it| it.version.as_ref() == Some(version));
        let surface = past.surfaces.get(version);
        let in_series = surface.filter(|_| !past.file.is_side_release(version));
        releases.push(PastRelease {
            release: release.clone(),
            revision: revision.copied().cloned(),
            tokens: in_series.map(|surface| surface.tools().iter().map(assess::tokens).sum()),
        });
    }
    releases
}

/// How the reconstructed releases of one package, or of several, came out.
#[derive(Clone, Copy, Default, Serialize)]
pub struct ReleaseCounts {
    pub changed: usize,
    pub unchanged: usize,
    /// Side releases, those that could not be reconstructed, and those whose predecessor failed
    /// or was not probed.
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
                None if past.release.outcome() == PastOutcome::Unavailable => counts.failed += 1,
                None => counts.uncompared += 1,
            }
        }
        counts
    }

    pub fn compared(&self) -> usize {
        self.changed + self.unchanged
    }
}
