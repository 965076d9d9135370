//! Runs other people's code where it can harm nothing.

pub mod load;
mod process;
mod view;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use command_fds::{CommandFdExt, FdMapping};
use tempfile::TempDir;
use tokio::process::Command;

pub use process::Process;

pub const HOME: &str = "/home/probe";
/// A name that hosts do not use, so that a file shown at its own path is never covered by it.
pub const WORK: &str = "/srv/probe";
const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
const FIXED_ENVIRONMENT: [(&str, &str); 3] =
    [("LANG", "C.UTF-8"), ("TZ", "UTC"), ("USER", "probe")];
const ISOLATION: &str = "--unshare-all --unshare-user --uid 1000 --gid 1000 --hostname sandbox --cap-drop ALL \
    --die-with-parent --new-session --proc /proc --dev /dev";
const FIXED_FILES: [(&str, &str); 3] = [
    ("/etc/passwd", "probe:x:1000:1000::/home/probe:/bin/sh\n"),
    ("/etc/group", "probe:x:1000:\n"),
    ("/etc/hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n"),
];
const PRLIMIT: &str = "/usr/bin/prlimit";
const RESOURCE_LIMITS: [&str; 3] = ["--core=0", "--nproc=2048", "--data=4294967296"];

#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error(
        "servers run in bubblewrap, and `bwrap` is not installed. Install it (`sudo apt-get install bubblewrap`), \
         or accept the risk with --sandbox none"
    )]
    Missing,
    #[error(
        "bubblewrap cannot make a sandbox here: {0}. It must be 0.5 or later (`sudo apt-get install bubblewrap`) and \
         may need user namespaces allowed: on Ubuntu 24.04, give bwrap an AppArmor profile with `userns`, or run \
         `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`. Or accept the risk with --sandbox none"
    )]
    Unusable(String),
}

/// A host path, shown read-only at `inside`.
#[derive(Debug, Clone)]
pub struct Bind {
    pub host: PathBuf,
    pub inside: PathBuf,
}

/// A program to run. Its paths are as the program will see them: see [`Sandbox::show`].
#[derive(Debug, Clone, Default)]
pub struct Job {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Searched before the system's folders.
    pub path: Vec<PathBuf>,
    /// An empty folder where there is none.
    pub cwd: Option<PathBuf>,
    pub binds: Vec<Bind>,
    pub network: bool,
}

pub enum Sandbox {
    Bubblewrap(Bubblewrap),
    None,
}

pub struct Bubblewrap {
    program: PathBuf,
    hidden: Vec<PathBuf>,
    /// 0.8 and later can bound scratch space and refuse nested user namespaces.
    is_recent: bool,
}

pub struct Started {
    pub process: Process,
    /// The throw-away home, where there is no sandbox to give one.
    pub home: Option<TempDir>,
}

impl Sandbox {
    /// Finds bubblewrap and proves that it works. `hidden` paths stay out of sight whatever is mounted.
    pub async fn bubblewrap(hidden: Vec<PathBuf>) -> Result<Self, SandboxError> {
        let program = which::which("bwrap").map_err(|_| SandboxError::Missing)?;
        let mut bubblewrap = Bubblewrap {
            program,
            hidden,
            is_recent: true,
        };
        if bubblewrap.try_out().await.is_err() {
            bubblewrap.is_recent = false;
            bubblewrap.try_out().await?;
        }
        Ok(Self::Bubblewrap(bubblewrap))
    }

    pub fn kind(&self) -> crate::capture::SandboxKind {
        match self {
            Self::Bubblewrap(_) => crate::capture::SandboxKind::Bubblewrap,
            Self::None => crate::capture::SandboxKind::None,
        }
    }

    /// Lets the job read a host path, and returns the path at which it will find it.
    pub fn show(&self, job: &mut Job, host: &Path, inside: &Path) -> PathBuf {
        match self {
            Self::None => host.to_owned(),
            Self::Bubblewrap(_) => {
                job.binds.push(Bind {
                    host: host.canonicalize().unwrap_or(host.into()),
                    inside: inside.into(),
                });
                inside.to_owned()
            }
        }
    }

