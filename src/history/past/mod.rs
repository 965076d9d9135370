//! Reads what `backfill` reconstructed. None of it is an observation.
//!
//! - `answer` compares two stored answers, with what varies masked.
//! - `calendar` derives each past day, and how it is known, from a package's probes.
//! - `series` makes a revision of each release and of each change between releases, and decides
//!   what a step is.
//! - `timelines` turns every package's days into a history that `analysis` can count.

mod answer;
mod calendar;
mod series;
mod timelines;

use std::collections::BTreeMap;
use std::rc::Rc;

pub use answer::PastAnswers;
pub use calendar::PastDay;
pub use timelines::PastHistory;

use super::revisions::{PastRevision, Revision, RevisionKind};
use crate::dataset::DatasetReader;
use crate::dataset::files::Releases;
use crate::surface::Surface;

/// All that was reconstructed of one package.
pub struct PackagePast {
    pub file: Releases,
    /// Oldest first. Empty unless `backfill --daily` has been run.
    pub days: Vec<PastDay>,
    /// Oldest first.
    pub revisions: Vec<Revision>,
    /// By version, what each release that started served on its own day.
    pub surfaces: BTreeMap<String, Rc<Surface>>,
}

impl PackagePast {
    pub fn read<D: DatasetReader>(dataset: &D, file: Releases) -> Result<Self, D::Error> {
        let answers = PastAnswers::new(dataset, &file);
        let days = match file.daily.last() {
            Some(record) => calendar::past_days(&answers, record)?,
            None => Vec::new(),
        };
        let revisions = series::reconstruct(&answers, &file, &days)?;
        let mut surfaces = BTreeMap::new();
        for release in &file.releases {
            if let Some(answer) = answers.of_release(release)? {
                surfaces.insert(release.version.clone(), answer.surface);
            }
        }
        Ok(Self {
            file,
            days,
            revisions,
            surfaces,
        })
    }

    /// What each day changed, whatever the cause, as a daily `check` would have recorded it.
    pub fn revisions_by_day(&self) -> Vec<Revision> {
        let days = self.days.iter().filter(|day| !day.edits.is_empty());
        let revisions = days.map(|day| Revision {
            server: self.file.server.clone(),
            date: day.date,
            occasion: RevisionKind::Change,
            past: Some(PastRevision::Uncompared),
            from_version: day.from_version.clone(),
            version: Some(day.version.clone()),
            edits: day.edits.clone(),
        });
        revisions.collect()
    }
}
