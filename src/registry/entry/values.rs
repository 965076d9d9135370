//! Gives a declared setting a value: the publisher's own if that is plain text, or else a placeholder.
//!
//! A value may be a template with blanks, such as `{region}`, which its `variables` describe.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

use crate::registry::lenient::text;
use crate::text::pattern;
use crate::watchlist::PLACEHOLDER_REFERENCE;
use crate::watchlist::credentials::names_a_secret;
use crate::watchlist::placeholder::PlaceholderKind;

const MAX_TEMPLATE_BYTES: usize = 200;

/// Allows nothing that a shell reads, and no `$`, which would make a reference for `--pass-env` to fill.
static PLAIN_TEXT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Za-z0-9 _.,:/@=+-]{0,200}$"));
static BLANK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{(?<name>[^{}]*)\}"));
/// As in `Bearer {key}`.
static AUTHORIZATION_TEMPLATE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<scheme>Bearer|Basic|Token) \{[^{}]*\}$"));

/// The value for an argument, a variable or a header.
pub fn for_setting(setting: &Value, name: &str) -> String {
    let template = text(&setting["value"]);
    if let Some(found) = AUTHORIZATION_TEMPLATE.captures(template) {
        return PlaceholderKind::Key(format!("{} ", &found["scheme"])).value();
    }
    if is_secret(setting) || !is_plain_template(template) {
        return single_value(setting, name);
    }
    let filled = BLANK.replace_all(template, |blank: &Captures| {
        let name = &blank["name"];
        single_value(&setting["variables"][name], name)
    });
    filled.into_owned()
}

/// The address with its blanks filled in. It is `None` if one has no declared value, or if there is a `$`.
pub fn for_address(template: &str, variables: &Value) -> Option<String> {
    if template.contains('$') {
        return None;
    }
    let filled = BLANK.replace_all(template.trim(), |blank: &Captures| {
        declared_value(&variables[&blank["name"]]).unwrap_or_else(|| blank[0].to_owned())
    });
    if filled.contains(['{', '}', '<', '>']) {
        return None;
    }
    Some(filled.into_owned())
}

/// The declarations of a setting's blanks.
pub fn blanks(setting: &Value) -> impl Iterator<Item = &Value> {
    let variables = setting["variables"].as_object();
    variables.into_iter().flat_map(Map::values)
}

/// Whether a setting is a secret or holds one, so that it could only be given a made-up key.
pub fn stands_for_a_secret(setting: &Value) -> bool {
    let name = text(&setting["name"]);
    let template = text(&setting["value"]);
    let is_marked = is_secret(setting) || blanks(setting).any(is_secret);
    let is_named = names_a_secret(name)
        || name.eq_ignore_ascii_case("authorization")
        || AUTHORIZATION_TEMPLATE.is_match(template)
        || BLANK
            .captures_iter(template)
            .any(|blank| names_a_secret(&blank["name"]));
    is_marked || (is_named && for_setting(setting, name).contains(PLACEHOLDER_REFERENCE))
}

pub fn is_secret(setting: &Value) -> bool {
    setting["isSecret"] == true
}

/// Whether this has blanks, with only plain text around them.
fn is_plain_template(template: &str) -> bool {
    template.len() <= MAX_TEMPLATE_BYTES
        && BLANK.is_match(template)
        && PLAIN_TEXT.is_match(&BLANK.replace_all(template, ""))
}

/// The value for a setting that is not treated as a template.
fn single_value(setting: &Value, name: &str) -> String {
    let kind = placeholder_kind(setting, name);
    // The publisher's path does not exist in the sandbox. Without a sandbox, it would be the user's own file.
    if kind == PlaceholderKind::Path {
        return kind.value();
    }
    // A number, a boolean or one of several choices is no secret, whatever the setting is called.
    let is_harmless = matches!(kind, PlaceholderKind::Number | PlaceholderKind::Boolean)
        || setting["choices"].is_array();
    if names_a_secret(name) && !is_harmless {
        return kind.value();
    }
    declared_value(setting).unwrap_or_else(|| kind.value())
}

/// Goes by the declared format, and then by the name.
fn placeholder_kind(setting: &Value, name: &str) -> PlaceholderKind {
    let by_name = PlaceholderKind::of_name(name, text(&setting["description"]));
    match text(&setting["format"]) {
        "number" if by_name != PlaceholderKind::Port => PlaceholderKind::Number,
        "boolean" => PlaceholderKind::Boolean,
        "filepath" => PlaceholderKind::Path,
        _ if name.eq_ignore_ascii_case("authorization") => PlaceholderKind::Key("Bearer ".into()),
        _ => by_name,
    }
}

/// The setting's fixed value, default or first choice, if that is plain text and no secret.
fn declared_value(setting: &Value) -> Option<String> {
    let candidates = [
        &setting["value"],
        &setting["default"],
        &setting["choices"][0],
    ];
    let value = candidates.into_iter().find_map(scalar_text)?;
    let is_usable = !value.is_empty() && PLAIN_TEXT.is_match(&value) && !is_secret(setting);
    is_usable.then_some(value)
}

fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
