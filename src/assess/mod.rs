//! What one surface says about its server on one day.

mod cost;
mod duplicates;
mod neighbours;
mod severity;

use serde::{Deserialize, Serialize};

pub use cost::tokens;
pub use duplicates::{Duplicates, duplicates};
pub use neighbours::Neighbours;
pub use severity::Severity;

use crate::surface::{Kind, Surface};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Assessment {
    pub tokens: usize,
    pub flags: Vec<Flag>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flag {
    pub id: String,
    pub severity: Severity,
    pub kind: Kind,
    pub name: String,
    pub path: String,
    pub text: String,
}

pub fn assess(_server: &str, surface: &Surface, _neighbours: &Neighbours) -> Assessment {
    Assessment { tokens: surface.tools().iter().map(tokens).sum(), flags: Vec::new() }
}
