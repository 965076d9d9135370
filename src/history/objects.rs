//! Reads git's trees and blobs.

use gix::{ObjectId, Repository};

use super::{HistoryError, Result};

pub struct TreeEntry {
    pub name: String,
    pub id: ObjectId,
    pub is_folder: bool,
}

/// gix never fetches what a partial clone lacks. Skipping it would give wrong rates silently.
pub fn read(repo: &Repository, id: ObjectId) -> Result<gix::Object<'_>> {
    repo.try_find_object(id)?.ok_or(HistoryError::Partial(id))
}

pub fn tree_of(repo: &Repository, commit: ObjectId) -> Result<ObjectId> {
    Ok(read(repo, commit)?.peel_to_commit()?.tree_id()?.detach())
}

pub fn parents_of(repo: &Repository, commit: ObjectId) -> Result<Vec<ObjectId>> {
    let commit = read(repo, commit)?.peel_to_commit()?;
    Ok(commit.parent_ids().map(|parent| parent.detach()).collect())
}

/// A folder's entries, without submodules. Empty where the object is a file.
pub fn entries(repo: &Repository, tree: ObjectId) -> Result<Vec<TreeEntry>> {
    let Ok(tree) = read(repo, tree)?.try_into_tree() else {
        return Ok(Vec::new());
    };
    let mut entries = Vec::new();
    for entry in tree.iter().flatten() {
        if !entry.mode().is_commit() {
            entries.push(TreeEntry {
                name: entry.filename().to_string(),
                id: entry.object_id(),
                is_folder: entry.mode().is_tree(),
            });
        }
    }
    Ok(entries)
}

/// The object at `path` below a tree.
pub fn find(repo: &Repository, tree: ObjectId, path: &str) -> Result<Option<ObjectId>> {
    let mut current = tree;
    for name in path.split('/').filter(|name| !name.is_empty()) {
        let Ok(folder) = read(repo, current)?.try_into_tree() else {
            return Ok(None);
        };
        let Some(entry) = folder.find_entry(name) else {
            return Ok(None);
        };
        current = entry.object_id();
    }
    Ok(Some(current))
}
