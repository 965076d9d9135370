//! Where two JSON values differ, as steps that turn one into the other.

use serde::Serialize;
use serde_json::{Map, Value};

use super::align::replacements;
use super::budget::WorkBudget;
use crate::json::{canonical, pointer};
use crate::surface::normal::{round_wide_integers, same_value};

/// A value with a longer path is replaced whole, so that a huge key is not repeated in every step.
const MAX_PATH_BYTES: usize = 2_000;
const WORK_PER_STEP: usize = 200;
const WORK_PER_ALIGNED_ITEM: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DiffOp {
    Add,
    Remove,
    Replace,
}

/// One RFC 6902 step. An array index refers to the array as the earlier steps left it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Diff {
    pub op: DiffOp,
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
}

/// The work is charged to `budget`. Once that is spent, a changed field is replaced whole.
pub fn diff(before: Option<&Value>, after: Option<&Value>, budget: &mut WorkBudget) -> Vec<Diff> {
    let mut differ = Differ {
        diffs: Vec::new(),
        budget,
    };
    differ.compare_values(String::new(), before, after);
    differ.diffs
}

struct Differ<'b> {
    diffs: Vec<Diff>,
    budget: &'b mut WorkBudget,
}

impl Differ<'_> {
    fn compare_values(&mut self, path: String, before: Option<&Value>, after: Option<&Value>) {
        let is_root = path.is_empty();
        let may_descend = is_root || (path.len() < MAX_PATH_BYTES && !self.budget.is_exhausted());
        let op = match (before, after) {
            (None, None) => return,
            (Some(old), Some(new)) if same_value(old, new) => return,
            (Some(Value::Object(old)), Some(Value::Object(new))) if may_descend => {
                self.compare_objects(&path, old, new);
                return;
            }
            (Some(Value::Array(old)), Some(Value::Array(new))) if may_descend => {
                self.compare_arrays(&path, old, new);
                return;
            }
            (None, Some(_)) => DiffOp::Add,
            (Some(_), None) => DiffOp::Remove,
            (Some(_), Some(_)) => DiffOp::Replace,
        };
        self.budget.spend(WORK_PER_STEP + path.len());
        self.diffs.push(Diff {
            op,
            path,
            before: before.cloned(),
            after: after.cloned(),
        });
    }

    fn compare_objects(&mut self, path: &str, old: &Map<String, Value>, new: &Map<String, Value>) {
        let added_keys = new.keys().filter(|key| !old.contains_key(*key));
        for key in old.keys().chain(added_keys) {
            self.compare_values(pointer(path, key), old.get(key), new.get(key));
        }
    }

    fn compare_arrays(&mut self, path: &str, old: &[Value], new: &[Value]) {
        let old_keys: Vec<String> = old.iter().map(value_key).collect();
        let new_keys: Vec<String> = new.iter().map(value_key).collect();
        for key in old_keys.iter().chain(&new_keys) {
            self.budget.spend(WORK_PER_ALIGNED_ITEM + key.len());
        }
        for replacement in replacements(&old_keys, &new_keys) {
            let start = replacement.new.start;
            let removed = &old[replacement.old];
            let added = &new[replacement.new];
            for offset in 0..removed.len().max(added.len()) {
                // Each removal shifts the rest down, so the surplus is all removed at one index.
                let item_path = pointer(path, start + offset.min(added.len()));
                self.compare_values(item_path, removed.get(offset), added.get(offset));
            }
        }
    }
}

/// A string that is equal for two values exactly when [`same_value`] holds for them. It reads as
/// the value's JSON, so a message can quote it.
pub fn value_key(value: &Value) -> String {
    let mut rounded = value.clone();
    let wide_integers = round_wide_integers(&mut rounded);
    let text = canonical(&rounded);
    if wide_integers.is_empty() {
        return text;
    }
    // The canonical form rounds integers beyond 2^53, so their exact digits are added.
    let is_nested = rounded.is_array() || rounded.is_object();
    let mut key = text;
    for (position, digits) in wide_integers {
        if !is_nested {
            return digits;
        }
        key.push_str(&format!(" (value {position} is exactly {digits})"));
    }
    key
}
