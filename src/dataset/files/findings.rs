//! `findings/DATE.json`: each server's assessment, and the conditions under which it answered.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::day::{DayFile, DayRecord};
use super::variation::Variation;
use crate::assess::{Assessment, Duplicates, ToolOwners, assess};
use crate::capture::{CaptureBlock, Era, ProbeResult, Status};
use crate::dataset::layout;
use crate::surface::Surface;
use crate::surface::mask::Mask;
use crate::watchlist::{Entry, credentials};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindingsRun {
    pub id: String,
    pub servers: BTreeMap<String, Finding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub duplicates: Vec<Duplicates>,
}

impl DayRecord for FindingsRun {
    const FOLDER: &'static str = layout::FINDINGS;
}

impl DayFile<FindingsRun> {
    pub fn finding(&self, run_id: &str, server: &str) -> Option<&Finding> {
        let run = self.runs.iter().find(|run| run.id == run_id)?;
        run.servers.get(server)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Finding {
    pub fetch_status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth: Option<Auth>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub challenge: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub era: Option<Era>,
    pub capture: CaptureBlock,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub masks: Vec<Mask>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variation: Option<Variation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assessment: Option<Assessment>,
}

impl Finding {
    pub fn of(
        entry: &Entry,
        result: &ProbeResult,
        surface: Option<&Surface>,
        tool_owners: &ToolOwners,
    ) -> Self {
        Self {
            fetch_status: result.fetch_status,
            auth: Auth::of(entry, result),
            challenge: result.challenge.clone(),
            era: result.capture.session.as_ref().map(|session| session.era()),
            capture: result.capture.clone(),
            masks: Vec::new(),
            variation: None,
            assessment: surface.map(|surface| assess(&entry.name, surface, tool_owners)),
        }
    }
}

/// The credentials that a server needed before it listed its tools.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Auth {
    None,
    Placeholder,
    /// A real value, from `--pass-env`.
    Passed,
    /// It listed nothing without real ones.
    Required,
}

impl Auth {
    fn of(entry: &Entry, result: &ProbeResult) -> Option<Self> {
        match result.fetch_status {
            Status::NeedsCredentials => Some(Self::Required),
            Status::Ok if !result.capture.passed.is_empty() => Some(Self::Passed),
            Status::Ok if credentials::has_placeholder(&entry.target) => Some(Self::Placeholder),
            Status::Ok => Some(Self::None),
            _ => None,
        }
    }
}
