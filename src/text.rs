//! Keeps untrusted text inert wherever it is shown.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[\p{Cc}\p{Cf}\p{Co}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\p{Noncharacter_Code_Point}\u{2800}[\p{Zs}--[ ]]]",
    )
});

/// Compiles a pattern that is written in the source, never one that comes from input.
pub fn pattern(source: &'static str) -> Regex {
    Regex::new(source).expect("patterns in the source are valid")
}

/// Whether a reader could not see the character, or it moves the text around it.
pub fn is_invisible(c: char) -> bool {
    if c.is_ascii() {
        c.is_ascii_control()
    } else {
        INVISIBLE.is_match(c.encode_utf8(&mut [0; 4]))
    }
}

/// Writes each invisible character, line breaks included, as `\uXXXX`.
pub fn escape_invisible(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Cow::Borrowed(text);
    }
    INVISIBLE.replace_all(text, |found: &regex::Captures| {
        found[0]
            .encode_utf16()
            .fold(String::new(), |mut escaped, unit| {
                let _ = write!(escaped, "\\u{unit:04x}");
                escaped
            })
    })
}

/// One line that a terminal, a commit message and a workflow log all treat as plain text.
pub fn inert(text: &str) -> String {
    // GitHub's runner obeys `##[` anywhere in a line, and `::` at its start.
    let line = escape_invisible(&text.replace('\n', "\\n")).replace("##[", "##\\u005b");
    match line.trim_start().starts_with("::") {
        true => line.replacen("::", "\\u003a:", 1),
        false => line,
    }
}

/// At most `limit` characters, with an ellipsis where the rest was.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// A server's or a tool's name, fit for a line of output.
pub fn label(name: &str) -> String {
    inert(&shorten(name, 100))
}

/// `1 tool`, `2 tools`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A CSV file of rows that all have the same length.
pub fn csv(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .from_writer(Vec::new());
    // Writing to memory cannot fail.
    let _ = rows
        .into_iter()
        .try_for_each(|row| writer.write_record(row));
    writer.into_inner().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_spelled_out_and_others_stay() {
        assert_eq!(
            escape_invisible("é中\u{200b}\u{202e}\u{e0041}"),
            r"é中\u200b\u202e\udb40\udc41"
        );
    }

    #[test]
    fn terminal_and_workflow_commands_are_defused() {
        assert_eq!(
            inert("  ::error::x\n\x1b[2J##[group]"),
            r"  \u003a:error::x\n\u001b[2J##\u005bgroup]"
        );
    }

    #[test]
    fn shortening_counts_characters() {
        assert_eq!(shorten("ééé", 2), "éé…");
        assert_eq!(shorten("éé", 2), "éé");
    }
}
