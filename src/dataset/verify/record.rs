//! One digest for the whole record, and the search for a record that was cited by its digest.
//!
//! The digest is a chain: each run's digest is hashed together with that of the record before it.
//! Papers cite the result, so this calculation must never change. `docs/integrity.md` specifies it.

use chrono::NaiveDate;
use serde::Serialize;
use serde_json::json;

use super::commits::{CommitReader, DatasetCommit};
use crate::dataset::files::Run;
use crate::dataset::runs::{RunKey, StoredRuns};
use crate::dataset::{Dataset, DatasetReader, layout};
use crate::surface::Digest;
use crate::text::count;

/// Every run up to some point.
#[derive(Clone, Serialize)]
pub struct Record {
    pub digest: Digest,
    pub runs: usize,
    pub first: NaiveDate,
    pub last: NaiveDate,
}

/// What became of a cited record.
#[derive(Serialize)]
pub struct CitedRecord {
    pub contained: bool,
    /// `None` where no state of the dataset had that digest.
    pub record: Option<Record>,
    /// How many of its runs have been dropped or altered since.
    pub lost_runs: usize,
}

impl CitedRecord {
    pub fn why_not_contained(&self) -> Option<String> {
        if self.contained {
            return None;
        }
        Some(match &self.record {
            Some(record) => format!(
                "it had {} up to {}, with {} dropped or altered since",
                count(record.runs, "run"),
                record.last,
                self.lost_runs
            ),
            None => "it is another dataset's, or newer than this copy, or its runs were rewritten"
                .to_owned(),
        })
    }
}

/// The record after each run, oldest first.
pub fn records(dataset: &Dataset, runs: &StoredRuns) -> Vec<Record> {
    let keys = runs.keys();
    let Some(first) = keys.first().map(|run| run.date) else {
        return Vec::new();
    };
    let mut digest = inherited_digest(dataset, first);
    let mut records = Vec::new();
    for run in &keys {
        digest = Digest::of_json(&json!([digest, runs.digest(run)]));
        records.push(Record {
            digest,
            runs: records.len() + 1,
            first,
            last: run.date,
        });
    }
    records
}

/// Covers the days that were taken over from another tool.
fn inherited_digest(dataset: &Dataset, first_run: NaiveDate) -> Digest {
    let mut reports = Vec::new();
    let dates = dataset.dates(layout::OBSERVATIONS).unwrap_or_default();
    for date in dates.into_iter().filter(|date| *date <= first_run) {
        if let Ok(day) = dataset.day::<Run>(date)
            && day.inherited.is_present()
        {
            reports.push(json!([date, day.inherited]));
        }
    }
    let mut rows = Vec::new();
    let table = dataset.counts_table().unwrap_or_default();
    for row in table.rows.iter().filter(|row| row.date < first_run) {
        let counts = [row.watched, row.reachable, row.tools, row.drift_changes];
        rows.push(json!([row.date, counts]));
    }
    Digest::of_json(&json!(["driftlog record 1", reports, rows]))
}

pub struct RecordSearch<'a> {
    pub dataset: &'a Dataset,
    pub today: &'a StoredRuns,
    pub cited: Digest,
}

impl RecordSearch<'_> {
    /// A merge can put runs between the cited ones, so the earlier states are searched too.
    pub fn run(&self, reader: Option<&mut CommitReader>, states: &[DatasetCommit]) -> CitedRecord {
        if let Some(found) = self.find_in(self.today) {
            return found;
        }
        if let Some(reader) = reader {
            for state in states.iter().rev() {
                if let Ok(runs) = reader.all_runs(state)
                    && let Some(found) = self.find_in(&runs)
                {
                    return found;
                }
            }
        }
        CitedRecord {
            contained: false,
            record: None,
            lost_runs: 0,
        }
    }

    fn find_in(&self, runs: &StoredRuns) -> Option<CitedRecord> {
        let mut all = records(self.dataset, runs).into_iter();
        let record = all.find(|record| record.digest == self.cited)?;
        let is_lost = |run: &&RunKey| self.today.digest(run) != runs.digest(run);
        let lost_runs = runs.keys()[..record.runs].iter().filter(is_lost).count();
        Some(CitedRecord {
            contained: lost_runs == 0,
            record: Some(record),
            lost_runs,
        })
    }
}
