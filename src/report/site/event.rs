//! One event in a server's history: a row that says what happened, and opens to show each change.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::edit;
use super::fragments::{
    explained_cause, explained_impact, explained_status, impact_badges, long_text, permalink,
    short_text, source_tag,
};
use super::paths::{event_address, event_anchor};
use super::terms;
use crate::analysis::counts::{distinct_causes, edits_by_op};
use crate::analysis::{EventChange, ServerEvent, ServerEventKind};
use crate::dataset::files::{PastOutcome, Release};
use crate::drift::{FailOn, Op};
use crate::history::{PastRevision, Revision, RevisionKind};
use crate::report::backfill::moved_dependencies;
use crate::report::change::versions_of;
use crate::report::numbers::thousands_of;
use crate::report::review::{ReviewLayout, VerdictLine};
use crate::review::{Review, ServerChanges};

/// Further changes get only a line each, which leads to the definition's own history.
const MAX_EDITS_IN_FULL: usize = 100;
const MAX_EDITS_IN_FEED: usize = 10;
const MAX_NAMES_IN_ROW: usize = 3;

/// Whether an event's changes are visible when the page loads.
#[derive(Clone, Copy, PartialEq)]
pub enum Disclosure {
    Open,
    Closed,
}

/// `0.0.41 → 0.0.42`, or one version where it did not move, or nothing.
pub fn versions(revision: &Revision) -> String {
    let versions: Vec<String> = versions_of(revision).into_iter().map(short_text).collect();
    versions.join(" → ")
}

/// `1 added, 2 modified`.
pub fn edit_counts(revision: &Revision) -> String {
    let counts: Vec<String> = edits_by_op(revision)
        .into_iter()
        .map(|(op, count)| format!("{count} {}", op.as_str()))
        .collect();
    counts.join(", ")
}

/// `release, config (not drift)`.
fn causes(revision: &Revision) -> String {
    let mut names = Vec::new();
    for cause in distinct_causes(revision) {
        if cause.counts_as_drift() {
            names.push(cause.to_string());
        } else {
            names.push(format!("{cause} (not drift)"));
        }
    }
    names.join(", ")
}

/// The most serious come first. What a server arrived with is no change, so it has no grade.
fn ordered_changes(event: &ServerEvent) -> Vec<EventChange<'_>> {
    let mut changes = event.changes();
    if !event.is_arrival() {
        changes.sort_by_key(|change| {
            let recorded = &change.edit.recorded;
            (recorded.impacts.most_serious(), Reverse(recorded.severity))
        });
    }
    changes
}

/// `1 removed: read; 5 modified: write, list, find and 2 more`, the most serious first.
pub fn changed_names(event: &ServerEvent) -> Markup {
    let mut groups: Vec<(Op, Vec<&str>)> = Vec::new();
    for change in ordered_changes(event) {
        let recorded = &change.edit.recorded;
        match groups.iter_mut().find(|(op, _)| *op == recorded.op) {
            Some((_, names)) => names.push(&recorded.name),
            None => groups.push((recorded.op, vec![&recorded.name])),
        }
    }
    html! {
        @for (position, (op, names)) in groups.iter().enumerate() {
            @if position > 0 { "; " }
            (names.len()) " " (op.as_str()) ": "
            @for (index, name) in names.iter().take(MAX_NAMES_IN_ROW).enumerate() {
                @if index > 0 { ", " }
                code { (short_text(name)) }
            }
            @if names.len() > MAX_NAMES_IN_ROW { " and " (names.len() - MAX_NAMES_IN_ROW) " more" }
        }
    }
}

/// The cause, unless the row is a reconstructed release and so says it already, and why the event
/// is in no count.
pub fn remarks(event: &ServerEvent) -> Markup {
    let is_past_release = matches!(event.kind, ServerEventKind::PastRelease { .. });
    html! {
        @if event.has_changes() && !is_past_release {
            span.soft { "cause: " (causes(&event.revision)) }
        }
        @match event.revision.past {
            Some(PastRevision::Side) => span.soft { "a side release, not counted" },
            Some(PastRevision::Uncompared) => span.soft { "across a gap, not counted" },
            _ => {}
        }
    }
}

