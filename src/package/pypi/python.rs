//! Finds the interpreter that `uvx` would use, and downloads one as `uvx` would if there is none.

use std::path::{Path, PathBuf};

use tokio::process::Command;

use crate::capture::{Failure, Status};
use crate::package::manager::Workspace;
use crate::package::tools::{Executable, run_tool};

const PRINT_VERSION: &str = "import sys; print('%d.%d.%d' % sys.version_info[:3])";

pub async fn find(
    uv: &Executable,
    version: Option<&str>,
    workspace: &Workspace,
) -> Result<Executable, Failure> {
    let search = PythonSearch {
        uv,
        version,
        workspace,
    };
    if let Some(path) = search.locate_or_download().await
        && let Some(python) = identify(&path).await
    {
        return Ok(python);
    }
    let version = version.unwrap_or("3");
    Err(Failure::new(
        Status::MissingProgram,
        format!("Python {version} is needed. Install it with `uv python install {version}`"),
    ))
}

async fn identify(path: &Path) -> Option<Executable> {
    let mut command = Command::new(path);
    command.args(["-I", "-S", "-c", PRINT_VERSION]);
    Executable::identify("python", path, command).await
}

struct PythonSearch<'a> {
    uv: &'a Executable,
    version: Option<&'a str>,
    workspace: &'a Workspace,
}

impl PythonSearch<'_> {
    async fn locate_or_download(&self) -> Option<PathBuf> {
        let find = ["find", "--system", "--no-project"];
        let mut printed = self.uv_python(&find).await;
        if printed.is_none() && !self.workspace.offline {
            self.uv_python(&["install", "--no-bin"]).await?;
            printed = self.uv_python(&find).await;
        }
        Path::new(printed?.trim()).canonicalize().ok()
    }

    /// What `uv python WORDS VERSION` prints, if it succeeds.
    async fn uv_python(&self, words: &[&str]) -> Option<String> {
        let mut command = Command::new(&self.uv.path);
        command.arg("python").args(words).args(self.version);
        command.current_dir(&self.workspace.scratch);
        let output = run_tool(command, "").await.ok()?;
        if !output.status.success() {
            return None;
        }
        Some(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
