//! The result of `outdated`.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use super::change::coloured_impact;
use crate::dataset::files::Versioned;
use crate::drift::Impacts;
use crate::json::pretty;
use crate::text::{count, inert, label, shorten, version_label};
use crate::upgrade::outdated::{
    FailedStart, OutdatedList, PinWarning, ServerAdvice, UpgradeGoal, UpgradeOption,
};
use crate::watchlist::pin::Unpinned;

const MAX_DETAIL_CHARACTERS: usize = 300;
/// A server with more releases than this that do not start has the rest in one line.
const MAX_DETAILED_RELEASES: usize = 2;
const HEADINGS: [&str; 5] = [
    "server",
    "pinned",
    "compatible",
    "latest",
    "impacts of the latest",
];

pub fn text(list: &OutdatedList) -> String {
    let mut paragraphs = vec![table(list)];
    let mut remarks = String::new();
    for (name, advice) in &list.pinned {
        let errors = advice
            .error
            .iter()
            .map(|error| format!("error: {}", inert(error)));
        for remark in errors.chain(warnings(advice)).chain(too_new(advice)) {
            let _ = writeln!(remarks, "{}: {remark}", label(name));
        }
    }
    paragraphs.extend([remarks, unpinned(list), next_step(list)]);
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n")
}

fn table(list: &OutdatedList) -> String {
    if list.pinned.is_empty() {
        return "No entry is pinned to a version.\n".to_owned();
    }
    let mut rows = vec![HEADINGS.map(str::to_owned)];
    for (name, advice) in &list.pinned {
        let latest = advice.latest.as_ref();
        rows.push([
            label(name),
            version_label(&advice.pin.version),
            compatible_cell(advice),
            latest.map_or("unknown".to_owned(), |latest| {
                version_label(&latest.version)
            }),
            impacts_cell(advice),
        ]);
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths = [0, 1, 2, 3].map(|column| width(column).unwrap_or(0));
    let mut out = String::new();
    for row in &rows {
        for (cell, width) in row.iter().zip(widths) {
            let _ = write!(out, "{cell:width$}  ");
        }
        let _ = writeln!(out, "{}", row[4]);
    }
    out
}

fn compatible_cell(advice: &ServerAdvice) -> String {
    let Some(compatible) = &advice.compatible else {
        let cell = if advice.error.is_some() {
            "unknown"
        } else {
            "none"
        };
        return cell.to_owned();
    };
    let version = version_label(&compatible.version);
    let is_latest = version_of(&advice.latest) == Some(&compatible.version);
    match &compatible.impacts {
        Some(impacts) if !impacts.is_empty() && !is_latest => format!("{version} ({impacts})"),
        _ => version,
    }
}

fn impacts_cell(advice: &ServerAdvice) -> String {
    let impacts = advice
        .latest
        .as_ref()
        .and_then(|latest| latest.impacts.as_ref());
    match impacts {
        None => "unknown".to_owned(),
        Some(_) if advice.move_for(UpgradeGoal::Latest).is_none() => "up to date".to_owned(),
        Some(impacts) if impacts.is_empty() => "no change".to_owned(),
        Some(impacts) => {
            let names: Vec<String> = impacts.iter().map(coloured_impact).collect();
            names.join(", ")
        }
    }
}

fn version_of(option: &Option<UpgradeOption>) -> Option<&str> {
    option.as_ref().map(|option| option.version.as_str())
}

fn warnings(advice: &ServerAdvice) -> Vec<String> {
    let pin = version_label(&advice.pin.version);
    let mut lines = Vec::new();
    let mut failed_releases = Vec::new();
    for warning in &advice.warnings {
        if let PinWarning::ReleaseDoesNotStart(version, _)
        | PinWarning::ReleaseNotTried(version, _) = warning
        {
            failed_releases.push(version_label(version));
            if failed_releases.len() > MAX_DETAILED_RELEASES {
                continue;
            }
        }
        lines.push(inert(&warning_sentence(&pin, warning)));
    }
    if failed_releases.len() > MAX_DETAILED_RELEASES {
        let others = failed_releases[MAX_DETAILED_RELEASES..].join(", ");
        lines.push(format!("there is no answer from {others} either"));
    }
    lines
}

fn warning_sentence(pin: &str, warning: &PinWarning) -> String {
    let why = |failure: &FailedStart| {
        let detail = shorten(&failure.detail, MAX_DETAIL_CHARACTERS);
        format!("{}: {detail}", failure.status)
    };
    match warning {
        PinWarning::PinDoesNotStart(failure) => {
            format!("the pinned {pin} does not start today ({})", why(failure))
        }
        PinWarning::PinNotTried(failure) => {
            format!("the pinned {pin} could not be tried ({})", why(failure))
        }
        PinWarning::DiffersFromBaseline(impacts, None) => {
            format!("the pinned {pin} serves something other than the baseline ({impacts})")
        }
        PinWarning::DiffersFromBaseline(impacts, Some(version)) => format!(
            "the pinned {pin} serves something other than the baseline, which has {} ({impacts})",
            version_label(version)
        ),
        PinWarning::DiffersFromItsDay(impacts) => format!(
            "the pinned {pin} serves something other than it did with the dependencies of its day ({impacts})"
        ),
        PinWarning::NothingToCompareWith => {
            format!("no answer of {pin} is known, so no release can be called compatible with it")
        }
        PinWarning::Deprecated { version, message } => {
            format!("{} is deprecated: {message}", version_label(version))
        }
        PinWarning::ReleaseDoesNotStart(version, failure) => {
            format!(
                "{} does not start ({})",
                version_label(version),
                why(failure)
            )
        }
        PinWarning::ReleaseNotTried(version, failure) => {
            format!(
                "{} could not be tried ({})",
                version_label(version),
                why(failure)
            )
        }
        PinWarning::ReleaseNotConfirmed(version) => format!(
            "{} could not be tried today, and is judged by its stored answer",
            version_label(version)
        ),
        PinWarning::OnlyStoredReleases => {
            "with --offline, only the releases that the dataset has are known".to_owned()
        }
        PinWarning::DigestHasNoOrder => {
            "a digest has no place among the versions, so only the highest tag was compared with it"
                .to_owned()
        }
    }
}

fn too_new(advice: &ServerAdvice) -> Option<String> {
    let newest = version_label(advice.too_new.first()?);
    Some(match advice.too_new.len() {
        1 => format!("--min-age leaves out {newest}"),
        many => format!(
            "--min-age leaves out {}, up to {newest}",
            count(many, "release")
        ),
    })
}

fn unpinned(list: &OutdatedList) -> String {
    let mut groups = BTreeMap::<(u8, &str), Vec<String>>::new();
    for (name, reason) in &list.unpinned {
        let name = label(name);
        let (heading, item) = match reason {
            Unpinned::Latest => ((0, "Not pinned"), name),
            Unpinned::Moving(range) => ((0, "Not pinned"), format!("{name} ({})", label(range))),
            Unpinned::Hosted => ((1, "Hosted, with no version to pin"), name),
            Unpinned::Local => ((2, "Run from this machine, with no version to pin"), name),
            Unpinned::Unusable(_) => ((3, "Not testable; `driftlog scan` says why"), name),
        };
        groups.entry(heading).or_default().push(item);
    }
    let mut out = String::new();
    for ((_, heading), names) in groups {
        let _ = writeln!(out, "{heading}: {}", names.join(", "));
    }
    out
}

/// The command that shows the first move that changes anything.
fn next_step(list: &OutdatedList) -> String {
    for (name, advice) in &list.pinned {
        if let Some(latest) = advice.move_for(UpgradeGoal::Latest)
            && latest
                .impacts
                .as_ref()
                .is_some_and(|impacts| !impacts.is_empty())
            && advice.written.is_none()
        {
            let sides =
                [&advice.pin.version, &latest.version].map(|version| format!("{name}@{version}"));
            let words = shlex::try_join(sides.iter().map(String::as_str)).unwrap_or_default();
            return format!("To review a move: driftlog diff {}\n", inert(&words));
        }
    }
    String::new()
}

#[derive(Serialize)]
struct OutdatedJson<'a> {
    servers: BTreeMap<&'a str, ServerAdviceJson<'a>>,
    unpinned: BTreeMap<&'a str, UnpinnedJson<'a>>,
}

