//! Reads a resolution from `package-lock.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::{fs, io};

use serde::Deserialize;
use serde_json::Value;

use super::failure::non_registry_source;
use crate::capture::{Dependencies, Failure, Package, Status};
use crate::package::manager::{InstallTask, Locked};
use crate::package::resolution::Resolution;
use crate::text::shorten;
use crate::watchlist::launcher::Ecosystem;

#[derive(Deserialize)]
struct Lockfile {
    /// By path, such as `node_modules/a/node_modules/b`. The empty path is the project itself.
    packages: BTreeMap<String, LockedPackage>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct LockedPackage {
    /// Present only where the package is installed under an alias.
    name: Option<String>,
    version: String,
    integrity: String,
    resolved: Option<String>,
    link: bool,
    has_install_script: bool,
    bin: BTreeMap<String, Value>,
    engines: Value,
    deprecated: Value,
}

pub fn read_text(task: &InstallTask<'_>) -> io::Result<String> {
    fs::read_to_string(task.files().join("package-lock.json"))
}

pub fn read(task: &InstallTask<'_>) -> Result<Locked, Failure> {
    let lock_file = read_text(task).map_err(|_| unusable())?;
    let Lockfile { mut packages } = serde_json::from_str(&lock_file).map_err(|_| unusable())?;
    packages.remove("");

    let name = &task.spec.main.name;
    let main_path = format!("node_modules/{name}");
    let mut skipped_scripts = Vec::new();
    for (path, package) in &packages {
        let is_our_file = task.spec.file.is_some() && *path == main_path;
        // A package's own shrinkwrap can name any source, and npm copies it into the lock file.
        if !package.is_from_registry() && !is_our_file {
            return Err(non_registry_source());
        }
        if package.has_install_script {
            skipped_scripts.push(package.real_name(path));
        }
    }

    let main = packages.remove(&main_path).ok_or_else(unusable)?;
    let dependencies = packages
        .iter()
        .map(|(path, package)| (package.real_name(path), package.version.clone()));
    let deprecation = main.deprecated.as_str();
    let resolution = Resolution {
        dependencies: Dependencies::of(dependencies),
        executable: main.default_executable(name),
        engines: main.engines["node"].as_str().map(str::to_owned),
        skipped_scripts,
        newer_runtime: None,
        package: Package {
            ecosystem: Ecosystem::Npm,
            name: name.clone(),
            version: main.version,
            integrity: main.integrity,
            installer: task.installer.label(),
            deprecated: deprecation.map(|message| shorten(message, 200).into_owned()),
            passed_over: None,
        },
    };
    Ok(Locked {
        resolution,
        lock_file,
    })
}

impl LockedPackage {
    fn real_name(&self, path: &str) -> String {
        let folder_name = path.rsplit("node_modules/").next().unwrap_or(path);
        self.name.as_deref().unwrap_or(folder_name).to_owned()
    }

    fn is_from_registry(&self) -> bool {
        let source = self.resolved.as_deref();
        !self.link && source.is_none_or(|source| source.starts_with("http"))
    }

    /// As npx chooses: the `bin` entry named like the package, or any entry if all name one file.
    fn default_executable(&self, package_name: &str) -> Option<String> {
        let unscoped_name = package_name.rsplit('/').next()?;
        if self.bin.contains_key(unscoped_name) {
            return Some(unscoped_name.to_owned());
        }
        let files: BTreeSet<Option<&str>> = self.bin.values().map(Value::as_str).collect();
        if files.len() == 1 {
            return self.bin.keys().next().cloned();
        }
        None
    }
}

fn unusable() -> Failure {
    Failure::new(Status::InstallFailed, "npm wrote no usable lock file")
}
