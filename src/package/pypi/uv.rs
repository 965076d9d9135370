//! Runs uv's command line.

use tokio::process::Command;

use super::failure::explain;
use crate::capture::Failure;
use crate::package::manager::InstallTask;

/// Returns the lock file: a requirements file with a pin and hashes for each package.
pub async fn resolve(task: &InstallTask<'_>) -> Result<String, Failure> {
    let mut command = uv_command(
        task,
        "pip compile - --no-build --generate-hashes --no-header --no-annotate",
    );
    command.arg("--python").arg(&task.runtime.path);
    command.args(&task.spec.options);
    if let Some(time) = task.as_of {
        command.arg(format!("--exclude-newer={}", time.to_rfc3339()));
    }
    run_uv(task, command, &task.spec.requirements().join("\n")).await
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

    compile_bytecode(task).await;
    Ok(())
}

/// A read-only install cannot cache its own bytecode, and starts three times slower without any.
/// This uses the base interpreter, which does not read the environment's `.pth` files.
async fn compile_bytecode(task: &InstallTask<'_>) {
    let mut command = Command::new(&task.runtime.path);
    command.args(["-I", "-S", "-m", "compileall", "-qq"]);
    command.arg(task.files().join("lib"));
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

/// Returns what uv printed on stdout.
async fn run_uv(task: &InstallTask<'_>, command: Command, input: &str) -> Result<String, Failure> {
    let output = task.run(command, input).await?;
    if !output.status.success() {
        return Err(explain(task, &String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
