//! Gives a value to a setting that a registry declares: its own where that is plain text, else a placeholder.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::text;
use crate::text::pattern;
use crate::watchlist::credentials::names_a_secret;
use crate::watchlist::placeholder::Shape;

/// No `$`, which would make a reference that `--pass-env` fills, and nothing that a shell reads.
static PLAIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Za-z0-9 _.,:/@=+-]{0,200}$"));
static BLANK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{([^{}]*)\}"));
static SCHEME_AND_BLANK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(Bearer|Basic|Token) \{[^{}]*\}$"));

/// An optional setting is left to the server's own default, which a placeholder could only spoil. Secrets are
/// supplied even so: publishers often forget to call them required.
pub fn is_wanted(input: &Value) -> bool {
    input["isRequired"] == true || input["isSecret"] == true || !input["value"].is_null()
}

pub fn fill(input: &Value, name: &str) -> String {
    let template = text(&input["value"]);
    if let Some(found) = SCHEME_AND_BLANK.captures(template) {
        return Shape::Key(format!("{} ", &found[1])).value();
    }
    let has_plain_rest = || PLAIN.is_match(&BLANK.replace_all(template, ""));
    if BLANK.is_match(template)
        && template.len() <= 200
        && has_plain_rest()
        && input["isSecret"] != true
    {
        let blank = |found: &Captures| simple(&input["variables"][&found[1]], &found[1]);
        return BLANK.replace_all(template, blank).into_owned();
    }
    simple(input, name)
}

/// None where a blank has no declared value, or the address holds a `$`.
pub fn fill_address(template: &str, variables: &Value) -> Option<String> {
    let blank =
        |found: &Captures| declared(&variables[&found[1]]).unwrap_or_else(|| found[0].to_owned());
    let filled = BLANK.replace_all(template.trim(), blank);
    (!template.contains('$') && !filled.contains(['{', '}', '<', '>'])).then(|| filled.into_owned())
}

fn simple(input: &Value, name: &str) -> String {
    let shape = match (
        text(&input["format"]),
        Shape::of_name(name, text(&input["description"])),
    ) {
        ("number", shape) if shape != Shape::Port => Shape::Number,
        ("boolean", _) => Shape::Boolean,
        // The publisher's path is not in the sandbox, and without one it is a path on the user's machine.
        ("filepath", _) | (_, Shape::Path) => return Shape::Path.value(),
        _ if name.eq_ignore_ascii_case("authorization") => Shape::Key("Bearer ".into()),
        (_, shape) => shape,
    };
    let is_switch = matches!(shape, Shape::Number | Shape::Boolean) || input["choices"].is_array();
    declared(input)
        .filter(|_| is_switch || !names_a_secret(name))
        .unwrap_or_else(|| shape.value())
}

fn declared(input: &Value) -> Option<String> {
    let spelled = |value: &Value| match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    };
    let first = [&input["value"], &input["default"], &input["choices"][0]]
        .into_iter()
        .find_map(spelled);
    first.filter(|value| !value.is_empty() && PLAIN.is_match(value) && input["isSecret"] != true)
}
