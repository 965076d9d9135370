//! Reads the day files of every commit that leads to HEAD, and follows the dataset through moves.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use gix::ObjectId;

use crate::dataset::git::{GitRepository, GitResult, objects};
use crate::dataset::layout;
use crate::dataset::runs::{DayPath, StoredRun, StoredRuns, stored_runs};

/// Room for the trees and commits that neighbouring commits share.
const OBJECT_CACHE_BYTES: usize = 16 << 20;

/// The dataset in one commit.
pub struct DatasetCommit {
    pub id: ObjectId,
    pub parents: Vec<ObjectId>,
    /// The dataset's folder at the time: empty, or ending in a slash.
    prefix: String,
    /// The tree of each of the day folders that it has.
    folders: HashMap<&'static str, ObjectId>,
}

pub struct CommitReader {
    pub repository: GitRepository,
    runs_by_blob: HashMap<ObjectId, Rc<Vec<StoredRun>>>,
}

impl CommitReader {
    pub fn new(mut repository: GitRepository) -> Self {
        repository.repo.object_cache_size(OBJECT_CACHE_BYTES);
        Self {
            repository,
            runs_by_blob: HashMap::new(),
        }
    }

    pub fn commit(&self, id: ObjectId, prefix: &str) -> GitResult<DatasetCommit> {
        let repo = &self.repository.repo;
        let root = objects::tree_of(repo, id)?;
        let mut folders = HashMap::new();
        for folder in layout::DAY_FOLDERS {
            if let Some(tree) = objects::find(repo, root, &format!("{prefix}{folder}"))? {
                folders.insert(folder, tree);
            }
        }
        Ok(DatasetCommit {
            id,
            parents: objects::parents_of(repo, id)?,
            prefix: prefix.to_owned(),
            folders,
        })
    }

    /// `head` and all its ancestors, each after its parents.
    pub fn oldest_first(&mut self, head: ObjectId) -> GitResult<Vec<DatasetCommit>> {
        let shallow_commits = self.repository.shallow_commits()?;
        let mut ordered = Vec::new();
        let mut reached = HashSet::from([head]);
        let mut path = vec![self.commit(head, &self.repository.prefix)?];
        while let Some(mut commit) = path.pop() {
            if shallow_commits.contains(&commit.id) {
                commit.parents.clear();
            }
            let unreached = commit.parents.iter().find(|id| !reached.contains(*id));
            let Some(&parent) = unreached else {
                ordered.push(commit);
                continue;
            };
            reached.insert(parent);
            let parent = self.parent_of(&commit, parent)?;
            path.extend([commit, parent]);
        }
        Ok(ordered)
    }

    fn parent_of(&mut self, child: &DatasetCommit, id: ObjectId) -> GitResult<DatasetCommit> {
        let parent = self.commit(id, &child.prefix)?;
        let may_have_moved = child.folders.contains_key(layout::OBSERVATIONS)
            && !parent.folders.contains_key(layout::OBSERVATIONS);
        if !may_have_moved {
            return Ok(parent);
        }
        for prefix in self.vacated_folders(id, child.id)? {
            let candidate = self.commit(id, &prefix)?;
            if self.share_a_run(&candidate, child)? {
                return Ok(candidate);
            }
        }
        Ok(parent)
    }

    /// The folders that hold observations in `parent`, and hold none in `child`.
    fn vacated_folders(&self, parent: ObjectId, child: ObjectId) -> GitResult<Vec<String>> {
        let repo = &self.repository.repo;
        let mut vacated = Vec::new();
        let mut to_search = vec![(String::new(), objects::tree_of(repo, parent)?)];
        while let Some((prefix, tree)) = to_search.pop() {
            let entries = objects::entries(repo, tree)?;
            for entry in entries.iter().filter(|entry| entry.is_folder) {
                let path = format!("{prefix}{}", entry.name);
                let in_child = objects::find_in_commit(repo, child, &path)?;
                if entry.name == layout::OBSERVATIONS && in_child.is_none() {
                    vacated.push(prefix.clone());
                } else if in_child != Some(entry.id) {
                    to_search.push((path + "/", entry.id));
                }
            }
        }
        Ok(vacated)
    }

