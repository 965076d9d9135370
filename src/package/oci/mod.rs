//! Container images, pulled from an OCI registry and unpacked by driftlog itself.
//!
//! - `client` talks to a registry, at the addresses that `route` allows.
//! - `manifest` finds this machine's image behind a reference, and `tags` lists the releases.
//! - `layer` reads a layer, with the help of `decompress`, and `root` writes its files.
//! - `image` is the result, ready to run. `error` says why there is none.

mod client;
mod decompress;
mod error;
mod image;
mod layer;
mod manifest;
mod root;
mod route;
mod tags;

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use semver::Version;
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;
use tokio::time::timeout_at;

pub use image::{Image, ImageSettings};

use super::manager::{
    InstallTask, Locked, ManagerFuture, PackageManager, ReleaseDates, Workspace, cache_failure,
};
use super::resolution::Resolution;
use super::tools::Executable;
use crate::capture::{Dependencies, Failure, Package, Status};
use crate::watchlist::launcher::{Ecosystem, PackageSpec};
use client::RepositoryClient;
use error::ImageError;
use layer::Layer;
use root::{ImageRoot, UnpackLimits};
use route::RegistryClients;

const INSTALLER: &str = "driftlog";
/// For downloading and unpacking all of an image's layers.
const PULL_TIMEOUT: Duration = Duration::from_secs(900);
const MAX_IMAGE_BYTES: u64 = 4 << 30;
const MAX_IMAGE_ENTRIES: u64 = 500_000;

#[derive(Default)]
pub struct Oci {
    clients: RegistryClients,
}

/// All that decides an unpacked image's files.
#[derive(Serialize, Deserialize)]
struct ImageLock {
    layers: Vec<Layer>,
    settings: ImageSettings,
}

impl PackageManager for Oci {
    fn find_runtime<'a>(
        &'a self,
        _spec: &'a PackageSpec,
        _workspace: &'a Workspace,
    ) -> ManagerFuture<'a, Executable> {
        self.find_installer()
    }

    /// driftlog pulls and starts an image itself, so there is no program to find.
    fn find_installer(&self) -> ManagerFuture<'_, Executable> {
        Box::pin(async {
            Ok(Executable {
                name: INSTALLER,
                path: PathBuf::new(),
                version: Version::new(0, 0, 0),
            })
        })
    }

    fn install_is_tied_to_runtime(&self) -> bool {
        false
    }

    /// An image finds its executables through its own `PATH`.
    fn bin_folder(&self) -> &'static str {
        ""
    }

    fn resolve<'a>(&'a self, task: &'a InstallTask<'_>) -> ManagerFuture<'a, Locked> {
        Box::pin(async { Ok(self.resolve_image(task.spec).await?) })
    }

    fn install<'a>(
        &'a self,
        task: &'a InstallTask<'_>,
        lock_file: &'a str,
    ) -> ManagerFuture<'a, ()> {
        Box::pin(async {
            fs::create_dir(task.files()).map_err(cache_failure)?;
            Ok(self.pull(task, lock_file).await?)
        })
    }

    fn release_dates<'a>(
        &'a self,
        spec: &'a PackageSpec,
        workspace: &'a Workspace,
    ) -> ManagerFuture<'a, ReleaseDates> {
        Box::pin(async {
            if workspace.offline {
                let detail = "an image's tags are not kept in the cache; run without --offline";
                return Err(Failure::new(Status::NotInstalled, detail));
            }
            let client = RepositoryClient::new(&self.clients, spec).await?;
            Ok(tags::release_dates(&client, &spec.main.versions).await?)
        })
    }
}

impl Oci {
    async fn resolve_image(&self, spec: &PackageSpec) -> Result<Locked, ImageError> {
        let client = RepositoryClient::new(&self.clients, spec).await?;
        let tag_or_digest = match spec.main.versions.as_str() {
            "" => "latest",
            written => written,
        };
        let found = manifest::find_image(&client, tag_or_digest).await?;
        let lock = ImageLock {
            layers: found.layers()?,
            settings: ImageSettings::of(&found.config),
        };
        // An index's digest comes first, so that two platforms never read as a republished version.
        let digests: Vec<String> = found.digests.iter().map(ToString::to_string).collect();
        let package = Package {
            ecosystem: Ecosystem::Oci,
            name: spec.main.name.clone(),
            version: digests.first().cloned().unwrap_or_default(),
            integrity: digests.join(" "),
            installer: INSTALLER.to_owned(),
            deprecated: None,
            passed_over: None,
        };
        Ok(Locked {
            resolution: Resolution {
                package,
                dependencies: Dependencies::default(),
                executable: None,
                skipped_scripts: Vec::new(),
                engines: None,
                newer_runtime: None,
            },
            lock_file: serde_json::to_string(&lock)?,
        })
    }

    /// A layer is unpacked only once all of it has arrived, with the right digest.
    async fn pull(&self, task: &InstallTask<'_>, lock_file: &str) -> Result<(), ImageError> {
        let lock: ImageLock = serde_json::from_str(lock_file)?;
        let mut download_bytes: u64 = 0;
        for layer in &lock.layers {
            download_bytes = download_bytes.saturating_add(layer.size);
        }
        if download_bytes > MAX_IMAGE_BYTES {
            return Err(ImageError::TooManyBytes(MAX_IMAGE_BYTES));
        }

        let client = RepositoryClient::new(&self.clients, task.spec).await?;
        let limits = UnpackLimits {
            max_bytes: MAX_IMAGE_BYTES,
            max_entries: MAX_IMAGE_ENTRIES,
            deadline: Instant::now() + PULL_TIMEOUT,
        };
        let mut root = ImageRoot::create(image::root_folder(&task.files()), limits)?;
        for layer in lock.layers {
            let mut file = tempfile::tempfile_in(task.staging_folder())?;
            let download = client.download_blob(layer.digest, layer.size, &mut file);
            timeout_at(limits.deadline.into(), download)
                .await
                .map_err(|_| ImageError::TooSlow)??;
            // Unpacking takes seconds, in which other probes' time-outs would run on.
            let unpacking = spawn_blocking(move || layer.unpack(file, &mut root).map(|()| root));
            root = unpacking.await.map_err(|_| ImageError::BrokenLayer)??;
        }
        image::finish(&mut root, &lock.settings, &task.files())
    }
}
