//! Explains uv's errors. They have no codes, so this goes by their wording.

use std::sync::LazyLock;

use regex::Regex;

use super::name::normalise;
use crate::capture::{Failure, Status};
use crate::package::manager::InstallTask;
use crate::text::{pattern, shorten};

static URL_OR_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[a-z]+://[^ )`]+|/[^ )`]+/[^ )`]+"));

pub fn explain(task: &InstallTask<'_>, stderr: &str) -> Failure {
    let words: Vec<&str> = stderr.split_whitespace().collect();
    let message = words.join(" ");

    if says_package_is_missing(&message, &normalise(&task.spec.main.name)) {
        let detail = format!("PyPI has no {}", task.spec.main_requirement());
        return Failure::new(Status::PackageMissing, detail);
    }
    if message.contains("requires Python") || message.contains("does not satisfy Python") {
        let version = &task.runtime.version;
        let detail = format!("it needs a newer Python than {version}; add --python to its args");
        return Failure::new(Status::RuntimeTooOld, detail);
    }

    let reason = public_reason(&message);
    if message.contains("no usable wheels") || message.contains("building from source is disabled")
    {
        let detail = format!("it has to be built from source: {reason}");
        return Failure::new(Status::NeedsInstallScript, detail);
    }
    if message.contains("No solution found") {
        let detail = format!("uv found no solution: {reason}");
        return Failure::new(Status::InstallFailed, detail);
    }
    Failure::transient(Status::InstallFailed, format!("uv failed: {reason}"))
}

/// Whether the package itself is missing, and not one of its dependencies.
fn says_package_is_missing(message: &str, name: &str) -> bool {
    let phrases = [
        format!("Because {name} was not found"),
        format!("no version of {name}="),
        format!("no versions of {name} "),
        format!("Because only {name}<"),
    ];
    phrases.iter().any(|phrase| message.contains(phrase)) && !message.contains("depends on")
}

/// uv's reason, without the user's paths and index.
fn public_reason(message: &str) -> String {
    let reason = match message.split_once("Because ") {
        Some((_, reason)) => reason,
        None => message,
    };
    shorten(&URL_OR_PATH.replace_all(reason, "…"), 240).into_owned()
}
