//! Makes untrusted text safe to show, and has the small text helpers that every module uses.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::{Captures, Regex};

static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)[
            \p{Cc} \p{Cf} \p{Co}  # control, format and private-use characters
            \p{Zl} \p{Zp}         # line and paragraph separators
            \p{Default_Ignorable_Code_Point}
            \p{Noncharacter_Code_Point}
            \u{2800}              # the blank Braille pattern
            [\p{Zs}--\x20]        # every space but the ordinary one
        ]",
    )
});

const MAX_LABEL_CHARS: usize = 100;

/// Compiles a pattern that is written in the source, never one that comes from input.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("patterns in the source are valid")
}

/// Whether a reader could not see the character, or it moves the text around it.
pub fn is_invisible(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_control();
    }
    let mut buffer = [0; 4];
    INVISIBLE.is_match(character.encode_utf8(&mut buffer))
}

/// Writes each invisible character, line breaks included, as `\uXXXX`.
pub fn escape_invisible(text: &str) -> Cow<'_, str> {
    let is_printable_ascii = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_printable_ascii {
        return Cow::Borrowed(text);
    }
    INVISIBLE.replace_all(text, |found: &Captures| unicode_escapes(&found[0]))
}

/// One escape for each UTF-16 code unit, as in JSON.
fn unicode_escapes(text: &str) -> String {
    let mut escaped = String::new();
    for unit in text.encode_utf16() {
        let _ = write!(escaped, "\\u{unit:04x}");
    }
    escaped
}

/// One line that a terminal, a commit message and a workflow log all treat as plain text.
pub fn inert(text: &str) -> String {
    let one_line = text.replace('\n', "\\n");
    // GitHub's runner takes `##[` anywhere in a line as a command, and `::` at the start of one.
    let escaped = escape_invisible(&one_line).replace("##[", "##\\u005b");
    if escaped.trim_start().starts_with("::") {
        return escaped.replacen("::", "\\u003a:", 1);
    }
    escaped
}

/// The first `limit` characters, followed by an ellipsis if there were more.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// A server's or a tool's name, made short and safe enough for a line of output.
pub fn label(name: &str) -> String {
    inert(&shorten(name, MAX_LABEL_CHARS))
}

/// A version, fit for a line of output. An image's digest is cut to twelve digits, as Docker does.
pub fn version_label(version: &str) -> String {
    match version.strip_prefix("sha256:") {
        Some(hex) if hex.len() == 64 && hex.is_ascii() => inert(&format!("sha256:{}", &hex[..12])),
        _ => inert(&shorten(version, 40)),
    }
}

/// A number with its noun: `1 tool`, `2 tools`.
pub fn count(number: usize, noun: &str) -> String {
    if number == 1 {
        format!("1 {noun}")
    } else {
        format!("{number} {noun}s")
    }
}

/// The bytes of a CSV file with these rows.
pub fn csv(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .from_writer(Vec::new());
    for row in rows {
        // A flexible writer accepts any row, and writing to memory cannot fail.
        let _ = writer.write_record(row);
    }
    writer.into_inner().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invisible_characters_are_escaped_and_others_stay() {
        assert_eq!(
            escape_invisible("é中\u{200b}\u{202e}\u{e0041}"),
            r"é中\u200b\u202e\udb40\udc41"
        );
    }

    #[test]
    fn every_space_but_the_ordinary_one_is_escaped() {
        assert_eq!(
            escape_invisible("é # a\t\u{a0}\u{2028}\u{2800}\u{e000}\u{fdd0}\u{3164}"),
            r"é # a\u0009\u00a0\u2028\u2800\ue000\ufdd0\u3164"
        );
    }

    #[test]
    fn terminal_and_workflow_commands_are_escaped() {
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
