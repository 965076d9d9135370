//! The one spelling of every JSON file and result.

use serde::Serialize;

use crate::text::escape_invisible;

/// Two-space JSON with a final newline, in which nothing is invisible and nothing is a workflow command.
pub fn pretty(value: &impl Serialize) -> String {
    let plain = serde_json::to_string_pretty(value).expect("stored types have string keys");
    let mut text = String::with_capacity(plain.len() + 1);
    // Outside strings there is only ASCII punctuation, so whole lines can be escaped.
    for line in plain.split('\n') {
        text.push_str(&escape_invisible(line));
        text.push('\n');
    }
    if text.contains("##[") {
        text.replace("##[", "##\\u005b")
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn escapes_read_back_as_the_same_value() {
        let value = json!({"a\u{202e}": "é\u{200b}\u{e0041}\u{7f}\u{2028}\n##[error]"});
        let text = super::pretty(&value);
        assert_eq!(
            text,
            "{\n  \"a\\u202e\": \"é\\u200b\\udb40\\udc41\\u007f\\u2028\\n##\\u005berror]\"\n}\n"
        );
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), value);
    }
}
