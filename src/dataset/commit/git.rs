//! Commits chosen files on top of HEAD, through gix, and leaves the rest of the index as it was.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use gix::actor::Signature;
use gix::bstr::{BStr, BString};
use gix::index::entry::{Flags, Mode, Stage, Stat};
use gix::objs::tree::EntryKind;
use gix::refs::transaction::{PreviousValue, RefEdit};
use gix::{ObjectId, Repository};

use super::CommitError;

type Result<T> = std::result::Result<T, CommitError>;

pub struct Git {
    repo: Repository,
    top: PathBuf,
    now: DateTime<Utc>,
}

/// A file's content as git would store it.
#[derive(Clone)]
pub struct Blob {
    pub path: BString,
    pub id: ObjectId,
}

impl Git {
    pub fn open(folder: &Path, now: DateTime<Utc>) -> Result<Self> {
        let none = |why: String| CommitError::NoRepository {
            folder: folder.to_owned(),
            why,
        };
        let repo =
            gix::discover(folder.canonicalize()?).map_err(|error| none(error.to_string()))?;
        let top = repo
            .workdir()
            .ok_or_else(|| none("the repository is bare".into()))?
            .canonicalize()?;
        match repo.state() {
            Some(_) => Err(CommitError::Busy),
            None => Ok(Self { repo, top, now }),
        }
    }

    /// A file's path as git names it, whether or not the file exists yet.
    pub fn path_of(&self, file: &Path) -> Result<BString> {
        let outside = || CommitError::Outside(file.to_owned());
        let file = std::path::absolute(file)?;
        let real = file
            .parent()
            .ok_or_else(outside)?
            .canonicalize()?
            .join(file.file_name().ok_or_else(outside)?);
        Ok(real
            .strip_prefix(&self.top)
            .map_err(|_| outside())?
            .as_os_str()
            .as_encoded_bytes()
            .into())
    }

    pub fn author_name(&self) -> String {
        self.signature(self.repo.author()).name.to_string()
    }

    fn signature(
        &self,
        configured: Option<gix::Result<gix::actor::SignatureRef<'_>>>,
    ) -> Signature {
        let identity = configured
            .and_then(|found| found.ok())
            .map(|found| (found.name.into(), found.email.into()));
        let (name, email) =
            identity.unwrap_or(("driftlog".into(), "driftlog@driftlog.invalid".into()));
        Signature {
            name,
            email,
            time: gix::date::Time::new(self.now.timestamp(), 0),
        }
    }

    fn head_files(&self) -> Result<gix::index::File> {
        Ok(self
            .repo
            .index_from_tree(&self.repo.head_tree_id_or_empty()?)?)
    }

    pub fn read_at_head(&self, path: &BStr) -> Result<Option<Vec<u8>>> {
        let tree = self.repo.find_tree(self.repo.head_tree_id_or_empty()?)?;
        let entry = tree.lookup_entry(path.split(|byte| *byte == b'/'))?;
        Ok(entry
            .map(|entry| entry.object())
            .transpose()?
            .map(|object| object.detach().data))
    }

    /// Stores text that is to stand at `path`, through the repository's filters.
    pub fn store(&self, path: &BStr, text: &[u8]) -> Result<Blob> {
        let (mut filters, index) = self.repo.filter_pipeline(None)?;
        let mut filtered = Vec::new();
        filters
            .convert_to_git(text, &gix::path::from_bstr(path)?, &index)?
            .read_to_end(&mut filtered)?;
        Ok(Blob {
            path: path.into(),
            id: self.repo.write_blob(filtered)?.detach(),
        })
    }

    /// Stores those of these files that HEAD or the index has otherwise. Returns each, and whether HEAD differs.
    pub fn store_changed(&self, paths: &[BString]) -> Result<Vec<(Blob, bool)>> {
        let (head, (mut filters, index)) = (self.head_files()?, self.repo.filter_pipeline(None)?);
        let exactly = gix::index::entry::stat::Options {
            use_nsec: true,
            ..Default::default()
        };
        let mut changed = Vec::new();
        for path in paths {
            let committed = head.entry_by_path(path.as_ref()).map(|entry| entry.id);
            let on_disk = self.stat(path.as_ref());
            let is_settled = index.entry_by_path(path.as_ref()).is_some_and(|entry| {
                Some(entry.id) == committed
                    && entry.stat.matches(&on_disk, exactly)
                    && !entry.stat.is_racy(index.timestamp(), exactly)
            });
            if !is_settled
                && let Some((id, ..)) = filters.worktree_file_to_object(path.as_ref(), &index)?
            {
                changed.push((
                    Blob {
                        path: path.clone(),
                        id,
                    },
                    Some(id) != committed,
                ));
            }
        }
        Ok(changed)
    }

