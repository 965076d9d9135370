//! `releases/NAME.json`: a package's past releases and days, reconstructed. None of it is an observation.

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use super::daily::{DailyRecord, PastOutcome};
use super::listing::ReleaseListing;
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
    /// Absent for an image, and in files from before it was recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listing: Option<ReleaseListing>,
    /// One record for each entry with which days were reconstructed. The last one counts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub daily: Vec<DailyRecord>,
}

impl Releases {
    pub fn new(server: &str) -> Self {
        Self {
            format: FormatVersion,
            reconstructed: true,
            server: server.to_owned(),
            releases: Vec::new(),
            listing: None,
            daily: Vec::new(),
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

    /// Makes this the record that counts, in place of an earlier state of it.
    pub fn set_daily(&mut self, record: DailyRecord) {
        self.daily.retain(|other| other.entry != record.entry);
        self.daily.push(record);
    }

    pub fn is_side_release(&self, version: &str) -> bool {
        let listed = self.listing.as_ref().and_then(|it| it.release(version));
        listed.is_some_and(|release| release.side)
    }

    /// The version before this release in the series, whether or not that one was probed.
    pub fn predecessor<'r>(&'r self, release: &'r Release) -> Option<&'r str> {
        match &self.listing {
            Some(listing) if listing.release(&release.version).is_some() => {
                listing.predecessor(&release.version)
            }
            _ => release.follows.as_deref(),
        }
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

impl Release {
    pub fn outcome(&self) -> PastOutcome {
        let detail = self.fetch_detail.as_deref();
        PastOutcome::of(self.fetch_status, detail, &self.capture)
    }
}
