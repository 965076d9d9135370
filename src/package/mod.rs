//! Resolves and installs packages as `npx` and `uvx` would today, running none of their code.
//!
//! [`Installer`] takes every package through the same steps: find the runtime, resolve, look in
//! the `cache`, and install. What differs between ecosystems is behind the trait in `manager`,
//! which `npm`, `pypi` and `oci` implement. `tools` finds and runs the user's own programs.
//! `sharing` lets the cache's installs share their equal files.
//! `contents` reads what an installed package says about itself. `catalog` says which release a
//! launcher would have taken on a past day, and `one_off` installs that day's packages.

mod cache;
mod catalog;
mod contents;
mod manager;
mod npm;
mod oci;
mod one_off;
mod pypi;
mod resolution;
mod sharing;
mod tools;

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

pub use cache::CachePriority;
pub use catalog::Catalog;
pub use contents::PackageContents;
pub use oci::{Image, ImageSettings};
pub use one_off::{OneOff, OneOffRequest};
pub use pypi::normalise as normalise_pypi_name;
pub use resolution::Resolution;
pub use tools::{Executable, run_tool};

use crate::activity::Activity;
use crate::capture::{Failure, Status};
use crate::surface::Digest;
use crate::text::label;
use crate::watchlist::launcher::{Ecosystem, PackageSpec};
use cache::{Cache, CachedInstall};
use manager::{InstallTask, Locked, PackageManager, Workspace, cache_failure};
use npm::Npm;
use oci::Oci;
use pypi::Pypi;

#[derive(Debug, Clone)]
pub struct CacheSettings {
    pub folder: PathBuf,
    pub max_bytes: u64,
    pub offline: bool,
}

/// A package that is ready to run. The cache keeps its files for as long as this value lives.
pub struct Installed {
    pub runtime: Executable,
    /// Where its executables are, relative to [`Installed::files`].
    pub bin_folder: &'static str,
    cached: CachedInstall,
}

impl Installed {
    pub fn files(&self) -> &Path {
        &self.cached.files
    }

    pub fn resolution(&self) -> &Resolution {
        &self.cached.resolution
    }
}

/// A release that a registry lists.
#[derive(Debug, Clone)]
pub struct PublishedRelease {
    pub version: String,
    pub at: DateTime<Utc>,
}

/// Brings the cache within its bounds. One that cannot be opened is left as it is.
pub fn prune_cache(settings: &CacheSettings) {
    if let Ok(cache) = Cache::open(&settings.folder) {
        cache.prune(settings.max_bytes);
    }
}

pub struct Installer {
    cache: Cache,
    max_cache_bytes: u64,
    workspace: Workspace,
    npm: Npm,
    pypi: Pypi,
    oci: Oci,
}

impl Installer {
    pub fn open(settings: CacheSettings) -> std::io::Result<Self> {
        let cache = Cache::open(&settings.folder)?;
        Ok(Self {
            workspace: Workspace::new(cache.scratch(), settings.offline),
            cache,
            max_cache_bytes: settings.max_bytes,
            npm: Npm::default(),
            pypi: Pypi::default(),
            oci: Oci::default(),
        })
    }

    /// The only place in this module that tells ecosystems apart.
    fn manager(&self, ecosystem: Ecosystem) -> &dyn PackageManager {
        match ecosystem {
            Ecosystem::Npm => &self.npm,
            Ecosystem::Pypi => &self.pypi,
            Ecosystem::Oci => &self.oci,
        }
    }

    pub fn cache_folder(&self) -> &Path {
        self.cache.root()
    }

    pub fn is_offline(&self) -> bool {
        self.workspace.offline
    }

    /// The release that the publisher marks as the latest. It need not have the highest version.
    pub async fn marked_latest(&self, spec: &PackageSpec) -> Result<Option<String>, Failure> {
        let manager = self.manager(spec.ecosystem);
        manager.marked_latest(spec, &self.workspace).await
    }

    pub fn prune(&self) {
        self.cache.prune(self.max_cache_bytes);
    }

