//! Runs and contacts the watched servers. Nothing else in driftlog does.
//!
//! A [`Prober`] holds what the probes of one run share. `server` takes one entry through its steps:
//! `job` decides what runs and what it sees, `gate` when it starts, and `diagnose` why it failed.

mod diagnose;
mod gate;
mod job;
mod runtime;
mod server;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use tokio::sync::Semaphore;

pub use server::Plan;

use crate::capture::{Failure, ProbeResult, Status};
use crate::mcp::web::Web;
use crate::mcp::{Memory, Scrub};
use crate::package::{CacheSettings, Installer};
use crate::sandbox::{self, Sandbox, SandboxError};
use crate::watchlist::{Entry, Target, Variables};
use gate::Gate;
use job::OffLimits;
use runtime::Runtimes;

pub struct Settings {
    pub now: DateTime<Utc>,
    pub jobs: usize,
    pub timeout: Duration,
    pub startup_timeout: Duration,
    pub sandboxed: bool,
    pub no_remote: bool,
    pub contact: Option<String>,
    pub variables: Variables,
    pub cache: CacheSettings,
    /// The dataset's folder.
    pub dataset: PathBuf,
    /// The files in and around it that no server may see, whatever its entry mounts.
    pub private_files: Vec<PathBuf>,
}

pub struct Prober {
    settings: Settings,
    sandbox: Sandbox,
    off_limits: OffLimits,
    secrets: Scrub,
    installer: OnceCell<std::io::Result<Installer>>,
    runtimes: Runtimes,
    web: Web,
    memory: Memory,
    jobs: Semaphore,
    gate: Gate,
}

impl Prober {
    /// Fails, before anything is started, where one of these entries needs a sandbox and there is none.
    pub async fn new(settings: Settings, entries: &[&Entry]) -> Result<Self, SandboxError> {
        let real = |path: &PathBuf| {
            path.canonicalize()
                .or_else(|_| std::path::absolute(path))
                .ok()
        };
        let off_limits = OffLimits {
            sealed: settings
                .private_files
                .iter()
                .chain([&settings.cache.folder])
                .filter_map(real)
                .collect(),
            home: std::env::home_dir().as_ref().and_then(real),
        };
        let is_started = |entry: &&Entry| {
            matches!(entry.target, Target::Program(_))
                && !entry.disabled
                && !(entry.network && settings.no_remote)
        };
        let sandbox = match settings.sandboxed && entries.iter().any(is_started) {
            true => {
                let folders = off_limits
                    .home
                    .clone()
                    .into_iter()
                    .chain(real(&settings.dataset));
                Sandbox::bubblewrap(off_limits.sealed.iter().cloned().chain(folders).collect())
                    .await?
            }
            false => Sandbox::None,
        };
        let mut secrets = Scrub::default();
        settings
            .variables
            .0
            .iter()
            .for_each(|(name, value)| secrets.secret(name, value));
        Ok(Self {
            web: Web::new(settings.contact.clone()),
            jobs: Semaphore::new(settings.jobs),
            installer: OnceCell::new(),
            runtimes: Runtimes::default(),
            memory: Memory::default(),
            gate: Gate::default(),
            settings,
            sandbox,
            off_limits,
            secrets,
        })
    }

    /// Probes run side by side when their futures do; each waits here for its turn.
    pub async fn probe(&self, entry: &Entry, plan: Plan<'_>) -> ProbeResult {
        Box::pin(server::Probe::new(self, entry, plan).run()).await
    }

    pub fn installer(&self) -> Result<&Installer, Failure> {
        self.installer
            .get_or_init(|| Installer::open(self.settings.cache.clone()))
            .as_ref()
            .map_err(|error| {
                Failure::new(
                    Status::InstallFailed,
                    format!(
                        "the package cache cannot be made ({}); set --cache",
                        error.kind()
                    ),
                )
            })
    }

    /// Keeps the package cache within its bounds.
    pub fn prune(&self) {
        if let Some(Ok(installer)) = self.installer.get() {
            installer.prune();
        }
    }

    /// A detail, unlike a definition, is compared with nothing, so even a short home path can go.
    fn scrub_detail(&self, detail: &mut String) {
        self.secrets.text(detail);
        let cache = self
            .installer
            .get()
            .and_then(|opened| Some(opened.as_ref().ok()?.cache_folder()));
        for (folder, stand_in) in [
            (cache, "<cache>"),
            (self.off_limits.home.as_deref(), sandbox::HOME),
        ] {
            if let Some(folder) = folder.filter(|folder| folder.parent().is_some()) {
                *detail =
                    detail.replace(&format!("{}/", folder.display()), &format!("{stand_in}/"));
            }
        }
    }
}
