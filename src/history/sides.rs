//! One side of a comparison: the surfaces at a date or at a commit, each under its latest name.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::{CommittedDataset, Result};
use crate::dataset::DatasetReader;
use crate::dataset::files::Baseline;
use crate::dataset::identity::Renames;
use crate::surface::Surface;

pub type SurfacesByServer = BTreeMap<String, Surface>;

impl CommittedDataset {
    /// What each server had last served by the end of a date.
    pub fn served_on(&self, date: NaiveDate) -> Result<SurfacesByServer> {
        let mut served = SurfacesByServer::new();
        for timeline in self.history()?.servers {
            let last_answer = timeline
                .entries
                .iter()
                .rfind(|entry| entry.date <= date && entry.surface.is_some());
            if let Some(entry) = last_answer
                && let Some(digest) = entry.surface
            {
                served.insert(timeline.name.clone(), self.surface(&entry.key, digest)?);
            }
        }
        Ok(served)
    }
}

/// What a baseline approves.
pub fn approved_in(baseline: Baseline, renames: &Renames) -> SurfacesByServer {
    let mut entries: Vec<_> = baseline.servers.into_iter().collect();
    // Where `was` was added late, two entries are one server. The later one wins.
    entries.sort_by_key(|(_, entry)| entry.observed);
    let mut approved = SurfacesByServer::new();
    for (key, entry) in entries {
        approved.insert(
            renames.latest_name(&key, entry.observed).to_owned(),
            entry.surface,
        );
    }
    approved
}
