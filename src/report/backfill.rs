//! The result of `backfill`, for a terminal.

use std::fmt::Write;

use super::numbers::{impact_counts, out_of, thousands, thousands_of};
use crate::analysis::coverage::{DayCoverage, PastEvent, PastEventKind, ReleaseGaps};
use crate::analysis::releases::{BackfillSummary, PackageReleases};
use crate::analysis::stats::Share;
use crate::dataset::files::{Attribution, DependencyMove, PastOutcome, Release};
use crate::drift::Impacts;
use crate::text::{count, inert, label};

const MAX_NAMED_DEPENDENCIES: usize = 3;

impl BackfillSummary {
    pub fn text(&self) -> String {
        let mut out = String::new();
        for (name, package) in &self.servers {
            let _ = writeln!(out, "{}", label(name));
            write_package(&mut out, package);
        }

        let figures = &self.figures;
        let _ = writeln!(
            out,
            "\n{} of {} reconstructed; {} started.",
            count(figures.releases, "release"),
            count(self.servers.len(), "package"),
            figures.started
        );
        let steps = &figures.steps;
        out += &shares_line("All steps", &steps.changed, &steps.breaking);
        out += &shares_line(
            "Patch steps",
            &steps.patches_changed,
            &steps.patches_breaking,
        );
        if !steps.by_impact.is_empty() {
            let _ = writeln!(out, "Steps by impact: {}.", impact_counts(&steps.by_impact));
        }
        if let Some(days) = &self.days {
            let _ = writeln!(out, "{}.", coverage_in_words(days));
            out +=
                "`driftlog analyse --reconstructed` gives the rates of those that are committed.\n";
        }
        out
    }
}

/// Its releases and what happened between them, in one list.
fn write_package(out: &mut String, package: &PackageReleases) {
    let mut lines = Vec::new();
    for release in &package.releases {
        let mut outcome = release_outcome(release, package);
        if release.widened {
            outcome += " (with later dependencies)";
        }
        lines.push((release.published.date_naive(), &release.version, outcome));
    }
    for event in &package.events {
        lines.push((event.date, &event.version, event_in_words(event)));
    }
    lines.sort_by_key(|(date, ..)| *date);
    for (date, version, text) in lines {
        let _ = writeln!(out, "  {date}  {:<12} {text}", label(version));
    }
    if let Some(days) = &package.days {
        let _ = writeln!(out, "  {}", coverage_in_words(days));
    }
    if let Some(gaps) = package.gaps.as_ref().and_then(gaps_in_words) {
        let _ = writeln!(out, "  {gaps}");
    }
}

fn release_outcome(release: &Release, package: &PackageReleases) -> String {
    if let Some(detail) = &release.fetch_detail {
        let failure = format!("{}: {}", release.fetch_status, inert(detail));
        if release.outcome() == PastOutcome::Inconclusive {
            return format!("could not be reconstructed; {failure}");
        }
        return failure;
    }
    if package.side_releases.contains(&release.version) {
        return "listed; a side release, which was never the latest".to_owned();
    }
    match package.steps.iter().find(|it| it.to == release.version) {
        Some(step) => changes_in_words(step.changes, &step.impacts),
        None => "listed; the release before it was not".to_owned(),
    }
}

fn changes_in_words(changes: usize, impacts: &Impacts) -> String {
    let changes = count(changes, "change");
    if impacts.is_empty() {
        changes
    } else {
        format!("{impacts} ({changes})")
    }
}

fn event_in_words(event: &PastEvent) -> String {
    let mut text = match event.kind {
        PastEventKind::Changed => {
            let changes = changes_in_words(event.changes, &event.impacts);
            // Without an attribution, the days before it are not known.
            let when = if event.attribution.is_some() {
                ""
            } else {
                ", by this date"
            };
            format!("with no release{when}: {changes}")
        }
        PastEventKind::Stopped => "stopped starting".to_owned(),
        PastEventKind::Resumed => "started again".to_owned(),
    };
    if let Some(attribution) = &event.attribution {
        text += &format!("; {}", moved_dependencies(attribution));
    }
    if let Some(detail) = &event.detail {
        text += &format!("; {}", inert(detail));
    }
    text
}

/// `zod-to-json-schema 3.24.6 -> 3.25.0, with zod 3.25.76 -> 4.1.12`.
pub fn moved_dependencies(attribution: &Attribution) -> String {
    let moved = list_moves(&attribution.moved);
    if attribution.moved.is_empty() {
        "no dependency moved".to_owned()
    } else if !attribution.confirmed {
        format!("unconfirmed, among {moved}")
    } else if attribution.along.is_empty() {
        moved
    } else {
        format!("{moved}, with {}", list_moves(&attribution.along))
    }
}

fn list_moves(moves: &[DependencyMove]) -> String {
    let (named, others) = moves.split_at(moves.len().min(MAX_NAMED_DEPENDENCIES));
    let named: Vec<String> = named.iter().map(ToString::to_string).collect();
    let mut text = named.join(", ");
    if !others.is_empty() {
        text += &format!(" and {} more", others.len());
    }
    text
}

pub fn coverage_in_words(days: &DayCoverage) -> String {
    let mut parts = Vec::new();
    for (number, state) in [
        (days.probed, "probed"),
        (days.inferred, "inferred"),
        (days.sampled, "sampled weekly"),
        (days.unavailable, "unavailable"),
        (days.inconclusive, "could not be reconstructed"),
        (days.pending, "not reconstructed yet"),
    ] {
        if number > 0 {
            parts.push(format!("{} {state}", thousands(number)));
        }
    }
    let total = thousands_of(days.days, "day");
    format!(
        "{total}, {} to {}: {}",
        days.from,
        days.until,
        parts.join(", ")
    )
}

fn gaps_in_words(gaps: &ReleaseGaps) -> Option<String> {
    if gaps.missing > 0 {
        let missing = count(gaps.missing, "release");
        Some(format!(
            "the registry lacks at least {missing} from that time"
        ))
    } else if gaps.unmeasured > 0 {
        Some("its version numbers cannot show whether the registry lacks a release".to_owned())
    } else {
        None
    }
}

fn shares_line(title: &str, changed: &Share, breaking: &Share) -> String {
    format!(
        "{title}: {} changed a definition, and {} had a breaking change.\n",
        out_of(changed),
        out_of(breaking)
    )
}
