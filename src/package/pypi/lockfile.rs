//! Reads a resolution from the output of `uv pip compile`.

use std::sync::LazyLock;

use regex::Regex;

use super::name::normalise;
use crate::capture::{Dependencies, Failure, Package, Status};
use crate::package::manager::{InstallTask, Locked};
use crate::package::resolution::Resolution;
use crate::text::pattern;
use crate::watchlist::launcher::{Ecosystem, PackageSpec};

static PIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<name>[A-Za-z0-9][A-Za-z0-9._-]*)==(?<version>[^ ;]+)"));

/// The comment below a pin that names its index.
const INDEX_COMMENT: &str = "# from ";

pub struct UvLock {
    pub locked: Locked,
    /// The index that has the main package, without any password.
    pub index_url: Option<String>,
}

/// One line of the form `name==version --hash=… --hash=…`.
struct PinnedPackage {
    name: String,
    version: String,
    hashes: Vec<String>,
    index_url: Option<String>,
}

pub fn read(task: &InstallTask<'_>, printed: &str) -> Result<UvLock, Failure> {
    let name = normalise(&task.spec.main.name);
    let mut main = None;
    let mut dependencies = Vec::new();
    for pin in read_pins(printed, task.spec)? {
        if normalise(&pin.name) == name {
            main = Some(pin);
        } else {
            dependencies.push((pin.name, pin.version));
        }
    }
    let Some(main) = main else {
        let detail = "uv's resolution leaves it out";
        return Err(Failure::new(Status::InstallFailed, detail));
    };

    let resolution = Resolution {
        package: Package {
            ecosystem: Ecosystem::Pypi,
            name,
            version: main.version,
            integrity: main.hashes.join(" "),
            installer: task.installer.label(),
            deprecated: None,
            passed_over: None,
        },
        dependencies: Dependencies::of(dependencies),
        executable: None,
        skipped_scripts: Vec::new(),
        engines: None,
        newer_runtime: None,
    };
    // The same files from another index are the same install.
    let lock_file = printed
        .split_inclusive('\n')
        .filter(|line| !line.trim_start().starts_with(INDEX_COMMENT))
        .collect();
    Ok(UvLock {
        locked: Locked {
            resolution,
            lock_file,
        },
        index_url: main.index_url,
    })
}

/// Fails on any requirement that is neither a pin nor the spec's own file, since only a registry's packages are pinned.
fn read_pins(lock_file: &str, spec: &PackageSpec) -> Result<Vec<PinnedPackage>, Failure> {
    let without_continuations = lock_file.replace("\\\n", " ");
    let mut pins: Vec<PinnedPackage> = Vec::new();
    for line in without_continuations.lines().map(str::trim) {
        if let Some(url) = line.strip_prefix(INDEX_COMMENT)
            && let Some(pin) = pins.last_mut()
        {
            pin.index_url = Some(url.to_owned());
        }
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if let Some(file) = &spec.file
            && line.split([' ', '[']).next() == Some(&format!("./{}", file.file_name))
        {
            pins.push(PinnedPackage {
                name: spec.main.name.clone(),
                version: file.version.clone(),
                hashes: vec![file.digest.to_string()],
                index_url: None,
            });
            continue;
        }
        let Some(pin) = PIN.captures(line) else {
            let detail = "it depends on a git, URL or folder source";
            return Err(Failure::new(Status::InstallFailed, detail));
        };
        let hashes = line
            .split_whitespace()
            .filter_map(|word| word.strip_prefix("--hash="));
        pins.push(PinnedPackage {
            name: pin["name"].to_owned(),
            version: pin["version"].to_owned(),
            hashes: hashes.map(str::to_owned).collect(),
            index_url: None,
        });
    }
    Ok(pins)
}
