//! The user's Node.js, npm, uv and Python: found once a run, and checked.

use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};
use std::process::Output;
use std::time::Duration;

use semver::Version;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::{Mutex, OnceCell};

use crate::capture::{Failure, Status};
use crate::sandbox::Process;

const INSTALLER_TIME: Duration = Duration::from_secs(900);

#[derive(Debug, Clone)]
pub struct Tool {
    pub name: &'static str,
    pub path: PathBuf,
    pub version: Version,
}

impl Tool {
    /// `node 22.19.0`.
    pub fn label(&self) -> String {
        format!("{} {}", self.name, self.version)
    }
}

struct Need {
    name: &'static str,
    title: &'static str,
    least: Version,
    /// Prints the version and, on a second line, the real executable behind any shim.
    asking: &'static [&'static str],
    install: &'static str,
}

static NODE: Need = Need {
    name: "node",
    title: "Node.js",
    least: Version::new(22, 19, 0),
    asking: &["-p", "process.versions.node + '\\n' + process.execPath"],
    install: "from https://nodejs.org or with `micromamba install -c conda-forge nodejs=22`",
};
/// Older ones run a git dependency's scripts whatever they are told.
static NPM: Need = Need {
    name: "npm",
    title: "npm",
    least: Version::new(11, 9, 0),
    asking: &["--version"],
    install: "with `npm install --global npm@11`",
};
static UV: Need = Need {
    name: "uv",
    title: "uv",
    least: Version::new(0, 5, 0),
    asking: &["--version"],
    install: "with `pipx install uv` or from https://docs.astral.sh/uv",
};

#[derive(Default)]
pub struct Toolchain {
    node: OnceCell<Result<Tool, Failure>>,
    npm: OnceCell<Result<Tool, Failure>>,
    uv: OnceCell<Result<Tool, Failure>>,
    /// By the version asked for.
    pythons: Mutex<HashMap<Option<String>, Result<Tool, Failure>>>,
}

impl Toolchain {
    pub async fn node(&self) -> Result<Tool, Failure> {
        self.node.get_or_init(|| find(&NODE, None)).await.clone()
    }

    pub async fn npm(&self) -> Result<Tool, Failure> {
        let node = self.node().await?;
        self.npm
            .get_or_init(|| find(&NPM, Some(&node)))
            .await
            .clone()
    }

    pub async fn uv(&self) -> Result<Tool, Failure> {
        self.uv.get_or_init(|| find(&UV, None)).await.clone()
    }

    pub async fn python(
        &self,
        version: Option<&str>,
        folder: &Path,
        offline: bool,
    ) -> Result<Tool, Failure> {
        match self.pythons.lock().await.entry(version.map(str::to_owned)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(unknown) => unknown
                .insert(self.find_python(version, folder, offline).await)
                .clone(),
        }
    }

    /// The interpreter that `uvx` would use, fetched as `uvx` would fetch it where there is none.
    async fn find_python(
        &self,
        version: Option<&str>,
        folder: &Path,
        offline: bool,
    ) -> Result<Tool, Failure> {
        let uv = self.uv().await?;
        let ask_uv = async |words: &[&str]| {
            let mut command = Command::new(&uv.path);
            command
                .arg("python")
                .args(words)
                .args(version)
                .current_dir(folder);
            run(command, "")
                .await
                .ok()
                .filter(|output| output.status.success())
        };
        let locate = ["find", "--system", "--no-project"];
        let mut found = ask_uv(&locate).await;
        if found.is_none() && !offline && ask_uv(&["install", "--no-bin"]).await.is_some() {
            found = ask_uv(&locate).await;
        }
        let path = found.and_then(|found| {
            Path::new(String::from_utf8_lossy(&found.stdout).trim())
                .canonicalize()
                .ok()
        });
        let asking = [
            "-I",
            "-S",
            "-c",
            "import sys; print('%d.%d.%d' % sys.version_info[:3])",
        ];
        let python = match path {
            Some(path) => identify("python", &path, &asking, None).await,
            None => None,
        };
        python.ok_or_else(|| {
            let version = version.unwrap_or("3");
            Failure::new(
                Status::MissingProgram,
                format!(
                    "Python {version} is needed. Install it with `uv python install {version}`"
                ),
            )
        })
    }
}

/// Where `./watch` puts what the machine lacked.
fn private_tools() -> Option<PathBuf> {
    let data = std::env::var_os("XDG_DATA_HOME")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from);
    Some(
        data.or_else(|| Some(std::env::home_dir()?.join(".local/share")))?
            .join("driftlog/tools"),
    )
}

async fn find(need: &Need, node: Option<&Tool>) -> Result<Tool, Failure> {
    let private = private_tools().map(|tools| tools.join(need.name).join("bin").join(need.name));
    let beside_node = node.map(|node| node.path.with_file_name(need.name));
    let mut too_old = None;
    for path in which::which(need.name)
        .ok()
        .into_iter()
        .chain(private)
        .chain(beside_node)
    {
        match identify(need.name, &path, need.asking, node).await {
            Some(tool) if tool.version >= need.least => return Ok(tool),
            other => too_old = too_old.or(other),
        }
    }
    let Need {
        title,
        least,
        install,
        ..
    } = need;
    let (status, found) = match too_old {
        Some(tool) => (Status::RuntimeTooOld, format!("this is {}", tool.version)),
        None => (Status::MissingProgram, "it is not installed".to_owned()),
    };
    let (major, minor) = (least.major, least.minor);
    Err(Failure::new(
        status,
        format!("{title} {major}.{minor} or later is needed, and {found}. Install it {install}"),
    ))
}

async fn identify(
    name: &'static str,
    path: &Path,
    asking: &[&str],
    node: Option<&Tool>,
) -> Option<Tool> {
    let mut command = node.map_or_else(|| Command::new(path), |node| on_node(path, node));
    command.args(asking);
    let output = String::from_utf8(run(command, "").await.ok()?.stdout).ok()?;
    let version = output
        .split_whitespace()
        .find_map(|word| Version::parse(word.trim_start_matches('v')).ok())?;
    let real = output
        .lines()
        .nth(1)
        .map(Path::new)
        .filter(|real| real.is_file());
    Some(Tool {
        name,
        version,
        path: real.unwrap_or(path).to_owned(),
    })
}

/// A command whose `#!/usr/bin/env node` finds this Node.js.
pub fn on_node(program: &Path, node: &Tool) -> Command {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let folders = node
        .path
        .parent()
        .map(Path::to_owned)
        .into_iter()
        .chain(std::env::split_paths(&inherited));
    let mut command = Command::new(program);
    command.env("PATH", std::env::join_paths(folders).unwrap_or(inherited));
    command
}

/// Runs one of the user's own tools, with the user's settings, to its end.
pub async fn run(command: Command, input: &str) -> Result<Output, Failure> {
    let finished = async {
        let mut process = Process::spawn(command)?;
        if let Some(mut stdin) = process.child.stdin.take() {
            let _ = stdin.write_all(input.as_bytes()).await;
        }
        process.output().await
    };
    match tokio::time::timeout(INSTALLER_TIME, finished).await {
        Ok(output) => output.map_err(|error| {
            Failure::new(
                Status::InstallFailed,
                format!("the installer cannot run: {error}"),
            )
        }),
        Err(_) => Err(Failure::new(
            Status::InstallFailed,
            format!("the installer took over {} s", INSTALLER_TIME.as_secs()),
        )),
    }
}
