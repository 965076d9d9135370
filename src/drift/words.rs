//! Word diffs of text.

use super::align::{Replacement, replacements};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Span {
    Same(String),
    Removed(String),
    Added(String),
}

/// Joined together, the `Same` and `Removed` spans give `before`, and the `Same` and `Added` spans
/// give `after`. No span is empty.
pub fn word_diff(before: &str, after: &str) -> Vec<Span> {
    let old = tokenise(before);
    let new = tokenise(after);
    let mut spans = Vec::new();
    let mut same_from = 0;
    for edit in phrase_replacements(&old, &new) {
        push_span(&mut spans, Span::Same, &old[same_from..edit.old.start]);
        same_from = edit.old.end;
        push_span(&mut spans, Span::Removed, &old[edit.old]);
        push_span(&mut spans, Span::Added, &new[edit.new]);
    }
    push_span(&mut spans, Span::Same, &old[same_from..]);
    spans
}

fn push_span(spans: &mut Vec<Span>, variant: fn(String) -> Span, tokens: &[&str]) {
    if !tokens.is_empty() {
        spans.push(variant(tokens.concat()));
    }
}

/// Joins replacements that are one space apart, so that a rewritten phrase shows as one edit.
fn phrase_replacements(old: &[&str], new: &[&str]) -> Vec<Replacement> {
    let mut joined: Vec<Replacement> = Vec::new();
    for next in replacements(old, new) {
        match joined.last_mut() {
            Some(last) if old[last.old.end..next.old.start] == [" "] => last.extend_through(&next),
            _ => joined.push(next),
        }
    }
    joined
}

/// Splits a text into words, runs of white space and single punctuation marks.
fn tokenise(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let end = if first.is_whitespace() {
            text.find(|c: char| !c.is_whitespace())
        } else if is_word_character(first) {
            text.find(|c| !is_word_character(c))
        } else {
            Some(first.len_utf8())
        };
        let (token, rest) = text.split_at(end.unwrap_or(text.len()));
        tokens.push(token);
        text = rest;
    }
    tokens
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
