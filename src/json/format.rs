//! The `format` field of every stored file.

use serde::{Deserialize, Serialize};

const CURRENT_VERSION: u64 = 1;

/// Always written as the current version. Reading any other version fails, so that a file from a
/// newer release is never misread or overwritten.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "u64", try_from = "u64")]
pub struct FormatVersion;

impl From<FormatVersion> for u64 {
    fn from(_: FormatVersion) -> u64 {
        CURRENT_VERSION
    }
}

impl TryFrom<u64> for FormatVersion {
    type Error = String;

    fn try_from(version: u64) -> Result<Self, String> {
        if version != CURRENT_VERSION {
            return Err(format!(
                "format {version} is not known to this release, which reads {CURRENT_VERSION}: \
                 upgrade driftlog"
            ));
        }
        Ok(FormatVersion)
    }
}
