//! Replaces passed secrets and this machine's paths in whatever a server says.

use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};
use url::form_urlencoded;

use crate::json::wire::MARK;

/// Replacing anything shorter would garble ordinary text.
const MIN_SECRET_BYTES: usize = 4;

#[derive(Debug, Clone, Default)]
pub struct Redactor {
    /// Longest first, so that a path is replaced before any shorter path that it contains.
    redactions: Vec<Redaction>,
}

#[derive(Debug, Clone)]
struct Redaction {
    private: String,
    replacement: String,
}

impl Redactor {
    /// Adds a secret, to be replaced by `${NAME}`: as it is, escaped for JSON or a URL, and line
    /// by line.
    pub fn secret(&mut self, name: &str, value: &str) {
        let json_string = Value::from(value).to_string();
        let json_escaped = &json_string[1..json_string.len() - 1];
        let percent_encoded = utf8_percent_encode(value, NON_ALPHANUMERIC).to_string();
        let form_encoded: String = form_urlencoded::byte_serialize(value.as_bytes()).collect();

        let mut spellings = vec![value, json_escaped, &percent_encoded, &form_encoded];
        spellings.extend(value.lines());
        let replacement = format!("${{{name}}}");
        for spelling in spellings {
            if spelling.len() >= MIN_SECRET_BYTES {
                self.add(spelling, &replacement);
            }
        }
    }

    /// Adds a path of this machine. A short path such as `/app`, or a system path, is left alone:
    /// it is just as likely to be the server's own text.
    pub fn path(&mut self, host_path: &Path, replacement: &str) {
        let is_short = host_path.components().count() <= 2;
        if !is_short && !host_path.starts_with("/usr") {
            self.add(&host_path.to_string_lossy(), replacement);
        }
    }

    fn add(&mut self, private: &str, replacement: &str) {
        let index = self
            .redactions
            .partition_point(|known| known.private.len() > private.len());
        let redaction = Redaction {
            private: private.to_owned(),
            replacement: replacement.to_owned(),
        };
        self.redactions.insert(index, redaction);
    }

    /// Redacts a string in place.
    pub fn text(&self, text: &mut String) {
        for redaction in &self.redactions {
            if text.contains(&redaction.private) {
                *text = text.replace(&redaction.private, &redaction.replacement);
            }
        }
    }

    /// Redacts every string, key and number of a JSON value in place.
    pub fn value(&self, value: &mut Value) {
        if self.redactions.is_empty() {
            return;
        }
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => {
                for item in items {
                    self.value(item);
                }
            }
            Value::Object(members) => self.object(members),
            Value::Number(number) => {
                if let Some(replacement) = self.replacement_for(&number.to_string()) {
                    *value = replacement.into();
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    fn object(&self, members: &mut Map<String, Value>) {
        for (mut key, mut member) in std::mem::take(members) {
            self.text(&mut key);
            self.value(&mut member);
            // Two keys can be equal once redacted, and neither value may be lost.
            while members.contains_key(&key) {
                key.push(MARK);
            }
            members.insert(key, member);
        }
    }

    fn replacement_for(&self, private: &str) -> Option<&str> {
        let redaction = self
            .redactions
            .iter()
            .find(|known| known.private == private)?;
        Some(&redaction.replacement)
    }
}
