//! A newer release that the launcher would not take for a bare package name.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PassedOver {
    pub version: String,
    pub reason: PassedOverReason,
    /// The versions of its runtime that the release asks for, where that is the reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requires: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PassedOverReason {
    Deprecated,
    Runtime,
    NoWheel,
    /// Its dependencies or its platform rule it out.
    Other,
}

impl fmt::Display for PassedOver {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the newer release {} was passed over: ", self.version)?;
        match self.reason {
            PassedOverReason::Deprecated => {
                write!(out, "it is deprecated. Add @latest to the name to take it")
            }
            PassedOverReason::Runtime => {
                let requires = self.requires.as_deref().unwrap_or("another runtime");
                write!(
                    out,
                    "it needs {requires}. Add @latest to the name to take it"
                )
            }
            PassedOverReason::NoWheel => write!(out, "it has to be built from source"),
            PassedOverReason::Other => write!(out, "its dependencies or its platform rule it out"),
        }
    }
}
