//! Takes passed secrets and this machine's paths out of whatever a server says.

use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

/// Replacing anything shorter would garble ordinary text.
const MIN_SECRET_BYTES: usize = 4;

#[derive(Debug, Clone, Default)]
pub struct Scrub {
    /// Longest first, so that a path inside another is replaced whole.
    replacements: Vec<(String, String)>,
}

impl Scrub {
    pub fn secret(&mut self, name: &str, value: &str) {
        let quoted = Value::from(value).to_string();
        let encoded = utf8_percent_encode(value, NON_ALPHANUMERIC).to_string();
        let in_form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        for spelling in [value, &quoted[1..quoted.len() - 1], &encoded, &in_form]
            .into_iter()
            .chain(value.lines())
        {
            if spelling.len() >= MIN_SECRET_BYTES {
                self.add(spelling, &format!("${{{name}}}"));
            }
        }
    }

    /// A short or system path, such as `/app`, is as likely to be the server's own text, and stays.
    pub fn path(&mut self, host: &Path, stand_in: &str) {
        if host.components().count() > 2 && !host.starts_with("/usr") {
            self.add(&host.to_string_lossy(), stand_in);
        }
    }

    fn add(&mut self, private: &str, stand_in: &str) {
        let at = self
            .replacements
            .partition_point(|(known, _)| known.len() > private.len());
        self.replacements
            .insert(at, (private.to_owned(), stand_in.to_owned()));
    }

    pub fn text(&self, text: &mut String) {
        for (private, stand_in) in &self.replacements {
            if text.contains(private) {
                *text = text.replace(private, stand_in);
            }
        }
    }

    pub fn value(&self, value: &mut Value) {
        match value {
            _ if self.replacements.is_empty() => {}
            Value::String(text) => self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(members) => {
                for (mut key, mut member) in std::mem::take(members) {
                    self.text(&mut key);
                    self.value(&mut member);
                    // Keys that become one must not swallow each other.
                    while members.contains_key(&key) {
                        key.push(crate::json::wire::MARK);
                    }
                    members.insert(key, member);
                }
            }
            Value::Number(number) => {
                if let Some((_, stand_in)) = self
                    .replacements
                    .iter()
                    .find(|(private, _)| *private == number.to_string())
                {
                    *value = stand_in.as_str().into();
                }
            }
            _ => {}
        }
    }
}
