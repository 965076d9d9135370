//! Fills in `${VAR}`: with its value from `--pass-env`, or else its default, or else the placeholder.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::entry::Target;
use super::fields::{TargetField, fields_mut};
use crate::text::pattern;

/// What a server is given in place of a secret.
pub const PLACEHOLDER: &str = "not-a-real-key-0000000000";
/// How a watchlist asks for [`PLACEHOLDER`].
pub const PLACEHOLDER_REFERENCE: &str = "${WATCH_PLACEHOLDER}";

/// `${NAME}`, `${env:NAME}` or `${NAME:-default}`. A default may hold references, one level deep.
pub(super) static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\$\{(?:env:)?(?<name>[^{}]+?)(?::-(?<default>(?:[^{}]|\{[^{}]*\})*))?\}")
});
/// `$NAME` as the last word of a value, which Gemini also reads.
pub(super) static BARE_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?<space>^|\s)\$(?<name>[A-Z][A-Z0-9_]+)$"));

/// The real values that the user chose to pass, by name.
#[derive(Default, Clone)]
pub struct Variables(pub BTreeMap<String, String>);

impl Variables {
    /// Returns the target as it is started, and the names of the real values in it.
    pub fn expand_target(&self, target: &Target) -> (Target, BTreeSet<String>) {
        let mut expanded = target.clone();
        let mut used = BTreeSet::new();
        for (field, value) in fields_mut(&mut expanded) {
            // In an argument, `$NAME` may be meant for a shell, so it is left alone there.
            if matches!(field, TargetField::Variable(_) | TargetField::Header(_)) {
                *value = add_braces(value);
            }
            *value = self.expand(value, &mut used);
        }
        (expanded, used)
    }

    /// Fills in each reference, and adds the names of the real values to `used`.
    /// A reference inside a real value is left as it is.
    pub fn expand(&self, text: &str, used: &mut BTreeSet<String>) -> String {
        let mut expanded = String::new();
        let mut copied_to = 0;
        for reference in REFERENCE.captures_iter(text) {
            let range = reference.get_match().range();
            expanded.push_str(&text[copied_to..range.start]);
            expanded.push_str(&self.value_of(&reference, used));
            copied_to = range.end;
        }
        expanded.push_str(&text[copied_to..]);
        expanded
    }

    fn value_of(&self, reference: &Captures, used: &mut BTreeSet<String>) -> String {
        let name = &reference["name"];
        if let Some(value) = self.0.get(name)
            && !value.is_empty()
        {
            used.insert(name.to_owned());
            return value.clone();
        }
        match reference.name("default") {
            Some(default) => self.expand(default.as_str(), used),
            None => PLACEHOLDER.to_owned(),
        }
    }
}

/// Rewrites `$NAME` as `${NAME}`.
fn add_braces(value: &str) -> String {
    let braced = |found: &Captures| format!("{}${{{}}}", &found["space"], &found["name"]);
    BARE_REFERENCE.replace(value, braced).into_owned()
}
