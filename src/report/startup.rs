//! The words for what a server does as it starts. All that is returned here is inert.

use crate::drift::startup_grade;
use crate::startup::{ComparedStartup, Startup, StartupChange, StartupGap, StartupKind};
use crate::text::{inert, shorten};

const MAX_LIST_CHARACTERS: usize = 2_000;

pub fn kind_title(kind: StartupKind) -> &'static str {
    match kind {
        StartupKind::File => "credential files",
        StartupKind::Host => "hosts",
        StartupKind::InstallScript => "install scripts",
    }
}

/// The names in one list, or `none`, or `not observed`.
pub fn list_of(startup: &Startup, kind: StartupKind) -> String {
    match startup.names(kind) {
        None => "not observed".to_owned(),
        Some(names) if names.is_empty() => "none".to_owned(),
        Some(names) => joined(names.iter().map(String::as_str)),
    }
}

pub fn gap_reason(gap: StartupGap) -> &'static str {
    match gap {
        StartupGap::Hosted => "it is hosted",
        StartupGap::NoSandbox => "it ran without the sandbox",
        StartupGap::Network => "it is given the network",
        StartupGap::NotStarted => "it did not start",
        StartupGap::Unavailable => "the monitor does not work on the machine",
        StartupGap::OtherHome => "it has a HOME of its own",
        StartupGap::CutShort => "it ended before it listed its tools",
    }
}

/// `credential files: ~/.netrc; hosts: none; install scripts: not observed`.
pub fn overview(startup: &Startup) -> String {
    let mut text = "not observed".to_owned();
    let is_observed = |kind: &StartupKind| startup.names(*kind).is_some();
    if StartupKind::ALL.iter().any(is_observed) {
        let part = |kind| format!("{}: {}", kind_title(kind), list_of(startup, kind));
        text = StartupKind::ALL.map(part).join("; ");
    }
    if let Some(gap) = startup.gap {
        text += &format!(" ({})", gap_reason(gap));
    }
    text
}

/// Says so where the hosts or the files of a side are not known. A local program has no scripts to
/// compare, which needs no saying.
pub fn comparison_gaps(compared: &ComparedStartup) -> Option<String> {
    for (side, startup) in [("first", &compared.before), ("second", &compared.after)] {
        let extent = match (&startup.hosts, &startup.files) {
            (None, None) => "not observed",
            _ if startup.gap.is_some() => "only partly observed",
            _ => continue,
        };
        let reason = startup.gap.map_or("none is stored for it", gap_reason);
        return Some(format!(
            "The {side} side's start-up was {extent}: {reason}."
        ));
    }
    None
}

/// `now opens ~/.aws/credentials (suspicious, DRIFT-037)`: a phrase for each of one server's files,
/// one for its hosts, and one for its scripts. `excuse` gives the reason of a file's exception.
pub fn change_phrases(
    changes: &[StartupChange],
    excuse: impl Fn(&StartupChange) -> Option<String>,
) -> Vec<String> {
    let mut phrases = Vec::new();
    for change in changes {
        let Some(grade) = startup_grade(change) else {
            continue;
        };
        let mut remark = format!("{}, {}", grade.impact, grade.rule.id);
        if let Some(reason) = excuse(change) {
            remark += &format!(", excepted: {reason}");
        }
        phrases.push(inert(&format!("now opens {} ({remark})", change.name)));
    }
    for (kind, opening) in [
        (StartupKind::Host, "now reaches for"),
        (StartupKind::InstallScript, "new install script in"),
    ] {
        let of_kind = changes.iter().filter(|change| change.kind == kind);
        let names = joined(of_kind.map(|change| change.name.as_str()));
        if !names.is_empty() {
            phrases.push(format!("{opening} {names}"));
        }
    }
    phrases
}

fn joined<'n>(names: impl Iterator<Item = &'n str>) -> String {
    let names: Vec<&str> = names.collect();
    inert(&shorten(&names.join(", "), MAX_LIST_CHARACTERS))
}
