//! The versions of the rules by which entries are written.

use serde::{Deserialize, Serialize};

/// A redraw must give the same files, so a manifest names its version, and every version stays.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum EntryRules {
    /// That of a manifest which names none. Every secret is supplied, a named argument has a value
    /// unless it is a boolean, and an image is not testable.
    #[default]
    #[serde(rename = "1")]
    First,
    /// Optional secrets are left out, switches are told from options, and images are run.
    #[serde(rename = "2")]
    Second,
}

impl EntryRules {
    pub const NEWEST: Self = Self::Second;

    pub fn is_first(&self) -> bool {
        *self == Self::First
    }
}
