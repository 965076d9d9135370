//! The dataset's files: reading them, recording a day in them, approving, and committing.
//!
//! A day passes through these files in order:
//!
//! 1. `last_seen` finds what each server last answered.
//! 2. `intake` accepts capture files, where the probing was done elsewhere.
//! 3. `observe` turns the capture into a run, with `varying` for servers that vary by themselves.
//! 4. `record` writes the run, through `journal`.
//! 5. `verdict` compares it with the baseline, `causes` says why each difference arose, and
//!    `versions` which version it starts from.
//! 6. `approve` moves it into the baseline, `update` describes that, and `commit` puts it in git.
//!
//! `files` holds the formats, `layout` their paths, and `reader` reads them from disk or from git.
//! `identity` follows a server through renames, and `counting` adds up a date's row in the CSV.
//! `exceptions` says which exceptions are in force, `verify` checks the files against each other,
//! and `saved` reads a tool list from outside the dataset.
//!
//! `baseline_writer` writes the baseline in either layout, and moves it from one to the other.
//! `stored_findings` writes findings as the per-server layout has them.
//!
//! `standalone` is for a baseline that is kept without recorded days.
//!
//! `git` opens the repository. Before anything is written, `checkout` compares the working tree
//! with HEAD, and `clock` checks the date. `correct` declares a deliberate change to the record.
//! `runs` gives each stored run a digest, and `outline` tests changes against two surfaces.

pub mod approve;
mod baseline_writer;
mod causes;
mod checkout;
mod clock;
pub mod commit;
pub mod correct;
mod counting;
pub mod exceptions;
pub mod files;
pub mod git;
pub mod identity;
pub mod intake;
mod journal;
pub mod last_seen;
pub mod layout;
pub mod observe;
pub mod outline;
mod reader;
mod record;
mod runs;
pub mod saved;
pub mod standalone;
mod stored_findings;
pub mod update;
mod varying;
pub mod verdict;
pub mod verify;
mod versions;

use std::io;
use std::path::{Path, PathBuf};

use chrono::NaiveDate;

pub use baseline_writer::MigrationError;
pub use causes::PendingChange;
pub use clock::ClockSource;
pub use journal::Lock;
pub use last_seen::LastSeenIndex;
pub use reader::{DatasetFile, DatasetReader};
pub use record::Recording;

use crate::toolprint;
use checkout::IncompleteCheckout;
use files::{BaselineLayout, Damage};
use git::{GitError, GitRepository, objects};

#[derive(Debug, thiserror::Error)]
pub enum DatasetError {
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("{} {damage}. It was left as it is; fix it, or restore it from git", path.display())]
    Damaged { path: PathBuf, damage: Damage },
    #[error(
        "{} is missing, and other files refer to it. Restore it from git; `driftlog verify` lists \
         all such faults",
        .0.display()
    )]
    Missing(PathBuf),
    #[error(
        "the dataset already holds {newest}, so {date} cannot be recorded after it. Check the \
         clock and DRIFTLOG_NOW. If {date} is right, drop the later days with `{command}`"
    )]
    OutOfOrder {
        date: NaiveDate,
        newest: NaiveDate,
        command: String,
    },
    #[error(
        "the clock says {date}, but the last recorded day is {newest}. Check the clock and \
         DRIFTLOG_NOW. If the date is right, run this again with DRIFTLOG_CONFIRM_DATE={date}"
    )]
    FarAhead { date: NaiveDate, newest: NaiveDate },
    #[error(
        "{} has the per-server layout, so it must be baseline.json in the dataset's folder. Name \
         that folder with -C, and leave out --baseline",
        .0.display()
    )]
    ForeignIndex(PathBuf),
    #[error(transparent)]
    Incomplete(IncompleteCheckout),
    #[error(transparent)]
    Git(#[from] GitError),
}

pub type Result<T> = std::result::Result<T, DatasetError>;

