//! Explains uv's errors. They have no codes, so this goes by their wording.

use std::sync::LazyLock;

use regex::Regex;
use semver::Version;

use super::name::normalise;
use crate::capture::{Failure, Status};
use crate::package::tools::Executable;
use crate::text::{pattern, shorten};
use crate::watchlist::launcher::PackageSpec;

static URL_OR_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[a-z]+://[^ )`]+|/[^ )`]+/[^ )`]+"));
/// The lower end of the Python versions that a package asks for.
static LOWEST_PYTHON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"Python ?(?<operator>>=|>|==|~=)3\.(?<minor>[0-9]{1,3})(?:\.(?<patch>[0-9]{1,3}))?")
});

pub struct UvError {
    /// On one line.
    message: String,
}

impl UvError {
    pub fn from_stderr(stderr: &str) -> Self {
        let words: Vec<&str> = stderr.split_whitespace().collect();
        Self {
            message: words.join(" "),
        }
    }

    /// The newest Python that a package asks for, if the one that was tried is too old. Older
    /// releases may ask for less, but the newest release is the one that is wanted.
    pub fn python_needed(&self, tried: &Version) -> Option<Version> {
        if !self.is_about_python() {
            return None;
        }
        let mut needed = Vec::new();
        for found in LOWEST_PYTHON.captures_iter(&self.message) {
            let number = |group| found.name(group)?.as_str().parse::<u64>().ok();
            let mut lowest = Version::new(3, number("minor")?, number("patch").unwrap_or(0));
            if &found["operator"] == ">" {
                lowest.patch += 1;
            }
            needed.push(lowest);
        }
        needed.into_iter().max().filter(|lowest| lowest > tried)
    }

    pub fn says_release_is_absent(&self, pinned: &PackageSpec) -> bool {
        let name = normalise(&pinned.main.name);
        let after_cut_off = format!("Because {name}{} was published after", pinned.main.versions);
        says_package_is_missing(&self.message, &name) || self.message.contains(&after_cut_off)
    }

    fn is_about_python(&self) -> bool {
        self.message.contains("requires Python") || self.message.contains("does not satisfy Python")
    }

    pub fn explain(&self, spec: &PackageSpec, python: &Executable) -> Failure {
        let message = &self.message;
        if says_package_is_missing(message, &normalise(&spec.main.name)) {
            let detail = format!("PyPI has no {}", spec.main_requirement());
            return Failure::new(Status::PackageMissing, detail);
        }
        if self.is_about_python() {
            return Failure::new(Status::RuntimeTooOld, self.python_advice(spec, python));
        }

        let reason = public_reason(message);
        if message.contains("no usable wheels")
            || message.contains("building from source is disabled")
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

    fn python_advice(&self, spec: &PackageSpec, python: &Executable) -> String {
        let tried = &python.version;
        let Some(needed) = self.python_needed(tried) else {
            return format!("it needs another Python than {tried}; set --python in its args");
        };
        if spec.python.is_some() {
            return format!("it needs Python {needed} or later; change --python in its args");
        }
        format!(
            "it needs Python {needed} or later, which is not installed and cannot be downloaded"
        )
    }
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
