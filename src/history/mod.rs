//! Reads a dataset as git has it at one commit. The working tree is never looked at.
//!
//! `timeline` follows each server through the observations, `approvals` reads every revision of the baseline,
//! `toolprint` adds the days before driftlog, and `revisions` recovers the text of what changed.

mod approvals;
mod revisions;
mod timeline;
mod toolprint;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use chrono::NaiveDate;
use gix::ObjectId;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use approvals::Approval;
pub use revisions::{Edit, Revision, RevisionKind, reconstruct};
pub use timeline::{History, Timeline, TimelineEntry};

use crate::dataset::files::{self, Baseline, Damage, DayFile, Finding, FindingsRun};
use crate::dataset::{Dataset, layout};
use crate::surface::{Digest, Surface};

#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error("{} is not in a git repository with a work tree: {why}. History is read from commits: use --commit", folder.display())]
    NoRepository { folder: PathBuf, why: String },
    #[error(
        "this is a shallow clone, which would give wrong rates. Run `git fetch --unshallow`, or set `fetch-depth: 0` \
         on actions/checkout"
    )]
    Shallow,
    #[error(
        "object {0} is missing, as in a partial clone, which would give wrong rates. Run \
         `git fetch --refetch --no-filter`, or clone again without --filter"
    )]
    Partial(ObjectId),
    #[error(
        "{0:?} names no commit here. If nothing is committed yet, run `driftlog baseline --commit`"
    )]
    UnknownRevision(String),
    #[error(
        "no commit holds a readable {0}. Run `driftlog baseline --commit`, or name the file with -C and --baseline"
    )]
    NoBaseline(String),
    #[error("{file} at commit {commit} {damage}. Restore it from an earlier commit")]
    Damaged {
        file: String,
        commit: String,
        damage: Damage,
    },
    #[error("cannot read git's history: {0:#}")]
    Git(#[from] gix::Error),
}

pub type Result<T> = std::result::Result<T, HistoryError>;

/// A file that could not be read, and was left out.
#[derive(Debug, Clone, Serialize)]
pub struct SkippedFile {
    pub commit: String,
    pub file: String,
    pub problem: String,
}

type Listing = Rc<BTreeMap<String, ObjectId>>;

pub struct CommittedDataset {
    repo: gix::Repository,
    commit: ObjectId,
    /// The dataset's folder in the repository: empty, or ending in a slash.
    prefix: String,
    baseline: String,
    listings: RefCell<HashMap<String, Listing>>,
}

impl CommittedDataset {
    pub fn open(dataset: &Dataset, revision: &str) -> Result<Self> {
        let none = |why: &dyn ToString| HistoryError::NoRepository {
            folder: dataset.folder.clone(),
            why: why.to_string(),
        };
        let folder = dataset
            .folder
            .canonicalize()
            .map_err(|error| none(&error))?;
        let repo = gix::discover(&folder).map_err(|error| none(&error))?;
        let top = repo
            .workdir()
            .and_then(|top| top.canonicalize().ok())
            .ok_or_else(|| none(&"it is bare"))?;
        let within = |folder: &Path| {
            let inside = folder
                .canonicalize()
                .ok()?
                .strip_prefix(&top)
                .ok()?
                .to_str()?
                .to_owned();
            Some(if inside.is_empty() {
                inside
            } else {
                inside + "/"
            })
        };
        let baseline = std::path::absolute(&dataset.baseline_path).ok();
        let baseline =
            baseline.and_then(|file| Some(within(file.parent()?)? + file.file_name()?.to_str()?));
        let (prefix, baseline) = within(&folder)
            .zip(baseline)
            .ok_or_else(|| none(&"the baseline lies outside it"))?;
        if repo.is_shallow()? {
            return Err(HistoryError::Shallow);
        }
        let commit = repo.rev_parse_single(format!("{revision}^{{commit}}").as_str());
        let commit = commit
            .map_err(|_| HistoryError::UnknownRevision(revision.to_owned()))?
            .detach();
        Ok(Self {
            repo,
            commit,
            prefix,
            baseline,
            listings: RefCell::default(),
        })
    }