fn failed_to(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> DatasetError + use<> {
    let path = path.to_owned();
    move |source| DatasetError::Io {
        action,
        path,
        source,
    }
}

/// A dataset as it is on disk.
pub struct Dataset {
    pub folder: PathBuf,
    pub baseline_path: PathBuf,
}

impl Dataset {
    pub fn open(folder: &Path, baseline: Option<PathBuf>) -> Result<Self> {
        std::fs::read_dir(folder).map_err(failed_to("open the dataset's folder", folder))?;
        let dataset = Self {
            folder: folder.to_owned(),
            baseline_path: baseline.unwrap_or_else(|| default_baseline_path(folder)),
        };
        // It would be read with this dataset's entries, or with none.
        if !dataset.has_usual_baseline_path()
            && dataset.baseline_layout() == BaselineLayout::PerServer
        {
            return Err(DatasetError::ForeignIndex(dataset.baseline_path));
        }
        Ok(dataset)
    }

    /// Everything of the dataset's and of git's that a server must not see.
    pub fn private_files(&self) -> Vec<PathBuf> {
        let single_files = [
            layout::COUNTS_TABLE,
            layout::CORRECTIONS,
            layout::EXCEPTIONS,
            layout::STAGING,
        ];
        let own_names = layout::FOLDERS.into_iter().chain(single_files);
        let mut paths: Vec<PathBuf> = own_names.map(|name| self.folder.join(name)).collect();
        paths.push(self.baseline_path.clone());
        if self.baseline_layout() == BaselineLayout::PerServer {
            paths.push(self.folder.join(layout::BASELINE_ENTRIES));
        }

        let real_folder = self.folder.canonicalize().unwrap_or_default();
        paths.extend(real_folder.ancestors().map(|folder| folder.join(".git")));
        paths
    }

    /// Whether the baseline is `baseline.json` in the dataset's folder.
    pub fn has_usual_baseline_path(&self) -> bool {
        let absolute = |path: &Path| std::path::absolute(path).ok();
        absolute(&self.baseline_path) == absolute(&self.folder.join(layout::BASELINE))
    }

    pub fn has(&self, file: &str) -> bool {
        self.folder.join(file).exists()
    }

    /// The path of every file here that driftlog writes, apart from the baseline. Sorted.
    pub fn record_files(&self) -> Vec<String> {
        let mut files = Vec::new();
        let single_files = [layout::COUNTS_TABLE, layout::CORRECTIONS];
        for name in layout::FOLDERS.into_iter().chain(single_files) {
            for entry in walkdir::WalkDir::new(self.folder.join(name))
                .into_iter()
                .flatten()
            {
                let relative = entry.path().strip_prefix(&self.folder).ok();
                let Some(file) = relative.and_then(Path::to_str) else {
                    continue;
                };
                if entry.file_type().is_file() && layout::is_record(file) {
                    files.push(file.to_owned());
                }
            }
        }
        files.sort();
        files
    }

    fn path_of(&self, file: DatasetFile) -> PathBuf {
        match file {
            DatasetFile::Baseline => self.baseline_path.clone(),
            DatasetFile::Record(path) => self.folder.join(path),
        }
    }
}

fn default_baseline_path(folder: &Path) -> PathBuf {
    let usual = folder.join(layout::BASELINE);
    let inherited = folder.join(toolprint::BASELINE_FILE);
    if !usual.exists() && inherited.exists() {
        inherited
    } else {
        usual
    }
}

impl DatasetReader for Dataset {
    type Error = DatasetError;

    fn bytes(&self, file: DatasetFile) -> Result<Option<Vec<u8>>> {
        let path = self.path_of(file);
        match std::fs::read(&path) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(failed_to("read", &path)(error)),
        }
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let path = self.folder.join(folder);
        let entries = match std::fs::read_dir(&path) {
            Ok(entries) => entries,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            Err(error) => return Err(failed_to("list", &path)(error)),
        };
        let names = entries
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names.collect())
    }

    fn read_from_history(&self, path: &str) -> Option<Vec<u8>> {
        let repository = GitRepository::around(&self.folder).ok()?;
        let head = repository.head().ok()??;
        let path = format!("{}{path}", repository.prefix);
        objects::read_from_ancestors(&repository.repo, head, &path)
    }

    fn damaged(&self, file: DatasetFile, damage: Damage) -> DatasetError {
        DatasetError::Damaged {
            path: self.path_of(file),
            damage,
        }
    }

    fn missing(&self, file: DatasetFile) -> DatasetError {
        DatasetError::Missing(self.path_of(file))
    }
}
