//! Commits chosen files on top of HEAD, through gix, and leaves the rest of the index as it was.

use std::collections::HashSet;
use std::io::{BufWriter, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use gix::ObjectId;
use gix::actor::{Signature, SignatureRef};
use gix::bstr::{BStr, BString};
use gix::index::entry::{Flags, Mode, Stage};
use gix::lock::acquire::Fail;
use gix::objs::tree::EntryKind;

use super::{CommitError, Result};
use crate::dataset::git::{GitError, GitRepository, GitResult, objects};
use crate::interrupt::WholeWrite;

/// A git command that is still running releases its lock within this time.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

pub struct GitWriter {
    pub repository: GitRepository,
    now: DateTime<Utc>,
}

/// A file's content in git's object store.
#[derive(Clone)]
pub struct Blob {
    pub path: BString,
    pub id: ObjectId,
}

pub struct StoredFile {
    pub blob: Blob,
    /// Otherwise only the index is out of date.
    pub differs_from_head: bool,
}

impl GitWriter {
    pub fn open(folder: &Path, now: DateTime<Utc>) -> Result<Self> {
        let repository =
            GitRepository::around(folder).map_err(|why| CommitError::NoRepository {
                folder: folder.to_owned(),
                why: why.to_string(),
            })?;
        if repository.is_busy().map_err(CommitError::NotReady)? {
            return Err(CommitError::Busy);
        }
        Ok(Self { repository, now })
    }

    /// A file's path as git names it, whether or not the file exists yet.
    pub fn path_of(&self, file: &Path) -> Result<BString> {
        match self.repository.path_of(file) {
            Some(path) => Ok(path.into()),
            None => Err(CommitError::Outside(file.to_owned())),
        }
    }

    pub fn author_name(&self) -> String {
        let author = self.signature(self.repository.repo.author());
        author.name.to_string()
    }

    fn signature(&self, configured: Option<gix::Result<SignatureRef<'_>>>) -> Signature {
        let (name, email) = match configured {
            Some(Ok(identity)) => (identity.name.into(), identity.email.into()),
            _ => ("driftlog".into(), "driftlog@driftlog.invalid".into()),
        };
        Signature {
            name,
            email,
            time: gix::date::Time::new(self.now.timestamp(), 0),
        }
    }

    pub fn read_at_head(&self, path: &BStr) -> GitResult<Option<Vec<u8>>> {
        match self.repository.find_at_head(&path.to_string())? {
            Some(blob) => Ok(Some(self.repository.read_blob(blob)?)),
            None => Ok(None),
        }
    }

    /// Stores text that is to stand at `path`, after the repository's filters.
    pub fn store(&self, path: &BStr, text: &[u8]) -> GitResult<Blob> {
        let repo = &self.repository.repo;
        let (mut filters, index) = repo.filter_pipeline(None)?;
        let mut filtered = Vec::new();
        filters
            .convert_to_git(text, &gix::path::from_bstr(path)?, &index)?
            .read_to_end(&mut filtered)?;
        let id = repo.write_blob(filtered)?.detach();
        Ok(Blob {
            path: path.into(),
            id,
        })
    }

    /// Stores each of these files, unless both HEAD and the index are known to hold it already.
    pub fn store_changed(&self, paths: &[BString]) -> GitResult<Vec<StoredFile>> {
        let head = self.repository.head_as_index()?;
        let (mut filters, index) = self.repository.repo.filter_pipeline(None)?;
        let mut stored = Vec::new();
        for path in paths {
            let committed = head.entry_by_path(path.as_ref()).map(|entry| entry.id);
            if let Some(blob) = committed
                && self.repository.is_untouched(&index, path.as_ref(), blob)
            {
                continue;
            }
            if let Some((id, ..)) = filters.worktree_file_to_object(path.as_ref(), &index)? {
                let blob = Blob {
                    path: path.clone(),
                    id,
                };
                stored.push(StoredFile {
                    blob,
                    differs_from_head: Some(id) != committed,
                });
            }
        }
        Ok(stored)
    }

    /// Fails, and loses nothing, if HEAD moves meanwhile.
    pub fn commit(&self, blobs: &[Blob], deleted: &[BString], message: &str) -> GitResult<()> {
        let _whole = WholeWrite::begin();
        let repo = &self.repository.repo;
        let parent = self.repository.head()?;
        let parent_tree = match parent {
            Some(parent) => objects::tree_of(repo, parent)?,
            None => repo.empty_tree().id,
        };
        let mut tree = repo.edit_tree(parent_tree)?;
        for blob in blobs {
            tree.upsert(&blob.path, EntryKind::Blob, blob.id)?;
        }
        for path in deleted {
            tree.remove(path)?;
        }

        let author = self.signature(repo.author());
        let committer = self.signature(repo.committer());
        let mut author_time = Default::default();
        let mut committer_time = Default::default();
        let author = author.to_ref(&mut author_time);
        let committer = committer.to_ref(&mut committer_time);
        let mut commit = repo.new_commit_as(committer, author, message, tree.write()?, parent)?;
        if repo.commit_signing_options_if_enabled()?.is_some() {
            commit = commit.signed()?;
        }
        self.repository
            .move_head(parent, commit.id, message, committer)
    }

    /// Puts files in the index. Only these entries are touched, so staged work stays staged.
    ///
    /// This comes before their commit. An index that lagged behind HEAD would make the user's next
    /// commit undo ours, while one that is ahead only makes it take the files.
    pub fn stage(&self, blobs: &[Blob], deleted: &[BString]) -> GitResult<()> {
        if blobs.is_empty() && deleted.is_empty() {
            return Ok(());
        }
        let repo = &self.repository.repo;
        let path = repo.index_path();
        self.require_unlocked()?;
        let _whole = WholeWrite::begin();
        // The index is read under its lock, so that nothing staged meanwhile is lost.
        let patience = Fail::AfterDurationWithBackoff(LOCK_PATIENCE);
        let lock = gix::lock::File::acquire(&path, patience, None, Default::default(), None)?;
        let mut index = if path.exists() {
            repo.open_index()?
        } else {
            self.repository.head_as_index()?
        };
        let deleted: HashSet<&BStr> = deleted.iter().map(AsRef::as_ref).collect();
        index.remove_entries(|_, path, _| deleted.contains(path));
        self.set_entries(&mut index, blobs)?;
        index.remove_tree();

        let mut writer = BufWriter::new(lock);
        index.write_to(&mut writer, Default::default())?;
        let lock = writer.into_inner().map_err(|error| error.into_error())?;
        lock.commit().map_err(|failure| failure.error)?;
        Ok(())
    }

    fn set_entries(&self, index: &mut gix::index::File, blobs: &[Blob]) -> GitResult<()> {
        // Looking an entry up needs a sorted index, so new entries are added last.
        let mut new_files = Vec::new();
        for blob in blobs {
            let path = blob.path.as_ref();
            if let Some(entry) = index.entry_mut_by_path_and_stage(path, Stage::Unconflicted) {
                entry.id = blob.id;
                entry.stat = self.repository.stat(path).unwrap_or_default();
                entry.mode = Mode::FILE;
                entry.flags.remove(Flags::INTENT_TO_ADD);
            } else if is_in_collapsed_folder(index, path) {
                return Err(GitError::Sparse(self.repository.command_line()));
            } else {
                new_files.push(blob);
            }
        }
        for blob in new_files {
            let path = blob.path.as_ref();
            let stat = self.repository.stat(path).unwrap_or_default();
            index.dangerously_push_entry(stat, blob.id, Flags::empty(), Mode::FILE, path);
        }
        index.sort_entries();
        Ok(())
    }

    pub fn require_unlocked(&self) -> GitResult<()> {
        match self.lasting_locks()?.into_iter().next() {
            Some(lock) => Err(GitError::Locked(lock)),
            None => Ok(()),
        }
    }

    /// Clears the lock files that a killed run of ours may have left.
    pub fn remove_stale_locks(&self) -> GitResult<()> {
        for lock in self.lasting_locks()? {
            let _ = std::fs::remove_file(lock);
        }
        Ok(())
    }

    /// The lock files that are still there after a wait.
    fn lasting_locks(&self) -> GitResult<Vec<PathBuf>> {
        let deadline = Instant::now() + LOCK_PATIENCE;
        loop {
            let locks = self.repository.lock_files()?;
            if locks.is_empty() || Instant::now() >= deadline {
                return Ok(locks);
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

/// A sparse index has one entry for a whole folder, and no file can be added below that.
fn is_in_collapsed_folder(index: &gix::index::File, path: &BStr) -> bool {
    let holds_path =
        |entry: &gix::index::Entry| entry.mode.is_sparse() && path.starts_with(entry.path(index));
    index.is_sparse() && index.entries().iter().any(holds_path)
}
