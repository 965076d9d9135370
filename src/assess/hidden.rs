//! Characters that a model reads and a person does not see.
//!
//! Datasets store these descriptions, so rewording one changes the stored findings.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::json::wire::MARK;
use crate::text::{is_invisible, pattern, shorten};

/// The ordinary uses of invisible characters, each matched together with its visible part.
static ORDINARY_USE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        # The flags of England, Scotland and Wales.
          \u{1F3F4} \u{E0067}\u{E0062} (\u{E0065}\u{E006E}\u{E0067}|\u{E0073}\u{E0063}\u{E0074}|\u{E0077}\u{E006C}\u{E0073}) \u{E007F}
        # An emoji with its variation selector or skin tone, and any emoji joined to it.
        | \p{Extended_Pictographic} [\u{FE0E}\u{FE0F}\p{Emoji_Modifier}]?
          (\u{200D} \p{Extended_Pictographic} [\u{FE0F}\p{Emoji_Modifier}]?)*
        # A keycap.
        | [0-9\#*] \u{FE0F} \u{20E3}
        # A joiner or a direction mark after an Arabic, Hebrew or Indic letter.
        | [[\p{Arabic}\p{Hebrew}\u{900}-\u{DFF}]&&[\p{L}\p{M}]] [\u{200C}-\u{200F}]
        ",
    )
});
static RIGHT_TO_LEFT_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[[\p{Arabic}\p{Hebrew}\p{Syriac}\p{Thaana}\p{Nko}]&&[\p{L}\p{M}]]+")
});
static WHITE_SPACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s+"));

// Either amount of blank space is enough to push what follows out of a reviewer's view.
const PADDING_CHARACTERS: usize = 200;
const PADDING_LINES: usize = 15;

const MAX_DESCRIBED_RUNS: usize = 100;

/// Each Unicode tag character is an invisible copy of the ASCII character this far below it.
const TAG_OFFSET: u32 = 0xE0000;

/// A description of each run of padding or of invisible characters.
pub fn hidden_runs(text: &str) -> Vec<String> {
    let mut runs = padding_runs(text);
    if text.contains(is_hidden) {
        let text = without_single_direction_marks(text);
        let without_ordinary_uses = ORDINARY_USE.replace_all(&text, " ");
        for run in without_ordinary_uses.split(|c| !is_hidden(c)) {
            if !run.is_empty() {
                runs.push(describe_run(run));
            }
        }
    }
    if runs.len() > MAX_DESCRIBED_RUNS {
        let omitted = runs.len() - MAX_DESCRIBED_RUNS;
        runs.truncate(MAX_DESCRIBED_RUNS);
        runs.push(format!("{omitted} more runs"));
    }
    runs
}

/// Right-to-left text needs a mark wherever a number, a bracket or a Latin word would be shown on the
/// wrong side. More marks than right-to-left words could spell a message, so then none is ordinary.
fn without_single_direction_marks(text: &str) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    let single_marks: Vec<usize> = (0..characters.len())
        .filter(|index| is_single_direction_mark(&characters, *index))
        .collect();
    if single_marks.len() <= RIGHT_TO_LEFT_WORD.find_iter(text).count() {
        for index in single_marks {
            characters[index] = ' ';
        }
    }
    characters.into_iter().collect()
}

fn is_single_direction_mark(characters: &[char], index: usize) -> bool {
    let is_mark = matches!(characters[index], '\u{200E}' | '\u{200F}' | '\u{61C}');
    let mut neighbours = characters[..index]
        .last()
        .into_iter()
        .chain(characters.get(index + 1));
    is_mark && !neighbours.any(|neighbour| is_hidden(*neighbour))
}

fn padding_runs(text: &str) -> Vec<String> {
    let mut runs = Vec::new();
    if !could_hold_padding(text) {
        return runs;
    }
    for blank in WHITE_SPACE.find_iter(text) {
        let length = blank.as_str().chars().count();
        let lines = blank.as_str().matches('\n').count();
        let is_long = length >= PADDING_CHARACTERS || lines >= PADDING_LINES;
        let precedes_text = blank.end() < text.len();
        if is_long && precedes_text {
            runs.push(format!("{length} blank characters before more text"));
        }
    }
    runs
}

/// A quick test that spares most texts the regex: they are short, or have only single spaces.
fn could_hold_padding(text: &str) -> bool {
    let is_other_white_space = |c: char| c != ' ' && c.is_whitespace();
    text.len() > PADDING_LINES && (text.contains("  ") || text.contains(is_other_white_space))
}

fn is_hidden(c: char) -> bool {
    // White space shows as a gap, except for these unusual line breaks.
    if c.is_whitespace() {
        return matches!(c, '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}');
    }
    is_invisible(c)
}

fn describe_run(run: &str) -> String {
    let spelled: String = run.chars().filter_map(decode_tag_character).collect();
    if !spelled.is_empty() {
        return format!("tag characters spelling \"{}\"", shorten(&spelled, 80));
    }
    if run.contains(MARK) {
        return "a lone surrogate, bad byte, repeated key or unrepresentable number".to_owned();
    }
    let distinct: BTreeSet<char> = run.chars().collect();
    let code_points: Vec<String> = distinct.into_iter().take(4).map(code_point).collect();
    let code_points = code_points.join(" ");
    match run.chars().count() {
        1 => code_points,
        length => format!("{length} of {code_points}"),
    }
}

/// A character in the form `U+200B`.
pub fn code_point(c: char) -> String {
    format!("U+{:04X}", u32::from(c))
}

/// The printable ASCII character that a tag character stands for.
pub fn decode_tag_character(c: char) -> Option<char> {
    let ascii = u32::from(c).checked_sub(TAG_OFFSET)?;
    char::from_u32(ascii).filter(|c| matches!(c, ' '..='~'))
}

#[cfg(test)]
mod tests {
    use super::hidden_runs;

    #[test]
    fn a_single_direction_mark_in_right_to_left_text_is_ordinary() {
        for text in [
            "\u{200F}חיפוש קבצים",
            "חיפוש קבצים.\u{200F}",
            "חיפוש ב-GitHub\u{200E} API",
            "ابحث في (C++)\u{200E} عن \u{61C}10 ملفات",
        ] {
            assert_eq!(hidden_runs(text), Vec::<String>::new(), "{text}");
        }
    }

    #[test]
    fn other_direction_characters_are_hidden() {
        for text in [
            "Search\u{200F} files",
            "חיפוש \u{200F}\u{200E} קבצים",
            "חיפוש\u{200F}\u{200F} קבצים",
            "חיפוש \u{202E}קבצים",
            "חיפוש \u{200F}\u{200B}קבצים",
            "א s\u{200E}e\u{200F}a\u{200E}rch",
        ] {
            assert!(!hidden_runs(text).is_empty(), "{text}");
        }
    }
}
