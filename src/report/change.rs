//! One change, as JSON and as a word diff.

use std::fmt::Write;
use std::ops::Not;

use anstyle::{AnsiColor, Style};
use maud::{Markup, html};
use serde::Serialize;
use serde_json::Value;

use crate::drift::{
    BreakProof, Cause, Change, Diff, Impact, Impacts, Op, Severity, Span, Witness, word_diff,
};
use crate::history::Revision;
use crate::review::DefinitionOutline;
use crate::surface::Kind;
use crate::text::{inert, label, shorten};

// These keep the text readable. The JSON has everything.
const MAX_DIFFS: usize = 40;
const MAX_CHARACTERS: usize = 4000;
const MAX_PATH_CHARACTERS: usize = 200;
const MAX_WITNESS_CHARACTERS: usize = 400;
const MAX_REASONS: usize = 12;
/// How much is kept at each end of a long stretch of unchanged text.
const CONTEXT_CHARACTERS: usize = 160;
/// Leaving out this many characters or fewer is not worth an ellipsis.
const TOO_FEW_TO_OMIT: usize = 20;
/// A longer run without a space is cut where the limit falls.
const MAX_WORD_CHARACTERS: usize = 40;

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
    impacts: Impacts,
    #[serde(skip_serializing_if = "Option::is_none")]
    witness: Option<&'a Witness>,
    cause: Option<Cause>,
    reasons: Vec<ReasonJson<'a>>,
    diffs: &'a [Diff],
}

#[derive(Serialize)]
struct ReasonJson<'a> {
    rule: &'static str,
    path: &'a str,
    detail: &'a str,
    impact: Impact,
    #[serde(flatten)]
    proof: ProofJson<'a>,
}

/// At most one of these is present.
#[derive(Default, Serialize)]
struct ProofJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    witness: Option<&'a Witness>,
    #[serde(skip_serializing_if = "Not::not")]
    silently_ignored: bool,
    #[serde(skip_serializing_if = "Not::not")]
    possibly_breaking: bool,
}

impl<'a> ProofJson<'a> {
    fn new(proof: Option<&'a BreakProof>) -> Self {
        let mut json = Self::default();
        match proof {
            Some(BreakProof::Witness(witness)) => json.witness = Some(witness),
            Some(BreakProof::SilentlyIgnored) => json.silently_ignored = true,
            Some(BreakProof::NotFound) => json.possibly_breaking = true,
            None => {}
        }
        json
    }
}

impl<'a> ChangeJson<'a> {
    pub fn new(server: &'a str, change: &'a Change, cause: Option<Cause>) -> Self {
        let reasons = change.hits.iter().map(|hit| ReasonJson {
            rule: hit.rule.id,
            path: &hit.path,
            detail: &hit.detail,
            impact: hit.impact,
            proof: ProofJson::new(hit.proof.as_ref()),
        });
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
            impacts: change.impacts(),
            witness: change.witness(),
            cause,
            reasons: reasons.collect(),
            diffs: &change.diffs,
        }
    }
}

/// `playwright/browser_click modified`, inert.
pub fn headline(server: &str, kind: Kind, name: &str, op: Op, was: Option<&str>) -> String {
    let server = label(server);
    let name = label(name);
    let op = op.as_str();
    let renamed = match was {
        Some(old_name) => format!(" from {}", label(old_name)),
        None => String::new(),
    };
    match kind {
        Kind::Instructions => format!("{server} instructions {op}"),
        Kind::Tool => format!("{server}/{name} {op}{renamed}"),
        _ => format!("{server}/{name} {} {op}{renamed}", kind.as_str()),
    }
}

pub fn headline_of(server: &str, change: &Change) -> String {
    let was = change.was.as_deref();
    headline(server, change.kind, &change.name, change.op, was)
}

/// The versions before and after a revision, as far as they are known. One, if they are the same.
pub fn versions_of(revision: &Revision) -> Vec<&str> {
    let mut versions = Vec::new();
    versions.extend(revision.from_version.as_deref());
    versions.extend(revision.version.as_deref());
    versions.dedup();
    versions
}

/// Each rule that fired, with its reason, inert.
pub fn reasons(change: &Change) -> Vec<String> {
    let mut lines = Vec::new();
    for hit in change.hits.iter().take(MAX_REASONS) {
        lines.push(format!("{} {}: {}", hit.rule.id, hit.rule.name, hit.detail));
    }
    if change.hits.len() > MAX_REASONS {
        lines.push(format!("and {} more", change.hits.len() - MAX_REASONS));
    }
    lines
}

/// One place in a definition that differs. All of its text is inert.
pub struct ShownDiff {
    pub path: String,
    pub spans: Vec<Span>,
}

