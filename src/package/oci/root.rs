//! The folder that an image is unpacked into. Nothing is ever read or written outside it.
//!
//! An image's symbolic links are kept as they are, and mean nothing on this machine. So the system
//! is never left to follow one: [`resolve`] follows them as they would lead inside the sandbox.
//!
//! Owners and permissions are not kept. Every file is the user's own, and can be read and removed.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use super::error::ImageError;
use crate::surface::Digest;
use crate::text::label;

/// Linux follows no more than this in one path.
const MAX_LINKS_IN_PATH: usize = 40;
const MAX_FOLDER_DEPTH: u64 = 128;

#[derive(Clone, Copy)]
pub struct UnpackLimits {
    pub max_bytes: u64,
    pub max_entries: u64,
    pub deadline: Instant,
}

/// The paths that its methods take are relative to the root, and hold no `..`.
pub struct ImageRoot {
    folder: PathBuf,
    limits: UnpackLimits,
    bytes: u64,
    entries: u64,
    /// What the current layer has written, with the folders above it. Its whiteouts spare these.
    /// They are kept as digests, so that long paths cannot fill the memory.
    written: HashSet<Digest>,
}

impl ImageRoot {
    pub fn create(folder: PathBuf, limits: UnpackLimits) -> Result<Self, ImageError> {
        fs::create_dir(&folder)?;
        Ok(Self {
            folder,
            limits,
            bytes: 0,
            entries: 0,
            written: HashSet::new(),
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn start_layer(&mut self) {
        self.written.clear();
    }

    /// To be called before an entry of this size is written.
    pub fn count_entry(&mut self, bytes: u64) -> Result<(), ImageError> {
        self.bytes = self.bytes.saturating_add(bytes);
        self.entries += 1;
        if self.bytes > self.limits.max_bytes {
            return Err(ImageError::TooManyBytes(self.limits.max_bytes));
        }
        if self.entries > self.limits.max_entries {
            return Err(ImageError::TooMany(self.limits.max_entries, "files"));
        }
        if Instant::now() > self.limits.deadline {
            return Err(ImageError::TooSlow);
        }
        Ok(())
    }

    /// A folder that is there already keeps its contents. Anything else is replaced.
    pub fn add_folder(&mut self, path: &Path) -> Result<(), ImageError> {
        let host = self.prepare_place(path)?;
        if !is_real_folder(&host) {
            remove(&host)?;
            fs::create_dir(&host)?;
        }
        Ok(())
    }

    /// Always a new file, so that nothing is written through a link.
    pub fn add_file(&mut self, path: &Path, is_executable: bool) -> Result<File, ImageError> {
        let host = self.prepare_place(path)?;
        remove(&host)?;
        let mode = if is_executable { 0o755 } else { 0o644 };
        let mut options = OpenOptions::new();
        Ok(options.write(true).create_new(true).mode(mode).open(host)?)
    }

    pub fn add_symbolic_link(&mut self, path: &Path, target: &Path) -> Result<(), ImageError> {
        if target.as_os_str().is_empty() {
            return Err(broken_link(path));
        }
        let host = self.prepare_place(path)?;
        remove(&host)?;
        Ok(symlink(target, host)?)
    }

    pub fn add_hard_link(&mut self, path: &Path, target: &Path) -> Result<(), ImageError> {
        let host = self.prepare_place(path)?;
        if host == self.locate(target)? {
            return Ok(());
        }
        remove(&host)?;
        // The target is located afresh, because the removal may have changed the way to it.
        let original = self.locate(target)?;
        if !original
            .symlink_metadata()
            .is_ok_and(|found| !found.is_dir())
        {
            return Err(broken_link(path));
        }
        Ok(fs::hard_link(original, host)?)
    }

    pub fn remove_from_lower_layers(&mut self, path: &Path) -> Result<(), ImageError> {
        self.remove_unless_written(&self.locate(path)?)
    }

    pub fn empty_lower_layers(&mut self, folder: &Path) -> Result<(), ImageError> {
        // The marker may be all that a layer says about its folder.
        self.add_folder(folder)?;
        self.remove_unless_written(&self.locate(folder)?)
    }

    fn remove_unless_written(&self, host: &Path) -> Result<(), ImageError> {
        if !self.written.contains(&path_digest(host)) {
            return remove(host);
        }
        if is_real_folder(host) {
            for child in fs::read_dir(host)? {
                self.remove_unless_written(&child?.path())?;
            }
        }
        Ok(())
    }

    /// The host path of an entry itself: a link is followed on the way, but not at the end.
    fn locate(&self, path: &Path) -> Result<PathBuf, ImageError> {
        match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => Ok(resolve(&self.folder, parent)?.join(name)),
            _ => Ok(self.folder.clone()),
        }
    }

    /// Locates an entry that is about to be written, and makes the folders above it.
    fn prepare_place(&mut self, path: &Path) -> Result<PathBuf, ImageError> {
        let host = self.locate(path)?;
        let ancestors = host.ancestors().skip(1);
        let above: Vec<&Path> = ancestors
            .take_while(|folder| folder.starts_with(&self.folder))
            .collect();
        for folder in above.into_iter().rev() {
            if !is_real_folder(folder) {
                self.count_entry(0)?;
                remove(folder)?;
                fs::create_dir(folder)?;
            }
            self.written.insert(path_digest(folder));
        }
        self.written.insert(path_digest(&host));
        Ok(host)
    }
}

/// An archive's path as one from the root, without `.` and `..`.
pub fn image_path(written: &Path) -> Result<PathBuf, ImageError> {
    let mut path = PathBuf::new();
    for component in written.components() {
        match component {
            Component::Normal(name) => path.push(name),
            Component::ParentDir if path.as_os_str().is_empty() => {
                return Err(ImageError::EscapingPath(label(&written.to_string_lossy())));
            }
            Component::ParentDir => {
                path.pop();
            }
            _ => {}
        }
    }
    Ok(path)
}

/// The host path that `path` leads to for a process whose root is `root`. It is below `root`, and
/// no part of it below `root` is a link. It need not exist.
pub fn resolve(root: &Path, path: &Path) -> Result<PathBuf, ImageError> {
    let mut resolved = root.to_owned();
    let mut depth = 0;
    let mut links = 0;
    // The next name is the last.
    let mut names = reversed_names(path);
    while let Some(name) = names.pop() {
        if name == ".." {
            if depth > 0 {
                resolved.pop();
                depth -= 1;
            }
            continue;
        }
        let next = resolved.join(name);
        if !next.is_symlink() {
            resolved = next;
            depth += 1;
            if depth > MAX_FOLDER_DEPTH {
                return Err(ImageError::TooMany(MAX_FOLDER_DEPTH, "levels of folders"));
            }
            continue;
        }
        links += 1;
        if links > MAX_LINKS_IN_PATH {
            return Err(broken_link(path));
        }
        let target = next.read_link()?;
        if target.is_absolute() {
            resolved = root.to_owned();
            depth = 0;
        }
        names.extend(reversed_names(&target));
    }
    Ok(resolved)
}

fn reversed_names(path: &Path) -> Vec<OsString> {
    path.components()
        .rev()
        .filter(|component| matches!(component, Component::Normal(_) | Component::ParentDir))
        .map(|component| component.as_os_str().to_owned())
        .collect()
}

fn path_digest(path: &Path) -> Digest {
    Digest::of_bytes(path.as_os_str().as_encoded_bytes())
}

fn is_real_folder(host: &Path) -> bool {
    host.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// Removes whatever is there, and follows no link.
fn remove(host: &Path) -> Result<(), ImageError> {
    match host.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(host)?,
        Ok(_) => fs::remove_file(host)?,
        Err(_) => {}
    }
    Ok(())
}

fn broken_link(path: &Path) -> ImageError {
    ImageError::BrokenLink(label(&path.to_string_lossy()))
}
