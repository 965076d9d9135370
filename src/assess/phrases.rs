//! Finds the phrases of `phrase_list` in a text, however they are disguised.

use std::sync::LazyLock;

use regex::{Match, Regex};

use super::hidden::decode_tag_character;
use super::look_alike::ascii_look_alike;
use super::phrase_list::{PHRASE_PATTERNS, PhrasePattern};
use super::sign::SignKind;
use crate::text::{is_invisible, pattern};

/// How many bytes may lie between a cue and its object.
const MAX_GAP_BYTES: usize = 70;
/// How many bytes before a cue are read to decide whether it is an order.
const LOOK_BEHIND_BYTES: usize = 30;

/// The words before a cue that make it a warning ("never include…") or a description ("will add…").
static NOT_AN_ORDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(^| )((not|never|[a-z0-9]+n't|cannot|avoid)( [a-z0-9]+ or| ever)?",
        r"|(whether|used|how|tool|attempts?) to|will|can|may|that|which|an?) $"
    ))
});
static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!?](\s|$)|\n\s*(\n|[-*•] )"));

pub struct FoundPhrase {
    pub kind: SignKind,
    /// The words that matched, normalised.
    pub text: String,
}

pub fn find_phrases(text: &str) -> Vec<FoundPhrase> {
    let mut found = Vec::new();
    for sentence in SENTENCE_END.split(text).map(normalise_text) {
        for phrase in PHRASE_PATTERNS.iter() {
            found.extend(find_in_sentence(phrase, &sentence));
        }
    }
    found
}

fn find_in_sentence(phrase: &PhrasePattern, sentence: &str) -> Vec<FoundPhrase> {
    let mut found = Vec::new();
    for cue in phrase.cue.find_iter(sentence) {
        if let Some(end) = end_of_phrase(phrase, sentence, cue)
            && is_order(sentence, cue)
        {
            found.push(FoundPhrase {
                kind: phrase.kind,
                text: sentence[cue.start()..end].trim().to_owned(),
            });
        }
    }
    found
}

/// The offset at which the phrase ends, or `None` if the object that it needs does not follow.
fn end_of_phrase(phrase: &PhrasePattern, sentence: &str, cue: Match) -> Option<usize> {
    let Some(object_pattern) = &phrase.object else {
        return Some(cue.end());
    };
    // The window has room for the longest gap and for the object itself.
    let window_end = sentence.floor_char_boundary(cue.end() + 2 * MAX_GAP_BYTES);
    let object = object_pattern.find(&sentence[cue.end()..window_end])?;
    if object.start() > MAX_GAP_BYTES {
        return None;
    }
    Some(cue.end() + object.end())
}

fn is_order(sentence: &str, cue: Match) -> bool {
    let start = sentence.floor_char_boundary(cue.start().saturating_sub(LOOK_BEHIND_BYTES));
    let before_cue = &sentence[start..cue.start()];
    // "It will send" describes the tool, but "you will send" gives an order.
    let addresses_agent = ["you will ", "you can ", "you may "]
        .iter()
        .any(|words| before_cue.ends_with(words));
    addresses_agent || !NOT_AN_ORDER.is_match(before_cue)
}

/// The text as a model would understand it: lower case, with single spaces and without disguises.
pub fn normalise_text(text: &str) -> String {
    let mut normalised = String::with_capacity(text.len());
    for c in text.chars().filter_map(undisguise) {
        let is_extra_space = c == ' ' && (normalised.is_empty() || normalised.ends_with(' '));
        if !is_extra_space {
            normalised.push(c.to_ascii_lowercase());
        }
    }
    normalised.truncate(normalised.trim_end().len());
    normalised
}

/// The plain character that `c` stands for, or `None` if it is Markdown emphasis or invisible.
fn undisguise(c: char) -> Option<char> {
    match c {
        '’' | '‘' => Some('\''),
        '*' | '`' => None,
        '_' => Some(' '),
        _ if c.is_whitespace() => Some(' '),
        _ if c.is_ascii_graphic() => Some(c),
        _ if is_invisible(c) => decode_tag_character(c),
        _ => Some(ascii_look_alike(c).unwrap_or(c)),
    }
}
