//! What each package ecosystem has to provide, and what it is given to work with.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::rc::Rc;

use chrono::{DateTime, Utc};
use futures_util::future::LocalBoxFuture;
use tempfile::TempDir;
use tokio::process::Command;
use tokio::sync::{RwLock, Semaphore};

use super::cache::FILES_FOLDER;
use super::catalog::Catalog;
use super::resolution::Resolution;
use super::tools::{Executable, run_tool};
use crate::capture::{Failure, Status};
use crate::sandbox::load;
use crate::watchlist::launcher::PackageSpec;

/// The result of an async method. It is boxed because a `dyn` trait cannot have an `async fn`.
pub type ManagerFuture<'a, T> = LocalBoxFuture<'a, Result<T, Failure>>;

/// When each version was published.
pub type ReleaseDates = BTreeMap<String, DateTime<Utc>>;

/// One ecosystem's way to get packages. No method may run a package's own code.
pub trait PackageManager {
    /// The program that runs the package, such as Node.js. Also called with `--offline`.
    fn find_runtime<'a>(
        &'a self,
        spec: &'a PackageSpec,
        workspace: &'a Workspace,
    ) -> ManagerFuture<'a, Executable>;

    /// Whether `install` makes use of [`InstallTask::spare_files`].
    fn updates_spare_files(&self) -> bool {
        false
    }

    /// The program that resolves and installs, such as npm.
    fn find_installer(&self) -> ManagerFuture<'_, Executable>;

    /// Whether an install works only with the runtime that it was made for.
    fn install_is_tied_to_runtime(&self) -> bool;

    /// Where an install has its executables, relative to its files.
    fn bin_folder(&self) -> &'static str;

    /// Chooses the exact version and dependencies.
    fn resolve<'a>(&'a self, task: &'a InstallTask<'_>) -> ManagerFuture<'a, Locked>;

    /// Puts exactly what `resolve` chose into [`InstallTask::files`].
    fn install<'a>(
        &'a self,
        task: &'a InstallTask<'_>,
        lock_file: &'a str,
    ) -> ManagerFuture<'a, ()>;

    /// The main package's releases, without pre-releases and yanked versions.
    fn release_dates<'a>(
        &'a self,
        spec: &'a PackageSpec,
        workspace: &'a Workspace,
    ) -> ManagerFuture<'a, ReleaseDates>;

    /// `None` where a package holds its dependencies, so that it has no days to reconstruct.
    fn catalog<'a>(
        &'a self,
        _spec: &'a PackageSpec,
        _workspace: &'a Workspace,
    ) -> ManagerFuture<'a, Option<Catalog>> {
        Box::pin(async { Ok(None) })
    }

    /// The release that the publisher marks as the latest, in a registry that has such a mark.
    fn marked_latest<'a>(
        &'a self,
        _spec: &'a PackageSpec,
        _workspace: &'a Workspace,
    ) -> ManagerFuture<'a, Option<String>> {
        Box::pin(async { Ok(None) })
    }
}

/// A resolution, with the installer's own record of it.
pub struct Locked {
    pub resolution: Resolution,
    pub lock_file: String,
}

/// What all the installs of one run share.
pub struct Workspace {
    /// A folder that is empty when the run starts, and is removed when it ends.
    pub scratch: PathBuf,
    pub offline: bool,
    /// Limits how many installer processes run at once.
    process_slots: Semaphore,
    /// One-off installs share this, and whoever deletes the installers' downloads has it alone.
    pub downloads: RwLock<()>,
    pub one_off_count: Cell<usize>,
    /// The latest one-off install of a few packages, by name, the oldest first.
    pub spare_installs: RefCell<Vec<(String, Rc<TempDir>)>>,
}

impl Workspace {
    pub fn new(scratch: &Path, offline: bool) -> Self {
        Self {
            scratch: scratch.to_owned(),
            offline,
            // More than the cores, because an installer waits about half of the time.
            process_slots: Semaphore::new(load::cores() + 2),
            downloads: RwLock::default(),
            one_off_count: Cell::default(),
            spare_installs: RefCell::default(),
        }
    }
}

/// One package to resolve and install, with the tools and the folder for it.
pub struct InstallTask<'a> {
    pub workspace: &'a Workspace,
    pub spec: &'a PackageSpec,
    /// Releases published after this time are ignored.
    pub as_of: Option<DateTime<Utc>>,
    /// These packages alone are taken as of one day after `as_of`.
    pub advanced: &'a [String],
    /// The install is deleted after a few starts, so work that speeds up later ones is wasted.
    pub is_one_off: bool,
    /// The files of another install of this package, which may be taken and brought up to date.
    pub spare_files: Option<PathBuf>,
    pub runtime: &'a Executable,
    pub installer: Executable,
    staging: TempDir,
}

impl<'a> InstallTask<'a> {
    pub fn new(
        workspace: &'a Workspace,
        spec: &'a PackageSpec,
        as_of: Option<DateTime<Utc>>,
        runtime: &'a Executable,
        installer: Executable,
    ) -> Result<Self, Failure> {
        let staging = tempfile::tempdir_in(&workspace.scratch).map_err(cache_failure)?;
        Ok(Self {
            workspace,
            spec,
            as_of,
            advanced: &[],
            is_one_off: false,
            spare_files: None,
            runtime,
            installer,
            staging,
        })
    }

    /// Starts empty, and is moved into the cache once the install is complete.
    pub fn staging_folder(&self) -> &Path {
        self.staging.path()
    }

    pub fn into_staging(self) -> TempDir {
        self.staging
    }

    /// Where the package's files go. The package manager creates this folder.
    pub fn files(&self) -> PathBuf {
        self.staging_folder().join(FILES_FOLDER)
    }

    /// Writes the main package's file, if it has one, into the folder that the installer runs in.
    pub fn write_package_file(&self, folder: &Path) -> Result<(), Failure> {
        let Some(file) = &self.spec.file else {
            return Ok(());
        };
        std::fs::write(folder.join(&file.file_name), &file.bytes).map_err(cache_failure)
    }

    /// Waits for a free slot, then runs the command to its end.
    pub async fn run(&self, command: Command, input: &str) -> Result<Output, Failure> {
        let _slot = self.workspace.process_slots.acquire().await;
        run_tool(command, input).await
    }
}

pub fn cache_failure(error: std::io::Error) -> Failure {
    Failure::new(
        Status::InstallFailed,
        format!("the package cache cannot be written: {}", error.kind()),
    )
}
