//! Notices when a bare name does not get the release that is tagged `latest`. npm prefers an older
//! release to one that is deprecated, or whose `engines` leave out this Node.js or npm.

use nodejs_semver::{Range, Version};
use serde_json::Value;

use super::command::run_npm;
use crate::capture::{PassedOver, PassedOverReason};
use crate::package::manager::InstallTask;
use crate::package::tools::Executable;
use crate::text::shorten;

const MAX_QUOTED_CHARS: usize = 60;

/// The manifest of the release that is tagged `latest`, from npm's command line. Null if it fails.
pub async fn view(task: &InstallTask<'_>) -> Value {
    let tagged = format!("{}@latest", task.spec.main.name);
    let words = ["view".to_owned(), tagged];
    let report = run_npm(task, &words).await.unwrap_or_default();
    // The report may be wrapped in a list.
    report.get(0).unwrap_or(&report).clone()
}

/// `latest` is that manifest, and `taken` is the version that npm resolved.
pub fn passed_over(task: &InstallTask<'_>, latest: &Value, taken: &str) -> Option<PassedOver> {
    let version = latest["version"].as_str()?;
    if Version::parse(version).ok()? <= Version::parse(taken).ok()? {
        return None;
    }
    let requires =
        unmet_engine(latest, task.runtime).or_else(|| unmet_engine(latest, &task.installer));
    let is_deprecated = match &latest["deprecated"] {
        Value::String(message) => !message.is_empty(),
        other => other == true,
    };
    let reason = if requires.is_some() {
        PassedOverReason::Runtime
    } else if is_deprecated {
        PassedOverReason::Deprecated
    } else {
        // npm has no other reason but the user's date cut-off, which hides the release altogether.
        return None;
    };
    Some(PassedOver {
        version: shorten(version, MAX_QUOTED_CHARS).into_owned(),
        reason,
        requires,
    })
}

/// For example `node >=24`, if the manifest's `engines` leave out this program's version.
pub fn unmet_engine(manifest: &Value, engine: &Executable) -> Option<String> {
    let wanted = manifest["engines"][engine.name].as_str()?;
    let own_version = Version::parse(engine.version.to_string()).ok()?;
    if Range::parse(wanted).is_ok_and(|range| range.satisfies(&own_version)) {
        return None;
    }
    let wanted = shorten(wanted, MAX_QUOTED_CHARS);
    Some(format!("{} {wanted}", engine.name))
}
