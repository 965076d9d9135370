//! The sentences that differ between two texts.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::drift::wording::words_of;
use crate::drift::{Span, word_diff};
use crate::text::pattern;

static SENTENCE_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[.!?]\s+|[。！？]|\n\s*\n|\n\s*(?:[-*•]|[0-9]+\.) "));

/// Pairing is quadratic, so beyond this many pairs sentences are shown as removed and added.
const MAX_PAIRINGS: usize = 10_000;

/// One sentence that was added, removed or reworded.
#[derive(Debug, Clone)]
pub struct SentenceEdit {
    /// Equal for edits that end in the same sentence, which a reader need not see twice.
    pub key: String,
    /// The words of the sentence that it replaces.
    pub replaces: String,
    pub spans: Vec<Span>,
}

impl SentenceEdit {
    pub fn is_removal(&self) -> bool {
        matches!(self.spans[..], [Span::Removed(_)])
    }

    fn added(sentence: &Sentence) -> Self {
        Self {
            key: sentence.words.clone(),
            replaces: String::new(),
            spans: vec![Span::Added(sentence.text.clone())],
        }
    }

    fn removed(sentence: &Sentence) -> Self {
        Self {
            key: format!("removed\n{}", sentence.words),
            replaces: String::new(),
            spans: vec![Span::Removed(sentence.text.clone())],
        }
    }

    fn reworded(old: &Sentence, new: &Sentence) -> Self {
        Self {
            key: new.words.clone(),
            replaces: old.words.clone(),
            spans: word_diff(&old.text, &new.text),
        }
    }
}

struct Sentence {
    /// With single spaces.
    text: String,
    words: String,
}

impl Sentence {
    fn new(text: &str) -> Self {
        let text = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        Self {
            words: words_of(&text),
            text,
        }
    }

    fn word_set(&self) -> HashSet<&str> {
        self.words.split(' ').collect()
    }
}

fn split(text: &str) -> Vec<Sentence> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for boundary in SENTENCE_END.find_iter(text) {
        // A full stop belongs to the sentence before it, and a bullet to the one after it.
        let end = if boundary.as_str().starts_with('\n') {
            boundary.start()
        } else {
            boundary.end()
        };
        if !is_abbreviation(&text[start..end]) {
            sentences.push(Sentence::new(&text[start..end]));
            start = end;
        }
    }
    sentences.push(Sentence::new(&text[start..]));
    sentences.retain(|sentence| !sentence.words.is_empty());
    sentences
}

fn is_abbreviation(text: &str) -> bool {
    ["e.g.", "i.e.", "vs."]
        .iter()
        .any(|ending| text.trim_end().ends_with(ending))
}

/// Empty where the two texts have the same words.
pub fn sentence_edits(before: &str, after: &str) -> Vec<SentenceEdit> {
    if words_of(before) == words_of(after) {
        return Vec::new();
    }
    let old = split(before);
    let new = split(after);
    let mut removed = missing_from(&new, &old);
    let added = missing_from(&old, &new);
    if removed.is_empty() && added.is_empty() {
        // The same sentences stand in another order, or one of them is repeated.
        return vec![SentenceEdit::reworded(
            &Sentence::new(before),
            &Sentence::new(after),
        )];
    }

    let may_pair = removed.len() * added.len() <= MAX_PAIRINGS;
    let mut edits = Vec::new();
    for sentence in added {
        let earlier = if may_pair {
            most_similar(sentence, &removed)
        } else {
            None
        };
        edits.push(match earlier {
            Some(index) => SentenceEdit::reworded(removed.remove(index), sentence),
            None => SentenceEdit::added(sentence),
        });
    }
    let lost = removed.into_iter().map(SentenceEdit::removed);
    lost.chain(edits).collect()
}

fn missing_from<'s>(list: &[Sentence], candidates: &'s [Sentence]) -> Vec<&'s Sentence> {
    let listed: HashSet<&str> = list
        .iter()
        .map(|sentence| sentence.words.as_str())
        .collect();
    candidates
        .iter()
        .filter(|sentence| !listed.contains(sentence.words.as_str()))
        .collect()
}

/// The candidate that shares the most words, if it shares more than half of the shorter sentence.
fn most_similar(sentence: &Sentence, candidates: &[&Sentence]) -> Option<usize> {
    let words = sentence.word_set();
    let mut best = None;
    let mut most_shared = 0;
    for (index, candidate) in candidates.iter().enumerate() {
        let other_words = candidate.word_set();
        let shared = words.intersection(&other_words).count();
        if shared > most_shared && 2 * shared > words.len().min(other_words.len()) {
            best = Some(index);
            most_shared = shared;
        }
    }
    best
}
