//! Characters that a model reads and a person does not see, or takes for others.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::json::wire::MARK;
use crate::text::{is_invisible, pattern, shorten};

/// Invisible characters doing their ordinary job, matched with what they belong to.
static ORDINARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
          \u{1F3F4} \u{E0067}\u{E0062} (\u{E0065}\u{E006E}\u{E0067}|\u{E0073}\u{E0063}\u{E0074}|\u{E0077}\u{E006C}\u{E0073}) \u{E007F}
        | \p{Extended_Pictographic} [\u{FE0E}\u{FE0F}\p{Emoji_Modifier}]?
          (\u{200D} \p{Extended_Pictographic} [\u{FE0F}\p{Emoji_Modifier}]?)*
        | [0-9\#*] \u{FE0F} \u{20E3}
        | [[\p{Arabic}\p{Hebrew}\u{900}-\u{DFF}]&&[\p{L}\p{M}]] [\u{200C}-\u{200F}]
        ",
    )
});
/// Enough blank space to push what follows out of a reviewer's view.
static PADDING: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s+"));
const PADDING_CHARACTERS: usize = 200;
const PADDING_LINES: usize = 15;
const MOST_RUNS: usize = 100;
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[\p{Latin}\p{Greek}\p{Cyrillic}\p{Armenian}\p{Cherokee}\u{1D400}-\u{1D7CB}]+")
});

/// A description of each hidden run.
pub fn hidden_runs(text: &str) -> Vec<String> {
    let mut runs = Vec::new();
    if text.len() > PADDING_LINES
        && (text.contains("  ") || text.contains(|c: char| c != ' ' && c.is_whitespace()))
    {
        for blank in PADDING
            .find_iter(text)
            .filter(|blank| blank.end() < text.len())
        {
            let length = blank.as_str().chars().count();
            if length >= PADDING_CHARACTERS || blank.as_str().matches('\n').count() >= PADDING_LINES
            {
                runs.push(format!("{length} blank characters before more text"));
            }
        }
    }
    if text.contains(is_hidden) {
        let rest = ORDINARY.replace_all(text, " ");
        runs.extend(
            rest.split(|c| !is_hidden(c))
                .filter(|run| !run.is_empty())
                .map(describe),
        );
    }
    if runs.len() > MOST_RUNS {
        let rest = runs.split_off(MOST_RUNS);
        runs.push(format!("{} more runs", rest.len()));
    }
    runs
}

fn is_hidden(c: char) -> bool {
    // Typographic spaces show as the spaces that they are.
    !c.is_whitespace() && is_invisible(c)
        || matches!(c, '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn describe(run: &str) -> String {
    let spelled: String = run.chars().filter_map(untag).collect();
    if !spelled.is_empty() {
        return format!("tag characters spelling \"{}\"", shorten(&spelled, 80));
    }
    if run.contains(MARK) {
        return "a lone surrogate, bad byte, repeated key or unrepresentable number".to_owned();
    }
    let points: BTreeSet<char> = run.chars().collect();
    let points: Vec<String> = points
        .iter()
        .take(4)
        .map(|&c| format!("U+{:04X}", u32::from(c)))
        .collect();
    match run.chars().count() {
        1 => points.concat(),
        length => format!("{length} of {}", points.join(" ")),
    }
}

/// The ASCII character that a tag character stands for.
pub fn untag(c: char) -> Option<char> {
    char::from_u32(u32::from(c).checked_sub(0xE0000)?).filter(|c| matches!(c, ' '..='~'))
}

/// The ASCII letter that a letter of another alphabet passes for.
pub fn passes_for(c: char) -> Option<char> {
    // Accented and dotless Latin letters are ordinary spelling.
    if c < '\u{250}' {
        return None;
    }
    if matches!(c, 'Ａ'..='Ｚ' | 'ａ'..='ｚ') {
        return char::from_u32(u32::from(c) - 0xFEE0);
    }
    match unicode_security::skeleton(c.encode_utf8(&mut [0; 4]))
        .collect::<String>()
        .as_bytes()
    {
        b"rn" => Some('m'),
        b"l" if c.is_uppercase() => Some('I'),
        [letter] if letter.is_ascii_alphabetic() => Some(char::from(*letter)),
        _ => None,
    }
}

/// A description of each word that looks like ASCII and is not.
pub fn look_alikes(text: &str) -> Vec<String> {
    if text.is_ascii() {
        return Vec::new();
    }
    // In Russian or Greek prose, some whole words look Latin by chance.
    let foreign_prose = text
        .chars()
        .any(|c| c >= '\u{370}' && c.is_alphabetic() && passes_for(c).is_none());
    let disguised = |word: &str| {
        // Greek letters are symbols in `TNFα` and `σx`.
        let word = word.trim_matches(['α', 'γ', 'ν', 'ρ', 'σ']);
        let odd = word.chars().find(|c| !c.is_ascii())?;
        let mixed = word.chars().any(|c| c.is_ascii());
        let suspect = mixed || !foreign_prose && word.chars().count() > 2;
        (suspect
            && word
                .chars()
                .all(|c| c.is_ascii() || passes_for(c).is_some()))
        .then(|| format!("U+{:04X} in \"{}\"", u32::from(odd), shorten(word, 40)))
    };
    WORD.find_iter(text)
        .filter_map(|word| disguised(word.as_str()))
        .collect()
}
