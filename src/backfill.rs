//! Reconstructs a package's past releases: each is installed with the dependencies of its day,
//! probed, and recorded in `releases/`.

use chrono::{DateTime, Days, NaiveDate, NaiveTime, Utc};
use futures_util::future::try_join_all;

use crate::capture::{Failure, ProbeResult, Status};
use crate::dataset::files::Release;
use crate::dataset::identity::ServerNames;
use crate::dataset::{Dataset, DatasetError, DatasetReader};
use crate::package::PublishedRelease;
use crate::probe::{ProbePlan, Prober};
use crate::surface::Surface;
use crate::surface::mask::settle;
use crate::watchlist::launcher::{
    Ecosystem, Launch, PackageSpec, recognise, require_public_registry,
};
use crate::watchlist::{Entry, Target, Variables};

/// Dependencies are cut off this many days after the start of the day of publication. The later
/// cut-offs are for a release that needs a dependency which came out after it.
const CUT_OFF_DAYS: [u64; 3] = [1, 8, 31];

/// The package that an entry starts, if it starts one.
pub fn package_of(entry: &Entry) -> Option<PackageSpec> {
    let (target, _) = Variables::default().expand_target(&entry.target);
    let Target::Program(program) = target else {
        return None;
    };
    let Ok(Launch::Package { mut spec, .. }) = recognise(&program.command, &program.args) else {
        return None;
    };
    if entry.from_registry {
        require_public_registry(&mut spec);
    }
    Some(spec)
}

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

pub enum BackfillEvent<'a> {
    Probed {
        version: &'a str,
        result: &'a ProbeResult,
    },
    /// The result says something about this machine or this run, and nothing about the release.
    NotRecorded {
        version: &'a str,
        result: &'a ProbeResult,
    },
    WaitingForLock,
}

pub struct Backfill<'a> {
    pub prober: &'a Prober,
    pub dataset: &'a Dataset,
    pub entry: &'a Entry,
    pub names: ServerNames,
    pub now: DateTime<Utc>,
}

impl Backfill<'_> {
    /// Every release that the registry lists, oldest first.
    pub async fn published(&self) -> Result<Vec<PublishedRelease>, Failure> {
        match package_of(self.entry) {
            Some(spec) => self.prober.installer()?.published(&spec).await,
            None => Ok(Vec::new()),
        }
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
        on_event: impl Fn(BackfillEvent),
    ) -> Result<(), DatasetError> {
        try_join_all(
            wanted
                .iter()
                .map(|release| self.reconstruct_one(release, &on_event)),
        )
        .await?;
        Ok(())
    }

    async fn reconstruct_one(
        &self,
        wanted: &WantedRelease,
        on_event: &impl Fn(BackfillEvent),
    ) -> Result<(), DatasetError> {
        let version = &wanted.published.version;
        let Some(attempt) = self.probe(&wanted.published).await else {
            return Ok(());
        };
        let result = &attempt.result;
        on_event(BackfillEvent::Probed { version, result });
        if !is_about_the_release(result) {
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
        let lock = self
            .dataset
            .lock(|| on_event(BackfillEvent::WaitingForLock))?;
        lock.record_release(&self.names, release, surface, result.dependencies.as_ref())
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
            let plan = ProbePlan::Release {
                version: &published.version,
                as_of: cut_off,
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

fn is_about_the_release(result: &ProbeResult) -> bool {
    match result.fetch_status {
        Status::Skipped | Status::NotInstalled | Status::NotTestable => false,
        // An image's registry was down, or limited our pulls.
        Status::Unreachable => false,
        // With no package installed, the missing program is our own Node.js, npm or uv.
        Status::MissingProgram => result.capture.package.is_some(),
        _ => true,
    }
}
