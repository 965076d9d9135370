//! One side of a comparison: the surfaces at a date or at a commit, each under its latest name.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::{CommittedDataset, Result};
use crate::dataset::DatasetReader;
use crate::dataset::files::{Baseline, BaselineEntry};
use crate::dataset::identity::{Renames, ServerNames};
use crate::surface::Surface;

pub type SideOfComparison = BTreeMap<String, VersionedSurface>;

pub struct VersionedSurface {
    pub surface: Surface,
    pub version: Option<String>,
}

impl From<&BaselineEntry> for VersionedSurface {
    fn from(entry: &BaselineEntry) -> Self {
        Self {
            surface: entry.surface.clone(),
            version: entry.version.clone(),
        }
    }
}

impl CommittedDataset {
    /// A server's last answer with this version, and its date.
    pub fn last_served_as(
        &self,
        names: &ServerNames,
        version: &str,
    ) -> Result<Option<(NaiveDate, VersionedSurface)>> {
        let timelines = self.history()?.servers;
        let Some(timeline) = timelines.iter().find(|one| names.contains(&one.name)) else {
            return Ok(None);
        };
        for entry in timeline.entries.iter().rev() {
            if let Some(digest) = entry.surface
                && entry.version.as_deref() == Some(version)
            {
                let surface = self.surface(&entry.key, digest)?;
                let version = Some(version.to_owned());
                return Ok(Some((entry.date, VersionedSurface { surface, version })));
            }
        }
        Ok(None)
    }

    /// What each server had last served by the end of a date.
    pub fn served_on(&self, date: NaiveDate) -> Result<SideOfComparison> {
        let mut served = SideOfComparison::new();
        for timeline in self.history()?.servers {
            let last_answer = timeline
                .entries
                .iter()
                .rfind(|entry| entry.date <= date && entry.surface.is_some());
            if let Some(entry) = last_answer
                && let Some(digest) = entry.surface
            {
                let surface = self.surface(&entry.key, digest)?;
                let version = entry.version.as_deref().map(str::to_owned);
                served.insert(timeline.name.clone(), VersionedSurface { surface, version });
            }
        }
        Ok(served)
    }
}

/// What a baseline approves.
pub fn approved_in(baseline: Baseline, renames: &Renames) -> SideOfComparison {
    let mut entries: Vec<_> = baseline.servers.iter().collect();
    // Where `was` was added late, two entries are one server. The later one wins.
    entries.sort_by_key(|(_, entry)| entry.observed);
    let mut approved = SideOfComparison::new();
    for (key, entry) in entries {
        approved.insert(
            renames.latest_name_of_entry(&baseline, key).to_owned(),
            entry.into(),
        );
    }
    approved
}