    pub fn commit(&self) -> String {
        self.commit.to_string()
    }

    /// A folder's entries, by its path in the repository. Kept, since `observations/` has thousands.
    fn listing(&self, folder: &str) -> Result<Listing> {
        if let Some(known) = self.listings.borrow().get(folder) {
            return Ok(known.clone());
        }
        let tree = match folder {
            "" => Some(tree_of(&self.repo, self.commit)?),
            _ => self.locate(folder)?,
        };
        let entries = tree
            .map(|tree| entries(&self.repo, tree))
            .transpose()?
            .unwrap_or_default();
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

    /// The names in one of the dataset's folders.
    pub fn list(&self, folder: &str) -> Result<Vec<String>> {
        Ok(self
            .listing(&format!("{}{folder}", self.prefix))?
            .keys()
            .cloned()
            .collect())
    }

    /// One of the dataset's files; `None` where the commit does not have it.
    pub fn bytes(&self, file: &str) -> Result<Option<Vec<u8>>> {
        self.locate(&format!("{}{file}", self.prefix))?
            .map(|id| Ok(object(&self.repo, id)?.detach().data))
            .transpose()
    }

    fn damaged(&self, file: &str, damage: Damage) -> HistoryError {
        HistoryError::Damaged {
            file: file.to_owned(),
            commit: self.commit(),
            damage,
        }
    }

    pub fn read<T: DeserializeOwned>(&self, file: &str) -> Result<T> {
        let bytes = self
            .bytes(file)?
            .ok_or_else(|| self.damaged(file, Damage::Content("it is missing".into())))?;
        files::parse(&bytes).map_err(|damage| self.damaged(file, damage))
    }

    pub fn day<R: DeserializeOwned>(&self, folder: &str, date: NaiveDate) -> Result<DayFile<R>> {
        let file = layout::day(folder, date);
        let Some(bytes) = self.bytes(&file)? else {
            return Ok(DayFile::new(date));
        };
        DayFile::parse(&bytes, date).map_err(|damage| self.damaged(&file, damage))
    }

    /// `key` is the server's name when the surface was recorded.
    pub fn surface(&self, key: &str, digest: Digest) -> Result<Surface> {
        self.read(&layout::surface(key, digest))
    }

    /// The assessment and capture block of one look at a server.
    pub fn finding(&self, look: &TimelineEntry) -> Result<Option<Finding>> {
        Ok(self
            .day::<FindingsRun>(layout::FINDINGS, look.date)?
            .finding(&look.run, &look.key)
            .cloned())
    }

    pub fn baseline(&self) -> Result<Baseline> {
        let id = self
            .locate(&self.baseline)?
            .ok_or_else(|| HistoryError::NoBaseline(self.baseline.clone()))?;
        Baseline::parse(&object(&self.repo, id)?.data)
            .map_err(|damage| self.damaged(&self.baseline, damage))
    }
}

/// gix never fetches what a partial clone lacks, and skipping it would be a silent lie.
fn object(repo: &gix::Repository, id: ObjectId) -> Result<gix::Object<'_>> {
    repo.try_find_object(id)?.ok_or(HistoryError::Partial(id))
}

fn tree_of(repo: &gix::Repository, commit: ObjectId) -> Result<ObjectId> {
    Ok(object(repo, commit)?.peel_to_commit()?.tree_id()?.detach())
}

struct TreeEntry {
    name: String,
    id: ObjectId,
    is_folder: bool,
}

/// None where the object is a file.
fn entries(repo: &gix::Repository, tree: ObjectId) -> Result<Vec<TreeEntry>> {
    let Ok(tree) = object(repo, tree)?.try_into_tree() else {
        return Ok(Vec::new());
    };
    let own = tree
        .iter()
        .flatten()
        .filter(|entry| !entry.mode().is_commit());
    Ok(own
        .map(|e| TreeEntry {
            name: e.filename().to_string(),
            id: e.object_id(),
            is_folder: e.mode().is_tree(),
        })
        .collect())
}
