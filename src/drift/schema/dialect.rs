//! What keywords mean, where their spelling varies between drafts and generators.

use std::slice;

use serde_json::{Value, json};

/// A made-up keyword, which holds a string, number or array found where a schema should be.
pub const NOT_A_SCHEMA: &str = "bare value";

const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// Whether the keyword, with this value, means the same as its absence.
pub fn has_no_effect(keyword: &str, value: &Value) -> bool {
    match keyword {
        "minLength" | "minItems" | "minProperties" => value.as_f64() == Some(0.0),
        // zod writes JavaScript's safe range on every integer.
        "maximum" => value.as_f64() == Some(MAX_SAFE_INTEGER),
        "minimum" => value.as_f64() == Some(-MAX_SAFE_INTEGER),
        "propertyNames" => *value == json!({"type": "string"}),
        "uniqueItems" | "deprecated" | "readOnly" | "writeOnly" | "exclusiveMinimum"
        | "exclusiveMaximum" => value == false,
        // PHP writes an empty map as `[]`, and Go writes an empty map or list as null.
        "properties" | "patternProperties" | "required" => {
            value.is_null() || value.as_array().is_some_and(Vec::is_empty)
        }
        _ => false,
    }
}

/// Whether the schema plainly accepts every value, whatever its annotations say.
pub fn accepts_anything(schema: &Value) -> bool {
    match schema {
        Value::Object(keywords) => keywords.keys().all(|keyword| is_annotation(keyword)),
        _ => schema == true,
    }
}

/// Whether the schema is `false`, or the older spelling of it.
pub fn accepts_nothing(schema: &Value) -> bool {
    schema == false || schema.get("not").is_some_and(accepts_anything)
}

/// Whether the keyword says nothing about which values are accepted.
pub fn is_annotation(keyword: &str) -> bool {
    matches!(
        keyword,
        "default" | "deprecated" | "description" | "examples" | "title" | "$comment"
    )
}

/// The number of slots in a schema's tuple, in either spelling.
pub fn tuple_length(schema: &Value) -> usize {
    let slots = schema["items"]
        .as_array()
        .or(schema["prefixItems"].as_array());
    slots.map_or(0, Vec::len)
}

/// The members of a `type`, `enum` or `const`, any of which can be a single value.
pub fn set_members<'a>(keyword: &str, value: &'a Value) -> &'a [Value] {
    match value {
        Value::Array(members) if keyword != "const" => members,
        single => slice::from_ref(single),
    }
}
