//! One writer at a time, and writes that happen whole or not at all.
//!
//! A batch of files is staged under `.driftlog/`. Its plan, the list of their destinations, is
//! then renamed into place, and after that each file is. The next run to take the lock finishes a
//! batch that has a plan, and discards one that has none.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::files::Versioned;
use super::{Dataset, Result, failed_to, layout};
use crate::interrupt::WholeWrite;
use crate::json::pretty;

const PLAN: &str = "plan";
/// Starts a line of the plan that names a file to remove.
const REMOVAL: &str = "-";
/// This file exists while git's own lock files may be ours.
const COMMITTING: &str = "committing";

/// The lock is on the folder itself, so there is no lock file to leave behind.
pub struct Lock<'d> {
    pub dataset: &'d Dataset,
    _folder: File,
}

#[derive(Default)]
pub struct Batch<'c> {
    files: Vec<BatchFile<'c>>,
    paths: HashSet<String>,
    removals: Vec<String>,
}

struct BatchFile<'c> {
    path: String,
    /// Called as the file is staged, so that a large batch is never in memory as a whole.
    render: Box<dyn Fn() -> Vec<u8> + 'c>,
}

impl<'c> Batch<'c> {
    /// Files appear in the dataset in the order in which they are added.
    pub fn add(&mut self, path: String, bytes: impl Into<Vec<u8>>) {
        let bytes = bytes.into();
        self.add_rendered(path, move || bytes.clone());
    }

    pub fn add_rendered(&mut self, path: String, render: impl Fn() -> Vec<u8> + 'c) {
        self.paths.insert(path.clone());
        let render = Box::new(render);
        self.files.push(BatchFile { path, render });
    }

    /// For files that are named by their digest, and so are stored once.
    pub fn add_once(&mut self, dataset: &Dataset, path: String, content: impl Serialize + 'c) {
        if !self.paths.contains(&path) && !dataset.has(&path) {
            self.add_rendered(path, move || pretty(&Versioned::from(&content)).into());
        }
    }

    /// Files are removed after all others have appeared.
    pub fn remove(&mut self, path: String) {
        self.removals.push(path);
    }
}

impl Dataset {
    /// `on_wait` is called if another run has the lock.
    pub fn lock(&self, on_wait: impl FnOnce()) -> Result<Lock<'_>> {
        let folder = File::open(&self.folder).map_err(failed_to("open", &self.folder))?;
        let locked = match folder.try_lock() {
            Ok(()) => Ok(()),
            Err(TryLockError::Error(error)) => Err(error),
            Err(TryLockError::WouldBlock) => {
                on_wait();
                folder.lock()
            }
        };
        locked.map_err(failed_to("lock", &self.folder))?;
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
    pub(super) fn write(&self, batch: Batch) -> Result<()> {
        let staged = self.stage(&batch);
        // After a failure to stage, this clears the staging folder.
        let finished = self.finish_batch();
        staged
            .and(finished)
            .map_err(failed_to("write in", &self.dataset.folder))
    }

    /// Replaces `baseline.json` alone, wherever `--baseline` has put it.
    pub(super) fn write_baseline_file(&self, text: &str) -> Result<()> {
        let _whole = WholeWrite::begin();
        let given_path = &self.dataset.baseline_path;
        let path = given_path.canonicalize().unwrap_or(given_path.clone());
        let replaced = self.replace_file(&path, text.as_bytes());
        let cleared = self.finish_batch();
        replaced.and(cleared).map_err(failed_to("write", &path))
    }

    pub(super) fn was_killed_while_committing(&self) -> bool {
        self.staging().join(COMMITTING).exists()
    }

    pub(super) fn begin_committing(&self) -> Result<()> {
        let marker = self.staging().join(COMMITTING);
        self.open_staging().map_err(failed_to("write", &marker))?;
        File::create(&marker).map_err(failed_to("write", &marker))?;
        Ok(())
    }

    pub(super) fn end_committing(&self) -> Result<()> {
        let marker = self.staging().join(COMMITTING);
        fs::remove_file(&marker).map_err(failed_to("remove", &marker))?;
        self.finish_batch().map_err(failed_to("remove", &marker))
    }

    fn staging(&self) -> PathBuf {
        self.dataset.folder.join(layout::STAGING)
    }

    fn open_staging(&self) -> io::Result<PathBuf> {
        let staging = self.staging();
        fs::create_dir_all(&staging)?;
        // Even after a kill, `git status` stays clean.
        fs::write(staging.join(".gitignore"), "*\n")?;
        Ok(staging)
    }

    fn stage(&self, batch: &Batch) -> io::Result<()> {
        let staging = self.open_staging()?;
        let mut plan = Vec::new();
        for (index, file) in batch.files.iter().enumerate() {
            fs::write(staging.join(index.to_string()), (file.render)())?;
            plan.push(file.path.clone());
        }
        // A disk flushes many files much faster together than between their writes.
        for index in 0..batch.files.len() {
            File::open(staging.join(index.to_string()))?.sync_data()?;
        }
        plan.extend(batch.removals.iter().map(|path| format!("{REMOVAL}{path}")));
        let draft = staging.join("next");
        write_durably(&draft, plan.join("\n").as_bytes())?;
        fs::rename(draft, staging.join(PLAN))
    }

    fn replace_file(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let staged = self.open_staging()?.join("baseline");
        write_durably(&staged, bytes)?;
        if fs::rename(&staged, path).is_ok() {
            return Ok(());
        }
        // `--baseline` may name another file system, or a folder that is still to be made.
        create_parent(path)?;
        let beside = path.with_extension("driftlog-new");
        write_durably(&beside, bytes)?;
        fs::rename(beside, path)
    }

    /// Moves the files of a planned batch into place, and removes whatever else is staged.
    fn finish_batch(&self) -> io::Result<()> {
        let staging = self.staging();
        if !staging.exists() {
            return Ok(());
        }
        let _whole = WholeWrite::begin();
        let plan = fs::read_to_string(staging.join(PLAN)).unwrap_or_default();
        for (index, line) in plan.lines().enumerate() {
            match line.strip_prefix(REMOVAL) {
                Some(file) => self.remove_entry_file(file)?,
                None => self.move_into_place(&staging.join(index.to_string()), line)?,
            }
        }

        for entry in fs::read_dir(&staging)?.flatten() {
            let name = entry.file_name();
            if name != ".gitignore" && name != COMMITTING {
                fs::remove_file(entry.path())?;
            }
        }
        if staging.join(COMMITTING).exists() {
            return Ok(());
        }
        fs::remove_dir_all(staging)
    }

    /// A plan is a file like any other, so it is not trusted to stay inside the dataset.
    fn move_into_place(&self, staged: &Path, file: &str) -> io::Result<()> {
        let is_of_baseline = file == layout::BASELINE || layout::is_baseline_entry(file);
        let is_own_file = (layout::is_record(file) || is_of_baseline) && !file.contains("..");
        if !is_own_file || !staged.exists() {
            return Ok(());
        }
        let destination = self.dataset.folder.join(file);
        create_parent(&destination)?;
        fs::rename(staged, destination)
    }

    fn remove_entry_file(&self, file: &str) -> io::Result<()> {
        let path = self.dataset.folder.join(file);
        if !layout::is_baseline_entry(file) || !path.exists() {
            return Ok(());
        }
        fs::remove_file(&path)?;
        // Its two folders go too, once they are empty.
        for folder in path.ancestors().skip(1).take(2) {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}

fn create_parent(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(folder) => fs::create_dir_all(folder),
        None => Ok(()),
    }
}

fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_data()
}
