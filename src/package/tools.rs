//! Finds the user's own programs, such as Node.js and uv, checks their versions and runs them.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::time::Duration;

use semver::Version;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::time::timeout;

use crate::capture::{Failure, Status};
use crate::sandbox::Process;

const TOOL_TIMEOUT: Duration = Duration::from_secs(900);

/// A runtime or installer that was found on this machine.
#[derive(Debug, Clone)]
pub struct Executable {
    pub name: &'static str,
    pub path: PathBuf,
    pub version: Version,
}

impl Executable {
    /// Runs `command`, which prints the version of the program at `path`. A second line of output
    /// may give the real executable behind a version manager's shim.
    pub async fn identify(name: &'static str, path: &Path, command: Command) -> Option<Self> {
        let output = run_tool(command, "").await.ok()?;
        let printed = String::from_utf8(output.stdout).ok()?;
        let version = printed
            .split_whitespace()
            .find_map(|word| Version::parse(word.trim_start_matches('v')).ok())?;
        let real_path = match printed.lines().nth(1).map(Path::new) {
            Some(real_path) if real_path.is_file() => real_path,
            _ => path,
        };
        Some(Self {
            name,
            path: real_path.to_owned(),
            version,
        })
    }

    /// For example, `node 22.19.0`.
    pub fn label(&self) -> String {
        format!("{} {}", self.name, self.version)
    }

    /// A command with this runtime first on its PATH, so that `#!/usr/bin/env` finds it.
    pub fn command_for(&self, program: &Path) -> Command {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let mut folders = Vec::new();
        if let Some(own_folder) = self.path.parent() {
            folders.push(own_folder.to_owned());
        }
        folders.extend(env::split_paths(&inherited));

        let mut command = Command::new(program);
        command.env("PATH", env::join_paths(folders).unwrap_or(inherited));
        command
    }
}

/// A program that an ecosystem cannot do without.
pub struct RequiredTool {
    /// The executable's file name.
    pub name: &'static str,
    /// What messages call it.
    pub title: &'static str,
    pub min_version: Version,
    /// Makes it print what [`Executable::identify`] reads.
    pub version_args: &'static [&'static str],
    /// Completes the sentence "Install it …".
    pub install_hint: &'static str,
}

impl RequiredTool {
    /// The first copy that is recent enough. A tool that is a script is given its `runtime`.
    pub async fn find(&self, runtime: Option<&Executable>) -> Result<Executable, Failure> {
        let mut too_old = None;
        for path in self.possible_paths(runtime) {
            let mut command = match runtime {
                Some(runtime) => runtime.command_for(&path),
                None => Command::new(&path),
            };
            command.args(self.version_args);
            let Some(found) = Executable::identify(self.name, &path, command).await else {
                continue;
            };
            if found.version >= self.min_version {
                return Ok(found);
            }
            too_old.get_or_insert(found.version);
        }
        Err(match too_old {
            Some(version) => self.failure(Status::RuntimeTooOld, &format!("this is {version}")),
            None => self.failure(Status::MissingProgram, "it is not installed"),
        })
    }

    /// In order of preference.
    fn possible_paths(&self, runtime: Option<&Executable>) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        if let Ok(on_path) = which::which(self.name) {
            paths.push(on_path);
        }
        if let Some(folder) = private_tools_folder() {
            paths.push(folder.join(self.name).join("bin").join(self.name));
        }
        if let Some(runtime) = runtime {
            paths.push(runtime.path.with_file_name(self.name));
        }
        paths
    }

    fn failure(&self, status: Status, problem: &str) -> Failure {
        let detail = format!(
            "{} {}.{} or later is needed, and {problem}. Install it {}",
            self.title, self.min_version.major, self.min_version.minor, self.install_hint
        );
        Failure::new(status, detail)
    }
}

/// Where `./watch` installs the tools that the machine lacks.
pub fn private_tools_folder() -> Option<PathBuf> {
    let data_folder = match env::var_os("XDG_DATA_HOME") {
        Some(folder) if !folder.is_empty() => PathBuf::from(folder),
        _ => env::home_dir()?.join(".local/share"),
    };
    Some(data_folder.join("driftlog/tools"))
}

/// Runs one of the user's own tools to its end, with the user's settings and no sandbox.
pub async fn run_tool(command: Command, input: &str) -> Result<Output, Failure> {
    let detail = match timeout(TOOL_TIMEOUT, run_with_input(command, input)).await {
        Ok(Ok(output)) => return Ok(output),
        Ok(Err(error)) => format!("the installer cannot run: {error}"),
        Err(_) => format!("the installer took over {} s", TOOL_TIMEOUT.as_secs()),
    };
    Err(Failure::new(Status::InstallFailed, detail))
}

async fn run_with_input(command: Command, input: &str) -> io::Result<Output> {
    let mut process = Process::spawn(command)?;
    if let Some(mut stdin) = process.child.stdin.take() {
        // A tool that exits without reading explains itself in its output.
        let _ = stdin.write_all(input.as_bytes()).await;
    }
    process.output().await
}
