//! Reads a dataset as git has it at one commit. The working tree is never looked at.
//!
//! - `baseline_revisions` finds every revision of the baseline, and `approvals` reads them.
//! - `timeline` holds each server's observations, which `build` collects. `imported` adds the days
//!   from before driftlog, and `reconcile` corrects what a merge or revert has disordered.
//! - `revisions` recovers the text of what changed, and `search` picks from that for `log`.
//! - `past` reads the releases and the days that were reconstructed.
//! - `sides` gives the surfaces at a date or a commit, for `diff`.

mod approvals;
mod baseline_revisions;
mod build;
mod imported;
pub mod past;
mod reconcile;
mod revisions;
pub mod search;
pub mod sides;
mod timeline;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::rc::Rc;

use gix::ObjectId;
use serde::Serialize;

pub use approvals::Approval;
pub use revisions::{Edit, PastRevision, Revision, RevisionKind};
pub use timeline::{
    DayBasis, History, MovedDependencies, PastSource, StartupEvent, Timeline, TimelineEntry,
};

use crate::dataset::files::{Baseline, Damage, DayFile, Finding, FindingsRun};
use crate::dataset::git::{GitError, GitRepository, objects};
use crate::dataset::{Dataset, DatasetFile, DatasetReader};
use reconcile::KnownOutline;

#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error(
        "{} is not in a git repository with a work tree: {why}. History is read from commits: \
         use --commit",
        folder.display()
    )]
    NoRepository { folder: PathBuf, why: String },
    #[error(
        "this is a shallow clone, which would give wrong rates. Run `git fetch --unshallow`, or \
         set `fetch-depth: 0` on actions/checkout"
    )]
    Shallow,
    #[error(
        "{0:?} names no commit here. If nothing is committed yet, run `driftlog baseline --commit`"
    )]
    UnknownRevision(String),
    #[error(
        "no commit holds a readable {0}. Run `driftlog baseline --commit`, or name the file with \
         -C and --baseline"
    )]
    NoBaseline(String),
    #[error("{file} at commit {commit} {damage}. Restore it from an earlier commit")]
    Damaged {
        file: String,
        commit: String,
        damage: Damage,
    },
    #[error("cannot read git's history: {0}")]
    Git(#[from] GitError),
}

pub type Result<T> = std::result::Result<T, HistoryError>;

/// A file that could not be read, and was left out.
#[derive(Debug, Clone, Serialize)]
pub struct SkippedFile {
    pub commit: String,
    pub file: String,
    pub problem: String,
}

