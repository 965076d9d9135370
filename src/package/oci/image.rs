//! An unpacked image: its root folder, and how it says that it is started.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use oci_spec::image::ImageConfiguration;
use serde::{Deserialize, Serialize};

use super::error::ImageError;
use super::root::{ImageRoot, image_path, resolve};
use crate::capture::{Failure, Status};
use crate::sandbox::{FIXED_FILES, IMAGE_MOUNT_POINTS};

// What an install's files are.
const ROOT_FOLDER: &str = "root";
const SETTINGS_FILE: &str = "settings.json";

const MAX_SYSTEM_FILE_BYTES: u64 = 1 << 20;

/// The part of an image's config that driftlog uses.
#[derive(Serialize, Deserialize)]
pub struct ImageSettings {
    pub entrypoint: Vec<String>,
    pub command: Vec<String>,
    /// Each is `NAME=VALUE`.
    pub variables: Vec<String>,
    pub working_folder: PathBuf,
}

impl ImageSettings {
    pub(super) fn of(image: &ImageConfiguration) -> Self {
        let config = image.config().clone().unwrap_or_default();
        let working_folder = config.working_dir().as_deref().unwrap_or_default();
        Self {
            entrypoint: config.entrypoint().clone().unwrap_or_default(),
            command: config.cmd().clone().unwrap_or_default(),
            variables: config.env().clone().unwrap_or_default(),
            working_folder: Path::new("/").join(working_folder),
        }
    }
}

pub struct Image {
    /// On this machine. Its links are the image's, and must not be followed here.
    pub root: PathBuf,
    pub settings: ImageSettings,
}

impl Image {
    /// `files` are those of an install.
    pub fn open(files: &Path) -> Result<Self, Failure> {
        let json = fs::read(files.join(SETTINGS_FILE)).unwrap_or_default();
        let Ok(settings) = serde_json::from_slice(&json) else {
            let detail = "its image in the package cache is damaged; delete the cache";
            return Err(Failure::new(Status::InstallFailed, detail));
        };
        Ok(Self {
            root: root_folder(files),
            settings,
        })
    }

    pub fn has_folder(&self, path: &Path) -> bool {
        resolve(&self.root, path).is_ok_and(|host| host.is_dir())
    }
}

pub(super) fn root_folder(files: &Path) -> PathBuf {
    files.join(ROOT_FOLDER)
}

/// Adds what a container engine would add as it starts the image, since the root is read-only then.
pub(super) fn finish(
    root: &mut ImageRoot,
    settings: &ImageSettings,
    files: &Path,
) -> Result<(), ImageError> {
    if !resolve(root.folder(), &settings.working_folder)?.is_dir() {
        root.add_folder(&image_path(&settings.working_folder)?)?;
    }
    for (path, line) in FIXED_FILES {
        append(root, &image_path(Path::new(path))?, line)?;
    }
    // These come last, so that nothing can put a link in the way of a mount.
    for mount_point in IMAGE_MOUNT_POINTS {
        let mut folder = PathBuf::new();
        for name in &image_path(Path::new(mount_point))? {
            folder.push(name);
            root.add_folder(&folder)?;
        }
    }
    fs::write(files.join(SETTINGS_FILE), serde_json::to_vec(settings)?)?;
    Ok(())
}

/// The image's own lines come first, so its user 1000 keeps its name.
fn append(root: &mut ImageRoot, path: &Path, lines: &str) -> Result<(), ImageError> {
    let host = resolve(root.folder(), path)?;
    let mut text = Vec::new();
    if host.is_file() {
        let mut file = File::open(host)?.take(MAX_SYSTEM_FILE_BYTES);
        file.read_to_end(&mut text)?;
    }
    if !text.is_empty() && !text.ends_with(b"\n") {
        text.push(b'\n');
    }
    text.extend_from_slice(lines.as_bytes());
    Ok(root.add_file(path, false)?.write_all(&text)?)
}
