//! Where a tool departs from the specification, or from what clients accept in practice.
//!
//! Datasets store these messages, so rewording one changes the stored findings.

use std::fmt::Display;
use std::slice;

use serde_json::Value;

use super::hints::HINTS;
use super::reference::resolve_local_ref;
use crate::json::pointer;
use crate::surface::normal::{SCHEMA_MAP_KEYWORDS, SUBSCHEMA_KEYWORDS};

const SCHEMA_TYPES: [&str; 7] = [
    "array", "boolean", "integer", "null", "number", "object", "string",
];

pub struct SpecViolation {
    /// A JSON Pointer from the value that was checked.
    pub path: String,
    pub problem: &'static str,
}

impl SpecViolation {
    /// Puts a key or an index in front of the path. Paths are built as the checks return, so a valid
    /// schema costs no allocation.
    fn under(mut self, step: impl Display) -> Self {
        self.path.insert_str(0, &pointer("", step));
        self
    }
}

type ConformanceResult = Result<(), SpecViolation>;

/// A violation in the value that is being checked.
fn violation(problem: &'static str) -> SpecViolation {
    SpecViolation {
        path: String::new(),
        problem,
    }
}

pub fn first_violation(tool: &Value) -> Option<SpecViolation> {
    check_tool(tool).err()
}

fn check_tool(tool: &Value) -> ConformanceResult {
    if !tool.is_object() {
        return Err(violation("not an object"));
    }
    check_name(&tool["name"]).map_err(|found| found.under("name"))?;
    for key in ["description", "title"] {
        if tool.get(key).is_some_and(|text| !text.is_string()) {
            return Err(violation("not a string").under(key));
        }
    }
    if let Some(annotations) = tool.get("annotations") {
        check_annotations(annotations).map_err(|found| found.under("annotations"))?;
    }
    check_input_root(tool.get("inputSchema")).map_err(|found| found.under("inputSchema"))?;
    for key in ["inputSchema", "outputSchema"] {
        if let Some(root) = tool.get(key) {
            check_schema(root, root).map_err(|found| found.under(key))?;
        }
    }
    Ok(())
}

fn check_name(name: &Value) -> ConformanceResult {
    let Some(name) = name.as_str() else {
        return Err(violation("no name"));
    };
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    if !(1..=128).contains(&name.len()) || !name.chars().all(is_allowed) {
        return Err(violation("not 1 to 128 of A-Z a-z 0-9 _ - ."));
    }
    Ok(())
}

fn check_annotations(annotations: &Value) -> ConformanceResult {
    if !annotations.is_object() {
        return Err(violation("not an object"));
    }
    for hint in HINTS {
        let value = annotations.get(hint.key);
        if value.is_some_and(|value| !value.is_boolean()) {
            return Err(violation("not a boolean").under(hint.key));
        }
    }
    Ok(())
}

fn check_input_root(schema: Option<&Value>) -> ConformanceResult {
    let Some(schema) = schema else {
        return Err(violation("missing"));
    };
    for keyword in ["anyOf", "oneOf", "allOf"] {
        if schema.get(keyword).is_some() {
            let problem = "a combinator at the root, which some clients refuse";
            return Err(violation(problem).under(keyword));
        }
    }
    if schema["type"] != "object" {
        return Err(violation("type is not \"object\""));
    }
    Ok(())
}

fn check_schema(schema: &Value, root: &Value) -> ConformanceResult {
    let keywords = match schema {
        Value::Object(keywords) => keywords,
        Value::Bool(_) => return Ok(()),
        _ => return Err(violation("not a schema")),
    };
    for (keyword, value) in keywords {
        check_keyword(keyword, value, root).map_err(|found| found.under(keyword))?;
    }
    Ok(())
}

fn check_keyword(keyword: &str, value: &Value, root: &Value) -> ConformanceResult {
    match keyword {
        "type" if !is_valid_type(value) => Err(violation("not a JSON Schema type")),
        "required" if !is_list_of_names(value) => Err(violation("not a list of names")),
        "enum" if !value.is_array() => Err(violation("not a list")),
        "$ref" => check_reference(value, root),
        // Its members may be lists of names as well as schemas.
        "dependencies" => Ok(()),
        _ if SCHEMA_MAP_KEYWORDS.contains(&keyword) => check_schema_map(keyword, value, root),
        _ if SUBSCHEMA_KEYWORDS.contains(&keyword) => check_subschemas(value, root),
        _ => Ok(()),
    }
}

fn is_valid_type(value: &Value) -> bool {
    let names = match value {
        Value::Array(names) => names.as_slice(),
        single => slice::from_ref(single),
    };
    names
        .iter()
        .all(|name| SCHEMA_TYPES.iter().any(|known| name == known))
}

fn is_list_of_names(value: &Value) -> bool {
    value
        .as_array()
        .is_some_and(|names| names.iter().all(Value::is_string))
}

fn check_reference(reference: &Value, root: &Value) -> ConformanceResult {
    match reference.as_str() {
        Some(target) if !target.starts_with('#') => Err(violation("points outside the schema")),
        Some(target) if resolve_local_ref(root, target).is_some() => Ok(()),
        _ => Err(violation("points at nothing")),
    }
}

/// Checks a keyword that maps names to schemas.
fn check_schema_map(keyword: &str, map: &Value, root: &Value) -> ConformanceResult {
    let Some(members) = map.as_object() else {
        return Err(violation("not an object"));
    };
    for (name, member) in members {
        if keyword == "properties" && member.is_boolean() {
            return Err(violation("a boolean schema, which some clients refuse").under(name));
        }
        check_schema(member, root).map_err(|found| found.under(name))?;
    }
    Ok(())
}

/// Checks one schema, or an array of them.
fn check_subschemas(value: &Value, root: &Value) -> ConformanceResult {
    let Some(schemas) = value.as_array() else {
        return check_schema(value, root);
    };
    for (index, schema) in schemas.iter().enumerate() {
        check_schema(schema, root).map_err(|found| found.under(index))?;
    }
    Ok(())
}
