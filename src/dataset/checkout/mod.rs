//! Refuses a working tree that lacks something which HEAD holds.
//!
//! A run reads the files on disk, adds to them, and commits the result. On top of a missing or
//! outdated file, it would compare with the wrong answer and write over recorded data.
//!
//! `compare` judges one record, and `baseline` the baseline's files. This file finds the files to
//! judge, and words the fix.

mod baseline;
mod compare;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use gix::ObjectId;
use gix::index::entry::Flags;
use serde::de::IgnoredAny;

use super::files::{self, Baseline, BaselineIndex, Damage};
use super::git::{GitError, GitRepository, objects, shell_word};
use super::journal::Batch;
use super::runs::DayPath;
use super::{Dataset, DatasetError, DatasetFile, DatasetReader, Lock, Result, layout};
use compare::FileVersions;

/// With more files than this, the fix names their folders.
const MAX_NAMED_FILES: usize = 12;

/// The committed files that the working tree lacks, wholly or in part.
#[derive(Debug, thiserror::Error)]
#[error(
    "{problem}, and going on would lose recorded data. Restore it with `{command}`. If the edit \
     is deliberate, commit it with git first"
)]
pub struct IncompleteCheckout {
    problem: String,
    command: String,
    /// The baseline is missing or damaged.
    pub lacks_baseline: bool,
}

/// One of the dataset's files at HEAD.
struct HeadFile {
    /// Its path in the repository.
    path: String,
    /// Its path in the dataset. `None` for `baseline.json`.
    record: Option<String>,
    blob: ObjectId,
}

impl HeadFile {
    fn as_dataset_file(&self) -> DatasetFile<'_> {
        match &self.record {
            Some(record) => DatasetFile::Record(record),
            None => DatasetFile::Baseline,
        }
    }

    fn is_of_baseline(&self) -> bool {
        self.record.as_deref().is_none_or(layout::is_baseline_entry)
    }

    fn day(&self) -> Option<DayPath> {
        DayPath::parse(self.record.as_deref()?)
    }
}

#[derive(Debug, thiserror::Error)]
enum Shortfall {
    #[error("is committed, but missing from the working tree")]
    Missing,
    #[error("{0}")]
    Damaged(Damage),
    #[error("lacks something that its committed version holds")]
    Behind,
}

struct LackingFile<'c> {
    file: &'c HeadFile,
    shortfall: Shortfall,
}

struct Checkout<'d> {
    dataset: &'d Dataset,
    repository: GitRepository,
    index: gix::worktree::Index,
    files: Vec<HeadFile>,
    /// Read only if it is needed. `None` where it cannot be read.
    working_baseline: OnceCell<Option<Baseline>>,
}

impl Dataset {
    pub fn require_complete_checkout(&self) -> Result<()> {
        self.require_checkout(|_| false)
    }

    /// Allows the edits that a correction can declare, so that it commits no other loss with them.
    pub(super) fn require_correctable_checkout(&self) -> Result<()> {
        self.require_checkout(is_correctable)
    }

    fn require_checkout(&self, is_allowed: fn(&LackingFile) -> bool) -> Result<()> {
        let Some(checkout) = Checkout::of(self)? else {
            return Ok(());
        };
        checkout.require_not_sparse()?;
        let mut lacking = Vec::new();
        for file in &checkout.files {
            if let Some(shortfall) = checkout.shortfall(file)? {
                lacking.push(LackingFile { file, shortfall });
            }
        }
        lacking.retain(|file| !is_allowed(file));
        match checkout.describe(&lacking) {
            Some(incomplete) => Err(DatasetError::Incomplete(incomplete)),
            None => Ok(()),
        }
    }

    /// For commands that would take the files outside a sparse checkout for deleted.
    pub fn require_not_sparse(&self) -> Result<()> {
        match Checkout::of(self)? {
            Some(checkout) => checkout.require_not_sparse(),
            None => Ok(()),
        }
    }
}

fn is_correctable(lacking: &LackingFile) -> bool {
    let Some(record) = &lacking.file.record else {
        return false;
    };
    let is_day_file = lacking.file.day().is_some();
    match lacking.shortfall {
        Shortfall::Missing => is_day_file || layout::is_named_by_digest(record),
        Shortfall::Behind => is_day_file || record == layout::COUNTS_TABLE,
        Shortfall::Damaged(_) => false,
    }
}

/// Whether HEAD's baseline has the per-server layout.
fn has_entry_files(repository: &GitRepository, baseline_path: Option<&str>) -> Result<bool> {
    let folder = format!("{}{}", repository.prefix, layout::BASELINE_ENTRIES);
    if repository.find_at_head(&folder)?.is_some()
        && let Some(path) = baseline_path
        && let Some(blob) = repository.find_at_head(path)?
    {
        return Ok(BaselineIndex::parse(&repository.read_blob(blob)?).is_some());
    }
    Ok(false)
}

impl Lock<'_> {
    /// Puts HEAD's version in place of each of the baseline's files that lacks some of it.
    /// Returns whether there was any.
    pub fn restore_baseline(&self) -> Result<bool> {
        let Some(checkout) = Checkout::of(self.dataset)? else {
            return Ok(false);
        };
        checkout.require_not_sparse()?;
        let mut has_restored = false;
        let mut entries = Batch::default();
        for file in checkout.files.iter().filter(|file| file.is_of_baseline()) {
            if checkout.shortfall(file)?.is_none() {
                continue;
            }
            has_restored = true;
            let committed = checkout.repository.read_blob(file.blob)?;
            match &file.record {
                Some(path) => entries.add(path.clone(), committed),
                None => self.write_baseline_file(&String::from_utf8_lossy(&committed))?,
            }
        }
        self.write(entries)?;
        Ok(has_restored)
    }
}