#[derive(Serialize)]
struct ServerAdviceJson<'a> {
    pinned: &'a str,
    compatible: Option<&'a str>,
    latest: Option<&'a str>,
    impacts: Option<&'a Impacts>,
    compatible_impacts: Option<&'a Impacts>,
    too_new: &'a [String],
    warnings: Vec<PinWarningJson>,
    error: Option<&'a str>,
    written: Option<&'a str>,
}

#[derive(Serialize)]
struct PinWarningJson {
    kind: &'static str,
    text: String,
}

#[derive(Serialize)]
struct UnpinnedJson<'a> {
    reason: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<&'a str>,
}

pub fn json(list: &OutdatedList) -> String {
    let mut servers = BTreeMap::new();
    for (name, advice) in &list.pinned {
        servers.insert(name.as_str(), advice_json(advice));
    }
    let mut unpinned = BTreeMap::new();
    for (name, why) in &list.unpinned {
        let (reason, detail) = match why {
            Unpinned::Latest => ("latest", None),
            Unpinned::Moving(range) => ("range", Some(range.as_str())),
            Unpinned::Hosted => ("hosted", None),
            Unpinned::Local => ("local", None),
            Unpinned::Unusable(detail) => ("not_testable", Some(detail.as_str())),
        };
        unpinned.insert(name.as_str(), UnpinnedJson { reason, detail });
    }
    pretty(&Versioned::from(OutdatedJson { servers, unpinned }))
}

fn advice_json(advice: &ServerAdvice) -> ServerAdviceJson<'_> {
    let pin = version_label(&advice.pin.version);
    let warnings = advice.warnings.iter().map(|warning| PinWarningJson {
        kind: warning.into(),
        text: warning_sentence(&pin, warning),
    });
    let [latest, compatible] = [&advice.latest, &advice.compatible].map(Option::as_ref);
    ServerAdviceJson {
        pinned: &advice.pin.version,
        compatible: version_of(&advice.compatible),
        latest: version_of(&advice.latest),
        impacts: latest.and_then(|option| option.impacts.as_ref()),
        compatible_impacts: compatible.and_then(|option| option.impacts.as_ref()),
        too_new: &advice.too_new,
        warnings: warnings.collect(),
        error: advice.error.as_deref(),
        written: advice.written.as_deref(),
    }
}
