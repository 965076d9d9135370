//! Finds the `.env` files and `.git` folders that a mounted folder would show.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Other files that tools keep tokens in.
const TOKEN_FILES: [&str; 6] = [
    ".envrc",
    ".dev.vars",
    ".npmrc",
    ".pypirc",
    ".netrc",
    ".git-credentials",
];

/// Whether the path's own name says that it holds secrets.
pub fn is_secret(path: &Path) -> bool {
    let name = path.file_name().map(OsStr::to_string_lossy);
    let name = name.unwrap_or_default().to_lowercase();
    let is_env_file = name == ".env" || name.starts_with(".env.");
    if path.is_dir() {
        // `.env` is also a usual name for a virtual environment.
        return name == ".git" || (is_env_file && !path.join("pyvenv.cfg").exists());
    }
    is_env_file || name == ".git" || name.ends_with(".env") || TOKEN_FILES.contains(&name.as_str())
}

/// The real path of each secret in this folder, at any depth, and of whatever is linked to one.
pub fn find(folder: &Path) -> BTreeSet<PathBuf> {
    let mut secrets = BTreeSet::new();
    let mut walk = WalkDir::new(folder).min_depth(1).into_iter();
    while let Some(step) = walk.next() {
        match step {
            Ok(entry) if may_be_secret(entry.file_name()) && is_secret(entry.path()) => {
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
                // A link to a folder around this one would hide the whole project.
                let real = entry.path().canonicalize().ok();
                secrets.extend(real.filter(|real| !folder.starts_with(real)));
            }
            Ok(_) => {}
            // A server could still open a file in a folder that cannot be listed.
            Err(error) => secrets.extend(error.path().map(Path::to_owned)),
        }
    }
    let hard_links = hard_links_to(&secrets, folder);
    secrets.extend(hard_links);
    secrets
}

/// Spares most files the look at the disk that [`is_secret`] takes.
fn may_be_secret(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(b".") || name.to_ascii_lowercase().ends_with(b".env")
}

fn hard_links_to(secrets: &BTreeSet<PathBuf>, folder: &Path) -> Vec<PathBuf> {
    let identity = |file: Metadata| (file.dev(), file.ino());
    let linked: BTreeSet<_> = secrets
        .iter()
        .filter_map(|path| path.metadata().ok())
        .filter(|file| file.is_file() && file.nlink() > 1)
        .map(identity)
        .collect();
    let mut links = Vec::new();
    if linked.is_empty() {
        return links;
    }
    for entry in WalkDir::new(folder).into_iter().flatten() {
        if let Ok(file) = entry.path().symlink_metadata()
            && linked.contains(&identity(file))
        {
            links.push(entry.into_path());
        }
    }
    links
}
