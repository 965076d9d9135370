//! A step in a server's text: its changes, why each was graded so, and word diffs.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use serde_json::Value;

use super::page::{badge, counted, name, prose, words};
use crate::drift::{Change, Severity, Span, word_diff};
use crate::history::{Edit, Revision, RevisionKind};
use crate::json::pointer;
use crate::report::change::{abridged, reasons};
use crate::surface::Kind;
use crate::text::shorten;

// What one server can add to a page is bounded. `driftlog log --format json` has everything.
const MAX_EDITS: usize = 100;
const MAX_EDITS_IN_FEED: usize = 10;
const MAX_PLACES: usize = 25;
const MAX_CHARACTERS: usize = 4000;

/// `0.0.41 → 0.0.42`, one version where it did not move, or nothing.
pub fn versions(revision: &Revision) -> String {
    let from = revision
        .from_version
        .as_ref()
        .filter(|_| revision.from_version != revision.version);
    from.into_iter()
        .chain(&revision.version)
        .map(|version| name(version))
        .collect::<Vec<_>>()
        .join(" → ")
}

/// `1 added, 2 modified`.
pub fn tally(edits: &[Edit]) -> String {
    let mut by_op = BTreeMap::<_, usize>::new();
    edits
        .iter()
        .for_each(|edit| *by_op.entry(edit.recorded.op).or_default() += 1);
    by_op
        .iter()
        .map(|(op, count)| format!("{count} {}", op.as_str()))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn worst(revision: &Revision) -> Option<Severity> {
    revision
        .edits
        .iter()
        .map(|edit| edit.recorded.severity)
        .max()
}

pub fn causes(revision: &Revision) -> String {
    let causes: BTreeSet<_> = revision
        .edits
        .iter()
        .map(|edit| edit.recorded.cause)
        .collect();
    let named = causes.iter().map(|cause| {
        format!(
            "{cause}{}",
            if cause.counts_as_drift() {
                ""
            } else {
                " (not drift)"
            }
        )
    });
    named.collect::<Vec<_>>().join(", ")
}

pub fn step(revision: &Revision, anchor: &str, is_open: bool) -> Markup {
    let summary = html! {
        time { (revision.date) }
        b { (versions(revision)) }
        @match revision.occasion {
            RevisionKind::Arrival if revision.reconstructed => span {
                "the earliest that started, with " (counted(revision.edits.len(), "definition"))
            },
            RevisionKind::Arrival => span { "first seen, with " (counted(revision.edits.len(), "definition")) },
            RevisionKind::Return => span { "back on the list: " (tally(&revision.edits)) " meanwhile (not drift)" },
            RevisionKind::Change => {
                @if let Some(severity) = worst(revision) {
                    span { (tally(&revision.edits)) }
                    (badge(severity))
                    @if !revision.reconstructed { span.soft { "cause: " (causes(revision)) } }
                } @else {
                    span.soft { "no definition changed" }
                }
            }
        }
    };
    html! {
        @if revision.edits.is_empty() {
            div.step id=(anchor) { p.summary { (summary) } }
        } @else {
            details.step id=(anchor) open[is_open] { summary.summary { (summary) } (edits(revision, MAX_EDITS)) }
        }
    }
}

/// For a feed.
pub fn digest(revision: &Revision) -> Markup {
    html! { p { "Cause: " (causes(revision)) } (edits(revision, MAX_EDITS_IN_FEED)) }
}

fn edits(revision: &Revision, limit: usize) -> Markup {
    let is_graded = revision.occasion != RevisionKind::Arrival;
    let mut edits: Vec<&Edit> = revision.edits.iter().collect();
    edits.sort_by_key(|edit| std::cmp::Reverse(is_graded.then_some(edit.recorded.severity)));
    html! {
        @for Edit { recorded, change } in edits.iter().take(limit) {
            div.edit {
                p {
                    @if is_graded { (badge(recorded.severity)) " " }
                    @if recorded.kind != Kind::Instructions { code.name { (name(&recorded.name)) } " " }
                    span.soft {
                        (words(recorded.kind.as_str()))
                        @if is_graded { " " (recorded.op.as_str()) }
                        @if let Some(was) = &recorded.was { " from " code { (name(was)) } }
                    }
                }
                @match change {
                    Some(change) if is_graded => {
                        ul.reasons { @for reason in reasons(change) { li { (prose(&reason)) } } }
                        (places(change))
                    }
                    Some(change) => (description(change)),
                    None => p.soft {
                        (name(&recorded.rules.join(" "))) ". Only hashes of the earlier text were kept."
                    },
                }
            }
        }
        @if edits.len() > limit {
            p.edit.soft { "And " (edits.len() - limit) " more, which " code { "driftlog log" } " shows." }
        }
    }
}

fn description(change: &Change) -> Markup {
    let definition = change
        .after
        .as_ref()
        .map(|item| item.definition())
        .unwrap_or_default();
    let text = definition.as_str().or(definition["description"].as_str());
    html! { @if let Some(text) = text { pre { (prose(&shorten(text, MAX_CHARACTERS))) } } }
}

fn places(change: &Change) -> Markup {
    let mut places = Vec::new();
    for diff in &change.diffs {
        match (&diff.before, &diff.after) {
            // A whole definition reads better field by field than as one run of JSON.
            (Some(Value::Object(fields)), None) | (None, Some(Value::Object(fields)))
                if diff.path.is_empty() =>
            {
                places.extend(fields.iter().filter(|(key, _)| *key != "name").map(
                    |(key, value)| {
                        (
                            pointer("", key),
                            diff.before.as_ref().and(Some(value)),
                            diff.after.as_ref().and(Some(value)),
                        )
                    },
                ));
            }
            (before, after) => places.push((diff.path.clone(), before.as_ref(), after.as_ref())),
        }
    }
    html! {
        @for (path, before, after) in places.iter().take(MAX_PLACES) {
            @if !path.is_empty() { p.path { code { (name(path)) } } }
            pre {
                @for span in spans(*before, *after) {
                    @match span {
                        Span::Same(text) => span { (prose(&abridged(&text))) },
                        Span::Removed(text) => del { (prose(&shorten(&text, MAX_CHARACTERS))) },
                        Span::Added(text) => ins { (prose(&shorten(&text, MAX_CHARACTERS))) },
                    }
                }
            }
        }
        @if places.len() > MAX_PLACES { p.soft { "And " (counted(places.len() - MAX_PLACES, "more place")) "." } }
    }
}

fn spans(before: Option<&Value>, after: Option<&Value>) -> Vec<Span> {
    // Where both sides are there, quotes tell the text "1" from the number.
    let spelled = |value: &Value| match value.as_str() {
        Some(text) if !text.is_empty() && before.xor(after).is_some() => text.to_owned(),
        _ => value.to_string(),
    };
    match (before, after) {
        (Some(Value::String(before)), Some(Value::String(after))) => word_diff(before, after),
        _ => before
            .map(spelled)
            .map(Span::Removed)
            .into_iter()
            .chain(after.map(spelled).map(Span::Added))
            .collect(),
    }
}
