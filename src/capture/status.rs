//! How a probe ended.

use serde::{Deserialize, Serialize};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Ok,
    NeedsCredentials,
    PackageMissing,
    InstallFailed,
    NotInstalled,
    NeedsInstallScript,
    MissingProgram,
    RuntimeTooOld,
    NeedsNetwork,
    PrintedUsage,
    StartedHttpServer,
    Crashed,
    Timeout,
    ProtocolError,
    Unreachable,
    NotTestable,
    TooLarge,
    OutOfMemory,
    Skipped,
    NotProbed,
}

#[derive(Debug, Clone)]
pub struct Failure {
    pub status: Status,
    pub detail: String,
    /// Trying again at once might work.
    pub transient: bool,
    /// The scheme of a hosted endpoint's `WWW-Authenticate`.
    pub challenge: Option<String>,
    /// The end of what a program printed.
    pub printed: String,
    /// The status of the HTTP reply that ended the probe.
    pub http_status: Option<u16>,
}

impl Failure {
    pub fn new(status: Status, detail: impl Into<String>) -> Self {
        Self {
            status,
            detail: detail.into(),
            transient: false,
            challenge: None,
            printed: String::new(),
            http_status: None,
        }
    }

    pub fn with_http_status(self, status: u16) -> Self {
        Self {
            http_status: Some(status),
            ..self
        }
    }

    pub fn transient(status: Status, detail: impl Into<String>) -> Self {
        Self {
            transient: true,
            ..Self::new(status, detail)
        }
    }
}
