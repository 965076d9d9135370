//! Writes JSON the same way in every stored file and every result.

use serde::Serialize;
use serde_json::Value;

use crate::text::escape_invisible;

const INDENT: usize = 2;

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

/// Like [`pretty`], but each value that lies `depth` levels down takes one line.
pub fn pretty_in_rows(value: &impl Serialize, depth: usize) -> String {
    let row_indent = INDENT * depth;
    let mut text = String::new();
    for line in pretty(value).lines() {
        let content = line.trim_start_matches(' ');
        let indent = line.len() - content.len();
        let ends_row = indent == row_indent && content.starts_with(['}', ']']);
        if indent > row_indent || ends_row {
            // This takes the place of the last line break.
            text.pop();
            text.push(' ');
            text.push_str(content);
        } else {
            text.push_str(line);
        }
        text.push('\n');
    }
    text
}

/// The bytes of white space that [`pretty`] gives a value which lies `depth` levels down.
pub fn added_by_pretty(value: &Value, depth: usize) -> usize {
    let line_start = |depth: usize| 1 + INDENT * depth;
    let of_child = |child| line_start(depth + 1) + added_by_pretty(child, depth + 1);
    let of_children: usize = match value {
        Value::Array(items) => items.iter().map(of_child).sum(),
        // Each key's colon has a space after it.
        Value::Object(members) => members.values().map(|member| 1 + of_child(member)).sum(),
        _ => 0,
    };
    if of_children == 0 {
        return 0;
    }
    of_children + line_start(depth)
}

/// JSON on one line, with invisible characters escaped, for a large file that only programs read.
pub fn compact(value: &impl Serialize) -> String {
    let unescaped = serde_json::to_string(value).expect("stored types have string keys");
    escape_invisible(&unescaped).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::random_json;

    #[test]
    fn rows_and_sizes_agree_with_the_usual_form() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let value = random_json(&mut rng, 4);
            let usual = serde_json::to_string_pretty(&value).unwrap();
            let white_space = usual.len() - value.to_string().len();
            assert_eq!(added_by_pretty(&value, 0), white_space, "{usual}");

            let in_rows = pretty_in_rows(&value, 2);
            assert_eq!(serde_json::from_str::<Value>(&in_rows).unwrap(), value);
            assert!(!in_rows.contains("\n     "), "{in_rows}");
        }
    }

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
