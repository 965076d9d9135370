//! One change, as JSON and as a word diff.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::Value;

use crate::drift::{Cause, Change, Diff, Op, Severity, Span, word_diff};
use crate::surface::Kind;
use crate::text::{inert, label, shorten};

/// Text is for reading; JSON has every place in full.
const MAX_PLACES: usize = 40;
const MAX_CHARACTERS: usize = 4000;
const MAX_HITS: usize = 12;
const CONTEXT_CHARACTERS: usize = 160;

#[derive(Serialize)]
pub struct ChangeJson<'a> {
    server: &'a str,
    kind: Kind,
    name: &'a str,
    tool: Option<&'a str>,
    op: Op,
    #[serde(skip_serializing_if = "Option::is_none")]
    was: Option<&'a str>,
    severity: Severity,
    rule: &'static str,
    rules: Vec<&'static str>,
    cause: Option<Cause>,
    reasons: Vec<Reason<'a>>,
    diffs: &'a [Diff],
}

#[derive(Serialize)]
struct Reason<'a> {
    rule: &'static str,
    path: &'a str,
    detail: &'a str,
}

impl<'a> ChangeJson<'a> {
    pub fn new(server: &'a str, change: &'a Change, cause: Option<Cause>) -> Self {
        Self {
            server,
            kind: change.kind,
            name: &change.name,
            tool: (change.kind == Kind::Tool).then_some(&change.name),
            op: change.op,
            was: change.was.as_deref(),
            severity: change.severity(),
            rule: change.rule().id,
            rules: change.rules(),
            cause,
            reasons: change
                .hits
                .iter()
                .map(|hit| Reason {
                    rule: hit.rule.id,
                    path: &hit.path,
                    detail: &hit.detail,
                })
                .collect(),
            diffs: &change.diffs,
        }
    }
}

/// `playwright/browser_click modified`, inert.
pub fn headline(server: &str, kind: Kind, name: &str, op: Op, was: Option<&str>) -> String {
    let (server, from) = (
        label(server),
        was.map(|was| format!(" from {}", label(was)))
            .unwrap_or_default(),
    );
    match kind {
        Kind::Instructions => format!("{server} instructions {}", op.as_str()),
        Kind::Tool => format!("{server}/{} {}{from}", label(name), op.as_str()),
        _ => format!(
            "{server}/{} {} {}{from}",
            label(name),
            kind.as_str(),
            op.as_str()
        ),
    }
}

pub fn headline_of(server: &str, change: &Change) -> String {
    headline(
        server,
        change.kind,
        &change.name,
        change.op,
        change.was.as_deref(),
    )
}

/// Each rule that fired, with its reason, inert.
pub fn reasons(change: &Change) -> Vec<String> {
    let mut lines: Vec<String> = change
        .hits
        .iter()
        .take(MAX_HITS)
        .map(|hit| format!("{} {}: {}", hit.rule.id, hit.rule.name, hit.detail))
        .collect();
    lines.extend(
        (change.hits.len() > MAX_HITS)
            .then(|| format!("and {} more", change.hits.len() - MAX_HITS)),
    );
    lines
}

/// Each place that differs, as its path and a word diff. Every string is inert.
pub fn places(change: &Change) -> Vec<(String, Vec<Span>)> {
    let spelled = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let shown = |text: &str| inert(&shorten(text, MAX_CHARACTERS));
    let place = |diff: &Diff| {
        let spans = match (&diff.before, &diff.after) {
            (Some(Value::String(before)), Some(Value::String(after))) => word_diff(before, after),
            (before, after) => {
                let removed = before.iter().map(|value| Span::Removed(spelled(value)));
                removed
                    .chain(after.iter().map(|value| Span::Added(spelled(value))))
                    .collect()
            }
        };
        let spans = spans.iter().map(|span| match span {
            Span::Same(text) => Span::Same(inert(&abridged(text))),
            Span::Removed(text) => Span::Removed(shown(text)),
            Span::Added(text) => Span::Added(shown(text)),
        });
        (
            if diff.path.is_empty() {
                "(whole)".to_owned()
            } else {
                inert(&shorten(&diff.path, 200))
            },
            spans.collect(),
        )
    };
    let mut places: Vec<_> = change.diffs.iter().take(MAX_PLACES).map(place).collect();
    if let more @ 1.. = change.diffs.len().saturating_sub(MAX_PLACES) {
        places.push((format!("and {more} more places"), Vec::new()));
    }
    places
}

/// Unchanged text, without the middle of a long stretch.
pub fn abridged(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    match characters
        .len()
        .checked_sub(CONTEXT_CHARACTERS)
        .filter(|tail| *tail > CONTEXT_CHARACTERS + 20)
    {
        Some(tail) => format!(
            "{} … {}",
            String::from_iter(&characters[..CONTEXT_CHARACTERS]),
            String::from_iter(&characters[tail..])
        ),
        None => text.to_owned(),
    }
}

/// In `git diff --word-diff`'s marks, so that it reads without colour too.
pub fn marked(spans: &[Span], coloured: bool) -> String {
    let style = |colour: AnsiColor| {
        if coloured {
            colour.on_default()
        } else {
            Style::new()
        }
    };
    let (red, green) = (style(AnsiColor::Red), style(AnsiColor::Green));
    let mark = |span: &Span| match span {
        Span::Same(text) => text.clone(),
        Span::Removed(text) => format!("{red}[-{text}-]{red:#}"),
        Span::Added(text) => format!("{green}{{+{text}+}}{green:#}"),
    };
    // Text that ends in `##` and the mark after it would together be a workflow command.
    let line = spans.iter().map(mark).fold(String::new(), |line, next| {
        if line.ends_with("##") {
            format!("{line} {next}")
        } else {
            line + &next
        }
    });
    line.replace("##[", "## [")
}

pub fn severity_style(severity: Severity) -> Style {
    match severity {
        Severity::Critical | Severity::High => AnsiColor::Red.on_default().bold(),
        Severity::Medium => AnsiColor::Yellow.on_default().bold(),
        Severity::Low | Severity::Info => Style::new().bold(),
    }
}

/// The reasons and the places, for a terminal.
pub fn write_details(out: &mut String, change: &Change) {
    let dim = Style::new().dimmed();
    for reason in reasons(change) {
        let _ = writeln!(out, "    {reason}");
    }
    for (path, spans) in places(change) {
        let _ = writeln!(out, "    {dim}{path}{dim:#}  {}", marked(&spans, true));
    }
}
