//! Where two JSON values differ, as steps that turn one into the other.

use serde::Serialize;
use serde_json::Value;

use super::align::edits;
use crate::json::{canonical, pointer};
use crate::surface::normal::same_value;

/// Below a longer path a value is replaced whole: a huge key would be repeated in every step.
const LONGEST_PATH: usize = 2_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DiffOp {
    Add,
    Remove,
    Replace,
}

/// One RFC 6902 step. An array index counts in the array as the earlier steps left it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Diff {
    pub op: DiffOp,
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
}

pub fn diff(before: Option<&Value>, after: Option<&Value>) -> Vec<Diff> {
    let mut diffs = Vec::new();
    descend(String::new(), before, after, &mut diffs);
    diffs
}

fn descend(path: String, before: Option<&Value>, after: Option<&Value>, diffs: &mut Vec<Diff>) {
    let op = match (before, after) {
        (None, None) => return,
        (Some(old), Some(new)) if same_value(old, new) => return,
        (Some(Value::Object(old)), Some(Value::Object(new))) if path.len() < LONGEST_PATH => {
            for key in old
                .keys()
                .chain(new.keys().filter(|key| !old.contains_key(*key)))
            {
                descend(pointer(&path, key), old.get(key), new.get(key), diffs);
            }
            return;
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) if path.len() < LONGEST_PATH => {
            return descend_arrays(&path, old, new, diffs);
        }
        (None, Some(_)) => DiffOp::Add,
        (Some(_), None) => DiffOp::Remove,
        (Some(_), Some(_)) => DiffOp::Replace,
    };
    diffs.push(Diff {
        op,
        path,
        before: before.cloned(),
        after: after.cloned(),
    });
}

fn descend_arrays(path: &str, old: &[Value], new: &[Value], diffs: &mut Vec<Diff>) {
    let keys = |items: &[Value]| items.iter().map(value_key).collect::<Vec<_>>();
    for (removed, added) in edits(&keys(old), &keys(new)) {
        for offset in 0..removed.len().max(added.len()) {
            let path = pointer(path, added.start + offset.min(added.len()));
            descend(
                path,
                old[removed.clone()].get(offset),
                new[added.clone()].get(offset),
                diffs,
            );
        }
    }
}

/// A text that two values share exactly when they are the same value.
pub fn value_key(value: &Value) -> String {
    let mut rounded = value.clone();
    match crate::surface::normal::round_wide_integers(&mut rounded) {
        wide if wide.is_empty() => canonical(&rounded),
        wide => format!("{} {wide:?}", canonical(&rounded)),
    }
}
