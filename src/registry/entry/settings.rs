//! Chooses which of a server's declared arguments, variables and headers are supplied.

use std::collections::BTreeMap;

use serde_json::Value;

use super::values;
use crate::registry::lenient::{list, text};
use crate::text::label;

/// The most settings of each kind that one server gets.
const MAX_SETTINGS: usize = 100;

/// The settings in this list that have to be supplied. Any beyond the limit are noted in `left_out`.
pub fn needed<'a>(declared: &'a Value, left_out: &mut Vec<String>) -> Vec<&'a Value> {
    let mut needed: Vec<&Value> = list(declared)
        .iter()
        .filter(|setting| is_needed(setting))
        .collect();
    if needed.len() > MAX_SETTINGS {
        let excess = needed.len() - MAX_SETTINGS;
        left_out.push(format!("{excess} settings after the first {MAX_SETTINGS}"));
        needed.truncate(MAX_SETTINGS);
    }
    needed
}

/// An optional setting is left to the server's own default, which works better than a placeholder.
/// A secret is always supplied, since publishers often forget to mark it as required.
fn is_needed(setting: &Value) -> bool {
    let has_fixed_value = !setting["value"].is_null();
    setting["isRequired"] == true || setting["isSecret"] == true || has_fixed_value
}

/// The needed variables or headers, with their values. One whose name is not allowed is noted in
/// `left_out`, as `noun` and that name.
pub fn by_name(
    declared: &Value,
    noun: &str,
    is_allowed: fn(&str) -> bool,
    left_out: &mut Vec<String>,
) -> BTreeMap<String, String> {
    let mut supplied = BTreeMap::new();
    for setting in needed(declared, left_out) {
        let name = text(&setting["name"]);
        if is_allowed(name) {
            supplied.insert(name.to_owned(), values::for_setting(setting, name));
        } else {
            left_out.push(format!("{noun} {}", label(name)));
        }
    }
    supplied
}
