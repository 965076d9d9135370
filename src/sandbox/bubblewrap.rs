//! Finds bubblewrap, and builds the command that runs a job in it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Resource, getrlimit};
use tokio::process::Command;
use tokio::sync::OnceCell;

use super::image::image_mount_options;
use super::job::{HOME, Job, WORK_FOLDER};
use super::load;
use super::monitor::Monitor;
use super::mounts::MountTable;

const ISOLATION_OPTIONS: &str = "--unshare-all --unshare-user --uid 1000 --gid 1000 \
    --hostname sandbox --cap-drop ALL --die-with-parent --new-session";

/// The path and contents of each file that is the same in every sandbox.
pub const FIXED_FILES: [(&str, &str); 3] = [
    ("/etc/passwd", "probe:x:1000:1000::/home/probe:/bin/sh\n"),
    ("/etc/group", "probe:x:1000:\n"),
    ("/etc/hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n"),
];

/// The file descriptor from which bubblewrap reads its options.
const OPTIONS_FD: RawFd = 3;
/// The fixed files take the descriptors from this one up.
const FIRST_FIXED_FILE_FD: RawFd = 4;

const PRLIMIT: &str = "/usr/bin/prlimit";
const MAX_PROCESSES: usize = 2048;
const MAX_PROCESS_BYTES: u64 = 4 << 30;

#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error(
        "servers run in bubblewrap, and `bwrap` is not installed. Install it \
         (`sudo apt-get install bubblewrap`), or accept the risk with --sandbox none"
    )]
    Missing,
    #[error(
        "bubblewrap cannot make a sandbox here: {0}. It must be 0.5 or later \
         (`sudo apt-get install bubblewrap`) and may need user namespaces allowed: on Ubuntu 24.04, \
         give bwrap an AppArmor profile with `userns`, or run \
         `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`. Or accept the risk with \
         --sandbox none"
    )]
    Unusable(String),
}

pub struct Bubblewrap {
    program: PathBuf,
    hidden: Vec<PathBuf>,
    /// Version 0.8 and later can limit the size of a tmpfs, and forbid nested user namespaces.
    has_recent_options: bool,
    /// Found on first use. Some systems allow a user namespace, but not one inside another.
    can_monitor: OnceCell<bool>,
}

impl Bubblewrap {
    /// Finds `bwrap`, and learns which options it takes by trying them.
    pub(super) async fn detect(hidden: Vec<PathBuf>) -> Result<Self, SandboxError> {
        let program = which::which("bwrap").map_err(|_| SandboxError::Missing)?;
        let mut bubblewrap = Self {
            program,
            hidden,
            has_recent_options: true,
            can_monitor: OnceCell::new(),
        };
        if bubblewrap.check_works().await.is_err() {
            bubblewrap.has_recent_options = false;
            bubblewrap.check_works().await?;
        }
        Ok(bubblewrap)
    }

    async fn check_works(&self) -> Result<(), SandboxError> {
        let reason = match self.run_true(None).await {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Err(error) => error.to_string(),
        };
        Err(SandboxError::Unusable(reason))
    }

    pub(super) async fn can_monitor(&self) -> bool {
        let try_monitor = async || {
            let Ok(monitor) = Monitor::new(&Job::default()) else {
                return false;
            };
            let output = self.run_true(Some(&monitor)).await;
            output.is_ok_and(|output| output.status.success())
        };
        *self.can_monitor.get_or_init(try_monitor).await
    }

    async fn run_true(&self, monitor: Option<&Monitor>) -> io::Result<Output> {
        let job = Job {
            program: "true".into(),
            ..Job::default()
        };
        self.command(&job, monitor)?
            .stdin(Stdio::null())
            .output()
            .await
    }

