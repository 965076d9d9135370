//! Runs other people's code where it can harm nothing.
//!
//! A [`Sandbox`] starts a [`Job`], in bubblewrap unless the user has turned that off.
//!
//! - `job`: what to run, and its environment variables.
//! - `bubblewrap`: finds `bwrap`, and builds its command line.
//! - `mounts`: which files a sandboxed program sees.
//! - `image`: the mounts of a program that runs in a container image instead.
//! - `process`: a child process that is killed together with everything it started.
//! - `family`: which processes those are.
//! - `memory`: how much all of those hold together.
//! - `idle`: when all of those have nothing left to do.
//! - `monitor`: sees which hosts and decoys a job reaches for.
//! - `load`: how busy the processors are.

mod bubblewrap;
mod family;
mod idle;
mod image;
mod job;
pub mod load;
mod memory;
mod monitor;
mod mounts;
mod process;

use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tokio::process::Command;

pub use bubblewrap::{FIXED_FILES, SandboxError};
pub use image::IMAGE_MOUNT_POINTS;
pub use job::{HOME, Job, SYSTEM_PATH, WORK_FOLDER};
pub use monitor::{MONITOR_OPTION, Monitor, Sightings, run_monitor};
pub use process::{Process, withhold_inherited_files};

use crate::capture::SandboxKind;
use bubblewrap::Bubblewrap;
use job::BindMount;

pub enum Sandbox {
    Bubblewrap(Bubblewrap),
    /// No isolation. A job still gets a fixed environment and a temporary home folder.
    None,
}

pub struct RunningJob {
    pub process: Process,
    /// The temporary home folder of a job that runs without a sandbox. Dropping it deletes it.
    pub home: Option<TempDir>,
}

impl Sandbox {
    /// Finds bubblewrap and checks that it works. No job sees the `hidden` paths, even when a folder
    /// that holds them is mounted.
    pub async fn bubblewrap(hidden: Vec<PathBuf>) -> Result<Self, SandboxError> {
        Ok(Self::Bubblewrap(Bubblewrap::detect(hidden).await?))
    }

    pub fn kind(&self) -> SandboxKind {
        match self {
            Self::Bubblewrap(_) => SandboxKind::Bubblewrap,
            Self::None => SandboxKind::None,
        }
    }

    /// Lets the job read the path `host`, and returns the path at which the job will find it:
    /// `inside` in a sandbox, and `host` itself without one.
    pub fn show(&self, job: &mut Job, host: &Path, inside: &Path) -> PathBuf {
        match self {
            Self::None => host.to_owned(),
            Self::Bubblewrap(_) => {
                job.binds.push(BindMount {
                    host: host.canonicalize().unwrap_or_else(|_| host.to_owned()),
                    inside: inside.to_owned(),
                });
                inside.to_owned()
            }
        }
    }

    /// Whether a job can be started under a [`Monitor`] here.
    pub async fn can_monitor(&self) -> bool {
        match self {
            Self::Bubblewrap(bubblewrap) => bubblewrap.can_monitor().await,
            Self::None => false,
        }
    }

    pub fn start(&self, job: &Job, monitor: Option<&Monitor>) -> io::Result<RunningJob> {
        match self {
            Self::Bubblewrap(bubblewrap) => Ok(RunningJob {
                process: Process::spawn(bubblewrap.command(job, monitor)?)?,
                home: None,
            }),
            Self::None => start_without_sandbox(job),
        }
    }
}

fn start_without_sandbox(job: &Job) -> io::Result<RunningJob> {
    if job.image_root.is_some() {
        return Err(io::Error::other("an image runs only in the sandbox"));
    }
    let home = tempfile::Builder::new()
        .prefix("driftlog-home-")
        .tempdir()?;
    let mut command = Command::new(&job.program);
    command
        .args(&job.args)
        .env_clear()
        .envs(job.environment(home.path()))
        .current_dir(job.cwd.as_deref().unwrap_or(home.path()));
    Ok(RunningJob {
        process: Process::spawn(command)?,
        home: Some(home),
    })
}
