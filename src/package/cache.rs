//! Keeps installs by the digest of their resolution. It saves time and never changes a result.
//!
//! | path | holds |
//! |---|---|
//! | `installs/KEY` | one install; it arrives by a rename, so it is complete or absent |
//! | `latest/REQUEST` | the key that a request last resolved to, for `--offline` |
//! | `watched/REQUEST` | the same, for the requests of a daily check, whose installs are dropped last |
//! | `scratch/*` | a temporary folder for each run |
//!
//! Every folder in use is locked, so runs can share a cache, and pruning skips what is in use.

use std::collections::HashSet;
use std::fs::{self, DirEntry, File};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::resolution::Resolution;
use super::sharing::{FileSharer, disk_usage};
use crate::activity::Activity;
use crate::surface::Digest;

const INSTALLS_FOLDER: &str = "installs";
const LATEST_FOLDER: &str = "latest";
const WATCHED_FOLDER: &str = "watched";
const SCRATCH_FOLDER: &str = "scratch";

// What the folder of one install holds.
pub const FILES_FOLDER: &str = "files";
const RESOLUTION_FILE: &str = "resolution.json";
/// What it adds to the installs that would be kept before it.
const SIZE_FILE: &str = "bytes";

/// Where npm and uv keep what they download, in a run's scratch folder.
const DOWNLOAD_FOLDERS: [&str; 2] = ["npm", "uv"];

const MAX_IDLE: Duration = Duration::from_secs(30 * 24 * 3600);
/// A new scratch folder is unlocked for an instant, so pruning leaves young ones alone.
const SCRATCH_GRACE: Duration = Duration::from_secs(60);

pub struct Cache {
    root: PathBuf,
    /// This run's own folder. The installers' caches start empty in it, so their metadata is fresh.
    scratch: TempDir,
    _scratch_lock: File,
}

/// An install that cannot be pruned while this value lives.
pub struct CachedInstall {
    pub key: Digest,
    pub files: PathBuf,
    pub resolution: Resolution,
    _lock: File,
    /// The folder of an install that is not kept.
    _temporary: Option<Rc<TempDir>>,
}

/// Whether an install is likely to be needed again.
#[derive(Clone, Copy, PartialEq)]
pub enum CachePriority {
    /// The daily check starts it.
    Watched,
    /// It is for a scan, a comparison or a past release.
    Occasional,
}

/// Sorts by how long it has been unused.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CacheItem {
    idle: Duration,
    path: PathBuf,
}

