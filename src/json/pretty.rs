//! Writes JSON the same way in every stored file and every result.

use serde::Serialize;

use crate::text::escape_invisible;

/// JSON indented by two spaces, with a final newline. Invisible characters are escaped, and so is
/// `##[`, which GitHub's runner would take as a command.
pub fn pretty(value: &impl Serialize) -> String {
    let unescaped = serde_json::to_string_pretty(value).expect("stored types have string keys");
    let mut text = String::with_capacity(unescaped.len() + 1);
    // Within a line, only strings can hold invisible characters, so the whole line can be escaped.
    for line in unescaped.split('\n') {
        text.push_str(&escape_invisible(line));
        text.push('\n');
    }
    // Checking first saves copying a large file.
    if text.contains("##[") {
        text = text.replace("##[", "##\\u005b");
    }
    text
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::pretty;

    #[test]
    fn escapes_read_back_as_the_same_value() {
        let value = json!({"a\u{202e}": "é\u{200b}\u{e0041}\u{7f}\u{2028}\n##[error]"});
        let text = pretty(&value);
        assert_eq!(
            text,
            "{\n  \"a\\u202e\": \"é\\u200b\\udb40\\udc41\\u007f\\u2028\\n##\\u005berror]\"\n}\n"
        );
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), value);
    }
}
