//! Letters from other alphabets that a person takes for ASCII ones.

use std::sync::LazyLock;

use regex::Regex;

use super::hidden::code_point;
use crate::text::{pattern, shorten};

/// A word in the scripts that have look-alike letters. The range at the end is mathematical letters.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[\p{Latin}\p{Greek}\p{Cyrillic}\p{Armenian}\p{Cherokee}\u{1D400}-\u{1D7CB}]+")
});

/// The first character after the Latin alphabets.
const END_OF_LATIN: char = '\u{250}';
/// The first character of the Greek block. The other scripts follow it.
const START_OF_GREEK: char = '\u{370}';
/// The distance from an ASCII letter to its full-width form.
const FULL_WIDTH_OFFSET: u32 = 0xFEE0;
/// At either end of a word these are symbols, as in `TNFα` and `σx`.
const GREEK_SYMBOLS: [char; 5] = ['α', 'γ', 'ν', 'ρ', 'σ'];

/// The ASCII letter that a letter of another alphabet looks like.
pub fn ascii_look_alike(c: char) -> Option<char> {
    // Accented and dotless Latin letters are ordinary spelling.
    if c < END_OF_LATIN {
        return None;
    }
    if matches!(c, 'Ａ'..='Ｚ' | 'ａ'..='ｚ') {
        return char::from_u32(u32::from(c) - FULL_WIDTH_OFFSET);
    }
    // Unicode's table of confusable characters maps `m` to `rn`, and `I` to `l`.
    let skeleton: String = unicode_security::skeleton(c.encode_utf8(&mut [0; 4])).collect();
    match skeleton.as_bytes() {
        b"rn" => Some('m'),
        b"l" if c.is_uppercase() => Some('I'),
        [letter] if letter.is_ascii_alphabetic() => Some(char::from(*letter)),
        _ => None,
    }
}

/// A description of each word that looks like ASCII and is not.
pub fn look_alike_words(text: &str) -> Vec<String> {
    if text.is_ascii() {
        return Vec::new();
    }
    let is_foreign_prose = text.chars().any(is_plainly_foreign_letter);
    WORD.find_iter(text)
        .filter_map(|word| describe_if_disguised(word.as_str(), is_foreign_prose))
        .collect()
}

fn is_plainly_foreign_letter(c: char) -> bool {
    c >= START_OF_GREEK && c.is_alphabetic() && ascii_look_alike(c).is_none()
}

fn describe_if_disguised(word: &str, is_foreign_prose: bool) -> Option<String> {
    let word = word.trim_matches(GREEK_SYMBOLS);
    let first_non_ascii = word.chars().find(|c| !c.is_ascii())?;

    // A wholly foreign word can look Latin by chance, if it is short or in Russian or Greek prose.
    let mixes_scripts = word.chars().any(|c| c.is_ascii());
    if !mixes_scripts && (is_foreign_prose || word.chars().count() <= 2) {
        return None;
    }
    let looks_ascii = |c: char| c.is_ascii() || ascii_look_alike(c).is_some();
    if !word.chars().all(looks_ascii) {
        return None;
    }
    let letter = code_point(first_non_ascii);
    Some(format!("{letter} in \"{}\"", shorten(word, 40)))
}