    fn stat(&self, path: &BStr) -> Stat {
        let metadata =
            |path: &Path| gix::index::fs::Metadata::from_path_no_follow(&self.top.join(path)).ok();
        gix::path::from_bstr(path)
            .ok()
            .and_then(|path| Stat::from_fs(&metadata(&path)?).ok())
            .unwrap_or_default()
    }

    /// Fails, and loses nothing, if HEAD moves meanwhile.
    pub fn commit(&self, blobs: &[Blob], message: &str) -> Result<ObjectId> {
        let parent = self.repo.head()?.id().map(|id| id.detach());
        let base = parent
            .map(|parent| {
                self.repo
                    .find_commit(parent)?
                    .tree_id()
                    .map(|id| id.detach())
            })
            .transpose()?;
        let mut tree = self
            .repo
            .edit_tree(base.unwrap_or(self.repo.empty_tree().id))?;
        for blob in blobs {
            tree.upsert(&blob.path, EntryKind::Blob, blob.id)?;
        }
        let (author, committer) = (
            self.signature(self.repo.author()),
            self.signature(self.repo.committer()),
        );
        let (mut author_time, mut committer_time) = Default::default();
        let (author, committer) = (
            author.to_ref(&mut author_time),
            committer.to_ref(&mut committer_time),
        );
        let mut commit =
            self.repo
                .new_commit_as(committer, author, message, tree.write()?, parent)?;
        if self.repo.commit_signing_options_if_enabled()?.is_some() {
            commit = commit.signed()?;
        }
        let expected = parent.map_or(PreviousValue::MustNotExist, |parent| {
            PreviousValue::MustExistAndMatch(parent.into())
        });
        let log =
            gix::reference::log::message("commit", message.into(), usize::from(parent.is_some()));
        let head: gix::refs::FullName = "HEAD".try_into().map_err(std::io::Error::other)?;
        self.repo.edit_references_as(
            [RefEdit::update(head, commit.id, expected, log).with_deref(true)],
            Some(committer),
        )?;
        Ok(commit.id)
    }

    /// A commit leaves the index behind. Only these entries are touched, so that staged work stays staged.
    pub fn update_index(&self, blobs: &[Blob]) -> Result<()> {
        if blobs.is_empty() {
            return Ok(());
        }
        let mut index = match self.repo.index_path().exists() {
            true => self.repo.open_index()?,
            false => self.head_files()?,
        };
        let mut new = Vec::new();
        for Blob { path, id } in blobs {
            let stat = self.stat(path.as_ref());
            match index.entry_mut_by_path_and_stage(path.as_ref(), Stage::Unconflicted) {
                Some(entry) => (entry.id, entry.stat, entry.mode) = (*id, stat, Mode::FILE),
                None => new.push((stat, *id, path)),
            }
        }
        for (stat, id, path) in new {
            index.dangerously_push_entry(stat, id, Flags::empty(), Mode::FILE, path.as_ref());
        }
        index.sort_entries();
        index.remove_tree();
        Ok(index.write(Default::default(), Default::default())?)
    }

    /// After a run of ours was killed while committing. A live git command would let go within the wait.
    pub fn remove_stale_locks(&self) -> Result<()> {
        let branch = self.repo.head_name()?.map(|name| {
            self.repo
                .common_dir()
                .join(format!("{}.lock", name.as_bstr()))
        });
        let locks = ["index.lock", "HEAD.lock"]
            .map(|name| self.repo.git_dir().join(name))
            .into_iter()
            .chain(branch);
        let locks: Vec<PathBuf> = locks.filter(|lock| lock.exists()).collect();
        if !locks.is_empty() {
            std::thread::sleep(Duration::from_secs(1));
            locks
                .iter()
                .for_each(|lock| drop(std::fs::remove_file(lock)));
        }
        Ok(())
    }
}
