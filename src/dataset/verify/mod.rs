//! Recomputes every digest, and checks the dataset's files against each other.
//!
//! `content` checks the files that are named by their digest, `days` each date's files and the
//! CSV, and `baseline` that everything approved was once observed.

mod baseline;
mod content;
mod days;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use chrono::NaiveDate;
use serde::Serialize;

use super::files::Baseline;
use super::identity::{Renames, ServerNames};
use super::{Dataset, DatasetError, DatasetReader, Result, layout};
use crate::surface::Digest;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct DatasetProblem {
    pub file: String,
    /// The rest of a sentence that starts with the file's name.
    pub problem: String,
}

#[derive(Serialize)]
pub struct Verification {
    pub days: usize,
    pub files: usize,
    pub problems: BTreeSet<DatasetProblem>,
}

struct Verifier<'d> {
    dataset: &'d Dataset,
    problems: BTreeSet<DatasetProblem>,
    /// Every record file, damaged or not.
    files: HashSet<String>,
    /// The digest of every item in a readable surface file, by that file's folder.
    items_by_folder: BTreeMap<String, HashSet<Digest>>,
    /// The servers that answered on each date.
    answers: BTreeMap<NaiveDate, BTreeSet<String>>,
    renames: Renames,
}

impl Dataset {
    pub fn verify(&self) -> Verification {
        let files = self.record_files();
        let mut dates = BTreeSet::new();
        for folder in layout::DAY_FOLDERS {
            dates.extend(self.dates(folder).unwrap_or_default());
        }
        let mut verifier = Verifier {
            dataset: self,
            problems: BTreeSet::new(),
            files: files.iter().cloned().collect(),
            items_by_folder: BTreeMap::new(),
            answers: BTreeMap::new(),
            renames: Renames::default(),
        };

        // Each of these uses what the ones before it have collected.
        for file in &files {
            verifier.check_content(file);
        }
        verifier.check_days(&dates);
        verifier.check_baseline();
        verifier.readable(layout::EXCEPTIONS, self.exceptions(&Baseline::default()));

        Verification {
            days: dates.len(),
            files: files.len(),
            problems: verifier.problems,
        }
    }
}

impl Verifier<'_> {
    fn report(&mut self, file: &str, problem: impl Into<String>) {
        self.problems.insert(DatasetProblem {
            file: file.to_owned(),
            problem: problem.into(),
        });
    }

    /// The file's content, or `None` once the reason why it cannot be read has been reported.
    fn readable<T>(&mut self, file: &str, content: Result<T>) -> Option<T> {
        match content {
            Ok(content) => return Some(content),
            Err(DatasetError::Damaged { damage, .. }) => self.report(file, damage.to_string()),
            Err(other) => self.report(file, other.to_string()),
        }
        None
    }

    fn require(&mut self, file: &str, referrer: &str) {
        if !self.files.contains(file) {
            self.report(file, format!("is missing, and {referrer} refers to it"));
        }
    }

    fn names_of(&self, server: &str) -> ServerNames {
        self.renames.complete(ServerNames::new(server))
    }

    /// Whether a stored surface of the server holds this item.
    fn has_served(&self, names: &ServerNames, item: Digest) -> bool {
        names.iter().any(|name| {
            let items = self.items_by_folder.get(&layout::surfaces_of(name));
            items.is_some_and(|items| items.contains(&item))
        })
    }
}
