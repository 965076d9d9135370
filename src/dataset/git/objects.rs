//! Reads git's commits, trees and blobs.

use std::collections::{HashSet, VecDeque};

use gix::objs::{Kind, compute_hash};
use gix::{ObjectId, Repository};

use super::{GitError, GitResult};

pub struct TreeEntry {
    pub name: String,
    pub id: ObjectId,
    pub is_folder: bool,
}

/// gix never fetches what a partial clone lacks. Skipping it would give wrong results silently.
pub fn read(repo: &Repository, id: ObjectId) -> GitResult<gix::Object<'_>> {
    repo.try_find_object(id)?.ok_or(GitError::MissingObject(id))
}

pub fn tree_of(repo: &Repository, commit: ObjectId) -> GitResult<ObjectId> {
    Ok(read(repo, commit)?.peel_to_commit()?.tree_id()?.detach())
}

pub fn parents_of(repo: &Repository, commit: ObjectId) -> GitResult<Vec<ObjectId>> {
    let commit = read(repo, commit)?.peel_to_commit()?;
    Ok(commit.parent_ids().map(|parent| parent.detach()).collect())
}

/// A folder's entries, without submodules. Empty where the object is a file.
pub fn entries(repo: &Repository, tree: ObjectId) -> GitResult<Vec<TreeEntry>> {
    let Ok(tree) = read(repo, tree)?.try_into_tree() else {
        return Ok(Vec::new());
    };
    let mut entries = Vec::new();
    for entry in tree.iter().flatten() {
        if !entry.mode().is_commit() {
            entries.push(TreeEntry {
                name: String::from_utf8_lossy(entry.filename()).into_owned(),
                id: entry.object_id(),
                is_folder: entry.mode().is_tree(),
            });
        }
    }
    Ok(entries)
}

/// The object at `path` below a tree.
pub fn find(repo: &Repository, tree: ObjectId, path: &str) -> GitResult<Option<ObjectId>> {
    let mut current = tree;
    for name in path.split('/').filter(|name| !name.is_empty()) {
        let Ok(folder) = read(repo, current)?.try_into_tree() else {
            return Ok(None);
        };
        match folder.find_entry(name) {
            Some(entry) if !entry.mode().is_commit() => current = entry.object_id(),
            _ => return Ok(None),
        }
    }
    Ok(Some(current))
}

/// The blob at `path` in a commit.
pub fn find_in_commit(
    repo: &Repository,
    commit: ObjectId,
    path: &str,
) -> GitResult<Option<ObjectId>> {
    find(repo, tree_of(repo, commit)?, path)
}

/// A file from the nearest ancestor of a commit that has it.
pub fn read_from_ancestors(repo: &Repository, commit: ObjectId, path: &str) -> Option<Vec<u8>> {
    let mut visited = HashSet::new();
    let mut to_visit = VecDeque::from([commit]);
    while let Some(commit) = to_visit.pop_front() {
        if !visited.insert(commit) {
            continue;
        }
        if let Ok(Some(blob)) = find_in_commit(repo, commit, path) {
            return Some(read(repo, blob).ok()?.detach().data);
        }
        to_visit.extend(parents_of(repo, commit).unwrap_or_default());
    }
    None
}

/// The id that a blob of these bytes has.
pub fn id_of(repo: &Repository, bytes: &[u8]) -> GitResult<ObjectId> {
    Ok(compute_hash(repo.object_hash(), Kind::Blob, bytes)?)
}
