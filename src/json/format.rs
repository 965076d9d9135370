//! The `format` field of every stored file.

use serde::{Deserialize, Serialize};

const CURRENT: u64 = 1;

/// Written as the current version. Reading a newer one fails, so that it is never misread or overwritten.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "u64", try_from = "u64")]
pub struct FormatVersion;

impl From<FormatVersion> for u64 {
    fn from(_: FormatVersion) -> u64 {
        CURRENT
    }
}

impl TryFrom<u64> for FormatVersion {
    type Error = String;

    fn try_from(version: u64) -> Result<Self, String> {
        match version {
            CURRENT => Ok(FormatVersion),
            _ => Err(format!(
                "format {version} is not known to this release, which reads {CURRENT}: upgrade driftlog"
            )),
        }
    }
}
