//! Word diffs of text.

use super::align::edits;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Span {
    Same(String),
    Removed(String),
    Added(String),
}

/// The `Same` and `Removed` spans spell `before`; the `Same` and `Added` ones spell `after`.
pub fn word_diff(before: &str, after: &str) -> Vec<Span> {
    let (old, new) = (words(before), words(after));
    let mut stretches = edits(&old, &new);
    // A lone space between two edits would chop a rewritten phrase into single words.
    stretches.dedup_by(|next, last| {
        let joined = old[last.0.end..next.0.start] == [" "];
        if joined {
            (last.0.end, last.1.end) = (next.0.end, next.1.end);
        }
        joined
    });
    let mut spans = Vec::new();
    let mut push = |span: fn(String) -> Span, words: &[&str]| {
        spans.extend((!words.is_empty()).then(|| span(words.concat())));
    };
    let mut done = 0;
    for (removed, added) in stretches {
        push(Span::Same, &old[done..removed.start]);
        done = removed.end;
        push(Span::Removed, &old[removed]);
        push(Span::Added, &new[added]);
    }
    push(Span::Same, &old[done..]);
    spans
}

/// Runs of white space, runs of word characters, and single marks.
fn words(mut text: &str) -> Vec<&str> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let end = match first {
            _ if first.is_whitespace() => text.find(|c: char| !c.is_whitespace()),
            _ if in_word(first) => text.find(|c| !in_word(c)),
            _ => Some(first.len_utf8()),
        };
        let (word, rest) = text.split_at(end.unwrap_or(text.len()));
        words.push(word);
        text = rest;
    }
    words
}
