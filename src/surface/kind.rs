//! The kinds of definition that a surface holds.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Instructions,
    Tool,
    Prompt,
    ResourceTemplate,
}

impl Kind {
    pub const ALL: [Self; 4] = [
        Self::Instructions,
        Self::Tool,
        Self::Prompt,
        Self::ResourceTemplate,
    ];

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// The name of the part of a surface that holds this kind. It is a key in stored files, and goes
    /// into the surface's digest.
    pub fn part(self) -> &'static str {
        match self {
            Self::Instructions => "instructions",
            Self::Tool => "tools",
            Self::Prompt => "prompts",
            Self::ResourceTemplate => "resource_templates",
        }
    }
}