impl<'d> Checkout<'d> {
    /// `None` outside a repository.
    fn of(dataset: &'d Dataset) -> Result<Option<Self>> {
        let Ok(repository) = GitRepository::around(&dataset.folder) else {
            return Ok(None);
        };
        let baseline_path = repository.path_of(&dataset.baseline_path);
        let head = repository.head_as_index()?;
        let has_entry_files = has_entry_files(&repository, baseline_path.as_deref())?;
        let is_guarded = |file: &&str| {
            let is_record = layout::is_record(file) && *file != layout::SURFACES_README;
            is_record || (has_entry_files && layout::is_baseline_entry(file))
        };
        let mut files = Vec::new();
        for entry in head.entries() {
            let path = String::from_utf8_lossy(entry.path(&head));
            let record = path.strip_prefix(&repository.prefix).filter(is_guarded);
            if record.is_some() || baseline_path.as_deref() == Some(&path) {
                files.push(HeadFile {
                    path: path.to_string(),
                    record: record.map(str::to_owned),
                    blob: entry.id,
                });
            }
        }
        let index = repository.repo.index_or_empty().map_err(GitError::from)?;
        Ok(Some(Self {
            dataset,
            repository,
            index,
            files,
            working_baseline: OnceCell::new(),
        }))
    }

    fn require_not_sparse(&self) -> Result<()> {
        let config = self.repository.repo.config_snapshot();
        let is_sparse = config.boolean("core.sparseCheckout") == Some(true);
        let is_left_out = |file: &HeadFile| {
            let is_on_disk = self.repository.work_tree.join(&file.path).exists();
            !is_on_disk && self.is_skipped(file)
        };
        if is_sparse && self.files.iter().any(is_left_out) {
            return Err(GitError::Sparse(self.repository.command_line()).into());
        }
        Ok(())
    }

    /// Whether git has been told to leave the file out of the working tree.
    fn is_skipped(&self, file: &HeadFile) -> bool {
        match self.index.entry_by_path(file.path.as_str().into()) {
            Some(entry) => entry.flags.contains(Flags::SKIP_WORKTREE),
            None => self.index.is_sparse(),
        }
    }

    fn shortfall(&self, file: &HeadFile) -> Result<Option<Shortfall>> {
        let path = file.path.as_str().into();
        if self.repository.is_untouched(&self.index, path, file.blob) {
            return Ok(None);
        }
        let Some(working) = self.dataset.bytes(file.as_dataset_file())? else {
            let is_elsewhere = self.is_entry_kept_elsewhere(file)?;
            return Ok((!is_elsewhere).then_some(Shortfall::Missing));
        };
        if objects::id_of(&self.repository.repo, &working)? == file.blob {
            return Ok(None);
        }
        let committed = self.repository.read_blob(file.blob)?;
        let versions = FileVersions {
            committed: &committed,
            working: &working,
        };
        let Some(record) = &file.record else {
            return self.baseline_shortfall(file, versions);
        };
        if layout::is_baseline_entry(record) {
            return self.entry_shortfall(file, versions);
        }
        if compare::keeps_record(self.dataset, record, versions) {
            return Ok(None);
        }
        let damage = if record == layout::COUNTS_TABLE {
            match self.dataset.counts_table() {
                Err(DatasetError::Damaged { damage, .. }) => Some(damage),
                _ => None,
            }
        } else {
            files::parse::<IgnoredAny>(&working).err()
        };
        Ok(Some(damage.map_or(Shortfall::Behind, Shortfall::Damaged)))
    }

    fn describe(&self, lacking: &[LackingFile]) -> Option<IncompleteCheckout> {
        let first = lacking.first()?;
        let mut problem = format!("{} {}", first.file.path, first.shortfall);
        if lacking.len() > 1 {
            problem += &format!(" (one of {} such files)", lacking.len());
        }

        let to_restore = self.files_to_restore(lacking);
        let mut command = self.repository.command_line() + " checkout";
        if to_restore.iter().any(|file| self.is_skipped(file)) {
            command += " --ignore-skip-worktree-bits";
        }
        command += " HEAD --";
        let mut paths = BTreeSet::new();
        for file in &to_restore {
            let folder = file.record.as_deref().and_then(|file| file.split_once('/'));
            paths.insert(match folder {
                Some((folder, _)) if to_restore.len() > MAX_NAMED_FILES => {
                    format!("{}{folder}", self.repository.prefix)
                }
                _ => file.path.clone(),
            });
        }
        for path in paths {
            command += &format!(" {}", shell_word(&path));
        }

        let lacks_baseline = lacking.iter().any(|lacking| {
            lacking.file.record.is_none() && !matches!(lacking.shortfall, Shortfall::Behind)
        });
        Some(IncompleteCheckout {
            problem,
            command,
            lacks_baseline,
        })
    }

    /// A date's three files and its row in the CSV must agree, so they are restored together.
    fn files_to_restore(&self, lacking: &[LackingFile]) -> Vec<&HeadFile> {
        let mut paths = BTreeSet::new();
        let mut dates = BTreeSet::new();
        for LackingFile { file, .. } in lacking {
            paths.insert(&file.path);
            dates.extend(file.day().map(|day| day.date));
        }
        let is_needed = |file: &&HeadFile| {
            let is_table = file.record.as_deref() == Some(layout::COUNTS_TABLE);
            let is_of_a_lacking_date = file.day().is_some_and(|day| dates.contains(&day.date));
            paths.contains(&file.path) || is_of_a_lacking_date || (is_table && !dates.is_empty())
        };
        self.files.iter().filter(is_needed).collect()
    }
}
