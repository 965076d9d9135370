//! Values that suit a parameter's name, so that a witness reads like a real call.

use crate::assess::identifier_words;

/// Words of a name, and a string that suits them.
const STRINGS: [(&str, &str); 17] = [
    ("url uri link href endpoint website", "https://example.com/"),
    ("email", "user@example.com"),
    (
        "dir directory folder repo repository cwd",
        "/home/user/project",
    ),
    ("path file filename", "notes.txt"),
    ("query q search question topic", "weather in Paris"),
    ("id uid ref target", "abc123"),
    ("date day since until", "2025-01-15"),
    ("timezone tz", "Europe/Paris"),
    ("selector", "#submit"),
    ("branch", "main"),
    ("city location", "Paris"),
    ("country", "US"),
    ("language lang locale", "en"),
    ("domain host hostname", "example.com"),
    ("function script", "() => document.title"),
    ("message text content body comment prompt", "Hello"),
    ("undeclared", "extra"),
];

/// Words of a name, and a number that suits them.
const NUMBERS: [(&str, f64); 5] = [
    ("width", 1280.0),
    ("height", 720.0),
    ("port", 8080.0),
    ("timeout ms", 1000.0),
    ("limit count max size results head tail", 10.0),
];

/// The name under which a string is sought that will itself be a property's name.
pub const UNDECLARED_NAME: &str = "undeclared";

pub fn plausible_string(name: &str) -> &'static str {
    look_up(&STRINGS, name).unwrap_or("example")
}

pub fn plausible_number(name: &str) -> f64 {
    look_up(&NUMBERS, name).unwrap_or(1.0)
}

/// The first row that has one of the name's words, in the singular or the plural.
fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    let words = identifier_words(name);
    let is_in_name = |key: &str| {
        let mut words = words.split(' ');
        words.any(|word| word == key || word.strip_suffix('s') == Some(key))
    };
    let row = table
        .iter()
        .find(|(keys, _)| keys.split(' ').any(is_in_name));
    row.map(|(_, value)| *value)
}
