//! Makes the files that several installs have in common take their space once.
//!
//! Two resolutions of a package differ in a few dependencies, and most packages have dependencies
//! in common. Equal files lie at the same path in each install, so only those are compared.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::hash::BuildHasher;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

const DISK_BLOCK_BYTES: u64 = 4096;

/// Is given one install after another.
pub struct FileSharer {
    /// Where a new link is made, before it is renamed over a file. On the installs' file system.
    staged_link: PathBuf,
    installs: Vec<PathBuf>,
    /// By a hash of what equal files have in common: the first install that has such a file.
    first_holders: HashMap<u64, usize>,
    usage: DiskUsage,
}

/// Counts a file with several hard links once.
#[derive(Default)]
struct DiskUsage {
    counted_inodes: HashSet<u64>,
}

impl DiskUsage {
    fn added_by(&mut self, metadata: &Metadata) -> u64 {
        if !self.counted_inodes.insert(metadata.ino()) {
            return 0;
        }
        metadata.len().next_multiple_of(DISK_BLOCK_BYTES)
    }
}

pub fn disk_usage(folder: &Path) -> u64 {
    let mut usage = DiskUsage::default();
    let sizes = everything_in(folder).map(|(_, metadata)| usage.added_by(&metadata));
    sizes.sum()
}

impl FileSharer {
    pub fn new(scratch: &Path) -> Self {
        Self {
            staged_link: scratch.join("link"),
            installs: Vec::new(),
            first_holders: HashMap::new(),
            usage: DiskUsage::default(),
        }
    }

    /// Links the install's files to those of earlier installs. Returns the bytes that it adds.
    /// Each file is replaced by a rename, so a server may be running from it meanwhile.
    pub fn add(&mut self, install: &Path) -> u64 {
        self.installs.push(install.to_owned());
        let mut added_bytes = 0;
        for (path, metadata) in everything_in(install) {
            let is_shared = metadata.is_file()
                && !self.usage.counted_inodes.contains(&metadata.ino())
                && self.link_to_earlier(install, &path, &metadata);
            if !is_shared {
                added_bytes += self.usage.added_by(&metadata);
            }
        }
        added_bytes
    }

    /// Returns whether there was an equal file, and the link was made.
    fn link_to_earlier(&mut self, install: &Path, path: &Path, metadata: &Metadata) -> bool {
        let Ok(relative) = path.strip_prefix(install) else {
            return false;
        };
        let likeness = (relative, FileLikeness::of(path, metadata));
        let key = self.first_holders.hasher().hash_one(&likeness);
        let earlier = match self.first_holders.entry(key) {
            Entry::Occupied(holder) => self.installs[*holder.get()].join(relative),
            Entry::Vacant(slot) => {
                slot.insert(self.installs.len() - 1);
                return false;
            }
        };
        if !have_same_bytes(&earlier, path).unwrap_or(false) {
            return false;
        }
        let linked = fs::hard_link(&earlier, &self.staged_link)
            .and_then(|()| fs::rename(&self.staged_link, path));
        let _ = fs::remove_file(&self.staged_link);
        linked.is_ok()
    }
}

/// What two files must have in common, besides their bytes, for one to stand for the other.
#[derive(Hash)]
struct FileLikeness {
    length: u64,
    mode: u32,
    /// Python uses a compiled file only if its source still has the time that it had.
    python_source_time: Option<i64>,
}

impl FileLikeness {
    fn of(path: &Path, metadata: &Metadata) -> Self {
        Self {
            length: metadata.len(),
            mode: metadata.mode(),
            python_source_time: is_python_source(path).then_some(metadata.mtime()),
        }
    }
}

pub fn is_python_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "py")
}

/// No link is followed.
pub fn everything_in(folder: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> + use<> {
    WalkDir::new(folder).into_iter().filter_map(|entry| {
        let path = entry.ok()?.into_path();
        let metadata = path.symlink_metadata().ok()?;
        Some((path, metadata))
    })
}

fn have_same_bytes(first: &Path, second: &Path) -> io::Result<bool> {
    let mut first = BufReader::new(File::open(first)?);
    let mut second = BufReader::new(File::open(second)?);
    loop {
        let (from_first, from_second) = (first.fill_buf()?, second.fill_buf()?);
        let length = from_first.len().min(from_second.len());
        if length == 0 || from_first[..length] != from_second[..length] {
            return Ok(from_first.is_empty() && from_second.is_empty());
        }
        first.consume(length);
        second.consume(length);
    }
}
