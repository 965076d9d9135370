//! Runs a page's commands in one bash, so that `cd`, `export` and `$?` work as they do for a reader.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::packages;
use super::page::{Step, Workspace, repository};
use crate::support::{Ran, Watch};

/// Ends a command's output, and stands on both sides of its exit status.
const SEPARATOR: &str = "--manual-separator--";

const DATASET_PATHS: [&str; 8] = [
    "baseline.json",
    "dependencies",
    "findings",
    "observations",
    "observations.csv",
    "releases",
    "servers.json",
    "surfaces",
];

pub struct Outcome {
    /// Stdout and stderr together, as a terminal shows them.
    pub printed: Vec<String>,
    pub status: i32,
}

/// Returns an outcome for each command. With `live`, packages come from the real npm registry.
pub fn run(steps: &[Step], workspace: Workspace, live: bool) -> Vec<Outcome> {
    let script = script(steps);
    let mut watch = Watch::new();
    let _registry = if live {
        None
    } else {
        Some(packages::serve_those_named_in(&script, &mut watch))
    };
    let folder = match workspace {
        Workspace::EmptyFolder => create_empty_folder(&watch),
        Workspace::Dataset => copy_dataset(&watch),
    };

    let mut bash = watch.program("bash");
    bash.args(["-c", &script])
        .current_dir(folder)
        .env("PATH", path_with_driftlog())
        .env("LC_ALL", "C.UTF-8")
        .env("TZ", "UTC")
        .stdin(Stdio::null());
    let ran = Ran::from(bash.output().unwrap());

    let outcomes = split_output(&ran.stdout);
    let commands = steps.iter().filter_map(Step::example).count();
    assert_eq!(
        outcomes.len(),
        commands,
        "the shell stopped early:\n{}",
        ran.stdout
    );
    outcomes
}

fn script(steps: &[Step]) -> String {
    let quote = |text| shlex::try_quote(text).unwrap();
    let mut lines = vec!["exec 2>&1".to_owned()];
    for step in steps {
        match step {
            Step::Save { name, text } => {
                lines.push(format!("printf %s {} > {}", quote(text), quote(name)));
            }
            Step::Run(example) => {
                lines.push(example.command.clone());
                lines.push("manual_status=$?".to_owned());
                lines.push(format!(
                    "printf %s {SEPARATOR} \"$manual_status\" {SEPARATOR}"
                ));
                // This restores `$?` for the next command.
                lines.push("(exit \"$manual_status\")".to_owned());
            }
        }
    }
    lines.join("\n")
}

fn split_output(output: &str) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    let mut pieces = output.split(SEPARATOR);
    while let (Some(printed), Some(status)) = (pieces.next(), pieces.next()) {
        // White space at the end of a line or of the output is invisible on a page.
        let lines = printed
            .trim_end()
            .lines()
            .map(|line| line.trim_end().to_owned());
        outcomes.push(Outcome {
            printed: lines.collect(),
            status: status.parse().unwrap(),
        });
    }
    outcomes
}

fn path_with_driftlog() -> String {
    let binary = Path::new(env!("CARGO_BIN_EXE_driftlog"));
    let folder = binary.parent().unwrap();
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

fn create_empty_folder(watch: &Watch) -> PathBuf {
    let folder = watch.root.path().join("reader");
    std::fs::create_dir(&folder).unwrap();
    folder
}

/// A copy works where the checkout is shallow, and no example can change the real dataset.
fn copy_dataset(watch: &Watch) -> PathBuf {
    let mut copy = watch.program("cp");
    copy.arg("-R")
        .args(DATASET_PATHS.map(|path| repository().join(path)))
        .arg(".");
    Ran::from(copy.output().unwrap()).exited(0);
    watch.git(&["add", "--all"]);
    watch.git(&["commit", "--quiet", "--message", "Copy the dataset"]);
    watch.dir.clone()
}
