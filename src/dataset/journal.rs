//! One writer at a time, and writes that happen whole or not at all.
//!
//! A batch is staged under `.driftlog/`, its plan is renamed into place, and then each file is. Whoever takes
//! the lock next finishes a batch that has a plan and discards one that has none.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::files::Versioned;
use super::{Dataset, Result, failed_to, layout};
use crate::json::pretty;

const PLAN: &str = "plan";
/// Present while git's own lock files may be ours.
const COMMITTING: &str = "committing";

/// The lock is on the folder itself, so there is no lock file to leave behind.
pub struct Lock<'d> {
    pub dataset: &'d Dataset,
    _folder: File,
}

#[derive(Default)]
pub struct Batch(Vec<(String, Vec<u8>)>);

impl Batch {
    /// Files appear in the order in which they are added.
    pub fn add(&mut self, file: String, bytes: impl Into<Vec<u8>>) {
        self.0.push((file, bytes.into()));
    }

    /// For files named by their digest, which are stored once.
    pub fn add_once(&mut self, dataset: &Dataset, file: String, content: &impl Serialize) {
        if !dataset.has(&file) && !self.0.iter().any(|(added, _)| *added == file) {
            self.add(file, pretty(&Versioned::from(content)));
        }
    }
}

impl Dataset {
    /// `on_wait` is called if another run has the lock.
    pub fn lock(&self, on_wait: impl FnOnce()) -> Result<Lock<'_>> {
        let folder = File::open(&self.folder).map_err(failed_to("open", &self.folder))?;
        match folder.try_lock() {
            Err(TryLockError::WouldBlock) => {
                on_wait();
                folder.lock()
            }
            other => other.map_err(io::Error::from),
        }
        .map_err(failed_to("lock", &self.folder))?;
        let lock = Lock {
            dataset: self,
            _folder: folder,
        };
        lock.finish_batch()
            .map_err(failed_to("finish an interrupted write in", &lock.staging()))?;
        Ok(lock)
    }
}

impl Lock<'_> {
    fn staging(&self) -> PathBuf {
        self.dataset.folder.join(layout::STAGING)
    }

    fn open_staging(&self) -> io::Result<PathBuf> {
        fs::create_dir_all(self.staging())?;
        // Even after a kill, `git status` stays clean.
        fs::write(self.staging().join(".gitignore"), "*\n")?;
        Ok(self.staging())
    }

    pub fn write(&self, batch: Batch) -> Result<()> {
        let stage = || {
            let staging = self.open_staging()?;
            for (index, (_, bytes)) in batch.0.iter().enumerate() {
                write_durably(&staging.join(index.to_string()), bytes)?;
            }
            let plan: Vec<&str> = batch.0.iter().map(|(file, _)| file.as_str()).collect();
            write_durably(&staging.join("next"), plan.join("\n").as_bytes())?;
            fs::rename(staging.join("next"), staging.join(PLAN))
        };
        let staged = stage();
        staged
            .and(self.finish_batch())
            .map_err(failed_to("write in", &self.dataset.folder))
    }

    pub fn write_baseline(&self, text: &str) -> Result<()> {
        let path = self
            .dataset
            .baseline_path
            .canonicalize()
            .unwrap_or(self.dataset.baseline_path.clone());
        let replace = || {
            let staged = self.open_staging()?.join("baseline");
            write_durably(&staged, text.as_bytes())?;
            fs::rename(&staged, &path).or_else(|_| {
                // --baseline may name another file system, or a folder still to be made.
                path.parent().map(fs::create_dir_all).transpose()?;
                let beside = path.with_extension("driftlog-new");
                write_durably(&beside, text.as_bytes()).and_then(|()| fs::rename(beside, &path))
            })
        };
        let replaced = replace();
        replaced
            .and(self.finish_batch())
            .map_err(failed_to("write", &path))
    }

    /// Runs work that takes git's locks. It is told whether an earlier run was killed in the middle of some.
    pub fn guarding_git<T>(&self, work: impl FnOnce(bool) -> T) -> Result<T> {
        let marker = self.staging().join(COMMITTING);
        let was_interrupted = marker.exists();
        self.open_staging()
            .and_then(|_| File::create(&marker))
            .map_err(failed_to("write", &marker))?;
        let result = work(was_interrupted);
        fs::remove_file(&marker)
            .and_then(|()| self.finish_batch())
            .map_err(failed_to("remove", &marker))?;
        Ok(result)
    }

    fn finish_batch(&self) -> io::Result<()> {
        let staging = self.staging();
        if !staging.exists() {
            return Ok(());
        }
        let plan = fs::read_to_string(staging.join(PLAN)).unwrap_or_default();
        for (index, file) in plan
            .lines()
            .enumerate()
            .filter(|(_, file)| layout::is_record(file) && !file.contains(".."))
        {
            let (staged, path) = (
                staging.join(index.to_string()),
                self.dataset.folder.join(file),
            );
            if staged.exists() {
                path.parent().map(fs::create_dir_all).transpose()?;
                fs::rename(staged, path)?;
            }
        }
        let is_kept = |name: &std::ffi::OsStr| name == ".gitignore" || name == COMMITTING;
        for entry in fs::read_dir(&staging)?
            .flatten()
            .filter(|entry| !is_kept(&entry.file_name()))
        {
            fs::remove_file(entry.path())?;
        }
        if staging.join(COMMITTING).exists() {
            Ok(())
        } else {
            fs::remove_dir_all(staging)
        }
    }
}

fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_data()
}
