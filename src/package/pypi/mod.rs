//! PyPI packages, installed by uv from wheels only: building anything else runs its code.
//!
//! `python` finds the interpreter, `uv` resolves and installs, `lockfile` reads what uv resolved,
//! and `failure` explains its errors. `index` lists releases, and `name` normalises names.

mod failure;
mod index;
mod lockfile;
mod name;
mod python;
mod uv;

use std::collections::HashMap;

use semver::Version;
use tokio::sync::{Mutex, OnceCell};

use super::manager::{InstallTask, Locked, ManagerFuture, PackageManager, ReleaseDates, Workspace};
use super::tools::{Executable, RequiredTool};
use crate::capture::Failure;
use crate::watchlist::launcher::PackageSpec;

static UV: RequiredTool = RequiredTool {
    name: "uv",
    title: "uv",
    min_version: Version::new(0, 5, 0),
    version_args: &["--version"],
    install_hint: "with `pipx install uv` or from https://docs.astral.sh/uv",
};

/// Each tool is looked for on first use, once a run.
#[derive(Default)]
pub struct Pypi {
    uv: OnceCell<Result<Executable, Failure>>,
    /// By the version that an entry asks for.
    pythons: Mutex<HashMap<Option<String>, Result<Executable, Failure>>>,
}

impl PackageManager for Pypi {
    fn find_runtime<'a>(
        &'a self,
        spec: &'a PackageSpec,
        workspace: &'a Workspace,
    ) -> ManagerFuture<'a, Executable> {
        Box::pin(self.python(spec, workspace))
    }

    fn find_installer(&self) -> ManagerFuture<'_, Executable> {
        Box::pin(self.uv())
    }

    /// A virtual environment links to its interpreter.
    fn install_is_tied_to_runtime(&self) -> bool {
        true
    }

    fn bin_folder(&self) -> &'static str {
        "bin"
    }

    fn resolve<'a>(&'a self, task: &'a InstallTask<'_>) -> ManagerFuture<'a, Locked> {
        Box::pin(async move {
            let lock_file = uv::resolve(task).await?;
            lockfile::read(task, lock_file)
        })
    }

    fn install<'a>(
        &'a self,
        task: &'a InstallTask<'_>,
        lock_file: &'a str,
    ) -> ManagerFuture<'a, ()> {
        Box::pin(uv::install(task, lock_file))
    }

    fn release_dates<'a>(
        &'a self,
        spec: &'a PackageSpec,
        _workspace: &'a Workspace,
    ) -> ManagerFuture<'a, ReleaseDates> {
        Box::pin(index::release_dates(spec))
    }
}

impl Pypi {
    async fn uv(&self) -> Result<Executable, Failure> {
        self.uv.get_or_init(|| UV.find(None)).await.clone()
    }

    async fn python(
        &self,
        spec: &PackageSpec,
        workspace: &Workspace,
    ) -> Result<Executable, Failure> {
        // The lock is held during the search, so that no interpreter is downloaded twice.
        let mut pythons = self.pythons.lock().await;
        if let Some(known) = pythons.get(&spec.python) {
            return known.clone();
        }
        let uv = self.uv().await?;
        let found = python::find(&uv, spec.python.as_deref(), workspace).await;
        pythons.insert(spec.python.clone(), found.clone());
        found
    }
}
