//! Resolves and installs npm and PyPI packages as `npx` and `uvx` would today, running none of their code.

mod cache;
mod npm;
mod published;
mod pypi;
mod resolver;
mod toolchain;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::Output;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::process::Command;
use tokio::sync::Semaphore;

pub use published::Published;
pub use toolchain::{Tool, run};

use crate::capture::{Dependencies, Failure, Package, Status};
use crate::sandbox::load;
use crate::surface::Digest;
use crate::watchlist::launcher::{Ecosystem, PackageSpec};
use cache::{Cache, Held};
use resolver::Resolver;
use toolchain::Toolchain;

/// An exact version and dependency set.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Resolution {
    pub package: Package,
    pub dependencies: Dependencies,
    /// What the launcher runs when the entry names no executable.
    pub executable: Option<String>,
    /// Packages whose install scripts were not run.
    pub skipped_scripts: Vec<String>,
    /// The versions of its runtime that the package asks for.
    pub engines: Option<String>,
}

pub struct Installed {
    pub runtime: Tool,
    held: Held,
}

impl Installed {
    pub fn files(&self) -> &Path {
        &self.held.files
    }

    pub fn resolution(&self) -> &Resolution {
        &self.held.resolution
    }

    /// Where its executables are, relative to [`Installed::files`].
    pub fn bin(&self) -> &'static str {
        match self.resolution().package.ecosystem {
            Ecosystem::Npm => "node_modules/.bin",
            Ecosystem::Pypi => "bin",
        }
    }
}

#[derive(Debug, Clone)]
pub struct CacheSettings {
    pub folder: PathBuf,
    pub max_bytes: u64,
    pub offline: bool,
}

pub struct Installer {
    resolver: OnceCell<Option<Resolver>>,
    cache: Cache,
    settings: CacheSettings,
    tools: Toolchain,
    /// Installers keep a processor busy about half of the time.
    turns: Semaphore,
}

/// One package's way from a request to files.
struct Order<'a> {
    spec: &'a PackageSpec,
    as_of: Option<DateTime<Utc>>,
    runtime: &'a Tool,
    installer: &'a Tool,
    /// Starts empty, and becomes the install.
    staged: &'a Path,
    /// Shared by this run's orders.
    scratch: &'a Path,
    turns: &'a Semaphore,
}

impl Order<'_> {
    fn files(&self) -> PathBuf {
        self.staged.join("files")
    }

    async fn run(&self, command: Command, input: &str) -> Result<Output, Failure> {
        let _turn = self.turns.acquire().await;
        run(command, input).await
    }
}

/// A resolution, and the installer's own record of it.
struct Locked {
    resolution: Resolution,
    lock: String,
}

impl Installer {
    pub fn open(settings: CacheSettings) -> std::io::Result<Self> {
        Ok(Self {
            resolver: OnceCell::new(),
            cache: Cache::open(&settings.folder)?,
            tools: Toolchain::default(),
            turns: Semaphore::new(load::cores() + 2),
            settings,
        })
    }

    pub fn cache_folder(&self) -> &Path {
        self.cache.root()
    }

    pub fn prune(&self) {
        self.cache.prune(self.settings.max_bytes);
    }

    /// With `as_of`, only what had been published by then is used.
    pub async fn install(
        &self,
        spec: &PackageSpec,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Installed, Failure> {
        let (scratch, offline) = (self.cache.scratch(), self.settings.offline);
        let runtime = match spec.ecosystem {
            Ecosystem::Npm => self.tools.node().await?,
            Ecosystem::Pypi => {
                self.tools
                    .python(spec.python.as_deref(), scratch, offline)
                    .await?
            }
        };
        // A virtual environment is tied to its interpreter; node_modules is not.
        let tied_to = (spec.ecosystem == Ecosystem::Pypi)
            .then(|| (runtime.path.to_string_lossy(), runtime.label()));
        let request = Digest::of_json(&json!([spec, as_of, tied_to]));
        if offline {
            let absent = || {
                Failure::new(
                    Status::NotInstalled,
                    "it is not installed yet; run once without --offline",
                )
            };
            return Ok(Installed {
                held: self.cache.latest(request).ok_or_else(absent)?,
                runtime,
            });
        }

        let staged = tempfile::tempdir_in(scratch).map_err(cache_failure)?;
        let installer = match spec.ecosystem {
            Ecosystem::Npm => self.tools.npm().await?,
            Ecosystem::Pypi => self.tools.uv().await?,
        };
        let order = Order {
            spec,
            as_of,
            runtime: &runtime,
            installer: &installer,
            staged: staged.path(),
            scratch,
            turns: &self.turns,
        };
        let locked = match spec.ecosystem {
            Ecosystem::Npm => {
                let resolver = self
                    .resolver
                    .get_or_init(|| Resolver::start(&runtime, &installer, scratch));
                npm::resolve(&order, resolver.as_ref()).await?
            }
            Ecosystem::Pypi => pypi::resolve(&order).await?,
        };
        let key = Digest::of_json(&json!([locked.lock, locked.resolution, tied_to]));
        let held = match self.cache.get(key) {
            Some(held) => held,
            None => {
                match spec.ecosystem {
                    Ecosystem::Npm => npm::install(&order, &locked.lock).await?,
                    Ecosystem::Pypi => pypi::install(&order, &locked.lock).await?,
                }
                self.cache
                    .put(key, staged.path(), &locked.resolution)
                    .map_err(cache_failure)?
            }
        };
        self.cache.set_latest(request, key);
        Ok(Installed { runtime, held })
    }
}

fn cache_failure(error: std::io::Error) -> Failure {
    Failure::new(
        Status::InstallFailed,
        format!("the package cache cannot be written: {}", error.kind()),
    )
}
