//! The languages of config files. TOML and YAML are parsed into the syntax tree that JSON has, with
//! their own offsets, so that one reader serves all three.
//!
//! - `toml` and `yaml` parse one language each.
//! - `tree` builds the nodes for both.

pub mod toml;
mod tree;
pub mod yaml;

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use strum::Display;

pub use tree::SyntaxMistake;

use crate::text::pattern;

/// After any comments, JSON opens with a brace.
static JSON_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:\s|//[^\n]*|/\*(?s:.*?)\*/)*\{"));
static TOML_LIST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*\[mcp_servers\b"));
static YAML_LIST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(?:mcpServers|mcp_servers|extensions):"));

#[derive(Clone, Copy, PartialEq, Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum ConfigLanguage {
    Json,
    Toml,
    Yaml,
}

impl ConfigLanguage {
    /// JSON is JSON under any name. Otherwise the file's name decides, and failing that its text.
    pub fn of(path: &Path, text: &str) -> Self {
        if JSON_START.is_match(text) {
            return Self::Json;
        }
        match Self::from_name(path) {
            Some(language) => language,
            None if TOML_LIST.is_match(text) => Self::Toml,
            None if YAML_LIST.is_match(text) => Self::Yaml,
            None => Self::Json,
        }
    }

    pub fn from_name(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "json" | "jsonc" => Some(Self::Json),
            "toml" => Some(Self::Toml),
            "yaml" | "yml" => Some(Self::Yaml),
            _ => None,
        }
    }
}