pub fn shown_diffs(change: &Change) -> Vec<ShownDiff> {
    if let Some(lines) = whole_item_lines(change) {
        return lines;
    }
    let first_diffs = change.diffs.iter().take(MAX_DIFFS);
    let mut shown: Vec<ShownDiff> = first_diffs.map(|diff| shown_diff(change, diff)).collect();
    if change.diffs.len() > MAX_DIFFS {
        shown.push(ShownDiff {
            path: format!("and {} more places", change.diffs.len() - MAX_DIFFS),
            spans: Vec::new(),
        });
    }
    shown
}

/// An item that was added or removed, as a signature and its texts.
fn whole_item_lines(change: &Change) -> Option<Vec<ShownDiff>> {
    let (item, mark): (_, fn(String) -> Span) = match (&change.before, &change.after) {
        (None, Some(added)) if change.op == Op::Added => (added, Span::Added),
        (Some(removed), None) => (removed, Span::Removed),
        _ => return None,
    };
    if change.kind == Kind::Instructions {
        return None;
    }
    let outline = DefinitionOutline::of_item(item);
    let line = |path: &str, text: String| ShownDiff {
        path: label(path),
        spans: vec![inert_span(&mark(text))],
    };
    let mut lines = vec![line("signature", outline.signature)];
    for placed in outline.texts {
        let place = if placed.place.is_empty() {
            "description"
        } else {
            &placed.place
        };
        lines.push(line(place, placed.text));
    }
    Some(lines)
}

fn shown_diff(change: &Change, diff: &Diff) -> ShownDiff {
    let path = if diff.path.is_empty() {
        "(whole)".to_owned()
    } else {
        inert(&shorten(&diff.path, MAX_PATH_CHARACTERS))
    };
    let spans = match (parameter_text(change, diff), &diff.after) {
        (Some(text), Some(_)) => vec![Span::Added(text)],
        (Some(text), None) => vec![Span::Removed(text)],
        (None, _) => spans_of(diff),
    };
    let spans = spans.iter().map(inert_span).collect();
    ShownDiff { path, spans }
}

/// A parameter that was added or removed, as its signature and its texts.
fn parameter_text(change: &Change, diff: &Diff) -> Option<String> {
    let item = match (&diff.before, &diff.after) {
        (None, Some(Value::Object(_))) => change.after.as_ref()?,
        (Some(Value::Object(_)), None) => change.before.as_ref()?,
        _ => return None,
    };
    let outline = DefinitionOutline::at_path(item, &diff.path)?;
    let mut parts = vec![outline.signature];
    for placed in outline.texts {
        parts.push(match placed.place.as_str() {
            "" => placed.text,
            place => format!("{place}: {}", placed.text),
        });
    }
    Some(parts.join(" — "))
}

fn spans_of(diff: &Diff) -> Vec<Span> {
    if let (Some(Value::String(before)), Some(Value::String(after))) = (&diff.before, &diff.after) {
        return word_diff(before, after);
    }
    let mut spans = Vec::new();
    if let Some(before) = &diff.before {
        spans.push(Span::Removed(unquoted(before)));
    }
    if let Some(after) = &diff.after {
        spans.push(Span::Added(unquoted(after)));
    }
    spans
}

