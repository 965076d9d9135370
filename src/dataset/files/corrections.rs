//! `corrections.json`: the deliberate changes to recorded runs, each with its reason.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::json::FormatVersion;
use crate::surface::Digest;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Corrections {
    format: FormatVersion,
    /// Oldest first.
    pub corrections: Vec<Correction>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    pub declared: NaiveDate,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    pub reason: String,
    pub runs: Vec<CorrectedRun>,
}

/// A run as a correction left it. A further edit gives it another digest, and is not covered.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CorrectedRun {
    pub date: NaiveDate,
    pub run: String,
    /// `None` where the run was dropped.
    pub digest: Option<Digest>,
}