impl Cache {
    pub fn open(root: &Path) -> io::Result<Self> {
        for folder in [
            INSTALLS_FOLDER,
            LATEST_FOLDER,
            WATCHED_FOLDER,
            SCRATCH_FOLDER,
        ] {
            fs::create_dir_all(root.join(folder))?;
        }
        let root = root.canonicalize()?;
        let scratch = tempfile::tempdir_in(root.join(SCRATCH_FOLDER))?;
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

    fn install_folder(&self, key: Digest) -> PathBuf {
        self.root.join(INSTALLS_FOLDER).join(key.hex())
    }

    fn pointer_file(&self, folder: &str, request: Digest) -> PathBuf {
        self.root.join(folder).join(request.hex())
    }

    pub fn get(&self, key: Digest) -> Option<CachedInstall> {
        let folder = self.install_folder(key);
        let lock = lock_shared(&folder).ok()?;
        let json = fs::read(folder.join(RESOLUTION_FILE)).ok()?;
        let resolution = serde_json::from_slice(&json).ok()?;
        // Pruning takes the folder's modification time as its last use.
        let _ = lock.set_modified(SystemTime::now());
        Some(CachedInstall {
            key,
            files: folder.join(FILES_FOLDER),
            resolution,
            _lock: lock,
            _temporary: None,
        })
    }

    /// Like [`Cache::put`], but the install is deleted when its folder is dropped.
    pub fn hold(
        &self,
        key: Digest,
        staged: Rc<TempDir>,
        resolution: Resolution,
    ) -> io::Result<CachedInstall> {
        Ok(CachedInstall {
            key,
            files: staged.path().join(FILES_FOLDER),
            resolution,
            _lock: lock_shared(staged.path())?,
            _temporary: Some(staged),
        })
    }

    /// Whether this run's downloads and the kept installs together exceed `max_bytes`.
    pub fn is_crowded_by_downloads(&self, max_bytes: u64) -> bool {
        let mut total_bytes = 0;
        for folder in DOWNLOAD_FOLDERS {
            total_bytes += disk_usage(&self.scratch().join(folder));
        }
        for item in self.most_recent_first(INSTALLS_FOLDER) {
            total_bytes += recorded_size(&item.path).unwrap_or(0);
        }
        total_bytes > max_bytes
    }

    /// No installer may be running.
    pub fn drop_downloads(&self) {
        for folder in DOWNLOAD_FOLDERS {
            let _ = fs::remove_dir_all(self.scratch().join(folder));
        }
    }

    /// Moves `staged`, whose `files` folder is a finished install, into the cache.
    pub fn put(
        &self,
        key: Digest,
        staged: &Path,
        resolution: &Resolution,
    ) -> io::Result<CachedInstall> {
        fs::write(staged.join(SIZE_FILE), disk_usage(staged).to_string())?;
        fs::write(
            staged.join(RESOLUTION_FILE),
            serde_json::to_vec(resolution)?,
        )?;

        let folder = self.install_folder(key);
        if self.get(key).is_none() {
            // A damaged install may be in the way.
            self.discard(&folder);
        }
        // The rename fails if another run stored the same install first. Its copy is as good.
        let renamed = fs::rename(staged, folder);
        if let Some(cached) = self.get(key) {
            return Ok(cached);
        }
        renamed?;
        Err(io::Error::other("the install vanished"))
    }

    /// The install that a request last resolved to.
    pub fn latest(&self, request: Digest) -> Option<CachedInstall> {
        let key = read_key(&self.pointer_file(LATEST_FOLDER, request))?;
        self.get(key)
    }

    pub fn set_latest(&self, request: Digest, key: Digest, priority: CachePriority) {
        self.set_pointer(LATEST_FOLDER, request, key);
        if priority == CachePriority::Watched {
            self.set_pointer(WATCHED_FOLDER, request, key);
        }
    }

    /// Errors are ignored: a pointer only saves a later run an install.
    fn set_pointer(&self, folder: &str, request: Digest, key: Digest) {
        let temporary = self.scratch().join(request.hex());
        if fs::write(&temporary, key.to_string()).is_ok() {
            let _ = fs::rename(temporary, self.pointer_file(folder, request));
        }
    }

    pub fn prune(&self, max_bytes: u64) {
        let _activity = Activity::begin("the package cache to be tidied".to_owned());
        self.prune_scratch();
        self.prune_installs(max_bytes);
        self.prune_pointers(LATEST_FOLDER);
        self.prune_pointers(WATCHED_FOLDER);
    }

    /// Removes the folders that killed runs left behind.
    fn prune_scratch(&self) {
        for item in self.most_recent_first(SCRATCH_FOLDER) {
            if item.idle > SCRATCH_GRACE {
                self.discard(&item.path);
            }
        }
    }

    /// Drops the installs that are long unused, and then as many others as `max_bytes` demands.
    fn prune_installs(&self, max_bytes: u64) {
        let (idle, mut wanted): (Vec<_>, Vec<_>) = self
            .most_recent_first(INSTALLS_FOLDER)
            .into_iter()
            .partition(|item| item.idle > MAX_IDLE);
        for item in &idle {
            self.discard(&item.path);
        }
        // The files that a dropped install shared were counted in its size.
        let are_sizes_right = idle.is_empty();
        let sizes = wanted.iter().filter_map(|item| recorded_size(&item.path));
        if are_sizes_right && sizes.sum::<u64>() <= max_bytes {
            return;
        }

        let watched = self.watched_installs();
        wanted.sort_by_key(|item| !watched.contains(&item.path));
        // Sharing reads every file, so it is done only when the room is needed.
        let mut sharer = FileSharer::new(self.scratch());
        let mut total_bytes = 0;
        for item in wanted {
            if total_bytes <= max_bytes {
                let added_bytes = sharer.add(&item.path.join(FILES_FOLDER));
                let _ = fs::write(item.path.join(SIZE_FILE), added_bytes.to_string());
                total_bytes += added_bytes;
            }
            if total_bytes > max_bytes {
                self.discard(&item.path);
            }
        }
    }

    fn watched_installs(&self) -> HashSet<PathBuf> {
        let pointers = self.most_recent_first(WATCHED_FOLDER);
        let keys = pointers.iter().filter_map(|item| read_key(&item.path));
        keys.map(|key| self.install_folder(key)).collect()
    }

    /// Removes the pointers to installs that are gone.
    fn prune_pointers(&self, folder: &str) {
        for item in self.most_recent_first(folder) {
            let key = read_key(&item.path);
            let has_install = key.is_some_and(|key| self.install_folder(key).exists());
            if !has_install {
                let _ = fs::remove_file(item.path);
            }
        }
    }

    fn most_recent_first(&self, folder: &str) -> Vec<CacheItem> {
        let Ok(entries) = fs::read_dir(self.root.join(folder)) else {
            return Vec::new();
        };
        let mut items = Vec::new();
        for entry in entries.flatten() {
            if let Ok(idle) = idle_time(&entry) {
                let path = entry.path();
                items.push(CacheItem { idle, path });
            }
        }
        items.sort();
        items
    }

    /// Deletes a folder unless it is in use. It is moved away first, so that a kill never leaves
    /// half an install under its key.
    fn discard(&self, folder: &Path) {
        let Ok(lock) = File::open(folder) else {
            return;
        };
        // Dropping this deletes what was moved into it.
        let Ok(trash) = tempfile::tempdir_in(self.scratch()) else {
            return;
        };
        if lock.try_lock().is_ok() {
            let _ = fs::rename(folder, trash.path().join("discarded"));
        }
    }
}

fn lock_shared(folder: &Path) -> io::Result<File> {
    let lock = File::open(folder)?;
    lock.lock_shared()?;
    Ok(lock)
}

fn read_key(path: &Path) -> Option<Digest> {
    fs::read_to_string(path).ok()?.parse().ok()
}

fn recorded_size(install_folder: &Path) -> Option<u64> {
    let text = fs::read_to_string(install_folder.join(SIZE_FILE)).ok()?;
    text.parse().ok()
}

fn idle_time(entry: &DirEntry) -> io::Result<Duration> {
    let modified = entry.metadata()?.modified()?;
    Ok(modified.elapsed().unwrap_or_default())
}
