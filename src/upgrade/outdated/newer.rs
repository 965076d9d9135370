//! The releases that come after a pin.

use std::cmp::Reverse;

use chrono::{DateTime, Utc};

use crate::capture::{Failure, Status};
use crate::dataset::files::Releases;
use crate::package::{Installer, PublishedRelease};
use crate::upgrade::version::VersionNumber;
use crate::watchlist::launcher::Ecosystem;
use crate::watchlist::pin::Pin;

pub struct KnownReleases {
    releases: Vec<PublishedRelease>,
    marked_latest: Option<String>,
}

#[derive(Default)]
pub struct NewerReleases {
    /// Newest first, as are the others.
    pub old_enough: Vec<String>,
    pub too_new: Vec<String>,
}

impl KnownReleases {
    /// With `--offline`, only the stored releases are known.
    pub async fn list(
        installer: &Installer,
        pin: &Pin,
        stored: Option<&Releases>,
    ) -> Result<Self, Failure> {
        if installer.is_offline() {
            return Self::of_stored(stored);
        }
        let (releases, marked_latest) = tokio::join!(
            installer.published(&pin.spec),
            installer.marked_latest(&pin.spec)
        );
        Ok(Self {
            releases: releases?,
            marked_latest: marked_latest?,
        })
    }

    fn of_stored(stored: Option<&Releases>) -> Result<Self, Failure> {
        let Some(file) = stored else {
            let detail = "the dataset has none of them, and --offline asks no registry";
            return Err(Failure::new(Status::Skipped, detail));
        };
        let releases = file.releases.iter().map(|release| PublishedRelease {
            version: release.version.clone(),
            at: release.published,
        });
        Ok(Self {
            releases: releases.collect(),
            marked_latest: None,
        })
    }

    pub fn date_of(&self, version: &str) -> Option<DateTime<Utc>> {
        let number = VersionNumber::parse(version)?;
        let is_it = |release: &&PublishedRelease| {
            VersionNumber::parse(&release.version).as_ref() == Some(&number)
        };
        Some(self.releases.iter().find(is_it)?.at)
    }

    /// An image's `1.2` moves if there is a `1.2.3`.
    pub fn is_moving_tag(&self, pin: &Pin) -> bool {
        let numbers = pin.version.split('-').next().unwrap_or_default();
        let prefix = format!("{}.", numbers.trim_start_matches('v'));
        let is_within = |release: &PublishedRelease| {
            release.version.trim_start_matches('v').starts_with(&prefix)
        };
        pin.spec.ecosystem == Ecosystem::Oci
            && pin.image_digest.is_none()
            && self.releases.iter().any(is_within)
    }

    /// Releases go by their versions, since a fix to an old line may be the last one published.
    pub fn after(&self, pin: &Pin, published_by: Option<DateTime<Utc>>) -> NewerReleases {
        let number = |version: &str| match pin.spec.ecosystem {
            Ecosystem::Oci => VersionNumber::of_tag(version),
            Ecosystem::Npm | Ecosystem::Pypi => VersionNumber::parse(version),
        };
        let pinned = number(&pin.version);
        // What lies above npm's `latest` tag is not offered yet, or was published by mistake.
        let ceiling = self.marked_latest.as_deref().and_then(number);
        let mut releases = Vec::new();
        for release in &self.releases {
            let version = number(&release.version);
            if version > pinned && (ceiling.is_none() || version <= ceiling) {
                releases.push((Reverse(version), release));
            }
        }
        releases.sort_by(|(a, _), (b, _)| a.cmp(b));

        let mut newer = NewerReleases::default();
        for (_, release) in releases {
            if published_by.is_some_and(|limit| release.at > limit) {
                newer.too_new.push(release.version.clone());
            } else {
                newer.old_enough.push(release.version.clone());
            }
        }
        newer
    }
}
