//! Installs and probes each past release, with the dependencies of its own day.

use chrono::{DateTime, Days, NaiveDate, NaiveTime, Utc};
use futures_util::future::try_join_all;

use super::probing::USUAL_STARTS;
use super::{Backfill, BackfillEvent, OnEvent, package_of};
use crate::capture::{Failure, ProbeResult, Status};
use crate::dataset::files::{DailyRecord, ListedRelease, Release, ReleaseListing};
use crate::dataset::{DatasetError, DatasetReader};
use crate::package::{Catalog, OneOffRequest, PublishedRelease};
use crate::probe::{PastProbe, ProbePlan};
use crate::surface::Surface;
use crate::surface::mask::settle;
use crate::watchlist::launcher::Ecosystem;

/// Dependencies are cut off this many days after the start of the day of publication. The later
/// cut-offs are for a release that needs a dependency which came out after it.
const CUT_OFF_DAYS: [u64; 3] = [1, 8, 31];

/// Which of a package's releases are wanted.
#[derive(Clone, Copy)]
pub struct ReleaseSelection {
    pub since: Option<NaiveDate>,
    /// Only this many of the newest.
    pub last: Option<usize>,
    /// Also those that are recorded as not starting.
    pub retry: bool,
}

/// A release that is still to be probed.
pub struct WantedRelease {
    published: PublishedRelease,
    /// The version that was published before it.
    follows: Option<String>,
}

