//! Reads a list of tools that someone saved to a file.

use std::path::Path;

use serde_json::Value;

use super::files::{self, Damage};
use crate::json::wire::{self, WireError};
use crate::surface::{Kind, Surface};
use crate::watchlist::Source;

#[derive(Debug, thiserror::Error)]
pub enum SavedListError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Json(#[from] WireError),
    #[error("it {0}")]
    Damaged(#[from] Damage),
    #[error(r#"it holds no tools. Save a tools/list result, as in {{"tools": […]}}"#)]
    NoTools,
}

pub struct SavedList {
    pub surface: Surface,
    /// The version that the file gives, or else the one that the server reported.
    pub version: Option<String>,
    /// The server offered a further page, so the list may be incomplete.
    pub has_next_page: bool,
}

/// Takes a `tools/list` reply, its result, a bare array of tools, one tool, or a stored surface.
pub fn read(path: &Path) -> Result<SavedList, SavedListError> {
    let bytes = std::fs::read(path)?;
    let file = wire::parse(Source::decode(&bytes).as_bytes())?;
    if file.get("covers").is_some() {
        return Ok(SavedList {
            surface: files::parse(&bytes)?,
            version: None,
            has_next_page: false,
        });
    }

    let result = file.get("result").unwrap_or(&file);
    let mut surface = Surface::default();
    surface.set_definitions(Kind::Tool, tools_in(result).ok_or(SavedListError::NoTools)?);
    for (kind, key) in [
        (Kind::Prompt, "prompts"),
        (Kind::ResourceTemplate, "resourceTemplates"),
    ] {
        if let Some(definitions) = result[key].as_array() {
            surface.set_definitions(kind, definitions);
        }
    }
    if let Some(holder) = holder_of_instructions(result) {
        let instructions = holder.get("instructions").filter(|text| !text.is_null());
        surface.set_definitions(Kind::Instructions, instructions);
    }
    Ok(SavedList {
        surface,
        version: version_in(result),
        has_next_page: result["nextCursor"].is_string(),
    })
}

fn version_in(result: &Value) -> Option<String> {
    let places = [
        "/version",
        "/initialize/serverInfo/version",
        "/serverInfo/version",
    ];
    let version = places
        .iter()
        .find_map(|place| result.pointer(place)?.as_str())?;
    Some(version.to_owned())
}

fn tools_in(result: &Value) -> Option<&[Value]> {
    if let Some(tools) = result.as_array().or(result["tools"].as_array()) {
        return Some(tools);
    }
    let is_one_tool = result["name"].is_string();
    is_one_tool.then_some(std::slice::from_ref(result))
}

/// The object that has the instructions if the server gave any. Without one, they are unknown.
fn holder_of_instructions(result: &Value) -> Option<&Value> {
    if let Some(initialize) = result.get("initialize") {
        return Some(initialize);
    }
    result.get("instructions").is_some().then_some(result)
}
