//! Matches an object's keys however a client spells them.

use jsonc_parser::ast::{Object, ObjectProp, Value};

/// Drops case and punctuation, so that `mcpServers`, `mcp_servers` and `mcp.servers` are one key.
pub fn normalise(key: &str) -> String {
    key.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|c| c.to_ascii_lowercase())
        .collect()
}

/// The value of the first of these keys that is present and not null.
pub fn field<'a>(object: &'a Object<'a>, keys: &[&str]) -> Option<&'a Value<'a>> {
    for key in keys {
        let key = normalise(key);
        let property = object
            .properties
            .iter()
            .find(|property| normalise(property.name.as_str()) == key);
        if let Some(property) = property
            && !is_null(&property.value)
        {
            return Some(&property.value);
        }
    }
    None
}

pub fn is_null(value: &Value) -> bool {
    matches!(value, Value::NullKeyword(_))
}

pub fn without_comments<'a>(object: &'a Object<'a>) -> impl Iterator<Item = &'a ObjectProp<'a>> {
    object
        .properties
        .iter()
        .filter(|property| !is_comment(property))
}

/// Plain JSON has no comments, so people write them as `"//": "…"` or `"_comment": "…"`.
/// An object is never a comment: it may be a server named `comments`.
fn is_comment(property: &ObjectProp) -> bool {
    let key = property.name.as_str();
    let has_comment_key = key.starts_with("//") || normalise(key).starts_with("comment");
    has_comment_key && !matches!(property.value, Value::Object(_))
}
