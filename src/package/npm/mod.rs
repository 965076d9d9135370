//! npm packages: `npm install --package-lock-only` resolves, and `npm ci` installs exactly that.
//!
//! `command` runs npm, `failure` explains its errors, and `lockfile` reads what it resolved.
//! `resolver` is a faster way to the same lock file, and `latest` notices a release that npm
//! passed over. `catalog` lists the releases that npx could take.

mod catalog;
mod command;
mod failure;
mod latest;
mod lockfile;
mod resolver;

use std::cell::OnceCell;
use std::fs;

use semver::Version;
use serde_json::{Value, json};
use tokio::sync::OnceCell as AsyncOnceCell;

use super::catalog::Catalog;
use super::manager::{
    InstallTask, Locked, ManagerFuture, PackageManager, ReleaseDates, Workspace, cache_failure,
};
use super::tools::{Executable, RequiredTool};
use crate::capture::{Failure, Status};
use crate::watchlist::launcher::PackageSpec;
use command::{NpmOutcome, full_arguments, run_npm, try_npm};
use resolver::SharedResolver;

static NODE: RequiredTool = RequiredTool {
    name: "node",
    title: "Node.js",
    min_version: Version::new(22, 19, 0),
    version_args: &["-p", "process.versions.node + '\\n' + process.execPath"],
    install_hint: "from https://nodejs.org or with `micromamba install -c conda-forge nodejs=22`",
};
static NPM: RequiredTool = RequiredTool {
    name: "npm",
    title: "npm",
    // Older versions run a git dependency's scripts whatever they are told.
    min_version: Version::new(11, 9, 0),
    version_args: &["--version"],
    install_hint: "with `npm install --global npm@11`",
};

/// Each field is filled on first use, once a run.
#[derive(Default)]
pub struct Npm {
    node: AsyncOnceCell<Result<Executable, Failure>>,
    npm: AsyncOnceCell<Result<Executable, Failure>>,
    resolver: OnceCell<Option<SharedResolver>>,
}

impl PackageManager for Npm {
    fn find_runtime<'a>(
        &'a self,
        _spec: &'a PackageSpec,
        _workspace: &'a Workspace,
    ) -> ManagerFuture<'a, Executable> {
        Box::pin(self.node())
    }

    fn find_installer(&self) -> ManagerFuture<'_, Executable> {
        Box::pin(self.npm())
    }

    fn install_is_tied_to_runtime(&self) -> bool {
        false
    }

    fn updates_spare_files(&self) -> bool {
        true
    }

    fn bin_folder(&self) -> &'static str {
        "node_modules/.bin"
    }

    fn resolve<'a>(&'a self, task: &'a InstallTask<'_>) -> ManagerFuture<'a, Locked> {
        Box::pin(async move {
            let known_latest = self.write_lock_file(task).await?;
            let mut locked = lockfile::read(task)?;
            if task.spec.main.is_bare() && task.as_of.is_none() {
                let manifest = match known_latest {
                    Some(manifest) => manifest,
                    None => latest::view(task).await,
                };
                let package = &mut locked.resolution.package;
                package.passed_over = latest::passed_over(task, &manifest, &package.version);
            }
            Ok(locked)
        })
    }

    fn install<'a>(
        &'a self,
        task: &'a InstallTask<'_>,
        lock_file: &'a str,
    ) -> ManagerFuture<'a, ()> {
        Box::pin(install(task, lock_file))
    }

    fn release_dates<'a>(
        &'a self,
        spec: &'a PackageSpec,
        workspace: &'a Workspace,
    ) -> ManagerFuture<'a, ReleaseDates> {
        Box::pin(async move {
            let node = self.node().await?;
            let task = InstallTask::new(workspace, spec, None, &node, self.npm().await?)?;
            create_empty_project(&task)?;
            let words = ["view", &spec.main.name, "time", "versions"].map(str::to_owned);
            let report = run_npm(&task, &words).await?;
            Ok(read_release_dates(&report))
        })
    }

    fn catalog<'a>(
        &'a self,
        spec: &'a PackageSpec,
        workspace: &'a Workspace,
    ) -> ManagerFuture<'a, Option<Catalog>> {
        Box::pin(async move {
            let node = self.node().await?;
            let task = InstallTask::new(workspace, spec, None, &node, self.npm().await?)?;
            create_empty_project(&task)?;
            Ok(Some(catalog::read(&task).await?))
        })
    }

    fn marked_latest<'a>(
        &'a self,
        spec: &'a PackageSpec,
        workspace: &'a Workspace,
    ) -> ManagerFuture<'a, Option<String>> {
        Box::pin(async move {
            let node = self.node().await?;
            let task = InstallTask::new(workspace, spec, None, &node, self.npm().await?)?;
            create_empty_project(&task)?;
            let manifest = latest::view(&task).await;
            Ok(manifest["version"].as_str().map(str::to_owned))
        })
    }
}

