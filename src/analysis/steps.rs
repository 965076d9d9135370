//! Steps from one release to the next, and how often they change or break something.
//!
//! `history` decides what a step is. Every figure about steps, in any command, is counted here.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;

use super::filter::Filter;
use super::stats::{ClusterCounts, Share};
use crate::dataset::files::{RecordedChange, version_numbers};
use crate::drift::{Impact, Impacts, rules};
use crate::history::past::PackagePast;

/// Which number of the version rose.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum StepKind {
    Patch,
    Minor,
    Major,
    /// A calendar version, a downgrade, or any other that is not three numbers.
    Other,
}

impl StepKind {
    fn between(from: &str, to: &str) -> Self {
        match (version_numbers(from), version_numbers(to)) {
            (Some(from), Some(to)) if to <= from => Self::Other,
            (Some(from), Some(to)) if to[0] > from[0] => Self::Major,
            (Some(from), Some(to)) if to[1] > from[1] => Self::Minor,
            (Some(_), Some(_)) => Self::Patch,
            _ => Self::Other,
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct ReleaseStep {
    pub date: NaiveDate,
    pub from: String,
    pub to: String,
    pub kind: StepKind,
    pub is_patch: bool,
    pub changes: usize,
    /// Those of all its changes.
    pub impacts: Impacts,
    /// A schema accepts or promises less, whether or not a sensible call is affected.
    pub breaks_schema: bool,
    /// The fewest releases between the two that the registry lacks. Null where that is not known.
    pub missing: Option<usize>,
}

impl ReleaseStep {
    pub(super) fn new(date: NaiveDate, from: &str, to: &str, changes: &[&RecordedChange]) -> Self {
        let kind = StepKind::between(from, to);
        let mut fired = changes.iter().flat_map(|change| &change.rules);
        let schema_breaks = [rules::INPUT_BREAKING.id, rules::OUTPUT_BREAKING.id];
        Self {
            date,
            from: from.to_owned(),
            to: to.to_owned(),
            kind,
            is_patch: kind == StepKind::Patch,
            changes: changes.len(),
            impacts: changes.iter().flat_map(|it| it.impacts.iter()).collect(),
            breaks_schema: fired.any(|id| schema_breaks.contains(&id.as_str())),
            missing: None,
        }
    }

    pub fn has_changes(&self) -> bool {
        self.changes > 0
    }

    pub fn is_breaking(&self) -> bool {
        self.impacts.contains(Impact::Breaking)
    }

    pub(super) fn has_gap(&self) -> bool {
        self.missing.is_some_and(|missing| missing > 0)
    }
}

/// The steps on the dates that the filter admits, each with the changes that it admits.
pub(super) fn reconstructed_steps(past: &PackagePast, filter: &Filter) -> Vec<ReleaseStep> {
    let mut steps = Vec::new();
    for revision in &past.revisions {
        if revision.is_step()
            && filter.admits_date(revision.date)
            && let (Some(from), Some(to)) = (&revision.from_version, &revision.version)
        {
            let mut changes: Vec<_> = revision.edits.iter().map(|it| &it.recorded).collect();
            changes.retain(|change| filter.admits_change(change));
            let mut step = ReleaseStep::new(revision.date, from, to, &changes);
            let listing = past.file.listing.as_ref();
            step.missing = listing.and_then(|listing| listing.missing_between(from, to));
            steps.push(step);
        }
    }
    steps
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct StepFigures {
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
    pub by_step: BTreeMap<StepKind, StepShares>,
    /// Without the steps that are known to span a release which the registry lacks.
    pub without_gaps: StepShares,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct StepShares {
    pub changed: Share,
    pub breaking: Share,
}

/// Each package's steps.
type Packages<'a> = [Vec<&'a ReleaseStep>];

impl StepFigures {
    pub(super) fn of(packages: &Packages) -> Self {
        let mut by_impact = BTreeMap::new();
        let mut by_step = BTreeMap::new();
        for step in packages.iter().flatten() {
            for impact in step.impacts.iter() {
                *by_impact.entry(impact).or_default() += 1;
            }
            by_step
                .entry(step.kind)
                .or_insert_with(|| StepShares::among(packages, |it| it.kind == step.kind));
        }
        let all = StepShares::among(packages, |_| true);
        let patches = by_step.get(&StepKind::Patch).cloned().unwrap_or_default();
        Self {
            changed: all.changed,
            breaking: all.breaking,
            broke_schema: share(packages, |_| true, |step| step.breaks_schema),
            patches_changed: patches.changed,
            patches_breaking: patches.breaking,
            patches_broke_schema: share(packages, |it| it.is_patch, |it| it.breaks_schema),
            by_impact,
            by_step,
            without_gaps: StepShares::among(packages, |step| !step.has_gap()),
        }
    }
}

impl StepShares {
    fn among(packages: &Packages, is_among: impl Fn(&ReleaseStep) -> bool) -> Self {
        Self {
            changed: share(packages, &is_among, ReleaseStep::has_changes),
            breaking: share(packages, &is_among, ReleaseStep::is_breaking),
        }
    }
}

fn share(
    packages: &Packages,
    is_among: impl Fn(&ReleaseStep) -> bool,
    is_counted: fn(&ReleaseStep) -> bool,
) -> Share {
    let mut clusters = Vec::new();
    for steps in packages {
        let among = steps.iter().filter(|step| is_among(step));
        clusters.push(ClusterCounts {
            count: among.clone().filter(|step| is_counted(step)).count(),
            of: among.count(),
        });
    }
    Share::clustered(&clusters)
}
