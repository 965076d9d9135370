//! The dataset's files: reading them, recording a day in them, approving, and committing.
//!
//! A day goes `past` (what each server last said), `observe` (a capture becomes a run), `record` (the run is
//! written, through `journal`), `verdict` (what is still unapproved). `approve` moves that into the baseline,
//! and `commit` puts it in git. `files` holds the formats.

pub mod approve;
pub mod commit;
pub mod files;
mod journal;
pub mod layout;
pub mod observe;
mod past;
mod record;
pub mod verdict;
pub mod verify;

use std::io;
use std::path::{Path, PathBuf};

use chrono::NaiveDate;
use serde::de::DeserializeOwned;

pub use journal::{Batch, Lock};
pub use past::LastSeenIndex;

use crate::drift::Exception;
use crate::surface::{Digest, Surface};
use crate::watchlist::Source;
use files::{Baseline, CountsTable, Damage, DayFile, Releases, Run};

#[derive(Debug, thiserror::Error)]
pub enum DatasetError {
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("{} {damage}. It was left as it is; mend it, or restore it from git", path.display())]
    Damaged { path: PathBuf, damage: Damage },
    #[error("{} is missing, and other files refer to it. Restore it from git; `driftlog verify` lists all such faults", .0.display())]
    Missing(PathBuf),
    #[error(
        "the dataset already holds {newest}, so {date} cannot be recorded after it. Check the clock and DRIFTLOG_NOW"
    )]
    OutOfOrder { date: NaiveDate, newest: NaiveDate },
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

pub struct Dataset {
    pub folder: PathBuf,
    pub baseline_path: PathBuf,
}

impl Dataset {
    pub fn open(folder: &Path, baseline: Option<PathBuf>) -> Result<Self> {
        std::fs::read_dir(folder).map_err(failed_to("open the dataset's folder", folder))?;
        let [usual, toolprints] =
            [layout::BASELINE, layout::TOOLPRINT_BASELINE].map(|name| folder.join(name));
        let default = if !usual.exists() && toolprints.exists() {
            toolprints
        } else {
            usual
        };
        Ok(Self {
            folder: folder.to_owned(),
            baseline_path: baseline.unwrap_or(default),
        })
    }

    /// Everything of the dataset's and of git's that a server must not see.
    pub fn private_files(&self) -> Vec<PathBuf> {
        let own = layout::FOLDERS.into_iter().chain([
            layout::COUNTS_TABLE,
            layout::EXCEPTIONS,
            layout::STAGING,
        ]);
        let real = self.folder.canonicalize().unwrap_or_default();
        let git = real.ancestors().map(|folder| folder.join(".git"));
        own.map(|name| self.folder.join(name))
            .chain([self.baseline_path.clone()])
            .chain(git)
            .collect()
    }

    /// `None` where the file does not exist.
    fn load<T>(
        &self,
        path: &Path,
        parse: impl FnOnce(&[u8]) -> std::result::Result<T, Damage>,
    ) -> Result<Option<T>> {
        match std::fs::read(path) {
            Ok(bytes) => parse(&bytes)
                .map(Some)
                .map_err(|damage| DatasetError::Damaged {
                    path: path.into(),
                    damage,
                }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(failed_to("read", path)(error)),
        }
    }

    /// A file that another one refers to.
    pub fn read<T: DeserializeOwned>(&self, file: &str) -> Result<T> {
        let path = self.folder.join(file);
        self.load(&path, files::parse)?
            .ok_or(DatasetError::Missing(path))
    }

    pub fn has(&self, file: &str) -> bool {
        self.folder.join(file).exists()
    }

    pub fn baseline(&self) -> Result<Option<Baseline>> {
        self.load(&self.baseline_path, Baseline::parse)
    }

    /// The dates that have a file in this folder, oldest first.
    pub fn dates(&self, folder: &str) -> Result<Vec<NaiveDate>> {
        let path = self.folder.join(folder);
        let entries = match std::fs::read_dir(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.map_err(failed_to("list", &path))?,
        };
        let mut dates: Vec<_> = entries
            .flatten()
            .filter_map(|entry| layout::date_of(entry.file_name().to_str()?))
            .collect();
        dates.sort();
        Ok(dates)
    }

    /// With no runs where there is no file.
    pub fn day<R: DeserializeOwned>(&self, folder: &str, date: NaiveDate) -> Result<DayFile<R>> {
        let path = self.folder.join(layout::day(folder, date));
        Ok(self
            .load(&path, |bytes| DayFile::parse(bytes, date))?
            .unwrap_or_else(|| DayFile::new(date)))
    }

    /// Every run, newest first. A day is read only when it is reached.
    pub fn runs_back(&self) -> Result<impl Iterator<Item = Result<(NaiveDate, Run)>>> {
        Ok(self
            .dates(layout::OBSERVATIONS)?
            .into_iter()
            .rev()
            .flat_map(|date| match self.day::<Run>(layout::OBSERVATIONS, date) {
                Ok(day) => day
                    .runs
                    .into_iter()
                    .rev()
                    .map(|run| Ok((date, run)))
                    .collect(),
                Err(error) => vec![Err(error)],
            }))
    }

    pub fn tally(&self) -> Result<CountsTable> {
        let known = self.dates(layout::OBSERVATIONS)?;
        Ok(self
            .load(&self.folder.join(layout::COUNTS_TABLE), |bytes| {
                CountsTable::parse(bytes, &known)
            })?
            .unwrap_or_default())
    }

    pub fn surface(&self, server: &str, digest: Digest) -> Result<Surface> {
        self.read(&layout::surface(server, digest))
    }

    pub fn releases(&self, server: &str) -> Result<Option<Releases>> {
        self.load(&self.folder.join(layout::releases(server)), files::parse)
    }

    /// Written by hand: a list, bare or under `exceptions`.
    pub fn exceptions(&self) -> Result<Vec<Exception>> {
        let parse = |bytes: &[u8]| {
            let mut file: serde_json::Value = files::parse(Source::decode(bytes).as_bytes())?;
            let list = file
                .get_mut("exceptions")
                .map(serde_json::Value::take)
                .unwrap_or(file);
            serde_json::from_value(list).map_err(Damage::Json)
        };
        Ok(self
            .load(&self.folder.join(layout::EXCEPTIONS), parse)?
            .unwrap_or_default())
    }
}
