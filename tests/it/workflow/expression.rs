//! The few `${{ … }}` expressions and `if` conditions that the workflow uses.
//!
//! Any other fails the test, so that the workflow cannot outgrow this unnoticed.

use std::collections::BTreeMap;

use regex::{Captures, Regex};
use serde_json::Value;

const NOT_CANCELLED: &str = "!cancelled()";

/// Evaluates a step's or a job's `if`. Without `!cancelled()`, it holds only if all before it succeeded.
pub fn holds(context: &Value, condition: &Value, all_succeeded: bool) -> bool {
    let Some(condition) = condition.as_str() else {
        return all_succeeded;
    };
    let condition = condition.trim_start_matches("${{ ").trim_end_matches(" }}");
    let terms: Vec<&str> = condition.split(" && ").collect();
    let may_run = all_succeeded || terms.contains(&NOT_CANCELLED);
    may_run && terms.iter().all(|term| term_holds(context, term))
}

fn term_holds(context: &Value, term: &str) -> bool {
    let words: Vec<&str> = term.split(' ').collect();
    match words[..] {
        [NOT_CANCELLED] => true,
        [name, "==", quoted] => look_up(context, name) == quoted.trim_matches('\''),
        [name, "!=", quoted] => look_up(context, name) != quoted.trim_matches('\''),
        _ => panic!("the condition {term} is not understood"),
    }
}

/// The value of a name such as `github.ref`. A missing field of a known context is empty, as on GitHub.
pub fn look_up(context: &Value, name: &str) -> String {
    let is_name = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let first_part = name.split('.').next().unwrap();
    assert!(
        is_name && context.get(first_part).is_some(),
        "{name} is not understood"
    );
    let pointer = format!("/{}", name.replace('.', "/"));
    context.pointer(&pointer).map(as_text).unwrap_or_default()
}

/// Evaluates `${{ fromJSON(NAME) }}`, which must give an array.
pub fn from_json(context: &Value, expression: &str) -> Vec<Value> {
    let name = expression.strip_prefix("${{ fromJSON(").unwrap();
    let name = name.strip_suffix(") }}").unwrap();
    serde_json::from_str(&look_up(context, name)).unwrap()
}

/// Evaluates the expressions in an `env`, `with` or `outputs` map, which may be missing.
pub fn expand_map(context: &Value, map: &Value) -> BTreeMap<String, String> {
    let expression = Regex::new(r"\$\{\{ (.*?) \}\}").unwrap();
    let mut expanded = BTreeMap::new();
    for (key, value) in map.as_object().into_iter().flatten() {
        let text = as_text(value);
        let text = expression.replace_all(&text, |found: &Captures| look_up(context, &found[1]));
        expanded.insert(key.clone(), text.into_owned());
    }
    expanded
}

fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
