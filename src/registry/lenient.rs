//! Reads a publisher's JSON, where any field may be missing or of the wrong type.
//!
//! Such a field reads as empty, so that one server's mistake does not lose a whole page.

use serde_json::Value;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
