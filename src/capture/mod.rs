//! What a probe saw, as a value: all that recording a day needs, with no server left to run.

mod block;
pub mod intake;
mod status;

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

pub use block::{CaptureBlock, Dependencies, Era, Package, SandboxKind, Session, SessionTransport};
pub use status::{Failure, Status};

use crate::json::FormatVersion;
use crate::surface::mask::{Mask, Samples};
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
    /// What the previous version serves with today's dependencies, where both moved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control: Option<Surface>,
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
            control: None,
            printed: String::new(),
            http_status: None,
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
}

/// A server's previous answer.
#[derive(Debug, Clone)]
pub struct LastAnswer {
    pub date: NaiveDate,
    pub capture: CaptureBlock,
    /// With each part as it was last listed, even if the latest answer did not cover it.
    pub surface: Surface,
    pub masks: Vec<Mask>,
}

/// Part `index` of `count`, from 1. A server's shard depends on its name alone, so it stays put as the list grows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    pub fn holds(self, server: &str) -> bool {
        let hash = Digest::of_bytes(server).bytes()[..8]
            .iter()
            .fold(0, |hash, byte| hash << 8 | u64::from(*byte));
        hash % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let (index, count) = parsed
            .filter(|(index, count)| (1..=*count).contains(index))
            .ok_or("write I/N, from 1/N to N/N")?;
        Ok(Self { index, count })
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
