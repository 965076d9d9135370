//! Package names as PyPI compares them.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

static SEPARATORS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[-_.]+"));

/// Lower case, with each run of separators as one hyphen (PEP 503).
pub fn normalise(name: &str) -> String {
    let lower_case = name.to_lowercase();
    SEPARATORS.replace_all(&lower_case, "-").into_owned()
}