pub fn section(event: &ServerEvent, disclosure: Disclosure) -> Markup {
    let revision = &event.revision;
    let anchor = event_anchor(event);
    let subject = format!("{} {}", revision.date, versions(revision));
    let summary = html! {
        time { (revision.date) }
        (source_tag(event.is_reconstructed()))
        b { (versions(revision)) }
        (what_happened(event))
    };
    html! {
        div.step.past[event.is_reconstructed()] {
            @if revision.edits.is_empty() {
                p.summary id=(anchor) { (summary) }
            } @else {
                details id=(anchor) open[disclosure == Disclosure::Open] {
                    summary.summary { (summary) }
                    @if event.has_changes() { (introduction(event)) }
                    @for (index, change) in ordered_changes(event).into_iter().enumerate() {
                        (edit::section(change, index < MAX_EDITS_IN_FULL))
                    }
                }
            }
            (permalink(&event_address(event), subject.trim_end()))
        }
    }
}

pub fn feed_content(event: &ServerEvent) -> Markup {
    let changes = ordered_changes(event);
    let left_out = changes.len().saturating_sub(MAX_EDITS_IN_FEED);
    html! {
        p { "Cause: " (causes(&event.revision)) }
        @for change in changes.iter().take(MAX_EDITS_IN_FEED) { (edit::in_feed(change.edit)) }
        @if left_out > 0 { p { "And " (left_out) " more, which the page shows." } }
    }
}

fn what_happened(event: &ServerEvent) -> Markup {
    let revision = &event.revision;
    if let ServerEventKind::FailedRelease(release) = &event.kind {
        return failure(release);
    }
    let definitions = thousands_of(revision.edits.len(), "definition");
    match revision.occasion {
        RevisionKind::Arrival if revision.is_reconstructed() => {
            html! { span { "the earliest that started, with " (definitions) } }
        }
        RevisionKind::Arrival => html! { span { "first seen, with " (definitions) } },
        RevisionKind::Return => html! {
            span { "back on the list, and meanwhile (not drift) " (changed_names(event)) }
        },
        RevisionKind::Change if revision.edits.is_empty() => html! {
            span.soft { "no definition changed" }
            (remarks(event))
        },
        RevisionKind::Change => html! {
            span { (impact_badges(&event.impacts())) }
            span { (changed_names(event)) }
            (remarks(event))
        },
    }
}

fn failure(release: &Release) -> Markup {
    html! {
        span {
            @if release.outcome() == PastOutcome::Unavailable {
                "would not start: "
            } @else {
                "could not be reconstructed: "
            }
            (explained_status(release.fetch_status))
        }
        @if let Some(detail) = &release.fetch_detail { span.soft { (long_text(detail)) } }
    }
}

/// The verdict on all of an event's changes, and what else a reader should know of them.
fn introduction(event: &ServerEvent) -> Markup {
    let revision = &event.revision;
    let layout = ServerChanges::of_revision(revision)
        .map(|changes| ReviewLayout::new(&Review::new(&[changes], &FailOn::default())));
    html! {
        div.introduction {
            @for line in layout.iter().flat_map(|layout| &layout.verdicts) {
                p { (impacts_with_reasons(line)) }
            }
            p.soft { (circumstances(revision)) }
        }
    }
}

/// `breaking (search removed), text`, as in a terminal.
pub fn impacts_with_reasons(line: &VerdictLine) -> Markup {
    html! {
        @for (index, (impact, reason)) in line.impacts.iter().enumerate() {
            @if index > 0 { ", " }
            (explained_impact(*impact))
            @if let Some(reason) = reason { " (" (reason) ")" }
        }
    }
}

fn circumstances(revision: &Revision) -> Markup {
    if revision.occasion == RevisionKind::Return {
        return html! { "The server was off the list, so this is " (terms::word("not drift")) "." };
    }
    html! {
        @for cause in distinct_causes(revision).into_iter().filter(|it| !it.counts_as_drift()) {
            "A change with the cause " (explained_cause(cause, cause.to_string()))
            " is " (terms::word("not drift")) ". "
        }
        @match &revision.past {
            Some(PastRevision::Dependency(Some(attribution))) => {
                "What moved: " (moved_dependencies(attribution)) "."
            }
            Some(PastRevision::Side) => { "It is a " (terms::word("side release")) "." }
            Some(PastRevision::Uncompared) => {
                "A release between these two is missing here or would not start, "
                "and may have made these changes."
            }
            _ => {}
        }
    }
}
