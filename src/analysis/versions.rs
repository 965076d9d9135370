//! The versions of one server whose definitions the dataset holds.

use std::rc::Rc;

use chrono::NaiveDate;

use crate::dataset::files::{Release, version_numbers};
use crate::surface::Surface;

pub struct StoredVersion<'a> {
    pub version: &'a str,
    /// When it was published or, if it was only observed, first seen.
    pub date: NaiveDate,
    pub surface: Rc<Surface>,
    pub source: VersionSource<'a>,
}

#[derive(Clone, Copy)]
pub enum VersionSource<'a> {
    Reconstructed {
        release: &'a Release,
        is_side: bool,
    },
    /// The date of the answer that had this surface.
    Observed(NaiveDate),
}

impl StoredVersion<'_> {
    pub fn is_reconstructed(&self) -> bool {
        matches!(self.source, VersionSource::Reconstructed { .. })
    }

    fn is_side_release(&self) -> bool {
        matches!(
            self.source,
            VersionSource::Reconstructed { is_side: true, .. }
        )
    }
}

/// Puts the oldest first: by number if all have one, and otherwise by date. The last is the newest
/// that is no side release.
pub(super) fn sort_versions(versions: &mut Vec<StoredVersion>) {
    versions.sort_by_key(|it| it.date);
    if versions
        .iter()
        .all(|it| version_numbers(it.version).is_some())
    {
        versions.sort_by_key(|it| version_numbers(it.version));
    }
    if let Some(position) = versions.iter().rposition(|it| !it.is_side_release()) {
        let newest = versions.remove(position);
        versions.push(newest);
    }
}
