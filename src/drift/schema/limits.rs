//! Whether a keyword's new value accepts fewer values or more.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use serde_json::Value;

use super::shape::{NOT_A_SCHEMA, Shape, members};
use crate::drift::diff::value_key;

const LARGEST_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Move {
    Narrowed,
    Widened,
    /// Some values went and others came, or there is no telling.
    Shifted,
}

/// None where the keyword is not a limit. Both values are taken to differ.
pub fn limit_move(keyword: &str, old: Option<&Value>, new: Option<&Value>) -> Option<Move> {
    let rising = match keyword {
        "minimum" | "exclusiveMinimum" | "minLength" | "minItems" | "minProperties"
        | "minContains" => Some(Ordering::Greater),
        "maximum" | "exclusiveMaximum" | "maxLength" | "maxItems" | "maxProperties"
        | "maxContains" => Some(Ordering::Less),
        "pattern" | "format" | "multipleOf" | "uniqueItems" | "dependentRequired" | "$ref"
        | "$dynamicRef" | NOT_A_SCHEMA => None,
        _ => return None,
    };
    let (old, new) = match (old, new) {
        (None, _) => return Some(Move::Narrowed),
        (_, None) => return Some(Move::Widened),
        (Some(old), Some(new)) => (old, new),
    };
    let exact = old
        .as_number()
        .and_then(|old| Some(new.as_number()?.as_i128()?.cmp(&old.as_i128()?)));
    Some(match (rising, old.as_f64().zip(new.as_f64())) {
        (Some(tighter), Some((old, new))) if exact.unwrap_or(new.total_cmp(&old)) == tighter => {
            Move::Narrowed
        }
        (Some(_), Some(_)) => Move::Widened,
        (None, Some((old, new))) if keyword == "multipleOf" && old % new == 0.0 => Move::Widened,
        (None, Some((old, new))) if keyword == "multipleOf" && new % old == 0.0 => Move::Narrowed,
        _ => Move::Shifted,
    })
}

/// Whether the keyword, with this value, means what its absence does.
pub fn is_vacuous(keyword: &str, value: &Value) -> bool {
    match keyword {
        "minLength" | "minItems" | "minProperties" => value.as_f64() == Some(0.0),
        // zod writes JavaScript's safe range on every integer.
        "maximum" => value.as_f64() == Some(LARGEST_SAFE_INTEGER),
        "minimum" => value.as_f64() == Some(-LARGEST_SAFE_INTEGER),
        "propertyNames" => *value == serde_json::json!({"type": "string"}),
        "uniqueItems" | "deprecated" | "readOnly" | "writeOnly" => value == false,
        _ => false,
    }
}

/// The values that `enum` and `const` allow, null aside; None where they set no limit.
pub fn allowed_values(shape: &Shape) -> Option<BTreeSet<String>> {
    let stated = ["enum", "const"].into_iter().flat_map(|keyword| {
        shape.all(keyword).iter().map(move |place| {
            members(keyword, place.value)
                .iter()
                .filter(|value| !value.is_null())
                .map(value_key)
                .collect()
        })
    });
    stated.reduce(|a: BTreeSet<String>, b| &a & &b)
}

/// The types allowed, null aside; None where there is no limit. `number` brings `integer` with it.
pub fn allowed_types(shape: &Shape) -> Option<BTreeSet<String>> {
    let stated = shape.all("type").iter().map(|place| {
        let name = |name: &Value| {
            name.as_str()
                .map_or_else(|| name.to_string(), str::to_owned)
        };
        closed(members("type", place.value).iter().map(name).collect())
    });
    stated.reduce(|a, b| &a & &b)
}

/// The types of the listed values, which make a `type` beside them redundant.
pub fn implied_types(shape: &Shape) -> Option<BTreeSet<String>> {
    let (keyword, place) = ["enum", "const"]
        .into_iter()
        .find_map(|keyword| Some((keyword, shape.all(keyword).first()?)))?;
    let name = |value: &Value| match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => {
            "integer"
        }
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    Some(closed(
        members(keyword, place.value)
            .iter()
            .map(|value| name(value).to_owned())
            .collect(),
    ))
}

fn closed(mut types: BTreeSet<String>) -> BTreeSet<String> {
    types.remove("null");
    if types.contains("number") {
        types.insert("integer".to_owned());
    }
    types
}

/// How a set of what is allowed moved, where None allows everything.
pub fn set_move(old: Option<&BTreeSet<String>>, new: Option<&BTreeSet<String>>) -> Option<Move> {
    match (old, new) {
        _ if old == new => None,
        (None, _) => Some(Move::Narrowed),
        (_, None) => Some(Move::Widened),
        (Some(old), Some(new)) if new.is_subset(old) => Some(Move::Narrowed),
        (Some(old), Some(new)) if old.is_subset(new) => Some(Move::Widened),
        _ => Some(Move::Shifted),
    }
}
