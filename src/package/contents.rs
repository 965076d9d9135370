//! Reads what an installed package says about itself. All of it is untrusted, and none of it is run.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use super::pypi::normalise;
use crate::capture::Package;
use crate::watchlist::launcher::Ecosystem;

const MAX_TEXT_BYTES: u64 = 1 << 20;
const MAX_FILES: usize = 5000;
/// For all of a package's code together.
const MAX_CODE_BYTES: u64 = 24 << 20;
const CODE_EXTENSIONS: [&str; 4] = ["js", "mjs", "cjs", "py"];

/// The main package's own files, without its dependencies'.
#[derive(Default)]
pub struct PackageContents {
    pub readme: String,
    /// The MCP registry's description of the server, or null.
    pub server_json: Value,
    pub executables: Vec<String>,
    /// The Python packages that `python -m` can run.
    pub runnable_modules: Vec<String>,
    /// The text of each JavaScript and Python file.
    pub code: Vec<String>,
}

impl PackageContents {
    /// `install` is the folder of the install's files. What cannot be read is left empty.
    pub fn read(install: &Path, package: &Package) -> Self {
        let reader = InstallReader { install };
        let contents = if package.ecosystem == Ecosystem::Npm {
            reader.npm_package(&package.name)
        } else if package.ecosystem == Ecosystem::Pypi {
            reader.python_package(&package.name)
        } else {
            None
        };
        contents.unwrap_or_default()
    }
}

struct InstallReader<'a> {
    install: &'a Path,
}

impl InstallReader<'_> {
    fn npm_package(&self, name: &str) -> Option<PackageContents> {
        let folder = self.install.join("node_modules").join(name);
        let files: Vec<PathBuf> = WalkDir::new(&folder)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "node_modules")
            .flatten()
            .take(MAX_FILES)
            .map(walkdir::DirEntry::into_path)
            .collect();
        let mut contents = self.of_files(&files);

        let readme = ["README.md", "readme.md", "Readme.md", "README"]
            .iter()
            .find_map(|file| self.text(&folder.join(file), MAX_TEXT_BYTES));
        contents.readme = readme.unwrap_or_default();
        if let Some(executables) = self.json(&folder.join("package.json"))["bin"].as_object() {
            contents.executables = executables.keys().cloned().collect();
        }
        Some(contents)
    }

    fn python_package(&self, name: &str) -> Option<PackageContents> {
        let python_folder = fs::read_dir(self.install.join("lib")).ok()?.next()?.ok()?;
        let site_packages = python_folder.path().join("site-packages");
        let mut folders = fs::read_dir(&site_packages).ok()?.flatten();
        let dist_info = folders.find(|folder| is_dist_info_of(&folder.path(), name))?;
        let dist_info = dist_info.path();

        // Each row starts with the path of an installed file, from `site-packages`.
        let record = self.text(&dist_info.join("RECORD"), MAX_TEXT_BYTES)?;
        let rows = record.lines().take(MAX_FILES);
        let paths: Vec<&str> = rows.filter_map(|row| row.split(',').next()).collect();
        let files: Vec<PathBuf> = paths.iter().map(|path| site_packages.join(path)).collect();
        let mut contents = self.of_files(&files);

        contents.readme = self.text(&dist_info.join("METADATA"), MAX_TEXT_BYTES)?;
        for path in paths {
            if let Some(executable) = path.strip_prefix("../../../bin/") {
                contents.executables.push(executable.to_owned());
            } else if let Some(module) = path.strip_suffix("/__main__.py") {
                contents.runnable_modules.push(module.replace('/', "."));
            }
        }
        Some(contents)
    }

    fn of_files(&self, files: &[PathBuf]) -> PackageContents {
        let mut contents = PackageContents::default();
        let mut bytes_left = MAX_CODE_BYTES;
        for file in files {
            let extension = file.extension().unwrap_or_default();
            if file.ends_with("server.json") && contents.server_json.is_null() {
                contents.server_json = self.json(file);
            } else if CODE_EXTENSIONS.iter().any(|code| extension == *code)
                && let Some(code) = self.text(file, bytes_left)
            {
                bytes_left = bytes_left.saturating_sub(code.len() as u64);
                contents.code.push(code);
            }
        }
        contents
    }

    fn json(&self, path: &Path) -> Value {
        let text = self.text(path, MAX_TEXT_BYTES).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    }

    /// The start of a plain file. A path or a link that leads out of the install is not followed.
    fn text(&self, path: &Path, max_bytes: u64) -> Option<String> {
        let real = path.canonicalize().ok()?;
        if !real.starts_with(self.install) || !real.is_file() {
            return None;
        }
        let mut bytes = Vec::new();
        let mut start = File::open(real).ok()?.take(max_bytes);
        start.read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// Such a folder is named `NAME-VERSION.dist-info`.
fn is_dist_info_of(folder: &Path, package: &str) -> bool {
    let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
    let stem = folder_name.strip_suffix(".dist-info");
    let parts = stem.and_then(|stem| stem.rsplit_once('-'));
    parts.is_some_and(|(name, _version)| normalise(name) == package)
}
