//! A tool, a prompt or a parameter as a programmer would write it: `search(query: string)`.

use serde_json::Value;

use crate::assess::resolve_local_ref;
use crate::surface::Kind;

const MAX_TYPE_DEPTH: usize = 3;
/// Longer lists of values, branches or parameters are cut off. The text has what needs reading.
const MAX_LISTED: usize = 8;
const MAX_PARAMETERS: usize = 40;

/// The signature is not inert.
pub fn of_item(kind: Kind, name: &str, definition: &Value) -> String {
    let parameters = match kind {
        Kind::Tool => tool_parameters(&definition["inputSchema"]),
        Kind::Prompt => prompt_arguments(&definition["arguments"]),
        Kind::ResourceTemplate | Kind::Instructions => {
            let address = definition["uriTemplate"].as_str().unwrap_or_default();
            return format!("{name} {address}").trim_end().to_owned();
        }
    };
    format!("{name}({})", join_at_most(parameters, MAX_PARAMETERS, ", "))
}

/// `path` points at the parameter in the definition, and `shown_name` is what it is called.
pub fn of_parameter(definition: &Value, path: &str, name: &str, shown_name: &str) -> String {
    let schema = definition.pointer(path).unwrap_or(&Value::Null);
    if path.starts_with("/arguments/") {
        return optional_unless(shown_name, schema["required"] == true);
    }
    let object_path = path.rsplitn(3, '/').last().unwrap_or_default();
    let object = definition.pointer(object_path).unwrap_or(&Value::Null);
    typed_name(
        shown_name,
        is_required(object, name),
        schema,
        &definition["inputSchema"],
    )
}

fn tool_parameters(root: &Value) -> Vec<String> {
    let object = follow_reference(root, root);
    let mut properties: Vec<_> = object["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .collect();
    properties.sort_by_cached_key(|(name, _)| !is_required(object, name));
    let describe = |(name, schema): (&String, &Value)| {
        typed_name(name, is_required(object, name), schema, root)
    };
    properties
        .into_iter()
        .take(MAX_PARAMETERS + 1)
        .map(describe)
        .collect()
}

fn prompt_arguments(arguments: &Value) -> Vec<String> {
    let describe = |argument: &Value| {
        optional_unless(
            argument["name"].as_str().unwrap_or_default(),
            argument["required"] == true,
        )
    };
    arguments
        .as_array()
        .into_iter()
        .flatten()
        .map(describe)
        .collect()
}

fn is_required(object: &Value, name: &str) -> bool {
    let required = object["required"].as_array();
    required.is_some_and(|names| names.iter().any(|listed| listed == name))
}

fn optional_unless(name: &str, is_required: bool) -> String {
    if is_required {
        name.to_owned()
    } else {
        format!("{name}?")
    }
}

fn typed_name(name: &str, is_required: bool, schema: &Value, root: &Value) -> String {
    let mut text = format!(
        "{}: {}",
        optional_unless(name, is_required),
        type_of(schema, root, 0)
    );
    if let default @ (Value::Bool(_) | Value::Number(_) | Value::String(_)) = &schema["default"] {
        text += &format!(" = {default}");
    }
    text
}

fn follow_reference<'a>(schema: &'a Value, root: &'a Value) -> &'a Value {
    let target = schema["$ref"]
        .as_str()
        .and_then(|reference| resolve_local_ref(root, reference));
    target.map_or(schema, |target| target.value)
}

fn type_of(schema: &Value, root: &Value, depth: usize) -> String {
    if depth > MAX_TYPE_DEPTH {
        return "…".to_owned();
    }
    let schema = follow_reference(schema, root);
    let branches = ["anyOf", "oneOf", "allOf"]
        .iter()
        .find_map(|keyword| schema[keyword].as_array());
    let alternatives: Vec<String> = if let Some(value) = schema.get("const") {
        vec![value.to_string()]
    } else if let Some(values) = schema["enum"].as_array() {
        values
            .iter()
            .take(MAX_LISTED + 1)
            .map(Value::to_string)
            .collect()
    } else if let Some(name) = schema["type"].as_str() {
        vec![named_type(name, schema, root, depth)]
    } else if let Some(names) = schema["type"].as_array() {
        let names = names.iter().take(MAX_LISTED + 1).filter_map(Value::as_str);
        names
            .map(|name| named_type(name, schema, root, depth))
            .collect()
    } else if let Some(branches) = branches {
        branches
            .iter()
            .take(MAX_LISTED + 1)
            .map(|branch| type_of(branch, root, depth + 1))
            .collect()
    } else {
        vec!["any".to_owned()]
    };
    join_at_most(alternatives, MAX_LISTED, " | ")
}

fn named_type(name: &str, schema: &Value, root: &Value, depth: usize) -> String {
    if name != "array" || !schema["items"].is_object() {
        return name.to_owned();
    }
    let item = type_of(&schema["items"], root, depth + 1);
    if item.contains(" | ") {
        format!("({item})[]")
    } else {
        format!("{item}[]")
    }
}

fn join_at_most(mut parts: Vec<String>, limit: usize, separator: &str) -> String {
    parts.dedup();
    if parts.len() > limit {
        parts.truncate(limit);
        parts.push("…".to_owned());
    }
    parts.join(separator)
}
