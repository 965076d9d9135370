//! Runs npm's command line.

use serde_json::Value;

use super::failure::NpmError;
use crate::capture::Failure;
use crate::package::manager::InstallTask;

/// Sources other than a registry run code as they are fetched, or let a package choose what npm reads.
const NO_PACKAGE_CODE: &[&str] = &[
    "--ignore-scripts",
    "--allow-git=none",
    "--git=false",
    "--allow-remote=none",
    "--allow-file=none",
    "--allow-directory=none",
];
/// Overrides the user's settings where they would change the files that driftlog reads.
const PREDICTABLE_OUTPUT: &[&str] = &[
    "--json",
    "--no-audit",
    "--no-fund",
    "--no-update-notifier",
    "--global=false",
    "--package-lock=true",
    "--save=true",
    "--lockfile-version=3",
    "--omit-lockfile-registry-resolved=false",
    "--bin-links=true",
    "--dry-run=false",
];
const SAVE_TIME: &[&str] = &[
    // npm's cache is this run's own, so whatever is in it is fresh.
    "--prefer-offline",
    "--fetch-retries=1",
    "--fetch-retry-mintimeout=1000",
    "--logs-max=0",
];

/// How npm ended, where it could be run at all.
pub enum NpmOutcome {
    /// With its JSON report.
    Succeeded(Value),
    Failed(NpmError),
}

/// Runs `npm WORDS` in the task's project, and returns its JSON report.
pub async fn run_npm(task: &InstallTask<'_>, words: &[String]) -> Result<Value, Failure> {
    match try_npm(task, words).await? {
        NpmOutcome::Succeeded(report) => Ok(report),
        NpmOutcome::Failed(error) => Err(error.explain(task)),
    }
}

/// Like [`run_npm`], but leaves npm's own error to the caller.
pub async fn try_npm(task: &InstallTask<'_>, words: &[String]) -> Result<NpmOutcome, Failure> {
    let mut command = task.runtime.command_for(&task.installer.path);
    command.args(full_arguments(task, words));
    command.current_dir(task.files());
    let output = task.run(command, "").await?;

    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    if output.status.success() {
        Ok(NpmOutcome::Succeeded(report))
    } else {
        Ok(NpmOutcome::Failed(NpmError::from_report(&report)))
    }
}

/// `words` with all the options. driftlog's own come last, so that they override the entry's.
pub fn full_arguments(task: &InstallTask<'_>, words: &[String]) -> Vec<String> {
    let mut arguments = words.to_vec();
    arguments.extend_from_slice(&task.spec.options);
    if let Some(time) = task.as_of {
        arguments.push(format!("--before={}", time.to_rfc3339()));
    }
    let cache_folder = task.workspace.scratch.join("npm");
    arguments.push(format!("--prefix={}", task.files().display()));
    arguments.push(format!("--cache={}", cache_folder.display()));
    for option in [NO_PACKAGE_CODE, PREDICTABLE_OUTPUT, SAVE_TIME].concat() {
        arguments.push(option.to_owned());
    }
    if task.spec.file.is_some() {
        // This admits the file that we name, and none that a package does.
        arguments.push("--allow-file=root".to_owned());
    }
    arguments
}
