//! PyPI packages, installed by uv from wheels only: building anything else runs its code.
//!
//! `resolve` chooses the release and the interpreter, which `python` finds. `uv` runs uv,
//! `lockfile` reads what it resolved, and `failure` explains its errors. `index` lists releases,
//! `catalog` says which of them `uvx` could take, and `name` normalises names.

mod catalog;
mod failure;
mod index;
mod lockfile;
mod name;
mod python;
mod resolve;
mod uv;

use semver::Version;
use tokio::sync::OnceCell;

use super::catalog::Catalog;
use super::manager::{InstallTask, Locked, ManagerFuture, PackageManager, ReleaseDates, Workspace};
use super::tools::{Executable, RequiredTool};
use crate::capture::Failure;
use crate::watchlist::launcher::PackageSpec;
pub use name::normalise;
use python::{PythonSearch, Pythons};
use resolve::PypiResolver;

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
    pythons: Pythons,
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
            let pythons = &self.pythons;
            PypiResolver { task, pythons }.resolve().await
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

    fn catalog<'a>(
        &'a self,
        spec: &'a PackageSpec,
        workspace: &'a Workspace,
    ) -> ManagerFuture<'a, Option<Catalog>> {
        Box::pin(async move {
            let python = self.python(spec, workspace).await?;
            Ok(Some(catalog::read(spec, &python).await?))
        })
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
        let uv = &self.uv().await?;
        let search = PythonSearch { uv, workspace };
        self.pythons
            .requested(&search, spec.python.as_deref())
            .await
    }
}