fn unquoted(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn inert_span(span: &Span) -> Span {
    match span {
        Span::Same(text) => Span::Same(inert(&abridged(text))),
        Span::Removed(text) => Span::Removed(inert(&shorten(text, MAX_CHARACTERS))),
        Span::Added(text) => Span::Added(inert(&shorten(text, MAX_CHARACTERS))),
    }
}

/// Unchanged text, without the middle of a long stretch.
pub fn abridged(text: &str) -> String {
    if text.chars().count() <= 2 * CONTEXT_CHARACTERS + TOO_FEW_TO_OMIT {
        return text.to_owned();
    }
    let start = first_words(text, CONTEXT_CHARACTERS);
    format!("{start} … {}", last_words(text, CONTEXT_CHARACTERS))
}

/// At most `limit` characters from the start. They end with a whole word, unless that word is huge.
pub fn first_words(text: &str, limit: usize) -> &str {
    let Some((cut, left_out)) = text.char_indices().nth(limit) else {
        return text;
    };
    let space = nearest_space(text[..cut + left_out.len_utf8()].char_indices().rev());
    text[..space.unwrap_or(cut)].trim_end()
}

/// The same, from the end.
pub fn last_words(text: &str, limit: usize) -> &str {
    let Some((cut, left_out)) = text.char_indices().nth_back(limit) else {
        return text;
    };
    let space = nearest_space(text[cut..].char_indices());
    text[cut + space.unwrap_or(left_out.len_utf8())..].trim_start()
}

fn nearest_space(characters: impl Iterator<Item = (usize, char)>) -> Option<usize> {
    let mut nearby = characters.take(MAX_WORD_CHARACTERS);
    let (offset, _) = nearby.find(|(_, character)| character.is_whitespace())?;
    Some(offset)
}

/// With the marks of `git diff --word-diff`.
pub fn plain_word_diff(spans: &[Span]) -> String {
    marked(spans, Style::new(), Style::new())
}

/// The marks stay, so that it also reads without colour.
pub fn coloured_word_diff(spans: &[Span]) -> String {
    let red = AnsiColor::Red.on_default();
    let green = AnsiColor::Green.on_default();
    marked(spans, red, green)
}

fn marked(spans: &[Span], removed: Style, added: Style) -> String {
    let mut line = String::new();
    for span in spans {
        // Text that ends in `##` and the mark after it would together be a workflow command.
        if line.ends_with("##") {
            line.push(' ');
        }
        let _ = match span {
            Span::Same(text) => write!(line, "{text}"),
            Span::Removed(text) => write!(line, "{removed}[-{text}-]{removed:#}"),
            Span::Added(text) => write!(line, "{added}{{+{text}+}}{added:#}"),
        };
    }
    line.replace("##[", "## [")
}

/// The severity's name, in its colour.
pub fn coloured_severity(severity: Severity) -> String {
    let style = match severity {
        Severity::Critical | Severity::High => AnsiColor::Red.on_default().bold(),
        Severity::Medium => AnsiColor::Yellow.on_default().bold(),
        Severity::Low | Severity::Info => Style::new().bold(),
    };
    format!("{style}{}{style:#}", severity.as_str())
}

pub fn coloured_impact(impact: Impact) -> String {
    let style = match impact {
        Impact::Suspicious | Impact::Breaking => AnsiColor::Red.on_default().bold(),
        Impact::Permissions | Impact::Text => AnsiColor::Yellow.on_default().bold(),
        Impact::Stricter | Impact::Compatible | Impact::Notation => Style::new().bold(),
    };
    format!("{style}{impact}{style:#}")
}

/// `breaking, text (medium)`, which is what every listed change starts with.
pub fn coloured_grade(impacts: &Impacts, severity: Severity) -> String {
    let impacts: Vec<String> = impacts.iter().map(coloured_impact).collect();
    format!("{} ({})", impacts.join(", "), severity.as_str())
}

pub fn html_span(span: &Span) -> Markup {
    match span {
        Span::Same(text) => html! { (text) },
        Span::Removed(text) => html! { del { (text) } },
        Span::Added(text) => html! { ins { (text) } },
    }
}

/// The reasons, each with its proof of a break where it has one. Inert.
pub fn reasons_and_proofs(change: &Change) -> Vec<String> {
    let mut lines = Vec::new();
    for (index, reason) in reasons(change).into_iter().enumerate() {
        lines.push(reason);
        let hit = change.hits.get(index).filter(|_| index < MAX_REASONS);
        if let Some(proof) = hit.and_then(|hit| hit.proof.as_ref()) {
            lines.push(format!("  {}", proof_sentence(&change.name, proof)));
        }
    }
    lines
}

pub fn proof_sentence(item: &str, proof: &BreakProof) -> String {
    let witness = match proof {
        BreakProof::Witness(witness) => witness,
        BreakProof::SilentlyIgnored => {
            return "a call that still passes it is accepted, and the value is silently ignored"
                .into();
        }
        BreakProof::NotFound => {
            return "possibly breaking: no witness was found, and a break could not be ruled out"
                .into();
        }
    };
    let item = label(item);
    let value = inert(&shorten(
        &witness.value().to_string(),
        MAX_WITNESS_CHARACTERS,
    ));
    match witness {
        Witness::Arguments(_) => {
            format!("witness: {item}({value}) was accepted, and is now refused")
        }
        Witness::Result(_) => {
            format!("witness: {item} may now return {value}, which it could not before")
        }
    }
}

/// The reasons and the word diffs, for a terminal.
pub fn write_details(out: &mut String, change: &Change) {
    let dim = Style::new().dimmed();
    for reason in reasons_and_proofs(change) {
        let _ = writeln!(out, "    {reason}");
    }
    for diff in shown_diffs(change) {
        let words = coloured_word_diff(&diff.spans);
        let _ = writeln!(out, "    {dim}{}{dim:#}  {words}", diff.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_between_words() {
        let text = "één twee drie vier";
        for (limit, first, last) in [(7, "één", "vier"), (9, "één twee", "drie vier")] {
            assert_eq!(first_words(text, limit), first);
            assert_eq!(last_words(text, limit), last);
        }
        assert_eq!(first_words(text, 18), text);
        let unspaced = "语".repeat(100);
        assert_eq!(first_words(&unspaced, 50), "语".repeat(50));
        assert_eq!(last_words(&unspaced, 50), "语".repeat(50));
    }
}
