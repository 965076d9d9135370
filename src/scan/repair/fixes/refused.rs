//! Replaces a placeholder that the server refuses with a value of the kind that it asks for.

use std::sync::LazyLock;

use regex::Regex;

use crate::scan::repair::complaints::{ServerOutput, mentions, variables_in};
use crate::scan::repair::draft::{Draft, HintSource, ValueSlot};
use crate::scan::repair::hints::PackageHints;
use crate::scan::repair::values::{FILE, FOLDER, STDIO, is_plain_word, requested_shape};
use crate::text::pattern;
use crate::watchlist::PLACEHOLDER_REFERENCE;
use crate::watchlist::credentials::names_a_secret;
use crate::watchlist::placeholder::PlaceholderKind;

const MAX_CHOICES: usize = 3;

/// The group is the list of the values that would do.
static CHOICES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:one of|choose from|(?:valid|allowed|possible|supported) (?:values|options|choices)(?: are)?|choices(?: are)?):? *(.+)",
    )
});
static WANTS_FILE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)is a directory|EISDIR|unable to open database"));

pub fn replace_values(draft: &Draft, output: &ServerOutput, _: &PackageHints) -> Vec<Draft> {
    let mut next = draft.next(HintSource::Output);
    for complaint in &output.complaints {
        if let Some(first) = choices(draft, complaint).first() {
            for slot in refused_slots(draft, complaint, false) {
                next.replace_value(&slot, first);
            }
        } else if let Some(shape) = requested_shape(complaint) {
            let wants_key = matches!(shape, PlaceholderKind::Key(_));
            for slot in refused_slots(draft, complaint, wants_key) {
                next.replace_value(&slot, &shape.value());
            }
        }
    }
    if WANTS_FILE.is_match(output.text) {
        for slot in draft.slots() {
            if draft.value(&slot) == Some(FOLDER) {
                next.replace_value(&slot, FILE);
            }
        }
    }
    vec![next]
}

/// The choices after the first.
pub fn other_choices(draft: &Draft, output: &ServerOutput, _: &PackageHints) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for complaint in &output.complaints {
        for choice in choices(draft, complaint).into_iter().skip(1) {
            let mut next = draft.next(HintSource::Output);
            for slot in refused_slots(draft, complaint, false) {
                next.replace_value(&slot, choice);
            }
            drafts.push(next);
        }
    }
    drafts.truncate(MAX_CHOICES);
    drafts
}

/// The words that a complaint offers in place of a value.
fn choices<'a>(draft: &Draft, complaint: &'a str) -> Vec<&'a str> {
    let Some(list) = CHOICES.captures(complaint).and_then(|found| found.get(1)) else {
        return Vec::new();
    };
    let mut words: Vec<&str> = list
        .as_str()
        .split([',', '|', ' '])
        .map(|word| word.trim_matches(['\'', '"', '`', '(', ')', '[', ']', '.']))
        .filter(|word| is_plain_word(word) && *word != "or")
        .collect();
    if words.contains(&STDIO) {
        return vec![STDIO];
    }
    // A local program is shown the files that its arguments name, and a word could name one.
    let lists_settings = list.as_str().contains("--") || variables_in(list.as_str()).count() > 0;
    if !draft.runs_package() || lists_settings {
        return Vec::new();
    }
    words.truncate(MAX_CHOICES);
    words
}

/// The values that a complaint is about.
fn refused_slots(draft: &Draft, complaint: &str, wants_key: bool) -> Vec<ValueSlot> {
    let mut named = draft.slots();
    named.retain(|slot| mentions(complaint, slot.name()));
    let names_a_variable = variables_in(complaint).next().is_some();
    if !named.is_empty() || names_a_variable {
        return named;
    }
    // A complaint that names nothing, such as "Invalid URL", may be about any bare placeholder.
    // Secrets get only keys, and other values never do.
    let mut bare = draft.slots();
    bare.retain(|slot| draft.value(slot) == Some(PLACEHOLDER_REFERENCE));
    bare.retain(|slot| names_a_secret(slot.name()) == wants_key);
    bare
}