impl Backfill<'_> {
    /// Every release that the registry lists, oldest first.
    pub async fn published(&self) -> Result<Vec<PublishedRelease>, Failure> {
        match package_of(self.entry) {
            Some(spec) => self.prober.installer()?.published(&spec).await,
            None => Ok(Vec::new()),
        }
    }

    /// `None` for an image.
    pub(super) async fn catalog(&self) -> Result<Option<Catalog>, Failure> {
        match package_of(self.entry) {
            Some(spec) => self.prober.installer()?.catalog(&spec).await,
            None => Ok(None),
        }
    }

    /// Without a catalog, as for an image or another tag than `latest`, releases stay in the order
    /// of their publication.
    pub async fn update_listing(&self, on_event: OnEvent<'_>) -> Result<(), DatasetError> {
        let has_file = self.dataset.releases_of(&self.names)?.is_some();
        if has_file && let Ok(Some(catalog)) = self.catalog().await {
            self.record_listing(&catalog, on_event)?;
        }
        Ok(())
    }

    /// Records which releases the registry lists, and which of them are side releases.
    pub(super) fn record_listing(
        &self,
        catalog: &Catalog,
        on_event: OnEvent,
    ) -> Result<(), DatasetError> {
        self.write(on_event, None, &[], |file| {
            file.listing = Some(listing_of(catalog, file.listing.as_ref()));
        })
    }

    /// The releases that make the steps of these days, and are not recorded yet: the picks, and
    /// whatever else the entry admits that came out in the period.
    pub(super) fn wanted_for_days(
        &self,
        catalog: &Catalog,
        record: &DailyRecord,
        retry: bool,
    ) -> Result<Vec<WantedRelease>, DatasetError> {
        if record.weekly {
            return Ok(Vec::new());
        }
        let mut published = Vec::new();
        let mut needed = Vec::new();
        for release in catalog.releases.iter().filter(|release| release.is_final) {
            let is_in_period = (record.from..=record.until).contains(&release.at.date_naive());
            let is_picked = record.picks.iter().any(|it| it.version == release.version);
            if is_picked || (is_in_period && release.matches_entry) {
                needed.push(&release.version);
            }
            published.push(PublishedRelease {
                version: release.version.clone(),
                at: release.at,
            });
        }
        published.sort_by_key(|release| release.at);
        let selection = ReleaseSelection {
            since: None,
            last: None,
            retry,
        };
        let mut wanted = self.wanted(published, selection)?;
        wanted.retain(|release| needed.contains(&&release.published.version));
        Ok(wanted)
    }

    /// Those of the published releases that are selected, and not recorded yet.
    pub fn wanted(
        &self,
        published: Vec<PublishedRelease>,
        selection: ReleaseSelection,
    ) -> Result<Vec<WantedRelease>, DatasetError> {
        let recorded = self.dataset.releases_of(&self.names)?;
        let mut done = recorded.map(|file| file.releases).unwrap_or_default();
        if selection.retry {
            done.retain(|release| release.surface.is_some());
        }
        let first_index = selection
            .last
            .map_or(0, |last| published.len().saturating_sub(last));

        let mut wanted = Vec::new();
        let mut previous_version = None;
        for (index, published) in published.into_iter().enumerate() {
            let follows = previous_version.replace(published.version.clone());
            let is_recent = selection
                .since
                .is_none_or(|since| published.at.date_naive() >= since);
            let is_done = done
                .iter()
                .any(|release| release.version == published.version);
            if index >= first_index && is_recent && !is_done {
                wanted.push(WantedRelease { published, follows });
            }
        }
        Ok(wanted)
    }

    /// Each release is written as soon as it is probed, so an interrupted run can be resumed.
    pub async fn reconstruct(
        &self,
        wanted: &[WantedRelease],
        on_event: OnEvent<'_>,
    ) -> Result<(), DatasetError> {
        try_join_all(
            wanted
                .iter()
                .map(|release| self.reconstruct_one(release, on_event)),
        )
        .await?;
        Ok(())
    }

    async fn reconstruct_one(
        &self,
        wanted: &WantedRelease,
        on_event: OnEvent<'_>,
    ) -> Result<(), DatasetError> {
        let version = &wanted.published.version;
        let Some(attempt) = self.probe(&wanted.published).await else {
            return Ok(());
        };
        let result = &attempt.result;
        on_event(BackfillEvent::Probed { version, result });
        if !result.is_about_the_release() {
            on_event(BackfillEvent::NotRecorded { version, result });
            return Ok(());
        }

        let settled = settle(&result.samples, None, self.now);
        let surface = result.surface().is_some().then_some(&settled.surface);
        let release = Release {
            version: version.clone(),
            published: wanted.published.at,
            follows: wanted.follows.clone(),
            dependencies_as_of: attempt.cut_off.min(self.now),
            widened: attempt.is_widened,
            probed: self.now.date_naive(),
            fetch_status: result.fetch_status,
            fetch_detail: result.fetch_detail.clone(),
            surface: surface.map(Surface::digest),
            masks: settled.masks.clone(),
            capture: result.capture.clone(),
        };
        let dependencies: Vec<_> = result.dependencies.iter().collect();
        self.write(on_event, surface, &dependencies, |file| {
            file.insert(release)
        })
    }

    /// Tries each cut-off in turn until the release installs, and returns the last attempt.
    async fn probe(&self, published: &PublishedRelease) -> Option<ReleaseAttempt> {
        let midnight = published.at.date_naive().and_time(NaiveTime::MIN).and_utc();
        // An image holds its dependencies, so no cut-off changes it.
        let is_image = package_of(self.entry).is_some_and(|spec| spec.ecosystem == Ecosystem::Oci);
        let mut last_attempt = None;
        for days in CUT_OFF_DAYS {
            let Some(cut_off) = midnight.checked_add_days(Days::new(days)) else {
                break;
            };
            let version = &published.version;
            let one_off = PastProbe {
                version,
                install: OneOffRequest {
                    as_of: cut_off,
                    advanced: &[],
                    known: &[],
                },
                starts: USUAL_STARTS,
                expected: None,
            };
            // An image stays in the cache, because registries limit how often it is pulled.
            let plan = if is_image {
                let as_of = cut_off;
                ProbePlan::Release { version, as_of }
            } else {
                ProbePlan::Past(&one_off)
            };
            let result = self.prober.probe(self.entry, plan).await;
            let could_widen =
                result.fetch_status == Status::InstallFailed && cut_off <= self.now && !is_image;
            let is_widened = last_attempt.is_some();
            last_attempt = Some(ReleaseAttempt {
                cut_off,
                is_widened,
                result,
            });
            if !could_widen {
                break;
            }
        }
        last_attempt
    }
}

struct ReleaseAttempt {
    cut_off: DateTime<Utc>,
    is_widened: bool,
    result: ProbeResult,
}

fn listing_of(catalog: &Catalog, earlier: Option<&ReleaseListing>) -> ReleaseListing {
    let mut releases = Vec::new();
    for release in catalog.releases.iter().filter(|release| release.is_final) {
        releases.push(ListedRelease {
            version: release.version.clone(),
            published: release.at,
            side: catalog.is_side_release(release),
        });
    }
    // A release that was listed once keeps its place in the series.
    for release in earlier.iter().flat_map(|listing| &listing.releases) {
        if !releases.iter().any(|it| it.version == release.version) {
            releases.push(release.clone());
        }
    }
    let mut withdrawn = Vec::new();
    for (version, published) in &catalog.withdrawn {
        if !releases.iter().any(|release| release.version == *version) {
            withdrawn.push(ListedRelease {
                version: version.clone(),
                published: *published,
                side: false,
            });
        }
    }
    releases.sort_by_key(|release| release.published);
    withdrawn.sort_by_key(|release| release.published);
    ReleaseListing {
        latest: catalog.latest.clone(),
        releases,
        withdrawn,
    }
}
