//! One revision of a server's definitions: its edits, the reasons for their grades, and word diffs.

use std::cmp::Reverse;

use maud::{Markup, html};
use serde_json::{Map, Value};

use super::fragments::{as_words, impact_badges, long_text, short_text};
use crate::analysis::counts::{distinct_causes, distinct_impacts, edits_by_op, highest_severity};
use crate::dataset::files::RecordedChange;
use crate::drift::{Change, Diff, Span, word_diff};
use crate::history::{Edit, Revision, RevisionKind};
use crate::json::pointer;
use crate::report::change::{abridged, proof_sentence, reasons, versions_of};
use crate::report::numbers::thousands_of;
use crate::surface::Kind;
use crate::text::shorten;

// These bound what one server can add to a page. `driftlog log --format json` has everything.
const MAX_EDITS_IN_PAGE: usize = 100;
const MAX_EDITS_IN_FEED: usize = 10;
const MAX_PROOFS: usize = 5;
const MAX_FIELDS: usize = 25;
const MAX_CHARACTERS: usize = 4000;

/// Whether a revision's edits are visible when the page loads.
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
pub fn causes(revision: &Revision) -> String {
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

/// One line about the revision, which opens to show its edits.
pub fn section(revision: &Revision, anchor: &str, disclosure: Disclosure) -> Markup {
    let summary = html! {
        time { (revision.date) }
        b { (versions(revision)) }
        (what_happened(revision))
    };
    if revision.edits.is_empty() {
        return html! { div.step id=(anchor) { p.summary { (summary) } } };
    }
    html! {
        details.step id=(anchor) open[disclosure == Disclosure::Open] {
            summary.summary { (summary) }
            (edit_list(revision, MAX_EDITS_IN_PAGE))
        }
    }
}

pub fn feed_content(revision: &Revision) -> Markup {
    html! {
        p { "Cause: " (causes(revision)) }
        (edit_list(revision, MAX_EDITS_IN_FEED))
    }
}

fn what_happened(revision: &Revision) -> Markup {
    let definitions = thousands_of(revision.edits.len(), "definition");
    match revision.occasion {
        RevisionKind::Arrival if revision.is_reconstructed() => {
            html! { span { "the earliest that started, with " (definitions) } }
        }
        RevisionKind::Arrival => html! { span { "first seen, with " (definitions) } },
        RevisionKind::Return => html! {
            span { "back on the list: " (edit_counts(revision)) " meanwhile (not drift)" }
        },
        RevisionKind::Change => change_summary(revision),
    }
}

fn change_summary(revision: &Revision) -> Markup {
    let Some(severity) = highest_severity(revision) else {
        return html! { span.soft { "no definition changed" } };
    };
    html! {
        span { (impact_badges(&distinct_impacts(revision))) }
        span { (edit_counts(revision)) }
        span.soft { "severity: " (severity.as_str()) }
        @if !revision.is_reconstructed() { span.soft { "cause: " (causes(revision)) } }
    }
}

/// The most serious edits come first. What a server arrived with is no change, so it has no grade.
fn edit_list(revision: &Revision, limit: usize) -> Markup {
    let is_graded = revision.occasion != RevisionKind::Arrival;
    let mut edits: Vec<&Edit> = revision.edits.iter().collect();
    if is_graded {
        edits.sort_by_key(|edit| {
            let recorded = &edit.recorded;
            (recorded.impacts.most_serious(), Reverse(recorded.severity))
        });
    }
    let left_out = edits.len().saturating_sub(limit);
    html! {
        @for edit in edits.iter().take(limit) {
            div.edit {
                (edit_heading(&edit.recorded, is_graded))
                (edit_details(edit, is_graded))
            }
        }
        @if left_out > 0 {
            p.edit.soft { "And " (left_out) " more, which " code { "driftlog log" } " shows." }
        }
    }
}

fn edit_heading(recorded: &RecordedChange, is_graded: bool) -> Markup {
    let has_name = recorded.kind != Kind::Instructions;
    html! {
        p {
            @if is_graded { (impact_badges(&recorded.impacts)) }
            @if has_name { code.name { (short_text(&recorded.name)) } " " }
            span.soft {
                (as_words(recorded.kind.as_str()))
                @if is_graded { " " (recorded.op.as_str()) }
                @if let Some(old_name) = &recorded.was { " from " code { (short_text(old_name)) } }
                @if is_graded { ", severity " (recorded.severity.as_str()) }
            }
        }
    }
}

fn edit_details(edit: &Edit, is_graded: bool) -> Markup {
    let Some(change) = &edit.change else {
        let rules = short_text(&edit.recorded.rules.join(" "));
        return html! { p.soft { (rules) ". Only hashes of the earlier text were kept." } };
    };
    if !is_graded {
        return description(change);
    }
    html! {
        ul.reasons { @for reason in reasons(change) { li { (long_text(&reason)) } } }
        @for proof in proofs(change) { p.proof { (long_text(&proof)) } }
        (word_diffs(change))
    }
}

/// Why the change breaks, each sentence once.
fn proofs(change: &Change) -> Vec<String> {
    let mut sentences = Vec::new();
    for proof in change.hits.iter().filter_map(|hit| hit.proof.as_ref()) {
        let sentence = proof_sentence(&change.name, proof);
        if !sentences.contains(&sentence) && sentences.len() < MAX_PROOFS {
            sentences.push(sentence);
        }
    }
    sentences
}

/// The description of a new definition. For instructions, that is their whole text.
fn description(change: &Change) -> Markup {
    let Some(item) = &change.after else {
        return html! {};
    };
    let definition = item.definition();
    let text = definition.as_str().or(definition["description"].as_str());
    html! { @if let Some(text) = text { pre { (bounded_text(text)) } } }
}

fn bounded_text(text: &str) -> String {
    long_text(&shorten(text, MAX_CHARACTERS))
}

/// One field of a definition, before and after a change.
struct ChangedField<'a> {
    /// A JSON Pointer.
    path: String,
    before: Option<&'a Value>,
    after: Option<&'a Value>,
}

