//! Reads from git what a timeline does not hold: the text of changes, and the sizes of surfaces.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::missed::MissedChanges;
use super::rates::Analysis;
use super::sizes::{SurfaceSize, SurfaceSizes};
use crate::dataset::DatasetReader;
use crate::history::past::{PackagePast, PastHistory};
use crate::history::{CommittedDataset, Edit, History, Result, Revision, RevisionKind, Timeline};

/// What an analysis was counted from.
pub enum Records {
    Observed(History),
    Reconstructed(PastHistory),
}

/// By server, each change with its text and the date on which it is counted.
pub type DatedEdits = BTreeMap<String, Vec<(NaiveDate, Edit)>>;

impl Records {
    pub fn history(&self) -> &History {
        match self {
            Self::Observed(history) => history,
            Self::Reconstructed(past) => &past.history,
        }
    }

    /// Every tier that a server has been in.
    pub fn tiers(&self) -> impl Iterator<Item = Option<&str>> {
        let entries = self.history().servers.iter().flat_map(|it| &it.entries);
        let past = match self {
            Self::Observed(_) => None,
            Self::Reconstructed(past) => Some(past),
        };
        let of_packages = past.into_iter().flat_map(|past| {
            let names = past.packages.keys();
            names.map(|name| past.tiers.get(name).map(AsRef::as_ref))
        });
        entries.map(|it| it.tier.as_deref()).chain(of_packages)
    }

    /// The revisions behind the days of one timeline.
    fn revisions(&self, dataset: &CommittedDataset, timeline: &Timeline) -> Result<Vec<Revision>> {
        let Self::Reconstructed(past) = self else {
            return dataset.revisions(timeline);
        };
        let package = past.packages.get(&timeline.name);
        Ok(package
            .map(PackagePast::revisions_by_day)
            .unwrap_or_default())
    }

    pub fn missed_changes(
        &self,
        dataset: &CommittedDataset,
        analysis: &Analysis,
    ) -> Result<MissedChanges> {
        let mut missed = MissedChanges::default();
        for timeline in &self.history().servers {
            if let Some(server) = analysis.servers.get(timeline.name.as_str())
                && server.figures.changes > 0
            {
                missed.add_server(&server.days, &self.revisions(dataset, timeline)?);
            }
        }
        Ok(missed)
    }

    pub fn edits(&self, dataset: &CommittedDataset) -> Result<DatedEdits> {
        let mut by_server = DatedEdits::new();
        for timeline in &self.history().servers {
            let dated = by_server.entry(timeline.name.clone()).or_default();
            for revision in self.revisions(dataset, timeline)? {
                if revision.occasion == RevisionKind::Change {
                    dated.extend(revision.edits.into_iter().map(|it| (revision.date, it)));
                }
            }
        }
        Ok(by_server)
    }

    /// Each server's size at its first answer, and at each answer with another surface.
    pub fn sizes(&self, dataset: &CommittedDataset) -> Result<SurfaceSizes> {
        let mut sizes = SurfaceSizes::new();
        match self {
            Self::Observed(history) => {
                for timeline in &history.servers {
                    sizes.insert(timeline.name.clone(), observed_sizes(dataset, timeline)?);
                }
            }
            Self::Reconstructed(past) => {
                for (name, package) in &past.packages {
                    sizes.insert(name.clone(), reconstructed_sizes(package));
                }
            }
        }
        Ok(sizes)
    }
}

fn observed_sizes(dataset: &CommittedDataset, timeline: &Timeline) -> Result<Vec<SurfaceSize>> {
    let mut sizes = Vec::new();
    let mut last_digest = None;
    for entry in &timeline.entries {
        if let Some(digest) = entry.surface
            && last_digest != Some(digest)
        {
            let surface = dataset.surface(&entry.key, digest)?;
            sizes.push(SurfaceSize::of(
                entry.date,
                entry.version.as_deref(),
                &surface,
            ));
            last_digest = Some(digest);
        }
    }
    Ok(sizes)
}

fn reconstructed_sizes(package: &PackagePast) -> Vec<SurfaceSize> {
    let mut sizes = Vec::new();
    for day in &package.days {
        if let Some(surface) = &day.surface
            && (sizes.is_empty() || !day.edits.is_empty())
        {
            sizes.push(SurfaceSize::of(day.date, Some(&day.version), surface));
        }
    }
    sizes
}