    /// With `as_of`, only what had been published by then is used.
    pub async fn install(
        &self,
        spec: &PackageSpec,
        as_of: Option<DateTime<Utc>>,
        priority: CachePriority,
    ) -> Result<Installed, Failure> {
        let manager = self.manager(spec.ecosystem);
        let runtime = manager.find_runtime(spec, &self.workspace).await?;
        let runtime_key = runtime_key(manager, &runtime);
        let request_key = Digest::of_json(&json!([spec, as_of, runtime_key]));

        let cached = if self.workspace.offline {
            self.cache.latest(request_key).ok_or_else(not_installed)?
        } else {
            let installer = manager.find_installer().await?;
            let task = InstallTask::new(&self.workspace, spec, as_of, &runtime, installer)?;
            let cached = self.resolve_and_install(manager, task).await?;
            self.cache.set_latest(request_key, cached.key, priority);
            cached
        };
        let newer_runtime = self.newer_runtime(spec, &cached.resolution).await?;
        Ok(Installed {
            runtime: newer_runtime.unwrap_or(runtime),
            bin_folder: manager.bin_folder(),
            cached,
        })
    }

    /// The runtime that a resolution is for, if that is not the default one.
    async fn newer_runtime(
        &self,
        spec: &PackageSpec,
        resolution: &Resolution,
    ) -> Result<Option<Executable>, Failure> {
        let Some(version) = &resolution.newer_runtime else {
            return Ok(None);
        };
        let spec = PackageSpec {
            python: Some(version.clone()),
            ..spec.clone()
        };
        let manager = self.manager(spec.ecosystem);
        Ok(Some(manager.find_runtime(&spec, &self.workspace).await?))
    }

    /// Always resolves, because a dependency can move under an unchanged package.
    async fn resolve_and_install(
        &self,
        manager: &dyn PackageManager,
        task: InstallTask<'_>,
    ) -> Result<CachedInstall, Failure> {
        let locked = manager.resolve(&task).await?;
        let newer_runtime = self.newer_runtime(task.spec, &locked.resolution).await?;
        let mut task = task;
        if let Some(runtime) = &newer_runtime {
            task.runtime = runtime;
        }
        let key = install_key(manager, &locked, task.runtime);
        if let Some(cached) = self.cache.get(key) {
            return Ok(cached);
        }
        manager.install(&task, &locked.lock_file).await?;
        self.cache
            .put(key, task.staging_folder(), &locked.resolution)
            .map_err(cache_failure)
    }

    /// Oldest first, without pre-releases and yanked versions, which no launcher would have picked.
    pub async fn published(&self, spec: &PackageSpec) -> Result<Vec<PublishedRelease>, Failure> {
        let package = label(&spec.main.name);
        let _activity = Activity::begin(format!("the list of releases of {package}"));
        let manager = self.manager(spec.ecosystem);
        let dates = manager.release_dates(spec, &self.workspace).await?;
        if dates.is_empty() {
            return Err(Failure::new(
                Status::PackageMissing,
                "its registry lists no release with a date",
            ));
        }
        let mut releases: Vec<PublishedRelease> = dates
            .into_iter()
            .map(|(version, at)| PublishedRelease { version, at })
            .collect();
        releases.sort_by_key(|release| release.at);
        Ok(releases)
    }
}

/// What an install is kept under.
fn install_key(manager: &dyn PackageManager, locked: &Locked, runtime: &Executable) -> Digest {
    let runtime_key = runtime_key(manager, runtime);
    Digest::of_json(&json!([locked.lock_file, locked.resolution, runtime_key]))
}

/// The runtime's part in a cache key: null where an install works with any runtime.
fn runtime_key(manager: &dyn PackageManager, runtime: &Executable) -> Value {
    if manager.install_is_tied_to_runtime() {
        json!([runtime.path.to_string_lossy(), runtime.label()])
    } else {
        Value::Null
    }
}

fn not_installed() -> Failure {
    Failure::new(
        Status::NotInstalled,
        "it is not installed yet; run once without --offline",
    )
}
