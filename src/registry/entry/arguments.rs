//! Turns a package's declared arguments into the words of a command line.
//!
//! A registry has no field that says whether a named argument takes a value. A *switch* is one that
//! takes none, such as `--stdio`, and it is recognised by what its declaration lacks.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::rules::EntryRules;
use super::{settings, values};
use crate::registry::lenient::text;
use crate::text::{label, pattern};
use crate::watchlist::credentials::names_a_secret;
use crate::watchlist::placeholder::PlaceholderKind;

static FLAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"^-{0,2}[A-Za-z][A-Za-z0-9_.-]{0,63}$"));
/// Names that are those of a switch, whatever else their words suggest.
static SWITCH_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi)^-*(?:(?:no|enable|disable|skip|use)[-_].*
        |stdio|mcp|serve|headless|read-?only|verbose|quiet|silent|debug|yes)$",
    )
});
/// Last words that call for a value, beside those that choose a placeholder.
static VALUE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi)(?:^|[-_.])(?:id|name|user|username|account|org|project|workspace|repo|repository
        |db|database|config|profile|mode|model|transport|type|format|level|env)$",
    )
});
/// Switches that make a server do something other than speak stdio.
static DIVERTING_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^-*(?:h|help|version|sse|(?:streamable-?)?https?)$"));

/// Adds to `left_out` each needed argument whose name is not a plain flag.
pub fn words(declared: &Value, rules: EntryRules, left_out: &mut Vec<String>) -> Vec<String> {
    let is_needed = |argument: &Value| {
        settings::is_needed(argument, rules) || (!rules.is_first() && is_standing_switch(argument))
    };
    let mut words = Vec::new();
    for argument in settings::chosen(declared, is_needed, left_out) {
        match words_of(argument, rules) {
            Some(more) => words.extend(more),
            None => left_out.push(format!("argument {}", label(text(&argument["name"])))),
        }
    }
    words
}

/// `None` if the argument's name is not a plain flag.
fn words_of(argument: &Value, rules: EntryRules) -> Option<Vec<String>> {
    if argument["type"] != "named" {
        let hint = text(&argument["valueHint"]);
        return Some(vec![values::for_setting(argument, hint)]);
    }
    let name = text(&argument["name"]);
    if !FLAG.is_match(name) {
        return None;
    }
    let flag = if name.starts_with('-') {
        name.to_owned()
    } else {
        format!("--{name}")
    };

    let is_boolean = argument["format"] == "boolean" && argument["value"].is_null();
    if !rules.is_first() && is_boolean && is_false(&argument["default"]) {
        return Some(Vec::new());
    }
    let is_switch = is_boolean || (!rules.is_first() && is_bare_switch(argument));
    if is_switch || argument["value"] == "" {
        return Some(vec![flag]);
    }
    Some(vec![flag, values::for_setting(argument, name)])
}

/// The registry asks for the text `false`, but publishers write it in other ways too.
fn is_false(value: &Value) -> bool {
    *value == false || ["false", "0", "no", "off"].contains(&text(value).to_lowercase().as_str())
}

/// Whether this is a named argument for which nothing suggests a value.
fn is_bare_switch(argument: &Value) -> bool {
    let describes_a_value = ["value", "default", "choices", "placeholder", "variables"]
        .iter()
        .any(|field| !argument[field].is_null());
    if argument["type"] != "named" || describes_a_value || argument["isSecret"] == true {
        return false;
    }
    let name = text(&argument["name"]);
    let format = text(&argument["format"]);
    if SWITCH_NAME.is_match(name) {
        // `string` is the default format, which some publishers' tools always write.
        return matches!(format, "" | "string");
    }
    // A description is how a client asks its user for the value.
    let asks_for_a_value = ["description", "valueHint"]
        .iter()
        .any(|field| !text(&argument[field]).is_empty());
    format.is_empty() && !asks_for_a_value && !names_a_value(name)
}

fn names_a_value(name: &str) -> bool {
    let has_own_placeholder =
        !matches!(PlaceholderKind::of_name(name, ""), PlaceholderKind::Key(_));
    has_own_placeholder || names_a_secret(name) || VALUE_NAME.is_match(name)
}

/// Whether a switch that is not marked as required is still part of the command. One that is neither
/// described nor marked as optional offers a user no choice, so it can have no other purpose.
fn is_standing_switch(argument: &Value) -> bool {
    let name = text(&argument["name"]);
    if !is_bare_switch(argument) || DIVERTING_NAME.is_match(name) {
        return false;
    }
    let is_offered_as_a_choice =
        argument["isRequired"] == false || !text(&argument["description"]).is_empty();
    !is_offered_as_a_choice || name.trim_start_matches('-') == "stdio"
}