/// A damaged file is added to `skipped`, and gives `None`. A file from a newer release is an
/// error, since it is not damaged, and leaving it out would give wrong rates.
fn skip_if_damaged<T>(content: Result<T>, skipped: &mut Vec<SkippedFile>) -> Result<Option<T>> {
    match content {
        Ok(content) => Ok(Some(content)),
        Err(HistoryError::Damaged {
            file,
            commit,
            damage,
        }) if !matches!(damage, Damage::Newer(_)) => {
            skipped.push(SkippedFile {
                commit,
                file,
                problem: damage.to_string(),
            });
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

type FolderListing = Rc<BTreeMap<String, ObjectId>>;

/// A dataset as one commit has it.
pub struct CommittedDataset {
    repo: gix::Repository,
    commit: ObjectId,
    /// The dataset's folder in the repository: empty, or ending in a slash.
    prefix: String,
    /// The baseline's path in the repository.
    baseline_path: String,
    /// Folders that have been listed. `observations/` has thousands of entries.
    listings: RefCell<HashMap<String, FolderListing>>,
    outlines: RefCell<HashMap<Rc<str>, KnownOutline>>,
}

impl CommittedDataset {
    pub fn open(dataset: &Dataset, revision: &str) -> Result<Self> {
        let no_repository = |why: String| HistoryError::NoRepository {
            folder: dataset.folder.clone(),
            why,
        };
        let repository = GitRepository::around(&dataset.folder)
            .map_err(|error| no_repository(error.to_string()))?;
        let Some(baseline_path) = repository.path_of(&dataset.baseline_path) else {
            return Err(no_repository("the baseline lies outside it".into()));
        };
        if !repository.shallow_commits()?.is_empty() {
            return Err(HistoryError::Shallow);
        }
        let Some(commit) = repository.resolve(revision)? else {
            return Err(HistoryError::UnknownRevision(revision.to_owned()));
        };
        Ok(Self {
            repo: repository.repo,
            commit,
            prefix: repository.prefix,
            baseline_path,
            listings: RefCell::default(),
            outlines: RefCell::default(),
        })
    }

    pub fn commit(&self) -> String {
        self.commit.to_string()
    }

    /// The baseline, which this commit must hold.
    pub fn required_baseline(&self) -> Result<Baseline> {
        self.baseline()?
            .ok_or_else(|| self.missing(DatasetFile::Baseline))
    }

    /// The assessment and capture block that go with a timeline's entry.
    pub fn finding(&self, entry: &TimelineEntry) -> Result<Option<Finding>> {
        if entry.run_id().is_none() {
            return Ok(None);
        }
        self.finding_among(&self.day(entry.date)?, entry)
    }

    /// As [`Self::finding`], given the findings of the entry's date. That file lists every server,
    /// so a caller with many entries reads it once.
    pub fn finding_among(
        &self,
        findings: &DayFile<FindingsRun>,
        entry: &TimelineEntry,
    ) -> Result<Option<Finding>> {
        match entry.run_id() {
            Some(run_id) => self.finding_on(findings, run_id, &entry.key),
            None => Ok(None),
        }
    }

    /// `folder` is a path in the repository.
    fn listing(&self, folder: &str) -> Result<FolderListing> {
        if let Some(known) = self.listings.borrow().get(folder) {
            return Ok(Rc::clone(known));
        }
        let tree = match folder {
            "" => Some(objects::tree_of(&self.repo, self.commit)?),
            _ => self.locate(folder)?,
        };
        let entries = match tree {
            Some(tree) => objects::entries(&self.repo, tree)?,
            None => Vec::new(),
        };
        let listing = Rc::new(
            entries
                .into_iter()
                .map(|entry| (entry.name, entry.id))
                .collect(),
        );
        self.listings
            .borrow_mut()
            .insert(folder.to_owned(), Rc::clone(&listing));
        Ok(listing)
    }

    fn locate(&self, path: &str) -> Result<Option<ObjectId>> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        Ok(self.listing(folder)?.get(name).copied())
    }
}

impl DatasetReader for CommittedDataset {
    type Error = HistoryError;

    fn bytes(&self, file: DatasetFile) -> Result<Option<Vec<u8>>> {
        let blob = match file {
            DatasetFile::Baseline => self.locate(&self.baseline_path)?,
            DatasetFile::Record(path) => self.locate(&format!("{}{path}", self.prefix))?,
        };
        match blob {
            Some(blob) => Ok(Some(objects::read(&self.repo, blob)?.detach().data)),
            None => Ok(None),
        }
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let listing = self.listing(&format!("{}{folder}", self.prefix))?;
        Ok(listing.keys().cloned().collect())
    }

    fn read_from_history(&self, path: &str) -> Option<Vec<u8>> {
        objects::read_from_ancestors(&self.repo, self.commit, &format!("{}{path}", self.prefix))
    }

    fn damaged(&self, file: DatasetFile, damage: Damage) -> HistoryError {
        let file = match file {
            DatasetFile::Baseline => self.baseline_path.clone(),
            DatasetFile::Record(path) => path.to_owned(),
        };
        HistoryError::Damaged {
            file,
            commit: self.commit(),
            damage,
        }
    }

    fn missing(&self, file: DatasetFile) -> HistoryError {
        match file {
            DatasetFile::Baseline => HistoryError::NoBaseline(self.baseline_path.clone()),
            DatasetFile::Record(_) => self.damaged(file, Damage::Content("it is missing".into())),
        }
    }
}
