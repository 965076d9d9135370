//! Recomputes every digest, and checks the dataset's files against each other and against git.
//!
//! - `content` checks the files that are named by their digest, `days` each date's files and the
//!   CSV, and `baseline` that everything approved was once observed.
//! - `links` checks each observation against its previous answer, and `grades` its changes.
//! - `commits` reads git's history, `losses` finds the runs that it dropped or altered, and
//!   `history` reports those.
//! - `record` computes the digest of the whole record.

mod baseline;
mod commits;
mod content;
mod days;
mod grades;
mod history;
mod links;
mod losses;
mod record;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use chrono::NaiveDate;
use serde::Serialize;

pub use record::{CitedRecord, Record};

use super::files::{Baseline, Correction, Finding};
use super::git::GitRepository;
use super::identity::{Renames, ServerNames};
use super::runs::{DayPath, RunKey, StoredRuns, stored_runs};
use super::{Dataset, DatasetError, DatasetFile, DatasetReader, Result, layout};
use crate::surface::{Digest, Surface};
use commits::CommitReader;
use grades::OurSide;
use links::EarlierRuns;
use record::RecordSearch;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct DatasetProblem {
    pub file: String,
    /// The rest of a sentence that starts with the file's name.
    pub problem: String,
}

#[derive(Default, Serialize)]
pub struct Verification {
    pub days: usize,
    pub files: usize,
    pub problems: BTreeSet<DatasetProblem>,
    /// What a reader should know, and is no fault.
    pub notes: Vec<String>,
    /// What could not be checked, and why.
    pub unchecked: Vec<String>,
    pub corrections: Vec<Correction>,
    /// `None` before the first run.
    pub record: Option<Record>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cited: Option<CitedRecord>,
    /// The runs behind those problems that a correction can declare.
    #[serde(skip)]
    pub undeclared: BTreeSet<RunKey>,
    /// The files that others refer to, and that are not there.
    #[serde(skip)]
    pub missing: BTreeSet<String>,
}

#[derive(Default, PartialEq)]
enum HistoryDepth {
    /// All the history that there is, which may be none.
    #[default]
    Whole,
    /// A shallow or partial clone.
    Partial,
}

struct Verifier<'d> {
    dataset: &'d Dataset,
    result: Verification,
    /// Every record file, damaged or not.
    files: HashSet<String>,
    runs: StoredRuns,
    /// The digest of every item in a readable surface file, by that file's folder.
    items_by_folder: BTreeMap<String, HashSet<Digest>>,
    /// While it is held, the items that the next file shares with it are not hashed again.
    last_surface: Surface,
    /// Each server's latest finding that has a file of its own, with that file's digest.
    stored_findings: HashMap<String, (Digest, Finding)>,
    /// The servers that answered on each date.
    answers: BTreeMap<NaiveDate, BTreeSet<String>>,
    renames: Renames,
    earlier: EarlierRuns,
    our_sides: HashMap<String, OurSide>,
    regraded: Vec<String>,
    depth: HistoryDepth,
    /// The dates on which the sides of some merge differed.
    merged_dates: BTreeSet<NaiveDate>,
    /// Those of them on which a merge kept one side's run in place of the other's.
    replaced_dates: BTreeSet<NaiveDate>,
}

impl Dataset {
    /// `cited` is the digest of a record that the dataset should still contain.
    pub fn verify(&self, cited: Option<Digest>) -> Verification {
        let files = self.record_files();
        let days = files.iter().filter_map(|file| DayPath::parse(file));
        let dates: BTreeSet<NaiveDate> = days.map(|day| day.date).collect();
        let repository = GitRepository::around(&self.folder).ok();
        let mut reader = repository.map(CommitReader::new);
        let mut verifier = Verifier::new(self, &files, self.stored_runs(reader.as_mut()));

        // Each of these uses what the ones before it have collected.
        if let Some(file) = verifier.readable(layout::CORRECTIONS, self.corrections()) {
            verifier.result.corrections = file.corrections;
        }
        let audit = verifier.check_history(reader.as_mut());
        for file in &files {
            verifier.check_content(file);
        }
        verifier.check_days(&dates);
        verifier.note_regraded();
        verifier.check_baseline();
        verifier.readable(layout::EXCEPTIONS, self.exceptions(&Baseline::default()));

        let mut result = verifier.result;
        result.days = dates.len();
        result.files = files.len();
        result.record = record::records(self, &verifier.runs).pop();
        if let Some(cited) = cited {
            let search = RecordSearch {
                dataset: self,
                today: &verifier.runs,
                cited,
            };
            let found = search.run(reader.as_mut(), &audit.earlier_states);
            if let Some(why) = found.why_not_contained() {
                result.problems.insert(DatasetProblem {
                    file: format!("{}/", layout::OBSERVATIONS),
                    problem: format!("does not contain the record {cited}: {why}"),
                });
            }
            result.cited = Some(found);
        }
        result
    }

    /// The runs on disk. A file that cannot be read has none.
    fn stored_runs(&self, mut reader: Option<&mut CommitReader>) -> StoredRuns {
        let mut all = StoredRuns::default();
        for folder in layout::DAY_FOLDERS {
            for date in self.dates(folder).unwrap_or_default() {
                let file = DayPath { date, folder };
                let Ok(Some(bytes)) = self.bytes(DatasetFile::Record(&file.path())) else {
                    continue;
                };
                let runs = stored_runs(&bytes);
                if let Some(reader) = &mut reader {
                    reader.remember(&bytes, &runs);
                }
                all.by_file.insert(file, runs);
            }
        }
        all
    }
}

impl<'d> Verifier<'d> {
    fn new(dataset: &'d Dataset, files: &[String], runs: StoredRuns) -> Self {
        Self {
            dataset,
            result: Verification::default(),
            files: files.iter().cloned().collect(),
            runs,
            items_by_folder: BTreeMap::new(),
            last_surface: Surface::default(),
            stored_findings: HashMap::new(),
            answers: BTreeMap::new(),
            renames: Renames::default(),
            earlier: EarlierRuns::default(),
            our_sides: HashMap::new(),
            regraded: Vec::new(),
            depth: HistoryDepth::default(),
            merged_dates: BTreeSet::new(),
            replaced_dates: BTreeSet::new(),
        }
    }

    fn report(&mut self, file: &str, problem: impl Into<String>) {
        self.result.problems.insert(DatasetProblem {
            file: file.to_owned(),
            problem: problem.into(),
        });
    }

    /// Reports a problem of one run, unless a correction has declared the run as it is.
    fn report_run(&mut self, run: &RunKey, file: &str, problem: String) {
        if !self.is_declared(run) {
            self.result.undeclared.insert(run.clone());
            self.report(file, problem);
        }
    }

    fn is_declared(&self, run: &RunKey) -> bool {
        let digest = self.runs.digest(run);
        let corrections = self.result.corrections.iter();
        corrections
            .flat_map(|correction| &correction.runs)
            .any(|known| known.date == run.date && known.run == run.id && known.digest == digest)
    }

    fn note(&mut self, note: impl Into<String>) {
        self.result.notes.push(note.into());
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
        if !self.files.contains(file) && self.result.missing.insert(file.to_owned()) {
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
