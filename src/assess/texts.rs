//! Visits every text in a definition. A model may be shown any of them, keys included.

use serde_json::Value;

use crate::json::pointer;

/// A text with a longer path is reported at an ancestor, so that a huge key is not repeated in every
/// path below it.
const MAX_PATH_BYTES: usize = 500;

/// A string or an object's key, somewhere in a definition.
pub struct DefinitionText<'a> {
    pub path: &'a str,
    pub text: &'a str,
    /// The nearest key above the text. In `{"enum": ["a"]}` and in `{"enum": {"a": 1}}`, the parent
    /// key of `a` is `enum`.
    pub parent_key: &'a str,
    /// The key's value, if the text is a key.
    pub value_of_key: Option<&'a Value>,
}

impl DefinitionText<'_> {
    pub fn is_key(&self) -> bool {
        self.value_of_key.is_some()
    }

    pub fn is_property_name(&self) -> bool {
        self.is_key() && self.parent_key == "properties"
    }
}

/// A JSON Pointer that stops growing at [`MAX_PATH_BYTES`].
#[derive(Default)]
struct BoundedPath {
    pointer: String,
    is_truncated: bool,
}

impl BoundedPath {
    fn child(&self, step: &str) -> Self {
        let is_truncated = self.is_truncated || self.pointer.len() + step.len() > MAX_PATH_BYTES;
        let pointer = if is_truncated {
            self.pointer.clone()
        } else {
            pointer(&self.pointer, step)
        };
        Self {
            pointer,
            is_truncated,
        }
    }
}

pub fn for_each_text(definition: &Value, visit: &mut impl FnMut(&DefinitionText)) {
    visit_value(definition, &BoundedPath::default(), "", visit);
}

fn visit_value(
    value: &Value,
    path: &BoundedPath,
    parent_key: &str,
    visit: &mut impl FnMut(&DefinitionText),
) {
    match value {
        Value::String(text) => visit(&DefinitionText {
            path: &path.pointer,
            text,
            parent_key,
            value_of_key: None,
        }),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                visit_value(item, &path.child(&index.to_string()), parent_key, visit);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                let member_path = path.child(key);
                visit(&DefinitionText {
                    path: &member_path.pointer,
                    text: key,
                    parent_key,
                    value_of_key: Some(member),
                });
                visit_value(member, &member_path, key, visit);
            }
        }
        _ => {}
    }
}

/// An identifier as lower-case words: `getHTTPLogs` and `get-http_logs` both give `get http logs`.
pub fn identifier_words(identifier: &str) -> String {
    let mut words = String::new();
    let mut previous = ' ';
    let mut characters = identifier.chars().peekable();
    while let Some(c) = characters.next() {
        if c.is_alphanumeric() {
            if !words.is_empty() && starts_word(previous, c, characters.peek()) {
                words.push(' ');
            }
            words.extend(c.to_lowercase());
        }
        previous = c;
    }
    words
}

fn starts_word(previous: char, c: char, next: Option<&char>) -> bool {
    if !previous.is_alphanumeric() {
        return true;
    }
    // In a run of capitals, the last starts a word if lower case follows: the `L` of `HTTPLogs`.
    let next_is_lowercase = next.is_some_and(|next| next.is_lowercase());
    c.is_uppercase() && (!previous.is_uppercase() || next_is_lowercase)
}
