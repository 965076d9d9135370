//! A side of a comparison that was recorded earlier, and how a release is found in the dataset.

use chrono::{DateTime, NaiveDate, NaiveTime, Utc};

use super::answers::SideAnswers;
use crate::analysis::{StoredVersion, VersionSource};
use crate::dataset::files::{Release, Releases};
use crate::dataset::identity::ServerNames;
use crate::dataset::{Dataset, DatasetError, DatasetReader};
use crate::history::sides::VersionedSurface;
use crate::history::{CommittedDataset, HistoryError};
use crate::surface::Surface;
use crate::watchlist::Entry;

/// How a side's surface was obtained.
#[derive(Clone, Copy, PartialEq)]
pub enum SideOrigin {
    /// A package, installed just now.
    Installed,
    Image,
    Endpoint,
    WorkingCopy {
        /// The file that gave its version. Without one, the server's own report did.
        manifest: Option<&'static str>,
    },
    Reconstructed {
        dependencies_as_of: NaiveDate,
        /// The watchlist's entry has been edited since, in more than its version.
        has_other_entry: bool,
    },
    Observed(NaiveDate),
    /// A file, a date or a commit.
    Saved,
}

pub struct StoredSide {
    pub(super) answers: SideAnswers,
    pub(super) version: Option<String>,
    pub(super) origin: SideOrigin,
}

impl StoredSide {
    pub fn of_saved(saved: VersionedSurface, now: DateTime<Utc>) -> Self {
        Self {
            answers: SideAnswers::stored(saved.surface, Vec::new(), now),
            version: saved.version,
            origin: SideOrigin::Saved,
        }
    }

    /// `None` for a release that did not start.
    pub(super) fn of_release(
        dataset: &Dataset,
        file: &Releases,
        release: &Release,
        entry: Option<&Entry>,
    ) -> Result<Option<Self>, DatasetError> {
        let Some(digest) = release.surface else {
            return Ok(None);
        };
        let surface = dataset.release_surface(file, digest)?;
        let versions = file.releases.iter().map(|other| other.version.as_str());
        let has_other_entry =
            entry.is_some_and(|entry| !entry.had_digest(release.capture.entry, versions));
        Ok(Some(Self::reconstructed(release, surface, has_other_entry)))
    }

    fn reconstructed(release: &Release, surface: Surface, has_other_entry: bool) -> Self {
        Self {
            answers: SideAnswers::stored(surface, release.masks.clone(), noon(release.probed)),
            version: Some(release.version.clone()),
            origin: SideOrigin::Reconstructed {
                dependencies_as_of: release.dependencies_as_of.date_naive(),
                has_other_entry,
            },
        }
    }

    /// For a comparison with another stored side, in which today's entry plays no part.
    pub(super) fn of_version(stored: &StoredVersion) -> Self {
        let surface = Surface::clone(&stored.surface);
        match stored.source {
            VersionSource::Reconstructed { release, .. } => {
                Self::reconstructed(release, surface, false)
            }
            VersionSource::Observed(date) => {
                let version = Some(stored.version.to_owned());
                Self::of_observed(VersionedSurface { surface, version }, date)
            }
        }
    }

    pub(super) fn of_observed(observed: VersionedSurface, date: NaiveDate) -> Self {
        Self {
            origin: SideOrigin::Observed(date),
            ..Self::of_saved(observed, noon(date))
        }
    }
}

fn noon(date: NaiveDate) -> DateTime<Utc> {
    date.and_time(NaiveTime::MIN).and_utc() + chrono::TimeDelta::hours(12)
}

/// Looks among the reconstructed releases, then in the baseline, and then in the committed days.
/// `analysis` chooses the surface of a [`StoredVersion`] in the same order.
pub fn find_release<E>(
    dataset: &Dataset,
    names: &ServerNames,
    entry: Option<&Entry>,
    version: &str,
) -> Result<Option<StoredSide>, E>
where
    E: From<DatasetError> + From<HistoryError>,
{
    if let Some(file) = dataset.releases_of(names)?
        && let Some(release) = file.releases.iter().find(|one| one.version == version)
        && let Some(side) = StoredSide::of_release(dataset, &file, release, entry)?
    {
        return Ok(Some(side));
    }
    let Some(baseline) = dataset.baseline_of(names.iter())? else {
        return Ok(None);
    };
    let Some((_, approved)) = names.entry_in(&baseline) else {
        return Ok(None);
    };
    if approved.version.as_deref() == Some(version) {
        let side = StoredSide::of_observed(approved.into(), approved.observed);
        return Ok(Some(side));
    }
    // Outside a repository, or in a shallow clone, the release can still be probed.
    let Ok(head) = CommittedDataset::open(dataset, "HEAD") else {
        return Ok(None);
    };
    let observed = match head.last_served_as(names, version) {
        Err(HistoryError::NoBaseline(_)) => None,
        outcome => outcome?,
    };
    Ok(observed.map(|(date, observed)| StoredSide::of_observed(observed, date)))
}