    fn share_a_run(&mut self, old: &DatasetCommit, new: &DatasetCommit) -> GitResult<bool> {
        for (file, blob) in self.day_files(old)? {
            let new_runs = self.runs_in(new, file)?;
            let is_in_new = |run: &StoredRun| new_runs.iter().any(|other| other.id == run.id);
            if self.runs_of(blob)?.iter().any(is_in_new) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn day_files(&self, commit: &DatasetCommit) -> GitResult<HashMap<DayPath, ObjectId>> {
        let mut files = HashMap::new();
        for (&folder, &tree) in &commit.folders {
            for entry in objects::entries(&self.repository.repo, tree)? {
                if let Some(date) = layout::date_of(&entry.name) {
                    files.insert(DayPath { date, folder }, entry.id);
                }
            }
        }
        Ok(files)
    }

    /// The day files of `old` that `new` lacks, or has with other bytes.
    pub fn changed_files(
        &self,
        old: &DatasetCommit,
        new: &DatasetCommit,
    ) -> GitResult<Vec<DayPath>> {
        let mut changed = Vec::new();
        for (&folder, &old_tree) in &old.folders {
            let new_tree = new.folders.get(folder).copied();
            if new_tree == Some(old_tree) {
                continue;
            }
            for name in self.changed_names(old_tree, new_tree)? {
                changed.extend(layout::date_of(&name).map(|date| DayPath { date, folder }));
            }
        }
        changed.sort();
        Ok(changed)
    }

    /// This runs for every commit on folders with an entry for every day, so it copies little.
    fn changed_names(&self, old: ObjectId, new: Option<ObjectId>) -> GitResult<Vec<String>> {
        let repo = &self.repository.repo;
        let Ok(old) = objects::read(repo, old)?.try_into_tree() else {
            return Ok(Vec::new());
        };
        let new = match new {
            Some(new) => objects::read(repo, new)?.try_into_tree().ok(),
            None => None,
        };
        let new = new.unwrap_or_else(|| repo.empty_tree());
        if new.data.starts_with(&old.data) {
            return Ok(Vec::new());
        }

        let new = new.decode()?;
        let mut names = Vec::new();
        for (position, entry) in old.decode()?.entries.iter().enumerate() {
            let is_kept = new.entries.get(position) == Some(entry)
                || new.bisect_entry(entry.filename, false) == Some(*entry);
            if !is_kept {
                names.push(entry.filename.to_string());
            }
        }
        Ok(names)
    }

    pub fn runs_in(
        &mut self,
        commit: &DatasetCommit,
        file: DayPath,
    ) -> GitResult<Rc<Vec<StoredRun>>> {
        let Some(&folder) = commit.folders.get(file.folder) else {
            return Ok(Rc::default());
        };
        let name = format!("{}.json", file.date);
        match objects::find(&self.repository.repo, folder, &name)? {
            Some(blob) => self.runs_of(blob),
            None => Ok(Rc::default()),
        }
    }

    pub fn runs_of(&mut self, blob: ObjectId) -> GitResult<Rc<Vec<StoredRun>>> {
        if let Some(runs) = self.runs_by_blob.get(&blob) {
            return Ok(Rc::clone(runs));
        }
        let runs = Rc::new(stored_runs(&self.repository.read_blob(blob)?));
        self.runs_by_blob.insert(blob, Rc::clone(&runs));
        Ok(runs)
    }

    /// Saves reading a blob whose bytes have been read from the working tree.
    pub fn remember(&mut self, bytes: &[u8], runs: &[StoredRun]) {
        if let Ok(blob) = objects::id_of(&self.repository.repo, bytes) {
            self.runs_by_blob.insert(blob, Rc::new(runs.to_vec()));
        }
    }

    pub fn all_runs(&mut self, commit: &DatasetCommit) -> GitResult<StoredRuns> {
        let mut all = StoredRuns::default();
        for (file, blob) in self.day_files(commit)? {
            all.by_file.insert(file, self.runs_of(blob)?.to_vec());
        }
        Ok(all)
    }
}
