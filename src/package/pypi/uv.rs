//! Runs uv's command line.

use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use chrono::TimeDelta;
use tokio::process::Command;

use super::failure::UvError;
use crate::capture::Failure;
use crate::package::manager::InstallTask;
use crate::package::sharing::{everything_in, is_python_source};
use crate::package::tools::Executable;
use crate::watchlist::launcher::PackageSpec;

/// Since 1970. It is the start of 2000, because a zip file cannot hold a time before 1980.
const SOURCE_TIME: Duration = Duration::from_secs(946_684_800);
const COMPILE: &str = "pip compile - --no-build --no-header --no-annotate";
/// Later than any that a package asks for.
const FUTURE_PYTHON: &str = "3.99";

/// What uv printed on stdout, or its error.
pub type UvOutcome = Result<String, UvError>;

/// uv prints a requirements file, with a pin, hashes and the index of each package.
pub async fn resolve(
    task: &InstallTask<'_>,
    spec: &PackageSpec,
    python: &Executable,
) -> Result<UvOutcome, Failure> {
    task.write_package_file(task.staging_folder())?;
    let mut command = uv_command(task, COMPILE);
    command.args(["--generate-hashes", "--emit-index-annotation"]);
    command.arg("--python").arg(&python.path);
    command.args(&spec.options);
    if let Some(time) = task.as_of {
        command.arg(format!("--exclude-newer={}", time.to_rfc3339()));
        let day_later = (time + TimeDelta::days(1)).to_rfc3339();
        for name in task.advanced {
            command.arg(format!("--exclude-newer-package={name}={day_later}"));
        }
    }
    try_uv(task, command, &spec.requirements().join("\n")).await
}

/// Pins the main package alone, whatever Python and dependencies it needs.
pub async fn resolve_for_any_python(task: &InstallTask<'_>) -> Option<String> {
    let mut command = uv_command(task, COMPILE);
    command.args(["--no-deps", "--python-version", FUTURE_PYTHON]);
    command.arg("--python").arg(&task.runtime.path);
    command.args(&task.spec.options);
    let outcome = try_uv(task, command, &task.spec.main.name).await.ok()?;
    outcome.ok()
}

/// Once the packages are in the environment, its interpreter runs their `.pth` files, so it must
/// never be started outside the sandbox again. That rules out uv's own bytecode compiling.
pub async fn install(task: &InstallTask<'_>, lock_file: &str) -> Result<(), Failure> {
    let environment = task.files();

    let mut create = uv_command(task, "venv --relocatable --no-project");
    create.arg("--python").arg(&task.runtime.path);
    create.arg(&environment);
    run_uv(task, create, "").await?;

    let mut install = uv_command(
        task,
        "pip install -r - --no-build --no-deps --no-compile-bytecode --link-mode=hardlink",
    );
    install.arg("--python").arg(&environment);
    install.args(&task.spec.options);
    run_uv(task, install, lock_file).await?;

    if !task.is_one_off {
        compile_bytecode(task).await;
    }
    Ok(())
}

/// A read-only install cannot cache its own bytecode, and starts three times slower without any.
/// This uses the base interpreter, which does not read the environment's `.pth` files.
async fn compile_bytecode(task: &InstallTask<'_>) {
    let libraries = task.files().join("lib");
    // Bytecode holds its source's time and path. With both fixed, installs can share their files.
    for (path, metadata) in everything_in(&libraries) {
        if metadata.is_file() && is_python_source(&path) {
            let _ = File::open(path).and_then(|file| file.set_modified(UNIX_EPOCH + SOURCE_TIME));
        }
    }
    let mut command = Command::new(&task.runtime.path);
    command.args(["-I", "-S", "-m", "compileall", "-qq", "-d", "lib"]);
    command.arg(libraries);
    let _ = task.run(command, "").await;
}

fn uv_command(task: &InstallTask<'_>, words: &str) -> Command {
    let mut command = Command::new(&task.installer.path);
    command
        .args(words.split(' '))
        .args(["--color=never", "--no-progress"])
        .arg("--cache-dir")
        .arg(task.workspace.scratch.join("uv"))
        .env("UV_NO_WRAP", "1")
        .current_dir(task.staging_folder());
    command
}

async fn run_uv(task: &InstallTask<'_>, command: Command, input: &str) -> Result<(), Failure> {
    match try_uv(task, command, input).await? {
        Ok(_) => Ok(()),
        Err(error) => Err(error.explain(task.spec, task.runtime)),
    }
}

/// Fails only where uv cannot be run at all.
async fn try_uv(
    task: &InstallTask<'_>,
    command: Command,
    input: &str,
) -> Result<UvOutcome, Failure> {
    let output = task.run(command, input).await?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Ok(Err(UvError::from_stderr(&stderr)));
    }
    Ok(Ok(String::from_utf8_lossy(&output.stdout).into_owned()))
}
