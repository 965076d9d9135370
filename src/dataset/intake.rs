//! Decides which capture files may be recorded in this dataset.
//!
//! `capture::intake` checks each file against the watchlist and the clock. This adds the checks
//! that need the dataset: that the file was made from it, and that it is not out of date.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};

use super::{Dataset, DatasetError, LastSeenIndex};
use crate::capture::intake::{self, Intake, Refusal};
use crate::capture::{Capture, RunRef, Status};
use crate::text::label;
use crate::watchlist::Watchlist;

#[derive(Debug, thiserror::Error)]
pub enum IntakeError {
    #[error("no capture was accepted, so nothing was recorded")]
    NoneAccepted,
    #[error("the capture is stale: a later answer of {} is recorded. Probe again", label(.0))]
    Superseded(String),
    #[error(transparent)]
    Dataset(#[from] DatasetError),
}

pub struct CaptureFiles<'a> {
    /// Files, or folders to search for `.json` files.
    pub paths: &'a [PathBuf],
    pub watchlist: &'a Watchlist,
    pub last_seen: &'a LastSeenIndex,
    pub now: DateTime<Utc>,
}

impl CaptureFiles<'_> {
    /// Joins the files into one capture. A refused file costs only its own servers.
    pub fn accept(
        &self,
        dataset: &Dataset,
        mut on_refusal: impl FnMut(&Path, Refusal),
    ) -> Result<Capture, IntakeError> {
        let files = self.find_files();
        let mut intake = Intake::new(self.watchlist, self.now);
        for file in &files {
            if let Err(refusal) = accept_file(&mut intake, dataset, file) {
                on_refusal(file, refusal);
            }
        }
        if intake.is_empty() && !files.is_empty() {
            return Err(IntakeError::NoneAccepted);
        }

        let capture = intake.finish();
        let run = RunRef {
            date: capture.at.date_naive(),
            run: capture.run_id(),
        };
        // A capture that is recorded already is not stale: recording it again changes nothing.
        if !dataset.has_run(&run)?
            && let Some(server) = self.superseded_server(&capture)
        {
            return Err(IntakeError::Superseded(server.to_owned()));
        }
        Ok(capture)
    }

    fn find_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for path in self.paths {
            if !path.is_dir() {
                files.push(path.clone());
                continue;
            }
            for entry in walkdir::WalkDir::new(path)
                .sort_by_file_name()
                .into_iter()
                .flatten()
            {
                let file = entry.into_path();
                if file.is_file() && file.extension().is_some_and(|ending| ending == "json") {
                    files.push(file);
                }
            }
        }
        files.dedup();
        files
    }

    /// A server whose answer in the capture is older than one that is recorded.
    fn superseded_server<'c>(&self, capture: &'c Capture) -> Option<&'c str> {
        for (name, result) in &capture.servers {
            let recorded_at = self.last_seen.answered_at.get(name);
            if result.fetch_status == Status::Ok && recorded_at.is_some_and(|at| *at > capture.at) {
                return Some(name);
            }
        }
        None
    }
}

fn accept_file(intake: &mut Intake, dataset: &Dataset, file: &Path) -> Result<(), Refusal> {
    let capture = intake::read(file)?;
    if let Some(run) = &capture.after
        && !dataset.has_run(run).unwrap_or(false)
    {
        return Err(Refusal::Foreign(
            "it follows a run that this dataset does not have",
        ));
    }
    intake.accept(capture)
}
