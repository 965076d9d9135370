//! Each stored run as a digest of its JSON, to tell whether it is still as it was recorded.
//!
//! The digest is of the RFC 8785 form of the file's own JSON, and not of what this release reads
//! from it. So formatting does not affect it, and neither does a field that a later release adds.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Deserialize;
use serde_json::{Value, json};

use super::files;
use super::layout;
use crate::surface::Digest;

/// What one of a date's files holds for one run.
#[derive(Clone, PartialEq)]
pub struct StoredRun {
    pub id: String,
    pub digest: Digest,
}

/// The runs of a day file, in order. A damaged file has none.
pub fn stored_runs(bytes: &[u8]) -> Vec<StoredRun> {
    #[derive(Default, Deserialize)]
    struct RunsOnly {
        runs: Vec<Value>,
    }

    let file: RunsOnly = files::parse(bytes).unwrap_or_default();
    let mut runs = Vec::new();
    for run in &file.runs {
        runs.push(StoredRun {
            id: run["id"].as_str().unwrap_or_default().to_owned(),
            digest: Digest::of_json(run),
        });
    }
    runs
}

pub fn digest_of(runs: &[StoredRun], id: &str) -> Option<Digest> {
    let run = runs.iter().find(|run| run.id == id)?;
    Some(run.digest)
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunKey {
    pub date: NaiveDate,
    pub id: String,
}

/// One of a date's three files.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DayPath {
    pub date: NaiveDate,
    pub folder: &'static str,
}

impl DayPath {
    pub fn all_of(date: NaiveDate) -> [Self; 3] {
        layout::DAY_FOLDERS.map(|folder| Self { date, folder })
    }

    pub fn parse(path: &str) -> Option<Self> {
        let (folder, name) = path.split_once('/')?;
        let all = Self::all_of(layout::date_of(name)?);
        all.into_iter().find(|day| day.folder == folder)
    }

    pub fn path(self) -> String {
        layout::day(self.folder, self.date)
    }
}

/// The runs in every day file of one state of a dataset.
#[derive(Default)]
pub struct StoredRuns {
    pub by_file: BTreeMap<DayPath, Vec<StoredRun>>,
}

impl StoredRuns {
    pub fn in_file(&self, file: DayPath) -> &[StoredRun] {
        self.by_file.get(&file).map_or(&[], Vec::as_slice)
    }

    /// Every run that the observations list, oldest first.
    pub fn keys(&self) -> Vec<RunKey> {
        let mut keys = Vec::new();
        for (file, runs) in &self.by_file {
            if file.folder == layout::OBSERVATIONS {
                keys.extend(runs.iter().map(|run| RunKey {
                    date: file.date,
                    id: run.id.clone(),
                }));
            }
        }
        keys
    }

    /// One digest for what a date's three files hold of a run. `None` where none of them has it.
    pub fn digest(&self, run: &RunKey) -> Option<Digest> {
        let parts = DayPath::all_of(run.date).map(|file| digest_of(self.in_file(file), &run.id));
        if parts.iter().all(Option::is_none) {
            return None;
        }
        Some(Digest::of_json(&json!([run.date, parts])))
    }
}
