//! Every text in a definition. A model may be shown any of them, keys included.

use serde_json::Value;

use crate::json::pointer;

/// Deeper places are reported at their ancestor: a huge key would be repeated in every path below it.
const LONGEST_PATH: usize = 500;

pub struct Text<'a> {
    pub path: &'a str,
    pub text: &'a str,
    /// The key that the text stands under, through any arrays; for a key, the key of its object.
    pub under: &'a str,
    /// Where the text is a key, its value.
    pub key_of: Option<&'a Value>,
}

pub fn each_text(definition: &Value, visit: &mut impl FnMut(&Text)) {
    descend(definition, "", false, "", visit);
}

fn descend(value: &Value, path: &str, cut: bool, under: &str, visit: &mut impl FnMut(&Text)) {
    let extend = |step: &str| match cut || path.len() + step.len() > LONGEST_PATH {
        true => (path.to_owned(), true),
        false => (pointer(path, step), false),
    };
    match value {
        Value::String(text) => visit(&Text {
            path,
            text,
            under,
            key_of: None,
        }),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                let (path, cut) = extend(&index.to_string());
                descend(item, &path, cut, under, visit);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                let (path, cut) = extend(key);
                visit(&Text {
                    path: &path,
                    text: key,
                    under,
                    key_of: Some(member),
                });
                descend(member, &path, cut, key, visit);
            }
        }
        _ => {}
    }
}

/// An identifier as lower-case words: `getHTTPLogs` and `get-http_logs` both give `get http logs`.
pub fn spaced(identifier: &str) -> String {
    let mut words = String::new();
    let mut previous = ' ';
    let mut characters = identifier.chars().peekable();
    while let Some(c) = characters.next() {
        if c.is_alphanumeric() {
            let ends_acronym = characters.peek().is_some_and(|next| next.is_lowercase());
            let hump = c.is_uppercase() && (!previous.is_uppercase() || ends_acronym);
            if !words.is_empty() && (hump || !previous.is_alphanumeric()) {
                words.push(' ');
            }
            words.extend(c.to_lowercase());
        }
        previous = c;
    }
    words
}
