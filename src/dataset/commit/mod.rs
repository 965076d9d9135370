//! Puts the dataset's files in git: the records in one commit, and the baseline in one per server.
//!
//! Both commit whatever differs from HEAD, and not only what this run wrote. So the next run
//! catches up with one that was killed, or made without `--commit`.
//!
//! `baseline` makes the baseline's commits, `git` talks to the repository, and `message` writes the
//! commit messages.

mod baseline;
mod git;
mod message;

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use gix::bstr::BString;
use serde::de::IgnoredAny;

use super::files::{self, Baseline, BaselineLayout};
use super::git::GitError;
use super::observe::ObservedRun;
use super::{Dataset, DatasetError, DatasetFile, DatasetReader, Lock, layout};
use crate::text::inert;
use git::{Blob, GitWriter, StoredFile};

#[derive(Debug, thiserror::Error)]
pub enum CommitError {
    #[error(
        "--commit needs a git repository at {}: {why}. Run `git init`, or leave out --commit",
        folder.display()
    )]
    NoRepository { folder: PathBuf, why: String },
    #[error("git is in the middle of a merge, rebase or the like. Finish or abort that first")]
    Busy,
    #[error("{} lies outside the repository, so it cannot be committed", .0.display())]
    Outside(PathBuf),
    #[error("cannot commit: {0}. Then run this command again")]
    NotReady(GitError),
    #[error(
        "cannot commit: {0}. The files are written, and the next --commit will take what is not \
         committed yet"
    )]
    Git(#[from] GitError),
    #[error(transparent)]
    Dataset(#[from] DatasetError),
}

type Result<T> = std::result::Result<T, CommitError>;

pub struct Committer<'l> {
    lock: &'l Lock<'l>,
    git: GitWriter,
    /// The subject of each commit made.
    pub made: Vec<String>,
}

impl<'l> Committer<'l> {
    pub fn open(lock: &'l Lock<'l>, now: DateTime<Utc>) -> Result<Self> {
        let git = GitWriter::open(&lock.dataset.folder, now)?;
        if lock.was_killed_while_committing() {
            git.remove_stale_locks().map_err(CommitError::NotReady)?;
        }
        git.require_unlocked().map_err(CommitError::NotReady)?;
        Ok(Self {
            lock,
            git,
            made: Vec::new(),
        })
    }

    /// Commits everything but the baseline and the charts.
    pub fn records(&mut self) -> Result<()> {
        self.lock.dataset.require_complete_checkout()?;
        self.with_git_locks(Self::commit_records)
    }

    /// Commits the records and the baseline as they are, without the files that have been deleted.
    pub fn correction(&mut self, reason: &str) -> Result<()> {
        self.with_git_locks(|committer| committer.commit_correction(reason))
    }

