//! Where a tool departs from the specification, or from what clients accept in practice.

use serde_json::Value;

use super::effect::HINTS;
use crate::json::pointer;
use crate::surface::normal::{SCHEMA_MAP_KEYWORDS, SUBSCHEMA_KEYWORDS};

const TYPES: [&str; 7] = [
    "array", "boolean", "integer", "null", "number", "object", "string",
];

/// The first fault in a tool: its place, and what is wrong there.
pub fn fault(tool: &Value) -> Option<(String, &'static str)> {
    let at = |path: &str, what| Some((path.to_owned(), what));
    if !tool.is_object() {
        return at("", "not an object");
    }
    let Some(name) = tool["name"].as_str() else {
        return at("/name", "no name");
    };
    let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    if !(1..=128).contains(&name.len()) || !name.chars().all(allowed) {
        return at("/name", "not 1 to 128 of A-Z a-z 0-9 _ - .");
    }
    if let Some(key) = ["description", "title"]
        .iter()
        .find(|key| tool.get(key).is_some_and(|text| !text.is_string()))
    {
        return at(&pointer("", key), "not a string");
    }
    if let Some(annotations) = tool.get("annotations") {
        if !annotations.is_object() {
            return at("/annotations", "not an object");
        }
        if let Some(hint) = HINTS
            .iter()
            .find(|hint| annotations.get(hint.key).is_some_and(|v| !v.is_boolean()))
        {
            return at(&pointer("/annotations", hint.key), "not a boolean");
        }
    }
    let Some(input) = tool.get("inputSchema") else {
        return at("/inputSchema", "missing");
    };
    if let Some(key) = ["anyOf", "oneOf", "allOf"]
        .iter()
        .find(|key| input.get(key).is_some())
    {
        return at(
            &pointer("/inputSchema", key),
            "a combinator at the root, which some clients refuse",
        );
    }
    if input["type"] != "object" {
        return at("/inputSchema", "type is not \"object\"");
    }
    ["inputSchema", "outputSchema"].into_iter().find_map(|key| {
        let root = tool.get(key)?;
        below(key, schema_fault(root, root))
    })
}

/// Paths are built on the way out, so that a sound schema costs none.
fn below(
    step: impl std::fmt::Display,
    fault: Option<(String, &'static str)>,
) -> Option<(String, &'static str)> {
    fault.map(|(path, what)| (pointer("", step) + &path, what))
}

fn schema_fault(schema: &Value, root: &Value) -> Option<(String, &'static str)> {
    let here = |what| Some((String::new(), what));
    let keywords = match schema {
        Value::Object(keywords) => keywords,
        Value::Bool(_) => return None,
        _ => return here("not a schema"),
    };
    let is_type = |name: &Value| name.as_str().is_some_and(|name| TYPES.contains(&name));
    keywords.iter().find_map(|(keyword, value)| {
        let fault = match (keyword.as_str(), value) {
            ("type", Value::Array(names)) if names.iter().all(is_type) => None,
            ("type", name) if !is_type(name) => here("not a JSON Schema type"),
            ("required", Value::Array(names)) if names.iter().all(Value::is_string) => None,
            ("required", _) => here("not a list of names"),
            ("enum", values) if !values.is_array() => here("not a list"),
            ("$ref", Value::String(target)) if !target.starts_with('#') => {
                here("points outside the schema")
            }
            ("$ref", target) if resolve(root, target).is_none() => here("points at nothing"),
            ("dependencies", _) => None,
            (keyword, Value::Object(named)) if SCHEMA_MAP_KEYWORDS.contains(&keyword) => {
                named.iter().find_map(|(name, member)| match member {
                    Value::Bool(_) if keyword == "properties" => {
                        below(name, here("a boolean schema, which some clients refuse"))
                    }
                    _ => below(name, schema_fault(member, root)),
                })
            }
            (keyword, _) if SCHEMA_MAP_KEYWORDS.contains(&keyword) => here("not an object"),
            (keyword, Value::Array(members)) if SUBSCHEMA_KEYWORDS.contains(&keyword) => members
                .iter()
                .enumerate()
                .find_map(|(index, member)| below(index, schema_fault(member, root))),
            (keyword, member) if SUBSCHEMA_KEYWORDS.contains(&keyword) => {
                schema_fault(member, root)
            }
            _ => None,
        };
        below(keyword, fault)
    })
}

/// What a local `$ref` points at, and its pointer within the root. Nothing is ever fetched.
pub fn resolve<'a>(root: &'a Value, reference: &Value) -> Option<(&'a Value, String)> {
    let fragment = reference.as_str()?.strip_prefix('#')?;
    let path = percent_encoding::percent_decode_str(fragment)
        .decode_utf8()
        .ok()?;
    Some((root.pointer(&path)?, path.into_owned()))
}
