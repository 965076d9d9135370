//! What a probe saw, as a value: all that recording a day needs, with no server left to run.
//!
//! `status` says how a probe ended, `block` under what conditions, and `shard` which part of the
//! list it covered. `passed_over` notes a newer release that was not taken.
//! `size` bounds what is kept of an answer, and `intake` checks captures that come from files.

mod block;
pub mod intake;
mod passed_over;
mod shard;
mod size;
mod status;

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use block::{CaptureBlock, Dependencies, Era, Package, SandboxKind, Session, SessionTransport};
pub use passed_over::{PassedOver, PassedOverReason};
pub use shard::Shard;
pub use status::{Failure, Status};

use crate::json::FormatVersion;
use crate::startup::{Startup, StartupRecord};
use crate::surface::mask::{DateTrack, KeptAnswer, Mask, Samples, Settled, settle_against};
use crate::surface::{Digest, Surface};
use crate::watchlist::Entry;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Capture {
    pub format: FormatVersion,
    pub at: DateTime<Utc>,
    /// The dataset's newest run when probing began. It ties a capture to its dataset.
    pub after: Option<RunRef>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Made with `--only`, so it says nothing about the other servers.
    #[serde(default)]
    pub partial: bool,
    pub servers: BTreeMap<String, ProbeResult>,
}

impl Capture {
    /// Names the run by what it saw, so that recording it twice can be told from a second run.
    pub fn run_id(&self) -> String {
        let mut results = Vec::new();
        for (name, result) in &self.servers {
            let surfaces: Vec<Digest> = result
                .samples
                .surfaces
                .iter()
                .map(Surface::digest)
                .collect();
            results.push((name, result.fetch_status, &result.capture, surfaces));
        }
        let digest = Digest::of_json(&json!([self.at, self.after, results]));
        digest.hex()[..16].to_owned()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunRef {
    pub date: NaiveDate,
    pub run: String,
}

/// One server's result.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ProbeResult {
    pub fetch_status: Status,
    pub fetch_detail: Option<String>,
    /// How each try ended, where there was more than one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Status>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub challenge: Option<String>,
    pub capture: CaptureBlock,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dependencies: Option<Dependencies>,
    /// Empty unless the status is `ok`.
    #[serde(default)]
    pub samples: Samples,
    /// The machine's own clock at the first answer, noted only where it may explain a time of day.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<DateTime<Utc>>,
    /// What the previous version serves with today's dependencies, where both moved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control: Option<Surface>,
    /// Absent where the probe did not look.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub startup: Option<Startup>,
    /// A digest of the entry, package and dependencies that `startup` is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub startup_basis: Option<Digest>,
    /// The end of what a program printed as it failed, for `scan` to repair it by. It is never stored.
    #[serde(skip)]
    pub printed: String,
    /// The HTTP status with which an endpoint refused, for `scan` to classify it by. It is never stored.
    #[serde(skip)]
    pub http_status: Option<u16>,
}

impl ProbeResult {
    pub fn unseen(entry: &Entry, status: Status, detail: &str) -> Self {
        Self {
            fetch_status: status,
            fetch_detail: Some(detail.to_owned()),
            attempts: Vec::new(),
            warnings: Vec::new(),
            challenge: None,
            capture: CaptureBlock::new(entry.digest()),
            dependencies: None,
            samples: Samples::default(),
            clock: None,
            control: None,
            startup: None,
            startup_basis: None,
            printed: String::new(),
            http_status: None,
        }
    }

    /// The answers as one surface, with what varies masked.
    pub fn settle(&self, kept: Option<KeptAnswer>, now: DateTime<Utc>) -> Settled {
        settle_against(&self.samples, kept, now, self.clock)
    }

    /// Otherwise it says something about this machine or this run, and nothing about the release.
    pub fn is_about_the_release(&self) -> bool {
        match self.fetch_status {
            Status::Skipped | Status::NotInstalled | Status::NotTestable => false,
            // An image's registry was down, or limited our pulls.
            Status::Unreachable => false,
            // With no package installed, the missing program is our own Node.js, npm or uv.
            Status::MissingProgram => self.capture.package.is_some(),
            _ => true,
        }
    }

    /// The first answer, as it was served.
    pub fn surface(&self) -> Option<&Surface> {
        self.samples.surfaces.first()
    }
}

/// What the dataset last recorded of a server.
#[derive(Debug, Clone, Default)]
pub struct LastSeen {
    pub answer: Option<LastAnswer>,
    /// How its latest probe ended, whether or not it answered.
    pub status: Option<Status>,
    /// As its latest probe left it, whether or not it answered.
    pub startup: Option<StartupRecord>,
}

/// A server's previous answer.
#[derive(Debug, Clone)]
pub struct LastAnswer {
    pub date: NaiveDate,
    pub at: DateTime<Utc>,
    pub capture: CaptureBlock,
    /// With each part as it was last listed, even if the latest answer did not cover it.
    pub surface: Surface,
    pub masks: Vec<Mask>,
    pub dates: Vec<DateTrack>,
}

impl LastAnswer {
    pub fn kept(&self) -> KeptAnswer<'_> {
        KeptAnswer {
            surface: &self.surface,
            masks: &self.masks,
            dates: &self.dates,
            at: Some(self.at),
        }
    }
}