    /// `files` are relative to the dataset's folder.
    pub fn charts<'f>(&mut self, files: impl Iterator<Item = &'f str>) -> Result<()> {
        self.with_git_locks(|committer| committer.commit_charts(files))
    }

    /// `baseline` is what the file on disk holds. `unrecorded` is the check that it was approved
    /// from, where no day records that.
    pub fn baseline(
        &mut self,
        baseline: &Baseline,
        unrecorded: Option<&ObservedRun>,
    ) -> Result<()> {
        self.with_git_locks(|committer| committer.commit_baseline(baseline, unrecorded))
    }

    /// Leaves a marker during `work`, so that git's lock files can be cleared after a kill.
    fn with_git_locks(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.lock.begin_committing()?;
        let result = work(self);
        self.lock.end_committing()?;
        result
    }

    fn commit(&mut self, blobs: &[Blob], deleted: &[BString], message: &str) -> Result<()> {
        self.git.commit(blobs, deleted, message)?;
        let subject = message.lines().next().unwrap_or_default();
        self.made.push(subject.to_owned());
        Ok(())
    }

    fn commit_records(&mut self) -> Result<()> {
        let dataset = self.lock.dataset;
        let prefix = &self.git.repository.prefix;
        let paths = self.record_paths();

        let mut for_index = Vec::new();
        let mut for_commit = Vec::new();
        let mut changed_files = Vec::new();
        for stored in self.git.store_changed(&paths)? {
            if stored.differs_from_head {
                let file = String::from_utf8_lossy(&stored.blob.path[prefix.len()..]).into_owned();
                // A damaged file stays out of history, and shows in `git status`.
                if !is_undamaged(dataset, &file) {
                    continue;
                }
                changed_files.push(file);
                for_commit.push(stored.blob.clone());
            }
            for_index.push(stored.blob);
        }
        self.git.stage(&for_index, &[])?;
        if !for_commit.is_empty() {
            self.commit(
                &for_commit,
                &[],
                &message::for_records(dataset, &changed_files)?,
            )?;
        }
        Ok(())
    }

    /// Each record file on disk, as git names it.
    fn record_paths(&self) -> Vec<BString> {
        let files = self.lock.dataset.record_files();
        files.iter().map(|file| self.in_repository(file)).collect()
    }

    /// The file of each of the baseline's entries on disk, as git names it.
    fn entry_paths(&self) -> Result<Vec<BString>> {
        let dataset = self.lock.dataset;
        if dataset.baseline_layout() == BaselineLayout::SingleFile {
            return Ok(Vec::new());
        }
        let files = dataset.baseline_entry_paths()?;
        Ok(files.iter().map(|file| self.in_repository(file)).collect())
    }

    fn in_repository(&self, file: &str) -> BString {
        format!("{}{file}", self.git.repository.prefix).into()
    }

    fn commit_correction(&mut self, reason: &str) -> Result<()> {
        let repository = &self.git.repository;
        let mut paths = self.record_paths();
        let baseline_path = repository.path_of(&self.lock.dataset.baseline_path);
        paths.extend(baseline_path.map(BString::from));
        paths.extend(self.entry_paths()?);
        let stored = self.git.store_changed(&paths)?;
        let corrections_path = self.in_repository(layout::CORRECTIONS);
        let is_declaration = |file: &StoredFile| file.blob.path == corrections_path;
        if !stored
            .iter()
            .any(|file| file.differs_from_head && is_declaration(file))
        {
            return Ok(());
        }
        let blobs: Vec<Blob> = stored.into_iter().map(|file| file.blob).collect();

        let head = repository.head_as_index()?;
        let is_per_server = self.lock.dataset.baseline_layout() == BaselineLayout::PerServer;
        let mut deleted = Vec::new();
        for entry in head.entries() {
            let path = entry.path(&head).to_string();
            if let Some(file) = path.strip_prefix(&repository.prefix)
                && (layout::is_record(file) || (is_per_server && layout::is_baseline_entry(file)))
                && !self.lock.dataset.has(file)
            {
                deleted.push(BString::from(path));
            }
        }
        self.git.stage(&blobs, &deleted)?;
        let reason = inert(reason);
        let message = format!("Correct the record\n\n{reason}\n\nKind: correction\n");
        Ok(self.git.commit(&blobs, &deleted, &message)?)
    }

    fn commit_charts<'f>(&mut self, files: impl Iterator<Item = &'f str>) -> Result<()> {
        let mut paths = Vec::new();
        for file in files {
            paths.push(self.git.path_of(&self.lock.dataset.folder.join(file))?);
        }
        let stored = self.git.store_changed(&paths)?;
        let has_changed = stored.iter().any(|file| file.differs_from_head);
        let blobs: Vec<Blob> = stored.into_iter().map(|file| file.blob).collect();
        self.git.stage(&blobs, &[])?;
        if has_changed {
            self.commit(&blobs, &[], message::FOR_CHARTS)?;
        }
        Ok(())
    }
}

fn is_undamaged(dataset: &Dataset, file: &str) -> bool {
    match file {
        layout::COUNTS_TABLE => dataset.counts_table().is_ok(),
        layout::SURFACES_README => true,
        _ => dataset
            .load(DatasetFile::Record(file), files::parse::<IgnoredAny>)
            .is_ok(),
    }
}
