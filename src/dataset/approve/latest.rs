//! What the last check saw of each server.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, NaiveDate, Utc};
use serde::Serialize;

use super::ApproveError;
use crate::dataset::identity::{ServerNames, renames_in};
use crate::dataset::{Dataset, DatasetReader};
use crate::surface::Surface;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RecordedCheck {
    pub at: DateTime<Utc>,
    /// The run's id.
    pub run: String,
}

pub struct LatestObservation {
    pub check: RecordedCheck,
    pub names: ServerNames,
    pub date: NaiveDate,
    pub version: Option<String>,
    /// `None` where it did not answer on that date.
    pub surface: Option<Surface>,
}

/// Covers every server that the last full check listed, or that has been probed since. Each has
/// its last answer on the last date that it was tried.
pub fn read(dataset: &Dataset) -> Result<BTreeMap<String, LatestObservation>, ApproveError> {
    let mut latest = BTreeMap::<String, LatestObservation>::new();
    let mut former_names = BTreeSet::new();
    let mut last_full_check = None;
    for dated_run in dataset.runs_newest_first()? {
        let (date, run) = dated_run?;
        if last_full_check.is_some_and(|full_check| date < full_check) {
            break;
        }
        for (name, observation) in &run.servers {
            let is_wanted = match latest.get(name) {
                // A later failure on the same date does not hide an answer.
                Some(newer) => {
                    newer.date == date && newer.surface.is_none() && observation.surface.is_some()
                }
                None => last_full_check.is_none() && !former_names.contains(name),
            };
            if !is_wanted {
                continue;
            }
            let surface = match observation.known_surface() {
                Some(digest) => Some(dataset.surface(name, digest)?),
                None => None,
            };
            let names = ServerNames::of_observation(name, observation);
            let version = observation.version.clone();
            let check = RecordedCheck {
                at: run.at,
                run: run.id.clone(),
            };
            latest.insert(
                name.clone(),
                LatestObservation {
                    check,
                    names,
                    date,
                    version,
                    surface,
                },
            );
        }
        former_names.extend(renames_in(&run).map(|rename| rename.from.to_owned()));
        if !run.partial {
            last_full_check.get_or_insert(date);
        }
    }
    if latest.is_empty() {
        return Err(ApproveError::NoCheck);
    }
    Ok(latest)
}
