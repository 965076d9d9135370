//! Explains npm's errors by their code. npm's own messages hold the user's paths and registry, so
//! they are never passed on.

use serde_json::Value;

use crate::capture::{Failure, Status};
use crate::package::manager::InstallTask;
use crate::text::shorten;

pub struct NpmError {
    code: String,
    /// The summary and the detail, each as a JSON string with its quotes.
    message: String,
}

impl NpmError {
    pub fn from_report(report: &Value) -> Self {
        let error = &report["error"];
        Self {
            code: error["code"].as_str().unwrap_or("no error code").to_owned(),
            message: format!("{} {}", error["summary"], error["detail"]),
        }
    }

    pub fn is_usage_error(&self) -> bool {
        self.code == "EUSAGE"
    }

    pub fn explain(&self, task: &InstallTask<'_>) -> Failure {
        let requirement = task.spec.main_requirement();
        let is_about_main = self.is_about(&task.spec.main.name);
        let code = shorten(&self.code, 40);
        let general_advice = format!("npm failed with {code}; try `npm install {requirement}`");
        match self.code.as_str() {
            "E404" | "ETARGET" | "ENOVERSIONS" | "EUNPUBLISHED" if is_about_main => Failure::new(
                Status::PackageMissing,
                format!("the npm registry has no {requirement}"),
            ),
            "E404" | "ETARGET" | "ENOVERSIONS" => {
                let dependency = shorten(self.named_requirement().unwrap_or("one of them"), 120);
                Failure::new(
                    Status::InstallFailed,
                    format!("the npm registry lacks a dependency: {dependency}"),
                )
            }
            "EALLOWGIT" | "EALLOWREMOTE" | "EALLOWFILE" | "EALLOWDIRECTORY" | "ENOGIT" => {
                non_registry_source()
            }
            "EBADENGINE" => Failure::new(
                Status::RuntimeTooOld,
                format!("it does not accept {}", task.runtime.label()),
            ),
            "E401" | "E403" | "EBADPLATFORM" | "ERESOLVE" | "EUNSUPPORTEDPROTOCOL" | "ENOSPC" => {
                Failure::new(Status::InstallFailed, general_advice)
            }
            _ => Failure::transient(Status::InstallFailed, general_advice),
        }
    }

    fn is_about(&self, package: &str) -> bool {
        let mentions = [
            format!("'{package}@"),
            format!("for {package}@"),
            format!("available for {package}\""),
        ];
        mentions.iter().any(|text| self.message.contains(text))
    }

    /// The message's first word of the form `name@range`.
    fn named_requirement(&self) -> Option<&str> {
        let word = self.message.split([' ', '\'']).find(|word| {
            // An `@` at the very start only begins a scope.
            let has_range = word.rfind('@').is_some_and(|index| index > 0);
            has_range && !word.contains("://")
        })?;
        Some(word.trim_end_matches(['"', '.']))
    }
}

pub fn non_registry_source() -> Failure {
    Failure::new(
        Status::InstallFailed,
        "it depends on a git, URL or folder source, which could run code as it installs",
    )
}
