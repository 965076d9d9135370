//! Reconstructs a package's past, and records it in `releases/`.
//!
//! - `releases` probes each release with the dependencies of its own day.
//! - `plan` works out which release the launcher would have taken on each day, and which days to
//!   probe at the least.
//! - `days` probes those days, and bisects to the day of each difference.
//! - `probing` makes one day's probe, or reuses one that has the same resolution.
//! - `attribute` finds the dependencies that made a difference, by moving them alone.
//!
//! Each result is written at once, so an interrupted run can be resumed. `history/past` reads them.

mod attribute;
mod days;
mod plan;
mod probing;
mod releases;

use chrono::{DateTime, NaiveDate, NaiveTime, Utc};

pub use plan::DaySelection;
pub use releases::ReleaseSelection;

use crate::capture::{Dependencies, Failure, ProbeResult};
use crate::dataset::files::Releases;
use crate::dataset::identity::ServerNames;
use crate::dataset::{Dataset, DatasetError};
use crate::probe::Prober;
use crate::surface::Surface;
use crate::watchlist::launcher::{Launch, PackageSpec, recognise, require_public_registry};
use crate::watchlist::{Entry, Target, Variables};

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

pub enum BackfillEvent<'a> {
    /// One of the probes that were known to be needed from the start.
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

#[derive(Debug, thiserror::Error)]
pub enum BackfillError {
    #[error(transparent)]
    Dataset(#[from] DatasetError),
    /// This package cannot be gone on with, though others may.
    #[error("{0}")]
    Stopped(String),
}

impl From<Failure> for BackfillError {
    fn from(failure: Failure) -> Self {
        Self::Stopped(format!("cannot list its releases: {}", failure.detail))
    }
}

pub struct Backfill<'a> {
    pub prober: &'a Prober,
    pub dataset: &'a Dataset,
    pub entry: &'a Entry,
    pub names: ServerNames,
    pub now: DateTime<Utc>,
}

/// Told of each event, as it happens.
type OnEvent<'a> = &'a dyn Fn(BackfillEvent);

impl Backfill<'_> {
    fn write(
        &self,
        on_event: OnEvent,
        surface: Option<&Surface>,
        dependencies: &[&Dependencies],
        edit: impl FnOnce(&mut Releases),
    ) -> Result<(), DatasetError> {
        let on_wait = || on_event(BackfillEvent::WaitingForLock);
        let lock = self.dataset.lock(on_wait)?;
        lock.record_reconstruction(&self.names, surface, dependencies, edit)
    }
}

/// The instant that a reconstructed date stands for: the midnight that ends it, in UTC.
fn end_of(date: NaiveDate) -> DateTime<Utc> {
    let next_day = date.succ_opt().unwrap_or(date);
    next_day.and_time(NaiveTime::MIN).and_utc()
}
