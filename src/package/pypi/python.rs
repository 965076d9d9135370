//! Finds the interpreter that `uvx` would use, and downloads one as `uvx` would if there is none.
//!
//! uv prefers the interpreters in its own folder to the system's, so one more there would change
//! the runtime of every entry. Further versions are kept in driftlog's private folder, which is
//! searched only for a version that is not found elsewhere.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use semver::Version;
use tokio::process::Command;
use tokio::sync::Mutex;

use crate::capture::{Failure, Status};
use crate::package::manager::Workspace;
use crate::package::tools::{Executable, private_tools_folder, run_tool};

const PRINT_VERSION: &str = "import sys; print('%d.%d.%d' % sys.version_info[:3])";

/// Looks for each interpreter once a run.
#[derive(Default)]
pub struct Pythons {
    /// By the version that was asked for. The lock is held during a search, so that no interpreter
    /// is downloaded twice.
    found: Mutex<HashMap<Option<String>, Option<Executable>>>,
}

impl Pythons {
    /// The version that an entry asks for, or else the default one.
    pub async fn requested(
        &self,
        search: &PythonSearch<'_>,
        version: Option<&str>,
    ) -> Result<Executable, Failure> {
        let mut found = self.found.lock().await;
        let key = version.map(str::to_owned);
        if !found.contains_key(&key) {
            let python = match version {
                Some(version) => search.first_of(&[version]).await,
                None => search.default_python().await,
            };
            found.insert(key.clone(), python);
        }
        found[&key].clone().ok_or_else(|| {
            let version = version.unwrap_or("3");
            Failure::new(
                Status::MissingProgram,
                format!(
                    "Python {version} is needed. Install it with `uv python install {version}`"
                ),
            )
        })
    }

    /// For a package that needs at least this version. Like `uvx`, it prefers that minor version,
    /// which the package is sure to have wheels for.
    pub async fn at_least(
        &self,
        search: &PythonSearch<'_>,
        lowest: &Version,
    ) -> Option<Executable> {
        let same_minor = format!(">={lowest},<{}.{}", lowest.major, lowest.minor + 1);
        let any_later = format!(">={lowest}");
        let mut found = self.found.lock().await;
        let key = Some(format!("{same_minor} or later"));
        if let Some(known) = found.get(&key) {
            return known.clone();
        }
        let python = search.first_of(&[&same_minor, &any_later]).await;
        found.insert(key, python.clone());
        let python = python?;
        // The install asks for it again by its exact version, and has to get the same one.
        let exact = found.entry(Some(python.version.to_string())).or_default();
        Some(exact.get_or_insert(python).clone())
    }
}

pub struct PythonSearch<'a> {
    pub uv: &'a Executable,
    pub workspace: &'a Workspace,
}

impl PythonSearch<'_> {
    async fn default_python(&self) -> Option<Executable> {
        if let Some(python) = locate(self.find_command()).await {
            return Some(python);
        }
        self.download(self.uv_python("install")).await?;
        locate(self.find_command()).await
    }

    /// The first of these versions that is installed. If none is, the very first is downloaded.
    async fn first_of(&self, versions: &[&str]) -> Option<Executable> {
        for version in versions {
            if let Some(python) = self.installed(version).await {
                return Some(python);
            }
        }
        let preferred = versions.first()?;
        let mut install = self.uv_python("install");
        install.arg("--install-dir").arg(private_pythons_folder()?);
        install.arg(preferred);
        self.download(install).await?;
        self.installed(preferred).await
    }

    async fn installed(&self, version: &str) -> Option<Executable> {
        let mut usual = self.find_command();
        usual.arg(version);
        if let Some(python) = locate(usual).await {
            return Some(python);
        }
        let mut private = self.find_command();
        private.arg(version);
        private.env("PATH", env::join_paths(private_bin_folders()?).ok()?);
        locate(private).await
    }

    async fn download(&self, mut install: Command) -> Option<()> {
        if self.workspace.offline {
            return None;
        }
        install.arg("--no-bin");
        let output = run_tool(install, "").await.ok()?;
        output.status.success().then_some(())
    }

    fn find_command(&self) -> Command {
        let mut command = self.uv_python("find");
        command.args(["--system", "--no-project"]);
        command
    }

    fn uv_python(&self, subcommand: &str) -> Command {
        let mut command = Command::new(&self.uv.path);
        command.args(["python", subcommand]);
        command.current_dir(&self.workspace.scratch);
        command
    }
}

/// The interpreter whose path this command prints.
async fn locate(find: Command) -> Option<Executable> {
    let output = run_tool(find, "").await.ok()?;
    if !output.status.success() {
        return None;
    }
    let printed = String::from_utf8_lossy(&output.stdout);
    let path = Path::new(printed.trim()).canonicalize().ok()?;
    let mut command = Command::new(&path);
    command.args(["-I", "-S", "-c", PRINT_VERSION]);
    Executable::identify("python", &path, command).await
}

/// It holds one folder for each version.
fn private_pythons_folder() -> Option<PathBuf> {
    Some(private_tools_folder()?.join("python"))
}

/// Sorted, so that the same interpreter is chosen every day.
fn private_bin_folders() -> Option<Vec<PathBuf>> {
    let versions = fs::read_dir(private_pythons_folder()?).ok()?;
    let mut folders: Vec<PathBuf> = versions
        .flatten()
        .map(|version| version.path().join("bin"))
        .collect();
    folders.sort();
    Some(folders)
}
