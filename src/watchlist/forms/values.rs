//! Reads typed values from a config's syntax tree. Each error gives the line and column.
//!
//! Where a method takes several `keys`, they are clients' names for one field, and errors use the first.

use std::collections::{BTreeMap, HashSet};

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use strsim::damerau_levenshtein;

use super::keys::{field, is_null, without_comments};
use crate::watchlist::expand::with_usual_references;
use crate::watchlist::syntax::ConfigLanguage;
use crate::watchlist::{ListSetting, Source, SourceLocation, WatchlistError};

#[derive(Clone, Copy)]
pub struct ValueReader<'s> {
    source: &'s Source,
}

impl<'s> ValueReader<'s> {
    pub fn new(source: &'s Source) -> Self {
        Self { source }
    }

    pub fn is_json(&self) -> bool {
        self.source.language == ConfigLanguage::Json
    }

    pub fn location(&self, node: &impl Ranged) -> SourceLocation {
        self.source.location(node.start())
    }

    pub fn invalid(&self, node: &impl Ranged, problem: impl Into<String>) -> WatchlistError {
        self.location(node).invalid(problem)
    }

    /// Checks every object in this value, at any depth.
    pub fn refuse_repeated_keys(&self, value: &Value) -> Result<(), WatchlistError> {
        if let Value::Array(array) = value {
            for element in &array.elements {
                self.refuse_repeated_keys(element)?;
            }
        }
        if let Value::Object(object) = value {
            let mut seen = HashSet::new();
            for property in without_comments(object) {
                let key = property.name.as_str();
                if !seen.insert(key) {
                    let problem = format!("duplicate key {key:?}. Rename or remove one");
                    return Err(self.invalid(property, problem));
                }
                self.refuse_repeated_keys(&property.value)?;
            }
        }
        Ok(())
    }

    /// `what` names the value in an error.
    pub fn object<'a>(
        &self,
        value: &'a Value<'a>,
        what: &str,
    ) -> Result<&'a Object<'a>, WatchlistError> {
        value
            .as_object()
            .ok_or_else(|| self.invalid(value, format!("{what} must be an object: {{…}}")))
    }

    /// A number keeps its spelling, since `1.10` may be a version.
    pub fn text(&self, value: &Value, what: &str) -> Result<String, WatchlistError> {
        match value {
            Value::StringLit(text) if !text.value.contains('\0') => {
                // A JSON entry's digest covers its references as they are written.
                if self.is_json() {
                    return Ok(text.value.to_string());
                }
                Ok(with_usual_references(&text.value))
            }
            Value::NumberLit(number) => Ok(number.value.to_owned()),
            Value::BooleanLit(flag) => Ok(flag.value.to_string()),
            _ => {
                let problem = format!("{what} must be a string without NUL, a number or a boolean");
                Err(self.invalid(value, problem))
            }
        }
    }

    pub fn optional_text(
        &self,
        object: &Object,
        keys: &[&str],
    ) -> Result<Option<String>, WatchlistError> {
        match field(object, keys) {
            Some(value) => Ok(Some(self.text(value, keys[0])?)),
            None => Ok(None),
        }
    }

    /// A missing list is an empty one.
    pub fn text_list(&self, object: &Object, key: &str) -> Result<Vec<String>, WatchlistError> {
        let Some(value) = field(object, &[key]) else {
            return Ok(Vec::new());
        };
        let Value::Array(array) = value else {
            return Err(self.invalid(value, format!(r#"{key} must be an array: ["…", "…"]"#)));
        };
        array
            .elements
            .iter()
            .map(|element| self.text(element, key))
            .collect()
    }

    /// Reads a string, or an array of strings.
    pub fn list_setting(
        &self,
        object: &Object,
        key: &str,
    ) -> Result<Option<ListSetting>, WatchlistError> {
        let Some(value) = field(object, &[key]) else {
            return Ok(None);
        };
        let text = match value {
            Value::Array(_) => self.text_list(object, key)?.join(","),
            _ => self.text(value, key)?,
        };
        let location = self.location(value);
        Ok(Some(ListSetting { text, location }))
    }

    /// Reads variables or headers. One that is null is left out.
    pub fn text_map(
        &self,
        object: &Object,
        keys: &[&str],
    ) -> Result<BTreeMap<String, String>, WatchlistError> {
        let mut map = BTreeMap::new();
        let Some(value) = field(object, keys) else {
            return Ok(map);
        };
        let what = keys[0];
        for property in without_comments(self.object(value, what)?) {
            let name = property.name.as_str();
            if name.is_empty() || name.contains(['=', '\0']) {
                let problem =
                    format!(r#"a name in {what} must not be empty, or contain "=" or NUL"#);
                return Err(self.invalid(property, problem));
            }
            if !is_null(&property.value) {
                let text = self.text(&property.value, &format!("{what}.{name}"))?;
                map.insert(name.to_owned(), text);
            }
        }
        Ok(map)
    }

    /// Also takes `"true"` and `"false"` as strings, in any case.
    pub fn boolean(&self, object: &Object, key: &str) -> Result<Option<bool>, WatchlistError> {
        let Some(value) = field(object, &[key]) else {
            return Ok(None);
        };
        match self.text(value, key)?.to_lowercase().parse() {
            Ok(boolean) => Ok(Some(boolean)),
            Err(_) => Err(self.invalid(value, format!("{key} must be true or false"))),
        }
    }

    /// A `watch` object is driftlog's own, so a key that is not `known` is a mistake.
    pub fn watch_object<'a>(
        &self,
        value: &'a Value<'a>,
        known: &[&str],
    ) -> Result<&'a Object<'a>, WatchlistError> {
        let watch = self.object(value, "watch")?;
        for property in without_comments(watch) {
            let key = property.name.as_str();
            if !known.contains(&key) {
                return Err(self.invalid(property, unknown_setting_message(key, known)));
            }
        }
        Ok(watch)
    }
}

fn unknown_setting_message(key: &str, known: &[&str]) -> String {
    let nearest = known
        .iter()
        .copied()
        .min_by_key(|setting| damerau_levenshtein(setting, key))
        .unwrap_or_default();
    let all = known.join(", ");
    format!("unknown watch setting {key:?}. Did you mean {nearest:?}? The settings are {all}")
}
