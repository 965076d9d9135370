//! The sentence that says whether a version step is large enough.

use crate::review::VersionStep;
use crate::text::{label, version_label};
use crate::upgrade::{BumpCheck, BumpFinding, BumpVerdict};

pub fn sentence(server: &str, check: &BumpCheck) -> String {
    let server = label(server);
    let old = check.from_version.as_deref().map(version_label);
    let new = check.version.as_deref().map(version_label);
    let due = format!("the changes to {server} call for a {} step", check.required);
    let unknown = |version: &Option<String>, side: &str, option: &str| {
        let problem = match version {
            Some(version) => format!("{version} is not a version number"),
            None => format!("the {side} side's version is unknown"),
        };
        format!("Not checked: {due}, but {problem}. Give the version with {option}.")
    };
    let from = old.as_deref().unwrap_or_default();
    let to = new.as_deref().unwrap_or_default();
    match check.reason {
        BumpFinding::NoStepDue => format!("No version step is due for {server}."),
        BumpFinding::Compared => compared(check, &due, from, to),
        BumpFinding::CalendarVersion => format!(
            "Any newer version will do: {due}, but {to} is a calendar version, which makes no promise."
        ),
        BumpFinding::FromPreRelease => format!(
            "Any newer version will do: {due}, but {from} is a pre-release, which makes no promise."
        ),
        BumpFinding::OldVersionUnknown => unknown(&old, "first", "--old-version"),
        BumpFinding::NewVersionUnknown => unknown(&new, "second", "--new-version"),
        BumpFinding::NewVersionIsLower => format!(
            "Not checked: {due}, but {to} is lower than {from}. Put the older side first, or give the version with --new-version."
        ),
    }
}

fn compared(check: &BumpCheck, due: &str, from: &str, to: &str) -> String {
    let is_before_one = from.trim_start_matches('v').starts_with("0.");
    let step = match check.declared {
        _ if from == to => format!("the version is still {to}"),
        None | Some(VersionStep::None) => format!("{from} → {to} raises no number"),
        Some(step) if is_before_one => {
            format!("before version 1, {from} → {to} counts as a {step} step")
        }
        Some(step) => format!("{from} → {to} is a {step} step"),
    };
    if check.verdict == BumpVerdict::Enough {
        return format!("The version will do: {due}, and {step}.");
    }
    match &check.suggested {
        Some(version) => format!("Failed: {due}, but {step}. Release it as {version}."),
        None => format!("Failed: {due}, but {step}. Give it a newer version."),
    }
}