impl Npm {
    async fn node(&self) -> Result<Executable, Failure> {
        self.node.get_or_init(|| NODE.find(None)).await.clone()
    }

    async fn npm(&self) -> Result<Executable, Failure> {
        let node = self.node().await?;
        self.npm.get_or_init(|| NPM.find(Some(&node))).await.clone()
    }

    /// Returns the manifest of the main package's `latest` release, if it was read along the way.
    async fn write_lock_file(&self, task: &InstallTask<'_>) -> Result<Option<Value>, Failure> {
        let mut words = vec!["install".to_owned(), "--package-lock-only".to_owned()];
        words.extend(task.spec.requirements());

        let resolver = self.resolver.get_or_init(|| {
            SharedResolver::start(task.runtime, &task.installer, &task.workspace.scratch)
        });
        if let Some(resolver) = resolver
            && task.spec.file.is_none()
        {
            create_empty_project(task)?;
            let arguments = full_arguments(task, &words);
            if let Some(latest) = resolver
                .resolve(&task.files(), arguments, task.advanced)
                .await
            {
                return Ok(Some(latest));
            }
        }
        if !task.advanced.is_empty() {
            let detail = "npm's command line cannot give one package a cut-off of its own";
            return Err(Failure::new(Status::InstallFailed, detail));
        }
        create_empty_project(task)?;
        run_npm(task, &words).await?;
        Ok(None)
    }
}

/// Replaces whatever an earlier try left.
fn create_empty_project(task: &InstallTask<'_>) -> Result<(), Failure> {
    let folder = task.files();
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder).map_err(cache_failure)?;
    task.write_package_file(&folder)?;
    let manifest = json!({"name": "driftlog-install"});
    fs::write(folder.join("package.json"), manifest.to_string()).map_err(cache_failure)
}

async fn install(task: &InstallTask<'_>, lock_file: &str) -> Result<(), Failure> {
    if update_spare_files(task, lock_file).await {
        return Ok(());
    }
    match try_npm(task, &["ci".to_owned()]).await? {
        NpmOutcome::Succeeded(_) => Ok(()),
        // `npm ci` refuses some of npm's own lock files, such as one that leaves out an optional
        // dependency that no registry has. npx can install those.
        NpmOutcome::Failed(error) if error.is_usage_error() => {
            install_as_npx_does(task, lock_file).await
        }
        NpmOutcome::Failed(error) => Err(error.explain(task)),
    }
}

/// Unpacks only the packages that differ from another install's, which is most often a few.
/// Returns whether that gave exactly what the lock file says.
async fn update_spare_files(task: &InstallTask<'_>, lock_file: &str) -> bool {
    let Some(spare) = &task.spare_files else {
        return false;
    };
    let modules = task.files().join("node_modules");
    if fs::rename(spare.join("node_modules"), modules).is_err() {
        return false;
    }
    let has_run = run_npm(task, &["install".to_owned()]).await.is_ok();
    let is_unchanged = lockfile::read_text(task).is_ok_and(|text| text == lock_file);
    if !is_unchanged {
        // For `npm ci`, which deletes the modules and starts afresh.
        let _ = fs::write(task.files().join("package-lock.json"), lock_file);
    }
    has_run && is_unchanged
}

/// This resolves again, so the result has to be checked against the first lock file.
async fn install_as_npx_does(task: &InstallTask<'_>, lock_file: &str) -> Result<(), Failure> {
    create_empty_project(task)?;
    let mut words = vec!["install".to_owned()];
    words.extend(task.spec.requirements());
    run_npm(task, &words).await?;

    let is_unchanged = lockfile::read_text(task).is_ok_and(|text| text == lock_file);
    if !is_unchanged {
        return Err(Failure::transient(
            Status::InstallFailed,
            "its dependencies moved during the install",
        ));
    }
    Ok(())
}

/// Reads the report of `npm view NAME time versions`.
fn read_release_dates(report: &Value) -> ReleaseDates {
    // The report may be wrapped in a list, and a list of one version is written as that version.
    let report = report.get(0).unwrap_or(report);
    let versions = match &report["versions"] {
        Value::Array(versions) => versions.as_slice(),
        single => std::slice::from_ref(single),
    };
    let mut dates = ReleaseDates::new();
    for version in versions.iter().filter_map(Value::as_str) {
        if is_final_release(version)
            && let Some(date) = report["time"][version].as_str()
            && let Ok(date) = date.parse()
        {
            dates.insert(version.to_owned(), date);
        }
    }
    dates
}

fn is_final_release(version: &str) -> bool {
    nodejs_semver::Version::parse(version)
        .is_ok_and(|version| !version.is_prerelease() && version.build().is_empty())
}