fn word_diffs(change: &Change) -> Markup {
    let fields: Vec<ChangedField> = change.diffs.iter().flat_map(changed_fields).collect();
    let left_out = fields.len().saturating_sub(MAX_FIELDS);
    html! {
        @for field in fields.iter().take(MAX_FIELDS) {
            @if !field.path.is_empty() { p.path { code { (short_text(&field.path)) } } }
            pre { @for span in spans(field) { (marked_span(&span)) } }
        }
        @if left_out > 0 { p.soft { "And " (thousands_of(left_out, "more place")) "." } }
    }
}

/// A definition that was added or removed as a whole is split up, since it reads better field by
/// field than as one run of JSON.
fn changed_fields(diff: &Diff) -> Vec<ChangedField<'_>> {
    let Some(definition) = whole_definition(diff) else {
        return vec![ChangedField {
            path: diff.path.clone(),
            before: diff.before.as_ref(),
            after: diff.after.as_ref(),
        }];
    };
    let is_added = diff.after.is_some();
    let mut fields = Vec::new();
    for (key, value) in definition {
        // The name is in the edit's heading.
        if key != "name" {
            fields.push(ChangedField {
                path: pointer("", key),
                before: (!is_added).then_some(value),
                after: is_added.then_some(value),
            });
        }
    }
    fields
}

/// The definition, if the diff adds or removes all of it.
fn whole_definition(diff: &Diff) -> Option<&Map<String, Value>> {
    if !diff.path.is_empty() {
        return None;
    }
    match (&diff.before, &diff.after) {
        (Some(value), None) | (None, Some(value)) => value.as_object(),
        _ => None,
    }
}

fn spans(field: &ChangedField) -> Vec<Span> {
    match (field.before, field.after) {
        (Some(Value::String(before)), Some(Value::String(after))) => word_diff(before, after),
        // Both are written as JSON, so that the string "1" differs from the number.
        (Some(before), Some(after)) => vec![
            Span::Removed(before.to_string()),
            Span::Added(after.to_string()),
        ],
        (Some(before), None) => vec![Span::Removed(unquoted(before))],
        (None, Some(after)) => vec![Span::Added(unquoted(after))],
        (None, None) => Vec::new(),
    }
}

/// An empty string keeps its quotes, or there would be nothing to see.
fn unquoted(value: &Value) -> String {
    match value {
        Value::String(text) if !text.is_empty() => text.clone(),
        other => other.to_string(),
    }
}

fn marked_span(span: &Span) -> Markup {
    match span {
        Span::Same(text) => html! { span { (long_text(&abridged(text))) } },
        Span::Removed(text) => html! { del { (bounded_text(text)) } },
        Span::Added(text) => html! { ins { (bounded_text(text)) } },
    }
}
