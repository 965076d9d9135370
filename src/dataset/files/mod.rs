//! The stored formats, one file for each.
//!
//! Every release must read what any earlier one wrote. So fields are added, and never changed.

mod baseline;
mod baseline_text;
mod corrections;
mod counts;
mod daily;
mod day;
mod findings;
mod listing;
mod observations;
mod per_server;
mod releases;
mod served;
mod standalone;
mod variation;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use baseline::{Baseline, BaselineEntry};
pub use baseline_text::BaselineText;
pub use corrections::{CorrectedRun, Correction, Corrections};
pub use counts::{CountsRow, CountsTable, DailyCounts};
pub use daily::{
    Attribution, DailyRecord, DayProbe, DependencyMove, DependencyTrial, PastOutcome, Pick,
    ProbeReason,
};
pub use day::{DayFile, DayRecord};
pub use findings::{Auth, Finding, FindingsRun, StoredDuplicates, StoredFindings};
pub use listing::{ListedRelease, ReleaseListing, version_numbers};
pub use observations::{Alarm, AlarmKind, Moved, Observation, RecordedChange, Run};
pub use per_server::{BaselineFile, BaselineIndex, BaselineLayout, EntryFile};
pub use releases::{Release, Releases};
pub use served::SurfacesRun;
pub use standalone::ApprovedAnswer;
pub use variation::{RolloutCause, Variation};

use crate::json::FormatVersion;

/// Any other value, with the format version in front.
#[derive(Serialize)]
pub struct Versioned<T> {
    format: FormatVersion,
    #[serde(flatten)]
    content: T,
}

impl<T> From<T> for Versioned<T> {
    fn from(content: T) -> Self {
        Self {
            format: FormatVersion,
            content,
        }
    }
}

/// What is wrong with a file, as the end of a sentence that starts with its name.
#[derive(Debug, thiserror::Error)]
pub enum Damage {
    #[error("has an unresolved merge conflict at line {0}")]
    Conflict(usize),
    #[error("was written by a newer driftlog (format {0}): upgrade driftlog")]
    Newer(u64),
    #[error("is damaged: {0}")]
    Json(serde_json::Error),
    #[error("is damaged: line {line}: {problem}")]
    Csv { line: usize, problem: String },
    #[error("is damaged: {0}")]
    Content(String),
}

fn refuse_conflict(text: &[u8]) -> Result<(), Damage> {
    let mut lines = text.split(|byte| *byte == b'\n');
    match lines.position(|line| line.starts_with(b"<<<<<<<")) {
        Some(index) => Err(Damage::Conflict(index + 1)),
        None => Ok(()),
    }
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Damage> {
    let bytes = without_byte_order_mark(bytes);
    serde_json::from_slice(bytes).map_err(|error| explain(bytes, error))
}

fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Looks for a more useful reason than the parser's own.
fn explain(bytes: &[u8], error: serde_json::Error) -> Damage {
    #[derive(Deserialize)]
    struct FormatOnly {
        format: u64,
    }

    if let Err(conflict) = refuse_conflict(bytes) {
        return conflict;
    }
    match serde_json::from_slice(bytes) {
        Ok(FormatOnly { format }) if format > FormatVersion.into() => Damage::Newer(format),
        _ => Damage::Json(error),
    }
}
