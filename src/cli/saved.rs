//! A list of tools that someone saved to a file.

use std::path::Path;

use serde_json::Value;

use super::{Error, Result};
use crate::json::wire;
use crate::surface::{Kind, Surface};
use crate::watchlist::Source;

/// Takes a `tools/list` reply, its result, a bare array of tools, one tool, or a stored surface.
pub fn read_surface(path: &Path) -> Result<Surface> {
    let unreadable = |why: &dyn ToString| Error::Read {
        path: path.to_owned(),
        why: why.to_string(),
    };
    let bytes = std::fs::read(path).map_err(|error| unreadable(&error))?;
    let file =
        wire::parse(Source::decode(&bytes).as_bytes()).map_err(|error| unreadable(&error))?;
    if file.get("covers").is_some() {
        return crate::dataset::files::parse(&bytes)
            .map_err(|damage| unreadable(&format!("it {damage}")));
    }
    let result = file.get("result").unwrap_or(&file);
    let mut surface = Surface::default();
    match (result, &result["tools"]) {
        (Value::Array(tools), _) | (_, Value::Array(tools)) => {
            surface.set_definitions(Kind::Tool, tools)
        }
        (tool, _) if tool["name"].is_string() => surface.set_definitions(Kind::Tool, [tool]),
        _ => {
            return Err(unreadable(
                &r#"it holds no tools. Save a tools/list result, as in {"tools": […]}"#,
            ));
        }
    }
    if result["nextCursor"].is_string() {
        super::note(format_args!(
            "warning: {} has a nextCursor, so it may be only one page",
            path.display()
        ));
    }
    for (kind, key) in [
        (Kind::Prompt, "prompts"),
        (Kind::ResourceTemplate, "resourceTemplates"),
    ] {
        result[key]
            .as_array()
            .inspect(|items| surface.set_definitions(kind, *items));
    }
    let greeting = result
        .get("initialize")
        .or(result.get("instructions").map(|_| result));
    greeting.inspect(|greeting| {
        surface.set_definitions(
            Kind::Instructions,
            greeting.get("instructions").filter(|text| !text.is_null()),
        )
    });
    Ok(surface)
}