    /// The options go to bubblewrap in a file. That way neither `ps` nor the server can read host
    /// paths or passed secrets, and an entry's `LD_PRELOAD` cannot act on bubblewrap itself.
    pub(super) fn command(&self, job: &Job, monitor: Option<&Monitor>) -> io::Result<Command> {
        let mut options = self.isolation_options(job);
        let mut outer_words = Vec::new();
        if let Some(monitor) = monitor {
            // The network that it shares is the monitor's, which leads nowhere.
            outer_words = monitor.command_words(&self.program, self.has_recent_options);
            options.push("--share-net".into());
        }
        let mut files = Vec::new();
        match &job.image_root {
            Some(root) => {
                options.extend(image_mount_options(root, self.has_recent_options, monitor))
            }
            None => options.extend(self.machine_mount_options(job, monitor, &mut files)?),
        }
        options.extend(environment_options(job));
        files.push(FdMapping {
            parent_fd: anonymous_file(&nul_terminated(&options)?)?,
            child_fd: OPTIONS_FD,
        });

        let mut words = vec![self.program.clone().into_os_string()];
        words.extend(["--args".into(), OPTIONS_FD.to_string().into(), "--".into()]);
        if job.image_root.is_some() {
            // An image has no `prlimit` to trust, so the limits are set outside the sandbox.
            // There the user's other threads count too.
            words = [
                resource_limits(MAX_PROCESSES + load::total_threads()),
                words,
            ]
            .concat();
        } else {
            words.extend(resource_limits(MAX_PROCESSES));
        }
        let words = [outer_words, words].concat();
        let mut command = std::process::Command::new(&words[0]);
        command.env_clear();
        command.fd_mappings(files).map_err(io::Error::other)?;
        command.args(&words[1..]).arg(&job.program).args(&job.args);
        Ok(command.into())
    }

    /// Shows the job its part of this machine. Adds to `files` those that the options refer to.
    fn machine_mount_options(
        &self,
        job: &Job,
        monitor: Option<&Monitor>,
        files: &mut Vec<FdMapping>,
    ) -> io::Result<Vec<OsString>> {
        let mut options = Vec::from(["--proc", "/proc", "--dev", "/dev"].map(OsString::from));
        for (child_fd, (path, contents)) in (FIRST_FIXED_FILE_FD..).zip(FIXED_FILES) {
            let parent_fd = anonymous_file(contents.as_bytes())?;
            files.push(FdMapping {
                parent_fd,
                child_fd,
            });
            options.extend(["--file".into(), child_fd.to_string().into(), path.into()]);
        }
        let mounts = MountTable::for_job(job, &self.hidden);
        let first_blank_fd = FIRST_FIXED_FILE_FD + FIXED_FILES.len() as RawFd;
        for child_fd in (first_blank_fd..).take(mounts.blank_files()) {
            files.push(FdMapping {
                parent_fd: File::open("/dev/null")?.into(),
                child_fd,
            });
        }
        options.extend(mounts.into_options(self.has_recent_options, first_blank_fd, monitor));
        Ok(options)
    }

    fn isolation_options(&self, job: &Job) -> Vec<OsString> {
        let mut options: Vec<OsString> = ISOLATION_OPTIONS
            .split_whitespace()
            .map(OsString::from)
            .collect();
        if job.network {
            options.push("--share-net".into());
        }
        if self.has_recent_options {
            options.push("--disable-userns".into());
        }
        options
    }
}

/// The words that run the rest of a command line within limits. None on a machine without `prlimit`.
fn resource_limits(max_processes: usize) -> Vec<OsString> {
    if !Path::new(PRLIMIT).exists() {
        return Vec::new();
    }
    let max_processes = within_own_limit(Resource::Nproc, max_processes as u64);
    let max_bytes = within_own_limit(Resource::Data, MAX_PROCESS_BYTES);
    vec![
        PRLIMIT.into(),
        "--core=0".into(),
        format!("--nproc={max_processes}").into(),
        format!("--data={max_bytes}").into(),
        "--".into(),
    ]
}

/// A process cannot raise a hard limit that it inherited.
fn within_own_limit(resource: Resource, wanted: u64) -> u64 {
    let hard_limit = getrlimit(resource).maximum;
    hard_limit.map_or(wanted, |limit| limit.min(wanted))
}

/// Sets the working folder and the variables.
fn environment_options(job: &Job) -> Vec<OsString> {
    let cwd = job.cwd.as_deref().unwrap_or(Path::new(WORK_FOLDER));
    let mut options = vec!["--chdir".into(), cwd.into(), "--clearenv".into()];
    for (name, value) in job.environment(Path::new(HOME)) {
        options.extend(["--setenv".into(), name.into(), value]);
    }
    options
}

/// The form that `--args` reads. A NUL inside a value would start another option, so it is refused.
fn nul_terminated(options: &[OsString]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for option in options {
        if option.as_bytes().contains(&0) {
            return Err(io::Error::other("an argument holds a NUL"));
        }
        bytes.extend_from_slice(option.as_bytes());
        bytes.push(0);
    }
    Ok(bytes)
}

fn anonymous_file(contents: &[u8]) -> io::Result<OwnedFd> {
    let mut file = tempfile::tempfile()?;
    file.write_all(contents)?;
    file.rewind()?;
    Ok(file.into())
}
