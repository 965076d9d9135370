//! The stored formats. Every release must read what any earlier one wrote: add fields, never change them.

mod baseline;
mod day;
mod releases;
mod tally;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use baseline::{Baseline, BaselineEntry, BaselineText};
pub use day::{
    Alarm, AlarmKind, Auth, DayFile, Finding, FindingsRun, Moved, Observation, RecordedChange, Run,
    SurfacesRun,
};
pub use releases::{Release, Releases};
pub use tally::{CountsTable, DailyCounts};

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
    let marked = text
        .split(|byte| *byte == b'\n')
        .position(|line| line.starts_with(b"<<<<<<<"));
    marked.map_or(Ok(()), |line| Err(Damage::Conflict(line + 1)))
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Damage> {
    #[derive(Deserialize)]
    struct Version {
        format: u64,
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    serde_json::from_slice(bytes).or_else(|error| {
        refuse_conflict(bytes)?;
        match serde_json::from_slice(bytes) {
            Ok(Version { format }) if format > FormatVersion.into() => Err(Damage::Newer(format)),
            _ => Err(Damage::Json(error)),
        }
    })
}
