//! What a standalone baseline holds in place of recorded days.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::capture::{CaptureBlock, LastAnswer};
use crate::startup::{Startup, StartupMemory, StartupRecord};
use crate::surface::mask::{DateTrack, Mask};
use crate::surface::{Digest, Surface};

/// Marks a baseline that is kept like a lock file, with no days recorded beside it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Standalone {
    /// The servers that are accepted although they give no answer, each with its entry's digest.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unanswered: BTreeMap<String, Digest>,
}

/// The last answer that was approved as a whole. A check takes it as the previous answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ApprovedAnswer {
    pub at: DateTime<Utc>,
    pub capture: CaptureBlock,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub masks: Vec<Mask>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dates: Vec<DateTrack>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub startup: Option<Startup>,
    #[serde(default, skip_serializing_if = "StartupMemory::is_empty")]
    pub startup_memory: StartupMemory,
}

impl ApprovedAnswer {
    pub fn startup_record(&self) -> Option<StartupRecord> {
        StartupRecord::of_stored(self.startup.as_ref(), &self.startup_memory)
    }

    pub fn with_surface(&self, surface: &Surface) -> LastAnswer {
        LastAnswer {
            date: self.at.date_naive(),
            at: self.at,
            capture: self.capture.clone(),
            surface: surface.clone(),
            masks: self.masks.clone(),
            dates: self.dates.clone(),
        }
    }
}
