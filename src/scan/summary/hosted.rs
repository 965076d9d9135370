//! Sorts hosted endpoints by how their probe ended.

use serde::Serialize;
use strum::{EnumIter, IntoStaticStr};

use crate::capture::Status;
use crate::scan::ScannedServer;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, EnumIter, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum HostedOutcome {
    Works,
    #[strum(serialize = "needs sign-in")]
    NeedsSignIn,
    Broken,
    Unreachable,
    #[strum(serialize = "not testable")]
    NotTestable,
}

impl HostedOutcome {
    /// `None` for a server that is not hosted, or was skipped.
    pub fn of(server: &ScannedServer) -> Option<Self> {
        if !server.trial.entry.target.unwrapped().is_hosted() {
            return None;
        }
        let probe_result = &server.trial.probe_result;
        // A host that answers with a server error was reached, so it counts as broken.
        let is_server_error = matches!(probe_result.http_status, Some(500..=599));
        match probe_result.fetch_status {
            Status::Skipped => None,
            Status::Ok => Some(Self::Works),
            Status::NeedsCredentials => Some(Self::NeedsSignIn),
            Status::NotTestable => Some(Self::NotTestable),
            Status::Unreachable | Status::Timeout if !is_server_error => Some(Self::Unreachable),
            _ => Some(Self::Broken),
        }
    }

    pub fn in_words(self) -> &'static str {
        self.into()
    }
}
