//! npm packages: `npm install --package-lock-only` resolves, and `npm ci` installs exactly that.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};

use super::resolver::Resolver;
use super::toolchain::on_node;
use super::{Locked, Order, Resolution, cache_failure};
use crate::capture::{Dependencies, Failure, Package, Status};
use crate::text::shorten;
use crate::watchlist::launcher::Ecosystem;

const LOCK_FILE: &str = "package-lock.json";
/// Sources other than a registry run code as they are fetched, or make npm read what a package chooses.
const NO_PACKAGE_CODE: &str = "--ignore-scripts --allow-git=none --git=false --allow-remote=none --allow-file=none --allow-directory=none";
/// Overrides the user's settings where they would change the files that driftlog reads.
const PLAIN_OUTPUT: &str = "--json --no-audit --no-fund --no-update-notifier --global=false --package-lock=true \
    --save=true --lockfile-version=3 --omit-lockfile-registry-resolved=false --bin-links=true --dry-run=false";
/// The cache is this run's own, so whatever is in it is fresh.
const FRESH_AND_QUICK: &str =
    "--prefer-offline --fetch-retries=1 --fetch-retry-mintimeout=1000 --logs-max=0";

#[derive(Deserialize)]
struct Lockfile {
    packages: BTreeMap<String, LockedPackage>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct LockedPackage {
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

pub async fn resolve(order: &Order<'_>, resolver: Option<&Resolver>) -> Result<Locked, Failure> {
    start_project(order)?;
    let mut words = vec!["install".to_owned(), "--package-lock-only".to_owned()];
    words.extend(order.spec.requirements());
    let is_resolved = match resolver {
        Some(resolver) => {
            resolver
                .resolve(&order.files(), arguments(order, &words))
                .await
        }
        None => false,
    };
    if !is_resolved {
        start_project(order)?;
        npm(order, &words).await?;
    }

    let unreadable = || Failure::new(Status::InstallFailed, "npm wrote no usable lock file");
    let lock = std::fs::read_to_string(order.files().join(LOCK_FILE)).map_err(|_| unreadable())?;
    let mut packages = serde_json::from_str::<Lockfile>(&lock)
        .map_err(|_| unreadable())?
        .packages;
    packages.remove("");
    let name_of = |path: &str, locked: &LockedPackage| {
        locked.name.clone().unwrap_or_else(|| {
            path.rsplit("node_modules/")
                .next()
                .unwrap_or(path)
                .to_owned()
        })
    };
    // A package's own shrinkwrap can name any source, and npm copies it into the lock file.
    let is_foreign = |locked: &LockedPackage| {
        locked.link
            || locked
                .resolved
                .as_ref()
                .is_some_and(|at| !at.starts_with("http"))
    };
    if packages.values().any(is_foreign) {
        return Err(foreign_source());
    }
    let scripted = packages
        .iter()
        .filter(|(_, locked)| locked.has_install_script);
    let skipped_scripts = scripted
        .map(|(path, locked)| name_of(path, locked))
        .collect();
    let name = &order.spec.main.name;
    let main = packages
        .remove(&format!("node_modules/{name}"))
        .ok_or_else(unreadable)?;
    let resolution = Resolution {
        dependencies: Dependencies::of(
            packages
                .iter()
                .map(|(path, locked)| (name_of(path, locked), locked.version.clone())),
        ),
        executable: default_executable(name, &main.bin),
        engines: main.engines["node"].as_str().map(str::to_owned),
        skipped_scripts,
        package: Package {
            ecosystem: Ecosystem::Npm,
            name: name.clone(),
            version: main.version,
            integrity: main.integrity,
            installer: order.installer.label(),
            deprecated: main
                .deprecated
                .as_str()
                .map(|message| shorten(message, 200).into_owned()),
        },
    };
    Ok(Locked { resolution, lock })
}

/// An empty project, in place of whatever an earlier try left.
pub fn start_project(order: &Order<'_>) -> Result<(), Failure> {
    let files = order.files();
    let _ = std::fs::remove_dir_all(&files);
    let manifest = json!({"name": "driftlog-install"}).to_string();
    std::fs::create_dir(&files).map_err(cache_failure)?;
    std::fs::write(files.join("package.json"), manifest).map_err(cache_failure)
}

pub async fn install(order: &Order<'_>, lock: &str) -> Result<(), Failure> {
    match try_npm(order, &["ci".to_owned()]).await? {
        // `ci` refuses some of npm's own lock files, such as one without an optional dependency that no
        // registry has. npx installs those, from an empty project.
        Err(error) if error["code"] == "EUSAGE" => {
            start_project(order)?;
            npm(
                order,
                &[vec!["install".to_owned()], order.spec.requirements()].concat(),
            )
            .await?
        }
        other => return other.map(drop).map_err(|error| failure(order, &error)),
    };
    match std::fs::read_to_string(order.files().join(LOCK_FILE)).is_ok_and(|now| now == lock) {
        true => Ok(()),
        false => Err(Failure::transient(
            Status::InstallFailed,
            "its dependencies moved during the install",
        )),
    }
}

/// As npx chooses: the one file that all `bin` entries name, else the entry named like the package.
fn default_executable(package: &str, bin: &BTreeMap<String, Value>) -> Option<String> {
    let files: BTreeSet<Option<&str>> = bin.values().map(Value::as_str).collect();
    let unscoped = package.rsplit('/').next()?;
    let named = bin.contains_key(unscoped).then(|| unscoped.to_owned());
    named.or_else(|| bin.keys().next().filter(|_| files.len() == 1).cloned())
}

/// npm's whole command line.
fn arguments(order: &Order<'_>, words: &[String]) -> Vec<String> {
    let places = [
        ("prefix", order.files()),
        ("cache", order.scratch.join("npm")),
    ];
    let places = places.map(|(option, folder)| format!("--{option}={}", folder.display()));
    let fixed = [NO_PACKAGE_CODE, PLAIN_OUTPUT, FRESH_AND_QUICK]
        .into_iter()
        .flat_map(str::split_whitespace);
    let before = Vec::from_iter(
        order
            .as_of
            .map(|time| format!("--before={}", time.to_rfc3339())),
    );
    [words, &order.spec.options, &before, &places]
        .concat()
        .into_iter()
        .chain(fixed.map(str::to_owned))
        .collect()
}

pub async fn npm(order: &Order<'_>, words: &[String]) -> Result<Value, Failure> {
    try_npm(order, words)
        .await?
        .map_err(|error| failure(order, &error))
}

/// The inner result is npm's own: its report, or its error.
async fn try_npm(order: &Order<'_>, words: &[String]) -> Result<Result<Value, Value>, Failure> {
    let mut command = on_node(&order.installer.path, order.runtime);
    command
        .args(arguments(order, words))
        .current_dir(order.files());
    let output = order.run(command, "").await?;
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    Ok(if output.status.success() {
        Ok(report)
    } else {
        Err(report["error"].clone())
    })
}

fn foreign_source() -> Failure {
    Failure::new(
        Status::InstallFailed,
        "it depends on a git, URL or folder source, which could run code as it installs",
    )
}

/// Built from npm's error code, because its messages hold the user's paths and registry.
fn failure(order: &Order<'_>, error: &Value) -> Failure {
    let (code, text) = (
        error["code"].as_str().unwrap_or("no error code"),
        format!("{} {}", error["summary"], error["detail"]),
    );
    let main = order.spec.main.spelled(Ecosystem::Npm);
    let name = &order.spec.main.name;
    let is_about_main = ["'", "for "]
        .iter()
        .any(|lead| text.contains(&format!("{lead}{name}@")))
        || text.contains(&format!("available for {name}\""));
    match code {
        "E404" | "ETARGET" | "ENOVERSIONS" | "EUNPUBLISHED" if is_about_main => Failure::new(
            Status::PackageMissing,
            format!("the npm registry has no {main}"),
        ),
        "E404" | "ETARGET" | "ENOVERSIONS" => {
            let wanted = text
                .split([' ', '\''])
                .find(|word| word.rfind('@') > Some(0) && !word.contains("://"));
            let wanted = shorten(
                wanted.unwrap_or("one of them").trim_end_matches(['"', '.']),
                120,
            )
            .into_owned();
            Failure::new(
                Status::InstallFailed,
                format!("the npm registry lacks a dependency: {wanted}"),
            )
        }
        "EALLOWGIT" | "EALLOWREMOTE" | "EALLOWFILE" | "EALLOWDIRECTORY" | "ENOGIT" => {
            foreign_source()
        }
        "EBADENGINE" => Failure::new(
            Status::RuntimeTooOld,
            format!("it does not accept {}", order.runtime.label()),
        ),
        "E401" | "E403" | "EBADPLATFORM" | "ERESOLVE" | "EUNSUPPORTEDPROTOCOL" | "ENOSPC" => {
            Failure::new(
                Status::InstallFailed,
                format!("npm failed with {code}; try `npm install {main}`"),
            )
        }
        _ => Failure::transient(
            Status::InstallFailed,
            format!(
                "npm failed with {}; try `npm install {main}`",
                shorten(code, 40)
            ),
        ),
    }
}
