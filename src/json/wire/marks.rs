//! The encodings for what strict JSON cannot hold. They are stored and hashed, so they never change.

use serde_json::Value;

pub const MARK: char = '\u{fdd0}';
/// What [`encode_code_point`] gives for the mark itself.
const ENCODED_MARK: &str = "\u{fdd0}ufdd0";

/// For a lone surrogate, or the mark itself.
pub fn encode_code_point(code: u32) -> String {
    format!("{MARK}u{code:04x}")
}

/// Appends bytes that may hold the mark, and may not be UTF-8.
pub fn push_encoded(text: &mut String, bytes: &[u8]) {
    for chunk in bytes.utf8_chunks() {
        let valid = chunk.valid();
        if valid.contains(MARK) {
            text.push_str(&valid.replace(MARK, ENCODED_MARK));
        } else {
            text.push_str(valid);
        }
        for byte in chunk.invalid() {
            text.push_str(&format!("{MARK}x{byte:02x}"));
        }
    }
}

/// The string as it was served. `None` if it held a lone surrogate or a byte that is not UTF-8.
pub fn unmark(text: String) -> Option<String> {
    if !text.contains(MARK) {
        return Some(text);
    }
    let has_other_encodings = text.split(ENCODED_MARK).any(|part| part.contains(MARK));
    if has_other_encodings {
        return None;
    }
    Some(text.replace(ENCODED_MARK, &MARK.to_string()))
}

/// For a number that a [`Value`] cannot hold exactly.
pub fn encode_number(literal: &str) -> Value {
    Value::String(format!("{MARK}n{literal}"))
}

/// The literal of a number that had to be kept as a string.
pub fn kept_number(value: &Value) -> Option<&str> {
    value.as_str()?.strip_prefix(MARK)?.strip_prefix('n')
}

/// The key for an earlier value of a repeated key. `occurrence` counts from 1.
pub fn overwritten_key(key: &str, occurrence: usize) -> String {
    format!("{key}{MARK}r{occurrence}")
}

/// Whether this key holds an earlier value of a repeated key, which other parsers drop.
pub fn is_overwritten_key(key: &str) -> bool {
    key.split(MARK)
        .skip(1)
        .any(|after_mark| after_mark.starts_with('r'))
}
