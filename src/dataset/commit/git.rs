//! Commits chosen files on top of HEAD, through gix, and leaves the rest of the index as it was.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use gix::actor::{Signature, SignatureRef};
use gix::bstr::{BStr, BString};
use gix::index::entry::{Flags, Mode, Stage, Stat};
use gix::objs::tree::EntryKind;
use gix::refs::transaction::{PreviousValue, RefEdit};
use gix::{ObjectId, Repository};

use super::{CommitError, Result};

pub struct GitWriter {
    repo: Repository,
    work_tree: PathBuf,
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
        let no_repository = |why: String| CommitError::NoRepository {
            folder: folder.to_owned(),
            why,
        };
        let repo = gix::discover(folder.canonicalize()?)
            .map_err(|error| no_repository(error.to_string()))?;
        let Some(work_tree) = repo.workdir() else {
            return Err(no_repository("the repository is bare".into()));
        };
        let work_tree = work_tree.canonicalize()?;
        if repo.state().is_some() {
            return Err(CommitError::Busy);
        }
        Ok(Self {
            repo,
            work_tree,
            now,
        })
    }

    /// What git puts before the name of a file in this folder: nothing, or a path and a slash.
    pub fn folder_prefix(&self, folder: &Path) -> Result<Vec<u8>> {
        let real_folder = folder.canonicalize()?;
        let Ok(relative) = real_folder.strip_prefix(&self.work_tree) else {
            return Err(CommitError::Outside(folder.to_owned()));
        };
        let mut prefix = relative.as_os_str().as_encoded_bytes().to_vec();
        if !prefix.is_empty() {
            prefix.push(b'/');
        }
        Ok(prefix)
    }

    /// A file's path as git names it, whether or not the file exists yet.
    pub fn path_of(&self, file: &Path) -> Result<BString> {
        let outside = || CommitError::Outside(file.to_owned());
        let absolute = std::path::absolute(file)?;
        let folder = absolute.parent().ok_or_else(outside)?.canonicalize()?;
        let real_path = folder.join(absolute.file_name().ok_or_else(outside)?);
        let relative = real_path
            .strip_prefix(&self.work_tree)
            .map_err(|_| outside())?;
        Ok(relative.as_os_str().as_encoded_bytes().into())
    }

    pub fn author_name(&self) -> String {
        self.signature(self.repo.author()).name.to_string()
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

    fn head_as_index(&self) -> Result<gix::index::File> {
        Ok(self
            .repo
            .index_from_tree(&self.repo.head_tree_id_or_empty()?)?)
    }

    pub fn read_at_head(&self, path: &BStr) -> Result<Option<Vec<u8>>> {
        let tree = self.repo.find_tree(self.repo.head_tree_id_or_empty()?)?;
        match tree.lookup_entry(path.split(|byte| *byte == b'/'))? {
            Some(entry) => Ok(Some(entry.object()?.detach().data)),
            None => Ok(None),
        }
    }

    /// Stores text that is to stand at `path`, after the repository's filters.
    pub fn store(&self, path: &BStr, text: &[u8]) -> Result<Blob> {
        let (mut filters, index) = self.repo.filter_pipeline(None)?;
        let mut filtered = Vec::new();
        filters
            .convert_to_git(text, &gix::path::from_bstr(path)?, &index)?
            .read_to_end(&mut filtered)?;
        let id = self.repo.write_blob(filtered)?.detach();
        Ok(Blob {
            path: path.into(),
            id,
        })
    }

    /// Stores each of these files, unless both HEAD and the index are known to hold it already.
    pub fn store_changed(&self, paths: &[BString]) -> Result<Vec<StoredFile>> {
        let head = self.head_as_index()?;
        let (mut filters, index) = self.repo.filter_pipeline(None)?;
        let precision = gix::index::entry::stat::Options {
            use_nsec: true,
            ..Default::default()
        };
        let mut stored = Vec::new();
        for path in paths {
            let committed = head.entry_by_path(path.as_ref()).map(|entry| entry.id);
            if let Some(entry) = index.entry_by_path(path.as_ref()) {
                let is_staged_as_committed = Some(entry.id) == committed;
                let is_untouched = entry.stat.matches(&self.stat(path.as_ref()), precision)
                    && !entry.stat.is_racy(index.timestamp(), precision);
                if is_staged_as_committed && is_untouched {
                    continue;
                }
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

    /// All zeros for a file that cannot be read, which makes git look at its content.
    fn stat(&self, path: &BStr) -> Stat {
        let Ok(path) = gix::path::from_bstr(path) else {
            return Stat::default();
        };
        match gix::index::fs::Metadata::from_path_no_follow(&self.work_tree.join(path)) {
            Ok(metadata) => Stat::from_fs(&metadata).unwrap_or_default(),
            Err(_) => Stat::default(),
        }
    }

    /// Fails, and loses nothing, if HEAD moves meanwhile.
    pub fn commit(&self, blobs: &[Blob], message: &str) -> Result<()> {
        let parent = self.repo.head()?.id().map(|id| id.detach());
        let parent_tree = match parent {
            Some(parent) => self.repo.find_commit(parent)?.tree_id()?.detach(),
            None => self.repo.empty_tree().id,
        };
        let mut tree = self.repo.edit_tree(parent_tree)?;
        for blob in blobs {
            tree.upsert(&blob.path, EntryKind::Blob, blob.id)?;
        }

        let author = self.signature(self.repo.author());
        let committer = self.signature(self.repo.committer());
        let mut author_time = Default::default();
        let mut committer_time = Default::default();
        let author = author.to_ref(&mut author_time);
        let committer = committer.to_ref(&mut committer_time);
        let mut commit =
            self.repo
                .new_commit_as(committer, author, message, tree.write()?, parent)?;
        if self.repo.commit_signing_options_if_enabled()?.is_some() {
            commit = commit.signed()?;
        }

        let expected = match parent {
            Some(parent) => PreviousValue::MustExistAndMatch(parent.into()),
            None => PreviousValue::MustNotExist,
        };
        let parent_count = usize::from(parent.is_some());
        let log = gix::reference::log::message("commit", message.into(), parent_count);
        let head: gix::refs::FullName = "HEAD".try_into().map_err(std::io::Error::other)?;
        let move_head = RefEdit::update(head, commit.id, expected, log).with_deref(true);
        self.repo.edit_references_as([move_head], Some(committer))?;
        Ok(())
    }

    /// Brings the index up to a commit. Only these entries are touched, so staged work stays staged.
    pub fn update_index(&self, blobs: &[Blob]) -> Result<()> {
        if blobs.is_empty() {
            return Ok(());
        }
        let mut index = if self.repo.index_path().exists() {
            self.repo.open_index()?
        } else {
            self.head_as_index()?
        };
        // Looking an entry up needs a sorted index, so new entries are added last.
        let mut new_files = Vec::new();
        for blob in blobs {
            let path = blob.path.as_ref();
            match index.entry_mut_by_path_and_stage(path, Stage::Unconflicted) {
                Some(entry) => {
                    entry.id = blob.id;
                    entry.stat = self.stat(path);
                    entry.mode = Mode::FILE;
                }
                None => new_files.push(blob),
            }
        }
        for blob in new_files {
            let path = blob.path.as_ref();
            index.dangerously_push_entry(
                self.stat(path),
                blob.id,
                Flags::empty(),
                Mode::FILE,
                path,
            );
        }
        index.sort_entries();
        index.remove_tree();
        Ok(index.write(Default::default(), Default::default())?)
    }

    /// Clears the lock files that a killed run of ours may have left.
    pub fn remove_stale_locks(&self) -> Result<()> {
        let git_dir = self.repo.git_dir();
        let mut locks = vec![git_dir.join("index.lock"), git_dir.join("HEAD.lock")];
        if let Some(branch) = self.repo.head_name()? {
            locks.push(
                self.repo
                    .common_dir()
                    .join(format!("{}.lock", branch.as_bstr())),
            );
        }
        locks.retain(|lock| lock.exists());
        if locks.is_empty() {
            return Ok(());
        }
        // A git command that is still running would release its lock within this time.
        std::thread::sleep(Duration::from_secs(1));
        for lock in locks {
            let _ = std::fs::remove_file(lock);
        }
        Ok(())
    }
}
