//! The words of a text, without its case, spacing and punctuation.

use std::sync::LazyLock;

use regex::Regex;

use crate::assess::identifier_words;
use crate::text::pattern;

/// What schema generators write where the author wrote nothing.
const STOCK_PHRASES: [&str; 1] = ["An enumeration."];

/// Marks that change a meaning count as words too: `-5`, `1.5`, `a.example`, `a/b`, `<` and `%`.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        # A number, with its sign and its separators.
          ((?-u:\B)-)? [0-9]+ ([.,:-][0-9]+)* [\p{L}\p{M}\p{N}]*
        # A word. A dot before a small letter joins the parts of a host or a file name.
        | [\p{L}\p{M}\p{N}]+ (\.[\p{Ll}0-9][\p{L}\p{M}\p{N}]*)*
        # A symbol other than Markdown's backtick, or a character that spells hidden text.
        | [[\p{S}\p{Co}\p{Cn}/\\@%&\u{E0000}-\u{E007F}]--`]
        ",
    )
});

/// The words in lower case, with one space between them. Equal results mean the same wording.
pub fn words_of(text: &str) -> String {
    let words: Vec<&str> = WORD.find_iter(text).map(|word| word.as_str()).collect();
    words.join(" ").to_lowercase()
}

pub fn is_stock_phrase(text: &str) -> bool {
    STOCK_PHRASES.contains(&text)
}

/// Whether a title only spells out a name, as "Read File" does for `read_file`.
pub fn repeats_name(title: &str, name: &str) -> bool {
    let letters = |text: &str| identifier_words(text).replace(' ', "");
    let is_plain = |c: char| c.is_alphanumeric() || c.is_ascii_punctuation() || c == ' ';
    title.chars().all(is_plain) && letters(title) == letters(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_spacing_and_punctuation_are_not_words() {
        for (a, b) in [
            ("Reads a page", "reads  a\npage."),
            (
                "A read-only `query`, or **none**!",
                "A read only query or none",
            ),
            ("Don't stop.Then go", "Don’t stop. Then go"),
            ("读取页面。", "读取页面"),
            ("קורא דף\u{200f}.", "קורא דף."),
        ] {
            assert_eq!(words_of(a), words_of(b));
        }
    }

    #[test]
    fn marks_that_carry_meaning_are_words() {
        for (a, b) in [
            ("at most 5", "at most -5"),
            ("costs 1.5", "costs 15"),
            ("costs 1.500", "costs 1,500"),
            ("costs $5", "costs €5"),
            ("size < 5", "size > 5"),
            ("see api.good.example", "see api-good.example"),
            ("mail a.b@c.example", "mail a@b.c.example"),
            ("send it, do not read", "read it, do not send"),
            ("Reads", "Reads\u{e0041}"),
            ("ไม่", "ไม้"),
        ] {
            assert_ne!(words_of(a), words_of(b));
        }
    }
}