    pub fn start(&self, job: &Job) -> io::Result<Started> {
        match self {
            Self::Bubblewrap(bubblewrap) => Ok(Started {
                process: Process::spawn(bubblewrap.command(job)?)?,
                home: None,
            }),
            Self::None => {
                let home = tempfile::Builder::new()
                    .prefix("driftlog-home-")
                    .tempdir()?;
                let mut command = Command::new(&job.program);
                command
                    .args(&job.args)
                    .env_clear()
                    .envs(environment(job, home.path()));
                command.current_dir(job.cwd.as_deref().unwrap_or(home.path()));
                Ok(Started {
                    process: Process::spawn(command)?,
                    home: Some(home),
                })
            }
        }
    }
}

impl Bubblewrap {
    async fn try_out(&self) -> Result<(), SandboxError> {
        let job = Job {
            program: "true".into(),
            ..Job::default()
        };
        let output = async {
            self.command(&job)?
                .stdin(std::process::Stdio::null())
                .output()
                .await
        };
        match output.await {
            Ok(output) if output.status.success() => Ok(()),
            Ok(output) => Err(SandboxError::Unusable(
                String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            )),
            Err(error) => Err(SandboxError::Unusable(error.to_string())),
        }
    }

    fn command(&self, job: &Job) -> io::Result<Command> {
        let mut options: Vec<OsString> = ISOLATION.split_whitespace().map(Into::into).collect();
        options.extend(job.network.then(|| "--share-net".into()));
        options.extend(self.is_recent.then(|| "--disable-userns".into()));
        let mut files = Vec::new();
        for (descriptor, (path, text)) in (4..).zip(FIXED_FILES) {
            files.push(FdMapping {
                parent_fd: unnamed_file(text.as_bytes())?,
                child_fd: descriptor,
            });
            options.extend(["--file".into(), descriptor.to_string().into(), path.into()]);
        }
        options.extend(view::arguments(
            &job.binds,
            &self.hidden,
            job.network,
            self.is_recent,
        ));
        options.extend([
            "--chdir".into(),
            job.cwd.clone().unwrap_or(WORK.into()).into(),
            "--clearenv".into(),
        ]);
        for (name, value) in environment(job, Path::new(HOME)) {
            options.extend(["--setenv".into(), name.into(), value]);
        }
        // Through a file, so that neither `ps` nor the server can read host paths or passed values, and so
        // that an entry's LD_PRELOAD cannot act on bubblewrap itself.
        if options.iter().any(|option| option.as_bytes().contains(&0)) {
            return Err(io::Error::other("an argument holds a NUL"));
        }
        let options: Vec<u8> = options
            .iter()
            .flat_map(|option| option.as_bytes().iter().copied().chain([0]))
            .collect();
        files.push(FdMapping {
            parent_fd: unnamed_file(&options)?,
            child_fd: 3,
        });

        let mut command = std::process::Command::new(&self.program);
        command
            .env_clear()
            .args(["--args", "3", "--"])
            .fd_mappings(files)
            .map_err(io::Error::other)?;
        if Path::new(PRLIMIT).exists() {
            command.arg(PRLIMIT).args(RESOURCE_LIMITS).arg("--");
        }
        command.arg(&job.program).args(&job.args);
        Ok(command.into())
    }
}

fn environment(job: &Job, home: &Path) -> BTreeMap<String, OsString> {
    let path = job
        .path
        .iter()
        .map(PathBuf::as_path)
        .chain(SYSTEM_PATH.iter().map(Path::new));
    let mut all: BTreeMap<String, OsString> = FIXED_ENVIRONMENT
        .map(|(name, value)| (name.into(), value.into()))
        .into();
    all.insert("HOME".into(), home.into());
    all.extend(
        job.env
            .iter()
            .map(|(name, value)| (name.clone(), value.into())),
    );
    // An entry's PATH names folders of its author's machine, so it only adds to ours.
    let theirs = job
        .env
        .get("PATH")
        .map(std::env::split_paths)
        .into_iter()
        .flatten();
    all.insert(
        "PATH".into(),
        std::env::join_paths(path.map(Path::to_owned).chain(theirs)).unwrap_or_default(),
    );
    all
}

fn unnamed_file(bytes: &[u8]) -> io::Result<OwnedFd> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file.into())
}
