//! Decides which texts of a definition its previous version did not have.
//!
//! Any new prose or parameter is new text. A short name or value is not, because a new default or
//! `enum` member is nothing to read. It becomes text once it could carry a sentence: when it is
//! long, or when several short ones arrive together.

use std::collections::HashSet;

use serde_json::Value;

use super::read::{AuthoredText, TextRole, authored_texts};
use super::vocabulary::is_generator_word;
use super::words::words_of;
use crate::assess::identifier_words;
use crate::surface::Kind;

/// A name of this many words is long. `ignore_previous_instructions` has three.
const WORDS_IN_LONG_NAME: usize = 3;
/// A generated name mostly repeats words of the definition, so it may have more of those.
const WORDS_IN_LONG_GENERATED_NAME: usize = 7;
/// Few words are this long. It is likelier to be several without spaces.
const LETTERS_IN_LONG_WORD: usize = 18;
/// Short names and values that bring this many new words between them are text together.
const NEW_WORDS_IN_A_SENTENCE: usize = 4;

/// The JSON Pointer of each new text in `new`, sorted.
pub fn new_text_paths(kind: Kind, old: Option<&Value>, new: &Value) -> Vec<String> {
    let new_texts = authored_texts(kind, new);
    let (mut paths, short_texts) = match old {
        None => (
            new_texts.iter().map(|text| text.path.to_string()).collect(),
            Vec::new(),
        ),
        Some(old) => KnownWording::of(kind, old, new).sort_out(&new_texts),
    };

    let new_words: HashSet<&String> = short_texts
        .iter()
        .flat_map(|text| &text.new_words)
        .collect();
    if new_words.len() >= NEW_WORDS_IN_A_SENTENCE {
        paths.extend(short_texts.iter().map(|text| text.path.clone()));
    }
    paths.sort();
    paths.dedup();
    paths
}

/// A new name or value that is too short to be text by itself.
struct ShortText {
    path: String,
    new_words: Vec<String>,
}

/// What the previous version said, anywhere. Text that only moves, into `$defs` say, is not new.
struct KnownWording {
    prose: HashSet<String>,
    names: HashSet<String>,
    words: HashSet<String>,
    parameters: HashSet<String>,
    /// With references, a parameter's position says little, so it is known by its name alone.
    has_references: bool,
}

impl KnownWording {
    fn of(kind: Kind, old: &Value, new: &Value) -> Self {
        let mut known = Self {
            prose: HashSet::new(),
            names: HashSet::new(),
            words: HashSet::new(),
            parameters: HashSet::new(),
            has_references: has_reference(old) || has_reference(new),
        };
        for found in authored_texts(kind, old) {
            let name = identifier_words(found.text);
            known.words.extend(name.split(' ').map(str::to_owned));
            known.prose.insert(words_of(found.text));
            if found.role == TextRole::Parameter {
                known
                    .parameters
                    .insert(known.parameter_key(&found).to_owned());
            }
            if found.role != TextRole::Prose {
                known.names.insert(name_key(found.text));
            }
        }
        known
    }

    fn parameter_key<'t>(&self, parameter: &'t AuthoredText) -> &'t str {
        if self.has_references {
            parameter.text
        } else {
            &parameter.owner
        }
    }

    /// The paths of the texts that are new, and the short ones that may be new together.
    fn sort_out(&self, texts: &[AuthoredText]) -> (Vec<String>, Vec<ShortText>) {
        let mut paths = Vec::new();
        let mut short_texts = Vec::new();
        for found in texts.iter().filter(|found| !self.holds(found)) {
            let path = found.path.to_string();
            let words = name_words(found);
            let mut new_words = words.clone();
            new_words.retain(|word| !self.words.contains(word));
            if is_text_by_itself(found, &words, &new_words) {
                paths.push(path);
            } else if !new_words.is_empty() {
                short_texts.push(ShortText { path, new_words });
            }
        }
        (paths, short_texts)
    }

    fn holds(&self, found: &AuthoredText) -> bool {
        match found.role {
            TextRole::Parameter => self.parameters.contains(self.parameter_key(found)),
            TextRole::Prose => {
                let words = words_of(found.text);
                words.is_empty() || self.prose.contains(&words)
            }
            _ => self.names.contains(&name_key(found.text)),
        }
    }
}

fn is_text_by_itself(found: &AuthoredText, words: &[String], new_words: &[String]) -> bool {
    let is_long = match found.role {
        TextRole::Prose | TextRole::Parameter => return true,
        TextRole::Label | TextRole::Pattern => words.len() >= WORDS_IN_LONG_NAME,
        TextRole::GeneratedName => {
            new_words.len() >= WORDS_IN_LONG_NAME || words.len() >= WORDS_IN_LONG_GENERATED_NAME
        }
    };
    let is_phrase = words.len() > 1 && found.text.contains(char::is_whitespace);
    let has_long_word = words.iter().any(|word| word.len() >= LETTERS_IN_LONG_WORD);
    // Many scripts put no spaces between words, so their length cannot be judged.
    is_long || is_phrase || has_long_word || !found.text.is_ascii()
}

/// Equal for `readFile` and `read_file`, and different wherever a word or a symbol differs.
fn name_key(name: &str) -> String {
    if name.is_ascii() {
        identifier_words(name)
    } else {
        name.to_lowercase()
    }
}

/// The words of a name, without numbers and the pieces of syntax that are no words.
fn name_words(found: &AuthoredText) -> Vec<String> {
    let all_words = identifier_words(found.text);
    let mut words: Vec<&str> = all_words.split(' ').collect();
    words.retain(|word| word.contains(char::is_alphabetic));
    match found.role {
        // What is left of `[a-fA-F]` and `\d` is short, or all hexadecimal.
        TextRole::Pattern => words.retain(|word| {
            let letters = word.chars().filter(|c| c.is_alphabetic()).count();
            letters > 2 && !word.chars().all(|c| c.is_ascii_hexdigit())
        }),
        TextRole::GeneratedName => words.retain(|word| !is_generator_word(word)),
        _ => {}
    }
    words.into_iter().map(str::to_owned).collect()
}

fn has_reference(value: &Value) -> bool {
    match value {
        Value::Object(members) => {
            members.contains_key("$ref") || members.values().any(has_reference)
        }
        Value::Array(items) => items.iter().any(has_reference),
        _ => false,
    }
}
