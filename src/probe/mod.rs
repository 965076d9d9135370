//! Runs and contacts the watched servers. Nothing else in driftlog does.
//!
//! A [`Prober`] holds what the probes of one run share. `server` takes one entry from start to
//! result, as far as its `plan` says. `prepare` gets the server ready to be listed: `job` decides
//! what runs and which files it sees, with `executable` and `paths`, and `interpreter` adds the
//! runtime. `gate` decides when a program may start, and `diagnose` says why it failed. For an
//! image, `container` stands in for `job`. `startup` makes the extra start, among decoys.
//!
//! For a program of this machine, `project` stands in for `uv run` and its like, `local` finds the
//! program, and `working_copy` reads the project around it.

mod container;
mod diagnose;
mod executable;
mod gate;
mod interpreter;
mod job;
mod local;
mod paths;
mod plan;
mod prepare;
mod project;
mod server;
mod startup;
mod working_copy;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use tokio::sync::Semaphore;

pub use diagnose::{TooNewSdk, lines_outside_help, stable_lines};
pub use plan::{PastProbe, ProbePlan};

use crate::capture::{Failure, ProbeResult, Status};
use crate::mcp::web::HostedClient;
use crate::mcp::{MemoryLimiter, Redactor};
use crate::package::{CacheSettings, Installer};
use crate::sandbox::{self, Sandbox, SandboxError};
use crate::watchlist::{Entry, Target, Variables};
use gate::StartGate;
use interpreter::Interpreters;
use paths::OffLimits;
use server::ServerProbe;

/// Each monitor takes one of a user's inotify instances, of which there are usually 128.
const MAX_MONITORS: usize = 24;

pub struct ProbeSettings {
    pub now: DateTime<Utc>,
    /// The most servers that are probed at once.
    pub jobs: usize,
    /// For each reply after the first.
    pub timeout: Duration,
    /// For the first reply.
    pub startup_timeout: Duration,
    /// For all the processes of one server.
    pub max_server_megabytes: u32,
    pub sandboxed: bool,
    pub no_remote: bool,
    pub contact: Option<String>,
    pub variables: Variables,
    pub cache: CacheSettings,
    /// The dataset's folder.
    pub dataset: PathBuf,
    /// The files in and around the dataset that no server may see, whatever its entry mounts.
    pub private_files: Vec<PathBuf>,
}

pub struct Prober {
    settings: ProbeSettings,
    sandbox: Sandbox,
    off_limits: OffLimits,
    /// Removes the values of `--pass-env` from what a server says.
    secrets: Redactor,
    /// Opened on first use, so that a run without packages makes no cache.
    installer: OnceCell<std::io::Result<Installer>>,
    interpreters: Interpreters,
    web: HostedClient,
    memory: MemoryLimiter,
    job_slots: Semaphore,
    monitor_slots: Semaphore,
    start_gate: StartGate,
}

impl Prober {
    /// Fails, before anything is started, if one of these entries needs a sandbox and there is none.
    pub async fn new(settings: ProbeSettings, entries: &[&Entry]) -> Result<Self, SandboxError> {
        let off_limits = settings.off_limits();
        let starts_a_program = entries.iter().any(|entry| settings.starts_program(entry));
        let sandbox = if settings.sandboxed && starts_a_program {
            let mut hidden = off_limits.private.clone();
            hidden.extend(off_limits.home.clone());
            hidden.extend(real_path(&settings.dataset));
            Sandbox::bubblewrap(hidden).await?
        } else {
            Sandbox::None
        };
        let mut secrets = Redactor::default();
        for (name, value) in &settings.variables.0 {
            secrets.secret(name, value);
        }
        Ok(Self {
            web: HostedClient::new(settings.contact.clone()),
            job_slots: Semaphore::new(settings.jobs),
            monitor_slots: Semaphore::new(MAX_MONITORS),
            installer: OnceCell::new(),
            interpreters: Interpreters::default(),
            memory: MemoryLimiter::default(),
            start_gate: StartGate::default(),
            settings,
            sandbox,
            off_limits,
            secrets,
        })
    }

    /// Any number of these may be awaited together: each waits for its turn.
    pub async fn probe(&self, entry: &Entry, plan: ProbePlan<'_>) -> ProbeResult {
        // Boxed because the future is large.
        let mut result = Box::pin(ServerProbe::new(self, entry, plan).run()).await;
        if let Some(package) = &result.capture.package
            && let Some(passed_over) = &package.passed_over
        {
            result.warnings.push(passed_over.to_string());
        }
        result
    }

    /// Whether the entry is a program that would not be skipped.
    pub fn starts_program(&self, entry: &Entry) -> bool {
        self.settings.starts_program(entry)
    }

    pub fn installer(&self) -> Result<&Installer, Failure> {
        let opened = self
            .installer
            .get_or_init(|| Installer::open(self.settings.cache.clone()));
        opened.as_ref().map_err(|error| {
            let kind = error.kind();
            let detail = format!("the package cache cannot be made ({kind}); set --cache");
            Failure::new(Status::InstallFailed, detail)
        })
    }

    /// `None` where no probe has needed the package cache.
    pub fn used_cache(&self) -> Option<&CacheSettings> {
        let is_open = matches!(self.installer.get(), Some(Ok(_)));
        is_open.then_some(&self.settings.cache)
    }

    /// Keeps the package cache within its bounds in the course of a long run.
    pub fn prune(&self) {
        if let Some(Ok(installer)) = self.installer.get() {
            installer.prune();
        }
    }

    /// Removes secrets and this machine's paths from a failure's text. That text is never
    /// compared, so it is safe to replace even a home path that is short enough to occur by chance.
    fn scrub_failure_text(&self, mut text: String) -> String {
        self.secrets.text(&mut text);
        if let Some(Ok(installer)) = self.installer.get() {
            text = replace_folder(text, installer.cache_folder(), "<cache>");
        }
        if let Some(home) = &self.off_limits.home {
            text = replace_folder(text, home, sandbox::HOME);
        }
        text
    }
}

impl ProbeSettings {
    fn off_limits(&self) -> OffLimits {
        let private = self.private_files.iter().chain([&self.cache.folder]);
        OffLimits {
            private: private.filter_map(|path| real_path(path)).collect(),
            home: std::env::home_dir().and_then(|home| real_path(&home)),
        }
    }

    fn starts_program(&self, entry: &Entry) -> bool {
        let (target, _) = self.variables.expand_target(&entry.target);
        let is_skipped = entry.disabled || (entry.network && self.no_remote);
        matches!(target, Target::Program(_)) && !is_skipped
    }
}

/// Absolute, and with links resolved if the path exists.
fn real_path(path: &Path) -> Option<PathBuf> {
    path.canonicalize()
        .or_else(|_| std::path::absolute(path))
        .ok()
}

fn replace_folder(text: String, folder: &Path, replacement: &str) -> String {
    let is_root = folder.parent().is_none();
    if is_root {
        return text;
    }
    let prefix = format!("{}/", folder.display());
    text.replace(&prefix, &format!("{replacement}/"))
}
