//! A server's text and its word diffs: abridged between words, and in a page also in full.

use maud::{Markup, html};
use serde_json::{Map, Value};

use super::fragments::{long_text, short_text};
use crate::drift::{Change, Diff, Span, word_diff};
use crate::json::pointer;
use crate::report::change::{abridged, first_words};
use crate::report::numbers::thousands_of;

/// What is shown at first, and all that a feed has.
const SHOWN_FIELDS: usize = 25;
const SHOWN_CHARACTERS: usize = 1500;
// These bound what one change can add to a page. The server's JSON file has everything.
const MAX_FIELDS: usize = 500;
const MAX_CHARACTERS: usize = 100_000;

/// A feed reader cannot be relied on to open anything, so a feed gets only the abridged form.
#[derive(Clone, Copy, PartialEq)]
pub enum SiteMedium {
    Page,
    Feed,
}

/// A text that has no marks.
pub fn plain(text: &str) -> Markup {
    let shown = |limit| html! { (long_text(&start_of(text, limit))) };
    expandable(shown(SHOWN_CHARACTERS), shown(MAX_CHARACTERS))
}

/// All of a text, for a place that the reader has to open anyway.
pub fn whole(text: &str) -> Markup {
    html! { pre { (long_text(&start_of(text, MAX_CHARACTERS))) } }
}

pub fn start_of(text: &str, limit: usize) -> String {
    match first_words(text, limit) {
        start if start.len() < text.len() => format!("{start} …"),
        all => all.to_owned(),
    }
}

/// A span's text, after `-` if it was removed, `+` if it was added, and a space otherwise.
pub fn marked_text(span: &Span) -> String {
    match span {
        Span::Same(text) => format!(" {text}"),
        Span::Removed(text) => format!("-{text}"),
        Span::Added(text) => format!("+{text}"),
    }
}

fn expandable(short: Markup, full: Markup) -> Markup {
    if short.0 == full.0 {
        return html! { pre { (full) } };
    }
    html! {
        div.abridged {
            pre { (short) }
            details { summary { "The whole text" } pre { (full) } }
        }
    }
}

/// One field of a definition, before and after a change.
pub struct ChangedField<'a> {
    /// A JSON Pointer.
    pub path: String,
    before: Option<&'a Value>,
    after: Option<&'a Value>,
}

pub fn changed_fields(change: &Change) -> Vec<ChangedField<'_>> {
    change.diffs.iter().flat_map(fields_of_diff).collect()
}

pub fn word_diffs(change: &Change, medium: SiteMedium) -> Markup {
    let fields = changed_fields(change);
    let (shown, others) = fields.split_at(fields.len().min(SHOWN_FIELDS));
    let more = format!("And {}", thousands_of(others.len(), "more place"));
    html! {
        @for field in shown { (field_diff(field, medium)) }
        @if !others.is_empty() && medium == SiteMedium::Feed {
            p { (more) "." }
        } @else if !others.is_empty() {
            details {
                summary { (more) }
                @for field in others.iter().take(MAX_FIELDS) { (field_diff(field, medium)) }
                @if others.len() > MAX_FIELDS { p.soft { "The server's JSON file has the rest." } }
            }
        }
    }
}

fn field_diff(field: &ChangedField, medium: SiteMedium) -> Markup {
    let spans = spans(field);
    let short = marked(&spans, abridged, SHOWN_CHARACTERS);
    let in_full = |text: &str| start_of(text, MAX_CHARACTERS);
    html! {
        @if !field.path.is_empty() { p.path { code { (short_text(&field.path)) } } }
        @match medium {
            SiteMedium::Page => (expandable(short, marked(&spans, in_full, MAX_CHARACTERS))),
            SiteMedium::Feed => pre { (short) },
        }
    }
}

/// `limit` is for each stretch of text that was removed or added.
fn marked(spans: &[Span], unchanged: impl Fn(&str) -> String, limit: usize) -> Markup {
    html! {
        @for span in spans {
            @match span {
                Span::Same(text) => span { (long_text(&unchanged(text))) },
                Span::Removed(text) => del { (long_text(&start_of(text, limit))) },
                Span::Added(text) => ins { (long_text(&start_of(text, limit))) },
            }
        }
    }
}

/// A definition that was added or removed as a whole is split up, since it reads better field by
/// field than as one run of JSON.
fn fields_of_diff(diff: &Diff) -> Vec<ChangedField<'_>> {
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

pub fn spans(field: &ChangedField) -> Vec<Span> {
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
