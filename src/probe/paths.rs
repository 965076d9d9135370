//! Paths that an entry names: which are off limits, and how one is read and stored.

use std::path::{Component, Path, PathBuf};

use crate::sandbox::HOME;
use crate::text::shorten;

/// What no entry may mount.
#[derive(Debug, Clone, Default)]
pub struct OffLimits {
    /// These and everything in them: the dataset's files, git's, and the package cache.
    pub private: Vec<PathBuf>,
    /// Only as a whole: an entry may name things in it.
    pub home: Option<PathBuf>,
}

impl OffLimits {
    pub fn forbids(&self, host: &Path) -> bool {
        let real = host.canonicalize().unwrap_or_else(|_| host.to_owned());
        let is_root = real.parent().is_none();
        let is_home = self.home.as_ref() == Some(&real);
        let is_private = self.private.iter().any(|path| real.starts_with(path));
        is_root || is_home || is_private
    }
}

/// What follows `${userHome}/` or `~/` in a path.
pub fn within_home(written: &str) -> Option<&Path> {
    let path = Path::new(written);
    path.strip_prefix(HOME).or(path.strip_prefix("~")).ok()
}

/// Resolves `.` and `..` without following links.
pub fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    normal
}

/// A path as it may be stored. An absolute one can hold a user's name, so only its end is kept.
pub fn public_path(written: &str) -> String {
    let path = Path::new(written);
    let public = match path.file_name() {
        Some(name) if path.is_absolute() => format!("…/{}", name.to_string_lossy()),
        _ => written.to_owned(),
    };
    shorten(&public, 120).into_owned()
}
