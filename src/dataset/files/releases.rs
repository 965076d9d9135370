//! `releases/NAME.json`: a package's past releases, reconstructed. None of it is an observation.

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use crate::capture::{CaptureBlock, Status};
use crate::json::FormatVersion;
use crate::surface::Digest;
use crate::surface::mask::Mask;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Releases {
    format: FormatVersion,
    reconstructed: bool,
    pub server: String,
    /// Oldest first.
    pub releases: Vec<Release>,
}

impl Releases {
    pub fn new(server: &str) -> Self {
        Self {
            format: FormatVersion,
            reconstructed: true,
            server: server.to_owned(),
            releases: Vec::new(),
        }
    }

    /// Adds a release, in place of an earlier try of that version.
    pub fn insert(&mut self, release: Release) {
        self.releases
            .retain(|earlier| earlier.version != release.version);
        self.releases.push(release);
        self.releases
            .sort_by(|a, b| (a.published, &a.version).cmp(&(b.published, &b.version)));
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Release {
    pub version: String,
    pub published: DateTime<Utc>,
    /// The release published before it, whether or not that one was probed.
    pub follows: Option<String>,
    pub dependencies_as_of: DateTime<Utc>,
    /// The cut-off was moved later, because a dependency was published after the release itself.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub widened: bool,
    pub probed: NaiveDate,
    pub fetch_status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fetch_detail: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub surface: Option<Digest>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub masks: Vec<Mask>,
    pub capture: CaptureBlock,
}
