//! Builds and picks apart JSON.

use std::path::Path;

use serde_json::{Value, json};

pub fn read_json(path: impl AsRef<Path>) -> Value {
    let path = path.as_ref();
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_slice(&bytes).unwrap()
}

pub fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "inputSchema": {"type": "object"}})
}

/// A mock's state with one tool, `t`.
pub fn saying(description: &str) -> Value {
    json!({"tools": [tool("t", description)]})
}

/// The state of a mock that exits as it starts.
pub fn crashing() -> Value {
    json!({"on": {"start": "sys.exit(1)"}})
}

/// These fields of an object, as an array. Spaces separate the fields, `a/b` is a field inside
/// another, and a missing field gives null.
pub fn pick(object: &Value, fields: &str) -> Value {
    let mut picked = Vec::new();
    for field in fields.split(' ') {
        let value = object.pointer(&format!("/{field}"));
        picked.push(value.cloned().unwrap_or(Value::Null));
    }
    Value::Array(picked)
}

/// These fields of each object in an array, as [`pick`] gives them.
pub fn pluck(objects: &Value, fields: &str) -> Value {
    let objects = objects.as_array().unwrap();
    objects.iter().map(|object| pick(object, fields)).collect()
}
