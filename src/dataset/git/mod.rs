//! The git repository that holds a dataset. Everything that uses git opens it here.
//!
//! `objects` reads commits, trees and blobs, `refs` reads and moves references in either of git's
//! formats, `entries` finds the files of a per-server baseline, and `error` puts git's failures in
//! plain words.

mod entries;
mod error;
pub mod objects;
mod refs;

use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::bstr::BStr;
use gix::index::entry::Stat;
use gix::index::entry::stat::Options as StatOptions;

pub use entries::UnseenEntries;
pub use error::{GitError, GitResult};

pub struct GitRepository {
    pub repo: gix::Repository,
    pub work_tree: PathBuf,
    /// The dataset's folder in the repository: empty, or ending in a slash.
    pub prefix: String,
}

impl GitRepository {
    /// The error says why the folder is in no repository with a work tree.
    pub fn around(folder: &Path) -> GitResult<Self> {
        let folder = folder.canonicalize()?;
        let repo = gix::discover(&folder)?;
        let Some(work_tree) = repo.workdir() else {
            return Err(GitError::Failed("the repository is bare".into()));
        };
        let work_tree = work_tree.canonicalize()?;
        let Some(prefix) = folder_prefix(&work_tree, &folder) else {
            let why = "the folder is outside the work tree, or its name is not UTF-8";
            return Err(GitError::Failed(why.into()));
        };
        Ok(Self {
            repo,
            work_tree,
            prefix,
        })
    }

    /// A file's path as git names it. The file need not exist. `None` where it lies outside.
    pub fn path_of(&self, file: &Path) -> Option<String> {
        let file = std::path::absolute(file).ok()?;
        let mut existing_folder = file.parent()?;
        while !existing_folder.exists() {
            existing_folder = existing_folder.parent()?;
        }
        let rest = file.strip_prefix(existing_folder).ok()?.to_str()?;
        Some(folder_prefix(&self.work_tree, existing_folder)? + rest)
    }

    /// How to start a git command on this repository from the current folder, for a message.
    pub fn command_line(&self) -> String {
        let current_folder = Path::new(".").canonicalize().unwrap_or_default();
        if current_folder == self.work_tree {
            return "git".to_owned();
        }
        format!("git -C {}", shell_word(&self.work_tree.to_string_lossy()))
    }

    pub fn read_blob(&self, blob: ObjectId) -> GitResult<Vec<u8>> {
        Ok(objects::read(&self.repo, blob)?.detach().data)
    }

    /// The file or folder at this path in HEAD.
    pub fn find_at_head(&self, path: &str) -> GitResult<Option<ObjectId>> {
        match self.head()? {
            Some(head) => objects::find_in_commit(&self.repo, head, path),
            None => Ok(None),
        }
    }

    /// Every file at HEAD, in the form of an index.
    pub fn head_as_index(&self) -> GitResult<gix::index::File> {
        let tree = match self.head()? {
            Some(head) => objects::tree_of(&self.repo, head)?,
            None => self.repo.empty_tree().id,
        };
        Ok(self.repo.index_from_tree(&tree)?)
    }

    /// The commits whose parents a shallow clone lacks.
    pub fn shallow_commits(&self) -> GitResult<Vec<ObjectId>> {
        match self.repo.shallow_commits()? {
            Some(commits) => Ok(commits.iter().copied().collect()),
            None => Ok(Vec::new()),
        }
    }

    /// HEAD and its first parents, newest first.
    pub fn first_parents(&self) -> GitResult<Vec<ObjectId>> {
        let shallow_commits = self.shallow_commits()?;
        let mut commits = Vec::new();
        let mut next = self.head()?;
        while let Some(commit) = next {
            commits.push(commit);
            if shallow_commits.contains(&commit) {
                break;
            }
            next = objects::parents_of(&self.repo, commit)?.first().copied();
        }
        Ok(commits)
    }

    /// Each content that a file has had along HEAD's first parents, newest first.
    pub fn past_blobs(&self, path: &str) -> GitResult<Vec<ObjectId>> {
        let mut blobs = Vec::new();
        for commit in self.first_parents()? {
            blobs.extend(objects::find_in_commit(&self.repo, commit, path)?);
        }
        blobs.dedup();
        Ok(blobs)
    }

    /// Whether the index shows, without reading the file, that it holds this blob.
    pub fn is_untouched(&self, index: &gix::index::File, path: &BStr, blob: ObjectId) -> bool {
        let Some(entry) = index.entry_by_path(path) else {
            return false;
        };
        let Some(stat) = self.stat(path) else {
            return false;
        };
        let precision = StatOptions {
            use_nsec: true,
            ..Default::default()
        };
        entry.id == blob
            && entry.stat.matches(&stat, precision)
            && !entry.stat.is_racy(index.timestamp(), precision)
    }

    /// `None` for a file that cannot be read.
    pub fn stat(&self, path: &BStr) -> Option<Stat> {
        let path = self.work_tree.join(gix::path::from_bstr(path).ok()?);
        let metadata = gix::index::fs::Metadata::from_path_no_follow(&path).ok()?;
        Stat::from_fs(&metadata).ok()
    }
}

/// Quoted where a shell needs that, so that a command in a message can be pasted.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text).unwrap_or(text.into()).into_owned()
}

fn folder_prefix(work_tree: &Path, folder: &Path) -> Option<String> {
    let real_folder = folder.canonicalize().ok()?;
    match real_folder.strip_prefix(work_tree).ok()?.to_str()? {
        "" => Some(String::new()),
        relative => Some(format!("{relative}/")),
    }
}
