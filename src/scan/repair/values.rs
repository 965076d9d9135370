//! Chooses what a placeholder looks like: a key, a URL, a number, a boolean or a path.

use std::sync::LazyLock;

use regex::Regex;

use super::complaints::without_variables;
use crate::text::pattern;
use crate::watchlist::credentials::{is_example, names_a_secret};
use crate::watchlist::placeholder::PlaceholderKind;

pub const STDIO: &str = "stdio";
/// The sandbox has its own, empty one.
pub const FOLDER: &str = "/tmp";
/// For a file that the server creates.
pub const FILE: &str = "/tmp/placeholder.db";

/// The last words of names that say where to connect, or as whom.
const CONNECTION_WORDS: [&str; 26] = [
    "url",
    "uri",
    "endpoint",
    "dsn",
    "string",
    "host",
    "hostname",
    "domain",
    "subdomain",
    "site",
    "instance",
    "region",
    "user",
    "username",
    "email",
    "id",
    "account",
    "org",
    "organization",
    "project",
    "workspace",
    "database",
    "db",
    "dir",
    "directory",
    "path",
];

/// A word or a number, or a list of them. It cannot be an option, a path, an address or a reference.
static PLAIN_WORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[A-Za-z0-9][A-Za-z0-9_,-]{0,39}$"));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Z]?[a-z]+|[A-Z]+"));
static EXAMPLE_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^<?(?:[/~.]|[a-z]:\\)|path/to|\$\{workspace"));
static EXAMPLE_DATABASE_FILE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\.(?:db|duckdb|sqlite3?)>?$"));
/// As in `sk-your-key` or `ghp_xxxx`. The group is the prefix.
static EXAMPLE_KEY_PREFIX: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([a-z]{2,4}[-_])"));
static REFUSES_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)invalid|not (?:an? )?valid|must|should|expected|malformed|does not exist|not a directory",
    )
});
/// As in "must start with sk-" or "expected sk_*". Each group is the prefix, perhaps with a closing quote.
static WANTS_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(?:(?:start|begin)(?:s|n?ing)? with|prefix(?:ed)?(?: with| of|:)?)(?: the prefix)? +['"`]?([A-Za-z][A-Za-z0-9_-]{0,14}[_-]|[A-Za-z][A-Za-z0-9]{0,5}['"`])|\b([a-z]{2,8}[_-])(?:\*|\.\.\.|xxx)"#,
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
    let words = words_of(name);
    let has_word = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    if has_word(&["transport"]) {
        return STDIO.to_owned();
    }
    let shape = match PlaceholderKind::of_name(name, context) {
        PlaceholderKind::Key(_) if names_a_secret(name) => {
            PlaceholderKind::Key(key_prefix(context).unwrap_or_default())
        }
        PlaceholderKind::Path if has_word(&["db", "database", "sqlite"]) => return FILE.to_owned(),
        shape => shape,
    };
    shape.value()
}

/// A value of the same kind as the one that a package shows. Only a plain word is taken as it is.
pub fn value_like(name: &str, shown: &str) -> String {
    if shown.contains("://") {
        return PlaceholderKind::url(shown).value();
    }
    if EXAMPLE_PATH.is_match(shown) {
        let is_database = EXAMPLE_DATABASE_FILE.is_match(shown);
        return if is_database { FILE } else { FOLDER }.to_owned();
    }
    if names_a_secret(name) {
        let prefix = EXAMPLE_KEY_PREFIX.find(shown).map(|found| found.as_str());
        let prefix = prefix.filter(|prefix| !is_example(prefix));
        return PlaceholderKind::Key(prefix.unwrap_or_default().to_owned()).value();
    }
    if shown.contains('@') {
        return PlaceholderKind::Email.value();
    }
    if is_plain_word(shown) && !is_example(shown) && !names_a_connection(name) {
        return shown.to_owned();
    }
    if matches!(shown, "true" | "false") {
        return shown.to_owned();
    }
    first_value(name, "")
}

pub fn is_plain_word(text: &str) -> bool {
    PLAIN_WORD.is_match(text)
}

/// The words of a text or a name, in lower case.
pub fn words_of(text: &str) -> Vec<String> {
    let words = WORD.find_iter(text);
    words.map(|word| word.as_str().to_lowercase()).collect()
}

/// Whether a setting says where to connect or as whom, and not how to behave.
pub fn names_a_connection(name: &str) -> bool {
    let last_word = words_of(name).pop().unwrap_or_default();
    names_a_secret(name) || CONNECTION_WORDS.contains(&last_word.as_str())
}

/// Whether a flag of this name takes a value, and is not a switch.
pub fn names_a_value(flag: &str) -> bool {
    let plain_key = PlaceholderKind::Key(String::new()).value();
    names_a_connection(flag) || first_value(flag, "") != plain_key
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
    let prefix = found.get(1).or(found.get(2))?.as_str();
    let prefix = prefix.trim_end_matches(['\'', '"', '`']);
    // "Must start with 'https'" asks for a URL.
    if prefix.starts_with("http") {
        return None;
    }
    Some(prefix.to_owned())
}
