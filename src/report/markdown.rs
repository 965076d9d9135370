//! Untrusted text in Markdown. It stands only in code, where nothing is a link, a mention or markup.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::{inert, pattern};

static START_OF_TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"<([A-Za-z/!?])"));
/// GitHub's parser knows no code span of over 80 backticks, and no fence of over 255.
static MANY_BACKTICKS: LazyLock<Regex> = LazyLock::new(|| pattern("`{9,}"));

pub fn code_span(text: &str) -> String {
    let text = escape_for_code(text);
    if text.trim().is_empty() {
        return String::new();
    }
    let backticks = longest_backtick_run(&text);
    let delimiter = "`".repeat(backticks + 1);
    // Markdown takes one space off each end, which keeps a backtick there apart from the delimiter.
    let padding = if backticks > 0 { " " } else { "" };
    format!("{delimiter}{padding}{text}{padding}{delimiter}")
}

/// A bar would end the cell, even inside code.
pub fn table_cell(text: &str) -> String {
    code_span(&text.replace('|', "\\u007c"))
}

pub fn code_block(lines: &[String]) -> String {
    let text: String = lines
        .iter()
        .map(|line| escape_for_code(line) + "\n")
        .collect();
    let fence = "`".repeat(longest_backtick_run(&text).max(2) + 1);
    format!("{fence}text\n{text}{fence}\n")
}

/// Code ends only at a run of backticks that is as long as the one that opened it.
fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// An HTML tag is harmless in code. It is spelled out all the same, for careless renderers.
/// Escaping twice changes nothing more.
pub fn escape_for_code(text: &str) -> String {
    let text = inert(text);
    let text = START_OF_TAG.replace_all(&text, "\\u003c$1");
    let spell_out = |run: &Captures| "\\u0060".repeat(run[0].len());
    MANY_BACKTICKS.replace_all(&text, spell_out).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_stay_readable_and_cannot_end_the_code() {
        assert_eq!(code_span("`a` < b"), "`` `a` < b ``");
        assert_eq!(
            code_block(&["````".into(), "<b>".into()]),
            "`````text\n````\n\\u003cb>\n`````\n"
        );
        assert_eq!(table_cell("a|b"), "`a\\u007cb`");
    }

    #[test]
    fn a_long_run_of_backticks_needs_no_longer_delimiter() {
        let span = code_span(&"`".repeat(90));
        assert_eq!(span, format!("`{}`", "\\u0060".repeat(90)));
    }
}
