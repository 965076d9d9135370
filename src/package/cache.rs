//! Installs, kept by their resolution. It saves time and never changes a result.
//!
//! `installs/KEY` is complete or absent, since it arrives by a rename. Every folder in use is locked, so
//! runs can share a cache, and pruning takes only what nobody holds.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::Resolution;
use crate::surface::Digest;

const MAX_IDLE: Duration = Duration::from_secs(30 * 24 * 3600);
/// A folder is unlocked for an instant after it is made.
const SETTLING: Duration = Duration::from_secs(60);

pub struct Cache {
    root: PathBuf,
    /// This run's own space. The installers' caches start empty in it, which alone guarantees fresh metadata.
    scratch: TempDir,
    _scratch_lock: File,
}

/// An install that cannot be pruned while this lives.
pub struct Held {
    pub files: PathBuf,
    pub resolution: Resolution,
    _lock: File,
}

impl Cache {
    pub fn open(root: &Path) -> io::Result<Self> {
        for folder in ["installs", "latest", "scratch"] {
            fs::create_dir_all(root.join(folder))?;
        }
        let root = root.canonicalize()?;
        let scratch = tempfile::tempdir_in(root.join("scratch"))?;
        Ok(Self {
            _scratch_lock: lock_shared(scratch.path())?,
            root,
            scratch,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn get(&self, key: Digest) -> Option<Held> {
        let folder = self.root.join("installs").join(key.hex());
        let lock = lock_shared(&folder).ok()?;
        let resolution =
            serde_json::from_slice(&fs::read(folder.join("resolution.json")).ok()?).ok()?;
        let _ = lock.set_modified(SystemTime::now());
        Some(Held {
            files: folder.join("files"),
            resolution,
            _lock: lock,
        })
    }

    /// Keeps `staged`, whose `files` folder is a finished install.
    pub fn put(&self, key: Digest, staged: &Path, resolution: &Resolution) -> io::Result<Held> {
        let files = walkdir::WalkDir::new(staged).into_iter().flatten();
        let bytes: u64 = files
            .filter_map(|file| file.metadata().ok())
            .map(|file| file.len().next_multiple_of(4096))
            .sum();
        fs::write(staged.join("bytes"), bytes.to_string())?;
        fs::write(
            staged.join("resolution.json"),
            serde_json::to_vec(resolution)?,
        )?;
        let folder = self.root.join("installs").join(key.hex());
        if self.get(key).is_none() {
            self.discard(&folder);
        }
        // Losing the race to another run is as good as winning it.
        let moved = fs::rename(staged, folder);
        self.get(key).ok_or_else(|| {
            moved
                .err()
                .unwrap_or_else(|| io::Error::other("the install vanished"))
        })
    }

    /// The install that a request last resolved to, for `--offline`.
    pub fn latest(&self, request: Digest) -> Option<Held> {
        self.get(
            fs::read_to_string(self.root.join("latest").join(request.hex()))
                .ok()?
                .parse()
                .ok()?,
        )
    }

    pub fn set_latest(&self, request: Digest, key: Digest) {
        let fresh = self.scratch().join(request.hex());
        let _ = fs::write(&fresh, key.to_string())
            .and_then(|()| fs::rename(fresh, self.root.join("latest").join(request.hex())));
    }

    /// Removes what killed runs left, then the least recently used installs beyond `max_bytes` or idle too long.
    pub fn prune(&self, max_bytes: u64) {
        for (_, folder) in self
            .by_idleness("scratch")
            .iter()
            .filter(|(idle, _)| *idle > SETTLING)
        {
            self.discard(folder);
        }
        let mut kept = 0;
        for (idle, folder) in self.by_idleness("installs") {
            kept += fs::read_to_string(folder.join("bytes"))
                .ok()
                .and_then(|bytes| bytes.parse().ok())
                .unwrap_or(0);
            if kept > max_bytes || idle > MAX_IDLE {
                self.discard(&folder);
            }
        }
        for (_, pointer) in self.by_idleness("latest") {
            let key = fs::read_to_string(&pointer)
                .ok()
                .and_then(|key| key.parse::<Digest>().ok());
            if !key.is_some_and(|key| self.root.join("installs").join(key.hex()).exists()) {
                let _ = fs::remove_file(pointer);
            }
        }
    }

    fn by_idleness(&self, folder: &str) -> Vec<(Duration, PathBuf)> {
        let entries = fs::read_dir(self.root.join(folder))
            .into_iter()
            .flatten()
            .flatten();
        let idle = |entry: &fs::DirEntry| {
            Some(
                entry
                    .metadata()
                    .ok()?
                    .modified()
                    .ok()?
                    .elapsed()
                    .unwrap_or_default(),
            )
        };
        let mut found: Vec<_> = entries
            .filter_map(|entry| Some((idle(&entry)?, entry.path())))
            .collect();
        found.sort();
        found
    }

    /// Moves it away first, so that a kill never leaves half an install under its key.
    fn discard(&self, folder: &Path) {
        if let (Ok(lock), Ok(bin)) = (File::open(folder), tempfile::tempdir_in(self.scratch()))
            && lock.try_lock().is_ok()
        {
            let _ = fs::rename(folder, bin.path().join("discarded"));
        }
    }
}

fn lock_shared(folder: &Path) -> io::Result<File> {
    let lock = File::open(folder)?;
    lock.lock_shared()?;
    Ok(lock)
}
