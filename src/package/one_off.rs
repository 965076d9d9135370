//! Installs of a past day, which are used once. They never enter the cache, so they push nothing
//! out of it. A package's latest one waits for the next, which may take over the files that it
//! has in common with it.

use std::rc::Rc;

use chrono::{DateTime, Utc};
use tempfile::TempDir;

use super::cache::FILES_FOLDER;
use super::catalog::Catalog;
use super::manager::{InstallTask, cache_failure};
use super::resolution::Resolution;
use super::{Installed, Installer, install_key, not_installed};
use crate::capture::Failure;
use crate::sandbox::load;
use crate::surface::Digest;
use crate::watchlist::launcher::PackageSpec;

#[derive(Clone, Copy)]
pub struct OneOffRequest<'a> {
    /// Only what had been published by then is used.
    pub as_of: DateTime<Utc>,
    /// These packages alone are taken as of one day later.
    pub advanced: &'a [String],
    /// The dependency sets that need no install, because they have been probed.
    pub known: &'a [Digest],
}

pub enum OneOff {
    /// It resolved to one of the known sets.
    Known(Resolution),
    Installed(Installed),
}

impl Installer {
    /// `None` for a registry whose packages have no dependencies to reconstruct.
    pub async fn catalog(&self, spec: &PackageSpec) -> Result<Option<Catalog>, Failure> {
        let manager = self.manager(spec.ecosystem);
        manager.catalog(spec, &self.workspace).await
    }

    pub async fn install_once(
        &self,
        spec: &PackageSpec,
        request: OneOffRequest<'_>,
    ) -> Result<OneOff, Failure> {
        if self.workspace.offline {
            return Err(not_installed());
        }
        self.trim_downloads().await;
        let _downloads_in_use = self.workspace.downloads.read().await;

        let manager = self.manager(spec.ecosystem);
        let default_runtime = manager.find_runtime(spec, &self.workspace).await?;
        let installer = manager.find_installer().await?;
        let as_of = Some(request.as_of);
        let mut task = InstallTask::new(&self.workspace, spec, as_of, &default_runtime, installer)?;
        task.advanced = request.advanced;
        task.is_one_off = true;

        let locked = manager.resolve(&task).await?;
        let resolution = &locked.resolution;
        if request.known.contains(&resolution.dependencies.digest()) {
            return Ok(OneOff::Known(locked.resolution));
        }
        let newer_runtime = self.newer_runtime(spec, resolution).await?;
        let runtime = newer_runtime.unwrap_or_else(|| default_runtime.clone());
        task.runtime = &runtime;

        let key = install_key(manager, &locked, &runtime);
        let cached = match self.cache.get(key) {
            Some(cached) => cached,
            None => {
                let spare = self.take_spare(&spec.main.name);
                task.spare_files = spare.as_ref().map(|it| it.path().join(FILES_FOLDER));
                manager.install(&task, &locked.lock_file).await?;
                let staged = Rc::new(task.into_staging());
                if manager.updates_spare_files() {
                    self.keep_spare(&spec.main.name, Rc::clone(&staged));
                }
                let held = self.cache.hold(key, staged, locked.resolution);
                held.map_err(cache_failure)?
            }
        };
        Ok(OneOff::Installed(Installed {
            runtime,
            bin_folder: manager.bin_folder(),
            cached,
        }))
    }

    /// `None` also where the install is still being probed.
    fn take_spare(&self, package: &str) -> Option<TempDir> {
        let mut spares = self.workspace.spare_installs.borrow_mut();
        let index = spares.iter().position(|(name, _)| name == package)?;
        let (_, folder) = spares.remove(index);
        Rc::into_inner(folder)
    }

    fn keep_spare(&self, package: &str, folder: Rc<TempDir>) {
        let mut spares = self.workspace.spare_installs.borrow_mut();
        spares.push((package.to_owned(), folder));
        // A little more than the packages that are under way at once.
        if spares.len() > load::cores() + 2 {
            spares.remove(0);
        }
    }

    /// What npm and uv download stays for the whole run. A long run must not outgrow the cache's
    /// bound, so the downloads are dropped when they do.
    async fn trim_downloads(&self) {
        /// Measuring walks every file, so it is done once in this many installs.
        const INSTALLS_PER_CHECK: usize = 25;

        let count = &self.workspace.one_off_count;
        count.update(|count| count + 1);
        let is_due = count.get().is_multiple_of(INSTALLS_PER_CHECK);
        if is_due && self.cache.is_crowded_by_downloads(self.max_cache_bytes) {
            let _no_install_running = self.workspace.downloads.write().await;
            self.cache.drop_downloads();
        }
    }
}
