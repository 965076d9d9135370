//! The value that each format hashes for one tool.

use serde_json::{Map, Value, json};

use super::{Refusal, plain, refuse};
use crate::text::label;

pub const REJECTED: &str = "client rejects the tools/list result";

fn object_or_empty(value: &Value) -> Value {
    if value.is_object() {
        value.clone()
    } else {
        json!({})
    }
}

fn unless_null(value: &Value, default: Value) -> Value {
    if value.is_null() {
        default
    } else {
        value.clone()
    }
}

pub fn mtl1(tool: &Value) -> Value {
    let mut body = json!({
        "name": tool["name"],
        "description": plain::text(&tool["description"]).unwrap_or_default(),
        "inputSchema": object_or_empty(&tool["inputSchema"]),
    });
    if tool["outputSchema"].is_object() {
        body["outputSchema"] = tool["outputSchema"].clone();
    }
    body
}

pub fn heldfast(tool: &Value) -> Result<Value, Refusal> {
    let mut body = json!({
        "input_schema": object_or_empty(&tool["inputSchema"]),
        "annotations": object_or_empty(&tool["annotations"]),
    });
    for key in ["name", "title", "description"] {
        body[key] = match plain::text(&tool[key]) {
            // heldfast would hash Python's spelling of the value.
            None if !tool[key].is_null() => {
                return refuse("undefined", format!("its {key} is not text"));
            }
            text => text.unwrap_or_default().into(),
        };
    }
    if tool["outputSchema"]
        .as_object()
        .is_some_and(|schema| !schema.is_empty())
    {
        body["output_schema"] = tool["outputSchema"].clone();
    }
    if tool["icons"]
        .as_array()
        .is_some_and(|icons| !icons.is_empty())
    {
        body["icons"] = tool["icons"].clone();
    }
    Ok(body)
}

pub fn agentavow(tool: &Value) -> Value {
    let fields = [
        "name",
        "title",
        "description",
        "inputSchema",
        "outputSchema",
        "annotations",
    ];
    let present = fields.into_iter().filter(|key| !tool[key].is_null());
    let kept: Map<String, Value> = present
        .map(|key| (key.to_owned(), tool[key].clone()))
        .collect();
    json!({"profile": "agentavow.mcp-tool-definition.v1", "tool": kept})
}

pub fn rugsnare(tool: &Value, with_icons: bool) -> Value {
    let mut body = json!({
        "name": unless_null(&tool["name"], json!("")),
        "description": unless_null(&tool["description"], json!("")),
        "inputSchema": unless_null(&tool["inputSchema"], json!({})),
    });
    if with_icons {
        body["icons"] = tool["icons"].clone();
    }
    body
}

/// Text and not a value, since a missing title is hashed as the bare word `undefined`.
pub fn vercel(tool: &Value) -> Result<String, Refusal> {
    if let Some(place) = mistyped(tool) {
        let name = label(tool["name"].as_str().unwrap_or("a tool"));
        return refuse(
            REJECTED,
            format!("{place} of {name} is missing, null or of the wrong type"),
        );
    }
    let description = match tool.get("description") {
        Some(text) => json!({"type": "string", "value": text}),
        None => json!({"type": "none"}),
    };
    let mut schema = tool["inputSchema"].clone();
    schema["properties"] = object_or_empty(&schema["properties"]);
    schema["additionalProperties"] = false.into();
    let title = match tool.get("title").or(tool["annotations"].get("title")) {
        Some(title) => plain::canonical(title.clone())?,
        None => "undefined".to_owned(),
    };
    let (description, schema) = (plain::canonical(description)?, plain::canonical(schema)?);
    Ok(format!(
        r#"{{"description":{description},"inputSchema":{schema},"title":{title}}}"#
    ))
}

/// The first place at which Vercel's client finds a tool invalid.
fn mistyped(tool: &Value) -> Option<&'static str> {
    type Test = fn(&Value) -> bool;
    let is_text: Test = |value| plain::text(value).is_some();
    let types: [(&str, Test); 13] = [
        ("/name", is_text),
        ("/title", is_text),
        ("/description", is_text),
        ("/inputSchema", Value::is_object),
        ("/inputSchema/properties", Value::is_object),
        ("/outputSchema", Value::is_object),
        ("/annotations", Value::is_object),
        ("/annotations/title", is_text),
        ("/annotations/readOnlyHint", Value::is_boolean),
        ("/annotations/destructiveHint", Value::is_boolean),
        ("/annotations/idempotentHint", Value::is_boolean),
        ("/annotations/openWorldHint", Value::is_boolean),
        ("/_meta", Value::is_object),
    ];
    let is_wrong = |(place, is_right): &(&str, Test)| match tool.pointer(place) {
        Some(value) => !is_right(value),
        None => ["/name", "/inputSchema"].contains(place),
    };
    types.into_iter().find(is_wrong).map(|(place, _)| place)
}
