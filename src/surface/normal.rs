//! The form in which two definitions are compared: the same, with each schema's sets sorted.

use serde_json::Value;

use super::Kind;
use crate::json::{canonical, wire};

/// Keywords whose value is a schema, or an array of schemas.
pub const SUBSCHEMA_KEYWORDS: [&str; 16] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "contentSchema",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
/// Keywords whose value maps names to schemas.
pub const SCHEMA_MAP_KEYWORDS: [&str; 6] = [
    "$defs",
    "definitions",
    "dependencies",
    "dependentSchemas",
    "patternProperties",
    "properties",
];
/// Keywords whose array is a set.
pub const SET_KEYWORDS: [&str; 3] = ["enum", "required", "type"];

pub fn sort_sets(kind: Kind, definition: &mut Value) {
    if kind == Kind::Tool {
        for key in ["inputSchema", "outputSchema"] {
            definition.get_mut(key).map(sort_schema);
        }
    }
}

/// Follows schema keywords only: under `default` or `const`, a key named `required` is data.
fn sort_schema(schema: &mut Value) {
    let Value::Object(keywords) = schema else {
        return;
    };
    for (keyword, value) in keywords {
        let keyword = keyword.as_str();
        match value {
            Value::Array(set) if SET_KEYWORDS.contains(&keyword) => {
                set.sort_by_cached_key(|member| {
                    let mut rounded = member.clone();
                    let wide = round_wide_integers(&mut rounded);
                    (canonical(&rounded), wide)
                });
            }
            Value::Array(schemas) if SUBSCHEMA_KEYWORDS.contains(&keyword) => {
                schemas.iter_mut().for_each(sort_schema);
            }
            Value::Object(named) if SCHEMA_MAP_KEYWORDS.contains(&keyword) => {
                named.values_mut().for_each(sort_schema);
            }
            _ if SUBSCHEMA_KEYWORDS.contains(&keyword) => sort_schema(value),
            _ => {}
        }
    }
}

/// Turns integers into the doubles that RFC 8785 takes them for. Returns those that lost digits,
/// each with its position among the value's leaves.
pub fn round_wide_integers(value: &mut Value) -> Vec<(usize, String)> {
    fn visit(value: &mut Value, position: &mut usize, lost: &mut Vec<(usize, String)>) {
        match value {
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| visit(item, position, lost)),
            Value::Object(members) => members
                .values_mut()
                .for_each(|member| visit(member, position, lost)),
            leaf => {
                *position += 1;
                if let Some((literal, double)) = wide_integer(leaf) {
                    *leaf = double.into();
                    lost.push((*position, literal));
                }
            }
        }
    }
    let mut lost = Vec::new();
    visit(value, &mut 0, &mut lost);
    lost
}

fn wide_integer(leaf: &Value) -> Option<(String, f64)> {
    let literal = match leaf {
        Value::Number(number) => number
            .as_i128()
            .filter(|integer| integer.abs() > 1 << 53)?
            .to_string(),
        other => wire::kept_number(other)?.to_owned(),
    };
    let double: f64 = literal.parse().ok()?;
    (double.is_finite() && double.to_string() != literal).then_some((literal, double))
}

/// Equality as digests see it: `1` is `1.0`, and integers beyond 2^53 are compared exactly.
pub fn same_value(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(x), Value::Number(y)) => {
            x.as_f64() == y.as_f64() && wide_integer(a) == wide_integer(b)
        }
        (Value::Array(x), Value::Array(y)) => {
            x.len() == y.len() && x.iter().zip(y).all(|(x, y)| same_value(x, y))
        }
        (Value::Object(x), Value::Object(y)) => {
            x.len() == y.len()
                && x.iter()
                    .zip(y)
                    .all(|(x, y)| x.0 == y.0 && same_value(x.1, y.1))
        }
        _ => a == b,
    }
}
