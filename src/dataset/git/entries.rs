//! Finds the files of the baseline's entries in commits, in the per-server layout.

use std::collections::HashSet;

use gix::{ObjectId, Repository};

use super::{GitResult, objects};
use crate::dataset::layout;

pub struct CommittedEntry {
    /// From the dataset's folder.
    pub path: String,
    pub blob: ObjectId,
}

/// Is given one commit after another, and skips the folders and files that it has seen. Most
/// commits differ in one entry, so a walk through history reads each version of each entry once.
#[derive(Default)]
pub struct UnseenEntries {
    seen: HashSet<ObjectId>,
}

impl UnseenEntries {
    /// `prefix` is the dataset's folder in that commit: empty, or ending in a slash.
    pub fn in_commit(
        &mut self,
        repo: &Repository,
        commit: ObjectId,
        prefix: &str,
    ) -> GitResult<Vec<CommittedEntry>> {
        let root_path = format!("{prefix}{}", layout::BASELINE_ENTRIES);
        let mut found = Vec::new();
        let Some(root) = objects::find_in_commit(repo, commit, &root_path)? else {
            return Ok(found);
        };
        for folder in self.unseen_in(repo, root)? {
            if !layout::is_fan_out_folder(&folder.name) {
                continue;
            }
            for file in self.unseen_in(repo, folder.id)? {
                let path = [layout::BASELINE_ENTRIES, &folder.name, &file.name].join("/");
                if !file.is_folder && layout::is_baseline_entry(&path) {
                    let blob = file.id;
                    found.push(CommittedEntry { path, blob });
                }
            }
        }
        Ok(found)
    }

    fn unseen_in(
        &mut self,
        repo: &Repository,
        tree: ObjectId,
    ) -> GitResult<Vec<objects::TreeEntry>> {
        let mut unseen = Vec::new();
        for entry in objects::entries(repo, tree)? {
            if self.seen.insert(entry.id) {
                unseen.push(entry);
            }
        }
        Ok(unseen)
    }
}
