//! Finds each distinct content of the baseline, on every side of every merge, and through renames.

use std::collections::{HashMap, HashSet};

use gix::ObjectId;

use super::{CommittedDataset, Result};
use crate::dataset::files::BaselineFile;
use crate::dataset::git::{UnseenEntries, objects};
use crate::dataset::layout;

pub struct BaselineRevision {
    /// A commit that has this content. For `baseline.json`, it is the first that had it.
    pub commit: ObjectId,
    pub path: String,
    pub blob: ObjectId,
    /// The file holds one server's entry, in the per-server layout.
    pub is_entry: bool,
}

struct CommitToVisit {
    id: ObjectId,
    /// Where the baseline was last known to be.
    path: String,
    /// The tree of the commit that follows this one, if that commit had a baseline.
    child_tree: Option<ObjectId>,
}

impl CommittedDataset {
    /// Newest first.
    pub(super) fn baseline_revisions(&self) -> Result<Vec<BaselineRevision>> {
        let mut revisions = Vec::new();
        let mut position_by_blob = HashMap::new();
        let mut visited = HashSet::new();
        let mut unseen_entries = UnseenEntries::default();
        let mut to_visit = vec![CommitToVisit {
            id: self.commit,
            path: self.baseline_path.clone(),
            child_tree: None,
        }];
        while let Some(commit) = to_visit.pop() {
            if !visited.insert(commit.id) {
                continue;
            }
            let tree = objects::tree_of(&self.repo, commit.id)?;
            let mut path = commit.path.clone();
            let mut child_tree = None;
            if let Some((found_path, blob)) = self.locate_baseline(&commit, tree)? {
                path = found_path;
                child_tree = Some(tree);
                let revision = BaselineRevision {
                    commit: commit.id,
                    path: path.clone(),
                    blob,
                    is_entry: false,
                };
                revisions.extend(self.entry_revisions(&revision, &mut unseen_entries)?);
                // Walking backwards, the last commit seen with this content is the one that made it.
                if let Some(&position) = position_by_blob.get(&blob) {
                    revisions[position] = revision;
                } else {
                    position_by_blob.insert(blob, revisions.len());
                    revisions.push(revision);
                }
            }
            for id in objects::parents_of(&self.repo, commit.id)? {
                to_visit.push(CommitToVisit {
                    id,
                    path: path.clone(),
                    child_tree,
                });
            }
        }
        Ok(revisions)
    }

    /// The entries that lie beside a commit's `baseline.json`, and that no later commit has.
    fn entry_revisions(
        &self,
        main: &BaselineRevision,
        unseen: &mut UnseenEntries,
    ) -> Result<Vec<BaselineRevision>> {
        let Some(prefix) = main.path.strip_suffix(layout::BASELINE) else {
            return Ok(Vec::new());
        };
        let entries = unseen.in_commit(&self.repo, main.commit, prefix)?;
        let revisions = entries.into_iter().map(|entry| BaselineRevision {
            commit: main.commit,
            path: format!("{prefix}{}", entry.path),
            blob: entry.blob,
            is_entry: true,
        });
        Ok(revisions.collect())
    }

    /// The baseline's path and blob in a commit, which may have it under another name.
    fn locate_baseline(
        &self,
        commit: &CommitToVisit,
        tree: ObjectId,
    ) -> Result<Option<(String, ObjectId)>> {
        if let Some(blob) = objects::find(&self.repo, tree, &commit.path)? {
            return Ok(Some((commit.path.clone(), blob)));
        }
        if let Some(child_tree) = commit.child_tree {
            return self.find_moved_baseline(tree, "", child_tree);
        }
        if commit.id == self.commit {
            return self.find_baseline_in_dataset_folder(tree);
        }
        Ok(None)
    }

    fn find_baseline_in_dataset_folder(
        &self,
        tree: ObjectId,
    ) -> Result<Option<(String, ObjectId)>> {
        let folder = objects::find(&self.repo, tree, &self.prefix)?.unwrap_or(tree);
        for entry in objects::entries(&self.repo, folder)? {
            if !entry.is_folder && self.is_baseline(&entry)? {
                return Ok(Some((format!("{}{}", self.prefix, entry.name), entry.id)));
            }
        }
        Ok(None)
    }

    /// Searches below `tree` for a baseline at a path that the following commit no longer has.
    fn find_moved_baseline(
        &self,
        tree: ObjectId,
        prefix: &str,
        child_tree: ObjectId,
    ) -> Result<Option<(String, ObjectId)>> {
        for entry in objects::entries(&self.repo, tree)? {
            let path = format!("{prefix}{}", entry.name);
            let in_child = objects::find(&self.repo, child_tree, &path)?;
            if !entry.is_folder {
                if in_child.is_none() && self.is_baseline(&entry)? {
                    return Ok(Some((path, entry.id)));
                }
                continue;
            }
            let has_changed = in_child != Some(entry.id);
            let holds_records = layout::FOLDERS.contains(&entry.name.as_str());
            if has_changed
                && !holds_records
                && let Some(found) =
                    self.find_moved_baseline(entry.id, &format!("{path}/"), child_tree)?
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn is_baseline(&self, file: &objects::TreeEntry) -> Result<bool> {
        if !file.name.ends_with(".json") {
            return Ok(false);
        }
        Ok(BaselineFile::parse(&objects::read(&self.repo, file.id)?.data).is_ok())
    }
}
