//! Normalises definitions for comparing: sorts each schema's sets, and deals with integers that are
//! too large for a double.

use serde_json::Value;

use super::kind::Kind;
use crate::json::{MAX_EXACT_INTEGER, canonical, wire};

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

/// Sorts the sets in a tool's schemas. Other kinds have no schemas.
pub fn sort_sets(kind: Kind, definition: &mut Value) {
    if kind != Kind::Tool {
        return;
    }
    for key in ["inputSchema", "outputSchema"] {
        if let Some(schema) = definition.get_mut(key) {
            sort_sets_in_schema(schema);
        }
    }
}

/// Follows schema keywords only: under `default` or `const`, a key named `required` is just data.
fn sort_sets_in_schema(schema: &mut Value) {
    let Value::Object(keywords) = schema else {
        return;
    };
    for (keyword, value) in keywords {
        let keyword = keyword.as_str();
        match value {
            Value::Array(set) if SET_KEYWORDS.contains(&keyword) => {
                set.sort_by_cached_key(set_sort_key);
            }
            Value::Array(schemas) if SUBSCHEMA_KEYWORDS.contains(&keyword) => {
                for schema in schemas {
                    sort_sets_in_schema(schema);
                }
            }
            Value::Object(schemas) if SCHEMA_MAP_KEYWORDS.contains(&keyword) => {
                for schema in schemas.values_mut() {
                    sort_sets_in_schema(schema);
                }
            }
            schema if SUBSCHEMA_KEYWORDS.contains(&keyword) => sort_sets_in_schema(schema),
            _ => {}
        }
    }
}

/// Members sort by their RFC 8785 form. Exact digits break a tie between integers that round alike.
fn set_sort_key(member: &Value) -> (String, Vec<RoundedInteger>) {
    let mut member = member.clone();
    let rounded_integers = round_wide_integers(&mut member);
    (canonical(&member), rounded_integers)
}

/// An integer that lost digits when it was rounded to a double: its position among the value's
/// leaves, counting from 1, and its literal. A tuple, because an item's identity hashes it as an array.
pub type RoundedInteger = (usize, String);

/// Replaces each integer that a double cannot hold with the nearest double, as RFC 8785 does, and
/// returns the integers that it replaced.
pub fn round_wide_integers(value: &mut Value) -> Vec<RoundedInteger> {
    let mut rounder = IntegerRounder::default();
    rounder.visit(value);
    rounder.rounded
}

#[derive(Default)]
struct IntegerRounder {
    leaves_seen: usize,
    rounded: Vec<RoundedInteger>,
}

impl IntegerRounder {
    fn visit(&mut self, value: &mut Value) {
        match value {
            Value::Array(items) => {
                for item in items {
                    self.visit(item);
                }
            }
            Value::Object(members) => {
                for member in members.values_mut() {
                    self.visit(member);
                }
            }
            leaf => {
                self.leaves_seen += 1;
                if let Some(integer) = WideInteger::of(leaf) {
                    *leaf = integer.nearest_double.into();
                    self.rounded.push((self.leaves_seen, integer.literal));
                }
            }
        }
    }
}

/// An integer whose digits change when it is read as a double.
#[derive(PartialEq)]
struct WideInteger {
    literal: String,
    nearest_double: f64,
}

impl WideInteger {
    fn of(leaf: &Value) -> Option<Self> {
        let literal = match leaf {
            Value::Number(number) => {
                let integer = number.as_i128()?;
                if integer.abs() <= MAX_EXACT_INTEGER.into() {
                    return None;
                }
                integer.to_string()
            }
            other => wire::kept_number(other)?.to_owned(),
        };
        let nearest_double: f64 = literal.parse().ok()?;
        if !nearest_double.is_finite() || nearest_double.to_string() == literal {
            return None;
        }
        Some(Self {
            literal,
            nearest_double,
        })
    }
}

/// Equality as digests see it: `1` equals `1.0`, and integers beyond 2^53 are compared exactly.
pub fn same_value(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(a), Value::Number(b)) => {
            a.as_f64() == b.as_f64() && WideInteger::of(left) == WideInteger::of(right)
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_value(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| same_value(a, b))
        }
        _ => left == right,
    }
}
