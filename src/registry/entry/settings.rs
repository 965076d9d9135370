//! Chooses which of a server's declared arguments, variables and headers are supplied.

use std::collections::BTreeMap;

use serde_json::Value;

use super::rules::EntryRules;
use super::values;
use crate::registry::lenient::{list, text};
use crate::text::label;

/// The most settings of each kind that one server gets.
const MAX_SETTINGS: usize = 100;

/// The settings in this list that pass the test. Any beyond the limit are noted in `left_out`.
pub fn chosen<'a>(
    declared: &'a Value,
    is_needed: impl Fn(&Value) -> bool,
    left_out: &mut Vec<String>,
) -> Vec<&'a Value> {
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
/// That goes for a secret too: a server that is open to all may still refuse a wrong key.
pub fn is_needed(setting: &Value, rules: EntryRules) -> bool {
    let has_fixed_value = !setting["value"].is_null();
    if rules.is_first() {
        return is_required(setting) || values::is_secret(setting) || has_fixed_value;
    }
    if is_required(setting) {
        return true;
    }
    let has_required_blank = values::blanks(setting).any(is_required);
    has_fixed_value && (has_required_blank || !values::stands_for_a_secret(setting))
}

fn is_required(setting: &Value) -> bool {
    setting["isRequired"] == true
}

/// The needed variables or headers, with their values. One whose name is not allowed is noted in
/// `left_out`, as `noun` and that name.
pub fn by_name(
    declared: &Value,
    noun: &str,
    is_allowed: fn(&str) -> bool,
    rules: EntryRules,
    left_out: &mut Vec<String>,
) -> BTreeMap<String, String> {
    let mut supplied = BTreeMap::new();
    for setting in chosen(declared, |setting| is_needed(setting, rules), left_out) {
        let name = text(&setting["name"]);
        if is_allowed(name) {
            supplied.insert(name.to_owned(), values::for_setting(setting, name));
        } else {
            left_out.push(format!("{noun} {}", label(name)));
        }
    }
    supplied
}
