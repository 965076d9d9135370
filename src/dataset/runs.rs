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
            digest: digest_of_run(run),
        });
    }
    runs
}

/// `serde_json` writes most runs exactly as RFC 8785 does, and several times faster.
fn digest_of_run(run: &Value) -> Digest {
    if is_written_canonically(run) {
        Digest::of_bytes(run.to_string())
    } else {
        Digest::of_json(run)
    }
}

/// The two differ only in how they write fractions and wide integers, and sort non-ASCII keys.
fn is_written_canonically(value: &Value) -> bool {
    match value {
        Value::Number(number) => number
            .as_i64()
            .is_some_and(|whole| i32::try_from(whole).is_ok()),
        Value::Array(items) => items.iter().all(is_written_canonically),
        Value::Object(members) => members
            .iter()
            .all(|(key, member)| is_plain_key(key) && is_written_canonically(member)),
        _ => true,
    }
}

fn is_plain_key(key: &str) -> bool {
    key.bytes()
        .all(|byte| byte.is_ascii_graphic() && byte != b'"' && byte != b'\\')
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_digest_is_that_of_rfc_8785() {
        for run in [
            json!({"b": [1, -2, null], "a b": true, "a": {"z": "\u{7f}\u{1}\n\"é\u{2028}😀"}}),
            json!({"b": 1, "a-": 2, "a": 3, "a!": 4, "A": "\u{7f}\u{1}\n\"é\u{2028}😀"}),
            json!({"n": [1.0, 1e21, u64::MAX]}),
            json!({"😀": 1, "\u{fb33}": 2}),
        ] {
            assert_eq!(digest_of_run(&run), Digest::of_json(&run), "{run}");
        }
    }
}
