//! The fields of a tool that each format hashes, with that format's defaults.

use serde_json::{Map, Value, json};

use super::plain;
use super::refusal::DigestRefusal;
use crate::text::label;

pub fn mtl1(tool: &Value) -> Value {
    let mut hashed = json!({
        "name": tool["name"],
        "description": plain::as_text(&tool["description"]).unwrap_or_default(),
        "inputSchema": object_or_empty(&tool["inputSchema"]),
    });
    if tool["outputSchema"].is_object() {
        hashed["outputSchema"] = tool["outputSchema"].clone();
    }
    hashed
}

pub fn heldfast(tool: &Value) -> Result<Value, DigestRefusal> {
    let mut hashed = json!({
        "input_schema": object_or_empty(&tool["inputSchema"]),
        "annotations": object_or_empty(&tool["annotations"]),
    });
    for key in ["name", "title", "description"] {
        let text = plain::as_text(&tool[key]);
        // For any other type, heldfast would hash the way in which Python prints the value.
        if text.is_none() && !tool[key].is_null() {
            return Err(DigestRefusal::new(
                "undefined",
                format!("its {key} is not text"),
            ));
        }
        hashed[key] = text.unwrap_or_default().into();
    }
    if let Value::Object(schema) = &tool["outputSchema"]
        && !schema.is_empty()
    {
        hashed["output_schema"] = schema.clone().into();
    }
    if let Value::Array(icons) = &tool["icons"]
        && !icons.is_empty()
    {
        hashed["icons"] = icons.clone().into();
    }
    Ok(hashed)
}

pub fn agentavow(tool: &Value) -> Value {
    let mut present = Map::new();
    for key in [
        "name",
        "title",
        "description",
        "inputSchema",
        "outputSchema",
        "annotations",
    ] {
        if !tool[key].is_null() {
            present.insert(key.to_owned(), tool[key].clone());
        }
    }
    json!({"profile": "agentavow.mcp-tool-definition.v1", "tool": present})
}

pub fn rugsnare(tool: &Value) -> Value {
    let mut hashed = rugsnare_before_1_5(tool);
    hashed["icons"] = tool["icons"].clone();
    hashed
}

pub fn rugsnare_before_1_5(tool: &Value) -> Value {
    json!({
        "name": value_or(&tool["name"], json!("")),
        "description": value_or(&tool["description"], json!("")),
        "inputSchema": value_or(&tool["inputSchema"], json!({})),
    })
}

/// Returns text, not a value, since a missing title is hashed as the bare word `undefined`.
pub fn vercel(tool: &Value) -> Result<String, DigestRefusal> {
    validate_for_vercel(tool)?;

    let title = match tool.get("title").or(tool["annotations"].get("title")) {
        Some(title) => plain::canonical(title.clone())?,
        None => "undefined".to_owned(),
    };

    let description = match tool.get("description") {
        Some(text) => json!({"type": "string", "value": text}),
        None => json!({"type": "none"}),
    };
    let description = plain::canonical(description)?;

    let mut schema = tool["inputSchema"].clone();
    schema["properties"] = object_or_empty(&schema["properties"]);
    schema["additionalProperties"] = false.into();
    let schema = plain::canonical(schema)?;

    Ok(format!(
        r#"{{"description":{description},"inputSchema":{schema},"title":{title}}}"#
    ))
}

#[derive(Clone, Copy)]
enum VercelFieldType {
    Text,
    Object,
    Boolean,
}

impl VercelFieldType {
    fn accepts(self, value: &Value) -> bool {
        match self {
            Self::Text => plain::as_text(value).is_some(),
            Self::Object => value.is_object(),
            Self::Boolean => value.is_boolean(),
        }
    }
}

/// The fields whose types Vercel's client checks, by JSON Pointer.
const VERCEL_FIELDS: [(&str, VercelFieldType); 13] = [
    ("/name", VercelFieldType::Text),
    ("/title", VercelFieldType::Text),
    ("/description", VercelFieldType::Text),
    ("/inputSchema", VercelFieldType::Object),
    ("/inputSchema/properties", VercelFieldType::Object),
    ("/outputSchema", VercelFieldType::Object),
    ("/annotations", VercelFieldType::Object),
    ("/annotations/title", VercelFieldType::Text),
    ("/annotations/readOnlyHint", VercelFieldType::Boolean),
    ("/annotations/destructiveHint", VercelFieldType::Boolean),
    ("/annotations/idempotentHint", VercelFieldType::Boolean),
    ("/annotations/openWorldHint", VercelFieldType::Boolean),
    ("/_meta", VercelFieldType::Object),
];
const VERCEL_REQUIRED_FIELDS: [&str; 2] = ["/name", "/inputSchema"];

/// Fails at the first field that Vercel's client finds invalid.
pub fn validate_for_vercel(tool: &Value) -> Result<(), DigestRefusal> {
    for (pointer, field_type) in VERCEL_FIELDS {
        let is_valid = match tool.pointer(pointer) {
            Some(value) => field_type.accepts(value),
            None => !VERCEL_REQUIRED_FIELDS.contains(&pointer),
        };
        if !is_valid {
            let name = label(tool["name"].as_str().unwrap_or("a tool"));
            let reason = format!("{pointer} of {name} is missing, null or of the wrong type");
            return Err(DigestRefusal::new(
                "client rejects the tools/list result",
                reason,
            ));
        }
    }
    Ok(())
}

fn object_or_empty(value: &Value) -> Value {
    if value.is_object() {
        value.clone()
    } else {
        json!({})
    }
}

fn value_or(value: &Value, default: Value) -> Value {
    if value.is_null() {
        default
    } else {
        value.clone()
    }
}
