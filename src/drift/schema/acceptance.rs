//! Whether a keyword's new value accepts fewer values or more.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use serde_json::Value;

use super::dialect::{NOT_A_SCHEMA, set_members};
use super::flat::FlatSchema;
use crate::drift::diff::value_key;

/// How the set of values that a schema accepts has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Acceptance {
    Narrowed,
    Widened,
    /// It lost some values and gained others, or we cannot tell.
    Shifted,
}

/// Type names, or values as [`value_key`] writes them. Null is never a member: it is graded apart.
pub type AllowedSet = BTreeSet<String>;

/// The ways in which a keyword can limit the accepted values.
#[derive(Clone, Copy)]
enum LimitKind {
    LowerBound,
    UpperBound,
    MultipleOf,
    /// Two values of the keyword cannot be ordered, as with two patterns.
    Unordered,
}

impl LimitKind {
    fn of(keyword: &str) -> Option<Self> {
        match keyword {
            "minimum" | "exclusiveMinimum" | "minLength" | "minItems" | "minProperties"
            | "minContains" => Some(Self::LowerBound),
            "maximum" | "exclusiveMaximum" | "maxLength" | "maxItems" | "maxProperties"
            | "maxContains" => Some(Self::UpperBound),
            "multipleOf" => Some(Self::MultipleOf),
            "pattern" | "format" | "uniqueItems" | "dependentRequired" | "$ref" | "$dynamicRef"
            | "$recursiveRef" | NOT_A_SCHEMA => Some(Self::Unordered),
            _ => None,
        }
    }

    fn compare(self, old: &Value, new: &Value) -> Acceptance {
        let (Some(old_number), Some(new_number)) = (old.as_f64(), new.as_f64()) else {
            return Acceptance::Shifted;
        };
        // Floats cannot tell large integers apart.
        let direction = match (as_integer(old), as_integer(new)) {
            (Some(old), Some(new)) => new.cmp(&old),
            _ => new_number.total_cmp(&old_number),
        };
        match self {
            Self::LowerBound if direction == Ordering::Greater => Acceptance::Narrowed,
            Self::UpperBound if direction == Ordering::Less => Acceptance::Narrowed,
            Self::LowerBound | Self::UpperBound => Acceptance::Widened,
            Self::MultipleOf if old_number % new_number == 0.0 => Acceptance::Widened,
            Self::MultipleOf if new_number % old_number == 0.0 => Acceptance::Narrowed,
            Self::MultipleOf | Self::Unordered => Acceptance::Shifted,
        }
    }
}

fn as_integer(value: &Value) -> Option<i128> {
    value.as_number()?.as_i128()
}

/// Compares two values of a keyword, which must differ. `None` means that the keyword is not a limit.
pub fn compare_limit(
    keyword: &str,
    old: Option<&Value>,
    new: Option<&Value>,
) -> Option<Acceptance> {
    let kind = LimitKind::of(keyword)?;
    Some(match (old, new) {
        (None, _) => Acceptance::Narrowed,
        (_, None) => Acceptance::Widened,
        (Some(old), Some(new)) => kind.compare(old, new),
    })
}

/// Compares two sets, where a missing set allows everything. Returns `None` if they are equal.
pub fn compare_sets(old: Option<&AllowedSet>, new: Option<&AllowedSet>) -> Option<Acceptance> {
    if old == new {
        return None;
    }
    Some(match (old, new) {
        (None, _) => Acceptance::Narrowed,
        (_, None) => Acceptance::Widened,
        (Some(old), Some(new)) if new.is_subset(old) => Acceptance::Narrowed,
        (Some(old), Some(new)) if old.is_subset(new) => Acceptance::Widened,
        _ => Acceptance::Shifted,
    })
}

/// The values that `enum` and `const` allow, or `None` if the schema has neither.
pub fn allowed_values(schema: &FlatSchema) -> Option<AllowedSet> {
    let mut sets = Vec::new();
    for keyword in ["enum", "const"] {
        for node in schema.get(keyword) {
            let members = set_members(keyword, node.value).iter();
            let non_null = members.filter(|value| !value.is_null());
            sets.push(non_null.map(value_key).collect());
        }
    }
    intersection(sets)
}

/// The types that `type` allows, or `None` if the schema has no `type`.
pub fn allowed_types(schema: &FlatSchema) -> Option<AllowedSet> {
    let mut sets = Vec::new();
    for node in schema.get("type") {
        let names = set_members("type", node.value).iter().map(written_name);
        sets.push(type_set(names));
    }
    intersection(sets)
}

/// The types of the values that the schema lists, or `None` if it lists none.
pub fn types_of_listed_values(schema: &FlatSchema) -> Option<AllowedSet> {
    for keyword in ["enum", "const"] {
        if let Some(node) = schema.get(keyword).first() {
            let values = set_members(keyword, node.value).iter();
            return Some(type_set(values.map(|value| type_of(value).to_owned())));
        }
    }
    None
}

fn intersection(sets: Vec<AllowedSet>) -> Option<AllowedSet> {
    sets.into_iter().reduce(|common, next| &common & &next)
}

/// Leaves null out. Every integer is a number, so `number` brings `integer` with it.
fn type_set(names: impl Iterator<Item = String>) -> AllowedSet {
    let mut types: AllowedSet = names.collect();
    types.remove("null");
    if types.contains("number") {
        types.insert("integer".to_owned());
    }
    types
}

/// A member of `type`. In a malformed schema it may not be a string.
fn written_name(member: &Value) -> String {
    match member {
        Value::String(name) => name.clone(),
        other => other.to_string(),
    }
}

fn type_of(value: &Value) -> &'static str {
    let is_whole = value.as_f64().is_some_and(|number| number.fract() == 0.0);
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) if is_whole => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
