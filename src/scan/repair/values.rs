//! Chooses what a placeholder looks like: a key, a URL, a number, a boolean or a path.

use std::sync::LazyLock;

use regex::Regex;

use super::complaints::without_variables;
use crate::text::pattern;
use crate::watchlist::credentials::names_a_secret;
use crate::watchlist::placeholder::PlaceholderKind;

static REFUSES_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)invalid|not (?:an? )?valid|must|should|expected|malformed|does not exist|not a directory",
    )
});
/// As in "must start with sk-". The group is the prefix, perhaps with a closing quote.
static WANTS_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(?:(?:start|begin)(?:s|n?ing)? with|prefix(?:ed)?(?: with| of|:)?)(?: the prefix)? +['"`]?([A-Za-z][A-Za-z0-9_-]{0,14}[_-]|[A-Za-z][A-Za-z0-9]{0,5}['"`])"#,
    )
});
static WANTS_URL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:ur[li]|connection string)\b|_URL\b|(?:with|like) \W?[a-z]+://")
});
static WANTS_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:number|integer|numeric|int|float|NaN)\b"));
static WANTS_BOOLEAN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bboolean\b|true or false"));
static WANTS_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:directory|folder|path)\b"));

/// The first value to try for a variable or argument. `context` is the text that asked for it.
pub fn first_value(name: &str, context: &str) -> String {
    let shape = match PlaceholderKind::of_name(name, context) {
        PlaceholderKind::Key(_) if names_a_secret(name) => {
            PlaceholderKind::Key(key_prefix(context).unwrap_or_default())
        }
        shape => shape,
    };
    shape.value()
}

/// The kind of value that a complaint wants in place of one that it refuses.
pub fn requested_shape(complaint: &str) -> Option<PlaceholderKind> {
    if !REFUSES_VALUE.is_match(complaint) {
        return None;
    }
    if let Some(prefix) = key_prefix(complaint) {
        return Some(PlaceholderKind::Key(prefix));
    }
    // To mention a variable called `BASE_URL` is not to ask for a URL.
    let words = without_variables(complaint);
    if WANTS_URL.is_match(&words) {
        Some(PlaceholderKind::url(complaint))
    } else if WANTS_NUMBER.is_match(&words) {
        Some(PlaceholderKind::Number)
    } else if WANTS_BOOLEAN.is_match(&words) {
        Some(PlaceholderKind::Boolean)
    } else if WANTS_PATH.is_match(&words) {
        Some(PlaceholderKind::Path)
    } else {
        None
    }
}

fn key_prefix(text: &str) -> Option<String> {
    let found = WANTS_PREFIX.captures(text)?;
    let prefix = found[1].trim_end_matches(['\'', '"', '`']);
    // "Must start with 'https'" asks for a URL.
    if prefix.starts_with("http") {
        return None;
    }
    Some(prefix.to_owned())
}
