//! Fills in `${VAR}`: from `--pass-env`, else its default, else the placeholder.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Target;
use crate::text::pattern;

pub const PLACEHOLDER: &str = "not-a-real-key-0000000000";
pub const PLACEHOLDER_REFERENCE: &str = "${WATCH_PLACEHOLDER}";

/// A default may itself hold references, one level deep.
pub(super) static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\$\{(?:env:)?(?<name>[^{}]+?)(?::-(?<default>(?:[^{}]|\{[^{}]*\})*))?\}")
});
/// Gemini also reads `$NAME`. Only in variables and headers: in an argument it may be a shell's.
pub(super) static BARE_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^|\s)\$([A-Z][A-Z0-9_]+)$"));

/// The real values that the user chose to pass.
#[derive(Default, Clone)]
pub struct Variables(pub BTreeMap<String, String>);

impl Variables {
    /// The target as it is started, and the names of the real values in it.
    pub fn expand_target(&self, target: &Target) -> (Target, BTreeSet<String>) {
        let (mut target, mut used) = (target.clone(), BTreeSet::new());
        for (section, _, value) in target.values_mut() {
            if matches!(section, "env" | "headers") {
                *value = BARE_REFERENCE.replace(value, "$1$${$2}").into_owned();
            }
            *value = self.expand(value, &mut used);
        }
        (target, used)
    }

    /// A real value is never expanded again.
    pub fn expand(&self, text: &str, used: &mut BTreeSet<String>) -> String {
        let fill = |found: &Captures| {
            let real = self.0.get(&found["name"]).filter(|value| !value.is_empty());
            match (real, found.name("default")) {
                (Some(value), _) => {
                    used.insert(found["name"].to_owned());
                    value.clone()
                }
                (None, Some(default)) => self.expand(default.as_str(), used),
                (None, None) => PLACEHOLDER.to_owned(),
            }
        };
        REFERENCE.replace_all(text, fill).into_owned()
    }
}
