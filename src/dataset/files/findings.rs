//! `findings/DATE.json`: each server's assessment, and the conditions under which it answered.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::day::{DayFile, DayRecord};
use super::variation::Variation;
use crate::assess::{Assessment, Duplicates};
use crate::capture::{CaptureBlock, Era, ProbeResult, Status};
use crate::dataset::layout;
use crate::startup::{Startup, StartupGap, StartupMemory, StartupRecord};
use crate::surface::Digest;
use crate::surface::mask::Mask;
use crate::watchlist::{Entry, Target, credentials};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindingsRun {
    pub id: String,
    pub servers: BTreeMap<String, Finding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub duplicates: Vec<Duplicates>,
    /// In the per-server layout, this takes the place of the two fields above.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored: Option<StoredFindings>,
}

/// The digests of files that are stored once, however many runs have the same content.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredFindings {
    pub duplicates: Digest,
    pub servers: BTreeMap<String, Digest>,
}

/// A file under `findings/duplicates/`.
#[derive(Serialize, Deserialize)]
pub struct StoredDuplicates {
    pub duplicates: Vec<Duplicates>,
}

impl DayRecord for FindingsRun {
    const FOLDER: &'static str = layout::FINDINGS;
}

impl DayFile<FindingsRun> {
    pub fn run(&self, id: &str) -> Option<&FindingsRun> {
        self.runs.iter().find(|run| run.id == id)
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
    /// Absent where the recording release did not observe start-ups.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub startup: Option<Startup>,
    #[serde(default, skip_serializing_if = "StartupMemory::is_empty")]
    pub startup_memory: StartupMemory,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assessment: Option<Assessment>,
    /// A finding that has a file of its own gives the digest of its assessment's file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored_assessment: Option<Digest>,
    /// A digest of all that the assessment depends on. While it stays, so does the assessment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assessed_from: Option<Digest>,
}

impl Finding {
    pub fn of(entry: &Entry, result: &ProbeResult, assessment: Option<Assessment>) -> Self {
        let unobserved = match (&entry.target, result.fetch_status) {
            (Target::Endpoint(_), _) => Startup::unobserved(StartupGap::Hosted),
            // The capture comes from a release that did not look.
            (_, Status::Ok) => Startup::default(),
            _ => Startup::unobserved(StartupGap::NotStarted),
        };
        Self {
            fetch_status: result.fetch_status,
            auth: Auth::of(entry, result),
            challenge: result.challenge.clone(),
            era: result.capture.session.as_ref().map(|session| session.era()),
            capture: result.capture.clone(),
            masks: Vec::new(),
            variation: None,
            startup: Some(result.startup.clone().unwrap_or(unobserved)),
            startup_memory: StartupMemory::default(),
            assessment,
            stored_assessment: None,
            assessed_from: None,
        }
    }

    pub fn startup_record(&self) -> Option<StartupRecord> {
        StartupRecord::of_stored(self.startup.as_ref(), &self.startup_memory)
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
